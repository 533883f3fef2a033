"""Roll dice notation, and tell its odds.

>>> roll("4dFkh2", rng=ScriptedRng([-1, 0, 1, 1])).rendered
'4dFkh2[~~-1~~, ~~0~~, 1, 1] = 2'

The names in `__all__` are the whole public library. The modules below this one are not.
"""

# ruff: noqa: F405
from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "1.0.0"

# fmt: off
__all__ = [  # noqa: RUF022 - they stand by subject
    "roll", "roll_line", "parse", "evaluate", "odds",
    "RollResult", "Die", "Part", "Verdict", "Note", "Odds",
    "Limits", "Rng", "ScriptedRng", "SeededRng",
    "RollError", "ParseError", "EvaluationError",
    "Node", "Number", "Unary", "Binary", "Call", "Group", "Label", "Versus",
    "Dice", "FateDice", "ListedDice", "Condition", "Selection", "SuccessCount", "PoolCall",
    "Explode", "KeepDrop", "Reroll", "Unique", "Clamp", "Sort", "Critical",
    "Name", "Binding", "Block", "If", "Comparison", "Logic", "Not",
]
# fmt: on

if TYPE_CHECKING:
    from dice_cli.core.errors import EvaluationError, ParseError, RollError
    from dice_cli.core.limits import Limits
    from dice_cli.core.notes.notes import Note
    from dice_cli.core.odds.library import odds
    from dice_cli.core.odds.result import Odds
    from dice_cli.core.rolling.context import Rng, ScriptedRng, SeededRng
    from dice_cli.core.rolling.judge import Verdict
    from dice_cli.core.rolling.library import evaluate, parse, roll, roll_line
    from dice_cli.core.rolling.parts import Die, Part
    from dice_cli.core.rolling.result import RollResult
    from dice_cli.core.syntax.nodes import *  # noqa: F403
else:
    # Each name is in the first of these modules that has it. The odds come last, as they are large.
    _MODULES = ["syntax.nodes", "errors", "limits", "notes.notes"]
    _MODULES += [f"rolling.{name}" for name in ("context", "parts", "result", "library", "judge")]
    _MODULES += ["odds.library"]

    def __getattr__(name: str) -> object:
        """Load a name at its first use, so that the command can load only what it needs."""
        for path in _MODULES if name in __all__ else ():
            if hasattr(module := import_module(f"dice_cli.core.{path}"), name):
                globals()[name] = getattr(module, name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
