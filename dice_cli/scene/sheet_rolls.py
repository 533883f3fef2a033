"""Rolls such as `Zird Lore vs Og Will`, which are short for notation and are expanded to it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dice_cli.core import Record, quote, to_decimal, visible
from dice_cli.core.evaluate import evaluator
from dice_cli.core.evaluate.context import RollContext
from dice_cli.core.evaluate.rng import NO_DICE
from dice_cli.core.evaluate.rolled import GivenResult
from dice_cli.core.games.game import Game
from dice_cli.core.macros import split_outside_brackets
from dice_cli.core.resolve import reader
from dice_cli.core.results.prepared import PreparedRoll
from dice_cli.core.tokens import is_result_name, shortest_reference
from dice_cli.scene import errors
from dice_cli.scene.context import Context
from dice_cli.scene.sheets import COMMAND_WORDS, Entry, Sheet
from dice_cli.scene.snapshot import LAST

_LEAD = r"(?i)\s*(?:(?P<name>[^\W\d][^][(){}:@]*):\s*)?(?P<copies>[0-9]+\s+of\s+)?"
_VS = r"(?i)(?<![\w@.{])vs\b\s*"
_BONUS = r"(?:\s*[-+]\s*[0-9]+)?"
_WORD_START = r"\[[^]]*]|@\{[^}]*}|\s#.*|(?<![\w.@])(\w)"  # outside labels, braces and comments


class Title(NamedTuple):
    """Whose entry the rolls of one part of an expanded line are."""

    stop: int  # where that part ends
    entry: Entry | None
    name: str | None = None  # for them, if notation could not spell it
    is_a_side: bool = False


class Expansion(Record):
    """The notation that a line stands for."""

    text: str
    titles: tuple[Title, ...]
    is_opposed: bool  # it is two sides and their verdict

    def titled(self, roll: PreparedRoll) -> PreparedRoll:
        """One of its rolls, which then knows its sheet and its entry."""
        title = next(each for each in self.titles if roll.source.start < each.stop)
        if title.entry is None:
            return roll
        name = title.name or roll.source.name
        source = roll.source._replace(
            name=name, sheet=title.entry.sheet, entry=title.entry.name, is_a_side=title.is_a_side
        )
        return PreparedRoll(reader.with_source(roll.tree, source), roll.game_name, roll.games)


class SheetReader:
    """Finds the entries that a line names in words."""

    def __init__(self, context: Context) -> None:
        self._context, self._sheets = context, context.sheets

    def sheet_at(self, text: str, start: int) -> tuple[Sheet, int] | None:
        """The sheet whose name starts at a place and is followed by more, and where that starts."""
        found = self._sheets.sheet_at(text, start)
        if not found or not (gap := re.compile(r"\s+").match(text, found[1])):
            return None
        name = found[0].name  # a player may be called anything
        return None if "}" in name or self.is_taken(name) else (found[0], gap.end())

    def entry_at(self, text: str, start: int, *, may_be_own: bool) -> tuple[Entry, int] | None:
        """The entry that starts at a place, after its sheet or perhaps alone, and where it ends."""
        sheet, own = self.sheet_at(text, start), self._context.own_sheet
        found = [sheet and sheet[0].entry_at(text, sheet[1])]
        found += [own.entry_at(text, start)] if own and may_be_own else []
        return max(filter(None, found), key=lambda each: each[1], default=None)

    def is_taken(self, name: str) -> bool:
        """Whether a name is notation, a game or a word of the scene."""
        is_a_word = name.lower() in (*COMMAND_WORDS, LAST) or name in self._context.settings.games
        return is_a_word or reader.is_notation(name)

    def with_references(self, text: str) -> str:
        """A text in which each `Orc Parry` is the plain variable `Orc.Parry`."""
        pieces, done = list[str](), 0
        for word in re.finditer(_WORD_START, text if self._sheets.by_name else ""):
            is_new = word[1] and word.start() >= done
            if is_new and (found := self.entry_at(text, word.start(), may_be_own=False)):
                pieces += text[done : word.start()], shortest_reference(found[0].variable)
                done = found[1]
        return "".join(pieces) + text[done:]

    def opens_with_entry(self, line: str) -> bool:
        """Whether a line's first words name an entry."""
        return bool(self._sheets.by_name and self._first_entry(line.lstrip(), 0))

    def shown_by(self, line: str) -> Entry | None:
        """The entry that is all of a line, if it is one that is shown and not rolled."""
        text = line.partition(" #")[0].strip()
        entry, end = self._first_entry(text, 0) or (None, 0)
        if not entry or end < len(text):
            return None
        is_variable = entry.maximum is None and not self.sheet_at(text, 0)
        return entry if self._is_shown(entry) and not is_variable else None

    def expanded(self, line: str) -> Expansion | None:
        """The notation for a line, or None if it names no entry in words."""
        if not self._sheets.by_name:
            return None
        body, *comment = re.split(r"(?=\s#)", line, maxsplit=1)
        statements = split_outside_brackets(body.replace(";", ","), ",")
        text, titles, start = "", list[Title](), 0
        for statement in statements:
            stop = start + len(statement)
            parts = list(self._rolls_of(body[start:stop]))
            for index, (notation, title) in enumerate(parts, 1):
                text += notation + (body[stop : stop + 1] if index == len(parts) else ", ")
                titles.append(title._replace(stop=len(text)))
            start = stop + 1
        if text == body:
            return None
        is_opposed = len(titles) > len(statements) == 1
        return Expansion(text + "".join(comment), tuple(titles), is_opposed)

    def opponent_in(self, text: str) -> tuple[Entry, str] | None:
        """The entry right of a text's `vs` and what follows it, if the game rolls that entry."""
        versus = re.search(_VS, text)
        found = versus and self.entry_at(text, versus.end(), may_be_own=False)
        return (found[0], text[found[1] :]) if found and self._argument(found[0]) else None

    def _first_entry(self, text: str, start: int) -> tuple[Entry, int] | None:
        """The entry that a roll opens with. A player's own hides no game, word or call."""
        found = self.entry_at(text, start, may_be_own=True)
        if not found or text[found[1] : found[1] + 1] in ("(", ".", ":"):
            return None
        return None if self.is_taken(text[start : found[1]]) else found

    def _rolls_of(self, statement: str) -> Iterator[tuple[str, Title]]:
        """Yield the notation of each roll that one statement stands for."""
        lead = re.match(_LEAD, statement)
        assert lead
        opponent = None if lead["copies"] else self.opponent_in(statement)
        left = re.split(_VS, statement[lead.end() :])[0].strip()
        found = self._first_entry(statement, lead.end())
        rest = self.with_references(statement[found[1] :]) if found else ""
        if found and self._is_shown(found[0]):
            if found[1] == lead.end() + len(left) and re.search(_VS, statement):
                raise self._only_shown(found[0])
        elif found:
            entry = found[0]
            name, title = self._name_for(entry, lead["name"])
            is_opposed = opponent and self._game_for(entry, rest)
            notation = self._roll_of(entry, re.split(_VS, rest)[0].rstrip() if is_opposed else rest)
            yield (
                f"{name}: {lead['copies'] or ''}{notation}",
                title._replace(is_a_side=bool(is_opposed)),
            )
            yield from self._against(name, *opponent) if opponent and is_opposed else ()
            return
        elif opponent and not lead["name"] and self.is_a_side(left):
            yield from self._against(left, *opponent)
            return
        yield self.with_references(statement), Title(0, None)

    def is_a_side(self, name: str | None) -> bool:
        """Whether a name's roll is of an entry that the game rolled, which another may oppose."""
        state, game = self._context.snapshot.named.get(name or ""), self._context.game
        return bool(
            state and game and state.prepared.source.entry and state.prepared.roll.game == game.name
        )

    def _against(self, left: str, entry: Entry, rest: str) -> Iterator[tuple[str, Title]]:
        name, title = self._name_for(entry, None)
        if name == left or title.name == left:
            name, title = f"{name} 2", Title(0, entry, title.name and f"{title.name} 2")
        yield (
            f"{name}: {self._roll_of(entry, self.with_references(rest))}",
            title._replace(is_a_side=True),
        )
        yield f"{shortest_reference(left)} vs {shortest_reference(name)}", Title(0, None)

    def _name_for(self, entry: Entry, given: str | None) -> tuple[str, Title]:
        """The name that notation gives an entry's roll, and its title."""
        name, is_taken = (given or entry.sheet).strip(), not given and self.is_taken(entry.sheet)
        if is_result_name(name) and not is_taken:
            return name, Title(0, entry)
        spelled = "player_" + re.sub(r"\W", "_", name)
        return spelled, Title(0, entry, None if is_taken or "}" in name else name)

    def _roll_of(self, entry: Entry, rest: str) -> str:
        """The game's roll with an entry as its first argument, or else the entry itself."""
        if not (game := self._game_for(entry, rest)):
            is_spelled = "}" not in entry.sheet
            return shortest_reference(entry.variable if is_spelled else entry.name) + rest
        sheet = self._sheets.get(entry.sheet)
        assert sheet
        words = [game.name]
        for parameter in game.sheet.parameters:
            if (given := sheet.get(parameter)) and not re.search(rf"\b{parameter}\b", rest):
                words.append(f"{parameter}={_as_word(given)}")
        words.append(f"{next(iter(game.signature.parameters))}={self._argument(entry)}")
        return " ".join(words) + self._modifier(game, sheet) + rest

    def _game_for(self, entry: Entry, rest: str) -> Game | None:
        """The game that rolls an entry, unless the rest of the roll has its dice already."""
        game = self._context.game
        if game is None or self._argument(entry) is None:
            return None
        dice = [f"(?:{count}){'?' * (count == 1)}d{sides or 'F'}" for count, sides in game.dice]
        has_its_dice = dice and re.search(
            rf"(?i)\b(?:{'|'.join(dice)})(?![0-9])", re.split(_VS, rest)[0]
        )
        return None if has_its_dice else game

    def _argument(self, entry: Entry) -> str | None:
        """An entry as the game's first argument, if it has that parameter's type."""
        game, text = self._context.game, "".join(entry.text.split())
        if not (game and game.signature.parameters and game.needs_dice):
            return None
        if entry.maximum is not None or entry.name.lower() in game.unrolled_entries:
            return None
        wanted = game.types.get(next(iter(game.signature.parameters)))
        if wanted and wanted.kind == "die":
            return text if re.fullmatch(rf"(?i)1?d[0-9]+{_BONUS}", text) else None
        if wanted and wanted.sides and re.fullmatch(rf"(?i)[0-9]+d{wanted.sides}{_BONUS}", text):
            return text
        number = game.rungs.get(entry.text.strip().lower(), entry.number)
        return None if number is None else str(number)

    def _is_shown(self, entry: Entry) -> bool:
        return entry.number is not None and self._argument(entry) is None

    def _modifier(self, game: Game, sheet: Sheet) -> str:
        """The term that the game adds for a sheet, labelled with the entries behind it."""
        if (adds := game.sheet.adds) is None:
            return ""
        read = {name: sheet.get(name) for name in sorted(adds.tree.free_names, reverse=True)}
        for entry in read.values():
            if entry and entry.number is None:
                problem = (
                    f"{quote(game.name)} reads {quote(entry.variable)}, which is no whole number"
                )
                raise errors.bad_entry(
                    problem, f"set it, as in sheet {entry.sheet}: {entry.name} 0"
                )
        numbers = {name: (entry and entry.number) or 0 for name, entry in read.items()}
        names = {name: GivenResult(number) for name, number in numbers.items()}
        without_dice = RollContext(NO_DICE, self._context.settings.limits, names)
        total = evaluator.roller_for(adds.tree)(without_dice).total
        label = " and ".join(name for name, number in numbers.items() if number)
        term = f"{'+' * (total > 0)}{to_decimal(total)}" + (f"[{label}]" if label else "")
        return "" if total == 0 else f" {term}" if game.bonuses else term

    def _only_shown(self, entry: Entry) -> errors.CommandError:
        game, name = self._context.game, quote(f"{entry.sheet} {entry.name}")
        if game and game.needs_dice:
            problem = f"{name} is no entry that {quote(game.name)} rolls"
            variable = visible(shortest_reference(entry.variable))
            hint = f"put it right of the vs, or use its number as {variable}"
        else:
            problem = f"{name} is a number, and no game is set to roll it"
            hint = "set one, as in game fate"
        return errors.CommandError("ROLL_DOES_NOT_FIT_GAME", problem, hint)


def _as_word(entry: Entry) -> str:
    text = entry.notation.strip()
    return text if re.fullmatch(r"[-\w]+", text) else shortest_reference(entry.variable)
