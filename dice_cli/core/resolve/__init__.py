"""Name resolution: a parsed tree to the public one, with macros and games expanded."""
