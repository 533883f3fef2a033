"""`--scene` in a pipe, several macro files, and what a terminal and the log show of a scene."""

import json
import subprocess

import pytest

from tests.support.command import ROLL, environment
from tests.terminal.test_prompt import enter


def test_every_line_gets_an_answer_before_the_next_is_read(home):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    lines = {
        "str = 3": ["message"],
        "undo": ["error"],
        "a: d6+str": ["total"],
        "a vs 4": ["total"],
        "+1": ["total", "total"],
        "odds reroll": ["mean"],
        "odds": ["mean"],
        "--save x d6": ["error"],
        "list": ["message"],
        "help": ["message"],
    }
    with subprocess.Popen([ROLL, "--scene", "--json"], env=environment(home), **pipes) as bot:
        for line, keys in lines.items():
            bot.stdin.write(f"\n# a comment\n{line}\n".encode())
            bot.stdin.flush()
            for left, key in reversed(list(enumerate(reversed(keys)))):
                answer = json.loads(bot.stdout.readline())
                assert (key in answer, answer["more"]) == (True, left > 0), line
        bot.stdin.close()
        assert (bot.stdout.read(), bot.wait()) == (b"", 1)
    assert not list(home.rglob("*.toml"))


@pytest.mark.parametrize(
    "line",
    ["--table secret.txt", "odds --table secret.txt", "d6 --log out", "-n 3 d6", "[[secret]]"],
)
def test_a_piped_line_takes_no_option_and_reaches_no_file(run, folder, line):
    (folder / "secret.txt").write_text("hidden\n")
    done = run("--scene", stdin=f"d1\n{line}\n")
    assert (done.stdout, done.returncode) == ("1\n", 1)
    assert [path.name for path in folder.iterdir()] == ["secret.txt"]


def test_a_later_macro_file_wins_and_alone_has_settings_and_saves(run, folder):
    game = '[games.{}]\nroll = "{}"\noutcomes = [{{ name = "Done" }}]\n'
    party = 'log = "party.md"\n[macros]\n"hit(a)" = "a"\nstr = 1\n' + game.format("g", 5)
    (folder / "party.toml").write_text(party + game.format("h", 6))
    (folder / "my hero.toml").write_text('game = "g"\n[macros]\nhit = 9\n' + game.format("h", 7))
    both = "--config", "party.toml", "--config", "my hero.toml"
    assert run(*both, "hit+str+g+h+d1 vs 1").stdout == "23 Done\n"
    assert run(*both, "--save", "dex", "str+1").stderr == ""
    assert ["dex" in (folder / name).read_text() for name in both[1::2]] == [False, True]
    assert not (folder / "party.md").exists()
    assert run("--list", env={"ROLL_CONFIG": "my hero.toml"}).returncode == 1  # it needs the game


def test_the_log_tells_what_a_terminal_does(run, folder):
    lines = "Zird: 4dF+3\nGuard: 4dF+2\nZird vs Guard # a spell\n+2\nundo\nshoot\n"
    faces = "-,-,0,0,+,0,0,0,8,5,3"
    run("--scene", "--log", "log.md", "--set", "shoot=savage d8", "--faces", faces, stdin=lines)
    assert [line[20:] for line in (folder / "log.md").read_text("utf-8").splitlines()] == [
        "Zird: 4dF[-1, -1, 0, 0] + 3 = 1 — Average",
        "Guard: 4dF[1, 0, 0, 0] + 2 = 3 — Good",
        "Zird[1] vs Guard[3] = 1 Fail — Average, against 3 Good, -2 shifts # a spell",
        "Zird: 4dF[-1, -1, 0, 0] + 3 + 2 = 3 — Good, after +2",
        "Zird[3] vs Guard[3] = 3 Tie — Good, against 3 Good, 0 shifts, after +2 # a spell",
        "Zird[1] vs Guard[3] = 1 Fail — Average, against 3 Good, -2 shifts, after undo # a spell",
        "savage vs 4: {1d8![8!, 5], ~~1d6![3]~~}kh1 = 13 Raise — shoot, 2 raises",
    ]


def test_what_the_table_sees(terminal, folder):
    game = '[games.steel]\nroll = "(a: d8, b: d6, a+b)"\noutcomes = [{ name = "Done" }]\n'
    (folder / "g.toml").write_text(game)
    faces = "5,2,2,3,4,7,6,41,7,8,0,0,0,0"
    prompt = terminal(ROLL, "--config", "g.toml", "--faces", faces, columns=160)
    shown = "Success by 2 savage: (Trait d8 [5], Wild d6 [2]) + 1 = 6 vs 4"
    assert enter(prompt, "savage d8+1\r") == shown
    assert "better 37.5% the same" in enter(prompt, "odds benny\r")
    assert enter(prompt, "ben\t\r") == f"{shown}\nnot kept: (Trait d8 [2], Wild d6 [3]) + 1 = 4"
    assert prompt.cells("= 4", after="not kept:")[-1].strikethrough
    assert enter(prompt, "attack 7 25 d6\r") == "Miss attack: 1d20 [4] + 7 = 11 vs 25"
    assert enter(prompt, "steel\r") == "steel: a: 1d8 [7], b: 1d6 [6] = 13"
    assert enter(prompt, "d{0..99}\r") == "1d{0..99} [41] = 41"
    enter(prompt, "genesys ability=1 difficulty=1\r")
    good, bad = prompt.cells("success")[0], prompt.cells("failure")[0]
    assert (good.fg != bad.fg, good.italics, bad.italics) == (True, False, True)
    enter(prompt, "4dF vs 0\r")
    assert prompt.cells("Tie")[0].fg not in (
        prompt.cells("Success")[0].fg,
        prompt.cells("Miss")[0].fg,
    )
