"""`python -m dice_cli` is `roll`."""

from dice_cli.cli import main

main()
