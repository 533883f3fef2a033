"""The cost of each kind of work on odds, in steps, and the number of steps that a query may use.

A step is about one small-integer operation in a Python loop. Counting steps instead of seconds
makes every machine choose the same method. `python -m tests.bench waiting` checks the calibration.
"""

# The budget itself, big integers, and the operators of the notation
EXACT_STEPS = 33_000_000
PREVIEW_STEPS = 3_000_000  # for the odds that the prompt shows while a line is typed
BYTES_IN_ONE_TABLE = 100_000_000
BYTES_IN_ALL_TALLIES = 250_000_000
BYTES_IN_AN_ENTRY = 120  # its key, its slot in a dict, and the head of its weight
BITS_IN_A_BYTE = 7  # CPython stores 30 bits in four bytes
DIGIT_BITS = 30
SMALL_BITS = 8 * DIGIT_BITS  # up to here, a product costs no more than the loop around it
DIGITS_ADDED_IN_A_STEP = 40
DIGIT_PRODUCTS_IN_A_STEP = 60
KARATSUBA_DIGITS = 70  # from here a product of n digits takes n**1.585, and not n**2
KARATSUBA_EXPONENT = 0.585
STEPS_FOR_A_SIDE = 20  # to make one state of a die, and to sort it into its distribution
STEPS_FOR_A_STATE = 8  # of a fold: to make its key, and to look it up
ENTRIES_FOR_A_STATE = 4  # its key and its witness take that much memory
STEPS_FOR_AN_OPERATOR = 4
STEPS_FOR_A_FRACTION = 40
STEPS_FOR_A_POWER = 15
STEPS_FOR_A_ROOT = 1_200
STEPS_FOR_A_CHOICE = 64  # a binomial, and the lists of the case that it starts
STEPS_FOR_A_WHOLE_POWER = 12
STEPS_FOR_A_FACTOR = 2  # of a binomial
SUMS_FOR_A_BINOMIAL = 10  # to get it from the one before

# Tables of weights
STEPS_FOR_A_TABLE = 40  # to set one up, however short
STEPS_FOR_A_TOTAL = 3  # to move one into or out of a list
SUMS_IN_THE_RECURRENCE = 4  # of `_plain_dice`
STEPS_FOR_A_PAIR_OF_TABLES = 150

# Pools
STEPS_FOR_A_DIE = 80
STEPS_FOR_A_SPLIT = 100
STEPS_FOR_A_COMPOSITION = 20
STEPS_FOR_A_RUN = 3
STEPS_FOR_AN_ENTRY = 10
BITS_IN_A_RUN = 500  # its tuple, and its slot in the composition
PRODUCTS_FOR_AN_LCM = 4
STEPS_FOR_OPERANDS = 200
CASES_FOR_NEW_STATES = 8  # to build the statistics' next states, and their table
BITS_IN_A_PACKED_KEEP = 10_000  # above this, the general method is faster
STEPS_FOR_A_FOLD = 1_500  # to set up a fold over several pools
CASES_FOR_A_JOINT_STATISTIC = 5  # for one transition
CASES_FOR_A_CAPPED_REROLL = 40
STEPS_FOR_A_SET_OF_DICE = 150  # a product and a sum of fractions, and a set union
STEPS_TO_REPLAY = 60  # a node or a die

# Nodes, named rolls and loops
STEPS_TO_SETTLE = 100  # to condition one deferred pool on one case
STEPS_FOR_A_NODE = 150  # to work out its distribution, apart from the sums
STEPS_TO_EVALUATE = 10  # a node, or a die that it reads
STEPS_FOR_A_DICELESS_NODE = 50  # in place of STEPS_FOR_A_NODE
CASES_FOR_AN_ASSIGNMENT = 10  # it has a dict of names, where a case of a fold has a number
CASES_FOR_A_WITNESS = 8  # with its results, apart from its dice
DICE_IN_A_CASE = 4  # of a witness
STEPS_FOR_A_WAY = 12  # to make it, and to find its place in a table
STEPS_FOR_A_ROUND = 1_000  # to set one up for a new state
STEPS_FOR_A_MOVE = 8  # from one state to the next, apart from its products
STEPS_TO_LINE_UP = 4  # to convert one total of a tally for a fast convolution

# Verdicts and whole answers
STEPS_FOR_A_QUERY = 5_000  # to set one up
VERDICTS_FOR_A_THRESHOLD = 2
STEPS_FOR_A_CONTEXT = 100
STEPS_TO_GROUP_A_CASE = 60  # apart from the nodes of its facts
STEPS_FOR_A_VERDICT = 40
STEPS_FOR_A_RULE_DIE = 3  # that a rule reads
SHARE_TO_SAVE = 1 / 8  # share of a failed exact attempt's steps to deduct from the simulation
STEPS_TO_LIST_A_TOTAL = 50  # in the JSON or a chart
SUMS_TO_LIST_A_TOTAL = 8
FRACTIONS_ARE_SLOWER = 4  # factor, compared with integers
STEPS_FOR_A_CHANGED_CASE = 1_500
REPLAYS_ARE_SLOWER = 4  # factor, compared with a plain roll

# Simulation
SIMULATION_STEPS = 20_000_000
STEPS_FOR_A_ROLL = 40
STEPS_TO_ROLL_A_NODE = 3  # in addition to those of its operator, which count twice
STEPS_TO_ROLL_A_ROUND = 150  # of a loop, in addition to those of its nodes
STEPS_TO_DRAW_A_DIE = 3
STEPS_TO_DRAW_ONE_MORE = 30  # for an explosion or a reroll
STEPS_TO_HANDLE_A_DIE = 6  # for a modifier, a count or a function
STEPS_TO_BORROW_A_DIE = 3
STEPS_TO_JUDGE_A_ROLL = 350
STEPS_FOR_A_RULE_NODE = 22
STEPS_TO_JUDGE_A_DIE = 65
