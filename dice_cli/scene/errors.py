"""The errors for lines that a scene cannot run. One with no span is about its whole line."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from dice_cli.core import ParseError, RollError, plural, quote, visible
from dice_cli.core.diagnostics.messages import A_CHANGE
from dice_cli.core.errors import Code, UnfinishedError
from dice_cli.core.evaluate.replay import RecordedDie, Side
from dice_cli.core.evaluate.rolled import RolledDie
from dice_cli.core.games.game import RerollRule
from dice_cli.core.parse.picks import Pick
from dice_cli.core.results.breakdown import face_text
from dice_cli.core.tokens import Token

_EXAMPLES = "type one such as +2, vs 3, reroll, reroll 1 3, reroll <5 or target +2"
_MOST_FACES_IN_A_HINT = 20
_LONGEST_GUESSED = 80  # letters of a name


class CommandError(ParseError):
    """A line of a scene that cannot be run. It has changed nothing."""


class _Unfinished(CommandError, UnfinishedError):
    pass


def _error(
    message: str, hint: str, code: Code = "UNEXPECTED_TOKEN", *, is_unfinished: bool = False
) -> CommandError:
    return (_Unfinished if is_unfinished else CommandError)(code, message, hint)


def moved(error: RollError, start: int | None) -> RollError:
    """An error in a part of a line that has this `start`, or with None in no text of the line."""
    span = (0, 0) if start is None else (start + error.start, start + error.end)
    return type(error)(error.code, error.message, error.hint, *span)


def only_in_a_scene(word: Token) -> CommandError:
    message = f"{quote(word.text)} is not notation, and nothing has that name"
    return _error(message, A_CHANGE).at(word.span)


def no_change(line: str, *, is_unfinished: bool) -> CommandError:
    message = f"{quote(line)} is no change to the last roll"
    return _error(message, _EXAMPLES, is_unfinished=is_unfinished)


def has_no_odds() -> CommandError:
    return _error("this line has no odds", "only a roll, a change or a table has them")


def no_options() -> CommandError:
    hint = "leave them out, since only the program that runs this scene can give them"
    return _error("a piped line takes no options", hint)


def no_roll_yet(*, is_plain_word: bool) -> CommandError:
    code: Code = "UNEXPECTED_TOKEN" if is_plain_word else "CHANGE_REFUSED"
    return CommandError(code, "there is no roll to change yet", "roll first, as in 4dF+2")


def after_a_table() -> CommandError:
    hint = "roll on it anew, or name an older roll, as in +2 for Ann"
    return CommandError("CHANGE_REFUSED", "a table's result cannot be changed", hint)


def hides_a_command(name: str) -> CommandError:
    message = f"{quote(name)} is a word of the scene, so it cannot be a name"
    return CommandError("CHANGE_REFUSED", message, f"choose another, such as my_{visible(name)}")


def replaces_a_roll(name: str, terms: str) -> CommandError:
    message = f"this would replace the roll of {quote(name)}, and lose its dice"
    hint = f"to add to it, type {visible(terms)} for {visible(name)}"
    return CommandError("CHANGE_REFUSED", message, hint)


def too_many_picks(most: int) -> CommandError:
    message = f"a reroll takes at most {most} words"
    return CommandError("CHANGE_REFUSED", message, "name a range of faces, as in reroll <5")


def ambiguous_face(pick: Pick, kinds: Sequence[str]) -> CommandError:
    """The error for a face that unlike dice show. `kinds` are the words that tell them apart."""
    hint = "say which, as in " + " or ".join(
        visible(f"reroll {each} {pick.text}") for each in kinds
    )
    return CommandError("CHANGE_REFUSED", f"unlike dice show {quote(pick.text)}", hint, *pick.span)


def no_roll_for_odds() -> CommandError:
    return _error("there is no roll to tell the odds of yet", "name one, as in odds 2d6")


def nothing_to_undo(most: int | None) -> CommandError:
    """The error for an `undo` at the start of a scene, or past the `most` lines that are kept."""
    hint = f"it goes back at most {most} lines" if most else "roll first, as in 4dF+2"
    return _error("there is nothing to undo", hint)


def changed_since(name: str) -> CommandError:
    message = f"someone else has changed {quote(name)} since, so that line cannot be undone"
    return CommandError("CHANGE_REFUSED", message, "set it by hand, or let them undo first")


def no_such_name(name: str, names: Iterable[str], span: tuple[int, int]) -> CommandError:
    error = unknown("roll", name, names, "name a roll first, as in Zird: 4dF+3")
    return _error(error.message, error.hint or "", error.code, is_unfinished=not name).at(span)


def unknown(kind: str, name: str, names: Iterable[str], advice: str) -> CommandError:
    """The error for a name that none of some things has. Its hint is the closest, or the advice."""
    close = get_close_matches(name[:_LONGEST_GUESSED], names, 1)
    hint = f"did you mean {visible(close[0])}?" if close else advice
    return CommandError("UNDEFINED_VARIABLE", f"no {kind} is named {quote(name)}", hint)


def needs_a_campaign() -> CommandError:
    hint = "give --campaign FILE to keep it, or type it at the prompt or in a --scene"
    return refused("this change would be lost as soon as it was made", hint)


def refused(message: str, hint: str) -> CommandError:
    return CommandError("CHANGE_REFUSED", message, hint)


def bad_entry(message: str, hint: str, *, is_unfinished: bool = False) -> CommandError:
    return _error(message, hint, "INVALID_ENTRY", is_unfinished=is_unfinished)


def malformed(word: str, example: str, *, is_unfinished: bool = False) -> CommandError:
    message = f"this {quote(word)} cannot be read"
    return _error(message, f"type it as in {example}", is_unfinished=is_unfinished)


def too_many_entries(most: int, characters: int) -> CommandError:
    message = (
        f"sheets hold at most {most:,} entries, and with the variables {characters:,} characters"
    )
    return CommandError("TOO_MANY_NAMES", message, "forget a sheet that is no longer in play")


def too_many_names(most: int) -> CommandError:
    message = f"a line names at most {most:,} rolls, and a scene holds as many variables"
    return CommandError(
        "TOO_MANY_NAMES", message, "use one of the names again, or start a new scene"
    )


def defined_by_itself(name: str, notation: str) -> CommandError:
    message = f"{quote(name)} is a result, and = would define it by itself"
    hint = f"a result is named with a colon: {visible(name)}: {visible(notation)}"
    return CommandError("RECURSIVE_VARIABLE", message, hint)


def no_longer_a_pool(name: str) -> CommandError:
    message = f"the last roll reads the dice of {quote(name)}, which would then be only a total"
    return CommandError("INVALID_MODIFIER_TARGET", message, "change the last roll itself")


def two_targets() -> CommandError:
    return _error("a roll has only one target", _EXAMPLES)


def several_terms() -> CommandError:
    return _error("a change is one term, with no name", "join several with +")


def no_target() -> CommandError:
    return _error("the last roll has no target", "give it one, as in vs 15")


def no_bonus(game: str) -> CommandError:
    return CommandError(
        "CHANGE_REFUSED", f"{quote(game)} takes no bonus after this roll", "roll anew"
    )


def no_dice(side: Side) -> CommandError:
    whose = "the last roll" if side == "roll" else "the target"
    return _error(f"{whose} has no dice of its own to reroll", "roll anew")


def no_such_face(pick: Pick, counted: Sequence[RecordedDie]) -> CommandError:
    """The error for a face that no die shows, or that is named more often than it shows."""
    which = (
        "no other die" if any(pick.meets(kind, faces[0]) for kind, faces in counted) else "no die"
    )
    hint = f"name faces that the dice first showed, which were {_first_faces(counted)}"
    return CommandError("INVALID_FACE", f"{which} shows {quote(pick.text)}", hint, *pick.span)


# A game's own rerolls


def not_this_game(word: str, games: Sequence[str], plain: str) -> CommandError:
    """The error for a word of other `games` than the roll's. A `plain` change would do."""
    message = (
        f"{quote(word)} is a word of {' or '.join(map(quote, games))}, and this is no such roll"
    )
    return CommandError("CHANGE_REFUSED", message, f"type a plain change, such as {plain}")


