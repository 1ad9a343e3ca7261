"""Prints an error as one line, and exits with 2 for bad input or 1 for a run-time failure."""

import signal
from typing import Any

import click

from oos_search.errors import SearchFailedError
from oos_search.process.signals import Terminated
from oos_trainers.errors import InputError


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, SearchFailedError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, InputError) else 1)
        except KeyboardInterrupt as interruption:
            click.echo("Stopped. `oos-search resume` carries a search on.", err=True)
            signal_number = (
                signal.SIGTERM if isinstance(interruption, Terminated) else signal.SIGINT
            )
            ctx.exit(128 + signal_number)
