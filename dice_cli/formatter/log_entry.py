"""A result's entry in the log: its Markdown, with what a terminal tells beside the verdict."""

from collections.abc import Iterator

from dice_cli.core import to_decimal
from dice_cli.core.evaluate.rolled import rolled_sides
from dice_cli.core.results.result import RollResult, internals_of, markdown_of
from dice_cli.core.tree import queries
from dice_cli.formatter.plain import margin_in_units


def log_entry(result: RollResult, after: str = "") -> str:
    """The line for a result, which came `after` a typed change or an undo, if one is given."""
    told = [*_told(result), *([f"after {after}"] if after else [])]
    return markdown_of(result, f" — {', '.join(told)}" if told else "")


def _told(result: RollResult) -> Iterator[str]:
    internals = internals_of(result)
    prepared, judgement = internals.prepared, internals.judgement
    ladder, macro = prepared.ladder(), prepared.source.macro
    if macro and macro not in (result.name, prepared.roll.game) and not prepared.source.entry:
        yield macro
    if word := ladder.get(str(result.total)):
        yield word
    target = rolled_sides(internals.root)[1]
    if target and (str(target.total) in ladder or queries.literal(target.node) is None):
        yield f"against {to_decimal(target.total)} {ladder.get(str(target.total), '')}".rstrip()
    if judgement and judgement.verdict.margin is not None and prepared.game.margin_unit:
        yield margin_in_units(judgement.verdict.margin, prepared.game.margin_unit)
    if judgement and judgement.other_detail:
        yield judgement.other_detail
