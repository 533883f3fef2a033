"""Files to random tables, and dice inside prose."""
