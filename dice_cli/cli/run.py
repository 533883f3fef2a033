"""Runs the command, and turns every way that it can end into an exit status."""

import click

from dice_cli.cli.arguments import usage_message
from dice_cli.cli.channels import Channel, Failure, ReaderGone
from dice_cli.cli.command import command


def run(arguments: list[str]) -> int:
    out, err = Channel("stdout"), Channel("stderr")
    try:
        try:
            status = command.main(arguments, "roll", standalone_mode=False, obj=(out, err))
            return int(status or 0)
        finally:
            out.flush()
    except click.UsageError as error:
        err.say("error", usage_message(error), "`roll --help` lists the options, with examples")
        return 2
    except (click.Abort, KeyboardInterrupt):
        return 130
    except Failure as failure:
        err.say("error", failure.message, failure.hint)
    except MemoryError:
        err.say("error", "the roll needs more memory than there is", "roll fewer dice")
    except ReaderGone:
        out.abandon()
        return 0
    except OSError as error:
        out.abandon()
        err.say("error", f"cannot write the output: {error.strerror}")
    return 1
