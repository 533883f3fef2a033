"""Users' files: the macro file and the log."""
