"""The odds of pools of dice, and what each modifier does to them."""
