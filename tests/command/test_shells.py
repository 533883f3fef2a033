"""Through real shells: what they do to notation, and Tab."""

import pytest

from tests.support.command import PROJECT, program

SCRIPTS = {"bash": "roll.bash", "zsh": "_roll", "fish": "roll.fish"}
START = {
    "bash": (["--norc", "-i"], "source {script}"),
    "zsh": (["-f", "-i"], "autoload -U compinit; fpath=({folder} $fpath); compinit -u -D"),
    "fish": (["--no-config", "-i"], "set fish_autosuggestion_enabled 0; source {script}"),
}


@pytest.fixture
def bash(run):
    return lambda line: run("-c", line, command=[program("bash")])


@pytest.mark.parametrize(
    ("line", "file"), [("10d10>=6", "=6"), ("1d6!>5", "5"), ("1d6!>5+2", "5+2")]
)
def test_a_redirection_is_noticed_and_its_file_left(bash, folder, line, file):
    done = bash(f"roll {line}")
    assert f"`roll '{line}'`" in done.stderr
    assert done.returncode == 0
    assert int((folder / file).read_text()) > 0


def test_a_redirection_that_was_meant_as_a_target_is_told_so(bash):
    assert "`roll '1d20+5 vs 15'`" in bash("roll 1d20+5>=15").stderr


@pytest.mark.parametrize("file", ["totals.txt", "2026-12-25", "1.json"])
def test_a_redirection_that_was_meant_is_not(bash, file):
    assert bash(f"roll 10d10 > {file}").stderr == ""


def test_an_expanded_star_is_noticed(bash, folder):
    assert bash("roll 4 * 2").stdout == "8\n"
    (folder / "notes.txt").touch()
    (folder / "map of the keep.png").touch()
    done = bash("roll 4dF * 2")
    assert done.returncode == 1
    assert "`roll '4dF * 2'`" in done.stderr


def test_expanded_braces_are_noticed(bash):
    assert "quote them" in bash("roll {1d8,1d6}kh1").stderr


@pytest.mark.parametrize("earlier", ["ls", "ls -l", "cd ."])
def test_history_expansion_is_noticed(terminal, earlier):
    shell = terminal(program("bash"), "--norc", "-i", columns=300)
    shell.type(f"{earlier}\rroll 2d6!!\rexit\r")
    assert "`roll 2d6 compound`" in shell.finish().text


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_shipped_script_is_the_one_that_the_command_prints(run, name):
    assert (
        run("--completions", name).stdout == (PROJECT / "completions" / SCRIPTS[name]).read_text()
    )


@pytest.mark.parametrize("name", SCRIPTS)
def test_tab_completes_options_games_and_macros(run, terminal, name):
    run("--save", "longsword", "1d8")
    options, setup = START[name]
    folder = PROJECT / "completions"
    shell = terminal(program(name), *options, columns=300)
    shell.type(
        setup.format(script=f"'{folder / SCRIPTS[name]}'", folder=f"'{folder}'")
        + "; echo re''ady\r"
    )
    shell.wait_for("ready")
    shell.type("roll --verb\t")
    shell.wait_for("roll --verbose").type("--game sav\t")
    shell.wait_for("--game savage").type("lon\t")
    shell.wait_for("savage longsword").type("\r")
    assert "1d8 [" in shell.wait_for("verdict").text
