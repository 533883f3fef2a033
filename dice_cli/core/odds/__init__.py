"""Tree to distribution: a second reader of the tree that the evaluator rolls."""
