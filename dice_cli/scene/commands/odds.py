"""`odds`: the chances of a roll, a change or a table, or those of the last roll."""

from collections.abc import Iterable, Iterator

from dice_cli.scene import errors
from dice_cli.scene.answers import Event
from dice_cli.scene.commands import changes, decks, rolls
from dice_cli.scene.commands.command import Command, Effect
from dice_cli.scene.commands.parser import LineParser
from dice_cli.scene.context import Context


class AskOdds(Command):
    """The odds of a command, or with None those of the last line that rolled."""

    of: Command | None

    def effects(self, context: Context) -> Iterator[Effect]:
        yield Effect(self.of.odds(context) if self.of else _of_last(context))

    def check(self, context: Context) -> None:
        pass


def parse(parser: LineParser) -> Command:
    if parser.at_end:
        return AskOdds(None)
    return AskOdds(decks.parse_table(parser) or changes.parse(parser) or rolls.parse(parser))


def _of_last(context: Context) -> Iterable[Event]:
    from dice_cli.scene.rolls.line_odds import odds_of_last  # the odds are slow to load

    if (table := context.snapshot.latest.table) is not None:
        return decks.RollTable(table).odds(context)
    if context.snapshot.last is None:
        raise errors.no_roll_for_odds()
    return odds_of_last(context.snapshot, context.settings)
