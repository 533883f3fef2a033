"""A game's parts are loaded only when they are needed, and a fault in one stops no other game."""

import pytest

from dice_cli import ParseError, Scene, roll
from dice_cli.core.games import compiler
from dice_cli.core.games.catalog import Catalog
from dice_cli.core.macros import Definitions

GAME = {"parameters": "dice, keep=1", "roll": "(pool: d6, pool)", "outcomes": [{"name": "Done"}]}


def game_with(**keys):
    return Catalog({"odd": GAME | keys}, "games")["odd"]


def test_listing_and_searching_the_games_compiles_no_rule(monkeypatch):
    monkeypatch.delattr(compiler, "compile_rules")
    games = Catalog()
    assert all(game.title and game.sample for game in games.sound_games())
    assert games.with_word("Benny") == ["savage", "wounds"]
    assert list(games.fix_its("7k3", has_unknown_word=False)) == ["l5r 7k3"]
    assert list(games.fix_its("s8", has_unknown_word=True)) == ["savage d8"]
    assert games["fate"].spends["invoke"].adds == 2


def test_the_names_in_a_games_rules_load_no_other_game():
    games = Catalog()
    game = games["savage"]
    assert "wounds" in game.sheet.unrolled
    assert game.display.view
    assert list(games._games) == ["savage"]


def test_a_game_cannot_be_changed():
    with pytest.raises(AttributeError):
        game_with().title = "Other"


@pytest.mark.parametrize(
    ("keys", "part", "key"),
    [
        ({"aliases": [1]}, "name", "aliases"),
        ({"good": [1]}, "name", "good"),
        ({"habits": {"adv": 2}}, "name", "habits.adv"),
        ({"help": {"dice": 2}}, "help", "help.dice"),
        ({"types": {"dice": "count of d0"}}, "call", "types.dice"),
        ({"versus": "ac"}, "call", "versus"),
        ({"dice": "2d6+1"}, "call", "dice"),
        ({"bonus": "edge"}, "rules", "bonus[1]"),
        ({"names": {"a": "d6"}}, "rules", "names.a"),
        ({"names": {"a": "1 vs 2"}}, "rules", "names.a"),
        ({"rerolls": {"luck": {"times": 0}}}, "rules", "rerolls.luck.times"),
        ({"rerolls": {"luck": {"dice": {"other": "1"}}}}, "rules", "rerolls.luck.dice.other"),
        ({"rerolls": {"luck": {"costs": [1]}}}, "rules", "rerolls.luck.costs"),
        ({"members": {"other": ["A"]}}, "display", "members.other"),
        ({"results": {"keep": "1+"}}, "display", "results.keep"),
        ({"spends": {"strain": {}}}, "spends", "spends.strain.adds"),
        ({"sheet": {"parameters": ["edge"]}}, "sheet", "sheet.parameters"),
    ],
)
def test_a_faulty_part_names_its_key(keys, part, key):
    def read():
        game = game_with(**keys)
        return game.name if part == "name" else getattr(game.parts, part)

    with pytest.raises(ParseError) as caught:
        read()
    assert caught.value.message.startswith(f"games, game 'odd', {key}: ")


def test_faulty_rules_do_not_stop_the_same_word_in_another_game():
    odd = GAME | {"rerolls": {"benny": {"unless": "1 >"}}}
    scene = Scene(games={"odd": odd}, seed=1)
    scene.execute("wounds 2d6 vs 5")
    assert scene.execute("benny")


def test_a_faulty_sheet_does_not_stop_the_games_own_roll():
    assert roll("odd 1", games={"odd": GAME | {"sheet": {"adds": "1+"}}}).total


def test_the_entries_that_a_game_reads_or_spends_are_not_rolled():
    game = game_with(
        sheet={"parameters": ["keep"], "adds": "-Harm"},
        spends={"strain": {"adds": 1, "costs": ["Grit"]}},
        rerolls={"luck": {"costs": ["Luck"]}},
    )
    assert game.sheet.unrolled == {"keep", "harm", "grit", "luck"}


def test_help_is_made_up_where_a_game_has_none():
    game = game_with(types={"dice": "count"})
    assert (game.sample, game.about("dice")) == ("odd 2", "a number of dice")
    assert game.about("keep") == "a number or a roll"
    judge = Catalog({"odd": {"outcomes": GAME["outcomes"]}})["odd"]
    assert judge.sample == "--game odd 2d6 vs 7"


def test_only_a_users_game_sees_the_users_macros():
    macros = Definitions({"edge": 1})
    assert game_with().definition(macros).definitions.has("edge")
    assert not Catalog()["blades"].definition(macros).definitions.has("edge")
