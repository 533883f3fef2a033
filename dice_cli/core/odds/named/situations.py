"""The odds of named rolls: find the facts that later text asks of each, and condition on those.

    P(total = t) = sum over the answers a of P(answers = a) * P(total = t | a)

Answers that no later text reads are summed out as soon as that is so.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cache, lru_cache, partial
from typing import NamedTuple

from dice_cli.core import Value
from dice_cli.core.dice import ANY_DIE
from dice_cli.core.facts import EVERYTHING, TOTAL, Count, Fact, Facts, Sum, Values, Weighted
from dice_cli.core.odds.maths import joint
from dice_cli.core.odds.maths.budget import pay_for_cases
from dice_cli.core.odds.pools.face_by_face import Possibility, of_its_pool
from dice_cli.core.rolling.tree import GivenResult, RolledDie, RolledNode
from dice_cli.core.syntax import nodes, traits
from dice_cli.core.syntax.nodes import Binding, Node
from dice_cli.core.syntax.queries import has_dice, literal, names_in_pool, opened

_CASES_FOR_A_SITUATION = 10  # it has a dict of names, where a case of a fold has a number
_CASES_FOR_A_WITNESS = 35  # with its answers, apart from its dice


class Questions:
    """Collects the facts that a tree asks of each named roll.

    It goes through the tree from the end to the start, so that a name's uses come before its roll.
    """

    def __init__(self) -> None:
        self.of_free_names: dict[str, dict[Fact, None]] = {}
        self._of_bindings: dict[int, Facts] = {}  # by the id of each

    def of(self, binding: Binding) -> Facts:
        """The facts that later text asks of a named roll."""
        return self._of_bindings[id(binding)]

    def hear(self, node: Node, facts: Facts = TOTAL, *, is_summed: bool = True) -> None:
        """Record what each name in a node must tell, so that `facts` can be known of the node."""
        if isinstance(node, nodes.Name):
            self.of_free_names.setdefault(node.name, {}).update(dict.fromkeys(facts))
        elif isinstance(node, nodes.GameRoll):
            for name in node.free_names:  # an argument that its roll leaves out is still read
                self.of_free_names.setdefault(name, {})
            self.hear(node.roll)
        elif isinstance(node, nodes.Block):
            # Outside the block its names may be others, as in `coc 20 vs coc 40`.
            hidden = {each.name for each in node.bindings} & self.of_free_names.keys()
            outer = {name: self.of_free_names.pop(name) for name in hidden}
            self.hear(node.roll)
            self.hear_bindings(node.bindings)
            for name, facts_outside in outer.items():
                self.of_free_names.setdefault(name, {}).update(facts_outside)
        elif is_summed and isinstance(node, nodes.Group) and (one := _as_one_fact(node, facts)):
            self.hear(*one)
        elif isinstance(node, nodes.OnPool) and names_in_pool(node):
            self.hear(node.target, of_its_pool(node, facts))
            for operand in traits.operands_of(node):
                self.hear(operand)
        else:
            # Pools that are joined give their sums apart, but any other fact only together.
            is_sum = all(isinstance(fact, Sum) for fact in facts)
            of_parts = facts if is_sum else EVERYTHING
            of_children = of_parts if isinstance(node, nodes.Binary) else TOTAL
            for child in node.children:
                self.hear(child, of_children, is_summed=not isinstance(node, nodes.OnPool))

    def hear_bindings(self, bindings: Sequence[Binding]) -> None:
        """Settle what is asked of some named rolls, and then hear what they ask in turn."""
        for binding in reversed(bindings):
            asked = self.of_free_names.pop(binding.name, {})
            facts = tuple(dict.fromkeys([*self._of_bindings.get(id(binding), ()), *asked]))
            facts = self._of_bindings[id(binding)] = EVERYTHING if Values() in facts else facts
            is_total = facts in ((), TOTAL)
            self.hear(binding.roll if is_total else opened(binding.roll), facts or TOTAL)


def asked_by(*trees: Node) -> dict[str, Facts]:
    """The facts that some trees ask of each name that they use."""
    questions = Questions()
    for tree in trees:
        questions.hear(tree)
    return {name: tuple(facts) for name, facts in questions.of_free_names.items()}


def _as_one_fact(group: nodes.Group, facts: Facts) -> tuple[Node, Facts] | None:
    """A sum of counts on one pool, such as `{p=1, 2*(p=3)}`, as that pool and a single fact.

    For any other group it is None.
    """
    pools, counts = set(), []
    for member in group.members if facts == TOTAL else ():
        factor: Value = 1
        if isinstance(member, nodes.Binary) and member.operator == "*" and literal(member.left):
            factor, member = literal(member.left) or 1, member.right
        if not (isinstance(member, nodes.SuccessCount) and names_in_pool(member)):
            return None
        (count,) = of_its_pool(member, TOTAL)
        if not isinstance(count, Count) or has_dice(member):
            return None
        pools.add(member.target)
        counts.append((factor, count))
    return (pools.pop(), (Weighted(tuple(counts)),)) if len(pools) == 1 else None


class Answer(NamedTuple):
    """The facts that were asked of a named roll, and one result that has them."""

    facts: Hashable
    witness: RolledNode


Known = dict[str, Answer]  # how each named roll so far came out
_Ways = list[tuple[Answer, int]]
# Witnesses share their dice, since whoever reads them copies them.
_die_showing = lru_cache(1_000)(partial(RolledDie, ANY_DIE))


def answer_of(found: Possibility) -> Answer:
    """A possibility as the answer for a named pool, with dice that the evaluator can read."""
    pay_for_cases(_CASES_FOR_A_WITNESS + len(found.witness), 0, 0)
    dice = list(map(_die_showing, found.witness))
    return Answer(found.answers, GivenResult(sum(found.witness), dice))


class Answers(NamedTuple):
    """Every way that a named roll can come out, each with its summaries and its weight."""

    possible: list[tuple[Answer, joint.Summaries, int]]
    scale: int
    draws: int


_AnswersOf = Callable[[Binding, Known], Answers]


def answers_to_total(roll: joint.Distribution) -> Answers:
    """Every way that a named roll can come out, if only its total is asked of it."""
    ways = [(*pair, seen) for seen, totals in roll.weights.items() for pair in totals.items()]
    possible = [(Answer(total, GivenResult(total)), seen, weight) for total, weight, seen in ways]
    return Answers(possible, roll.scale, roll.draws)


class Situation(NamedTuple):
    """One way for the named rolls so far to come out."""

    names: Known
    summaries: joint.Summaries
    weight: int


def after(
    bindings: Sequence[Binding], outer: Known, read_later: Collection[str], answers_of: _AnswersOf
) -> tuple[list[Situation], int, int]:
    """Every situation after some named rolls, the scale of their weights, and the most dice drawn.

    Situations that differ only in names which are not `read_later` are joined.
    """
    last_use = {name: index for index, each in enumerate(bindings) for name in each.roll.free_names}
    last_use |= dict.fromkeys(read_later, len(bindings))
    current, scale, draws = [Situation(outer, None, 1)], 1, 0
    for index, binding in enumerate(bindings):
        all_answers = [answers_of(binding, situation.names) for situation in current]
        common = math.lcm(*{answers.scale for answers in all_answers})
        grown: dict[Hashable, Situation] = {}
        for (names, summaries, weight), answers in zip(current, all_answers, strict=True):
            still_read = {name: names[name] for name in names if last_use.get(name, -1) > index}
            still_read.pop(binding.name, None)  # an older result of that name
            facts = tuple(answer.facts for answer in still_read.values())
            is_read = last_use.get(binding.name, -1) > index
            weight *= common // answers.scale
            cases = _CASES_FOR_A_SITUATION + len(names)
            pay_for_cases(cases * len(answers.possible), cases * len(grown), weight.bit_length())
            for answer, more, ways in answers.possible:
                key = facts, is_read and answer.facts, (merged := joint.merged(summaries, more))
                known, _, so_far = grown.get(key) or (still_read | {binding.name: answer}, None, 0)
                grown[key] = Situation(known, merged, so_far + weight * ways)
        current, scale = list(grown.values()), scale * common
        draws += max(answers.draws for answers in all_answers)
    return current, scale, draws


class WaitingPool:
    """The ways that a pool can still have come out, each with the answers to some `facts`.

    A chain of `if`s asks those one condition at a time, and forgets those that no branch reads.
    Cases that leave a pool with the same chances for its other facts are then worked out once.
    """

    def __init__(self, facts: Facts, ways: _Ways, known: dict[Hashable, WaitingPool]) -> None:
        """`known` holds the pools made from the same roll so far, so that equal ones are shared."""
        self._facts, self._ways, self._known = facts, ways, known
        self.scale = sum(weight for _, weight in ways)
        self.narrowed = cache(self._narrowed)
        self.split = cache(self._split)

    def as_answer(self) -> Answer:
        """The pool as the answer for its name, with its facts still open."""
        return Answer(self, self._ways[0][0].witness)

    def _narrowed(self, facts: Facts) -> WaitingPool:
        """The pool with only these facts left, so that ways which agree on them are one."""
        ways = [(answer, sum(n for _, n in part)) for answer, part in self._grouped(facts)]
        common = math.gcd(*[weight for _, weight in ways])
        ways = [(answer, weight // common) for answer, weight in ways]
        key = facts, frozenset((answer.facts, weight) for answer, weight in ways)
        return self._known.setdefault(key, WaitingPool(facts, ways, self._known))

    def _split(self, facts: Facts) -> list[tuple[Answer, WaitingPool]]:
        """Each possible answer to these facts, and what is left of the pool given that answer."""
        groups = self._grouped(facts)
        return [(answer, WaitingPool(self._facts, ways, self._known)) for answer, ways in groups]

    def _grouped(self, facts: Facts) -> Iterable[tuple[Answer, _Ways]]:
        pay_for_cases(len(self._ways) * (1 + len(facts)), 0, self.scale.bit_length())
        places = [self._facts.index(fact) for fact in facts]
        groups: dict[Hashable, tuple[Answer, _Ways]] = {}
        for answer, weight in self._ways:
            assert isinstance(answer.facts, tuple)
            key = tuple([answer.facts[place] for place in places])
            groups.setdefault(key, (Answer(key, answer.witness), []))[1].append((answer, weight))
        return groups.values()
