"""Counters: changing the whole number that an entry, a variable or a named result holds."""

from collections.abc import Iterator
from typing import Any

from dice_cli.core import EvaluationError, ParseError, Record, quote, to_decimal, visible
from dice_cli.core.arithmetic import TOO_LARGE
from dice_cli.core.parse.statements import ParsedLine
from dice_cli.core.resolve import reader
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.results.result import RollResult
from dice_cli.core.tree import nodes
from dice_cli.scene import errors
from dice_cli.scene.answers import CounterAnswer, ErrorAnswer
from dice_cli.scene.commands.command import Effect, Update
from dice_cli.scene.context import Context
from dice_cli.scene.rolls.state import Cost, RollState, state_of_number
from dice_cli.scene.store import GivenKey, RollKey
from dice_cli.storage.entries import CounterEntry, WholeEntry, entry_value
from dice_cli.storage.keys import EntryKey, Key, KeyedValues, VariableKey


class Counter(Record):
    """A whole number that a line may change, and the key that it is held under."""

    key: Key[Any]
    value: int
    maximum: int | None = None

    def set_to(self, wanted: int, operator: str, amount: RollResult | None = None) -> Effect:
        """Give it a new value. One with a maximum stops at either end."""
        value = wanted if self.maximum is None else max(min(wanted, self.maximum), 0)
        if abs(value) >= TOO_LARGE:
            problem = "the counter grows too large"
            raise errors.CommandError("NUMBER_TOO_LARGE", problem, "set it anew")
        over, names = abs(wanted - value), self.key.names
        answer = CounterAnswer(names, self.value, value, self.maximum, operator, over, amount)
        return Effect([answer], self._writes(value))

    def _writes(self, value: int) -> KeyedValues:
        key, maximum = self.key, self.maximum
        if isinstance(key, RollKey):
            return key.to(state_of_number(value, key.name))
        if isinstance(key, EntryKey):
            return key.to(WholeEntry(value) if maximum is None else CounterEntry(value, maximum))
        return VariableKey(key.name).to(str(value)) | GivenKey(key.name).to(None)


def counter_in(key: Key[Any], value: object) -> Counter | None:
    """The counter that a key is with this value, if that is a whole number."""
    if isinstance(key, VariableKey) and isinstance(value, str | int):
        value = entry_value(value)
    match value:
        case WholeEntry(number):
            return Counter(key, number)
        case CounterEntry(number, maximum) if isinstance(key, EntryKey):  # elsewhere, a fraction
            return Counter(key, number, maximum)
        case RollState(result=RollResult(total=int(total))):
            return Counter(key, total)
    return None


class ChangeCounter(Update):
    """`hp -= 2d6`, `Og stress = 0`."""

    name: str
    operator: str  # "+", "-" or "="
    amount: ParsedLine

    rolls_dice = True

    def check(self, context: Context) -> None:
        self._counter(context)
        self._amount(context)

    def effects(self, context: Context) -> Iterator[Effect]:
        counter, settings = self._counter(context), context.settings
        prepared = self._amount(context)
        try:
            roll = RollResult(prepared, settings.rng, settings.limits, dict(context.results))
        except EvaluationError as error:
            yield Effect(
                [ErrorAnswer(errors.moved(error, prepared.source.start), self.amount.line)]
            )
            return
        if not isinstance(amount := roll.total, int):
            problem = f"the amount is {to_decimal(amount)}, which is not whole"
            raise errors.refused(problem, "round it, as in `floor(7/2)`")
        if amount < 0 and (self.operator != "=" or counter.maximum is not None):
            hint = "an amount is 0 or more; to go the other way, use += for -= or -= for +="
            raise errors.refused(f"the amount is {amount}, which is negative", hint)
        wanted = {"+": counter.value + amount, "-": counter.value - amount, "=": amount}
        yield counter.set_to(wanted[self.operator], self.operator, roll)

    def _amount(self, context: Context) -> PreparedRoll:
        tree, *others = reader.resolve(self.amount, context.for_amounts)
        if others or isinstance(tree, nodes.Versus):
            raise errors.refused("an amount is one roll, with no 'vs'", "type it as in hp -= 2d6")
        return PreparedRoll(tree, None, context.settings.games)

    def _counter(self, context: Context) -> Counter:
        name, definitions, rolls = self.name, context.environment.definitions, context.store.rolls
        if entry := context.entry_named(name):
            counter = counter_in(*entry)
        elif name in rolls:
            counter = counter_in(RollKey(name), rolls[name])
        elif key := definitions.key_of(name):
            counter = counter_in(VariableKey(key), definitions.variables[key])
        else:
            names = [*definitions.names, *rolls]
            raise errors.unknown("counter", name, names, "set one first, as in hp = 20")
        if counter is None:
            raise _no_counter(name)
        return counter


def _no_counter(name: str) -> ParseError:
    problem = f"{quote(name)} holds no whole number, so it is no counter"
    return errors.refused(problem, "set it with =")


def payment_for(cost: Cost | None, context: Context) -> Effect:
    """Take a point for a change, if a sheet has one. A free use of its aspect comes first."""
    if cost is None:
        return Effect([])
    own = context.sheets.get(cost.sheet)
    sheets = [*filter(None, [own]), *context.sheets.by_name.values()]
    free = [sheet.get(cost.aspect) for sheet in sheets] if cost.aspect else []
    entries = [entry for entry in free if entry and (entry.number or 0) > 0]
    entries += filter(None, map(own.get, cost.entries)) if own else []
    if not entries:
        return Effect([])
    if (payer := counter_in(*entries[0])) is None:
        raise _no_counter(entries[0].variable)
    if payer.value <= 0:
        sheet, entry = payer.key.names
        hint = f"the roll stays as it is; {visible(sheet)} {visible(entry)} += 1 gives a point"
        raise errors.refused(f"{quote(sheet)} has no {quote(entry)} left", hint)
    return payer.set_to(payer.value - 1, "-")
