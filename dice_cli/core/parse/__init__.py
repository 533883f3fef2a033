"""The lexer and the parser: text to a tree whose names are not yet resolved."""
