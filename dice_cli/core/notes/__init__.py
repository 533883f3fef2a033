"""Finding the doubts about a valid roll: in its dice, in its spelling and under its game."""
