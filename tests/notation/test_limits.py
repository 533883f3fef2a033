"""Past a limit a roll is refused in a few lines; just under it, every output works."""

import sys

import pytest

from dice_cli import RollError, odds, parse, roll
from dice_cli.core.tree.unparser import unparse
from dice_cli.formatter.chart import Charted, draw_chart
from dice_cli.formatter.plain import json_line
from dice_cli.formatter.roll_view import draw_roll
from dice_cli.formatter.screen import Screen
from tests.support.command import posix_only, set_limit
from tests.support.lines import parse_line

# Each makes notation so many levels deep.
DEEP = {
    "brackets": lambda n: "(" * n + "1d6" + ")" * n,
    "sum": lambda n: "+".join(["1d2"] * n),
    "nested sum": lambda n: "1+(" * (n - 1) + "1d6" + ")" * (n - 1),
    "signs": lambda n: "-" * (n - 1) + "1d6",
    "bracketed signs": lambda n: "-(" * (n - 1) + "1d6" + ")" * (n - 1),
    "powers": lambda n: "1**" * (n - 1) + "1d6",
    "calls": lambda n: "max(1," * (n - 1) + "1d6" + ")" * (n - 1),
    "groups": lambda n: "{1," * (n - 1) + "1d6" + "}" * (n - 1),
    "labels": lambda n: "(" * (n - 1) + "1d6" + ")[a]" * (n - 1),
    "modifiers": lambda n: "4d6" + "min2" * (n - 1),
    "chain": lambda n: "4d6" + "dl1" * (n - 1),
    "rerolls": lambda n: "4d6" + "r1" * (n - 1),
    "counts": lambda n: "(" * (n - 1) + "1d1" + ")d1" * (n - 1),
    "sides": lambda n: "1d(" * (n - 1) + "1d1" + ")" * (n - 1),
    "pools": lambda n: "(" + "+".join(["1d2"] * (n - 1)) + ")kh1",
    "branches": lambda n: "if 1d2 > 1 then 1 else " * (min(n, 400) - 2) + "1d6",
    "negations": lambda n: "if " + "not " * (n - 3) + "1d2 > 1 then 1d6",
    "tests": lambda n: "if (" * ((n - 1) // 2) + "1d2" + ") > 0 then 1" * ((n - 1) // 2),
    "blocks": lambda n: "(a: " * ((n - 1) // 2) + "1d2" + ", a)" * ((n - 1) // 2),
    "last rolls": lambda n: "(a: 1d2, " * ((n - 1) // 2) + "a" + ")" * ((n - 1) // 2),
    "operands": lambda n: "1d2kh(" * ((n - 1) // 2) + "1d1" + ")" * ((n - 1) // 2),
    "conditions": lambda n: "1d2!o>(" * ((n - 1) // 2) + "1d1" + ")" * ((n - 1) // 2),
    "thresholds": lambda n: "1d2>(" * ((n - 1) // 2) + "1d1" + ")" * ((n - 1) // 2),
}


@pytest.mark.parametrize("shape", DEEP)
def test_every_output_works_at_the_greatest_depth(shape):
    text, screen = DEEP[shape](200), Screen(styled=True, width=80)
    result = roll(text, seed=1)
    assert json_line(result.to_dict()).startswith(f'{{"total": {result.total},')
    assert f" {result.total} " in draw_roll(result, screen)
    assert parse(unparse(parse(text))) == parse(text)
    assert repr(parse(text)).count("(") > 2
    chances = odds(text, seed=1)
    assert chances.min <= result.total <= chances.max
    assert "mean" in draw_chart([Charted(chances)], screen)


@pytest.mark.parametrize("depth", [201, 202, 1_000])
@pytest.mark.parametrize("shape", DEEP)
def test_one_level_more_is_refused(shape, depth):
    with pytest.raises(RollError) as caught:
        parse(DEEP[shape](depth))
    assert caught.value.code == "NOTATION_TOO_DEEP"


def test_variables_count_as_brackets_and_each_is_as_long_as_a_line_at_most():
    chain = {f"v{n}": f"@v{n + 1}+0"[: 9 if n % 2 else -2] for n in range(199)} | {"v199": "1"}
    assert roll("@v0", variables=chain).total == 1
    assert roll("@a", variables={"a": "1" + " " * 9_999}).total == 1
    for variables, code in [
        (chain | {"v199": "@more", "more": 1}, "NOTATION_TOO_DEEP"),
        ({"v0": "1" + " " * 10_000}, "NOTATION_TOO_LONG"),
        ({"v0": 10**5000}, "NUMBER_TOO_LARGE"),
    ]:
        with pytest.raises(RollError) as caught:
            roll("@v0", variables=variables)
        assert caught.value.code == code


# The most copies that 10,000 characters would hold, for the densest notation of each kind.
DENSE = {"m": "d66", "one": "1", "long_name_" * 6: "1", "twice(x)": "x+x"}


@pytest.mark.parametrize(
    "line",
    [
        "{3330 of m}",
        "3330 of m",
        "{9980 of one}",
        "{9900 of " + "long_name_" * 6 + "}",
        "{" + "d66," * 2_498 + "d66}",
        "{500 of twice(m)}",
        "{4 of d{1..600}}",
        "{300 of savage d8+1}",
    ],
    ids=lambda line: line[:24],
)
def test_what_would_fit_a_line_is_within_the_limit_on_nodes(line):
    assert parse_line(line, DENSE)


@pytest.mark.parametrize(
    "line",
    [
        "{13334 of d6}",
        "{199 of 99 of d6}",
        "{199 of max(99 of d6)}",
        "99 of 99 of 99 of d6",
        "{99 of d{1..999}}",
        "{99 of d6[" + "x" * 9_000 + "]}",
        "x" * 4_000 + ": d6, {999 of " + "x" * 4_000 + "}",
        "twice(" * 9 + "d6[" + "x" * 9_000 + "]" + ")" * 9,
        "twice(" * 40 + "d6" + ")" * 40,
        "crit(" * 14 + "d6" + ")" * 14,
        "attack(1, 1, " * 14 + "d6" + ")" * 14,
        "{9999 of savage d8}",
        "999 of first(d6, " + "{" + "1," * 4_000 + "1})",
    ],
    ids=lambda line: line[:24],
)
def test_an_expansion_past_the_limit_on_nodes_is_refused(line):
    with pytest.raises(RollError, match="40,000") as caught:
        parse_line(line, DENSE | {"first(x, y)": "x"})
    assert caught.value.code == "NOTATION_TOO_LONG"
    assert 0 <= caught.value.start < caught.value.end <= len(line)


def test_each_use_of_a_games_argument_counts_toward_the_limit_on_nodes():
    games = {"thrice": {"parameters": "n", "roll": "n+n+n+d1", "outcomes": [{"name": "Done"}]}}
    assert roll("thrice({99 of 1})", games=games).total == 298
    with pytest.raises(RollError, match="40,000"):
        roll("thrice({11000 of 1})", games=games)


def capped():
    """A gigabyte, and five seconds of processor time, which a busy machine does not use up."""
    set_limit("CPU", 5)
    if sys.platform == "linux":
        set_limit("AS", 2**30)


DOUBLING = [f"--set=v{n + 1}=@v{n}+@v{n}" for n in range(40)]
PAST_A_LIMIT = {
    "pool": ["99999999999d99999999999"],
    "computed pool": ["(10**99)d6"],
    "power": ["9**9**9**9"],
    "fractional power": ["1.5**(10**99+0.5)"],
    "digits": ["9" * 9_000],
    "decimals": ["0." + "3" * 9_000],
    "length": ["1+" * 50_000 + "1"],
    "brackets": ["(" * 9_000],
    "signs": ["-" * 9_000 + "1"],
    "modifiers": ["4d6" + "dl1" * 3_000],
    "explosions": ["10000d1!"],
    "doubling": ["--set=v0=1d6", *DOUBLING, "@v40"],
    "doubling rolls": ["--set=v0=1d6", *[each.replace("+", ",") for each in DOUBLING], "@v40"],
    "copies of copies": ["99 of 99 of 99 of 99 of d6"],
    "doubling in a game": ["--set=v0=1d6", *DOUBLING, "wounds(@v40)"],
    "odds of a pool": ["--odds", "(10**99)d6"],
    "odds of a power": ["--odds", "1d9**9**9**9"],
}


@posix_only
@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_past_a_limit_is_refused_at_once_in_a_few_lines(run, case):
    done = run(*PAST_A_LIMIT[case], preexec_fn=capped)
    assert (done.stdout, done.returncode) == ("", 1)
    assert 2 <= done.stderr.count("\n") <= 5
    assert len(done.stderr) < 600


@posix_only
@pytest.mark.parametrize("line", ["roll < /dev/zero", "yes 1+ | tr -d '\\n' | roll"])
def test_a_piped_line_with_no_end_is_refused(run, line):
    done = run("-c", line, command=["bash"], preexec_fn=capped)
    assert done.returncode == 1
    assert "longer than 10,000 characters" in done.stderr
    assert len(done.stderr) < 600


JUST_UNDER = {
    "pool": "10000d6",
    "modified pool": "10000d6" + "min2s" * 99,
    "width": "{" + ",".join(["1d6"] * 2_499) + "}",
    "rolls": ",".join(["d6"] * 3_333),
    "digits": "1d" + "9" * 100,
    "depth": DEEP["groups"](200),
}


@posix_only
@pytest.mark.parametrize("options", ["--json", "-v", "-v --color always"])
@pytest.mark.parametrize("case", JUST_UNDER)
def test_just_under_a_limit_rolls(run, case, options):
    done = run("-q", *options.split(), JUST_UNDER[case], preexec_fn=capped)
    assert (done.stderr, done.returncode) == ("", 0)


@pytest.mark.parametrize("options", [[], ["-v"], ["-v", "--color", "always"], ["--json"]])
def test_a_loop_of_a_thousand_rounds(run, options):
    result = run(*options, "(n: 1000, x: d1, x + (if n > 1 then again(n = n - 1)))")
    assert (result.returncode, result.stderr) == (0, "")
    assert "1000" in result.stdout.replace(",", "").splitlines()[-1]
