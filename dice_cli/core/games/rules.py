"""The games."""

from __future__ import annotations

from dice_cli.core.dice import DieType
from dice_cli.core.games.game import DiceSummary, Game
from dice_cli.core.numbers import Value
from dice_cli.core.text import plural


class NoGame(Game):
    outcomes = ("Failure", "Success")

    def outcome(self, total: Value, target: Value, summary: DiceSummary) -> str:
        return self.outcomes[total >= target]


class Fate(Game):
    name = "fate"
    outcomes = ("Fail", "Tie", "Succeed", "Succeed with Style")
    margin_unit = "shift"
    _LADDER = (  # from -2 up
        *("Terrible", "Poor", "Mediocre", "Average", "Fair", "Good"),
        *("Great", "Superb", "Fantastic", "Epic", "Legendary"),
    )

    def outcome(self, total: Value, target: Value, summary: DiceSummary) -> str:
        shifts = total - target
        return self.outcomes[(shifts >= 0) + (shifts > 0) + (shifts >= 3)]

    def describe(self, total: Value) -> str | None:
        return self._LADDER[total + 2] if isinstance(total, int) and -2 <= total <= 8 else None


class Pathfinder(Game):
    """The summary is the step that the one kept d20 moves the outcome."""

    name = "pf2e"
    outcomes = ("Critical Failure", "Failure", "Success", "Critical Success")
    failures = 2

    def outcome(self, total: Value, target: Value, summary: DiceSummary) -> str:
        margin = total - target
        degree = (margin > -10) + (margin >= 0) + (margin >= 10) + (summary or 0)
        return self.outcomes[min(max(degree, 0), 3)]

    def summarize(self, die_type: DieType, face: int, added: bool, kept: bool) -> DiceSummary:
        if die_type.is_numbered and die_type.sides == 20 and kept and not added:
            return (face == 20) - (face == 1)
        return None

    def combine(self, one: int, other: int) -> int:
        return 0  # of several d20s, none is "the" d20


class SavageWorlds(Game):
    """The summary says whether the dice first thrown all show 1."""

    name = "savage"
    outcomes = ("Critical Failure", "Failure", "Success", "Raise")
    failures = 2
    default_target = 4
    _NOT_ALL_ONES, _A_ONE, _SEVERAL_ONES = range(3)

    def outcome(self, total: Value, target: Value, summary: DiceSummary) -> str:
        if summary == self._SEVERAL_ONES:
            return "Critical Failure"
        return self.outcomes[1 + (total >= target) + (total >= target + 4)]

    def detail(self, total: Value, target: Value, summary: DiceSummary) -> str | None:
        is_raise = self.outcome(total, target, summary) == "Raise"
        return plural((total - target) // 4, "raise") if is_raise else None

    def summarize(self, die_type: DieType, face: int, added: bool, kept: bool) -> DiceSummary:
        return None if added else self._A_ONE if face == 1 else self._NOT_ALL_ONES

    def combine(self, one: int, other: int) -> int:
        return self._NOT_ALL_ONES if self._NOT_ALL_ONES in (one, other) else self._SEVERAL_ONES


class PoweredByTheApocalypse(Game):
    name = "pbta"
    outcomes = ("Miss", "Weak Hit", "Strong Hit")
    needs_target = False

    def outcome(self, total: Value, target: Value, summary: DiceSummary) -> str:
        return self.outcomes[(total >= 7) + (total >= 10)]


class CallOfCthulhu(Game):
    name = "coc"
    outcomes = (
        *("Fumble", "Failure", "Success"),
        *("Hard Success", "Extreme Success", "Critical Success"),
    )
    failures = 2

    def outcome(self, total: Value, target: Value, summary: DiceSummary) -> str:
        if total == 1:
            return "Critical Success"
        if total == 100 or (total >= 96 and target < 50):
            return "Fumble"
        if 5 * total <= target:
            return "Extreme Success"
        if 2 * total <= target:
            return "Hard Success"
        return "Success" if total <= target else "Failure"


class Shadowrun(Game):
    """Fifth edition. The summary is twice the 1s less the dice first thrown: above 0, a glitch."""

    name = "shadowrun"
    outcomes = ("Critical Glitch", "Failure", "Success")
    failures = 2
    default_target = 1

    def outcome(self, total: Value, target: Value, summary: DiceSummary) -> str:
        if (summary or 0) > 0 and total <= 0:
            return "Critical Glitch"
        return self.outcomes[1 + (total >= target)]

    def detail(self, total: Value, target: Value, summary: DiceSummary) -> str | None:
        return "Glitch" if (summary or 0) > 0 and total > 0 else None

    def summarize(self, die_type: DieType, face: int, added: bool, kept: bool) -> DiceSummary:
        return 2 * (face == 1) - (not added)
