"""One game: its TOML table, checked, with its rules read as trees."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from dice_cli.core import ParseError, Record, quote
from dice_cli.core.arithmetic import FUNCTIONS
from dice_cli.core.syntax import macros, nodes, queries, reader
from dice_cli.core.syntax.nodes import Node, ResultKind
from dice_cli.core.syntax.tokens import Faces

VIEWS = ("thrown", "drawn", "dropped", "natural")  # of a roll's dice. The last is no pool
# What the rules of every game may read.
_GENERAL_NAMES = {
    **dict.fromkeys(("total", "target", "margin", "opposed"), ResultKind()),
    **{view: ResultKind(is_pool=view != "natural") for view in VIEWS},
}
_MOST_NAMES = 500  # that one rule may rest on

_Keys = dict[str, tuple[type, ...]]  # of a table, each with the types that it takes
_Rows = dict[str, dict[str, Any]]  # by their places, such as `outcomes[2]`
_TEXT, _FLAG, _LIST, _TABLE = (str,), (bool,), (list,), (dict,)
_NOTATION = (str, int, float)
_KEYS: _Keys = {
    **dict.fromkeys(("title", "example", "parameters", "roll", "margin_unit"), _TEXT),
    **dict.fromkeys(("sides", "versus"), _TEXT),
    **dict.fromkeys(("needs_target", "rolls_under", "counts_hits"), _FLAG),
    "target": _NOTATION,
    **dict.fromkeys(("outcomes", "details"), _LIST),
    **dict.fromkeys(("names", "ladder", "faces"), _TABLE),
    "view": (list, str),
    "bonus": (str, dict, list),
}
_OUTCOME_KEYS: _Keys = {"name": _TEXT, "when": _TEXT, "good": _FLAG}
_DETAIL_KEYS: _Keys = {"text": _TEXT, "when": _TEXT, "rendered": _FLAG}
_VIEW_KEYS: _Keys = {"text": _TEXT, "when": _TEXT}
_BONUS_KEYS: _Keys = {"to": _TEXT, "when": _TEXT, "dice": _FLAG}
_IN_WORDS = {str: "text in quotes", bool: "true or false", list: "a list", dict: "a table"}
_NO_MACROS = macros.Definitions({})  # so that no macro changes one of our games


class Formula:
    """A condition or a term among a game's rules, and the key that it stands under."""

    def __init__(self, tree: Node, key: str) -> None:
        self.tree = tree
        self.key = key
        self.shows_dice = False  # it stands in `{{ }}` in a view


class Outcome(Record):
    name: str
    when: Formula
    good: bool


class Phrase(Record):
    """One of a game's details, or one row of its view: text that is shown on a condition."""

    pieces: list[str | Formula]  # its text, with a formula for each `[[ ]]` and `{{ }}`
    when: Formula
    rendered: bool

    @property
    def formulas(self) -> list[Formula]:
        return [self.when, *(piece for piece in self.pieces if isinstance(piece, Formula))]


