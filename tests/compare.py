"""Compare this checkout's answers with a release's: `python -m tests.compare OTHER_PYTHON`.

The other Python has the release installed. Both get the same corpus of commands, and the same
lines at the prompt. Each answer that differs is printed with the JSON keys that differ. Further
arguments name the parts of the corpus to run. The release's answers are cached in `.compare_cache`.
"""

import hashlib
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.cases import CASES, all_cases
from tests.support.command import environment
from tests.support.notation import SCRAPS, Writer
from tests.support.scenes import TABLES, SceneWriter

# It runs under either Python, so it uses only the command's entry point.
WORKER = """
import io, json, os, sys, tempfile
from dice_cli.cli import command
results = open(sys.argv[2], "w")
for job in map(json.loads, open(sys.argv[1])):
    os.chdir(folder := tempfile.mkdtemp(dir=sys.argv[3]))
    os.environ["HOME"] = folder
    for name, text in job.get("files", {}).items():
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        with open(name, "w") as file:
            file.write(text)
    with open(".input", "w") as file:
        file.write("".join(line + "\\n" for line in job.get("prompt", [])) + job.get("stdin", ""))
    command.is_terminal = lambda stream: "prompt" in job
    sys.stdin = open(".input")
    sys.stdout, sys.stderr = io.TextIOWrapper(io.BytesIO()), io.TextIOWrapper(io.BytesIO())
    try:
        status = command.run(job["args"])
    except Exception as error:
        status = repr(error)
    out, err = (each.detach().getvalue().decode() for each in (sys.stdout, sys.stderr))
    answer = status, out.replace(folder, ""), err.replace(folder, "")
    print(json.dumps(answer), file=results, flush=True)
sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
"""

GAME_ROLLS = [
    *("savage d8+1", "savage 6 -2", "attack 7 15 2d6+4", "attack 3 12 d8 adv", "blades 3"),
    *("blades 0", "coc 60 bonus=1", "ironsworn 2", "daggerheart 2", "vampire 5 hunger=2"),
    *("exalted 4", "cyberpunk 3", "rolemaster 4", "opend6 3 bonus=1", "ore 4", "shadowrun 5"),
    *("genesys 1 2 difficulty=2", "savage(8)", "blades(d3)", "attack(d4, 2d6, d6, critical=19)"),
    *("l5r 7k3+2", "earthdawn 21", "torg 9", "tnt 12", "cofd 4 again=9", "doublecross 3"),
    *("yearzero 3 2 1", "arsmagica 5", "fate Good", "wounds d8+d6", "savage d8 dice=2"),
]
AROUND = ["{}", "{} vs 4", "{} vs d6", "{} +1", "{} -d4", "a: {}, a+1", "2 of {}", "d6 vs {}"]
GAMES_AROUND = [form.format(roll) for roll in GAME_ROLLS for form in AROUND]
GAME_WORDS = [
    *("2", "+1", "- 1", "+ 2", "-d4", "d6", "2d", "3d+1", "(2)", "adv", "with advantage", "kh1"),
    *("vs 3", "vs Good", "vs blades 2", "bonus=1", "bonus 2", "bonus = 1", "rote", "hunger 1"),
    *("[x]", "# why", ", d6", "* 2", "!", "drop lowest", "keep", "r1", "dex", "Good", "of d6"),
]
AROUND_A_MACRO = ["m", "m vs 3", "2*m", "crit(m)", "m>=4", "{{m, m}}kh1", "(m)+1", "m+m", "m adv"]
CHANGES = [
    *("+2", "-1", "+d4", "-2*d3+1", "vs 7", "vs 2d6", "target +2", "target -d4", "+1 vs 9", ""),
    *("reroll", "reroll <3", "reroll 1", "reroll 2..4", "target reroll", "last+1", "+last", "list"),
]

