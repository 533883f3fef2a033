"""Counters: changing the whole number that an entry, a variable or a named result holds."""

from dice_cli.core import ParseError, Record, quote, to_decimal, visible
from dice_cli.core.arithmetic import TOO_LARGE
from dice_cli.core.resolve import reader
from dice_cli.core.resolve.scope import Environment
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.results.result import RollResult
from dice_cli.core.tree import nodes
from dice_cli.scene import errors
from dice_cli.scene.answers import CounterAnswer
from dice_cli.scene.context import Context, Effect
from dice_cli.scene.sheets import Entry
from dice_cli.scene.state import Cost, RollState, state_of_number
from dice_cli.scene.store import Cell, Writes


class Counter(Record):
    """A whole number that a line may change, and the cell that holds it."""

    cell: Cell
    value: int
    maximum: int | None = None

    def set_to(self, wanted: int, how: str = "", amount: RollResult | None = None) -> Effect:
        """Give it a new value. One with a maximum stops at either end."""
        value = wanted if self.maximum is None else max(min(wanted, self.maximum), 0)
        if abs(value) >= TOO_LARGE:
            raise errors.CommandError(
                "NUMBER_TOO_LARGE", "the counter grows too large", "set it anew"
            )
        answer = CounterAnswer(self.cell[1:], self.value, value, self.maximum)
        answer.over, answer.operator, answer.amount = abs(wanted - value), how, amount
        return Effect([answer], self._writes(value))

    def _writes(self, value: int) -> Writes:
        table, name = self.cell[:2]
        if table == "rolls":
            return {self.cell: state_of_number(value, name)}
        text = str(value) if self.maximum is None else f"{value}/{self.maximum}"
        return {self.cell: text} | ({("given", name): None} if table == "macros" else {})


def counter_in(cell: Cell, value: object) -> Counter | None:
    """The counter that a cell is with this value, if that is a whole number."""
    if isinstance(value, RollState):
        total = value.result.total
        return Counter(cell, total) if isinstance(total, int) else None
    if cell[0] not in ("sheets", "macros") or not isinstance(value, str | int):
        return None
    entry = Entry.of("", "", value)
    is_fraction = entry.maximum is not None and cell[0] != "sheets"
    return (
        None if entry.number is None or is_fraction else Counter(cell, entry.number, entry.maximum)
    )


def counter_of(entry: Entry) -> Counter | None:
    return counter_in(entry.path, entry.text)


class CounterUpdate(Record):
    """`hp -= 2d6`, `Og stress = 0`. The `amount` is the line, with spaces in place of the rest."""

    counter: Counter
    operator: str  # "+", "-" or "="
    amount: str


def environment_for_amounts(context: Context) -> Environment:
    """What an amount may read: all names, and the words of the game's ladder."""
    return context.environment._replace(game=context.game.name if context.game else None)


def update(command: CounterUpdate, context: Context) -> Effect:
    """Roll a counter's amount, and change it by that."""
    counter, settings = command.counter, context.settings
    tree, *others = reader.parse_line(command.amount, environment_for_amounts(context))
    if others or isinstance(tree, nodes.Versus):
        raise errors.refused("an amount is one roll, with no 'vs'", "type it as in hp -= 2d6")
    roll = RollResult(
        PreparedRoll(tree, None, settings.games),
        settings.rng,
        settings.limits,
        dict(context.results),
    )
    amount = roll.total
    if not isinstance(amount, int):
        raise errors.refused(
            f"the amount is {to_decimal(amount)}, which is not whole",
            "round it, as in `floor(7/2)`",
        )
    if amount < 0 and (command.operator != "=" or counter.maximum is not None):
        hint = "an amount is 0 or more; to go the other way, use += for -= or -= for +="
        raise errors.refused(f"the amount is {amount}, which is negative", hint)
    wanted = {"+": counter.value + amount, "-": counter.value - amount, "=": amount}
    return counter.set_to(wanted[command.operator], command.operator, roll)


def find_counter(name: str, context: Context) -> Counter:
    """The named result or the variable that a line counts on, or an error if it is no counter."""
    definitions = context.environment.definitions
    if name in context.store.rolls:
        counter = counter_in(("rolls", name), context.store.rolls[name])
    elif key := definitions.key_of(name):
        counter = counter_in(("macros", key), definitions.variables[key])
    else:
        names = [*definitions.names, *context.store.rolls]
        raise errors.unknown("counter", name, names, "set one first, as in hp = 20")
    if counter is None:
        raise no_counter(name)
    return counter


def no_counter(name: str) -> ParseError:
    return errors.refused(
        f"{quote(name)} holds no whole number, so it is no counter", "set it with ="
    )


def payer_of(cost: Cost | None, context: Context) -> Counter | None:
    """The counter that pays for a change, if there is one: a free use of its aspect comes first."""
    if cost is None:
        return None
    own = context.sheets.get(cost.sheet)
    sheets = [*filter(None, [own]), *context.sheets.by_name.values()]
    free = [sheet.get(cost.aspect) for sheet in sheets] if cost.aspect else []
    entries = [entry for entry in free if entry and (entry.number or 0) > 0]
    entries += filter(None, map(own.get, cost.entries)) if own else []
    if entries and (counter := counter_of(entries[0])) is None:
        raise no_counter(entries[0].variable)
    return counter if entries else None


def spend(payer: Counter) -> Effect:
    """Take one point from a counter, or raise an error if it has none."""
    if payer.value <= 0:
        _, sheet, entry = payer.cell
        hint = f"the roll stays as it is; {visible(sheet)} {visible(entry)} += 1 gives a point"
        raise errors.refused(f"{quote(sheet)} has no {quote(entry)} left", hint)
    return payer.set_to(payer.value - 1, "-")
