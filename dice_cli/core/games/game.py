"""One game: what its table says about its own roll, and its rules as trees."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from dice_cli.core import MAX_LENGTH, Record, macros, quote
from dice_cli.core.arithmetic import FUNCTIONS
from dice_cli.core.dice import Faces
from dice_cli.core.games.charts import macros_of_charts
from dice_cli.core.games.formulas import Formula, Formulas
from dice_cli.core.games.schema import FLAG, LIST, LONGEST_KEY, TABLE, TEXT, Keys, Row, Schema
from dice_cli.core.macros import Bonus, ParameterType
from dice_cli.core.parse.lexer import Lexer
from dice_cli.core.parse.picks import Pick, read_picks
from dice_cli.core.resolve import reader
from dice_cli.core.tree.nodes import ResultType

_KEYS: Keys = {
    **dict.fromkeys(("title", "example", "parameters", "roll"), TEXT),
    **dict.fromkeys(("margin_unit", "total_unit"), TEXT),
    **dict.fromkeys(("sides", "typed", "dice", "aliases"), (str, list)),
    "versus": TEXT,
    **dict.fromkeys(("needs_target", "rolls_under", "counts_hits", "anonymous"), FLAG),
    **dict.fromkeys(("explodes", "needs_dice"), FLAG),
    "target": (str, int, float),
    **dict.fromkeys(("outcomes", "details"), LIST),
    **dict.fromkeys(("names", "ladder", "faces", "members", "rerolls"), TABLE),
    **dict.fromkeys(("spends", "sheet", "help", "results"), TABLE),
    **dict.fromkeys(("charts", "least", "most", "habits", "types"), TABLE),
    **dict.fromkeys(("good", "bad"), LIST),
    "view": (list, str),
    "bonus": (str, dict, list),
}
_OUTCOME_KEYS: Keys = {"name": TEXT, "when": TEXT, "good": FLAG, "even": FLAG, "total": FLAG}
_DETAIL_KEYS: Keys = {"text": TEXT, "when": TEXT, "rendered": FLAG}
_VIEW_KEYS: Keys = {"text": TEXT, "when": TEXT}
_BONUS_KEYS: Keys = {"to": TEXT, "when": TEXT, "dice": FLAG}
_REROLL_KEYS: Keys = {
    "dice": TABLE,
    **dict.fromkeys(("picks", "unless", "stands", "reason"), TEXT),
    **dict.fromkeys(("most", "times"), (int,)),
    "costs": LIST,
}
_SPEND_KEYS: Keys = {"costs": LIST, "adds": (int,), "rerolls": FLAG}
_RESULTS_KEYS: Keys = {"of": LIST, "keep": TEXT, "adds": TEXT, "when": TEXT}
_SHEET_KEYS: Keys = {"parameters": LIST, "adds": TEXT}
ALL_DICE = "thrown"  # among a reroll's pools
_TYPE = r"(term|number|count|die|flag)|count of d([1-9][0-9]{0,8})"
_NUMBER_IN_TEXT, _DICE_IN_TEXT = r"\[\[.*?]]", r"\{\{.*?}}"


class Outcome(Record):
    """One verdict that a game can give, and the condition on which it does."""

    name: str
    when: Formula
    good: bool
    even: bool  # it is neither a win nor a loss, and a terminal gives it a colour of its own
    shows_total: bool  # in a terminal

    @property
    def tone(self) -> str:
        """Whether it is `good`, `even` or `bad` news."""
        return "even" if self.even else "good" if self.good else "bad"


class RerollRule(Record):
    """One way in which a game lets dice be rerolled. `docs/writing-games.md` has its keys."""

    word: str
    dice: Mapping[str, tuple[Pick, ...]] | None  # the faces that may be rerolled, by their pool
    picks: tuple[Pick, ...]
    most: int | None
    times: int | None
    unless: Formula | None
    stands: Formula | None
    reason: str | None
    costs: tuple[str, ...]  # a point of the first of these entries that the roller's sheet has


class Spend(Record):
    """A point that a player may spend on a roll, such as an invoke. It buys a bonus or a reroll."""

    costs: tuple[str, ...]
    adds: int
    rerolls: bool


class SheetRule(Record):
    """What a game reads from a sheet, when one of its entries is rolled."""

    parameters: tuple[str, ...]  # that are filled from the entries of their names
    adds: Formula | None  # a term, whose names are entries


class ResultsRule(Record):
    """How one roll has several results, such as a burst's shots. Each is judged like a total."""

    of: list[Formula]  # pools, which give one for each die, or numbers
    keep: Formula | None  # so many of the highest count
    adds: Formula  # to each
    when: Formula


