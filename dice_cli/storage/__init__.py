"""Users' files: macro files, campaigns and the log."""
