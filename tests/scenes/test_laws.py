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
    assert sum(bool(each[-1][0]) for each in expected if type(each[-1]) is tuple) > 2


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


def _typed_out(game, writer, entry):
    """The call of a game that `sheet entry` stands for, or None if it is no rating."""
    sheet, name = entry
    value = writer.values[sheet][name]
    if not writer.is_rating(name):
        return None
    extras = {"Red": " -1", "Orc": " wild=0", "V": " hunger=2"}
    return f"{game} {value}{extras.get(sheet, '')}"


def _odds(scene, line):
    (*_, answer) = scene.execute(f"odds {line}")
    if isinstance(answer, ErrorAnswer):
        return None
    return answer.odds.mean, answer.odds.verdicts


@pytest.mark.parametrize("game", [name for name in GAMES if GAMES[name].get("needs_dice", True)])
def test_a_sheets_roll_has_the_odds_of_the_games_roll_typed_out(game):
    writer, scene = SceneWriter(chooser := random.Random(game), game), Scene(seed=7)
    list(map(scene.execute, writer.opening))
    entries = [(sheet, name) for sheet, values in writer.values.items() for name in values]
    rolls = {" ".join(each): full for each in entries if (full := _typed_out(game, writer, each))}
    has_target = re.search(
        "margin|target", str([GAMES[game]["outcomes"], GAMES[game].get("names")])
    )
    for form in ("{0}", "{0} vs 3", "{0} +1 vs 2", "{0} vs {1}", "{2} vs {1} +1", "2 vs {1}"):
        first, second = chooser.choices(list(rolls), k=2)
        line = form.format(first, second, rolls[first])
        full = form.format(rolls[first], rolls[second], rolls[first])
        if "{1}" in form and (has_target is None or GAMES[game].get("rolls_under")):
            continue
        if (expected := _odds(scene, full)) is not None:
            mean, verdicts = _odds(scene, line) or pytest.fail(f"{line} is refused")
            assert mean == pytest.approx(expected[0]), line
            assert verdicts == pytest.approx(expected[1]), line


def _entries(scene):
    sheets = scene.execute("sheet")[0].to_dict().get("sheets", {})
    return {(sheet, name): value for sheet in sheets for name, value in sheets[sheet].items()}


@every_game
def test_a_line_changes_only_what_it_names_and_the_point_that_it_spends(game):
    writer, scene = SceneWriter(random.Random(game), game), Scene(seed=7)
    list(map(scene.execute, writer.opening))
    by_action = {"compel": {"fate"}, "end": {"stress", "physical"}}
    for line in (writer.line() for _ in range(200)):
        if line == "undo" or line.startswith("forget"):
            continue
        before, _, after = _entries(scene), scene.execute(line), _entries(scene)
        changed = {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}
        if re.search(r"\b(invoke|benny|reroll)\b", line) and changed:
            ((sheet, name),) = changed
            assert name in ("fate", "bennies") or name.strip('"') in line, line
            assert str(after[sheet, name]) in (str(int(before[sheet, name]) - 1), ""), line
            continue
        for sheet, name in changed:
            assert sheet in line or line.startswith(("all ", "end ")), line
            assert name in line or name in by_action.get(line.split()[0], ()), line
