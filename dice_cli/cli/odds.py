"""Printing the odds of a line: as a chart, a summary, a grid, CSV or JSON."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from dice_cli.cli.options import Options
from dice_cli.cli.streams import Output
from dice_cli.core import plural, quote, to_json
from dice_cli.core.odds.result import roll_of
from dice_cli.formatter import figures
from dice_cli.formatter.figures import PERCENTILES, Summary
from dice_cli.scene.answers import OddsAnswer

if TYPE_CHECKING:
    from dice_cli.formatter.chart import Charted

_MOST_TOTALS_IN_A_CHART = 100_000  # past these, the later rolls of a line get another chart


class OddsPrinter:
    """Prints each answer as it comes, or keeps only its few figures, so that memory is constant."""

    def __init__(self, output: Output, options: Options, write: Callable[[str], None]) -> None:
        """`write` prints a chart or a summary."""
        self._write = write
        self._output, self._out, self._options = output, output.out, options
        self._summaries: list[tuple[int, Summary]] = []  # each after its roll's place in the line
        self._charted: list[Charted] = []
        self._charts: list[str] = []

    def add(self, answer: OddsAnswer) -> None:
        """Take the odds of one roll."""
        options, odds, screen = self._options, answer.odds, self._out.screen
        if options.csv and odds.trials and not options.quiet:
            notation, trials = roll_of(odds).source.notation, plural(odds.trials, "trial")
            self._output.say("note", f"{quote(notation)} is estimated from {trials}")
        is_drawn = (screen.styled or self._out.is_terminal) and not (options.json or options.csv)
        if answer.now and is_drawn:
            from dice_cli.formatter.roll_view import draw_odds_of_change

            self._out.write(draw_odds_of_change(answer, screen))
            if not (options.chart or options.summary):
                return
        if options.json:
            percentiles = {n: to_json(odds.percentile(n)) for n in PERCENTILES if options.summary}
            extra = {"percentiles": percentiles} if percentiles else {}
            self._output.write_json(answer.to_dict() | extra)
        elif options.summary or answer.variables:
            self._summaries.append((answer.place, Summary(odds, answer.variables)))
        elif options.csv:
            header = "" if self._output.has_csv_header else figures.CSV_HEADER
            self._out.write(header + figures.totals_as_csv(odds))
            self._output.has_csv_header = True
        else:
            from dice_cli.formatter.chart import Charted

            self._charted.append(Charted(odds))
            if sum(len(each.series.totals) for each in self._charted) > _MOST_TOTALS_IN_A_CHART:
                self._draw_chart()

    def finish(self) -> None:
        """Print what waited for the line's last roll."""
        if self._summaries:
            (self._out.write if self._options.csv else self._write)(self._summary())
        if self._charted:
            self._draw_chart()
        self._write("\n".join(self._charts))

    def _draw_chart(self) -> None:
        from dice_cli.formatter.chart import draw_chart

        at_most = self._options.at_most
        self._charts.append(draw_chart(self._charted, self._out.screen, at_most=at_most))
        self._charted = []

    def _summary(self) -> str:
        """One row for each answer, or for two sweeps one grid for each roll."""
        if self._options.csv:
            return figures.summary_as_csv([summary for _, summary in self._summaries])
        from dice_cli.formatter.summary import draw_grid, draw_summary

        by_roll: dict[int, list[Summary]] = {}
        for place, summary in self._summaries:
            by_roll.setdefault(place, []).append(summary)
        if len(summary.variables) == 2 and not self._options.summary:
            return "\n".join(draw_grid(grid, self._out.screen) for grid in by_roll.values())
        rows = [summary for place in sorted(by_roll) for summary in by_roll[place]]
        return draw_summary(rows, self._out.screen)
