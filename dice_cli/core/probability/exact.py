"""The exact odds of a whole roll: its totals, and its verdicts against its target."""

from __future__ import annotations

from fractions import Fraction
from functools import partial

from dice_cli.core.errors import EvaluationError
from dice_cli.core.games.game import Game
from dice_cli.core.limits import Limits
from dice_cli.core.probability.blocks import Answer, Answers, Witness, situations
from dice_cli.core.probability.budget import budget, spend, steps_to_add
from dice_cli.core.probability.convolution import combine_into
from dice_cli.core.probability.distribution import Distribution, totals_alone
from dice_cli.core.probability.engine import Engine
from dice_cli.core.probability.questions import Questions
from dice_cli.core.probability.result import Odds
from dice_cli.core.probability.weights import Tally, Weights, certain
from dice_cli.core.rolling.context import RollContext
from dice_cli.core.rolling.lines import NOTHING_BEFORE, Before
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.rng import ScriptedRng
from dice_cli.core.syntax import nodes
from dice_cli.core.syntax.nodes import Binding
from dice_cli.core.syntax.queries import free_names

_STEPS_TO_LIST_A_TOTAL = 50  # in the JSON or a chart
_SUMS_TO_LIST_A_TOTAL = 8
_FRACTIONS_ARE_SLOWER = 4  # times
_STEPS_TO_JUDGE = 3


def exact_odds(prepared: PreparedRoll, limits: Limits, before: Before = NOTHING_BEFORE) -> Odds:
    tree, game = prepared.tree, prepared.game if prepared.is_judged else None
    earlier = [Binding(each.source.key or "", each.tree) for each in before.rolls]
    questions = Questions()
    questions.hear(tree)
    questions.hear_bindings(earlier)
    engine = Engine([tree, *(each.roll for each in earlier)], questions, game, limits)

    def answers_of(binding: Binding, names: dict[str, Answer]) -> Answers:
        """An earlier roll's dice are not this one's, for the game or for the limit."""
        possible, scale, _ = engine.answers(binding, names)
        return Answers([(answer, None, weight) for answer, _, weight in possible], scale, 0)

    with budget():
        context = RollContext(ScriptedRng([]), limits, {})
        known = {
            name: Answer(None, Witness(result.total, context.borrow_dice(result)))
            for name, result in before.results.items()
            if name in questions.of_free_names
        }
        cases, scale, _ = situations(
            earlier, known, free_names(tree), answers_of, engine.arithmetic
        )
        rolls = [(each.weight, None, engine.given(each.names, tree)) for each in cases]
        roll = engine.arithmetic.mixed(rolls, scale, 0) if earlier else rolls[0][2]
        totals = totals_alone(roll.weights)
        each = _STEPS_TO_LIST_A_TOTAL * (1 if totals.is_whole else _FRACTIONS_ARE_SLOWER)
        spend(len(totals) * (each + _SUMS_TO_LIST_A_TOTAL * steps_to_add(roll.scale.bit_length())))
        if game is None:
            return Odds(prepared, totals, roll.scale, {}, 1)
        verdicts: dict[str, Fraction] = {}
        for case, (_, _, roll_there) in zip(cases, rolls, strict=True):
            if isinstance(tree, nodes.Versus):
                target = engine.given(case.names, tree.target)
                try:
                    engine.check_draws(roll_there.draws + target.draws)
                except EvaluationError as error:
                    raise error.at(tree.span) from None
            else:
                target = Distribution({None: certain(game.default_target or 0)}, 1, 0)
            share = Fraction(case.weight, scale * roll_there.scale * target.scale)
            for outcome, ways in _verdicts(game, roll_there, totals_alone(target.weights)).items():
                verdicts[outcome] = verdicts.get(outcome, 0) + share * ways
        return Odds(prepared, totals, roll.scale, verdicts, 1)


def _verdicts(game: Game, roll: Distribution, targets: Weights) -> Tally:
    """Ask the game about every total, with every summary, against every target."""
    verdicts: Tally = {}
    for summaries, totals in roll.weights.items():
        outcome = partial(game.outcome, summary=summaries[0] if summaries else None)
        combine_into(verdicts, totals, targets, outcome, _STEPS_TO_JUDGE)
    return verdicts
