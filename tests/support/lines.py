"""Reading a line as the command does, with variables given as a dict."""

from dice_cli.core.games.catalog import environment_of
from dice_cli.core.resolve import reader


def parse_line(line, variables):
    return reader.parse_line(line, environment_of(variables)._replace(has_options=True))
