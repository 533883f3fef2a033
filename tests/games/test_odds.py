"""One verdict serves for a stretch of totals, and gives what each total would have given."""

from collections import Counter
from itertools import product

import pytest

from dice_cli import ScriptedRng, odds, roll
from dice_cli.core import DEFAULT_LIMITS
from dice_cli.core.odds.maths.costs import PREVIEW_STEPS
from dice_cli.core.odds.result import Query
from dice_cli.core.odds.solver import exact_odds
from dice_cli.core.results.api import prepare
from tests.bench.odds import GAMES as TIMED_ROLLS

pytestmark = pytest.mark.slow

GAMES = ["coc", "fate", "pbta", "pf2e", "savage", "shadowrun", None]


def fitting(notation):
    """A roll with the same totals that every game judges, since it might count or explode."""
    return notation.replace(" vs ", " + (if 0 > 1 then 1) vs ")


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(
    ("notation", "sides"),
    [
        ("d110 vs d30*3", (110, 30)),
        ("d8*14 vs d130-10", (8, 130)),
        ("d70/3 vs d25/2", (70, 25)),
        ("d40*d3-9 vs 50", (40, 3)),
    ],
)
def test_long_tables_agree_with_every_roll(game, notation, sides):
    notation = fitting(notation)
    falls = list(product(*(range(1, each + 1) for each in sides)))
    counts = Counter(roll(notation, rng=ScriptedRng(f), game=game).verdict.outcome for f in falls)
    found = odds(notation, game=game).to_dict()["verdicts"]
    assert found == pytest.approx({name: count / len(falls) for name, count in counts.items()})


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("notation", ["d1000 vs d1000", "d10 vs d100000"])
def test_a_million_pairs_are_exact(game, notation):
    assert odds(fitting(notation), game=game).method == "exact"


@pytest.mark.parametrize("roll", ["cofd 1", "shadowrun 2", "exalted 1", "vampire 1", "cyberpunk 1"])
def test_a_game_against_itself_has_the_odds_of_its_rolls(roll):
    found, estimate = odds(f"{roll} vs {roll}"), odds(f"{roll} vs {roll}", trials=4_000, seed=1)
    assert found.outcomes == odds(roll).outcomes
    for outcome, chance in found.verdicts.items():
        assert abs(chance - estimate.verdicts.get(outcome, 0)) < 0.03


@pytest.mark.parametrize("notation", TIMED_ROLLS)
def test_the_timed_rolls_have_live_odds_at_the_prompt(notation):
    found = exact_odds(Query(prepare(notation, None, None, None), DEFAULT_LIMITS), PREVIEW_STEPS)
    assert sum(found.verdicts.values()) == pytest.approx(1, abs=1e-12)
