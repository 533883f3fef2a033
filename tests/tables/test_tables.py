"""Tables as people keep them."""

import csv
import io
import tempfile
from itertools import accumulate
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dice_cli.tables.files import read_tables
from dice_cli.tables.finder import TableFinder
from dice_cli.tables.table import TableError
from tests.support.files import AS_SAVED


def markdown(rows):
    header, *rest = ["| " + " | ".join(row) + " |" for row in rows]
    return "\n".join([header, "|" + "-|" * len(rows[0]), *rest])


def sheet(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def side_by_side(die, rows):
    half = (len(rows) + 1) // 2
    pairs = zip(rows[:half], [*rows[half:], ["", ""]], strict=False)
    return markdown([[die, "Find", "", ""], *([*left, *right] for left, right in pairs)])


FORMS = {
    "plain.md": lambda die, rows: markdown([[die, "Find"], *rows]),
    "no die.md": lambda die, rows: markdown([["Roll", "Find"], *rows]),
    "bold.md": lambda die, rows: markdown(
        [["", ""], [f"**{die}**", "**Find**"], *([f"**{a}**", f"*{b}*"] for a, b in rows), ["", ""]]
    ),
    "columns.md": side_by_side,
    "result first.md": lambda die, rows: markdown([["Find", die], *(row[::-1] for row in rows)]),
    "bullets.md": lambda die, rows: "# Finds\n\n" + "\n".join(f"- {a}: {b}" for a, b in rows),
    "comma.csv": lambda die, rows: sheet([["Finds", ""], [die, "Find"], *rows]),
    "semicolon.csv": lambda die, rows: sheet(rows, ";"),
    "tab.tsv": lambda die, rows: sheet([[die, "Find"], *rows], "\t"),
    "list.txt": lambda die, rows: "\n\n".join(f"{a}  {b}" for a, b in rows),
    "titled.txt": lambda die, rows: f"{die} Finds\n" + "\n".join(f"{a}. {b}" for a, b in rows),
}


def read(name, content):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_tables(str(path))


def texts(table, totals):
    assert table.fault is None
    return [table.row_for(total).text for total in totals]


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=settings().max_examples // 5)
@given(
    widths=st.lists(st.integers(1, 9), min_size=2, max_size=12),
    dash=st.sampled_from(["-", "–", " - ", " to "]),
    words=st.lists(
        st.sampled_from(["Rope, 50 ft", "Épée", "a; b", "3 rats", 'the "key"']),
        min_size=12,
        max_size=12,
    ),
)
def test_every_form_gives_the_same_row_for_each_total(form, widths, dash, words):
    highs = list(accumulate(widths))
    rows = [
        [f"{high - width + 1:02}{dash}{high}" if width > 1 else str(high), word]
        for width, high, word in zip(widths, highs, words, strict=False)
    ]
    (table,) = read(form, FORMS[form](f"d{highs[-1]}", rows))
    expected = [word for width, word in zip(widths, words, strict=False) for _ in range(width)]
    assert (table.die, table.flaws()) == (f"d{highs[-1]}", None)
    assert texts(table, range(1, highs[-1] + 1)) == expected


@pytest.mark.parametrize("saved", [*AS_SAVED, "Windows-1252"])
@pytest.mark.parametrize("form", ["plain.md", "semicolon.csv", "list.txt"])
def test_a_file_reads_the_same_however_it_was_saved(form, saved):
    text = FORMS[form]("d6", [["1–3", "Épée"], ["4–6", "Écu à 5 €"]]).replace("\r\n", "\n")
    (table,) = read(form, AS_SAVED[saved](text) if saved in AS_SAVED else text.encode("cp1252"))
    assert texts(table, [3, 4]) == ["Épée", "Écu à 5 €"]


@pytest.mark.parametrize(
    ("ranges", "die", "totals"),
    [
        (["00-49", "50-99"], "d%", {100: "0", 49: "0", 50: "1"}),
        (["01-99", "00"], "d%", {99: "0", 100: "1"}),
        (["2 or less", "3-11", "12 or more"], "Roll", {-5: "0", 11: "1", 40: "2"}),
        (["11-36", "41-66"], "Roll", {36: "0", 41: "1"}),
        (["1, 3", "2, 4"], "d4", {3: "0", 4: "1", 9: "1", 0: "0"}),
        (["−4 to -1", "0-4"], "4dF", {-1: "0", 0: "1"}),
    ],
)
def test_ranges_as_books_write_them(ranges, die, totals):
    (table,) = read(
        "t.md", markdown([[die, "X"], *([cell, str(n)] for n, cell in enumerate(ranges))])
    )
    assert (texts(table, totals), table.flaws()) == (list(totals.values()), None)
    assert table.own_roll


@pytest.mark.parametrize(
    ("ranges", "flaw", "refused"),
    [
        (["1-2", "5-6"], "no row for 3 to 4", [3, 4]),
        (["1-4", "4-6"], "two rows for 4", [4]),
        (["1-6", "2", "3"], "two rows for 2", [2, 3]),
        (["1-2", "3-5"], "no row for 6", [6]),
    ],
)
def test_no_row_is_guessed_for_a_gap_or_an_overlap(ranges, flaw, refused):
    (table,) = read("t.md", markdown([["d6", "X"], *([cell, cell] for cell in ranges)]))
    assert flaw in table.flaws()
    for total in range(1, 7):
        if total in refused:
            with pytest.raises(TableError):
                table.row_for(total)
        else:
            assert table.row_for(total)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.csv", "d6,X\n3-Jan,a\n4-6,b\n", "line 2: '3-Jan' is no range"),
        ("t.csv", "Roll,X\n3-5,a\n6-9,b\n", "die of this table cannot be told"),
        ("t.md", "|d20 + level|X|\n|-|-|\n|1-20|a|", "die of this table cannot be told"),
        ("t.md", "|Item|Cost|\n|-|-|\n|Rope|1|\n|Lamp|2|", "die of this table cannot be told"),
        ("t.md", "|d6|Night|X|\n|-|-|-|\n|1-3|1|a|\n|4-6|2-6|b|", "several columns of ranges"),
        ("t.txt", "1-3 Rain that\ngoes on\n4-5 Sun\n6 Hail", "line 2: this line has no range"),
        ("t.md", "Only words.", "no table"),
        ("t.txt", "\0\1\2\0\0\0\0\0\0", "not text"),
    ],
)
def test_a_table_that_cannot_be_read_gives_its_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(TableError, match=cause) as caught:
        TableFinder(str(tmp_path / name)).first().own_roll  # noqa: B018
    assert name in caught.value.message


