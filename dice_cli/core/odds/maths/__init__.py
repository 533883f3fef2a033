"""Arithmetic on distributions with integer weights, and the budget that limits it."""
