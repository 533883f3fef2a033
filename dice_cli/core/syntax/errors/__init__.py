"""Why text is refused, and what to write instead.

Most text is not refused, so the reasons load when the first is used, as in `errors.messages`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dice_cli.core.syntax.errors import messages as messages
else:

    def __getattr__(name: str) -> object:
        if name != "messages":
            raise AttributeError(name)
        return import_module(f"{__name__}.messages")
