"""Several players in one scene, and several writers of one file."""

import os
import signal
import stat
import time
import unicodedata

import pytest

from dice_cli import Scene
from dice_cli.storage import files
from tests.campaigns.test_sheets import refusal, said, scene_of
from tests.support.command import ROLL, posix_only
from tests.terminal.test_prompt import enter

FILE = """\
# our game
[sheets.Zird]  # the wizard
Lore = 4   # since June
# spend these
fate = 3
Will = 2

[sheets.Og]
Will = 1  # weak

[owners]
Zird = "ann"
"""


@pytest.fixture
def file(folder):
    (folder / "c.toml").write_text(FILE)
    return folder / "c.toml"


@pytest.mark.parametrize(
    "line", ["forget Zird Lore", "sheet Zird: Lore 0", "Zird Shoot = 1", "Zird fate = 1/2"]
)
def test_only_its_maker_and_its_namesake_may_replace_a_sheets_entries(file, line):
    assert "only 'ann'" in refusal(Scene(campaign=file), line, "eve").message
    for player in ("Ann", "zird", None):
        file.write_text(FILE)
        said(Scene(campaign=file), line, player)


def test_anyone_may_change_numbers_add_a_text_and_fill_an_empty_slot():
    scene = scene_of(["game fate"])
    said(scene, 'sheet Zird: fate 1, mild ""', "ann")
    for line in ("Zird fate = 2", "compel Zird", 'sheet Zird: "Prone" 1', 'Zird mild = "Cut"'):
        said(scene, line, "eve")
    assert refusal(scene, 'Zird mild = ""', "eve").code == "CHANGE_REFUSED"
    said(scene, "copy Zird to Twin", "eve")
    assert "only 'eve'" in refusal(scene, "forget Twin", "ann").message


def test_what_is_forgotten_can_be_typed_again():
    scene = scene_of(['sheet A: b 1, c=later+1, "On Fire" 2, d [1][2x], e=wounds d6'])
    before = said(scene, "sheet")
    said(scene, said(scene, "forget A")["message"].partition("it was ")[2])
    assert said(scene, "sheet") == before


@pytest.mark.parametrize("name", ["fate", "invoke", "shifts", "Fair", "Lore", "for", "compel"])
def test_no_name_of_a_roll_spoils_another_players_lines(name):
    scene = scene_of(["game fate", "sheet ann: Lore 4, fate 2, stress 0/9"])
    said(scene, f"{name}: 7", "eve")
    lines = ["fate 1", "Lore vs Fair", "invoke for ann", "stress += shifts", "compel ann"]
    answers = [said(scene, line, "ann") for line in lines]
    assert [each.get("total", each.get("value")) for each in answers] == [1, 4, 6, 4, 2]


def test_a_players_own_names_leave_sheets_and_the_games_words_working():
    scene = scene_of(["game fate", "sheet Z: Lore 4", "fate: 3", "invoke: 1", "Z Lore"])
    assert said(scene, "invoke")["total"] == 6


def test_the_oldest_names_are_dropped_at_the_limit():
    scene = scene_of(["old: 1", "new: 2", "x: 999 of 1"])
    assert said(scene, "new")["total"] == 2
    assert refusal(scene, "@old").code == "UNDEFINED_VARIABLE"


def test_a_fraction_that_becomes_a_counter_says_so():
    assert "(1/2)" in Scene().execute("half = 1/2", player="ann")[0].markdown


@pytest.mark.parametrize("name", ["# big", "- item", "1. one", "> quote", "-# small", "a\n# big"])
def test_a_name_opens_no_heading_list_or_quote(name):
    scene = Scene()
    said(scene, "hp = 3", name)
    markdown = scene.execute("hp += 1", player=name)[0].markdown
    assert "\n" not in markdown
    assert "\\" in markdown[:3]


