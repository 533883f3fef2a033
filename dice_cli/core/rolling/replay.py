"""Rolling a tree with dice that lie on the table already, and keeping those that are thrown.

A die is known by its term's place, which outlasts changes to the rest of the tree.
"""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from dice_cli.core.dice import DieType
from dice_cli.core.games.catalog import Catalog
from dice_cli.core.limits import Limits
from dice_cli.core.rolling.context import RollContext
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.rng import Rng
from dice_cli.core.rolling.tree import Names, Results, RolledDie, RolledNode
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Node, Source
from dice_cli.core.syntax.tokens import Token

# A term's `d`, and which of the copies of that term it is.
Place: TypeAlias = tuple[Token | None, int]


class Throw:
    """A die that was thrown first: its face, and then those of its explosions and rerolls."""

    def __init__(self, die_type: DieType, face: int) -> None:
        self.type = die_type
        self.faces = [face]


def _with_places(node: Node, seen: Counter[Token | None]) -> Node:
    """A copy of a tree in which no node stands twice, and each dice term has a number.

    `seen` counts the terms so far. The branches of an `if` use the same numbers, so that a hit
    that turns into a critical hit keeps its damage dice.
    """
    children: list[Node] = []
    for child in node.children[: 1 if isinstance(node, nodes.If) else None]:
        children.append(_with_places(child, seen))
    before = seen.copy() if isinstance(node, nodes.If) else seen
    for branch in node.children[len(children) :]:
        children.append(_with_places(branch, in_branch := before.copy()))
        seen |= in_branch
    placed = nodes.with_children(node, children)
    object.__setattr__(placed, "origin", copy.copy(node.origin))
    if isinstance(node, nodes.DiceTerm):
        placed.origin.number = seen[node.origin.die]
        seen[node.origin.die] += 1
    return placed


def place_of(term: Node) -> Place:
    return term.origin.die, term.origin.number


class ChangeableRoll(PreparedRoll):
    """A roll whose result remembers each throw. After a change, it starts from those `lying`."""

    def __init__(self, tree: Node, game: str | None, games: Catalog, source: Source) -> None:
        tree = _with_places(tree, Counter())
        tree.origin.source = source
        super().__init__(tree, game, games)
        self.context_for = partial(Replay, self)
        self.lying: Mapping[Place, Sequence[Throw]] = {}
        self.picked: set[Throw] = set()
        self.is_unchanged = False  # it comes of a `reroll` that no die met
        self.results: Names = {}  # as they were when the roll first read them


class Replay(RollContext):
    """Takes each die from those `lying`, and draws only the missing ones and those `picked` up."""

    def __init__(self, roll: ChangeableRoll, rng: Rng, limits: Limits, names: Names) -> None:
        super().__init__(rng, limits, {**names, **roll.results})
        self._lying, self._picked = roll.lying, roll.picked
        self.throws: dict[Place, list[Throw]] = {}  # as they lie after this roll
        self._throw_of: dict[RolledDie, tuple[Throw, Iterator[int]]] = {}  # and its faces to come

    def throw(
        self, term: Node, operands: Results, die_type: DieType, count: int, in_pool: bool
    ) -> RolledNode:
        lying = self._lying.get(place_of(term), ())[:count]
        lying = [old for old in lying if old.type.faces == die_type.faces]
        staying = sum(old not in self._picked for old in lying)
        self.draws += staying
        drawn = iter(self.draw(die_type, count - staying))
        dice, throws = [], self.throws.setdefault(place_of(term), [])
        for old in [*lying, *[None] * (count - len(lying))]:
            faces = iter(old.faces if old and old not in self._picked else [next(drawn)])
            dice.append(die := RolledDie(die_type, next(faces)))
            if old in self._picked:
                die.replaced = RolledDie(die_type, old.faces[0])
                die.replaced.kept = False
            throws.append(Throw(die_type, die.face))
            self._throw_of[die] = throws[-1], faces
        return RolledNode(term, sum(die.face for die in dice), operands, dice)

    def roll_another(self, die: RolledDie, face: int | None = None) -> RolledDie:
        throw, faces = self._throw_of[die]
        another = super().roll_another(die, next(faces, face))
        throw.faces.append(another.face)
        self._throw_of[another] = throw, faces
        return another
