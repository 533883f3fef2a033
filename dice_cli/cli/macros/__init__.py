"""Reading, writing and managing the macro file."""
