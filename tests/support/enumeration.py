"""The odds by brute force: every sequence of faces, through the real evaluator."""

import heapq
from collections import Counter
from fractions import Fraction

from dice_cli import RollError, RollResult
from dice_cli.core.games.catalog import BUILT_IN
from dice_cli.core.macros import Definitions
from dice_cli.core.resolve.environment import Environment
from dice_cli.core.resolve.reader import parse_one
from dice_cli.core.results.prepared import PreparedRoll

RAREST = 10**7  # a sequence less likely than one in this many is left to the remainder


class TooRare(Exception):
    pass


class Path:
    """A generator that replays `choices`, then picks first faces and records the alternatives."""

    def __init__(self, choices):
        self.choices = list(choices)
        self.drawn = 0
        self.one_in = 1
        self.others = []

    def randint(self, low, high):
        return self.choice(range(low, high + 1))

    def choice(self, faces):
        self.one_in *= len(faces)
        if self.one_in > RAREST:
            raise TooRare
        if self.drawn == len(self.choices):
            self.others += [(self.one_in, [*self.choices, n]) for n in range(1, len(faces))]
            self.choices.append(0)
        self.drawn += 1
        return faces[self.choices[self.drawn - 1]]


class Enumeration:
    """The odds from the `most` likeliest sequences. `remainder` is the probability of the rest."""

    def __init__(self, notation, game, most, games=BUILT_IN):
        prepared = PreparedRoll(
            parse_one(notation, Environment(Definitions({}, games))), game, games
        )
        self.try_all(lambda rng: RollResult(prepared, rng), most)

    def try_all(self, roll_with, most):
        self.totals, self.verdicts, self.failures = Counter(), Counter(), set()
        self.remainder = Fraction(1)
        pending = [(1, [])]
        while pending and (most := most - 1):
            path = Path(heapq.heappop(pending)[1])
            try:
                result = roll_with(path)
            except RollError as error:
                self.failures.add(error.code)
            except TooRare:
                pass
            else:
                chance = Fraction(1, path.one_in)
                self.remainder -= chance
                self.totals[result.total] += chance
                if verdict := result.verdict:
                    self.verdicts[verdict.outcome] += chance
            for other in path.others:
                heapq.heappush(pending, other)


class EnumerationOfAChange(Enumeration):
    """The same for a line of a scene, which is played and then undone for each sequence."""

    def __init__(self, scene, line, most):
        def play_with(rng):
            scene._settings = scene._settings._replace(rng=rng)
            *_, result = scene.play(line)
            scene.play("undo")
            return result

        self.try_all(play_with, most)
