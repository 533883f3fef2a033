"""Drawing with no repeats keeps the weights, also once the rest is shuffled."""

from collections import Counter

import pytest

from dice_cli import SeededRng
from dice_cli.tables.distinct import Deck


def test_a_shuffled_deck_keeps_its_weights():
    rng, seconds = SeededRng(1), Counter()
    for _ in range(3_000):
        deck = Deck({"common": 1, "rare": 3e-12, "scarce": 1e-12, "never": 0}, rng)
        cards = [deck.draw(lambda: "common") for _ in range(deck.size)]
        assert sorted(cards) == ["common", "rare", "scarce"]
        seconds[cards[1]] += 1
    assert seconds["rare"] / 3_000 == pytest.approx(0.75, abs=0.03)


def test_a_whole_deck_of_piped_lines(run):
    lines = [f"card {number}" for number in range(2_000)]
    done = run("-n", "2000", "--distinct", "--pick", stdin="\n".join(lines))
    assert sorted(done.stdout.splitlines()) == sorted(lines)
