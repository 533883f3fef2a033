"""The evaluator: a tree and a source of faces to a tree of totals and dice."""
