"""How tightly each part of the notation binds, for the parser and the canonical spelling."""

VERSUS, COUNT, SUM, PRODUCT, SIGN, POWER, LABEL, POOL, ATOM = range(1, 10)

OF_OPERATOR = {
    "+": SUM,
    "-": SUM,
    "*": PRODUCT,
    "/": PRODUCT,
    "//": PRODUCT,
    "%": PRODUCT,
    "**": POWER,
}

# Within a condition.
OR, AND, NOT = range(1, 4)
OF_CONNECTIVE = {"or": OR, "and": AND}
