"""Random lines of a scene with sheets, for the property tests and for `tests.compare`."""

import re
import tomllib

from tests.support.command import PROJECT

GAMES = {
    path.stem: tomllib.loads(path.read_text(encoding="utf-8"))
    for path in sorted(PROJECT.glob("dice_cli/core/games/rules/*.toml"))
}

# For each game, some sheets and their entries.
TABLES = {
    "fate": {
        "Zird": "Lore 4, Will Fair, Spot Hidden 1, fate 3, stress 0/3, zap=2d6+Lore",
        "Og": "Fight 3, Will 1, fate 1, stress 1/2",
        "Old Tom": 'Lore -1, "On Fire" 2, physical [1][2], mild "", refresh 2, fate 0',
    },
    "savage": {
        "Red": "Fighting d8, Strength d6+1, bennies 2, wounds 1/3, axe=wounds Strength+d6",
        "Orc": "Fighting d6, wild 0, Parry 5, Toughness 7, wounds 0/3",
    },
    "vampire": {"V": "Brawl 3, Wits 2, hunger 2", "Kin": "Brawl 2, health 5/5"},
    "dnd5e": {"Ann": "sword 5, hp 9/9, bow=attack 4 damage=d8+2", "Ogre": "club 6, hp 20"},
    "coc": {"Hal": "Spot Hidden 65, Luck 40, san 50/99", "Eve": "Dodge 30"},
    "blades": {"Cut": "Prowl 2, Hunt 0, stress 2/9", "Eel": "Prowl 1"},
    "none": {"Al": "hit=d20+2, str 3", "Bo": "hit=2d6, hp 7/7"},
}
_ROLLS = [
    *("{entry}", "{entry}", "{entry} vs 3", "{entry} +2", "{entry}+1 vs 4", "{entry} - 1"),
    *("{entry} vs {entry}", "{entry} +1 vs {entry} +2", "2 of {entry} vs {entry}", "{entry} +d4"),
    *("{entry}, {entry}", "hit: {entry}", "{entry} # why", "d20+{entry}", "2d6 vs {entry}"),
    *("{entry} + {entry}", "{entry} adv", "{sheet} vs {sheet}", "{own} vs 2", "{own}", "4dF+2"),
    *("d6+{dotted}", "{dotted}", "{entry} vs {dotted}", "{entry} +2[aim]", "{sheet}: d6"),
]
_CHANGES = [
    *("+2", "-1 for {sheet}", "vs 4", "vs {entry}", "+{entry}", "target +1", "reroll", "undo"),
    *("reroll {sheet}", "invoke", "invoke On Fire", "invoke reroll for {sheet}", "benny +2"),
    *("willpower", "invoke Wizard for Hire", "odds +1", "odds {entry} vs 3", "odds"),
]
_UPDATES = [
    *("{entry} += 1", "{entry} -= d4", "{entry} = 2", "{dotted} += margin", "{own} += 1", "n = 3"),
    *("{entry} = d6+1", "{sheet} Luck = 2", "{entry} += {entry}", "forget {entry}", "{entry} 3"),
    *("forget {sheet}", "sheet {sheet}", "{sheet}", "sheet", "sheet New: a 1, b=a+d6 # mine"),
    *("sheet {sheet}: {own} 2", "deal {sheet}, {sheet}", "draw 2", "shuffle", "cards", "list"),
    *(
        "game",
        "help sheet",
        "all {own} += 1",
        "{entry} += 1, {entry} = 0",
        "order",
        "deal {sheet}",
        "compel {sheet}",
        "end scene",
        "{sheet} invoke",
        "{entry} = max",
        "{entry} -1",
        "{sheet} Nothing",
        "{sheet} Nothing += 1",
        "sheet X: a",
        "forget",
    ),
]


_BONUSES = [
    *("{entry} +1[]", "{entry} -1[] vs {entry} +2[]", "{entry}+1[] vs 3", "{example} +1[]"),
    *(
        "+1[]",
        "{entry} += 1[]",
        "d20+2[]",
        "{entry}[] vs 3",
        "{entry} vs {entry}[]",
        "{sheet} Luck = 3",
        "{sheet} Luck += 1[]",
        "{entry} + d4[]",
        "{example} +2[] vs 4",
    ),
]


def _sheets_for(game):
    """Two sheets with the rating that a game's example has."""
    rating = (re.findall(r"\b[0-9]+", GAMES[game]["example"]) or [2])[0]
    return {"Kit": f"Aim {rating}, hp 5/9", "Lou": f"Aim {rating}, Wits {rating}, gun=2d6"}


_UNROLLED = """fate stress "On Fire" physical mild refresh bennies wounds wild Parry Toughness
hunger health hp san"""


class SceneWriter:
    """Writes lines for a game and its sheets. `opening` are the lines that set them up."""

    def __init__(self, chooser, game):
        self._chooser, self._sheets = chooser, TABLES.get(game) or _sheets_for(game)
        self._example = GAMES[game]["example"]
        entries = {name: text.split(", ") for name, text in self._sheets.items()}
        self.values = {  # of the entries that are a name and one word
            name: dict(each.rsplit(" ", 1) for each in listed if "=" not in each)
            for name, listed in entries.items()
        }
        self.words = [
            *re.findall(r"[a-z]+", GAMES[game].get("parameters", "")),
            game,
            *self._sheets,
        ]
        self.free_names = [*self._sheets, "Will", "Spot Hidden", "Fighting", "Prowl", "Wits", "Aim"]
        self.opening = [f"game {game}", *(f"sheet {n}: {e}" for n, e in self._sheets.items())]

    def is_rating(self, name):
        return name not in _UNROLLED

    def sheet(self):
        return self._chooser.choice(list(self._sheets))

    def _entry_of(self, sheet):
        entry = self._chooser.choice(self._sheets[sheet].split(", "))
        return entry.partition("=")[0] if "=" in entry else entry.rpartition(" ")[0]

    def __getitem__(self, slot):
        entry = self._entry_of(sheet := self.sheet())
        forms = {"sheet": sheet, "own": entry, "entry": f"{sheet} {entry}"}
        forms["example"] = self._example.partition(" vs ")[0]
        return forms.get(slot) or f"@{{{sheet}.{entry}}}"

    def roll(self):
        return self._chooser.choice(_ROLLS).format_map(self)

    def with_a_bonus(self):
        """A line with an empty label after each of its terms."""
        return self._chooser.choice(_BONUSES).format_map(self)

    def line(self):
        forms = self._chooser.choice([_ROLLS, _ROLLS, _CHANGES, _UPDATES])
        return self._chooser.choice(forms).format_map(self)
