"""Changes to a roll that has been made: `+2`, `vs 3`, `reroll 1 3` and `target +2`.

Each changes the tree or picks up some dice. The roll is then worked out again, with the other dice
as they lie. A die is known by its term's place, which outlasts changes to the rest of the tree.
"""

import copy
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial

from dice_cli.core import MAX_DEPTH, DieType, Limits, ParseError, quote, to_decimal, visible
from dice_cli.core.arithmetic import COMPARATORS
from dice_cli.core.dice import condition_test
from dice_cli.core.errors import Code
from dice_cli.core.games.catalog import Catalog
from dice_cli.core.rolling.breakdown import face_text
from dice_cli.core.rolling.context import Rng, RollContext
from dice_cli.core.rolling.judge import Judge
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.result import RollResult, workings_of
from dice_cli.core.rolling.tree import Names, Results, RolledDie, RolledNode, rolled_sides
from dice_cli.core.syntax import kinds, nodes, rewrites, spelling
from dice_cli.core.syntax.errors import messages
from dice_cli.core.syntax.errors.messages import Refusal
from dice_cli.core.syntax.expansion import keys_for, with_bonus
from dice_cli.core.syntax.grammar import RollParser
from dice_cli.core.syntax.macros import Definitions
from dice_cli.core.syntax.nodes import Node
from dice_cli.core.syntax.parser import Length
from dice_cli.core.syntax.queries import sides_of, walk
from dice_cli.core.syntax.reader import explained, parse_tokens, read_line
from dice_cli.core.syntax.tokens import END, NUMBER, RESULT, GameRoll, Token, fold

_START = r"(?i)(?P<target>target\b\s*)?(?:(?P<reroll>reroll\b)|(?P<vs>vs\b)|(?=[-+]))?"
_FACE = r"[-+]?[0-9]{1,100}"
_PICK = (
    rf"(?P<comparator>{'|'.join(COMPARATORS)})\s*(?P<bound>{_FACE})"
    rf"|(?P<low>{_FACE})\s*\.\.\s*(?P<high>{_FACE})|(?P<face>{_FACE})|(?P<sign>[-+])|[^\s,]+"
)
_EXAMPLES = "type one such as +2, vs 3, reroll, reroll 1 3, reroll <5 or target +2"
_MOST_FACES_IN_A_HINT = 20
_END = Token(END, "", 0, 0)


class Throw:
    """A die that was thrown first: its face, and then those of its explosions and rerolls."""

    def __init__(self, die_type: DieType, face: int) -> None:
        self.type = die_type
        self.faces = [face]


def _with_places(node: Node, seen: Counter[Token | None]) -> Node:
    """A copy of a tree in which no node stands twice, and each dice term has a place.

    `seen` counts the terms so far. The branches of an `if` use the same numbers, so that a hit
    that turns into a critical hit keeps its damage dice.
    """
    children: list[Node] = []
    for child in node.children[: 1 if isinstance(node, nodes.If) else None]:
        children.append(_with_places(child, seen))
    before = seen.copy() if isinstance(node, nodes.If) else seen
    for branch in node.children[len(children) :]:
        children.append(_with_places(branch, in_branch := before.copy()))
        seen |= in_branch
    placed = nodes.with_children(node, children)
    object.__setattr__(placed, "origin", copy.copy(node.origin))
    if isinstance(node, nodes.DiceTerm):
        placed.origin.place = node.origin.die, seen[node.origin.die]
        seen[node.origin.die] += 1
    return placed


class ChangeableRoll(PreparedRoll):
    """A roll whose result remembers each throw. After a change, it starts from those `lying`."""

    def __init__(self, tree: Node, game: str | None, games: Catalog) -> None:
        super().__init__(_with_places(tree, Counter()), game, games)
        self.context_for = partial(Replay, self)
        self.lying: Mapping[Hashable, Sequence[Throw]] = {}
        self.picked: set[Throw] = set()
        self.is_unchanged = False  # it comes of a `reroll` that no die met
        self.results: Names = {}  # as they were when the roll first read them


class Replay(RollContext):
    """Takes each die from those `lying`, and draws only the missing ones and those `picked` up."""

    def __init__(self, roll: ChangeableRoll, rng: Rng, limits: Limits, names: Names) -> None:
        super().__init__(rng, limits, {**names, **roll.results})
        self._lying, self._picked = roll.lying, roll.picked
        self.throws: dict[Hashable, list[Throw]] = {}  # as they lie after this roll
        self._throw_of: dict[RolledDie, tuple[Throw, Iterator[int]]] = {}  # and its faces to come

    def throw(
        self, term: Node, operands: Results, die_type: DieType, count: int, in_pool: bool
    ) -> RolledNode:
        lying = self._lying.get(term.origin.place, ())[:count]
        lying = [old for old in lying if old.type.faces == die_type.faces]
        staying = sum(old not in self._picked for old in lying)
        self.draws += staying
        drawn = iter(self.draw(die_type, count - staying))
        dice, throws = [], self.throws.setdefault(term.origin.place, [])
        for old in [*lying, *[None] * (count - len(lying))]:
            faces = iter(old.faces if old and old not in self._picked else [next(drawn)])
            dice.append(die := RolledDie(die_type, next(faces)))
            if old in self._picked:
                die.replaced = RolledDie(die_type, old.faces[0])
                die.replaced.kept = False
            throws.append(Throw(die_type, die.face))
            self._throw_of[die] = throws[-1], faces
        return RolledNode(term, sum(die.face for die in dice), operands, dice)

    def roll_another(self, die: RolledDie, face: int | None = None) -> RolledDie:
        throw, faces = self._throw_of[die]
        another = super().roll_another(die, next(faces, face))
        throw.faces.append(another.face)
        self._throw_of[another] = throw, faces
        return another


