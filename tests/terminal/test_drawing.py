"""What a person sees, read back from the cells of a terminal."""

import json
import re

import pytest

from dice_cli.core.games.catalog import BUILT_IN, GAMES
from tests.support.command import ROLL

BOTH = pytest.mark.parametrize("env", [{}, {"NO_COLOR": "1"}], ids=["colour", "NO_COLOR"])

WIDTHS = pytest.mark.parametrize("columns", [80, 50])


@pytest.fixture
def show(terminal):
    return lambda *arguments, **options: terminal(ROLL, *arguments, **options).finish()


@BOTH
def test_a_dropped_die_is_struck_with_its_sign(show, env):
    seen = show("-v", "--faces", "-1,0,1,1", "4dFkh2", env=env)
    cells = seen.cells("-1  0 +1 +1")
    assert "".join(".x"[cell.strikethrough] for cell in cells) == "xx..x......"
    assert "".join(".x"[cell.reverse] for cell in cells) == "......xx.xx"
    (total,) = seen.cells("2", after="=")
    assert (total.bold, total.reverse) == (True, True)
    assert seen.lines[0].endswith("Fair")


@BOTH
def test_a_chain_has_one_highlight_and_a_dropped_link_its_own_mark(show, env):
    seen = show("-v", "--faces", "6,4,6,3", "2d6!kh3", env=env)
    *chain, dropped = seen.cells("6→6→3")
    (plain,) = seen.cells("4", after=",")
    assert {(cell.underscore, cell.bold, cell.fg) for cell in chain} == {(True, True, chain[0].fg)}
    assert (chain[0].fg == "default") == bool(env)
    assert (dropped.strikethrough, plain.underscore, plain.bold) == (True, False, False)


@pytest.mark.parametrize(
    ("faces", "notation", "line"),
    [
        ("6,6,3", "1d6!!", "1d6!! [15 (6→6→3)] = 15"),
        ("6,2,6,1", "2d6!psa", "2d6!ps [6→5→0, 2] = 13"),
        ("20,1", "d20 vs d20", "Success by 19 1d20 [20▴] = 20 vs 1d20 [1▾] = 1"),
        ("20,1", "2d20", "2d20 [20, 1] = 21"),
        ("1,-1", "2dFcs", "2dFcs +1▴ -1 = 0 Mediocre"),
        ("-1,-1,-1,-1", "4dF", "4dF -1 -1 -1 -1 ★★ = -4 Horrifying"),
        ("7,3,1,10", "4d10>=6f1", "4d10>=6f=1 [7✓, 3, 1✗, 10✓] = 1"),
        (
            "2,3",
            "2d6min3[fire]-1[ice] # hot",
            "2d6min3 [3 (2), 3] fire - 1 ice = 5 fire 6 # hot",
        ),
        ("1,1,0,1", "4dF+2 vs 3", "Succeed +2 shifts 4dF +1 +1 0 +1 + 2 = 5 Superb vs 3 Good"),
        ("5,2", "{1d6,1d6}>=4", "{1d6 [5]✓, 1d6 [2]}>=4 = 1"),
    ],
)
def test_no_meaning_rests_on_colour(show, faces, notation, line):
    assert " ".join(show("--faces", faces, notation, env={"NO_COLOR": "1"}).text.split()) == line


def test_a_dropped_member_is_struck_whole(show):
    seen = show("--faces", "3,2", "{1d8!,1d6!}kh1")
    assert all(cell.strikethrough for cell in seen.cells("1d6!") + seen.cells("[2]"))
    assert not any(cell.strikethrough for cell in seen.cells("1d8! [3]"))


def test_a_large_pool_is_shortened_and_wraps_between_dice(show):
    seen = show("-v", "--seed", "1", "3000d6!!", columns=40)
    assert "2,940 more]" in seen.text
    assert len(seen.lines) < 14
    assert all(line.count("(") == line.count(")") for line in seen.lines)
    assert all(line.startswith("  ") for line in seen.lines[1:])


