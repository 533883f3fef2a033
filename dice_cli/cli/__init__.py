"""The `roll` command. `main` is its entry point, and `command.py` has its options."""

import atexit
import gc
import os
import sys


def main() -> None:
    """The installed command's entry point."""
    status: int | None = None

    @atexit.register  # first, so that it runs last
    def exit_at_once() -> None:
        """Skip freeing every object, which would take a tenth of a roll's time."""
        if status is not None:  # and so all output has been flushed
            os._exit(status)

    # Start-up makes many objects and no garbage. Not tracing them saves another tenth.
    gc.disable()
    try:
        from dice_cli.cli.command import run

        gc.freeze()
        gc.set_threshold(100_000)  # nor do large odds and tables, which it slows by half
        gc.enable()
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    sys.exit(status)
