"""The cases that are runs of the command. `cases/README.md` says what their keys mean."""

import json
import os
import re
import sys

import pytest

from dice_cli.cli.command import run
from tests.support.advice import assert_advice_parses
from tests.support.cases import command_cases
from tests.support.command import ROLL, home_at


@pytest.fixture
def run_here(capfd, monkeypatch, home, folder):
    """Run the command in this process, in an empty folder that is also its home."""
    monkeypatch.chdir(folder)
    for name, value in home_at(folder).items():
        monkeypatch.setenv(name, value)
    for name in ("XDG_CONFIG_HOME", "ROLL_CONFIG"):
        monkeypatch.delenv(name, raising=False)

    def run_here(arguments, stdin):
        (home / "stdin").write_bytes(stdin.encode())
        with open(home / "stdin") as piped:
            monkeypatch.setattr(sys, "stdin", piped)
            return run(arguments), *capfd.readouterr()

    return run_here


def observed(record):
    verdict = record.get("verdict") or {}
    seen = record | {key: verdict.get(key) for key in ("outcome", "detail", "target", "game")}
    seen["notes"] = [note["code"] for note in record.get("notes", [])]
    seen["error"] = record.get("error", {}).get("code")
    return seen


def assert_matches(record, expected):
    seen = observed(record)
    if "outcomes" in record:
        assert record["method"] == "exact"
    for key, value in expected.items():
        if key == "at_least":
            seen[key] = {
                least: sum(
                    row["probability"] for row in record["outcomes"] if row["total"] >= int(least)
                )
                for least in value
            }
        if key == "verdicts":
            seen[key] = {name: record[key].get(name) for name in value}
        is_chance = key in ("mean", "at_least", "verdicts")
        assert seen[key] == (pytest.approx(value, abs=1e-8) if is_chance else value), key


def write_files(case, folder):
    for name, text in case.get("files", {}).items():
        os.makedirs((folder / name).parent, exist_ok=True)
        (folder / name).write_bytes(text.encode(case.get("encoding", "utf-8")))


@pytest.mark.parametrize("case", command_cases(at_the_prompt=True))
def test_prompt(terminal, home, folder, case):
    write_files(case, home)
    with open(folder / "answers", "w") as answers:
        prompt = terminal(ROLL, "--json", *case["args"], stdout=answers).wait_for("roll>")
    prompt.type("".join(f"{line}\r" for line in [*case["prompt"], "quit"]))
    assert prompt.finish().status == 0
    last = (folder / "answers").read_text().splitlines()[-1]
    assert_matches(json.loads(last), case["last"])


@pytest.mark.parametrize("case", command_cases())
def test_command(run_here, folder, case):
    write_files(case, folder)
    for earlier in case.get("earlier", []):
        assert run_here(earlier["args"], earlier.get("stdin", ""))[0] == 0
    options = ["--json"] if case.keys() & {"json", "last"} else []
    status, out, err = run_here([*options, *case["args"]], case.get("stdin", ""))

    assert status == case.get("status", 0), err
    assert out == case.get("out", out)
    for stream, text in (("out", out), ("err", err)):
        packed = text.replace(" ", "")
        assert [
            p for p in case.get(f"{stream}_has", []) if p.replace(" ", "") not in packed
        ] == [], text
        assert [p for p in case.get(f"{stream}_lacks", []) if p.replace(" ", "") in packed] == [], (
            text
        )
    if "json" in case:
        records = [json.loads(line) for line in out.splitlines()]
        assert len(records) == len(case["json"])
        for record, expected in zip(records, case["json"], strict=True):
            assert_matches(record, expected)
    if "last" in case:
        assert_matches(json.loads(out.splitlines()[-1]), case["last"])
    if sheets := re.findall(r"(?m)^(?:game|sheet) .*", case.get("stdin", "")):
        for advice in re.findall(r"`([^`]+)`", err):
            last = run_here(["--scene", "--json"], "\n".join([*sheets, advice]))[1].splitlines()[-1]
            assert "error" not in json.loads(last)
    elif "files" not in case and "--set" not in case["args"]:
        assert_advice_parses(err, dict.fromkeys(re.findall(r"(\w+):", " ".join(case["args"])), 1))
