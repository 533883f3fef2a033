"""The odds of a change to a roll, with the other dice as they lie.

Most changes are an ordinary question, in which some dice have just one state. Where a game may let
the old dice stand, or another roll reads the changed one, each way for the changed side to come
out is handed to the rules or to that roll. If neither method fits, the change is made with every
sequence of faces, and failing that it is simulated.
"""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

from dice_cli.core import EvaluationError, Limits, Value
from dice_cli.core.facts import TOTAL
from dice_cli.core.odds import simulation
from dice_cli.core.odds.engine import Engine
from dice_cli.core.odds.enumeration import enumerated
from dice_cli.core.odds.library import exact_odds, known_results, laid_open
from dice_cli.core.odds.maths.budget import TooHard, spend, start_budget
from dice_cli.core.odds.maths.weights import Weights
from dice_cli.core.odds.named import situations
from dice_cli.core.odds.named.verdicts import Inquiry
from dice_cli.core.odds.result import Odds, Question
from dice_cli.core.odds.simulation import Report, report_nothing
from dice_cli.core.rolling.evidence import Digested, Evidence
from dice_cli.core.rolling.result import RollResult
from dice_cli.core.rolling.revision import Revision
from dice_cli.core.rolling.rng import NO_DICE, Rng
from dice_cli.core.rolling.state import RollState
from dice_cli.core.rolling.tree import rolled_sides
from dice_cli.core.syntax import queries
from dice_cli.core.syntax.nodes import Binding

_SIDE = "the changed side:"  # a name for it that no player can type
_STEPS_FOR_A_CASE = 1_500
_REPLAYS_ARE_SLOWER = 4  # times, than a plain roll
_Ending = tuple[Value, str | None]  # the total and the outcome of the roll that is last


def odds_of_change(
    revision: Revision,
    limits: Limits,
    trials: int | None,
    seed: str,
    report: Report = report_nothing,
) -> Odds:
    """The odds of the roll that is the last one once a change is made."""

    def trial(rng: Rng) -> list[RollResult]:
        return [state.result for state in revision.made(rng, limits)]

    prepared, steps = revision.last_plan.prepared, simulation.STEPS / _REPLAYS_ARE_SLOWER
    if trials is None:
        try:
            return exact_odds_of_change(revision, limits)
        except TooHard:
            steps /= 2  # for each of the two methods that are left
        if odds := enumerated(prepared, trial, steps):
            return odds
    return simulation.simulate(prepared, trial, trials, steps, seed, report)


def exact_odds_of_change(revision: Revision, limits: Limits) -> Odds:
    """The odds of a change by the engine, or `TooHard` if that cannot work them out."""
    plan = revision.plan
    if not (revision.reader or plan.proviso):
        return exact_odds(Question(plan.prepared, limits, (), plan.results, lying=plan.staying))
    start_budget()
    try:
        return _CaseByCase(revision, limits).odds()
    except EvaluationError as error:
        if error.code == "FACES_EXHAUSTED":  # the other side, or the reader, has dice to draw
            raise TooHard from None
        raise


class _CaseByCase:
    """Finds each way for the changed side to come out, and how the last roll then ends."""

    def __init__(self, revision: Revision, limits: Limits) -> None:
        self._revision, self._limits = revision, limits
        plan, proviso = revision.plan, revision.plan.proviso
        self._side = proviso.side if proviso and not revision.reader else "roll"
        self._proviso = proviso if proviso and proviso.side == self._side else None
        self._judge = revision.last_plan.prepared.judge
        if queries.name_against_target(plan.prepared.tree) or len(revision.keys) > 1:
            raise TooHard

    def odds(self) -> Odds:
        totals: Counter[Value] = Counter()
        outcomes: Counter[str] = Counter()
        cases, scale = self._cases()
        if_refused = self._with_old_dice() if self._proviso else None
        for side, weight in cases:
            spend(_STEPS_FOR_A_CASE)
            total, outcome = (
                self._ending(side) if self._stands(side) or not if_refused else if_refused
            )
            totals[total] += weight
            if outcome:
                outcomes[outcome] += weight
        chances = {name: Fraction(ways, scale) for name, ways in outcomes.items()}
        return Odds(self._revision.last_plan.prepared, Weights.of(totals), scale, chances, None)

    def _cases(self) -> tuple[Iterator[tuple[Digested, int]], int]:
        """A stand-in for each way that the side can come out, with its weight, and their scale."""
        plan, reader = self._revision.plan, self._revision.reader
        roll, target = queries.sides_of(plan.prepared.tree)
        side = target if target and self._side == "target" else roll
        bindings, last, keys = laid_open(side)
        rules = [
            *(self._judge.trees if self._judge else ()),
            *([self._proviso.tree] if self._proviso else ()),
        ]
        questions, fixed = situations.Questions(), Evidence(history=plan.history_of(self._side))
        inquiry = Inquiry(rules, keys.keys(), keys, fixed, questions)
        asked = situations.asked_by(reader.prepared.tree) if reader else {}
        facts = [fact for key in self._revision.keys for fact in asked.get(key, ())]
        questions.of_free_names[_SIDE] = dict.fromkeys([*TOTAL, *facts])
        read = set(questions.of_free_names)
        questions.hear_bindings(named := [*bindings, Binding(_SIDE, last)])
        engine = Engine([side], questions, inquiry.summarize, self._limits, plan.staying)
        known = known_results(plan.results, questions, self._limits)
        cases, scale, _ = situations.after(named, known, read, engine.answers)

        def stand_in(case: situations.Situation) -> Digested:
            witness = case.names[_SIDE].witness
            return Digested(witness.total, witness.dice, inquiry.evidence(case, None))

        return ((stand_in(case), case.weight) for case in cases), scale

    def _stands(self, side: Digested) -> bool:
        return self._proviso is None or self._proviso.holds(side.evidence, side.total)

    def _ending(self, side: Digested) -> _Ending:
        if self._revision.reader:
            return _ending_of(self._revision.read(side, NO_DICE, self._limits))
        root, judge = self._revision.before.root, self._judge
        assert self._proviso
        if self._side == "roll":
            evidence, total, target = side.evidence, side.total, self._proviso.target
        else:
            total, target = rolled_sides(root)[0].total, side.total
            evidence = judge.evidence_of(root) if judge else Evidence()
        outcome = judge.outcome_for(evidence, total, target) if judge else None
        return total, outcome.name if outcome else None

    def _with_old_dice(self) -> _Ending:
        assert self._proviso
        unchanged = self._revision._replace(plan=self._proviso.otherwise)
        return _ending_of(unchanged.made(NO_DICE, self._limits)[-1])


def _ending_of(state: RollState) -> _Ending:
    """A roll's total and outcome. Its details are not asked for, as a stand-in may lack them."""
    judge, (roll, target) = state.prepared.judge, rolled_sides(state.root)
    if judge is None:
        return roll.total, None
    outcome = judge.outcome_for(
        judge.evidence_of(state.root), roll.total, target.total if target else None
    )
    return roll.total, outcome.name if outcome else None
