"""Reading a line as the command does, with variables given as a dict."""

from dice_cli.core.games.catalog import environment_of
from dice_cli.core.parse.lexer import TypedLine
from dice_cli.core.resolve import reader
from dice_cli.scene.commands.table import parse_command


def parse_line(line, variables):
    return reader.parse_line(line, environment_of(variables)._replace(has_options=True))


def plan_of(change, scene):
    context = scene._interpreter.context(scene._settings)
    return parse_command(TypedLine(change), context).command.plan(context)
