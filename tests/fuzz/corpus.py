"""The inputs that the fuzzer starts from: the cases, our games, and tables of every form."""

from pathlib import Path

from tests.fuzz.target import READERS, SUFFIXES, campaign, game, notation, prose, scene, table
from tests.support.cases import CASES, all_cases
from tests.support.command import PROJECT

CAMPAIGN = """game = "fate"
[macros]
hit = "2d6"
[sheets.Al]
Lore = 4
stress = "0/3"
[drawn]
cards = ["2♣"]
"""


def starts():
    for reader, choice, text in _texts():
        yield bytes([READERS.index(reader), choice]) + text.encode(errors="surrogateescape")


def _texts():
    for case in [case for path in sorted(CASES.glob("*.jsonl")) for case in all_cases(path.stem)]:
        words = case.get("args") or [case["notation"]]
        yield prose if "--text" in words else notation, 0, words[-1]
        if lines := case.get("prompt") or ("--scene" in words and case["stdin"].split("\n")):
            yield scene, 0, "\n".join(lines)
            yield campaign, 0, CAMPAIGN + "---\n" + "\n".join(lines)
        for name, text in case.get("files", {}).items():
            if (suffix := Path(name).suffix) in SUFFIXES:
                yield table, SUFFIXES.index(suffix), text
            elif suffix == ".toml":
                yield campaign, 0, text + "\n---\nlist\nsheet\nsave a 1"
    for number, path in enumerate(sorted(PROJECT.glob("dice_cli/core/games/rules/*.toml"))):
        yield game, number, path.read_text()