@pytest.mark.parametrize(
    ("options", "env", "text"),
    [
        (["--color", "never", "-v"], {}, "2d1kh1[1, ~~1~~] = 1"),
        (["-v"], {"TERM": "dumb"}, "2d1kh1[1, ~~1~~] = 1"),
        ([], {}, "1"),
    ],
)
def test_without_styling_there_is_no_escape(show, options, env, text):
    assert show(*options, "2d1kh1", env=env).raw == f"{text}\r\n".encode()


@pytest.mark.parametrize(
    "notation", ["２d６[火] + &", "1+" * 150 + "&" + "+1" * 150, "1[\x1b\t] + &"]
)
def test_an_error_is_underlined_where_it_stands(show, notation):
    seen = show(notation, columns=70)
    row = next(row for row, line in enumerate(seen.lines) if line.strip() == "^")
    assert seen.screen.buffer[row - 1][seen.lines[row].index("^")].data == "&"
    assert seen.lines[row - 2].startswith("error:")
    assert seen.status == 1


NASTY = "/b :fire: \x1b0;x\x07 \x9b2J \u202e \x7f"


@pytest.mark.parametrize(
    "options", ["-v", "-v --color always", "--json", "--odds", "--odds --color always"]
)
@pytest.mark.parametrize("form", ["1d6[{0}] # {0}", "1d6[{0}]kh1", "@{{{0}}}", "(1d6[{0}]+1d6)d66"])
def test_users_text_stays_text(run, options, form):
    done = run(*options.split(), form.format(NASTY))
    output = re.sub(r"\x1b\[[0-9;]*m", "", done.stdout + done.stderr)
    assert "/b :fire:" in output
    assert output.replace("\n", "").isprintable()


@pytest.mark.parametrize("columns", [1, 5, 12])
@pytest.mark.parametrize(
    "arguments", ["-v 9d6![fire] vs 3", "--odds 2d6! 4dF vs 1", "2d6+&", "--help"]
)
def test_a_very_narrow_terminal(show, arguments, columns):
    assert show(*arguments.split(), columns=columns).status == int("&" in arguments)


@pytest.mark.parametrize("columns", [40, 80, 160])
@pytest.mark.parametrize(
    "notation", ["4dF+2 vs 3", "2d6!", "100d6", "2d6! 1d12! 3d4", "1d100**1d20", "1d20/3"]
)
def test_a_chart_fits_the_terminal_and_its_chances_add_up(show, notation, columns):
    seen = show("--odds", notation, columns=columns, env={"LINES": "30"})
    assert seen.widest_line <= columns
    heading = next(row for row, line in enumerate(seen.lines) if "chance" in line)
    rows = "\n".join(seen.lines[heading + 1 :]).split("\n\n")[0].splitlines()
    assert 9 <= len(rows) <= 31
    chances = [row.split()[1].strip("<%").replace("-", "0") for row in rows]
    assert sum(map(float, chances)) == pytest.approx(100, abs=0.2)
    assert seen.text.count("at least") == (3 if "3d4" in notation else 1)
    assert "█" in seen.text


def test_piped_odds_are_a_plain_table_led_by_the_outcomes(run):
    assert run("--odds", "2d2>=2 vs 1").stdout == (
        "2d2>=2 vs 1\n"
        "Failure 25.00%\n"
        "Success 75.00%\n"
        "mean 1   std dev 0.7071   median 1   range 0 to 2\n"
        "\n"
        "successes  chance at least\n"
        "        0  25.00%     100%\n"
        "        1  50.00%   75.00%\n"
        "        2  25.00%   25.00%\n"
    )


def test_an_estimate_says_so(run):
    arguments = "--trials", "1000", "--seed", "1", "2d6"
    assert "an estimate, simulated from 1,000 trials; standard error" in run(*arguments).stdout
    assert json.loads(run("--json", *arguments).stdout)["method"] == "simulated"


def test_huge_totals_that_differ_little_get_labels_that_differ(run):
    rows = run("--odds", "10**20+1d2/2").stdout.splitlines()[-2:]
    assert [row.split()[0] for row in rows] == [f"{10**20}.5", str(10**20 + 1)]


