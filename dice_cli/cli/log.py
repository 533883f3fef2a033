"""The log: one line for each result, with its time. Several processes may share the file."""

import os
import time

from dice_cli.cli.channels import Failure


def append(path: str, markdown: str | None) -> None:
    """One write in append mode is never mixed with another's. None only tries the file."""
    line = "" if markdown is None else f"{time.strftime('%Y-%m-%d %H:%M:%S')} {markdown}\n"
    try:
        with open(os.path.expanduser(path), "ab", buffering=0) as file:
            file.write(line.encode(errors="replace"))
    except OSError as error:
        hint = "check the path given by --log, or by log = in the macro file"
        raise Failure(f"cannot write the log {path}: {error.strerror}", hint) from None
