"""Re-evaluating a tree with the dice that were recorded for it.

Each die has an id that survives edits to the rest of the tree, so a change such as `+2` or a reroll
leaves the other dice as they were.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from dice_cli.core import DieType, Limits
from dice_cli.core.evaluate.context import RollContext
from dice_cli.core.evaluate.rng import Rng
from dice_cli.core.evaluate.rolled import Names, Results, RolledDie, RolledNode
from dice_cli.core.limits import too_many_dice
from dice_cli.core.tree import nodes
from dice_cli.core.tree.nodes import Node

Side = Literal["roll", "target"]  # of a `vs`


class TermId(NamedTuple):
    """Identifies one dice term or loop within a roll."""

    side: Side
    game: Hashable  # the site of the game's roll that the term is in, or None
    site: Hashable  # where the term was written
    copy: int  # the number of earlier terms with the same site


class DieId(NamedTuple):
    """The id of one die: that of its term, and its position among that term's dice."""

    term: TermId
    position: int
    rounds: tuple[tuple[TermId, int], ...] = ()  # (loop, round number), outermost loop first


class RecordedDie(NamedTuple):
    """The faces that one die rolled: the first, then those of its explosions and rerolls."""

    type: DieType
    faces: tuple[int, ...]


RecordedDice = Mapping[DieId, RecordedDie]


def with_term_ids(tree: Node) -> Node:
    """A copy of a roll in which each dice term and loop is a distinct node with a `TermId`."""
    if not isinstance(tree, nodes.Versus):
        return _with_term_ids(tree, "roll", None, Counter())
    roll = _with_term_ids(tree.roll, "roll", None, Counter())
    return tree._changed(roll=roll, target=_with_term_ids(tree.target, "target", None, Counter()))


def _with_term_ids(node: Node, side: Side, game: Hashable, copies: Counter[Hashable]) -> Node:
    """Assign ids within `node`. `copies` counts the terms seen so far, by game and site.

    Both branches of an `if` start from the same counts, so a hit that becomes a critical keeps its
    damage dice.
    """
    game = (game, node.origin.site) if isinstance(node, nodes.GameRoll) else game
    children: list[Node] = []
    for child in node.children[: 1 if isinstance(node, nodes.If) else None]:
        children.append(_with_term_ids(child, side, game, copies))
    before = copies.copy() if isinstance(node, nodes.If) else copies
    for branch in node.children[len(children) :]:
        children.append(_with_term_ids(branch, side, game, in_branch := before.copy()))
        copies |= in_branch
    node = nodes.with_children(node, children) if children else node
    if not isinstance(node, nodes.DiceTerm | nodes.Loop):
        return node
    site = node.origin.site
    copies[game, site] += 1
    return node._annotated(_term_id=TermId(side, game, site, copies[game, site] - 1))


def term_id_of(term: Node) -> TermId:
    """The id that `with_term_ids` has given to a dice term or a loop."""
    assert isinstance(term._term_id, TermId)
    return term._term_id


def in_later_rounds(rerolled: Collection[DieId], dice: Iterable[DieId]) -> set[DieId]:
    """The `dice` that come from a later round of a loop than one of the `rerolled` dice."""
    earliest: dict[object, int] = {}  # by the loop, and the rounds of any loops around it
    for die in rerolled:
        for depth, (loop, number) in enumerate(die.rounds):
            earliest[die.rounds[:depth], loop] = min(
                number, earliest.get((die.rounds[:depth], loop), number)
            )
    return {
        die
        for die in dice
        for depth, (loop, number) in enumerate(die.rounds)
        if number > earliest.get((die.rounds[:depth], loop), number)
    }


class Replay(RollContext):
    """A context that reuses the `fixed` dice, and rolls only new or `rerolled` ones."""

    def __init__(
        self,
        rng: Rng,
        limits: Limits,
        names: Names,
        fixed: RecordedDice,
        rerolled: Collection[DieId],
    ) -> None:
        super().__init__(rng, limits, names)
        self._fixed, self._rerolled = fixed, rerolled
        self._rounds: tuple[tuple[TermId, int], ...] = ()
        self._drawn: dict[DieId, tuple[DieType, list[int]]] = {}  # in the order drawn
        self._chains: dict[RolledDie, tuple[list[int], Iterator[int]]] = {}  # faces so far, to come

    def finish(self) -> dict[DieId, RecordedDie]:
        """Return the dice that the roll used, with their faces, and free the working tables."""
        drawn, self._drawn, self._chains, self._fixed = self._drawn, {}, {}, {}
        self._rerolled = ()
        return {die: RecordedDie(kind, tuple(faces)) for die, (kind, faces) in drawn.items()}

    def roll_dice(
        self, term: Node, operands: Results, die_type: DieType, count: int, *, in_pool: bool
    ) -> RolledNode:
        """Roll a dice term, reusing recorded faces where possible."""
        if self.draws + count > self.limits.max_dice:
            raise too_many_dice(self.limits)
        ids = [DieId(term_id_of(term), position, self._rounds) for position in range(count)]
        fixed = {die: old for die in ids if (old := self._fixed.get(die)) and _fits(old, die_type)}
        staying = {die: old for die, old in fixed.items() if die not in self._rerolled}
        self.draws += len(staying)
        drawn, dice = iter(self.draw(die_type, count - len(staying))), []
        for die_id in ids:
            faces = iter(staying[die_id].faces if die_id in staying else [next(drawn)])
            dice.append(die := RolledDie(die_type, next(faces)))
            if die_id in fixed and die_id not in staying:
                die.replaced = RolledDie(die_type, fixed[die_id].faces[0])
                die.replaced.kept = False
            self._drawn[die_id] = die_type, (so_far := [die.face])
            self._chains[die] = so_far, faces
        return RolledNode(term, sum(die.face for die in dice), operands, dice)

    def begin_round(self, loop: nodes.Loop, number: int, size: int) -> None:
        """Start a round, which becomes part of the id of each die rolled in it."""
        super().begin_round(loop, number, size)
        self._rounds += ((term_id_of(loop), number),)

    def end_round(self) -> None:
        """End the innermost round."""
        self._rounds = self._rounds[:-1]

    def roll_another(self, die: RolledDie, face: int | None = None) -> RolledDie:
        """A new die for an explosion or reroll, using the next recorded face if there is one."""
        so_far, to_come = self._chains[die]
        another = super().roll_another(die, next(to_come, face))
        so_far.append(another.face)
        self._chains[another] = so_far, to_come
        return another


def _fits(recorded: RecordedDie, die_type: DieType) -> bool:
    return recorded.type.faces == die_type.faces
