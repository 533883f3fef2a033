import os
import random
import threading
from collections import Counter

import pytest

from dice_cli import SeededRng, roll
from dice_cli.core.evaluate.rng import unseeded

# The chi-squared values that a fair die exceeds once in a thousand, by degrees of freedom.
CRITICAL = {2: 13.82, 5: 20.52, 19: 43.82, 99: 148.23}


def faces(notation, **options):
    return [face for die in roll(notation, **options).rolls for face in die.faces]


def assert_fair(drawn, sides):
    counts, shares = Counter(drawn), Counter(sides)
    assert counts.keys() == shares.keys()
    expected = {face: len(drawn) * share / len(sides) for face, share in shares.items()}
    statistic = sum((counts[face] - mean) ** 2 / mean for face, mean in expected.items())
    assert statistic < CRITICAL[len(shares) - 1]


# Each is what random.Random(seed) gives through randint and choice on CPython 3.11.
@pytest.mark.parametrize(
    ("seed", "notation", "pinned"),
    [
        ("42", "8d6", [4, 4, 6, 3, 1, 1, 1, 5]),
        ("-42", "8dF", [-1, 0, -1, 1, -1, -1, -1, 1]),
        ("épée", "3d1+3d8+3d100", [1, 1, 1, 2, 7, 4, 55, 15, 87]),
        ("", "4dF.1+4d{2,3,5,7}", [0, 0, 0, 0, 3, 5, 2, 5]),
        ("42", "1d(10**30)", [73642019291380204938572613553]),
    ],
)
def test_a_seed_gives_the_same_dice_for_ever(seed, notation, pinned):
    assert faces(notation, seed=seed) == pinned


def test_a_seed_is_text():
    assert faces("9d20", seed=42) == faces("9d20", seed="42") != faces("9d20", seed=-42)
    assert faces("9d20", rng=SeededRng(42)) == faces("9d20", seed=42)
    assert [roll("1", seed=42).seed, roll("1", rng=SeededRng(7)).seed] == ["42", "7"]
    assert roll("1").seed is None


def test_any_random_is_an_rng():
    assert set(faces("200d2+200dF.1", rng=random.SystemRandom())) == {-1, 0, 1, 2}


@pytest.mark.parametrize(
    ("die", "sides"),
    [
        ("d6", range(1, 7)),
        ("d20", range(1, 21)),
        ("d100", range(1, 101)),
        ("dF", (-1, 0, 1)),
        ("dF.1", (-1, 0, 0, 0, 0, 1)),
        ("d{1,1,2,-3}", (1, 1, 2, -3)),
    ],
)
def test_the_dice_are_fair(die, sides):
    rng = SeededRng("fair")
    assert_fair([face for _ in range(3) for face in faces(f"10000{die}", rng=rng)], sides)


@pytest.mark.parametrize("sides", [6, 20])
def test_the_first_die_of_consecutive_seeds_is_fair(sides):
    assert_fair([roll(f"d{sides}", seed=seed).total for seed in range(6_000)], range(1, sides + 1))


def huge_die():
    return roll("1d(10**30)").total


def test_threads_do_not_share_a_stream():
    seen = [(unseeded.rng, huge_die())]
    threads = [
        threading.Thread(target=lambda: seen.append((unseeded.rng, huge_die()))) for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [len(set(column)) for column in zip(*seen, strict=True)] == [5, 5]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_forked_processes_do_not_share_a_stream():
    huge_die()
    reader, writer = os.pipe()
    for _ in range(2):
        if (child := os.fork()) == 0:
            os.write(writer, b"%d " % huge_die())
            os._exit(0)
        os.waitpid(child, 0)
    totals = {*map(int, os.read(reader, 200).split()), huge_die()}
    os.close(reader)
    os.close(writer)
    assert len(totals) == 3
