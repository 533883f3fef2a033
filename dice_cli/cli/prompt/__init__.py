"""The prompt: `loop.py` obeys its lines, and `editor.py` helps while they are typed."""
