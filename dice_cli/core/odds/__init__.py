"""The probability distribution of a roll, computed from the same tree that the evaluator rolls.

`solver.py` is the entry point, and `engine.py` walks the tree. These terms recur throughout:

- weight, or ways: the integer numerator of a probability. A table shares one denominator.
- tail: the probability left out when an unbounded explosion or loop is truncated, at most 1e-12.
- draws: an upper bound on the dice that a roll uses (ignoring the tail), for the dice limit.
- budget: the work allowed for exact odds, after which the roll is simulated (`maths/budget.py`).
- run, composition: N identical independent dice, and a pool made of runs (`pools/model.py`).
- statistic: a function of a pool's dice, such as its sum (`core/statistics.py`).
- witness: one concrete set of dice that has given values of some statistics. Code that depends only
  on those statistics can be evaluated on the witness in place of every such set.
- realization: one value of a named roll's required statistics, with a witness.
- summary: the part of the dice that a game's rules depend on, such as "two dice show 1". It is
  tracked jointly with the total (`maths/joint.py`).
"""
