"""The rolls of recent lines, which players and scripts repeat, so that each is resolved once."""

from dice_cli.core.parse.lexer import TypedLine
from dice_cli.core.tokens import IDENTIFIER, VARIABLE
from dice_cli.scene.commands.command import Command
from dice_cli.scene.commands.rolls import RollLine
from dice_cli.scene.commands.table import parse_command
from dice_cli.scene.context import Context

_MOST_LINES = 64
_LONGEST_LINE, _MOST_NODES = 100, 200  # so that they hold little memory


class RecentRolls:
    """Parses lines, and remembers those whose meaning depends on no earlier roll."""

    def __init__(self) -> None:
        self._scene: tuple[object, ...] = ()  # the settings and names under which they were parsed
        self._lines: dict[str, tuple[RollLine, list[str]]] = {}  # each with its words

    def command_of(self, line: TypedLine, context: Context) -> Command:
        """The command of a line, or its `ParseError`."""
        if list(map(id, self._scene)) != list(map(id, scene := (context.settings, context.scopes))):
            self._scene, self._lines = scene, {}
        known, words = self._lines.get(line.text, (None, []))
        if known and not any(map(context.has_result, words)):
            return known
        command = parse_command(line, context).command
        if not isinstance(command, RollLine) or len(line.text) > _LONGEST_LINE:
            return command
        rolls = command.prepared(context)
        command = command._replace(rolls=rolls)
        first = line.tokens[0]
        words = [token.text for token in line.tokens if token.kind in (IDENTIFIER, VARIABLE)]
        may_be_change = (
            first.kind in ("+", "-")
            or context.topic_of(first.text.lower())
            or any(" " in (each.source.name or "") for each in rolls)
        )
        is_small = sum(each.node_count for each in rolls) <= _MOST_NODES
        if is_small and not (may_be_change or any(map(context.has_result, words))):
            self._lines[line.text] = command, words
            if len(self._lines) > _MOST_LINES:
                del self._lines[next(iter(self._lines))]
        return command
