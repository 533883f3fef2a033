"""Generated evenings of several players: `undo` restores all, and the file holds all."""

import tempfile
import tomllib
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from dice_cli import ErrorAnswer, Scene

PLAYERS = ["Zird", "og", "d4rk", None]
ACTIONS = ("refresh", "end scene")
WORDS = {
    "sheet": st.sampled_from(["Zird", "zird", "Og", "Old Mill"]),
    "entry": st.sampled_from(["Lore", "lore", "stress", "fate", "On Fire", "bennies"]),
    "value": st.sampled_from(["2", "-1", "1/3", "d8", "Good", "[1][2]", '"Ow" 1', '""']),
    "amount": st.sampled_from(["1", "d4", "margin", "-1"]),
    "game": st.sampled_from(["fate", "savage"]),
}
LINES = [
    *["sheet {sheet}: {entry} {value}, Will 1"] * 2,
    *("{sheet} {entry} += {amount}", "{sheet} {entry} -= {amount}", "{sheet} {entry} = {amount}"),
    *("{entry} += 1", "hp -= {amount}", "forget {sheet}", "forget {sheet} {entry}", "forget hp"),
    *("{sheet} {entry} vs 2", "{sheet} {entry} vs Og Will", "{entry}", "+2", "game {game}"),
    *("invoke", "invoke reroll", "invoke {entry}", "target invoke", "benny"),
    *("str = {amount}", "str: 18", "{entry}: 7", "Zird.Lore: 9", "fate: 3", "sheet str: a 1"),
    *('sheet {sheet}: hp ""', "forget str", "sheet d4rk: str 0", "forget d4rk"),
    *("all {entry} = 0", "Zird fate += 1, {sheet} {entry} -= {amount}", "copy {sheet} to Grub"),
    *("compel {sheet}", "end scene", "refresh", 'sheet {sheet}: "On Fire" 2', "deal", "deal C"),
    *("draw 20 cards", "deal A, B", "shuffle cards", "undo", "undo"),
]
lines = st.builds(str.format_map, st.sampled_from(LINES), st.fixed_dictionaries(WORDS))
undoable = lines.filter(lambda line: not line.startswith(("undo", "str =")))  # or a new variable


def held(scene):
    """The sheets and variables as they are shown, and all else that lasts."""
    shown = [scene.execute(line)[0].message for line in ("sheet", "game")]
    return shown, {cell: str(value) for cell, value in scene._interpreter.data.items()}


class Evening(RuleBasedStateMachine):
    @initialize(seed=st.integers(0, 99))
    def open(self, seed):
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "c.toml")
        self.path.write_text(
            '# ours\ngame = "fate"\n[macros]\nhp = 9\n[sheets.Zird]\nLore = 4\nfate = 2\n'
            '[sheets.Og]\n# big\nWill = 1\nstress = "0/2"\n'
        )
        self.scene = Scene(seed=seed, campaign=self.path)

    def whole(self):
        store = self.scene._interpreter._store
        return held(self.scene), dict(store.rolls), dict(store.latest)

    def play(self, line, player):
        """Play a line, and say whether it made a step. One that fails must change nothing."""
        before, content = self.whole(), self.path.read_bytes()
        steps = self.scene._interpreter._store._steps
        count = len(steps.get(player or "", ()))
        if any(isinstance(each, ErrorAnswer) for each in self.scene.execute(line, player=player)):
            assert (self.whole(), self.path.read_bytes()) == (before, content)
        return len(steps.get(player or "", ())) > count

    def made_by(self, players):
        """Each entry of the sheets that some players made, as a player of that name reads it."""
        owners = tomllib.loads(self.path.read_text(encoding="utf-8")).get("owners", {})
        sheets = self.scene.execute("sheet")[0].to_dict().get("sheets", {})
        return {
            (sheet, name): self.read_by(sheet, name) if type(value) is int else None
            for sheet, entries in sheets.items()
            for name, value in entries.items()
            if owners.get(sheet) in players
            and (owners[sheet].lower() == sheet.lower() or sheet == "Old Mill")
        }

    def read_by(self, player, name):
        name = f"{player}.{name}" if name == "fate" else name  # which is also a game
        return self.scene.execute(f"odds 0+@{{{name}}}", player=player)[0].odds.mean

    def value_of(self, sheet, name):
        return self.scene.execute("sheet")[0].to_dict()["sheets"][sheet][name]

    @rule(line=lines, player=st.sampled_from(PLAYERS))
    def a_line(self, line, player):
        others = [each for each in PLAYERS if each and each != player] if player else []
        before = self.made_by(others)
        self.play(line, player)
        after = self.made_by(others)
        assert before.keys() <= after.keys() or line == "undo"
        for (who, name), meaning in after.items():
            assert meaning in (None, self.value_of(who, name))
            is_a_number = any(word in line for word in ("=", "invoke", "benny", "compel", "undo"))
            assert before.get((who, name), meaning) == meaning or is_a_number or line in ACTIONS
        assert held(Scene(campaign=self.path)) == held(self.scene)
        assert self.path.read_text(encoding="utf-8").count("#") == 2

    @rule(
        turns=st.lists(
            st.tuples(undoable, st.sampled_from(PLAYERS)),
            max_size=4,
        )
    )
    def some_lines_and_their_undoing(self, turns):
        before = self.whole()
        for player in reversed([player for line, player in turns if self.play(line, player)]):
            self.scene.execute("undo", player=player)
        assert self.whole() == before

    def teardown(self):
        if hasattr(self, "folder"):
            self.folder.cleanup()


TestEvening = Evening.TestCase
TestEvening.settings = settings(max_examples=settings().max_examples // 4, stateful_step_count=20)