def test_names_that_differ_in_normal_form_or_spaces_are_one(file):
    decomposed = unicodedata.normalize("NFD", "Zoë")
    file.write_text(f'[sheets."{decomposed}"]\na = 1\n', encoding="utf-8")
    scene = Scene(campaign=file)
    said(scene, "sheet Zoë: b 2")
    assert said(scene, f"Zoë.a + {decomposed}.b")["total"] == 3
    said(scene, "str = 3", "Ann Lee")
    assert said(scene, "str", "Ann\u00a0Lee")["total"] == 3


def test_two_entries_never_share_a_variable():
    assert "already" in refusal(scene_of(["sheet A.b: c 1"]), "sheet A: b.c 2").message


def test_a_chat_gets_notes_and_no_path(file):
    scene = Scene(campaign=file)
    assert "\nnote: " in scene.execute("5d10cs>=8")[0].markdown
    file.write_text("[sheets")
    assert scene.execute("d6")[0].markdown.startswith("c.toml, line 1")


def test_a_hand_edit_during_a_save_survives(file, monkeypatch):
    edits, fsync = ["# edited\n[macros]\nnew = 1\n"], os.fsync

    def edit_then_sync(descriptor):
        with open(file, "a") as opened:
            opened.write(edits.pop() if edits else "")
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", edit_then_sync)
    assert said(Scene(campaign=file), "Zird fate += 1")["value"] == 4
    assert (
        file.read_text() == FILE.replace("fate = 3", "fate = 4") + "# edited\n[macros]\nnew = 1\n"
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", ["Zird Lore", "Zird fate", "Zird", "Og", "Og Will"])
def test_forget_and_undo_leave_the_file_byte_for_byte(file, name, newline):
    file.write_bytes(before := FILE.replace("\n", newline).encode())
    scene = Scene(campaign=file)
    said(scene, f"forget {name}")
    assert file.read_bytes() != before
    said(scene, "undo")
    assert file.read_bytes() == before


def test_undo_restores_a_comment_after_anothers_changes(file):
    scene = Scene(campaign=file)
    said(scene, "forget Og Will")
    said(scene, "sheet Zird: Shoot 1", "ann")
    said(scene, "undo")
    assert file.read_text() == FILE.replace("Will = 2\n", "Will = 2\nShoot = 1\n")


@pytest.mark.parametrize("text", ["sheets = { Zird = { Lore = 4 } }\n", "sheets.Zird.Lore = 4\n"])
def test_a_sheet_is_added_to_any_layout_or_refused_with_the_fix(file, text):
    file.write_text(text)
    (answer,) = Scene(campaign=file).execute("sheet Og: Will 1")
    if "error" in answer.to_dict():
        assert ("[sheets.Zird]" in answer.error.hint, file.read_text()) == (True, text)
    else:
        assert said(Scene(campaign=file), "Zird.Lore + Og.Will")["total"] == 5


def test_play_goes_on_if_the_file_is_deleted_and_save_writes_it_again(file, terminal):
    prompt = terminal(ROLL, "--campaign", "c.toml").wait_for("roll>")
    file.unlink()
    assert enter(prompt, "d1+Zird.Lore\r").endswith("= 5")
    assert "save c.toml" in enter(prompt, "Zird fate += 1\r")
    enter(prompt, "save\r")
    assert file.read_text() == FILE
    assert "4" in enter(prompt, "Zird fate += 1\r")


def test_a_failed_write_keeps_the_old_picture(folder, monkeypatch):
    from dice_cli.cli.pictures import Picture
    from dice_cli.core.errors import OperationalError

    (path := folder / "p.svg").write_text("old")
    picture = Picture(str(path), at_most=False)
    picture.add(Scene().execute("odds d6")[0])
    monkeypatch.setattr(files.os, "fsync", lambda descriptor: os.read(-1, 1))
    with pytest.raises(OperationalError):
        picture.save()
    assert (path.read_text(), os.listdir(folder)) == ("old", ["p.svg"])


# The prompt


def test_a_paste_of_an_open_bracket_and_many_lines_is_one_line(terminal):
    prompt = terminal(ROLL).wait_for("roll>")
    prompt.type("\x1b[200~max(1\r" + ",2\r" * 520 + ")\r\x1b[201~")
    prompt.wait_for(lambda: b"= " in prompt.raw[-400:] and prompt.lines[-1] == "roll>")
    prompt.type("quit\r")
    assert prompt.finish().status == 0


@pytest.mark.parametrize("marks", [("\x1b[200~", "\x1b[201~"), ("", "")])
def test_an_overlong_line_is_refused_and_never_drawn_whole(terminal, marks):
    prompt = terminal(ROLL).wait_for("roll>")
    text = f"{marks[0]}{'1+' * 15_000}{marks[1]}\r"
    for start in range(0, len(text), 1_000):
        prompt.type(text[start : start + 1_000])
    prompt.wait_for("error:")
    assert "10,000" in prompt.text
    assert prompt.lines[1] == f"roll> {'1+' * 30}..."


@posix_only
def test_ctrl_c_after_enter_leaves_no_saved_line_unanswered(file, terminal):
    file.write_text(FILE + "[macros]\n" + "".join(f"a{n} = 1\n" for n in range(1_000)))
    prompt = terminal(ROLL, "--campaign", "c.toml").wait_for("roll>")
    for number in range(1, 13):
        prompt.type("Og Will += 1\r")
        prompt.wait_for(lambda n=number: prompt.raw.count(b"\x1b[?2004l") >= n)
        time.sleep(0.002 * number)  # so that it comes at each stage of the save
        prompt.process.send_signal(signal.SIGINT)
        prompt.wait_for(
            lambda n=number: prompt.raw.count(b"\x1b[?2004h") > n and prompt.lines[-1] == "roll>"
        )
    prompt.type("quit\r")
    prompt.finish()
    assert b"Exception" not in prompt.raw
    assert said(Scene(campaign=file), "Og.Will")["total"] == 1 + prompt.text.count("Og Will: ")


def test_the_warning_about_unsaved_sheets_comes_again_after_a_change(terminal):
    prompt = terminal(ROLL).wait_for("roll>")
    for line in ("sheet A: b 1", "sheet B: b 1"):
        enter(prompt, f"{line}\r")
        assert "not saved" in enter(prompt, "quit\r")
    prompt.type("quit\r")
    assert prompt.finish().status == 0


@posix_only
def test_the_history_is_readable_by_its_owner_alone(terminal, home):
    enter(terminal(ROLL).wait_for("roll>"), "d6\r")
    assert stat.S_IMODE((home / ".config" / "roll" / "history").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "line",
    [
        *('sheet Zird: "refresh" 9', 'sheet Zird: Athletics "x" 9', "sheet invoke: a 1"),
        *("sheet all: stress 1", "sheet Zird Lore: a 1", "forget prof", "Zird: 100"),
    ],
)
def test_no_line_takes_over_what_others_rely_on(line):
    scene = scene_of(["game fate", "prof = 2"])
    said(scene, "sheet Zird: Lore 4", "ann")
    assert refusal(scene, line, "eve").hint


def test_a_sheet_passes_to_its_namesake_and_keeps_its_owner_through_undo():
    scene = Scene()
    said(scene, "sheet bo: a 1", "eve")
    said(scene, "mine = 4", "bo")
    assert "only 'bo'" in refusal(scene, "forget bo", "eve").message
    said(scene, "sheet Mine: a 1", "ann")
    said(scene, 'sheet Mine: "x"', "eve")
    assert "changed" in refusal(scene, "undo", "ann").message


def test_undo_restores_a_macro_as_it_was_written(file):
    file.write_text(text := '[macros]\na = "1" # one\nb = "2"\n')
    scene_of(["forget a", "undo"], campaign=file)
    assert file.read_text() == text
