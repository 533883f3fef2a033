"""Lines of styled text that wrap only at the places which are marked in them."""

from collections.abc import Iterable, Iterator, Sequence

from rich.text import Text

from dice_cli.formatter.painter import UNLIMITED, paint
from dice_cli.formatter.screen import Screen

INDENT = "  "
# Places at which a line may wrap, known by their identity. Where it does not, they are their text.
# It wraps at the first two, which start a new section, rather than at the others.
WIDE_BREAK, ROW_BREAK, BREAK, JOINT = Text("  "), Text(" "), Text(" "), Text("")
TIE = Text(" ")  # it wraps here only if the words so tied are too long for any line


def fits(line: Sequence[Text], screen: Screen) -> bool:
    """Whether a line of texts and breaks needs no wrapping."""
    return "\n" not in _wrapped(line, screen.width or UNLIMITED).plain


def draw_lines(lines: Iterable[Sequence[Text]], screen: Screen) -> str:
    """Draw lines of texts and breaks to fit the screen."""
    return paint(
        Text("\n").join(_wrapped(line, screen.width or UNLIMITED) for line in lines), screen
    )


def words(text: str, style: str) -> Iterator[Text]:
    """Yield the words of a text, with breaks between them."""
    for index, word in enumerate(text.split(" ")):
        yield from (BREAK, Text(word, style)) if index else (Text(word, style),)


def _tied(section: list[tuple[Text, Text]], room: int) -> Iterator[tuple[Text, Text]]:
    """Yield a section's words, with each run of tied ones as one word if that fits the room."""
    runs: list[list[tuple[Text, Text]]] = []
    for space, word in section:
        if space is not TIE:
            runs.append([])
        runs[-1].append((space, word))
    for run in runs:
        if len(run) > 1 and (joined := TIE.join(word for _, word in run)).cell_len <= room:
            yield run[0][0], joined
        else:
            yield from run


def _wrapped(texts: Sequence[Text], width: int) -> Text:
    """Join texts into lines of at most that width, which end only at the breaks."""
    word = Text()
    sections = [[(JOINT, word)]]  # of words, each with the break before it
    for text in texts:
        if text is WIDE_BREAK or text is ROW_BREAK:
            sections.append([(text, word := Text())])
        elif text is not BREAK and text is not JOINT and text is not TIE:
            word.append_text(text)
        elif word and not word.plain.endswith("("):
            sections[-1].append((text, word := Text()))
    wrapped, used = Text(), 0
    for section in (list(_tied(each, width - len(INDENT))) for each in sections):
        whole = sum(len(space) + word.cell_len for space, word in section)
        for index, (space, word) in enumerate(section):
            stays_together = not index and whole <= width - len(INDENT)
            if used and used + (whole if stays_together else len(space) + word.cell_len) > width:
                space, used = Text(f"\n{INDENT}"), -len("\n")
            wrapped.append_text(space + word)
            used += len(space) + word.cell_len
    return wrapped