def test_a_block_is_told_as_a_story(show):
    seen = show("--faces", "4,2,4,3", "(p: 3d6, if width(p) > 2 then 9 else p kh1 + d4)")
    assert [" ".join(line.split()) for line in seen.lines] == [
        "p: 3d6 [4, 2, 4] = 10",
        "if width(p) [4, 2, 4] > 2 ✗ then … else p kh1 [4, 2, 4] + 1d4 [3] = 7",
    ]
    assert [cell.reverse for cell in seen.cells("4, 2, 4", after="width")][::3] == [
        True,
        False,
        True,
    ]


def test_a_terminal_without_utf_8_gets_plain_marks(show):
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    seen = show("--faces", "6,3,1,1,1,1", "d6!+4dF", env=env)
    assert " ".join(seen.text.split()) == "1d6! [6->3] + 4dF +1 +1 +1 +1 (best) = 13"


@pytest.mark.parametrize("game", GAMES)
def test_every_game_fits_40_columns_and_shows_no_if(show, game):
    seen = show("-v", "--seed", "1", *BUILT_IN[game].example.split(), columns=40)
    assert seen.widest_line <= 40
    assert not re.search(r"\b(if|then|also)\b", seen.text)


def test_the_cells_of_a_grid_are_shaded(show):
    seen = show("--odds", "--set", "a=1..2", "--set", "b=19..20", "d20*a vs b")
    assert len({seen.cells(text)[0].bg for text in ("10%", "55%")} - {"default"}) == 2


@pytest.mark.parametrize(
    ("faces", "line", "drawn"),
    [
        ("7", "d20+2[stunt]", "1d20 [7] + 2 stunt = 9"),
        ("7,1", "Red: savage d8+3", "Raise Red savage: (Trait d8 [7], Wild d6 [1]) + 3 = 10 vs 4"),
        ("6,2", "savage d6 wild=0", "Raise savage: [8 (6→2)] = 8 vs 4"),
        ("9,20", "coc 60", "Hard Success 31 under coc: tens [20], units [9] = 29 vs 60"),
        ("9,4", "attack 7 9 d6", "Hit 4 damage attack: 1d20 [9] + 7 = 16 vs 9, 1d6 [4]"),
        ("3", "a: d6, b: 1, a vs b", "a: 1d6 [3] = 3 b: 1 Success by 2 a: 3 vs b: 1"),
    ],
)
def test_each_number_and_word_is_said_once(show, faces, line, drawn):
    assert " ".join(show("--faces", faces, line).text.split()) == drawn


def test_each_shot_has_its_total_and_its_outcome(show):
    seen = show("--faces", "7,2,1,4", "savage d8+1 dice=3")
    assert seen.lines[-1] == "  each:  8 Raise  5 Success  3 Failure"


def struck(seen):
    rows = [seen.screen.buffer[row] for row in range(len(seen.lines))]
    cells = [row[column] for row in rows for column in range(seen.screen.columns)]
    return "".join(cell.data for cell in cells if cell.strikethrough).replace(" ", "")


@WIDTHS
@pytest.mark.parametrize(
    ("faces", "line", "left_out"),
    [
        ("7,2,1,4", "savage d8 dice=3", "1"),
        ("3,2,1,5", "savage d8 dice=3", "1"),
        ("7,5,4,6,1", "savage d8+1 dice=3 vs 5", "4"),
        ("7,2,2,4", "savage d8 dice=3", "2"),
        ("7,5,3,2", "savage d8 dice=3", "Wildd6[2]"),
        ("7,3,3,3", "savage d8 dice=3", "Wildd6[3]"),
        ("5,5,5,5", "savage d8 dice=3", "Wildd6[5]"),
        ("7,2,1", "savage d8 dice=3 wild=0", ""),
        ("7,4", "savage d8", "Wildd6[4]"),
        ("7,2,1,4", "5 vs savage d8 dice=3", "Wildd6[4]"),  # a target has only its total
    ],
)
def test_only_the_die_that_gave_no_result_is_struck(show, faces, line, left_out, columns):
    assert struck(show("-v", "--faces", faces, line, columns=columns)) == left_out


def test_the_markdown_strikes_the_same_die(run):
    done = run("-v", "--faces", "7,2,1,4", "savage d8 dice=3")
    assert re.findall("~~(.*?)~~", done.stdout) == ["1"]


