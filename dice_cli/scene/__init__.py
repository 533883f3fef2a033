"""A scene: lines that name rolls, change them and undo each other."""
