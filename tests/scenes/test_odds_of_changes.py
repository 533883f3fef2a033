"""The odds of a change are what making it with every sequence of faces gives."""

import random

import pytest
from hypothesis import settings

from dice_cli import RollError, Scene, ScriptedRng
from dice_cli.core.games.catalog import BUILT_IN, GAMES
from dice_cli.core.odds.maths.budget import BudgetExceeded
from dice_cli.scene.rolls.change_odds import exact_odds_of_change
from tests.support.enumeration import EnumerationOfAChange
from tests.support.lines import plan_of
from tests.support.notation import Writer

pytestmark = pytest.mark.slow

LARGEST_REMAINDER = 0.05
CHANGES = ["+1", "-d2", "vs d3", "target +d2", "reroll", "reroll <2", "reroll >1", "target reroll"]


def by_the_engine(scene, line):
    return exact_odds_of_change(plan_of(line, scene), scene._settings.limits)


def compare(scene, line, most):
    """Return how the odds were found, or None if there is nothing to hold them against."""
    if scene is None:
        return None
    truth = EnumerationOfAChange(scene, line, most)
    if truth.failures or truth.remainder > LARGEST_REMAINDER:
        return None
    try:
        odds, method = by_the_engine(scene, line), "engine"
    except BudgetExceeded:
        odds, method = scene.odds(line), "other"
    except RollError:
        assert truth.remainder, "refused, though no sequence of faces fails"
        return None
    if odds.method != "exact":
        assert truth.remainder, "so few sequences are to be tried in full"
        return "estimate"
    assert odds.tail <= 1e-12
    cut = 1e-12 if truth.remainder else 0
    for ours, theirs in ((odds.outcomes, truth.totals), (odds.verdicts or {}, truth.verdicts)):
        for key in ours.keys() | theirs.keys():
            assert -cut <= ours.get(key, 0) - theirs[key] <= truth.remainder, key
    return method


def played(lines, **options):
    scene = Scene(**options)
    try:
        for line in lines:
            scene.play(line)
    except RollError:
        return None
    return scene


@pytest.mark.parametrize("part", range(4))
def test_generated_rolls(part):
    writer = Writer(random.Random(part), sides=(2, 3, 4), most_dice=3, depth=1)
    methods = []
    for seed in range(settings().max_examples // 2):
        roll, other, change = writer.roll(), writer.expression(0), writer.pick(*CHANGES)
        lines, change = writer.pick(
            ([roll], change),
            ([roll, writer.pick(*CHANGES)], change),
            ([f"A: {roll}", f"B: {other}", "A vs B"], change),
            ([f"A: {writer.pool()}", "(A>1) + A"], "reroll <3 for A"),
        )
        game = writer.pick(None, None, "savage", "shadowrun", "gurps")
        if scene := played(lines, seed=seed, game=game):
            methods.append(compare(scene, change, most=300))
    assert methods.count("engine") >= 0.3 * len(methods)
    assert methods.count("engine") >= 4 * (methods.count("other") + methods.count("estimate"))


# Rolls of so few dice that nearly all their sequences can be tried.
SMALL = {
    "attack": "attack 3 12 d2",
    "blades": "blades 2",
    "coc": "coc 5",
    "exalted": "exalted 2",
    "genesys": "genesys ability=1 setback=1",
    "ironsworn": "ironsworn 1",
    "opend6": "opend6 2 vs 6",
    "ore": "ore 2",
    "savage": "savage d4",
    "shadowrun": "shadowrun 3",
    "vampire": "vampire 3 hunger=1",
    "gurps": "gurps 10",
    "cofd": "cofd 2",
    "doublecross": "doublecross 2 vs 8",
    "earthdawn": "earthdawn 6 vs 5",
    "fate": "fate 1 vs 2",
    "l5r": "l5r 2k1 vs 8",
    "wounds": "wounds d8+2 vs 7",
    "yearzero": "yearzero 1 1 1",
    "arsmagica": "arsmagica 5 vs 9",
}


@pytest.mark.parametrize("name", GAMES)
def test_every_game(name):
    game = BUILT_IN[name]
    text = SMALL.get(name, game.example)
    own, methods = text.partition(" vs ")[0], []
    for seed in range(1 + settings().max_examples // 1_000):
        for change in [
            "+1",
            "reroll",
            "reroll <4",
            "vs d4",
            "target +d4",
            "target +1",
            *game.rerolls,
        ]:
            methods.append(compare(played([text], seed=seed), change, most=400))
        for change in ["reroll", "target reroll", "+1"]:
            scene = played([f"A: {own}", f"B: {own}", "A vs B"], seed=seed)
            methods.append(compare(scene, change, most=400))
        scene = played([f"{own} vs {own}"], seed=seed)
        methods.append(compare(scene, "target reroll", most=400))
    assert methods.count("engine") >= (4 if game.parts.own_roll.game.reads_target else 3)
    assert set(methods) <= {"engine", None}


@pytest.mark.parametrize(
    ("roll", "change"),
    [
        ("shadowrun 30 vs 9", "edge"),
        ("40d10!!kh10", "reroll <4"),
        ("5000d6", "+d4"),
        ("30d6!>=5 vs 3d6u", "reroll 1..3"),
        ("vampire 20 hunger=5 vs 8", "willpower"),
    ],
)
def test_large_pools_are_exact(roll, change):
    assert played([roll], seed=1).odds(change).method == "exact"


def test_past_the_budget_it_is_an_estimate_that_says_so():
    odds = played(["30d100u!"], seed=1).odds("reroll <90")
    assert (odds.method, odds.trials > 100) == ("simulated", True)


def test_bare_odds_have_all_dice_fresh_and_move_no_die():
    scene = Scene(rng=ScriptedRng([-1, -1, 0, 0, 1, 0, 0, 0]))
    for line in ["Zird: 4dF+3", "Guard: 4dF+2", "Zird vs Guard", "+2"]:
        scene.play(line)
    assert scene.odds().verdicts == scene.odds("4dF+5 vs 4dF+2").verdicts
    assert scene.odds("odds +1").verdicts == {"Succeed": 1}
    assert scene.play("Zird")[0].total == 3