def test_numbers_among_the_results_and_tables_side_by_side():
    (table,) = read("t.md", "|d2|Count|Foe|\n|-|-|-|\n|1|3|Rats|\n|2|4|2d6*10 or 1d4*2 *bats*|")
    assert texts(table, [1, 2]) == ["3 | Rats", "4 | 2d6*10 or 1d4*2 bats"]
    names, jobs = read("t.md", "|d2|Name|d2|Job|\n|-|-|-|-|\n|1|Ann|1|Smith|\n|2|Bo|2|Cook|")
    assert (names.name, texts(names, [2]), jobs.name, texts(jobs, [2])) == (
        "Name",
        ["Bo"],
        "Job",
        ["Cook"],
    )


def test_a_link_stays_within_the_first_tables_folder(run, folder):
    (folder / "world" / "deep").mkdir(parents=True)
    for path in ("secret.md", "world/deep/gems.md"):
        (folder / path).write_text("# X\n|d1|X|\n|-|-|\n|1|found|")
    for link, output in (("gems", "found\n"), ("../secret", "")):
        (folder / "world" / "t.txt").write_text(f"[[{link}#X]]")
        assert run("--table", "world/t.txt").stdout == output


def test_a_result_that_sets_off_too_many_rolls_is_refused(run, folder):
    tables = [f"# t{n}.\n\n|d1|X|\n|-|-|\n|1|{f'[[#t{n + 1}.]]' * 9}|\n" for n in range(9)]
    (folder / "t.md").write_text("\n".join([*tables, "# t9.\n\n|d1|X|\n|-|-|\n|1|end|"]))
    done = run("--table", "t.md#t0.")
    assert (done.stdout, "more than 1,000 rolls" in done.stderr) == ("", True)
