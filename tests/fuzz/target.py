"""What the fuzzer does with one input. Its first byte picks the reader, and its second a game."""

import tempfile
import tomllib
from pathlib import Path

from dice_cli import Limits, RollAnswer, RollError, Scene, SeededRng, parse, roll_table, roll_text
from dice_cli.cli.prompt.colours import styles_of
from dice_cli.cli.prompt.completion import offers_for
from dice_cli.cli.prompt.preview import preview_of
from dice_cli.core.games.catalog import BUILT_IN, GAMES, Catalog
from dice_cli.core.macros import Definitions
from dice_cli.core.odds.result import Query
from dice_cli.core.odds.solver import odds_of
from dice_cli.core.resolve.environment import Environment
from dice_cli.core.resolve.reader import parse_line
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
from tests.support.advice import assert_advice_parses

VARIABLES = {"a": "2d6", "b": -1.5, "c": "@a vs 3, a # both", "loop": "@loop", "bad": "(1"}
VARIABLES |= {"f(x, y=1)": "(a: x, a + y)", "g(n)": "p: n of d6, p*2"}
GAMES_OR_NONE = [None, *GAMES]
SUFFIXES = [".md", ".csv", ".txt", ".json"]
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


def table(text, choice, screen):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "t" + SUFFIXES[choice % len(SUFFIXES)])
        path.write_bytes(text.encode(errors="surrogateescape"))
        assert_harmless(table_view.listing(tables := read_tables(str(path))))
        for each in [each for each in tables if not each.error][:3]:
            rolled = roll_table(path, each.name, seed=1, variables=VARIABLES, limits=LIMITS)
            assert_harmless(table_view.log_entry(rolled._rolled) + json_line(rolled.to_dict()))


def prose(text, choice, screen):
    told = roll_text(text, seed=1, variables=VARIABLES, limits=LIMITS)
    assert told.rolls or told.text == text
    assert_harmless(table_view.passed(told.text, is_terminal=True).replace("\t", ""))


def scene(text, choice, screen, path=None):
    played = Scene(seed=choice, variables=VARIABLES, limits=LIMITS, campaign=path)
    for number, line in enumerate(text.split("\n")[:8]):
        context = played._interpreter.context(played._settings)
        assert len(styles_of(line, context)) == len(line)
        offers_for(line, context)
        assert_harmless("".join(piece for _, piece in preview_of(line, context).pieces))
        for answer in played.execute(line, player=[None, "Ann", "Bo"][number * choice % 3]):
            assert_harmless(json_line(answer.to_dict()) + answer.markdown)
            assert len(answer.markdown) <= 2_000
            if isinstance(answer, RollAnswer):
                assert_harmless(draw_roll(answer.result, screen))


def campaign(text, choice, screen):
    """A campaign file, and after a line of dashes what is played in it. It must open again."""
    content, _, lines = text.partition("\n---\n")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "c.toml")
        path.write_bytes(content.encode(errors="surrogateescape"))
        scene(lines, choice, screen, path)
        try:
            Scene(campaign=path)
        except RollError as error:
            raise AssertionError("it was saved so that it cannot be read") from error


READERS = [notation, game, table, prose, scene, campaign]


def assert_harmless(text):
    text.encode()
    assert not any(
        c < " " or "\x7f" <= c <= "\x9f" or c == "\u202e" for c in text.replace("\n", "")
    )
