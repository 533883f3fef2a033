"""Running the installed command as a user would, in a home folder of its own."""

import os
import shutil
import sysconfig
from pathlib import Path

import pytest

SCRIPTS = sysconfig.get_path("scripts")
ROLL = os.path.join(SCRIPTS, "roll")
PROJECT = Path(__file__).parents[2]


def environment(home, **changes):
    kept = {name: os.environ[name] for name in ("PYTHONPATH", "TMPDIR") if name in os.environ}
    return {
        **kept,
        "PATH": os.pathsep.join([SCRIPTS, os.environ["PATH"]]),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        **changes,
    }


def program(name):
    """A program that a test needs. A user may lack it; CI may not."""
    if path := shutil.which(name):
        return path
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"{name} is not installed")
