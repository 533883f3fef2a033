"""A roll as programs get it: prepared once, rolled, judged and rendered."""