def buys_no_reroll(word: str) -> CommandError:
    return CommandError("CHANGE_REFUSED", f"{quote(word)} buys no reroll", f"type {word} alone")


def used_up(rule: RerollRule, times: int) -> CommandError:
    how_often = "once" if times == 1 else f"{times:,} times"
    return _refused(rule, f"may be used {how_often} for one roll, and it has been")


def forbidden(rule: RerollRule, condition: str) -> CommandError:
    """The error for a reroll whose `unless` holds. A game with no reason has that cited."""
    return _refused(
        rule,
        "cannot be used on this roll" + ("" if rule.reason else f", since {visible(condition)}"),
    )


def whole_roll_only(rule: RerollRule) -> CommandError:
    return _refused(rule, "takes no faces, and only a number as a bonus")


def nothing_to_reroll(rule: RerollRule) -> CommandError:
    return _refused(rule, "finds no die here that it may reroll")


def too_many_named(rule: RerollRule, named: int) -> CommandError:
    most = plural(rule.most or 0, "die", "dice")
    return _refused(rule, f"rerolls at most {most}, and {named:,} are named")


def locked(rule: RerollRule, pick: Pick) -> CommandError:
    return _refused(rule, f"may not reroll a die that shows {quote(pick.text)} here").at(pick.span)


def _refused(rule: RerollRule, problem: str) -> CommandError:
    """The error for a reroll that its game forbids, with the game's reason if its file has one."""
    reason = f": {visible(rule.reason)}" if rule.reason else ""
    hint = "the dice stay as they are; undo takes back an earlier line"
    return CommandError("CHANGE_REFUSED", f"{quote(rule.word)} {problem}{reason}", hint)


def _first_faces(counted: Sequence[RecordedDie]) -> str:
    shown = [RolledDie(kind, faces[0]) for kind, faces in counted[:_MOST_FACES_IN_A_HINT]]
    return visible(", ".join(map(face_text, shown))) + " and others" * (len(counted) > len(shown))
