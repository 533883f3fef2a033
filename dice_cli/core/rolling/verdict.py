"""How a roll fared, as it is handed out."""

from __future__ import annotations

from dice_cli.core.numbers import Value, to_json
from dice_cli.core.record import Record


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


class Judgement(Record):
    """A verdict, and what the views need beside it."""

    verdict: Verdict
    is_good: bool
    rendered_detail: str  # the details that stand in the Markdown too
