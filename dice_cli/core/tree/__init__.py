"""The syntax tree: its nodes, queries on them, and the unparser."""
