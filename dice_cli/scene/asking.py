"""What `odds` tells in a scene: the chances of a line, of a change, or of the last roll."""

from collections.abc import Iterable, Iterator

from dice_cli.core.odds.result import Query
from dice_cli.core.odds.solver import Allowance, odds_of
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.scene import errors
from dice_cli.scene.answers import Event, OddsAnswer
from dice_cli.scene.change_odds import odds_of_change, prospects
from dice_cli.scene.changes import Change
from dice_cli.scene.commands import Roll
from dice_cli.scene.context import Context
from dice_cli.scene.line_odds import odds_of_line


def odds_for(asked: Roll | Change | None, context: Context) -> Iterable[Event]:
    """The odds of a line, of a change, or with None of the last roll."""
    if isinstance(asked, Roll):
        return _of_roll(asked, context)
    return [_of_change(asked, context)] if asked else _of_last(context)


def _of_roll(roll: Roll, context: Context) -> Iterator[Event]:
    given = {cell[1]: value for cell, value in context.store.data.items() if cell[0] == "given"}
    swept = context.settings._replace(variables={**given, **context.settings.variables})
    is_opposed = bool(roll.expansion and roll.expansion.is_opposed)
    return odds_of_line(
        roll.text, roll.breaks, swept, context.environment, context.results, only_last=is_opposed
    )


def _of_change(change: Change, context: Context) -> OddsAnswer:
    plan, settings = context.plan(change), context.settings
    with settings.odds_progress("Working out the odds") as report:
        odds = odds_of_change(plan, settings.limits, settings.trials, settings.seed, report)
    assert plan.last.before
    answer = OddsAnswer(odds)
    answer.now, answer.change = plan.last.before.result, change.text
    answer.prospects = prospects(answer.now, odds)
    return answer


def _of_last(context: Context) -> list[OddsAnswer]:
    asked, settings = _queries_of_last(context), context.settings
    shared = Allowance() if settings.size_of else None
    with settings.odds_progress("Working out the odds") as report:
        found = [odds_of(each, settings.trials, settings.seed, report, shared) for each in asked]
    return [OddsAnswer(odds, place) for place, odds in enumerate(found)]


def _queries_of_last(context: Context) -> list[Query]:
    """What a bare `odds` asks: the last line's rolls as they now read, with all dice fresh."""
    snapshot = context.snapshot
    states, last, was_changed = snapshot.latest.states, snapshot.last, snapshot.latest.was_changed
    if last is None:
        raise errors.no_roll_for_odds()
    if was_changed:  # then the named rolls that are its sides are fresh too
        sides = snapshot.named_side(last, "roll"), snapshot.named_side(last, "target")
        states = (*(each for each in sides if each and not each.results), last)
    rolls = [
        PreparedRoll(each.prepared.tree, each.prepared.game_name, each.prepared.games)
        for each in states
    ]
    results = {name: each for state in reversed(states) for name, each in state.results.items()}
    limits = context.settings.limits
    asked = [Query(roll, limits, rolls[:at], results) for at, roll in enumerate(rolls)]
    return asked[-1:] if was_changed else asked
