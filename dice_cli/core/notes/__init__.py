"""Notes on rolls that are valid, but probably not what was meant."""
