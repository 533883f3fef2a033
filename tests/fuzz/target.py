"""What the fuzzer does with one input. Its first byte picks the reader, and its second a game."""

import tempfile
import tomllib
from pathlib import Path

from dice_cli import Limits, RollError, Scene, SeededRng, parse
from dice_cli.core.games.catalog import BUILT_IN, GAMES, Catalog
from dice_cli.core.macros import Definitions
from dice_cli.core.odds.result import Query
from dice_cli.core.odds.solver import odds_of
from dice_cli.core.resolve.reader import parse_line
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.results.result import roll_each
from dice_cli.formatter import table_view
from dice_cli.formatter.chart import Charted, draw_chart
from dice_cli.formatter.figures import Summary
from dice_cli.formatter.messages import roll_error
from dice_cli.formatter.plain import json_line
from dice_cli.formatter.roll_view import draw_roll
from dice_cli.formatter.screen import Screen
from dice_cli.formatter.summary import draw_summary
from dice_cli.tables.files import read_tables
from dice_cli.tables.roller import TextRoller
from tests.support.advice import assert_advice_parses

VARIABLES = {"a": "2d6", "b": -1.5, "c": "@a vs 3, a # both", "loop": "@loop", "bad": "(1"}
VARIABLES |= {"f(x, y=1)": "(a: x, a + y)", "g(n)": "p: n of d6, p*2"}
GAMES_OR_NONE = [None, *GAMES]
LIMITS = Limits(max_dice=300)


def exercise(data):
    reader, choice, content = sum(data[:1]), sum(data[1:2]), data[2:]
    text, screen = content.decode(errors="surrogateescape"), Screen(width=5 + choice // 2)
    try:
        READERS[reader % len(READERS)](text, choice, screen)
    except RollError as error:
        assert_harmless(roll_error(error, "", "", screen))


def notation(line, choice, screen, games=BUILT_IN):
    game = "mine" if games is not BUILT_IN else GAMES_OR_NONE[choice % len(GAMES_OR_NONE)]
    checks_advice = "`" not in line and games is BUILT_IN
    try:
        trees = parse_line(line, Environment(Definitions(VARIABLES, games)))[:3]
        rolls = [PreparedRoll(tree, game, games) for tree in trees]
        exercise_rolls(rolls, choice, screen, checks_advice and len(rolls) == 1)
    except RollError as error:
        exercise_error(error, line, screen, checks_advice)


def exercise_rolls(rolls, choice, screen, checks_notes):
    for place, result in enumerate(roll_each(rolls, SeededRng(1), LIMITS, {})):
        prepared = rolls[place]
        if not prepared.tree.free_names:
            assert parse(prepared.expression) == prepared.tree
        for note in prepared.notes if checks_notes else ():
            assert_advice_parses(note.message, VARIABLES)
        assert_harmless(json_line(result.to_dict()) + result.rendered + draw_roll(result, screen))
        odds = odds_of(Query(prepared, LIMITS, rolls[:place]), None, "1")
        drawn = (
            draw_chart([Charted(odds)], screen)
            if choice % 4
            else draw_summary([Summary(odds)], screen)
        )
        assert_harmless(json_line(odds.to_dict()) + drawn)
        if odds.method == "exact":
            assert 0 <= odds.tail <= 1e-12
            assert odds.tail or odds.probability(result.total)
            assert odds.tail or not result.verdict or odds.verdicts[result.verdict.outcome]


def exercise_error(error, line, screen, checks_hint):
    assert 0 <= error.start <= error.end <= len(line)
    assert_harmless(roll_error(error, line, "", screen))
    if checks_hint:
        assert_advice_parses(error.hint, VARIABLES)


def game(text, choice, screen):
    try:
        games = Catalog({"mine": tomllib.loads(text)}, "mine.toml")
    except (tomllib.TOMLDecodeError, RecursionError):
        return
    lines = ["mine", "mine 2", "mine 2 vs 3", "mine 1 9 d4", "3d6kh2 vs 7", "d20!"]
    notation(lines[choice % len(lines)], choice, screen, games)


def roller(folder="/nowhere"):
    rng = SeededRng(1)
    return TextRoller(
        Environment(Definitions(VARIABLES)),
        lambda rolls: roll_each(rolls, rng, LIMITS, {}),
        len,
        folder,
    )


def table(text, choice, screen):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "t" + [".md", ".csv", ".txt"][choice % 3])
        path.write_bytes(text.encode(errors="surrogateescape"))
        assert_harmless(table_view.listing(tables := read_tables(str(path))))
        for each in [each for each in tables if not each.error][:3]:
            assert_harmless(table_view.log_entry(roller(folder).table(each)))


def prose(text, choice, screen):
    told = roller().text(text)
    assert told.rolls or told.text == text
    assert_harmless(table_view.passed(told.text, is_terminal=True).replace("\t", ""))


def scene(text, choice, screen):
    played = Scene(seed=choice, variables=VARIABLES, limits=LIMITS)
    for line in text.split("\n")[:8]:
        try:
            if line.startswith("odds "):
                assert_harmless(json_line(played.odds(line.removeprefix("odds ")).to_dict()))
                continue
            for result in played.play(line):
                assert_harmless(json_line(result.to_dict()) + draw_roll(result, screen))
        except RollError as error:
            assert_harmless(roll_error(error, line, "", screen))


READERS = [notation, game, table, prose, scene]


def assert_harmless(text):
    text.encode()
    assert not any(
        c < " " or "\x7f" <= c <= "\x9f" or c == "\u202e" for c in text.replace("\n", "")
    )
