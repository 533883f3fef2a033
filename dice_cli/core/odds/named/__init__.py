"""The odds of rolls whose results are read again, by a name or by a game's rules."""
