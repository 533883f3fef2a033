"""Running the installed command as a user would, in a home folder of its own."""

import os
import shutil
import sysconfig
from pathlib import Path

import pytest

SCRIPTS = sysconfig.get_path("scripts")
IS_WINDOWS = os.name == "nt"
ROLL = os.path.join(SCRIPTS, "roll.exe" if IS_WINDOWS else "roll")
posix_only = pytest.mark.skipif(IS_WINDOWS, reason="it needs POSIX limits, signals or files")
PROJECT = Path(__file__).parents[2]


def home_at(home):
    """The variables that put the home there, and the macro file in its `.config/roll`."""
    of_windows = {"USERPROFILE": str(home), "APPDATA": str(Path(home, ".config"))}
    return {"HOME": str(home), **(of_windows if IS_WINDOWS else {})}


def set_limit(name, most):
    """Set one of POSIX's limits, such as "AS", for this process."""
    import resource

    resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (most, most))


def environment(home, **changes):
    names = ("PYTHONPATH", "TMPDIR", "SYSTEMROOT", "TEMP")
    kept = {name: os.environ[name] for name in names if name in os.environ}
    return {
        **kept,
        "PATH": os.pathsep.join([SCRIPTS, os.environ["PATH"]]),
        **home_at(home),
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        **changes,
    }


def program(name):
    """A program that a test needs. A user may lack it; CI may not."""
    if IS_WINDOWS:
        pytest.skip(f"{name} is a POSIX program")
    if path := shutil.which(name):
        return path
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"{name} is not installed")
