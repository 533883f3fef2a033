"""Laws that hold for every line, over seeded random lines of every game."""

import json
import random
import re

import pytest

from dice_cli import ErrorAnswer, Scene
from dice_cli.core.parse import lexer
from tests.support.command import ROLL
from tests.support.scenes import GAMES, SceneWriter

# Text that means something elsewhere in a line.
WORDS = [
    *("wild attack", "hunger pang", "like 4dF", "str+=1", "adv", "vs 3", "for Og", "2 of d6"),
    *("dice=3", "reroll", "a, b", "invoke", "x: d20", "wounds", "d8!", "-n 3", "(", "hp = 0"),
    *("odds", "savage d8", "margin", "bonus 2", "--json", "@last", "undo", "forget Zird"),
]
NAMES = ["Wild Bill", "Hunger Pang", "Dis Count", "Of Mice", "Dice Man", "Élan", "Rote Learner"]
every_game = pytest.mark.parametrize("game", GAMES)


def answers_to(lines, seed=7):
    scene = Scene(seed=seed)
    return [[each.to_dict() for each in scene.execute(line)] for line in lines]


def dice_and_verdict(answer):
    """What no label, comment or name may change."""
    if "error" in answer:
        return answer["error"]["code"]
    faces = answer.get("rolls")
    return faces, answer.get("total"), answer.get("verdict"), answer.get("value")


def meanings(lines):
    return [list(map(dice_and_verdict, answers)) for answers in answers_to(lines)]


@every_game
def test_a_label_or_a_comment_changes_no_dice(game):
    writer = SceneWriter(chooser := random.Random(game), game)
    plain, marked = list(writer.opening), list(writer.opening)
    for _ in range(40):
        line = writer.with_a_bonus()
        plain.append(line.replace("[]", ""))
        label, comment = chooser.choices([*WORDS, *writer.words], k=2)
        marked.append(line.replace("[]", f"[{label}]") + f" # {comment}" * (chooser.random() < 0.5))
    expected = meanings(plain)
    assert list(zip(marked, meanings(marked), strict=True)) == list(
        zip(marked, expected, strict=True)
    )
    assert sum(bool(each[-1][0]) for each in expected if type(each[-1]) is tuple) > 5


@every_game
def test_the_names_of_sheets_and_entries_change_no_dice(game):
    writer = SceneWriter(chooser := random.Random(game), game)
    lines = [*writer.opening, *(writer.line() for _ in range(60))]
    new = dict(zip(writer.free_names, chooser.sample(NAMES, len(NAMES)), strict=False))
    pattern = re.compile("|".join(rf"\b{name}\b" for name in new))
    # A name of several words cannot stand before a colon, or in an entry's own notation.
    lines = [each for each in lines if each.startswith("sheet") or ":" not in each]
    renamed = [pattern.sub(lambda found: new[found[0]], line) for line in lines]
    assert renamed != lines
    for line, before, after in zip(renamed, meanings(lines), meanings(renamed), strict=True):
        is_refused = [str] == list(map(type, before)) == list(map(type, after))
        assert is_refused or before == after, line


@every_game
def test_a_line_means_the_same_in_a_pipe_at_the_prompt_and_in_the_library(game, run, terminal):
    writer = SceneWriter(random.Random(game), game)
    lines = [*writer.opening, *(writer.line() for _ in range(30))]
    expected = [answer for answers in answers_to(lines) for answer in answers]
    piped = run("--scene", "--json", "--seed", "7", stdin="\n".join(lines)).stdout
    assert list(map(_without_hint, map(json.loads, piped.splitlines()))) == list(
        map(_without_hint, expected)
    )
    prompt = terminal(ROLL, "--json", "--seed", "7", env={"TERM": "dumb"}).wait_for("roll>")
    for count, line in enumerate(lines, 2):
        prompt.type(f"{line}\n")
        prompt.wait_for(lambda count=count: prompt.raw.count(b"roll> ") == count)
    prompt.type("quit\nquit\n")  # unsaved sheets need a second
    typed = re.findall(r'\{".*\}(?=\r\n)', prompt.finish().raw.decode())
    assert list(map(dice_and_verdict, map(json.loads, typed))) == list(
        map(dice_and_verdict, expected)
    )


@every_game
def test_a_line_means_the_same_as_a_command(game, run, folder):
    writer, path = SceneWriter(random.Random(game), game), folder / "c.toml"
    list(map(Scene(campaign=path).execute, writer.opening))
    for line in (writer.roll(), writer.roll(), writer.roll()):
        expected = [each.to_dict() for each in Scene(seed=7, campaign=path).execute(line)]
        printed = run("--campaign", "c.toml", "--json", "--seed", "7", "--", line).stdout
        assert list(map(dice_and_verdict, map(json.loads, printed.splitlines()))) == list(
            map(dice_and_verdict, expected)
        )


def _without_hint(answer):
    """A hint may name an option, and a pipe says whether more follows. The library does neither."""
    error = {"error": answer["error"] | {"hint": None}} if "error" in answer else {}
    return answer | error | {"more": None}


@every_game
def test_an_errors_text_and_span_are_in_the_typed_line(game):
    writer, scene = SceneWriter(chooser := random.Random(game), game), Scene(seed=7)
    list(map(scene.execute, writer.opening))
    errors = 0
    for _ in range(150):
        line = writer.line()
        place = chooser.choice([found.end() for found in re.finditer(r"\S+", line)])
        line = (
            line[:place] + chooser.choice([" +* 2", " $", " (", " zzz", " vs", "/0"]) + line[place:]
        )
        for answer in scene.execute(line):
            if isinstance(answer, ErrorAnswer):
                error, errors = answer.error, errors + 1
                assert answer.notation in line  # all of it, or the roll that failed
                assert 0 <= error.start <= error.end <= len(answer.notation), line
                if found := re.search(r"(?:found|unexpected \w+) '(.+?)'", error.message):
                    assert found[1] in line[error.start : error.end], (line, error.message)
    assert errors > 50


@pytest.mark.parametrize(
    "line", ["Zird Lore +2[aim] vs Og Will # why", "+2 for Og", "Og stress += d4", "odds +1"]
)
def test_a_line_is_tokenized_once(line, monkeypatch):
    scene, texts, tokenize = Scene(seed=1), [], lexer.tokenize
    for each in [*SceneWriter(None, "fate").opening, "Og Will"]:
        scene.execute(each)
    monkeypatch.setattr(lexer, "tokenize", lambda *args: texts.append(args[0]) or tokenize(*args))
    assert not isinstance(scene.execute(line)[-1], ErrorAnswer)
    assert [text for text in texts if len(text) > 3 and text in line] == [line]
