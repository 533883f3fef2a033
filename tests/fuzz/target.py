"""What the fuzzer does with one input. Its first byte picks the game."""

from dice_cli import Limits, RollError, RollResult, SeededRng, parse
from dice_cli.core.games import GAMES
from dice_cli.core.probability.library import odds_of
from dice_cli.core.rolling.result import PreparedRoll
from dice_cli.core.syntax.reader import parse_line
from dice_cli.formatter.chart import draw_odds
from dice_cli.formatter.messages import roll_error
from dice_cli.formatter.plain import json_line
from dice_cli.formatter.roll_view import draw_roll
from dice_cli.formatter.screen import Screen
from tests.support.advice import assert_advice_parses

VARIABLES = {"a": "2d6", "b": -1.5, "c": "@a vs 3, a # both", "loop": "@loop", "bad": "(1"}
GAMES_OR_NONE = [None, *GAMES]
LIMITS = Limits(max_dice=300)


def exercise(data):
    choice, line = sum(data[:1]), data[1:].decode(errors="surrogateescape")
    game, screen = GAMES_OR_NONE[choice % len(GAMES_OR_NONE)], Screen(width=5 + choice // 2)
    try:
        for tree in parse_line(line, VARIABLES)[:3]:
            exercise_roll(PreparedRoll(tree, game), screen)
    except RollError as error:
        exercise_error(error, line, screen)


def exercise_error(error, line, screen):
    assert 0 <= error.start <= error.end <= len(line)
    assert_harmless(roll_error(error, line, "", screen))
    if "`" not in line:
        assert_advice_parses(error.hint, VARIABLES)


def exercise_roll(prepared, screen):
    assert parse(prepared.expression) == prepared.tree
    for note in prepared.notes:
        if "`" not in prepared.notation:
            assert_advice_parses(note.message)
    result = RollResult(prepared, SeededRng(1), LIMITS)
    assert_harmless(json_line(result.to_dict()) + result.rendered + draw_roll(result, screen))
    odds = odds_of(prepared, LIMITS, None, "1")
    assert_harmless(json_line(odds.to_dict()) + draw_odds([odds], screen))
    if odds.method == "exact":
        assert 0 <= odds.tail <= 1e-12
        assert odds.tail or odds.probability(result.total)


def assert_harmless(text):
    text.encode()
    assert not any(
        c < " " or "\x7f" <= c <= "\x9f" or c == "\u202e" for c in text.replace("\n", "")
    )
