"""A change to one roll, together with what it does to a roll that reads that one by its name."""

from collections.abc import Sequence

from dice_cli.core import Limits, Record
from dice_cli.core.evaluate.rng import Rng
from dice_cli.core.evaluate.rolled import RolledNode
from dice_cli.core.tree import queries
from dice_cli.scene.changes import Amendment, Change, ChangeContext, Reread, plan_for
from dice_cli.scene.state import Plan, RollState


class Revision(Record):
    """The plan for a changed roll, and that for any `reader`, which knows it under these `keys`."""

    before: RollState  # the roll that is shown last, as it stands now
    plan: Plan
    reader: Plan | None = None
    keys: tuple[str, ...] = ()

    @property
    def last_plan(self) -> Plan:
        """The plan of the roll that is the last one afterwards."""
        return self.reader or self.plan

    def made(self, rng: Rng, limits: Limits) -> list[RollState]:
        """The state of the changed roll, and then that of any reader."""
        state = self.plan.rolled(rng, limits)
        return [state, self.read(state.stored, rng, limits)] if self.reader else [state]

    def read(self, result: RolledNode, rng: Rng, limits: Limits) -> RollState:
        """The state of the reader, if the changed roll has this result."""
        assert self.reader
        results = {**self.reader.results, **dict.fromkeys(self.keys, result)}
        return self.reader._replace(results=results).rolled(rng, limits)


def revision_of(
    state: RollState,
    amendment: Amendment,
    context: ChangeContext,
    reader: RollState | None,
    to_reader: Sequence[Change],
) -> Revision:
    """Plan a change to a roll. Any `reader` of it is worked out again, with changes of its own."""
    plan = plan_for(state, amendment, context)
    if reader is None:
        return Revision(state, plan)
    keys = tuple(key for key, result in reader.results.items() if result is state.stored)
    result_type = queries.type_of(plan.prepared.tree, plan.prepared.source.reads)
    changes = (*(Reread(key, result_type) for key in keys), *to_reader)
    return Revision(
        reader, plan, plan_for(reader, amendment._replace(changes=changes), context), keys
    )
