"""Rolls in a scene: making them, changing them, and their odds."""
