"""The evaluator, which rolls a syntax tree and returns a tree of totals and dice."""
