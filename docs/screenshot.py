"""Remake screenshot.svg from the output of the installed command."""

import os
import re
import shlex
import subprocess
import sysconfig
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

COMMANDS = [
    "roll -v --seed 8 4dF+Good vs 4dF+2",
    "roll -v --seed 141 4dFkh3+2 vs Good",
    "roll -v --seed 1743 '3d6!' '2d6!!' '4d6!kh3'",
    "roll -v --seed 42 attack 7 15 2d6+4",
    "roll '1d20+5>=15'",
    "roll --odds 4dF",
    "roll --odds --set bonus=0..3 --set ac=10..20 'd20+bonus vs ac'",
]

roll = os.path.join(sysconfig.get_path("scripts"), "roll")
env = os.environ | {"TERM": "xterm-256color", "ROLL_CONFIG": os.devnull}
with open(os.devnull, "w") as nowhere:
    console = Console(record=True, width=104, file=nowhere)
    for command in COMMANDS:
        arguments = [roll, "--color", "always", *shlex.split(command)[1:]]
        done = subprocess.run(arguments, env=env, capture_output=True, text=True)
        console.print(Text.assemble(("$ ", "dim"), command))
        console.print(Text.from_ansi((done.stdout + done.stderr).rstrip("\n")))

svg = console.export_svg(title="roll", theme=MONOKAI, unique_id="roll")
svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)  # so that it fetches no font
svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1).replace("&#160;", " ")
Path(__file__).with_suffix(".svg").write_text(svg, encoding="utf-8")
