"""A line has one budget, and a scene holds a limited number of dice."""

import pytest

from dice_cli import Limits, RollError, Scene, ScriptedRng, roll_line
from dice_cli.scene import store


def code_of(scene, line):
    answers = scene.execute(line)
    assert len(answers) == 1
    return answers[0].error.code


@pytest.mark.parametrize(
    "line",
    [
        "21 of 10d6",
        "p: 10d6, 20 of p kh1",
        "3 of (n: 9, if n > 0 then again(n = n-1))",
        "x: 201 of 1",
    ],
)
def test_a_line_may_draw_twenty_times_the_limit(line):
    limits = Limits(max_dice=10)
    assert len(roll_line("20 of 10d6", limits=limits)) == 20
    with pytest.raises(RollError) as caught:
        roll_line(line, limits=limits)
    assert caught.value.code == code_of(Scene(limits=limits), line) == "LINE_LIMIT_EXCEEDED"


def test_a_line_past_the_budget_prints_only_its_error(run):
    done = run("--max-dice", "10", "-n", "2", "21 of 10d6")
    assert (done.stdout, done.returncode) == ("", 1)
    assert run("--max-dice", "10", "-n", "30", "10d1").stdout == "10\n" * 30


@pytest.mark.slow
@pytest.mark.parametrize("line", ["a: 5 of 10000d6", "odds 10 of d20000"])
def test_the_answers_of_a_line_are_limited(line):
    scene = Scene()
    assert code_of(scene, line) == "LINE_LIMIT_EXCEEDED"
    assert code_of(scene, "undo") == "UNEXPECTED_TOKEN"


def test_a_full_scene_drops_its_oldest_steps_and_then_its_oldest_dice(monkeypatch):
    monkeypatch.setattr(store, "MOST_DICE", 45)  # two rolls, each of 10 dice and 11 for its nodes
    scene = Scene(rng=ScriptedRng([1] * 100))
    for line in ("a: 10d6", "a: 10d6+1", "b: 10d6", "undo", "b: 10d6", "c: 10d6"):
        scene.play(line)
    assert code_of(scene, "undo") == "UNEXPECTED_TOKEN"
    assert [scene.play(line)[0].total for line in ("a", "size(c)")] == [11, 10]
    assert code_of(scene, "reroll for a") == "UNEXPECTED_TOKEN"
