"""The dice language, on the standard library alone."""