class Change:
    """Reads one line that changes a result of a `ChangeableRoll`."""

    def __init__(self, last: RollResult, definitions: Definitions, results: Names) -> None:
        """`definitions` and `results` are what the names in the line stand for."""
        self._last, self._definitions, self._present = last, definitions, results
        self._prepared, self._root, _, context = workings_of(last)
        assert isinstance(context, Replay)
        self._lying = context.throws
        self._picked: set[Throw] = set()
        self._source = self._prepared.source
        self._results = {name: context.names[name] for name in self._source.reads}

    def read(self, line: str, game_for: Callable[[Node], str | None]) -> ChangeableRoll:
        """The changed roll, or a `ParseError`. `game_for` names a game for a roll that had none."""
        self._line, game, games = line, self._prepared.game_name, self._prepared.games
        try:
            if (tree := self._changed_tree()).origin.depth > MAX_DEPTH:
                raise messages.too_deep(_END)
            source = self._source._replace(notation=spelling.spell(tree), variable_texts=())
            Length("").add(len(source.notation), 0, 0)
        except Refusal as refusal:  # its span is in no text that was typed
            error = explained(refusal, "", self._definitions)
            raise self._error(error.message, error.hint, error.code) from None
        roll = ChangeableRoll(tree, game or game_for(tree), games)
        roll.source = roll.tree.origin.source = source
        _give_spans(roll.tree, 0)
        roll.is_unchanged = tree is self._root.node and not self._picked
        roll.lying, roll.picked, roll.results = self._lying, self._picked, self._results
        return roll

    def _changed_tree(self) -> Node:
        plain, places = fold(self._line)
        start = re.match(_START, plain)
        assert start
        has_sign = plain[start.end() :].startswith(("+", "-"))
        if not (start["reroll"] or has_sign or start["vs"]) or (start["target"] and start["vs"]):
            raise self._error(f"{quote(self._line)} is no change to the last roll", _EXAMPLES)
        rolled, rolled_target = rolled_sides(self._root)
        roll, target = sides_of(self._root.node)
        written = roll.origin.written  # a game's own roll may have its target as a parameter
        parameter = (written and self._prepared.games[written.game].versus) or ""
        if start["reroll"]:
            self._pick_up(target if start["target"] else roll, places[start.end()])
            return self._root.node
        term, new_target = self._sides_from(places[start.end()])
        if new_target and (start["target"] or start["vs"]):
            raise self._error("a roll has only one target", _EXAMPLES)
        if start["vs"]:
            term, new_target = [], term
        elif not start["target"]:
            roll = self._plus(rolled, term, self._root)
        elif rolled_target:
            target = self._plus(rolled_target, term, rolled_target)
        elif parameter:
            roll = self._read_again(roll, lambda old: old.plus(parameter, term))
        elif (verdict := self._last.verdict) and verdict.target is not None:
            target = self._sum(read_line(to_decimal(verdict.target), Definitions({}))[0], term)
        else:
            raise self._error("the last roll has no target", "give it one, as in vs 15")
        if new_target and parameter:
            roll = self._read_again(roll, lambda old: old.changed(parameter, lambda _: new_target))
        elif new_target:
            target = self._parse(new_target)
        return rewrites.placed_like(nodes.Versus(roll, target), self._root.node) if target else roll

    # Terms

    def _sides_from(self, start: int) -> tuple[list[Token], list[Token]]:
        """The tokens of the rest of the line, before and after any `vs`."""
        text = " " * start + self._line[start:]  # so that an error's span holds
        (tokens, tree), *others = parse_tokens(text, self._definitions)
        source = tree.origin.source
        assert source
        if others or source.name:
            raise self._error("a change is one term, with no name", "join several with +")
        old, reads = self._source, dict(self._source.reads)
        for name, kind in source.reads.items():
            key = self._key_for(name)
            self._results[key], reads[key] = self._present[name], kind
            for token in tokens:
                token.text = key if (token.kind, token.text) == (RESULT, name) else token.text
        comment, has_games = source.comment or old.comment, source.has_games or old.has_games
        self._source = old._replace(comment=comment, has_games=has_games, reads=reads)
        end = next(at for at, token in enumerate(tokens) if token.kind in ("vs", END))
        return tokens[:end], tokens[end + 1 : -1]

    def _key_for(self, name: str) -> str:
        """What to call a named result in the roll, where its name may mean something else."""
        blocks = [node for node in walk(self._root.node) if isinstance(node, nodes.Block)]
        taken = {binding.name for block in blocks for binding in block.bindings}
        taken |= {key for key, old in self._results.items() if old is not self._present[name]}
        taken |= self._present.keys() - {name}
        return next(key for key in keys_for(name) if key not in taken)

    def _parse(self, tokens: Sequence[Token]) -> Node:
        return RollParser([*tokens, _END], Length(""), dict(self._source.reads)).whole()

    def _plus(self, side: RolledNode, term: list[Token], root: RolledNode) -> Node:
        """One side with a signed term added: where its game says, or else to its total."""
        name = side.node.origin.game
        if not (name and (game := self._prepared.games[name]).bonuses):
            return self._sum(side.node, term)
        if (bonus := Judge(game, root.node).bonus_for(root)) is None:
            raise self._error(f"{quote(name)} takes no bonus after this roll", "roll anew")
        return self._read_again(side.node, lambda old: with_bonus(old, bonus, term, Length("")))

    def _sum(self, left: Node, term: list[Token]) -> Node:
        """The tree of `left` followed by a signed term."""
        steps, first = [], self._parse([Token(NUMBER, "0", 0, 0), *term])
        while isinstance(first, nodes.Binary) and kinds.level_of(first) == kinds.SUM:
            steps.append(first)
            first = first.left
        game = left.origin.game
        for step in reversed(steps):
            left = rewrites.placed_like(nodes.Binary(step.operator, left, step.right), step)
            left.origin.game = game
        return left

    def _read_again(self, roll: Node, change: Callable[[GameRoll], GameRoll]) -> Node:
        """A game's own roll, read again with one of its arguments changed."""
        written = roll.origin.written
        assert written
        opener, closer = Token("(", "(", 0, 0), Token(")", ")", 0, 0)
        opener.game = change(written)
        tree = self._parse([opener, *opener.game.tokens, closer])
        if changed := rewrites.with_advantage(tree, written.keep) if written.keep else tree:
            return changed
        raise self._error("the roll would have no one d20 for its advantage", "roll anew")

    # Dice

    def _pick_up(self, side: Node | None, start: int) -> None:
        """Pick up those of a side's dice that the rest of the line names, or else all."""
        terms = [node for node in walk(side) if isinstance(node, nodes.DiceTerm)] if side else []
        places = {term.origin.place for term in terms}
        throws = [each for place in self._lying if place in places for each in self._lying[place]]
        if not throws:
            whose = "the last roll" if side is self._prepared.roll else "the target"
            raise self._error(f"{whose} has no dice of its own to throw again", "roll anew")
        picks, _, comment = self._line[start:].partition("#")
        self._source = self._source._replace(comment=comment.strip() or self._source.comment)
        plain, at = fold(picks)
        for pick in re.finditer(_PICK, plain):
            met = (each for each in throws if each not in self._picked and _meets(each, pick))
            if pick["comparator"] or pick["low"]:
                self._picked.update(met)
            elif first := next(met, None):
                self._picked.add(first)
            else:
                span = start + at[pick.start()], start + at[pick.end()]
                raise _no_such_face(pick, throws, span)
        if not plain.strip():
            self._picked.update(throws)

    def _error(self, message: str, hint: str | None, code: Code = "UNEXPECTED_TOKEN") -> ParseError:
        return ParseError(code, message, hint, 0, len(self._line))


