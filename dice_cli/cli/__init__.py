"""The `roll` command. `main` is its entry point, and `command.py` has its options."""

import gc
import sys


def main() -> None:
    """The installed command's entry point."""
    # Start-up makes many objects and no garbage. Not tracing them saves a tenth of a roll's time.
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
