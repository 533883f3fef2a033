"""Tables of weights, their sums and products, and the budget that pays for them."""
