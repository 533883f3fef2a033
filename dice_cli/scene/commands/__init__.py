"""The commands of a scene. `table.py` lists them, and each other file has a few of them."""
