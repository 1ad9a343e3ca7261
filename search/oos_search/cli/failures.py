"""Prints an error as one line, and exits with 2 for bad input or 1 for a run-time failure."""

import errno
import signal
from typing import Any

import click

from oos_search.errors import SearchFailedError
from oos_search.process.signals import Terminated, stopping_on_sigterm
from oos_trainers.errors import InputError, OutageError


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with stopping_on_sigterm():  # Temporary files and folders are then removed.
                return super().invoke(ctx)
        except (InputError, OutageError, SearchFailedError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, InputError) else 1)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES):
                raise
            place = f" at {error.filename}" if error.filename else ""
            advice = "Check the permissions and the free space; `oos-search clean` frees some"
            click.echo(f"Error: {error.strerror}{place}. {advice}.", err=True)
            ctx.exit(1)
        except KeyboardInterrupt as interruption:
            click.echo("Stopped. `oos-search resume` carries a search on.", err=True)
            signal_number = (
                signal.SIGTERM if isinstance(interruption, Terminated) else signal.SIGINT
            )
            ctx.exit(128 + signal_number)
