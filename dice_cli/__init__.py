"""Roll dice notation, and tell its odds.

>>> roll("4dFkh2", rng=ScriptedRng([-1, 0, 1, 1])).rendered
'4dFkh2[~~-1~~, ~~0~~, 1, 1] = 2'

The names in `__all__` are the whole public library. The modules below this one are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "3.0.0"

__all__ = [
    "Again",
    "Answer",
    "Binary",
    "Binding",
    "Block",
    "Call",
    "Clamp",
    "Comparison",
    "Condition",
    "Contest",
    "CounterAnswer",
    "Critical",
    "DefinitionAnswer",
    "Dice",
    "Die",
    "Difference",
    "ErrorAnswer",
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
    "MessageAnswer",
    "Name",
    "Node",
    "Not",
    "Note",
    "Number",
    "Odds",
    "OddsAnswer",
    "ParseError",
    "Part",
    "PoolCall",
    "Reroll",
    "Rng",
    "RollAnswer",
    "RollError",
    "RollResult",
    "Scene",
    "ScriptedRng",
    "SeededRng",
    "Selection",
    "SheetAnswer",
    "Sort",
    "SuccessCount",
    "TextAnswer",
    "TextResult",
    "Unary",
    "Unique",
    "Verdict",
    "Versus",
    "evaluate",
    "odds",
    "parse",
    "roll",
    "roll_line",
    "roll_table",
    "roll_text",
]

if TYPE_CHECKING:
    from dice_cli.core.errors import EvaluationError, ParseError, RollError
    from dice_cli.core.evaluate.parts import Die, Part
    from dice_cli.core.evaluate.rng import Rng, ScriptedRng, SeededRng
    from dice_cli.core.games.judge import Verdict
    from dice_cli.core.limits import Limits
    from dice_cli.core.lint.findings import Note
    from dice_cli.core.odds.result import Odds
    from dice_cli.core.odds.solver import odds
    from dice_cli.core.results.api import evaluate, parse, roll, roll_line
    from dice_cli.core.results.result import RollResult
    from dice_cli.core.tree.nodes import (
        Again,
        Binary,
        Binding,
        Block,
        Call,
        Clamp,
        Comparison,
        Condition,
        Contest,
        Critical,
        Dice,
        Difference,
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
    from dice_cli.scene.answers import (
        Answer,
        CounterAnswer,
        DefinitionAnswer,
        ErrorAnswer,
        MessageAnswer,
        OddsAnswer,
        RollAnswer,
        SheetAnswer,
        TextAnswer,
    )
    from dice_cli.scene.scene import Scene
    from dice_cli.tables.api import TextResult, roll_table, roll_text
else:
    # Each name is in the first of these modules that has it. The large ones come last.
    _MODULES = (
        "core.tree.nodes",
        "core.errors",
        "core.limits",
        "core.lint.findings",
        "core.evaluate.rng",
        "core.evaluate.parts",
        "core.results.result",
        "core.results.api",
        "core.games.judge",
        "scene.answers",
        "core.odds.solver",
        "scene.scene",
        "tables.api",
    )

    def __getattr__(name: str) -> object:
        """Load a name at its first use, so that the command can load only what it needs."""
        for path in _MODULES if name in __all__ else ():
            if hasattr(module := import_module(f"dice_cli.{path}"), name):
                globals()[name] = getattr(module, name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