# Each function is defined twice, as a macro and as a game, so that the two can be set side by side.
FUNCTIONS = {
    "some(n)": "{n of d6}",
    "best(dice, keep=1)": "(dice)kh(keep)",
    "twice(x)": "(a: x, a + a)",
    "hit(bonus, ac, die=d20)": "if die + bonus >= ac then crit(d4)",
    "chain(n)": "(k: n, d4 + (if k > 1 then again(k = k - 1)))",
}
MACROS = {"n": "3", "atk": "d20+5", "bow": "2d6", "r1": "d4+1", "dex": "2", "big axe": "d12"}
MACROS |= {"two": "hit: d20, hit+1", "shoot": "savage d8+1", "sword": "atk vs 15, d8+n # slash"}
MACROS |= {"keep": "d4", "d20": "9d9", "big": "2d6>=7", "fireball(big)": "8d6", "bad": "2d6+"}
MACRO_FILE = "[macros]\n" + "".join(
    f'"{key}" = "{text}"\n' for key, text in (MACROS | FUNCTIONS).items()
)
for signature, text in FUNCTIONS.items():
    name, _, parameters = signature[:-1].partition("(")
    MACRO_FILE += f'[games.g{name}]\nparameters = "{parameters}"\nroll = "{text}"\n'
    MACRO_FILE += 'outcomes = [{ name = "Done" }]\n'
CALLED = [prefix + key.partition("(")[0] for key in FUNCTIONS for prefix in ("", "g")]
TERMS = [*MACROS, "@n", "@bow", "2", "1+1", "d6", "3d6", "4d6kh3", "d20", "4dF", "a", "Good", "-1"]
JOINTS = ["+", "+", " + ", "*", " ", " ", ", ", " vs ", " of ", "kh", " r1 ", ">=", "! ", " adv, "]
FRAMES = ["{}"] * 6 + ["a: 2d6, {}", "(a: 3d6, {})", "{{{}}}kh1", "max({})", "Orc: {}", "crit({})"]
FRAMES += ["if {} then d4", "if d6 > 3 then {}", "{} adv", "{} # why", "({})d6", "2 of {}"]


def line_with_macros(chooser, depth=2):
    """A line that uses macros and games, and is about as often faulty as not."""

    def term():
        if depth == 0 or chooser.random() < 0.6:
            return chooser.choice(TERMS)
        given = [line_with_macros(chooser, 0) for _ in range(chooser.choice([1, 1, 2]))]
        name = chooser.choice([*CALLED, "blades", "savage"])
        return chooser.choice([f"{name}({', '.join(given)})", f"{name} {' '.join(given)}"])

    text = term()
    for _ in range(chooser.randint(0, depth)):
        text += chooser.choice(JOINTS) + term()
    return chooser.choice(FRAMES).format(text) if depth else text


def cases(chooser):
    for path in sorted(CASES.glob("*.jsonl")):
        for case in all_cases(path.stem) if path.stem != "odds" else ():  # those are slow
            words = case.get("args") or ["--", case["notation"]]
            seed = [] if "--faces" in words else ["--seed", "1"]
            yield {**case, "args": ["--json", *seed, *words]}


def notation(chooser):
    writer = Writer(chooser, depth=2)
    texts = [writer.roll() for _ in range(3_000)]
    for seed, text in enumerate(texts):
        yield {"args": ["--json", "--seed", str(seed), "--", text]}
    for text in texts[:1_500]:
        at = chooser.randrange(len(text) + 1)
        slip = text[:at] + chooser.choice(SCRAPS) + text[at:]
        yield {"args": ["--json", "--seed", "1", "--", slip]}


def games(chooser):
    for seed, text in enumerate(GAMES_AROUND * 2):
        yield {"args": ["--json", "--seed", str(seed), "--", text]}
    for roll in GAME_ROLLS:
        for form in AROUND_A_MACRO:
            yield {"args": ["--json", "--seed", "1", "--set", f"m={roll}", form.format()]}
    for _ in range(1_500):
        words = [chooser.choice(GAME_ROLLS), *chooser.choices(GAME_WORDS, k=chooser.randint(1, 2))]
        yield {"args": ["--json", "--seed", "1", "--", " ".join(words)]}


