"""Which dice a reroll takes: those that a player names, within what the game allows."""

from collections.abc import Collection, Sequence

from dice_cli.core.dice import Selector
from dice_cli.core.evaluate.replay import DieId, RecordedDice, term_id_of
from dice_cli.core.games.game import ALL_DICE, RerollRule
from dice_cli.core.parse.picks import Pick
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Node
from dice_cli.scene import errors


def rerolled_freely(picks: Sequence[Pick], counted: RecordedDice) -> set[DieId]:
    """The dice that some picks name, or with no picks all of them."""
    rerolled: set[DieId] = set() if picks else set(counted)
    for pick in picks:
        left = {die: recorded for die, recorded in counted.items() if die not in rerolled}
        met = _meeting([pick], left, most=1 if pick.names_one else None)
        if pick.names_one and not met:
            raise errors.no_such_face(pick, list(counted.values()))
        rerolled.update(met)
    return rerolled


def rerolled_by_rule(
    rule: RerollRule, picks: Sequence[Pick], counted: RecordedDice, roll: Node
) -> set[DieId]:
    """The dice that a game's reroll takes. `counted` are the dice of that `roll`."""
    if picks and rule.dice is None:
        raise errors.whole_roll_only(rule)
    allowed = _allowed(rule, counted, roll)
    if picks:
        rerolled = _named_among(allowed, picks, counted, rule)
    else:
        rerolled = set(_meeting(rule.picks, allowed, rule.most))
    if not rerolled:
        raise errors.nothing_to_throw(rule)
    if rule.most is not None and len(rerolled) > rule.most:
        raise errors.too_many_named(rule, len(rerolled))
    return rerolled


def _named_among(
    allowed: RecordedDice, picks: Sequence[Pick], counted: RecordedDice, rule: RerollRule
) -> set[DieId]:
    """The allowed dice that a player names. A pick that only locked dice meet is an error."""
    locked = {die: recorded for die, recorded in counted.items() if die not in allowed}
    rerolled: set[DieId] = set()
    for pick in picks:
        left = {die: recorded for die, recorded in allowed.items() if die not in rerolled}
        met = _meeting([pick], left, most=1 if pick.names_one else None)
        if not met and _meeting([pick], locked, most=1):
            raise errors.locked(rule, pick)
        if not met and pick.names_one:
            raise errors.no_such_face(pick, list(counted.values()))
        rerolled.update(met)
    return rerolled


def _allowed(rule: RerollRule, counted: RecordedDice, roll: Node) -> RecordedDice:
    """The dice that a rule lets a player reroll, in the order in which they were drawn."""
    if rule.dice is None:
        return counted
    named = queries.bindings_and_last(roll)[0] if isinstance(roll, nodes.GameRoll) else ()
    pools = {ALL_DICE: roll} | {binding.name: binding.roll for binding in named}
    allowed: set[DieId] = set()
    for name in rule.dice.keys() & pools.keys():
        terms = [node for node in queries.walk(pools[name]) if isinstance(node, nodes.DiceTerm)]
        places = set(map(term_id_of, terms))
        in_pool = {die: recorded for die, recorded in counted.items() if die.term in places}
        allowed.update(_meeting(rule.dice[name], in_pool, most=None))
    return {die: recorded for die, recorded in counted.items() if die in allowed}


def _meeting(picks: Collection[Pick], counted: RecordedDice, most: int | None) -> list[DieId]:
    """The dice whose first face meets any of the picks, or with no picks all, the lowest first."""
    dice = [
        die
        for die, (die_type, faces) in counted.items()
        if not picks or any(pick.meets(die_type, faces[0]) for pick in picks)
    ]
    lowest = Selector(most=most).chosen([counted[die].faces[0] for die in dice])
    return [dice[index] for index in lowest]
