"""The linter: notes on a valid roll's dice, on its text and on its game."""