def _meets(throw: Throw, pick: re.Match[str]) -> bool:
    """Whether a die first showed what one word after `reroll` names."""
    face = throw.faces[0]
    if pick["comparator"]:
        return condition_test(pick["comparator"], int(pick["bound"]))(face)
    if pick["low"]:
        low, high = sorted([int(pick["low"]), int(pick["high"])])
        return low <= face <= high
    if pick["sign"]:
        return throw.type.is_fate and face == int(pick["sign"] + "1")
    return face == int(pick["face"]) if pick["face"] else pick[0] in _first_face(throw).split()


def _first_face(throw: Throw) -> str:
    """The face that a die first showed, as a player saw it."""
    return face_text(RolledDie(throw.type, throw.faces[0]))


def _no_such_face(pick: re.Match[str], throws: list[Throw], span: tuple[int, int]) -> ParseError:
    which = "no other die" if any(_meets(throw, pick) for throw in throws) else "no die"
    shown = ", ".join(map(_first_face, throws[:_MOST_FACES_IN_A_HINT]))
    more = " and others" * (len(throws) > _MOST_FACES_IN_A_HINT)
    hint = f"name faces that the dice first showed, which were {visible(shown)}{more}"
    return ParseError("INVALID_FACE", f"{which} shows {quote(pick[0])}", hint, *span)


def _give_spans(node: Node, start: int) -> int:
    """Give a tree the spans of its canonical spelling from `start` on, and return where it ends."""
    end = start
    for item in spelling.layout(node):
        end = end + len(item) if isinstance(item, str) else _give_spans(item, end)
    node.origin.span = start, end
    return end
