"""What later text asks of each named roll, so that the odds carry those facts and no others."""

from collections.abc import Sequence

from dice_cli.core.arithmetic import Value
from dice_cli.core.facts import EVERYTHING, TOTAL, Count, Fact, Facts, Sum, Values, Weighted
from dice_cli.core.odds.pools.face_by_face import of_its_pool
from dice_cli.core.syntax import kinds, nodes
from dice_cli.core.syntax.nodes import Binding, Node
from dice_cli.core.syntax.queries import has_dice, literal, names_in_pool


class Questions:
    """Collects the facts that a tree asks of each named roll.

    It goes through the tree from the end to the start, so that a name's uses come before its roll.
    """

    def __init__(self) -> None:
        self.of_free_names: dict[str, dict[Fact, None]] = {}
        self._of_bindings: dict[int, Facts] = {}  # by the id of each

    def of(self, binding: Binding) -> Facts:
        return self._of_bindings[id(binding)]

    def hear(self, node: Node, facts: Facts = TOTAL, is_summed: bool = True) -> None:
        """Record what the names in a node must tell, if these facts are wanted of the node."""
        if isinstance(node, nodes.Name):
            self.of_free_names.setdefault(node.name, {}).update(dict.fromkeys(facts))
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
            for operand in kinds.operands_of(node):
                self.hear(operand)
        else:
            # Pools that are joined give their sums apart, but any other fact only together.
            is_sum = all(isinstance(fact, Sum) for fact in facts)
            of_parts = facts if is_sum else EVERYTHING
            of_children = of_parts if isinstance(node, nodes.Binary) else TOTAL
            for child in node.children:
                self.hear(child, of_children, is_summed=not isinstance(node, nodes.OnPool))

    def hear_bindings(self, bindings: Sequence[Binding]) -> None:
        for binding in reversed(bindings):
            asked = self.of_free_names.pop(binding.name, {})
            facts = tuple(dict.fromkeys([*self._of_bindings.get(id(binding), ()), *asked]))
            facts = self._of_bindings[id(binding)] = EVERYTHING if Values() in facts else facts
            self.hear(binding.roll, facts or TOTAL)


def asked_by(*trees: Node) -> dict[str, Facts]:
    """The facts that some trees ask of each name that they use."""
    questions = Questions()
    for tree in trees:
        questions.hear(tree)
    return {name: tuple(facts) for name, facts in questions.of_free_names.items()}


def _as_one_fact(group: nodes.Group, facts: Facts) -> tuple[Node, Facts] | None:
    """The pool and the one fact behind a sum of counts on it, such as `{p=1, 2*(p=3)}`."""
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
