import os
import subprocess

import pytest
from hypothesis import HealthCheck, settings

from tests.support.command import IS_WINDOWS, ROLL, environment
from tests.support.terminal import Terminal

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=150, **_COMMON)
settings.register_profile("thorough", max_examples=5_000, **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_collection_modifyitems(items):
    """A test that starts the installed command is slow."""
    for item in items:
        if {"run", "terminal"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def folder(tmp_path):
    """The empty folder that commands run in."""
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def run(home, folder):
    """Run the installed command, or with `command` some other. Its output comes back as text."""

    def run(*arguments, stdin=b"", env=None, command=(ROLL,), **options):
        done = subprocess.run(
            [*command, *arguments],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            env=environment(home, **(env or {})),
            cwd=folder,
            capture_output=True,
            timeout=120,
            **options,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr
        assert "Exception ignored" not in done.stderr
        return done

    return run


@pytest.fixture
def terminal(home, folder):
    """Start a program on a real pty."""
    if IS_WINDOWS:
        pytest.skip("Windows has no pty")
    unwrapped = []

    def start(*command, columns=80, env=None, **streams):
        unwrapped.append(
            Terminal(command, environment(home, **(env or {})), folder, columns, **streams)
        )
        return unwrapped[-1]

    yield start
    for each in unwrapped:
        each.close()
