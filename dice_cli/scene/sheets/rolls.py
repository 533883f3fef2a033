"""Entries that a line names in words: `Zird Lore vs Og Will` as calls of the game."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from dice_cli.core import quote, visible
from dice_cli.core.diagnostics.messages import NotationError
from dice_cli.core.errors import Code
from dice_cli.core.evaluate import evaluator
from dice_cli.core.evaluate.context import RollContext
from dice_cli.core.evaluate.rng import NO_DICE
from dice_cli.core.evaluate.rolled import GivenResult
from dice_cli.core.macros import Definition, ParameterType
from dice_cli.core.parse.statements import ParsedLine, Statement
from dice_cli.core.parse.unresolved import Advantage, Apply, Argument, Copies, EntryRoll
from dice_cli.core.resolve import rewrites
from dice_cli.core.tokens import ENTRY, LABEL, VARIABLE, WORD, Token, kinds_of, shortest_reference
from dice_cli.core.tree import nodes, queries
from dice_cli.core.tree.nodes import Node, Origin, RolledEntry, SignedTerm
from dice_cli.scene import errors
from dice_cli.scene.sheets.model import Entry, Sheet
from dice_cli.storage.entries import CounterEntry

if TYPE_CHECKING:
    from dice_cli.scene.sheets.view import SheetView

_BONUS = r"(?:[-+][0-9]+)?"


class EntryRolls:
    """Finds entries for the parser, and then turns its `EntryRoll`s into calls of the game.

    Without `rolls`, as in an amount or a bonus, every entry is a plain variable.
    """

    def __init__(self, view: SheetView, *, rolls: bool) -> None:
        self._view, self._game, self._rolls = view, view.game, rolls
        self._entries: dict[str, Entry] = {}  # that were found, by their variables

    def entry_at(
        self, tokens: Sequence[Token], index: int, *, opens_roll: bool
    ) -> tuple[str, int] | None:
        found = self._view.entry_at(tokens, index, may_be_own=opens_roll and self._rolls)
        if found is None:
            return None
        self._entries[found[0].variable] = found[0]
        return found[0].variable, tokens[found[1] - 1].end

    def game_of(self, variable: str) -> Definition | None:
        is_rolled = self._rolls and self.is_rolled(self._entries[variable])
        return self._game.definition(self._view.definitions) if self._game and is_rolled else None

    def is_rolled(self, entry: Entry) -> bool:
        """Whether an entry has the type of the game's first parameter."""
        game, text = self._game, "".join(str(entry.value).lower().split())
        if not (game and game.signature.parameters and game.needs_dice):
            return False
        if isinstance(entry.value, CounterEntry) or entry.name.lower() in game.unrolled_entries:
            return False
        wanted = game.types.get(next(iter(game.signature.parameters)))
        if wanted and wanted.kind == "die":
            return bool(re.fullmatch(rf"1?d[0-9]+{_BONUS}", text))
        is_pool = wanted and wanted.sides and re.fullmatch(rf"[0-9]+d{wanted.sides}{_BONUS}", text)
        return bool(is_pool) or entry.number is not None or text in game.rungs

    def is_shown(self, entry: Entry) -> bool:
        """Whether an entry is a number that is only shown, and never rolled."""
        return entry.number is not None and not self.is_rolled(entry)

    def lowered(self, statements: Sequence[Statement]) -> list[Statement]:
        """Statements without `EntryRoll`s. An opposed roll becomes its sides and their verdict."""
        if not (self._entries and self._rolls):
            return list(statements)
        return [each for statement in statements for each in self._rolls_of(statement)]

    def against(self, name: str, vs: Token, parsed: ParsedLine) -> ParsedLine:
        """A parsed entry that follows a `vs`, as the target of the roll that has this name."""
        first, *others = parsed.statements
        if "vs" in kinds_of(first.tokens):
            raise errors.two_targets()
        if not first.error:
            tokens = [vs.like(VARIABLE, name), vs.like("vs"), *first.tokens]
            tree = nodes.Versus(_name(name, vs.span), first.tree())
            span = vs.start, first.tree().span.end
            tree = tree._with_origin(Origin(span, queries.depth_of(tree)))
            parsed.statements = [first.like(None, tree, tokens), *others]
        return parsed

    def _rolls_of(self, statement: Statement) -> Iterator[Statement]:
        tokens, kinds = statement.tokens, [token.kind for token in statement.tokens]
        if statement.error or ENTRY not in kinds:
            yield statement
            return
        tree, vs = statement.tree(), kinds.index("vs") if "vs" in kinds else None
        left, right = _sides_of(tree)
        first = tokens[2 * kinds[: kinds.index(ENTRY)].count("of")]
        entry = self._entries[first.text] if first.kind == ENTRY else None
        if entry and self.is_shown(entry):
            if vs and [each for each in tokens[:vs] if each.kind != LABEL][-1] is first:
                raise self._only_shown(entry, first)
            entry = None
        is_side = self._is_call(left) if entry else self._is_earlier_side(statement, left)
        if vs and right and _entry_roll_in(right) and is_side:
            name = self._name_for(entry, statement.name) if entry else tokens[0].text
            if entry:
                yield self._side(name, left, tokens[: vs + 1], statement)
            yield from self._against(name, left, right, tokens[vs + 1 :], statement)
        elif entry:
            name = self._name_for(entry, statement.name)
            yield statement.like(name, self._resolved(tree, first), tokens, _title(entry))
        else:
            yield statement.like(statement.name, self._resolved(tree, None), tokens)

    def _is_earlier_side(self, statement: Statement, left: Node) -> bool:
        is_name = isinstance(left, nodes.Name) and not statement.name
        return is_name and self._view.is_a_side(statement.tokens[0].text)

    def _side(self, name: str, tree: Node, tokens: list[Token], whole: Statement) -> Statement:
        title = _title(self._entries[tokens[0].text])._replace(is_a_side=True)
        return whole.like(name, self._resolved(tree, tokens[0]), tokens, title)

    def _against(
        self, first: str, left: Node, right: Node, tokens: list[Token], whole: Statement
    ) -> Iterator[Statement]:
        """Yield the roll of the side right of `vs`, and the verdict of the `first` against it."""
        second = self._name_for(self._entries[tokens[0].text], None)
        second += " 2" * (second == first)
        yield self._side(second, right, tokens, whole)
        verdict = nodes.Versus(_name(first, left.span), _name(second, right.span))
        yield whole.like(None, rewrites.placed_like(verdict, whole.tree()), whole.tokens)

    def _name_for(self, entry: Entry, given: str | None) -> str:
        """The name of an entry's roll. A player who is called `d20` must not hide that."""
        is_taken = self._view.is_taken(entry.sheet) or "}" in entry.sheet
        return given or ("player_" + re.sub(r"\W", "_", entry.sheet) if is_taken else entry.sheet)

    def _resolved(self, tree: Any, rolled: Token | None) -> Node:
        """A tree in which the `rolled` entry is a call of the game, and any other a plain sum."""
        if isinstance(tree, EntryRoll):
            is_call = tree.origin.word is rolled and self._is_call(tree)
            return self._call(tree) if is_call or tree.arguments[1:] else _plain(tree)
        if isinstance(tree, Apply) or not tree.children:
            return tree  # type: ignore[no-any-return]
        return nodes.with_children(tree, [self._resolved(each, rolled) for each in tree.children])

    def _is_call(self, side: Any) -> bool:
        """Whether the game rolls a side, which it does not if its dice are typed out."""
        if not (self._game and _entry_roll_in(side)):
            return False
        return all(
            queries.size_and_sides(each) not in self._game.dice for each in queries.walk(side)
        )

    def _call(self, roll: EntryRoll) -> Node:
        """The game's roll for an entry, with the arguments and the term that its sheet adds."""
        game, word = self._game, roll.origin.word
        sheet = self._view.sheets.get(self._entries[roll.variable].sheet)
        assert game
        assert sheet
        assert word
        (first, *others), given = roll.arguments, [each.parameter for each in roll.arguments]
        for parameter in game.sheet.parameters:
            if parameter not in given and (entry := sheet.get(parameter)):
                others.append(Argument(parameter, _name(entry.variable, word.span), is_named=True))
        terms = self._modifier(sheet, word)
        if terms and game.bonuses and game.types.get(first.parameter) == ParameterType("die"):
            die, typed = queries.split_sum(
                first.roll
            )  # the sheet's term comes before any typed one
            first, terms = first._replace(roll=die), terms + typed
        elif not game.bonuses:
            first, terms = first._replace(roll=rewrites.summed(first.roll, terms)), []
        call: Any = Apply(game.name, (first, *others), (*terms, *roll.bonuses), are_words=True)
        origin = roll.origin._replace(word=Token(WORD, game.name, *roll.span))
        return call._with_origin(origin)  # type: ignore[no-any-return]

    def _modifier(self, sheet: Sheet, word: Token) -> list[SignedTerm]:
        """The term that the game adds for a sheet, labelled with the entries behind it."""
        assert self._game
        if (adds := self._game.sheet.adds) is None:
            return []
        read = {name: sheet.get(name) for name in sorted(adds.tree.free_names, reverse=True)}
        for entry in read.values():
            if entry and entry.number is None:
                problem = f"{quote(self._game.name)} reads {quote(entry.variable)}"
                hint = visible(f"set it, as in sheet {entry.sheet}: {entry.name} 0")
                raise _error("INVALID_ENTRY", f"{problem}, which is no whole number", word, hint)
        numbers = {name: (entry and entry.number) or 0 for name, entry in read.items()}
        names = {name: GivenResult(number) for name, number in numbers.items()}
        total = evaluator.roller_for(adds.tree)(
            RollContext(NO_DICE, self._view.limits, names)
        ).total
        term = rewrites.number(max(total, -total), word.span)
        if label := " and ".join(name for name, number in numbers.items() if number):
            term = rewrites.placed_like(nodes.Label(term, label), term)
        return [SignedTerm("+" if total > 0 else "-", term)] if total else []

    def _only_shown(self, entry: Entry, where: Token) -> NotationError:
        game, name = self._game, quote(f"{entry.sheet} {entry.name}")
        if game and game.needs_dice:
            problem = f"{name} is no entry that {quote(game.name)} rolls"
            variable = visible(shortest_reference(entry.variable))
            hint = f"put it right of the vs, or use its number as {variable}"
        else:
            problem = f"{name} is a number, and no game is set to roll it"
            hint = "set one, as in game fate"
        return _error("ROLL_DOES_NOT_FIT_GAME", problem, where, hint)


def _error(code: Code, message: str, where: Token, hint: str) -> NotationError:
    return NotationError(code, message, where, hint).with_final_hint()


def _title(entry: Entry) -> RolledEntry:
    return RolledEntry(entry.sheet, entry.name)


def _name(name: str, span: tuple[int, int]) -> Node:
    return nodes.Name(name)._with_origin(Origin(span, word=Token(VARIABLE, name, *span)))


def _plain(roll: EntryRoll) -> Node:
    return rewrites.summed(roll.arguments[0].roll, roll.bonuses)


def _entry_roll_in(side: Any) -> bool:
    """Whether a side opens with an entry that the game rolls."""
    while side.children and not isinstance(side, EntryRoll | Apply | Copies):
        side = side.children[0]
    return isinstance(side, EntryRoll)


def _sides_of(tree: Any) -> tuple[Node, Node | None]:
    """What stands left and right of `vs`. An `adv` that ends the line is for the right side."""
    if isinstance(tree, Advantage) and isinstance(tree.roll, nodes.Versus):
        right: Any = tree._changed(roll=tree.roll.target)
        span = tree.roll.target.span.start, tree.span.end
        return tree.roll.roll, right._with_origin(right.origin._replace(span=span))
    return queries.sides_of(tree)