class Game:
    """A game as its table describes it. `docs/writing-games.md` explains its keys.

    A fault in the table raises a `ParseError` that names the key: at once if a value has the wrong
    type, and when the rules are first needed if its notation is wrong.
    """

    def __init__(self, name: str, table: object, path: str | None) -> None:
        """`path` is that of a user's file, or None for a game of ours."""
        self.name = name
        self.path = path
        self._table = values = self._checked("", table, _KEYS, required="outcomes")
        self.title: str = values.get("title", name)
        self.example: str = values.get("example", "")
        self.parameters: str = values.get("parameters", "")
        self.roll: str | None = values.get("roll")
        self.has_target = "target" in values
        self.needs_target: bool = values.get("needs_target", True)
        self.rolls_under: bool = values.get("rolls_under", False)
        self.counts_hits: bool = values.get("counts_hits", False)
        self.margin_unit: str | None = values.get("margin_unit")
        self._outcomes = self._rows("outcomes", _OUTCOME_KEYS)
        self._details = self._rows("details", _DETAIL_KEYS)
        self._texts = self._words("names")
        self.ladder = self._words("ladder")
        numbered = [key for key in self.ladder if re.fullmatch("-?[0-9]{1,15}", key)]
        self.rungs = {self.ladder[key].lower(): int(key) for key in numbered}
        self.named_rolls = reader.names_of_block(self.roll or "")  # which the rules may read
        if not isinstance(target := values.get("target", ""), str) and not abs(target) < 1e15:
            raise self.fault("target", "it is too large")
        if "parameters" in values and "roll" not in values:
            raise self.fault("roll", "it is missing, and the parameters are for it")

    def place_of(self, key: str) -> str:
        return f"{self.path + ', ' if self.path else ''}game {quote(self.name)}, {key}"

    def fault(self, key: str, problem: str, hint: str | None = None) -> ParseError:
        hint = hint or "mend it in an editor; the manual shows how a game is written"
        return ParseError("INVALID_GAME", f"{self.place_of(key)}: {problem}", hint)

    def macro(self, definitions: macros.Definitions) -> macros.Macro | None:
        """The game's own roll as a macro. A user's game may use the user's `definitions`."""
        if not self.roll:
            return None
        always = [bonus for when, bonus in self.bonuses.items() if not when.tree.children]
        return macros.Macro(
            self.name,
            self.signature,
            self.roll.strip(),
            definitions if self.path else _NO_MACROS,
            game=self.name,
            place=self.place_of("roll") if self.path else f"in the game {quote(self.name)}",
            rolled_once=self.rolled_once,
            example="" if self.path else self.example,
            faces=self.faces,
            bonus=next(iter(always), None) if len(always) == len(self.bonuses) else None,
            sides=self._parameter("sides", self._table.get("sides")),
        )

    @cached_property
    def signature(self) -> macros.Signature:
        parameters = macros.signature_of(f"game({self.parameters})").parameters
        if self.parameters.strip() and not parameters:
            raise self.fault("parameters", "they cannot be read", 'list them as in "skill, edge=0"')
        return macros.Signature(self.name, parameters)

    @cached_property
    def rolled_once(self) -> tuple[str, ...]:
        """The parameters that the rules read. They are rolled first, in a block around the roll."""
        read = {name for each in self.formulas for name in each.tree.free_names}
        return tuple(name for name in self.signature.parameters if name in read)

    @cached_property
    def target(self) -> Formula | None:
        """The target of a roll with no `vs`."""
        text = self._table.get("target")
        text = f"{text:f}" if isinstance(text, float) else text
        return None if text is None else self._formula("target", str(text))

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [
            Outcome(row["name"], self._condition(key, row), row.get("good", False))
            for key, row in self._outcomes.items()
        ]

    @cached_property
    def details(self) -> list[Phrase]:
        rows, pattern = self._details.items(), r"(\[\[.*?]])"
        return [self._phrase(key, f"{key}.text", row, pattern) for key, row in rows]

    @cached_property
    def view(self) -> list[Phrase]:
        """How the game's own roll is shown. No parameter is rolled once for its sake."""
        rows = self._rows("view", _VIEW_KEYS, may_be_short=True).items()
        view = [self._phrase(key, key, row, r"(\[\[.*?]]|\{\{.*?}})") for key, row in rows]
        unrolled = self.signature.parameters.keys() - {*self.rolled_once, *self.named_rolls}
        for formula in [formula for row in view for formula in row.formulas]:
            if names := unrolled & formula.tree.free_names:
                problem = f"it reads the parameter {quote(min(names))}, and no rule does"
                raise self.fault(formula.key, problem, "name it in the game's roll, and read that")
        return view

    @cached_property
    def bonuses(self) -> dict[Formula, macros.Bonus]:
        """Where a `+2` goes, by the condition on which it does. With none, it goes to the total."""
        bonuses = {}
        for key, row in self._rows("bonus", _BONUS_KEYS, may_be_short=True).items():
            self._parameter(key, row["to"])
            bonuses[self._condition(key, row)] = macros.Bonus(row["to"], row.get("dice", True))
        return bonuses

    @cached_property
    def versus(self) -> str | None:
        """The parameter that stands for the roll's target, so that a later `vs` replaces it."""
        return self._parameter("versus", self._table.get("versus"))

    @cached_property
    def faces(self) -> dict[str, Faces]:
        """The symbols on the dice of each named pool that has them."""
        faces = {}
        for name, listed in self._table.get("faces", {}).items():
            key = f"faces.{name[:40]}"
            if not (isinstance(listed, list) and all(type(face) is str for face in listed)):
                raise self.fault(key, "it must be a list of texts in quotes, one for each face")
            if name not in self.named_rolls:
                hint = "name the pool in the game's roll, as in `(Attack: 3d6, Attack)`"
                raise self.fault(key, "the game's roll has no pool of this name", hint)
            faces[name] = Faces(tuple(tuple(face.split()) for face in listed), self.place_of(key))
            for word in faces[name].symbols:
                is_keyword = word.lower() in (*FUNCTIONS, "if", "not")
                if is_keyword or (reader.is_notation(word) and not word.isdigit()):
                    raise self.fault(key, f"{quote(word)} is notation", "choose another word")
        return faces

    @cached_property
    def formulas(self) -> list[Formula]:
        """All the notation in the rules, but for the view."""
        derived, kinds = self._names
        return [
            *(Formula(kinds[name].condition or tree, f"names.{name}") for name, tree in derived),
            *([self.target] if self.target else []),
            *(outcome.when for outcome in self.outcomes),
            *self.bonuses,
            *(formula for detail in self.details for formula in detail.formulas),
        ]

    def _checked(self, place: str, table: object, keys: _Keys, required: str) -> dict[str, Any]:
        """A table's values by their keys in lower case, if each is known and of the right type."""
        if not isinstance(table, Mapping):
            raise self.fault(place.rstrip(".") or "as a whole", "it must be a table")
        values = {key.lower(): value for key, value in table.items()}
        for key, value in values.items():
            if key not in keys:
                raise self.fault(place + key[:40], f"there is no such key, only {', '.join(keys)}")
            if type(value) not in keys[key]:
                raise self.fault(place + key, f"it must be {_IN_WORDS[keys[key][0]]}")
        if not values.get(required):
            raise self.fault(place + required, "it is missing or empty")
        return values

    def _rows(self, key: str, keys: _Keys, may_be_short: bool = False) -> _Rows:
        """The checked rows of a list, in each of which the first key is required.

        If they may be short, one row needs no list, and a text stands for a row's first key.
        """
        given, first, rows = self._table.get(key, []), next(iter(keys)), {}
        for number, row in enumerate(given if isinstance(given, list) else [given], 1):
            row = {first: row} if may_be_short and type(row) is str else row
            rows[f"{key}[{number}]"] = self._checked(f"{key}[{number}].", row, keys, first)
        return rows

    def _parameter(self, key: str, name: str | None) -> str | None:
        if name is not None and name not in self.signature.parameters:
            raise self.fault(key, f"{quote(name)} is not one of the game's parameters")
        return name

    def _words(self, key: str) -> dict[str, str]:
        words: dict[str, str] = self._table.get(key, {})
        for inner, value in words.items():
            if type(value) is not str:
                raise self.fault(f"{key}.{inner}", "it must be text in quotes")
        return words

    @cached_property
    def _names(self) -> tuple[list[tuple[str, Node]], dict[str, ResultKind]]:
        """The trees of the game's `names`, and what each name holds that a rule may read.

        One such as `dice>5` may be both: a count where a term is expected, and else a condition.
        """
        own, derived = [*self.signature.parameters, *self.named_rolls], []
        # The judge checks which of the game's own really are pools.
        kinds = _GENERAL_NAMES | {key: ResultKind(True, False, self.faces.get(key)) for key in own}
        for name, text in self._texts.items():
            key, definitions = f"names.{name}", macros.Definitions({}, results=kinds)
            terms = reader.read_line(text, definitions)
            may_be_condition = not terms or isinstance(terms[0], nodes.SuccessCount)
            conditions = reader.read_line(text, definitions, True) if may_be_condition else []
            derived.append((name, self._parse(key, text, kinds, bool(conditions) and not terms)))
            kinds[name] = ResultKind(condition=conditions[0] if len(conditions) == 1 else None)
        return derived, kinds

    def _phrase(self, place: str, key: str, row: dict[str, Any], pattern: str) -> Phrase:
        """A row's text split into its words and the formulas in the pattern's doubled brackets."""
        pieces: list[str | Formula] = []
        for index, piece in enumerate(re.split(pattern, row["text"])):
            if index % 2:
                pieces.append(formula := self._formula(key, piece[2:-2]))
                formula.shows_dice = piece[0] == "{"
            elif piece:
                pieces.append(piece)
        return Phrase(pieces, self._condition(place, row), row.get("rendered", True))

    def _condition(self, place: str, row: dict[str, Any]) -> Formula:
        if "when" not in row:
            return Formula(nodes.Number(1), place)
        return self._formula(f"{place}.when", row["when"], is_condition=True)

    def _formula(self, key: str, text: str, is_condition: bool = False) -> Formula:
        """A rule, in a block that first works out those of the `names` that it rests on."""
        derived, kinds = self._names
        tree = self._parse(key, text, kinds, is_condition)
        wanted, bindings = set(tree.free_names), []
        for name, named in reversed(derived):
            if name in wanted:
                wanted |= named.free_names
                bindings.append(nodes.Binding(name, named))
        if len(bindings) > _MOST_NAMES:
            raise self.fault(key, f"it rests on more than {_MOST_NAMES} names", "join some of them")
        return Formula(nodes.Block(tuple(reversed(bindings)), tree) if bindings else tree, key)

    def _parse(self, key: str, text: str, names: dict[str, ResultKind], is_condition: bool) -> Node:
        try:
            tree = reader.parse_rule(text, names, is_condition)
        except ParseError as error:
            raise self.fault(key, error.message, error.hint) from None
        if queries.has_dice(tree):
            hint = "roll them in the game's roll, and name them"
            raise self.fault(key, "it may draw no dice", hint)
        return tree
