"""What a game's rules can see of a result: its named rolls, and the faces of its dice."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dice_cli.core import DieType, Value
from dice_cli.core.evaluate import parts
from dice_cli.core.evaluate.rolled import (
    GivenResult,
    Names,
    NameUse,
    Pool,
    RolledDie,
    RolledNode,
    rolled_sides,
)
from dice_cli.core.tree import nodes, queries


class SeenFace(NamedTuple):
    """One face that a game sees. It sees no replaced dice, meta dice or dice of the target."""

    type: DieType
    face: int
    added: bool  # by an explosion
    kept: bool


class History(NamedTuple):
    """How one side of a roll has been rerolled, and what has been spent on it."""

    uses: Mapping[str, int] = {}  # how often, by each reroll's word
    first: Sequence[SeenFace] | None = None  # the faces before the first reroll, once there is one
    bonus: Value = 0  # that the latest reroll added to its own attempt
    paid_for: frozenset[str] = frozenset()  # the aspects for which a point has been paid

    def after(self, word: str, side: RolledNode) -> "History":
        """The history once the reroll of this `word` is used on a side as it now stands."""
        first = list(faces_in(side)) if self.first is None else self.first
        return self._replace(uses={**self.uses, word: self.uses.get(word, 0) + 1}, first=first)


class RuleInputs(NamedTuple):
    """The named rolls of a game's own roll, by their names in its file, and the faces seen."""

    named: Names = {}
    seen: Sequence[SeenFace] = ()
    history: History = History()


class StoredResult(GivenResult):
    """Stands for a result whose tree is gone, with all that a later roll or a game can read."""

    def __init__(
        self, total: Value, dice: Pool, inputs: RuleInputs, identity: object = None
    ) -> None:
        """All the results that changes make of one roll have the same `identity`."""
        super().__init__(total, dice)
        self.identity = identity
        self.inputs = inputs


def dice_views_of(seen: SeenFace) -> Iterator[str]:
    """Yield the names, such as `thrown` and `natural`, under which a game's rules read a face."""
    yield "drawn"
    if not seen.added:
        yield from ("thrown", "first")
    if not seen.kept:
        yield "dropped"
    if seen.kept and not seen.added and seen.type.is_d20:
        yield "natural"


def named_rolls_of(root: RolledNode) -> Names:
    """The named rolls of the game's own roll that a result is, or that stands behind its name."""
    source = behind_its_name(root)
    if isinstance(source, StoredResult):
        return source.inputs.named
    side = rolled_sides(source)[0]
    inside = side.children[0] if isinstance(side.node, nodes.GameRoll) else None
    if not (inside and isinstance(inside.node, nodes.Block)):
        return {}
    names = [binding.name for binding in inside.node.bindings]
    return dict(zip(names, inside.children[:-1], strict=True))


def seen_faces_of(root: RolledNode) -> list[SeenFace]:
    """The faces that a game sees in a result: those behind its name, and then its own."""
    source = behind_its_name(root)
    behind = source.inputs.seen if isinstance(source, StoredResult) else faces_in(source)
    return [*behind, *faces_in(root)] if source is not root else list(behind)


def rule_inputs_of(root: RolledNode, history: History) -> RuleInputs:
    """All that a game can see of a result. One behind a name brings a history of its own."""
    source = behind_its_name(root)
    history = source.inputs.history if isinstance(source, StoredResult) else history
    return RuleInputs(named_rolls_of(root), seen_faces_of(root), history)


def behind_its_name(root: RolledNode) -> RolledNode:
    """The result of `Red`, given that of `Red+2 vs 4`. Any other result is returned as it is."""
    while queries.name_against_target(root.node):
        while not isinstance(root, NameUse):
            root = root.children[0]
        root = root.source
    return root


def faces_in(root: RolledNode) -> Iterator[SeenFace]:
    """Yield the faces that a game sees among a result's own dice."""
    for dice, role in parts.list_pools(root):
        for die in () if role.meta or role.target else dice:
            if not die.rerolled:
                yield from faces_of(die, kept=die.kept and role.kept)


def faces_of(die: RolledDie, *, kept: bool) -> Iterator[SeenFace]:
    """Yield a die's first face, and then those that were compounded into it."""
    yield SeenFace(die.type, die.face, die.added, kept)
    for face in die.more_faces:
        yield SeenFace(die.type, face, added=True, kept=kept)