def odds(chooser):
    for text in GAMES_AROUND:
        yield {"args": ["--json", "--odds", "--seed", "1", text]}


def macros(chooser):
    files = {".config/roll/config.toml": MACRO_FILE}
    for _ in range(4_000):
        yield {"args": ["--json", "--seed", "1", "--", line_with_macros(chooser)], "files": files}


def changes(chooser):
    writer = Writer(chooser, depth=2)
    for seed, text in enumerate([writer.roll() for _ in range(400)] + GAMES_AROUND * 2):
        lines = [text, *chooser.choices(CHANGES, k=3)]
        yield {"args": ["--json", "--seed", str(seed)], "prompt": lines}
        if seed % 3 == 0:
            piped = "\n".join([*lines, "odds +1", "n = 2", "undo", "last+n"])
            yield {"args": ["--scene", "-v", "--seed", str(seed)], "stdin": piped}


def sheets(chooser):
    for seed in range(1_500):
        writer = SceneWriter(chooser, chooser.choice(list(TABLES)))
        lines = [writer.line() for _ in range(chooser.randint(1, 3))]
        player = ["--player", writer.sheet()] if seed % 5 == 0 else []
        piped = "\n".join([*writer.opening, *lines])
        yield {"args": ["--scene", "--json", "--seed", str(seed), *player], "stdin": piped}


PARTS = {part.__name__: part for part in (cases, notation, games, odds, macros, changes, sheets)}


def answers(python, jobs, cache=None):
    """What one Python answers to some jobs. With a `cache` folder, it is asked only once."""
    lines = "".join(json.dumps(job) + "\n" for job in jobs)
    with tempfile.TemporaryDirectory() as folder:
        name = hashlib.sha256((python + lines).encode()).hexdigest()
        saved, output = Path(cache or folder, name), Path(folder, "answers")
        if not saved.exists():
            Path(folder, "jobs").write_text(lines)
            # The release must not find this checkout.
            variables = environment(folder, **({"PYTHONPATH": ""} if cache else {}))
            command = [python, "-c", WORKER, "jobs", output, folder]
            subprocess.run(command, env=variables, cwd=folder, check=True)
            saved.parent.mkdir(exist_ok=True)
            saved.write_text(output.read_text())
        return list(map(json.loads, saved.read_text().splitlines()))


def differences(old, new):
    """Yield what differs between two answers, each as its name and its two values."""
    (old_status, old_out, old_err), (new_status, new_out, new_err) = old, new
    if old_status != new_status:
        yield "status", old_status, new_status
    if old_err != new_err:
        yield "stderr", old_err, new_err
    old_lines, new_lines = old_out.splitlines(), new_out.splitlines()
    if len(old_lines) != len(new_lines) or not (old_out[:2] == new_out[:2] == '{"'):
        yield from [("stdout", old_out, new_out)] * (old_out != new_out)
        return
    for before, after in zip(map(json.loads, old_lines), map(json.loads, new_lines), strict=True):
        for key in before | after:
            if before.get(key) != after.get(key):
                yield key, before.get(key), after.get(key)


def main(other_python, *parts):
    for part in parts or PARTS:
        jobs = list(PARTS[part](random.Random(1)))
        old = answers(os.path.abspath(other_python), jobs, cache=".compare_cache")
        for job, before, after in zip(jobs, old, answers(sys.executable, jobs), strict=True):
            lines = job.get("prompt") or job.get("stdin")
            for name, *values in differences(before, after):
                print(json.dumps([name, job["args"], lines, *values], ensure_ascii=False))
        print(f"{part}: {len(jobs):,} runs compared", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
