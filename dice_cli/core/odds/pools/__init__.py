"""The distribution of a pool of dice, and how each modifier transforms it."""
