"""The odds of rolls whose results are used again, through a name or by a game's rules."""
