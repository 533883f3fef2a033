"""Where `again` may stand. It may only be added, so that a block with one is a plain loop."""

from collections.abc import Sequence

from dice_cli.core.diagnostics import messages
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Again, Block, Node


def check_loop(block: Block, written: Sequence[Again], offset: int) -> None:
    """Refuse a block unless each `again` that was `written` in it is added once, and is sound.

    The nodes' spans count from `offset` in their line.
    """

    def in_line(node: Node) -> tuple[int, int]:
        return node.span.start + offset, node.span.end + offset

    added = {again.origin.serial for again in queries.agains_in(block.roll)}
    for again in written:
        if again.origin.serial not in added:
            raise messages.again_not_added(in_line(again))
    if second := _second_in_a_sum(block.roll):
        raise messages.again_twice(in_line(second))
    own = {binding.name for binding in block.bindings}
    pools = queries.names_read_as_pools(block)
    for again in written:
        names = [setting.name for setting in again.settings]
        for index, name in enumerate(names):
            if name not in own:
                raise messages.wrong_setting(in_line(again), name, "is no name of its block")
            if name in pools:
                raise messages.wrong_setting(in_line(again), name, "is read as a pool of dice")
            if name in names[:index]:
                raise messages.wrong_setting(in_line(again), name, "is set twice")


def _second_in_a_sum(roll: Node) -> Again | None:
    """An `again` that can be added in the same round as another, if there is one."""
    pending = [roll]
    while pending:
        node = pending.pop()
        with_again = [each for each in queries.added_parts(node) if queries.agains_in(each)]
        if isinstance(node, nodes.Binary) and len(with_again) > 1:
            return queries.agains_in(node.right)[0]
        pending += with_again
    return None
