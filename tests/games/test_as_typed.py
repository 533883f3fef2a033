"""Each game as its players would first type it: the right roll, or a hint that gives it."""

import re

import pytest

from dice_cli import ParseError, odds, roll
from dice_cli.core.games.catalog import GAMES

# The roll as the manual types it, and then with the game's own dice: as words, in brackets, and
# as plain dice under `--game`.
AS_TYPED = {
    "arsmagica": ("5 botch=2 vs 9", "d10+5 botch=2d10 vs 9", "(d10+5, botch=2d10) vs 9", None),
    "attack": ("7 15 2d6+4", "d20+7 15 2d6+4", "(d20+7, 15, 2d6+4)", None),
    "blades": ("3", "3d6", "(3d6)", "3d6kh1"),
    "check": ("7 vs 15", "d20+7 vs 15", "(d20+7) vs 15", "d20+7 vs 15"),
    "coc": ("60", "d100 vs 60", "(60)", "d100 vs 60"),
    "cofd": ("6 again=9", "6d10 again 9", "(6d10, again=9)", "6d10 vs 1"),
    "cyberpunk": ("12 vs 15", "d10+12 vs 15", "(d10+12) vs 15", "d10+12 vs 15"),
    "daggerheart": ("2 vs 15", "2d12+2 vs 15", "(2d12+2) vs 15", "2d12+2 vs 15"),
    "dnd5e": ("7 vs 15", "d20+7 vs 15", "(d20+7) vs 15", "d20+7 vs 15"),
    "doublecross": ("5 bonus=3 vs 20", "5d10+3 vs 20", "(5d10+3) vs 20", "5d10+3 vs 20"),
    "earthdawn": ("10 vs 8", "2d8 vs 8", "(2d8) vs 8", "2d8 vs 8"),
    "exalted": ("8 vs 3", "8d10 vs 3", "(8d10) vs 3", "8d10 vs 3"),
    "fate": ("3 vs Fair", "4dF+3 vs Fair", "(4dF+3) vs Fair", "Good vs Fair"),
    "fudge": ("1 vs Great", "4dF+1 vs Great", "(4dF+1) vs Great", "Good vs Great"),
    "genesys": ("2 1 difficulty=2", "2d8 1d12 difficulty 2d8", "(2d8, d12, difficulty=2d8)", None),
    "gurps": ("12", "3d6 vs 12", "(12)", "3d6 vs 12"),
    "ironsworn": ("2", "d6+2", "(d6+2)", "d6+2"),
    "l5r": ("7k3 vs 25", "7d10k3 vs 25", "(7d10, 3) vs 25", "7d10k3 vs 25"),
    "none": ("(d20+5) vs 15", "d20+5 vs 15", "(d20+5) vs 15", "d20+5 vs 15"),
    "opend6": ("4D+2 vs 15", "4d6+2 vs 15", "(4d6+2) vs 15", "4d6+2 vs 15"),
    "ore": ("6", "6d10", "(6d)", "6d10"),
    "pbta": ("1", "2d6+1", "(2d6+1)", "+1"),
    "pf2e": ("7 vs 15", "d20+7 vs 15", "(d20+7) vs 15", "d20+7 vs 15"),
    "rolemaster": ("45 vs 100", "d100+45 vs 100", "(d100+45) vs 100", "d100+45 vs 100"),
    "savage": ("8 bonus=1", "d8!+1 wild=d6!", "(d8+1, wild=d6)", "d8+1 vs 4"),
    "shadowrun": ("8 vs 2", "8d6>=5 vs 2", "(8d6) vs 2", "8d6 vs 2"),
    "tnt": ("12 vs 20", "2d6+12 vs 20", "(2d6+12) vs 20", "2d6+12 vs 20"),
    "torg": ("9 vs 12", "d20+9 vs 12", "(d20+9) vs 12", "d20+9 vs 12"),
    "under": ("(d100) vs 45", "d100 vs 45", "(d100) vs 45", "d100 vs 45"),
    "vampire": ("7 hunger=2 vs 4", "7d10 hunger 2 vs 4", "(7d10, 2d10) vs 4", None),
    "wounds": ("d8+d6 vs 7", "d8!+d6! vs 7", "(d8+d6) vs 7", "d8+d6 vs 7"),
    "yearzero": ("3 2 1", "3d6 2d6 1d", "(3d6, 2d6, d6)", None),
}
# Plain dice that cannot say all of the game's roll, so that the hint gives the game's example.
ONLY_IN_PART = {"arsmagica": "d10+5 vs 9", "attack": "d20+7 vs 15", "genesys": "2d8+d12 vs 1"}
ONLY_IN_PART |= {"vampire": "7d10 vs 4", "yearzero": "6d6 vs 1"}


def as_its_own(game, text):
    return game + " " * (text[0] != "(") + text


def outcomes(text, game=None):
    """What a roll gives for some seeds. A refused roll gives what its hint or its note does."""
    try:
        results = [roll(text, seed=seed, game=game) for seed in range(30)]
    except ParseError as error:
        return outcomes(re.search("`([^`]+)`", error.hint)[1])
    if game and results[0].notes:
        assert results[0].verdict is None
        return outcomes(re.search("`([^`]+)`", results[0].notes[0].message)[1])
    return [(each.total, each.verdict and each.verdict.outcome) for each in results]


def test_every_game_is_here():
    assert AS_TYPED.keys() == set(GAMES)
    assert ONLY_IN_PART.keys() == {game for game, row in AS_TYPED.items() if row[3] is None}


@pytest.mark.parametrize("game", AS_TYPED)
def test_the_games_own_dice_give_its_roll(game):
    right, *typed = [as_its_own(game, text) for text in AS_TYPED[game][:3]]
    assert [outcomes(text) for text in typed] == [outcomes(right)] * 2


@pytest.mark.parametrize("game", sorted(AS_TYPED.keys() - ONLY_IN_PART.keys() - {"coc", "cofd"}))
def test_plain_dice_under_the_game_give_its_roll(game):
    right, *_, plain = AS_TYPED[game]
    assert outcomes(plain, game) == outcomes(as_its_own(game, right))


@pytest.mark.parametrize(("game", "right"), [("coc", "coc 60"), ("cofd", "cofd 6")])
def test_plain_dice_have_the_odds_of_the_games_roll(game, right):
    try:
        found = odds(AS_TYPED[game][3], game=game)
    except ParseError as error:
        found = odds(re.search("`([^`]+)`", error.hint)[1])
    assert found.verdicts == odds(right).verdicts


@pytest.mark.parametrize("game", ONLY_IN_PART)
def test_other_plain_dice_are_refused_with_the_games_roll(game):
    with pytest.raises(ParseError) as caught:
        roll(ONLY_IN_PART[game], game=game)
    assert roll(re.search("`([^`]+)`", caught.value.hint)[1], seed=1).verdict.game == game
