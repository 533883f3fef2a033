"""Roll dice notation, and tell its odds.

>>> roll("4dFkh2", rng=ScriptedRng([-1, 0, 1, 1])).rendered
'4dFkh2[~~-1~~, ~~0~~, 1, 1] = 2'

The names in `__all__` are the whole public library. The modules below this one are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "1.0.0"

__all__ = [
    "Again",
    "Binary",
    "Binding",
    "Block",
    "Call",
    "Clamp",
    "Comparison",
    "Condition",
    "Critical",
    "Dice",
    "Die",
    "EvaluationError",
    "Explode",
    "FateDice",
    "Filter",
    "GameRoll",
    "Group",
    "If",
    "KeepDrop",
    "Label",
    "Limits",
    "ListedDice",
    "Logic",
    "Loop",
    "Name",
    "Node",
    "Not",
    "Note",
    "Number",
    "Odds",
    "ParseError",
    "Part",
    "PoolCall",
    "Reroll",
    "Rng",
    "RollError",
    "RollResult",
    "Scene",
    "ScriptedRng",
    "SeededRng",
    "Selection",
    "Sort",
    "SuccessCount",
    "Unary",
    "Unique",
    "Verdict",
    "Versus",
    "evaluate",
    "odds",
    "parse",
    "roll",
    "roll_line",
]

if TYPE_CHECKING:
    from dice_cli.core.errors import EvaluationError, ParseError, RollError
    from dice_cli.core.limits import Limits
    from dice_cli.core.notes.notes import Note
    from dice_cli.core.odds.result import Odds
    from dice_cli.core.odds.solver import odds
    from dice_cli.core.rolling.api import evaluate, parse, roll, roll_line
    from dice_cli.core.rolling.judge import Verdict
    from dice_cli.core.rolling.parts import Die, Part
    from dice_cli.core.rolling.result import RollResult
    from dice_cli.core.rolling.rng import Rng, ScriptedRng, SeededRng
    from dice_cli.core.scene.scene import Scene
    from dice_cli.core.syntax.nodes import (
        Again,
        Binary,
        Binding,
        Block,
        Call,
        Clamp,
        Comparison,
        Condition,
        Critical,
        Dice,
        Explode,
        FateDice,
        Filter,
        GameRoll,
        Group,
        If,
        KeepDrop,
        Label,
        ListedDice,
        Logic,
        Loop,
        Name,
        Node,
        Not,
        Number,
        PoolCall,
        Reroll,
        Selection,
        Sort,
        SuccessCount,
        Unary,
        Unique,
        Versus,
    )
else:
    # Each name is in the first of these modules that has it. The odds come last, as they are large.
    _MODULES = (
        "syntax.nodes",
        "errors",
        "limits",
        "notes.notes",
        "rolling.rng",
        "rolling.parts",
        "rolling.result",
        "rolling.api",
        "rolling.judge",
        "odds.solver",
        "scene.scene",
    )

    def __getattr__(name: str) -> object:
        """Load a name at its first use, so that the command can load only what it needs."""
        for path in _MODULES if name in __all__ else ():
            if hasattr(module := import_module(f"dice_cli.core.{path}"), name):
                globals()[name] = getattr(module, name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
