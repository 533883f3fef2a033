"""Rolling a line of notation, and printing its results."""

from collections.abc import Callable, Sequence
from functools import partial

from dice_cli.cli.session import Memory, Session
from dice_cli.core.errors import EvaluationError
from dice_cli.core.notes.notes import Note
from dice_cli.core.rolling.prepared import PreparedRoll
from dice_cli.core.rolling.result import RollResult, workings_of
from dice_cli.core.syntax.queries import result_kind, walk
from dice_cli.formatter import plain

_REMEMBERED_LINES = 32
_MOST_REMEMBERED_NODES = 200  # of one line


def roll_line(session: Session, line: str, words: Sequence[str]) -> list[Note]:
    """Roll a line, print its results, and return the notes on it."""
    rolls = session.remembered.get(line) or _read_and_remember(session, line, words)
    if session.memory:
        from dice_cli.core.rolling.changes import ChangeableRoll

        rolls = [
            ChangeableRoll(each.tree, each.game_name, each.games, each.source) for each in rolls
        ]
    roll(session, rolls, uses_all_faces=bool(words) and not session.memory)
    return [] if session.options.quiet else [note for each in rolls for note in each.notes]


def _read_and_remember(session: Session, line: str, words: Sequence[str]) -> list[PreparedRoll]:
    rolls = session.read(line, words, {})
    nodes = sum(1 for each in rolls for _ in walk(each.tree))
    if nodes <= _MOST_REMEMBERED_NODES and not session.memory:  # there, a name may change its kind
        if len(session.remembered) >= _REMEMBERED_LINES:
            session.remembered.clear()
        session.remembered[line] = rolls
    return rolls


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
                    session.check_faces_used(prepared.notation)
                shown.append((result, show(result)))  # a user's game may fail only now
            except EvaluationError as error:
                kind = error.code, place, error.start
                session.fail(error, prepared.notation, is_news=kind not in reported)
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
            _remember(session, session.memory, [result for result, _ in shown])
        return bool(shown)

    session.repeat(turn)


def _remember(session: Session, memory: Memory, results: list[RollResult]) -> None:
    """Keep named results for later lines of the prompt, and the latest result as `last`."""
    last = None if session.definitions.has("last") else "last"
    for result in results:
        workings = workings_of(result)
        source = workings.prepared.source
        kind = result_kind(workings.prepared.tree, source.reads)
        for name in filter(None, (source.name, last)):
            memory.results[name], memory.kinds[name] = workings.root, kind
        memory.last = result


def formatter(session: Session) -> Callable[[RollResult], str]:
    if session.options.json:
        return lambda result: plain.json_line(result.to_dict())
    if not session.shows_dice:
        return partial(plain.total_line, with_detail=session.out.is_terminal)
    if not (screen := session.out.screen).styled:
        return lambda result: result.rendered + "\n"
    from dice_cli.formatter.roll_view import draw_roll

    return lambda result: draw_roll(result, screen)
