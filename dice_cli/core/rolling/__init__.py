"""Tree to result."""