class Shown(Record):
    """A term in a phrase. It shows its dice if it stands in `{{ }}`, and else its number."""

    formula: Formula
    shows_dice: bool


class Phrase(Record):
    """One of a game's details, or one row of its view: text that is shown on a condition."""

    pieces: list[str | Shown]
    when: Formula
    rendered: bool  # it stands in the Markdown too

    @property
    def formulas(self) -> list[Formula]:
        """Its condition, and each term that it shows."""
        return [self.when, *(piece.formula for piece in self.pieces if isinstance(piece, Shown))]


class BonusRule(Record):
    """Where a `+2` goes, and the condition on which it goes there."""

    bonus: Bonus | None  # None is the total
    when: Formula


class Game:
    """A game as its table describes it. `docs/writing-games.md` explains its keys.

    A faulty table raises a `ParseError` that names the key: at once if a value has the wrong
    type, and when the rules are first needed if its notation is wrong.
    """

    def __init__(self, name: str, table: object, path: str | None) -> None:
        """`path` is that of a user's file, or None for a game of ours."""
        self.name = name
        self.path = path
        self.schema = schema = Schema(name, table, path, _KEYS)
        values = schema.values
        if not values.get("outcomes"):
            raise schema.error("outcomes", "it is missing or empty")
        self.title: str = values.get("title", name)
        self.example: str = values.get("example", "")
        self.parameters: str = values.get("parameters", "")
        self.roll: str | None = values.get("roll")
        self.has_target = "target" in values
        self.needs_target: bool = values.get("needs_target", True)
        self.rolls_under: bool = values.get("rolls_under", False)
        self.counts_hits: bool = values.get("counts_hits", False)
        self.explodes: bool = values.get("explodes", False)
        self.needs_dice: bool = values.get("needs_dice", True)
        self.is_anonymous: bool = values.get("anonymous", False)
        self.margin_unit: str | None = values.get("margin_unit")
        self.total_unit: str | None = values.get("total_unit")
        self._outcome_rows = schema.rows("outcomes", _OUTCOME_KEYS)
        self._detail_rows = schema.rows("details", _DETAIL_KEYS)
        self.ladder = schema.texts("ladder")
        numbered = [key for key in self.ladder if re.fullmatch("-?[0-9]{1,15}", key)]
        self.rungs = {self.ladder[key].lower(): int(key) for key in numbered}
        if not isinstance(target := values.get("target", ""), str) and not abs(target) < 1e15:
            raise schema.error("target", "it is too large")
        if "parameters" in values and "roll" not in values:
            raise schema.error("roll", "it is missing, and the parameters are for it")

    # The game's own roll

    def definition(self, definitions: macros.Definitions) -> macros.Definition | None:
        """The game's own roll as a function. Only a user's game sees the user's `definitions`."""
        if not self.roll:
            return None
        charts = self._own_definitions
        usable = definitions.with_variables(charts.variables) if self.path else charts
        return macros.Definition(self.name, self.signature, self.roll.strip(), usable, self._spec)

    @cached_property
    def _own_definitions(self) -> macros.Definitions:
        return macros.Definitions(macros_of_charts(self.schema))

    @cached_property
    def typed(self) -> tuple[str, ...]:
        """A pattern for each way in which players type the first arguments, such as `7k3`."""
        patterns = []
        for text in self.schema.one_or_more("typed"):
            pieces = re.split(r"\{(\w+)}", text)
            names, between = pieces[1::2], pieces[2:-1:2]
            is_in_order = names and names == [*self.signature.parameters][: len(names)]
            if pieces[0] or not is_in_order or not all(between):
                hint = 'start with the first parameters in order, as in "{dice}k{keep}"'
                raise self.schema.error("typed", f"{quote(text)} cannot be read", hint)
            literals = [r"\s+".join(map(re.escape, each.split(" "))) for each in pieces[::2]]
            patterns.append("([0-9]+)".join(literals))
        return tuple(patterns)

    def fix_it(self, line: str) -> str | None:
        """A line with one of the game's `habits` replaced, or without dice that it rolls itself."""
        roll = rf"(?P<roll>\b{re.escape(self.name)}\s(?:(?!\bvs\b)[^,;#])*?)"
        habits = self.schema.texts("habits").items()
        for foreign, ours in sorted(habits, key=lambda habit: -len(habit[0])):
            pattern = rf"(?i){roll}(?P<target>\s+vs\b[^,;#!]*?)?\s*{re.escape(foreign)}(?![\w!])"
            if found := re.search(pattern, line):
                before, after = line[: found.end("roll")], line[found.end() :]
                return before + ours + (found["target"] or "") + after
        if self.targets_parameter:  # `coc d100 vs 60` is `coc 60`
            own_dice = rf"(?i)(\b{re.escape(self.name)}\s+)[0-9]*d[0-9%]+\s+vs\s+"
            if (mended := re.sub(own_dice, r"\1", line)) != line:
                return mended
        return None

    @property
    def sample(self) -> str:
        """Its example, or one that is made up if it has none."""
        if self.example.strip():
            return self.example.strip()
        if self.roll:
            required = [
                each for each in self.parameters.split(",") if each.strip() and "=" not in each
            ]
            return self.name + " 2" * len(required)
        return f"--game {self.name} 2d6" + " vs 7" * (self.needs_target and not self.has_target)

    def about(self, parameter: str) -> str:
        """A few words on a parameter: the file's own, or else its type."""
        kind = self.types.get(parameter)
        by_type = {
            "count": "a number of dice",
            "die": "a die, such as d8",
            "flag": "its name alone turns it on",
        }
        plain = "a number" if kind and kind.kind == "number" else "a number or a roll"
        return self.schema.texts("help").get(parameter) or by_type.get(
            kind.kind if kind else "", plain
        )

    @property
    def aliases(self) -> list[str]:
        """Other names that players may try for it."""
        return self.schema.one_or_more("aliases")

    def with_its_name(self, line: str) -> str | None:
        """A line with the game's name in the place of another that it has, or else None.

        An alias of one letter may run into a number, as in `s8`.
        """
        for alias in self.aliases:
            end = r"(?=d?[0-9])" if len(alias) == 1 else r"\b\s*"
            mended = re.sub(
                rf"(?i)(?<![\w@.]){re.escape(alias)}{end}", lambda _: f"{self.name} ", line
            )
            if mended != line:
                is_die = ParameterType("die") in [*self.types.values()][:1]
                return re.sub(
                    rf"(?<={re.escape(self.name)} )(?=[0-9]+\b)", "d" * is_die, mended
                ).strip()
        return None

    def _limits(self, key: str) -> dict[str, int]:
        """The `least` or the `most` that each of some parameters may be."""
        for name, value in self.schema.values.get(key, {}).items():
            if type(value) is not int:
                raise self.schema.error(f"{key}.{name[:LONGEST_KEY]}", "it must be a whole number")
            self._parameter(key, name)
        return dict(self.schema.values.get(key, {}))

    @cached_property
    def types(self) -> dict[str, ParameterType]:
        """The type of each parameter that has one. The key `sides` lists those that are dice."""
        types = {}
        for name in self.schema.one_or_more("sides"):
            self._parameter("sides", name)
            types[name] = ParameterType("die")
        for name, text in self.schema.texts("types").items():
            self._parameter("types", name)
            if not (found := re.fullmatch(_TYPE, text.strip().lower())):
                hint = 'write "number", "count of d6", "count", "die", "flag" or "term"'
                raise self.schema.error(f"types.{name}", f"{quote(text)} is no type", hint)
            kind: Any = found[1] or "count"
            types[name] = ParameterType(kind, int(found[2]) if found[2] else None)
        first = next(iter(self.signature.parameters), None)
        return {first: ParameterType("term"), **types} if first and self.dice else types

    @cached_property
    def dice(self) -> tuple[tuple[int, int], ...]:
        """The count and the sides of the dice that it rolls itself. Fate dice have 0 sides."""
        dice = []
        for text in self.schema.one_or_more("dice"):
            if not (found := re.fullmatch(r"(?i)([0-9]{0,9})d([0-9]{1,9}|F)", text.strip())):
                raise self.schema.error("dice", f"{quote(text)} is no plain dice", 'write "2d6"')
            dice.append((int(found[1] or 1), int(found[2]) if found[2].isdigit() else 0))
        return tuple(dice)

    @property
    def targets_parameter(self) -> str | None:
        """The parameter that is the game's target, as a skill is in a game that rolls under it."""
        name = str(self.schema.values.get("target", "")).strip()
        return name if name in self.signature.parameters else None

    @cached_property
    def _spec(self) -> macros.GameSpec:
        is_fixed = all(not rule.when.tree.children and rule.bonus for rule in self.bonuses)
        return macros.GameSpec(
            name=self.name,
            is_ours=self.path is None,
            place=self.schema.place_of("roll") if self.path else f"in the game {quote(self.name)}",
            example=self.example,
            named_rolls=self.named_rolls,
            rolled_once=self.rolled_once,
            least=self._limits("least"),
            most=self._limits("most"),
            faces=self.faces,
            bonus=self.bonuses[0].bonus if self.bonuses and is_fixed else None,
            types=self.types,
            dice=self.dice,
            versus=self.versus,
            typed=self.typed,
            rungs=self.rungs,
            reads_target=not self.names_read.isdisjoint({"target", "margin"} - self.own_names),
        )

    @cached_property
    def signature(self) -> macros.Signature:
        """The game's name with its parameters, and their defaults."""
        parameters = macros.signature_of(f"game({self.parameters})").parameters
        if self.parameters.strip() and not parameters:
            hint = 'list them as in "skill, edge=0"'
            raise self.schema.error("parameters", "they cannot be read", hint)
        return macros.Signature(self.name, parameters)

    @cached_property
    def named_rolls(self) -> tuple[str, ...]:
        """The names that the outer block of the game's roll defines, which the rules may read."""
        return reader.names_of_block(self.roll or "")

    @cached_property
    def rolled_once(self) -> tuple[str, ...]:
        """The parameters that the rules read. The roll names them first, so that they roll once."""
        return tuple(name for name in self.signature.parameters if name in self.names_read)

    @cached_property
    def own_names(self) -> frozenset[str]:
        """The names that only the game's own roll gives to its rules."""
        return frozenset([*self.rolled_once, *self.named_rolls])

    @cached_property
    def versus(self) -> str | None:
        """The parameter that stands for the roll's target, so that a later `vs` replaces it."""
        return self._parameter("versus", self.schema.values.get("versus"))

    @cached_property
    def faces(self) -> dict[str, Faces]:
        """The symbols on the dice of each named pool that has them."""
        faces = {}
        for name, listed in self.schema.lists_of_text("faces", "face").items():
            key = f"faces.{name[:LONGEST_KEY]}"
            self._check_pool_name(key, name)
            words = tuple(tuple(face.split()) for face in listed)
            faces[name] = Faces(words, self.schema.place_of(key))
            for word in faces[name].symbols:
                is_keyword = word.lower() in (*FUNCTIONS, "if", "not")
                if is_keyword or (reader.is_notation(word) and not word.isdigit()):
                    raise self.schema.error(
                        key, f"{quote(word)} is notation", "choose another word"
                    )
        return faces

    @cached_property
    def members(self) -> dict[str, list[str]]:
        """What a terminal calls each member of a named group, by the group's name."""
        members = self.schema.lists_of_text("members", "member")
        for name in members:
            self._check_pool_name(f"members.{name[:LONGEST_KEY]}", name)
        return members

    @cached_property
    def tones(self) -> dict[str, str]:
        """For each word on a symbol die that is good news or bad, `good` or `bad`."""
        listed = [
            (word, tone) for tone in ("good", "bad") for word in self.schema.values.get(tone, [])
        ]
        for word, tone in listed:
            if not isinstance(word, str):
                raise self.schema.error(tone, "it must be a list of words in quotes")
        return dict(listed)

    def _check_pool_name(self, key: str, name: str) -> None:
        if name not in self.named_rolls:
            hint = "name the pool in the game's roll, as in `(Attack: 3d6, Attack)`"
            raise self.schema.error(key, "the game's roll has no pool of this name", hint)

    def _parameter(self, key: str, name: str | None) -> str | None:
        if name is not None and name not in self.signature.parameters:
            raise self.schema.error(key, f"{quote(name)} is not one of the game's parameters")
        return name

    # The rules

    @cached_property
    def reader(self) -> Formulas:
        """What reads the game's notation. The judge checks which of its names really are pools."""
        own = [*self.signature.parameters, *self.named_rolls]
        types = {name: ResultType(is_pool=True, faces=self.faces.get(name)) for name in own}
        return Formulas(self.schema, types)

    @cached_property
    def target(self) -> Formula | None:
        """The target of a roll with no `vs`."""
        text = self.schema.values.get("target")
        text = f"{text:f}" if isinstance(text, float) else text
        return None if text is None else self.reader.term("target", str(text))

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """The game's outcomes, from the worst."""
        return [
            Outcome(
                name=row.values["name"],
                when=self._when(row),
                good=row.values.get("good", False),
                even=row.values.get("even", False),
                shows_total=row.values.get("total", True),
            )
            for row in self._outcome_rows
        ]

    @cached_property
    def details(self) -> list[Phrase]:
        """What may be said beside a verdict, such as a glitch."""
        return [
            self._phrase(row, f"{row.place}.text", _NUMBER_IN_TEXT) for row in self._detail_rows
        ]

    @cached_property
    def view(self) -> list[Phrase]:
        """How the game's own roll is shown. No parameter is rolled once for its sake."""
        rows = self.schema.short_rows("view", _VIEW_KEYS)
        pattern = f"{_NUMBER_IN_TEXT}|{_DICE_IN_TEXT}"
        view = [self._phrase(row, row.place, pattern) for row in rows]
        unrolled = self.signature.parameters.keys() - self.own_names
        for formula in formulas_of(view):
            if names := unrolled & formula.tree.free_names:
                problem = f"it reads the parameter {quote(min(names))}, and no rule does"
                hint = "name it in the game's roll, and read that"
                raise self.schema.error(formula.key, problem, hint)
        return view

    @cached_property
    def results(self) -> ResultsRule | None:
        """The several results that a terminal shows of one roll, if the game has such."""
        if "results" not in self.schema.values:
            return None
        values, term = (
            self.schema.checked("results.", self.schema.values["results"], _RESULTS_KEYS),
            self.reader.term,
        )
        return ResultsRule(
            of=[
                term("results.of", text) for text in self._words("results.of", values.get("of", []))
            ],
            keep=term("results.keep", values["keep"]) if "keep" in values else None,
            adds=term("results.adds", values.get("adds", "0")),
            when=self.reader.condition("results.when", values.get("when")),
        )

    @cached_property
    def bonuses(self) -> list[BonusRule]:
        """Each place that a `+2` may go to, in turn. With none, it goes to the total."""
        rules = []
        for row in self.schema.short_rows("bonus", _BONUS_KEYS):
            name, bonus = row.values["to"], None
            if name != "total" or name in self.signature.parameters:
                bonus = Bonus(
                    self._parameter(row.place, name) or name, row.values.get("dice", True)
                )
            rules.append(BonusRule(bonus, self._when(row)))
        return rules

    @cached_property
    def change_words(self) -> list[str]:
        """The words by which players call the game's rerolls and its other spends."""
        values = self.schema.values
        return [word.lower() for key in ("rerolls", "spends") for word in values.get(key, {})]

    @cached_property
    def spends(self) -> dict[str, Spend]:
        """What players may spend a point on, by its word."""
        spends = {}
        for word, table in self.schema.values.get("spends", {}).items():
            key, values = self._change_table("spends", word, table, _SPEND_KEYS)
            if not 0 < abs(values.get("adds", 0)) < 10**15:
                raise self.schema.error(f"{key}.adds", "it is missing, 0 or too large")
            costs = self._words(f"{key}.costs", values.get("costs", []))
            spends[word.lower()] = Spend(costs, values["adds"], values.get("rerolls", False))
        return spends

    @cached_property
    def sheet(self) -> SheetRule:
        """What the game's own roll takes from a sheet."""
        values = self.schema.checked("sheet.", self.schema.values.get("sheet", {}), _SHEET_KEYS)
        parameters = self._words("sheet.parameters", values.get("parameters", []))
        for name in parameters:
            self._parameter("sheet.parameters", name)
        adds = values.get("adds")
        return SheetRule(parameters, self.reader.of_entries("sheet.adds", adds) if adds else None)

    @cached_property
    def unrolled_entries(self) -> set[str]:
        """The entries that the game spends or reads beside a roll, in lower case."""
        rules: list[RerollRule | Spend] = [*self.rerolls.values(), *self.spends.values()]
        read = self.sheet.adds.tree.free_names if self.sheet.adds else ()
        names = *self.sheet.parameters, *read, *(name for rule in rules for name in rule.costs)
        return {name.lower() for name in names}

    def _change_table(self, kind: str, word: str, table: object, keys: Keys) -> tuple[str, Any]:
        """The place and the values of the table for a word that players type after a roll."""
        key = f"{kind}.{word[:LONGEST_KEY]}"
        if not word.isidentifier() or reader.is_notation(word):
            raise self.schema.error(key, "its name must be one word that is no notation")
        return key, self.schema.checked(f"{key}.", table, keys)

    def _words(self, key: str, listed: list[Any]) -> tuple[str, ...]:
        if not all(type(each) is str for each in listed):
            raise self.schema.error(key, "it must be a list of names in quotes")
        return tuple(listed)

    @cached_property
    def rerolls(self) -> dict[str, RerollRule]:
        """The game's rerolls by their words. A plain `reroll` is the first."""
        tables = self.schema.values.get("rerolls", {}).items()
        return {word.lower(): self._reroll(word, table) for word, table in tables}

    def _reroll(self, word: str, table: object) -> RerollRule:
        key, values = self._change_table("rerolls", word, table, _REROLL_KEYS)
        for name in {"most", "times"} & values.keys():
            if values[name] < 1:
                raise self.schema.error(f"{key}.{name}", "it must be 1 or more")
        for pool in values.get("dice", {}).keys() - {ALL_DICE}:
            self._check_pool_name(f"{key}.dice.{pool[:LONGEST_KEY]}", pool)
        pools = values.get("dice", {}).items()
        dice = {pool: self._picks(f"{key}.dice.{pool[:LONGEST_KEY]}", text) for pool, text in pools}
        unless, stands = values.get("unless"), values.get("stands")
        return RerollRule(
            word=word.lower(),
            dice=dice if "dice" in values else None,
            picks=self._picks(f"{key}.picks", values["picks"]) if "picks" in values else (),
            most=values.get("most"),
            times=values.get("times"),
            unless=self.reader.condition(f"{key}.unless", unless) if unless else None,
            stands=self.reader.condition_on_a_reroll(f"{key}.stands", stands) if stands else None,
            reason=values.get("reason"),
            costs=self._words(f"{key}.costs", values.get("costs", [])),
        )

    def _picks(self, key: str, text: object) -> tuple[Pick, ...]:
        """The faces that a text names, as a player would after `reroll`."""
        symbols = {"blank", *(word for faces in self.faces.values() for word in faces.symbols)}
        is_text = isinstance(text, str) and len(text) <= MAX_LENGTH
        picks = read_picks(Lexer(str(text)).words()[:-1]) if is_text else ()
        if not picks or not all(pick.conditions or pick.text in symbols for pick in picks):
            raise self.schema.error(key, "it must name faces", 'write them as in "<6" or "2..5"')
        return picks

    @cached_property
    def formulas(self) -> list[Formula]:
        """All the notation in the rules, but for the view."""
        return [
            *self.reader.of_names,
            *([self.target] if self.target else []),
            *(outcome.when for outcome in self.outcomes),
            *(rule.when for rule in self.bonuses),
            *formulas_of(self.details),
            *(
                each
                for rule in self.rerolls.values()
                for each in (rule.unless, rule.stands)
                if each
            ),
        ]

    @cached_property
    def names_read(self) -> set[str]:
        return {name for each in self.formulas for name in each.tree.free_names}

    def _when(self, row: Row) -> Formula:
        return self.reader.condition(f"{row.place}.when", row.values.get("when"))

    def _phrase(self, row: Row, key: str, pattern: str) -> Phrase:
        """A row's text, split into its words and the terms in the pattern's doubled brackets."""
        pieces: list[str | Shown] = []
        for index, piece in enumerate(re.split(f"({pattern})", row.values["text"])):
            if index % 2:
                pieces.append(Shown(self.reader.term(key, piece[2:-2]), piece[0] == "{"))
            elif piece:
                pieces.append(piece)
        return Phrase(pieces, self._when(row), row.values.get("rendered", True))


def formulas_of(phrases: Iterable[Phrase]) -> list[Formula]:
    """All the conditions and terms of some phrases."""
    return [formula for phrase in phrases for formula in phrase.formulas]
