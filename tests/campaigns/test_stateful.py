"""Generated evenings of several players: `undo` restores all, and the file holds all."""

import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from dice_cli import ErrorAnswer, Scene

PLAYERS = ["Zird", "og", "d4rk", None]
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
    *("all {entry} = 0", "Zird fate += 1, {sheet} {entry} -= {amount}", "copy {sheet} to Grub"),
    *("compel {sheet}", "end scene", "refresh", 'sheet {sheet}: "On Fire" 2', "deal", "deal C"),
    *("draw 20 cards", "deal A, B", "shuffle cards", "undo", "undo"),
]
lines = st.builds(str.format_map, st.sampled_from(LINES), st.fixed_dictionaries(WORDS))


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

    @rule(line=lines, player=st.sampled_from(PLAYERS))
    def a_line(self, line, player):
        self.play(line, player)
        assert held(Scene(campaign=self.path)) == held(self.scene)
        assert self.path.read_text(encoding="utf-8").count("#") == 2

    @rule(
        turns=st.lists(
            st.tuples(lines.filter(lambda line: line != "undo"), st.sampled_from(PLAYERS)),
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
