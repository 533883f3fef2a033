"""Rolling a line of notation, and printing its results."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from dice_cli.cli.session import Session
from dice_cli.core import EvaluationError
from dice_cli.core.notes.notes import Note
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.result import RollResult
from dice_cli.formatter import plain


def roll_line(session: Session, line: str, words: Sequence[str]) -> list[Note]:
    """Roll a line, print its results, and return the notes on it."""
    is_kept = not (words or session.memory)  # at the prompt, a name may change its kind
    rolls = _read_piped(session, line) if is_kept else session.read(line, words, {})
    if session.memory:
        from dice_cli.core.rolling.changes import ChangeableRoll

        rolls = [ChangeableRoll(each.tree, each.game_name, each.games) for each in rolls]
    roll(session, rolls, uses_all_faces=bool(words) and not session.memory)
    return [] if session.options.quiet else [note for each in rolls for note in each.notes]


@lru_cache(8)  # a script often pipes the same few lines again and again
def _read_piped(session: Session, line: str) -> list[PreparedRoll]:
    return session.read(line, (), {})


def roll(session: Session, rolls: list[PreparedRoll], uses_all_faces: bool = False) -> None:
    show, log = formatter(session), session.logger()
    reported: set[tuple[str, int, int]] = set()

    def turn(is_last: bool) -> bool:
        names = dict(session.results)
        shown: list[tuple[RollResult, str]] = []
        for place, prepared in enumerate(rolls):
            try:
                result = RollResult(prepared, session.rng, session.limits, names)
                if is_last and uses_all_faces and prepared is rolls[-1] and not reported:
                    session.check_faces_used(prepared.source.notation)
                shown.append((result, show(result)))  # a user's game may fail only now
            except EvaluationError as error:
                kind = error.code, place, error.start
                session.fail(error, prepared.source.notation, is_news=kind not in reported)
                reported.add(kind)
            else:
                if not session.options.sort:
                    session.answer(shown[-1][1])
                if log:
                    log(result.rendered)
        if session.options.sort:
            for _, text in sorted(shown, key=lambda each: -each[0].total):
                session.answer(text)
        if session.memory and is_last:
            session.memory.keep([each for each, _ in shown], not session.definitions.has("last"))
        return bool(shown)

    session.repeat(turn)


def formatter(session: Session) -> Callable[[RollResult], str]:
    if session.options.json:
        return lambda result: plain.json_line(result.to_dict())
    if not session.shows_dice:
        return partial(plain.total_line, with_detail=session.out.is_terminal)
    if not (screen := session.out.screen).styled:
        return lambda result: result.rendered + "\n"
    from dice_cli.formatter.roll_view import draw_roll

    return lambda result: draw_roll(result, screen)
