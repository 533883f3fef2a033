"""What a game's rule must say, so that both the evaluator and the odds can use it."""

from __future__ import annotations

from typing import TypeAlias

from dice_cli.core.dice import DieType
from dice_cli.core.numbers import Value, to_json, whole_if_so
from dice_cli.core.record import Record

# All that a rule needs to know about the dice, beyond the total. None: they said nothing.
DiceSummary: TypeAlias = int | None


class Verdict(Record):
    """How a roll fared. `margin` is the total less the target."""

    game: str | None
    outcome: str
    target: Value | None
    margin: Value | None
    detail: str | None

    def to_dict(self) -> dict[str, str | float | None]:
        return {
            "game": self.game,
            "outcome": self.outcome,
            "target": None if self.target is None else to_json(self.target),
            "margin": None if self.margin is None else to_json(self.margin),
            "detail": self.detail,
        }


class Game:
    """A rule sees the dice only through a summary, which the odds can carry beside each total."""

    name: str | None = None
    outcomes: tuple[str, ...] = ()  # worst first
    failures = 1  # how many of the outcomes are bad news
    default_target: int | None = None
    needs_target = True
    margin_unit: str | None = None

    def outcome(self, total: Value, target: Value, summary: DiceSummary) -> str:
        raise NotImplementedError

    def detail(self, total: Value, target: Value, summary: DiceSummary) -> str | None:
        return self.describe(total)

    def describe(self, total: Value) -> str | None:
        """The game's word for a total, target or no target."""
        return None

    def summarize(self, die_type: DieType, face: int, added: bool, kept: bool) -> DiceSummary:
        """What one face tells. Replaced, meta and target dice are never asked."""
        return None

    def combine(self, one: int, other: int) -> int:
        """Two summaries as one. Their order and grouping must not matter."""
        return one + other

    @property
    def reads_dice(self) -> bool:
        return type(self).summarize is not Game.summarize

    def merge(self, one: DiceSummary, other: DiceSummary) -> DiceSummary:
        return other if one is None else one if other is None else self.combine(one, other)

    def judges(self, has_target: bool) -> bool:
        return has_target or self.default_target is not None or not self.needs_target

    def judge(self, total: Value, target: Value | None, summary: DiceSummary) -> Verdict:
        if target is None:
            target = self.default_target
        facts = total, target or 0, summary
        margin = None if target is None else whole_if_so(total - target)
        return Verdict(self.name, self.outcome(*facts), target, margin, self.detail(*facts))
