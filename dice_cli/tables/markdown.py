"""The tables of a Markdown note, with the headings, captions and ids that name them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

from dice_cli.tables.grids import Line, tables_in
from dice_cli.tables.lists import table_of_list
from dice_cli.tables.table import Table

_INLINE = MarkdownIt("commonmark").enable("strikethrough")
_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")  # most cells have no markup
_MARKUP = re.compile(r"[*_\[`<\\&~]")
_TIMES, _TIMES_SIGN = re.compile(r"(?<=[0-9%)])\*(?=[0-9(]|d[0-9])"), "\ue000"
_BLOCK_ID = re.compile(r"\^[\w-]+")
_LONGEST_CAPTION = 80


def tables_of_note(path: str, text: str) -> list[Table]:
    """Its tables, or if it has none, its lists."""
    blocks = list(_blocks(_BLOCKS.parse(text)))
    wanted = "table" if any(kind == "table" for kind, _ in blocks) else "list"
    tables: list[Table] = []
    heading = ""
    for index, (kind, lines) in enumerate(blocks):
        if kind == "heading":
            heading = lines[0].cells[0]
        elif kind == wanted and lines:
            before, after = (_paragraph(blocks, index + step) for step in (-1, 1))
            if _BLOCK_ID.fullmatch(lines[-1].cells[0]):  # with no blank line, it is read as a row
                after = lines.pop().cells[0]
            names = [_caption(before), heading, after if _BLOCK_ID.fullmatch(after) else ""]
            if kind == "table":
                tables += tables_in(path, lines, names)
            elif lines:
                tables.append(table_of_list(path, [(n, cells[0]) for n, cells in lines], names))
    return tables


def _blocks(tokens: Sequence[Token]) -> Iterator[tuple[str, list[Line]]]:
    """Each heading, paragraph, table and list, as its lines of cells."""
    lines: list[Line] = []
    depth = 0  # of the lists and tables that are open
    for token in tokens:
        kind = token.type.removesuffix("_open").removesuffix("_close").rpartition("_")[2]
        number = token.map[0] + 1 if token.map else 0
        if token.type == "tr_open":
            lines.append(Line(number, []))
        elif token.type == "list_item_open" and depth == 1:
            lines.append(Line(number, [""]))
        elif token.type == "inline" and not depth:
            lines.append(Line(number, [_text_of(token.content)]))
        elif token.type == "inline" and lines:
            lines[-1].cells.append(_text_of(token.content))
        if token.type == "table_open":
            lines = []  # a table inside a list stands for itself
        depth += token.nesting * (kind in ("table", "list"))
        if token.type == "table_close" or (token.nesting < 0 and not depth and lines):
            is_list = kind == "list"
            yield (
                kind,
                [Line(n, [" ".join(cells).strip()]) for n, cells in lines] if is_list else lines,
            )
            lines = []


def _paragraph(blocks: Sequence[tuple[str, list[Line]]], index: int) -> str:
    is_paragraph = 0 <= index < len(blocks) and blocks[index][0] == "paragraph"
    return blocks[index][1][0].cells[0] if is_paragraph else ""


def _caption(paragraph: str) -> str:
    """A short line that is no sentence, without its `Table:`."""
    if len(paragraph) > _LONGEST_CAPTION or paragraph.endswith(".") or paragraph.startswith("^"):
        return ""
    return re.sub(r"(?i)^table\s*[-–—:]\s*", "", paragraph).removesuffix(":")


def _text_of(markdown: str) -> str:
    """Emphasis and links as their text. The stars of `2d6*10 or 3d6*10` are no emphasis."""
    if not _MARKUP.search(markdown):
        return " ".join(markdown.split())
    texts = []
    for token in _INLINE.parseInline(_TIMES.sub(_TIMES_SIGN, markdown))[0].children or ():
        if token.type == "code_inline" and token.content.startswith("dice:"):  # Obsidian's roller
            inside = token.content.removeprefix("dice:").strip()
            texts.append(inside if inside.startswith("[[") else f"[[{inside}]]")
        elif token.type in ("html_inline", "softbreak", "hardbreak"):
            is_tag = re.fullmatch(r"(?i)</?(b|i|em|strong|u|span|a|sup|sub)\b.*", token.content)
            texts.append(
                "" if is_tag else " " if token.content[:3] in ("<br", "") else token.content
            )
        else:
            texts.append(token.content)
    return " ".join("".join(texts).replace(_TIMES_SIGN, "*").split())
