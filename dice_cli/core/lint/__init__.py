"""The linter, which finds errors and notes in a roll that parses."""
