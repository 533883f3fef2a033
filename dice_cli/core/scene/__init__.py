"""A scene: rolls that have names, and lines that change them."""
