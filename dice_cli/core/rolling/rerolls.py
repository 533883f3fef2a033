"""Which dice a reroll picks up: those that a player names, within what the game allows."""

from collections.abc import Collection, Sequence

from dice_cli.core.dice import Selector
from dice_cli.core.games.game import ALL_DICE, RerollRule
from dice_cli.core.rolling import objections
from dice_cli.core.rolling.replay import DieId, Throws, place_of
from dice_cli.core.syntax import nodes, queries
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.picks import Pick


def picked_freely(picks: Sequence[Pick], throws: Throws) -> set[DieId]:
    """The dice that some picks name, or with no picks all of them."""
    picked: set[DieId] = set() if picks else set(throws)
    for pick in picks:
        left = {die: throw for die, throw in throws.items() if die not in picked}
        met = _meeting([pick], left, most=1 if pick.names_one else None)
        if pick.names_one and not met:
            raise objections.no_such_face(pick, list(throws.values()))
        picked.update(met)
    return picked


def picked_by_rule(
    rule: RerollRule, picks: Sequence[Pick], throws: Throws, roll: Node
) -> set[DieId]:
    """The dice that a game's reroll throws again. `throws` are the dice of that `roll`."""
    if picks and rule.dice is None:
        raise objections.whole_roll_only(rule)
    allowed = _allowed(rule, throws, roll)
    if picks:
        picked = _named_among(allowed, picks, throws, rule)
    else:
        picked = set(_meeting(rule.picks, allowed, rule.most))
    if not picked:
        raise objections.nothing_to_throw(rule)
    if rule.most is not None and len(picked) > rule.most:
        raise objections.too_many_named(rule, len(picked))
    return picked


def _named_among(
    allowed: Throws, picks: Sequence[Pick], throws: Throws, rule: RerollRule
) -> set[DieId]:
    """The allowed dice that a player names. A pick that only locked dice meet is an error."""
    locked = {die: throw for die, throw in throws.items() if die not in allowed}
    picked: set[DieId] = set()
    for pick in picks:
        left = {die: throw for die, throw in allowed.items() if die not in picked}
        met = _meeting([pick], left, most=1 if pick.names_one else None)
        if not met and _meeting([pick], locked, most=1):
            raise objections.locked(rule, pick)
        if not met and pick.names_one:
            raise objections.no_such_face(pick, list(throws.values()))
        picked.update(met)
    return picked


def _allowed(rule: RerollRule, throws: Throws, roll: Node) -> Throws:
    """The dice that a rule lets a player throw again, in the order in which they were thrown."""
    if rule.dice is None:
        return throws
    named = queries.taken_apart(roll)[0] if isinstance(roll, nodes.GameRoll) else ()
    pools = {ALL_DICE: roll} | {binding.name: binding.roll for binding in named}
    allowed: set[DieId] = set()
    for name in rule.dice.keys() & pools.keys():
        terms = [node for node in queries.walk(pools[name]) if isinstance(node, nodes.DiceTerm)]
        places = set(map(place_of, terms))
        in_pool = {die: throw for die, throw in throws.items() if die.place in places}
        allowed.update(_meeting(rule.dice[name], in_pool, most=None))
    return {die: throw for die, throw in throws.items() if die in allowed}


def _meeting(picks: Collection[Pick], throws: Throws, most: int | None) -> list[DieId]:
    """The dice whose first face meets any of the picks, or with no picks all, the lowest first."""
    dice = [
        die
        for die, (die_type, faces) in throws.items()
        if not picks or any(pick.meets(die_type, faces[0]) for pick in picks)
    ]
    lowest = Selector(most=most).chosen([throws[die].faces[0] for die in dice])
    return [dice[index] for index in lowest]
