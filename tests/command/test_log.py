import re
import subprocess

from tests.support.command import ROLL, environment, posix_only, set_limit


def test_rolls_tables_and_texts_are_logged(run, folder):
    for arguments in (["d1 # @here"], ["--pick", "*Ann*"], ["--text", "d1 rat"], ["--odds", "d1"]):
        run("--log", "night.md", *arguments)
    lines = (folder / "night.md").read_text(encoding="utf-8").splitlines()
    assert [re.sub(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d ", "", line) for line in lines] == [
        "1d1[1] = 1 # @\u200bhere",
        "1d1[1] = 1: \\*Ann\\*",
        "1 (d1) rat",
    ]


def test_a_log_that_cannot_be_written_stops_the_roll(run):
    done = run("--log", "no/such/folder", "d6")
    assert (done.stdout, done.returncode, "cannot write the log" in done.stderr) == ("", 1, True)


def test_the_macro_file_keeps_a_log_beside_it_and_shows_the_dice(terminal, run, home):
    (home / "hero.toml").write_text('verbose = true\nlog = "hero.log"')
    assert run("--config", str(home / "hero.toml"), "d1").stdout == "1\n"
    assert "1d1 [1]" in terminal(ROLL, "--config", home / "hero.toml", "d1").finish().text
    assert (home / "hero.log").read_text().count("1d1[1] = 1\n") == 2


def test_ten_processes_lose_and_mix_no_line(home):
    log = home / "shared.log"
    commands = [[ROLL, "--log", log, "-n", "100", f"3000d1 # p{n}"] for n in range(10)]
    pipes = {"env": environment(home), "stdout": subprocess.DEVNULL}
    assert [each.wait() for each in [subprocess.Popen(c, **pipes) for c in commands]] == [0] * 10
    whole = r"\S+ \S+ 3000d1\[(?:1, ){2999}1] = 3000 # (p\d)"
    writers = [re.fullmatch(whole, line)[1] for line in log.read_text().splitlines()]
    assert sorted(writers) == [f"p{n}" for n in range(10) for _ in range(100)]


def test_an_entry_starts_a_line_of_its_own(run, folder):
    (folder / "night.md").write_text("# Session 3")
    run("--log", "night.md", "d1")
    title, entry = (folder / "night.md").read_text().splitlines()
    assert (title, entry[20:]) == ("# Session 3", "1d1[1] = 1")


@posix_only
def test_a_short_write_is_an_error(run):
    env = {"PYTHONDONTWRITEBYTECODE": "1"}
    done = run("--log", "night.md", "50d1", preexec_fn=lambda: set_limit("FSIZE", 30), env=env)
    assert (done.returncode, "cannot write the log" in done.stderr) == (1, True)