@WIDTHS
def test_a_hand_of_fate_tiles_stays_on_one_line(show, columns):
    lines = [f"Zird the Arcane {'I' * size}: 4dF+2 vs 3" for size in range(1, columns - 20, 2)]
    seen = show("--faces", ",".join(["1,0,-1,1"] * len(lines)), ", ".join(lines), columns=columns)
    assert seen.text.count("+1  0 -1 +1") == len(lines)
    assert seen.widest_line <= columns


@pytest.mark.parametrize("columns", [80, 50, 10])
def test_many_fate_tiles_wrap_between_hands_if_a_hand_fits(show, columns):
    seen = show("-v", "--faces", ",".join(["1"] * 40), "40dF", columns=columns)
    assert seen.widest_line <= columns
    assert columns == 10 or all(line.count("+1") % 4 == 0 for line in seen.lines)


@WIDTHS
def test_a_colon_parts_a_name_from_its_total(terminal, columns):
    seen = terminal(ROLL, "--faces", "0,0,0,0,1,1,0,0", columns=columns).wait_for("roll>")
    seen.type("Thug 2: fate 2\rZed: fate 1\rThug 2 vs Zed\r")
    seen.wait_for("Thug 2: 2 Fair vs Zed: 3 Good")


@BOTH
def test_the_verdict_is_a_tile_at_the_start_and_a_blank_die_is_no_total(show, env):
    seen = show("--faces", "1,1,0,1", "Cynere Burglary: 4dF+4+2 vs 3", env=env)
    assert len(seen.lines) == 1
    assert seen.lines[0].startswith(" Succeed with Style ")
    assert all(cell.reverse and cell.bold for cell in seen.cells(" Succeed with Style "))
    assert not seen.cells("0")[0].reverse


def test_an_error_wraps_between_words(show, run):
    seen = show("1d20+5>=15", columns=30)
    assert seen.widest_line <= 30
    assert seen.text.split() == run("1d20+5>=15").stderr.split()


@pytest.mark.parametrize(
    ("function", "drawn", "rendered"),
    [
        (
            "cancel",
            "4d6 [4, 6, 4, 1], 3d6 [5, 4, 1]) = 10",
            "4d6[4, 6, ~~4~~, ~~1~~], 3d6[5, **4**, **1**]) = 10",
        ),
        (
            "wins",
            "4d6 [6✓, 4, 4✓, 1], 3d6 [5, 4✓, 1]) = 2",
            "4d6[**6**, 4, **4**, 1], 3d6[5, **4**, 1]) = 2",
        ),
        (
            "compare",
            "4d6 [6✓, 4, 4, 1], 3d6 [5, 4, 1]) = 1",
            "4d6[**6**, 4, 4, 1], 3d6[5, 4, 1]) = 1",
        ),
    ],
)
def test_the_dice_that_met_are_marked(show, run, function, drawn, rendered):
    arguments = "-v", "--faces", "4,6,4,1,5,4,1", f"{function}(4d6, 3d6)"
    assert " ".join(show(*arguments).text.split()) == f"{function}({drawn}"
    assert run(*arguments).stdout == f"{function}({rendered}\n"


@pytest.mark.parametrize("columns", [80, 50])
def test_a_sheet_is_drawn_by_its_kinds_within_the_screen(terminal, run, columns):
    stunt = "use Rapport in place of Deceive to create advantages that rest on a lie"
    entries = f'Will 2, "Wizard for Hire", Lore 4, fate 3, hp [1][2x], stunt "{stunt}", mild ""'
    run("--campaign", "c.toml", stdin=f"game fate\nsheet Zird: {entries}\n")
    shown = terminal(ROLL, "--campaign", "c.toml", "Zird", columns=columns).finish()
    assert shown.widest_line <= columns
    assert shown.lines[1:7] == [
        *('  "Wizard for Hire"', "", "  Lore +4 Great   Will +2 Fair", ""),
        *("  fate   3", "  hp     [1] [2x]"),
    ]
    assert shown.lines[8].startswith(" " * 9)
    brief = terminal(ROLL, "--campaign", "c.toml", "sheet", columns=columns).finish()
    assert brief.text == "Zird:  fate 3  hp [1] [2x]"
