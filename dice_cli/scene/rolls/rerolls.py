"""Which dice a reroll takes: those that a player names, within what the game allows."""

from collections.abc import Collection, Sequence

from dice_cli.core.dice import Selector
from dice_cli.core.evaluate.replay import DieId, RecordedDice, TermId, term_id_of
from dice_cli.core.games.game import ALL_DICE, RerollRule
from dice_cli.core.parse.picks import Pick
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Node
from dice_cli.scene import errors


def rerolled(
    rule: RerollRule | None, picks: Sequence[Pick], counted: RecordedDice, roll: Node
) -> set[DieId]:
    """The dice that a reroll takes, under a game's `rule` or freely. `counted` are the `roll`'s."""
    if rule is None:
        return _Picker(counted, counted, roll, None).named_by(picks) if picks else set(counted)
    if picks and rule.dice is None:
        raise errors.whole_roll_only(rule)
    allowed = _allowed(rule, counted, roll)
    if picks:
        chosen = _Picker(allowed, counted, roll, rule).named_by(picks)
    else:
        chosen = set(_meeting(rule.picks, allowed, rule.most))
    if not chosen:
        raise errors.nothing_to_reroll(rule)
    if rule.most is not None and len(chosen) > rule.most:
        raise errors.too_many_named(rule, len(chosen))
    return chosen


class _Picker:
    """Finds the `allowed` dice that a player names, as in `reroll 1 3` or `reroll d6 2`."""

    def __init__(
        self, allowed: RecordedDice, counted: RecordedDice, roll: Node, rule: RerollRule | None
    ) -> None:
        self._allowed, self._counted, self._rule = allowed, counted, rule
        self._pools = _pools_of(roll)

    def named_by(self, picks: Sequence[Pick]) -> set[DieId]:
        """The dice that the picks name. A size or a pool's name narrows the picks after it."""
        chosen: set[DieId] = set()
        among, by_face = self._counted, []
        for index, pick in enumerate(picks):
            if kind := self._of_kind(pick):
                among = kind
                if picks[index + 1 :] and not self._of_kind(picks[index + 1]):
                    continue
                met = [die for die in kind if die in self._allowed]
            else:
                met = self._meeting(pick, among, chosen)
                by_face += [(pick, among)] * pick.names_one
            chosen.update(met)
        for pick, among in by_face:
            self._check_clear(pick, among, chosen)
        return chosen

    def _meeting(self, pick: Pick, among: RecordedDice, taken: set[DieId]) -> list[DieId]:
        """The dice for one pick. One that only locked dice meet, or no die, is an error."""
        left = {die: among[die] for die in among if die in self._allowed and die not in taken}
        if met := _meeting([pick], left, most=1 if pick.names_one else None):
            return met
        locked = {die: among[die] for die in among if die not in self._allowed}
        if self._rule and _meeting([pick], locked, most=1):
            raise errors.locked(self._rule, pick)
        if pick.names_one:
            raise errors.no_such_face(pick, list(among.values()))
        return []

    def _check_clear(self, pick: Pick, among: RecordedDice, chosen: set[DieId]) -> None:
        """Refuse a face that dice of two sizes or pools show, unless all of those are named."""
        showing = [die for die in _meeting([pick], among, None) if die in self._allowed]
        if chosen.issuperset(showing):
            return
        sizes = dict.fromkeys(map(self._size_of, showing))
        pools = dict.fromkeys(self._pools.get(die.term) for die in showing)
        if len(sizes) > 1 or len(pools) > 1:
            kinds = sizes if len(sizes) >= len(pools) else pools
            raise errors.ambiguous_face(pick, [each for each in kinds if each])

    def _of_kind(self, pick: Pick) -> RecordedDice:
        """The dice of the size or the pool that a word names. A symbol on a die names none."""
        word = pick.text.lower()
        if pick.conditions or _meeting([pick], self._counted, most=1):
            return {}
        return {
            die: recorded
            for die, recorded in self._counted.items()
            if word in (self._size_of(die).lower(), self._pools.get(die.term, "").lower())
        }

    def _size_of(self, die: DieId) -> str:
        die_type = self._counted[die].type
        return "dF" if die_type.is_fate else f"d{die_type.sides}"


def _pools_of(roll: Node) -> dict[TermId, str]:
    """For each dice term in a named roll, the name of the innermost such roll."""
    pools: dict[TermId, str] = {}
    for block in (node for node in queries.walk(roll) if isinstance(node, nodes.Block)):
        for binding in block.bindings:
            pools |= dict.fromkeys(_terms_in(binding.roll), binding.name)
    return pools


def _terms_in(roll: Node) -> set[TermId]:
    return {term_id_of(node) for node in queries.walk(roll) if isinstance(node, nodes.DiceTerm)}


def _allowed(rule: RerollRule, counted: RecordedDice, roll: Node) -> RecordedDice:
    """The dice that a rule lets a player reroll, in the order in which they were drawn."""
    if rule.dice is None:
        return counted
    named = queries.bindings_and_last(roll)[0] if isinstance(roll, nodes.GameRoll) else ()
    pools = {ALL_DICE: roll} | {binding.name: binding.roll for binding in named}
    allowed: set[DieId] = set()
    for name in rule.dice.keys() & pools.keys():
        terms = _terms_in(pools[name])
        in_pool = {die: recorded for die, recorded in counted.items() if die.term in terms}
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
