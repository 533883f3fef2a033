"""Why text is refused, and what to write instead.

Most text is not refused, so these modules load when first used, as in `diagnostics.mistakes`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dice_cli.core.syntax.diagnostics import ambiguities, hints, mistakes, misuses
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")


__all__ = ["ambiguities", "hints", "mistakes", "misuses"]
