"""The errors for text that is not notation, with their hints and fix-its."""
