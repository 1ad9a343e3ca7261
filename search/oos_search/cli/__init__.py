"""The command line. It holds no logic, and imports nothing slow until a command runs."""

import io
import sys

import click

from oos_search.cli.failures import Commands
from oos_search.cli.housekeeping import clean, forget, list_
from oos_search.cli.models import add_class, calibrate, predict
from oos_search.cli.reviewing import compare, evaluate, review
from oos_search.cli.searches import check, launch, logs, report, resume, status, stop, ui
from oos_search.cli.shipping import export, promote, rollback, serve
from oos_search.cli.sweeps import sweep
from oos_search.process.environment import collect_rarely

SEARCHING = (check, launch, resume, status, logs, stop, sweep, report, ui)
REVIEWING = (evaluate, compare, review)
WITH_A_MODEL = (predict, calibrate, add_class, promote, rollback, export, serve)


@click.group(cls=Commands, commands=[*SEARCHING, *REVIEWING, *WITH_A_MODEL, list_, clean, forget])
@click.version_option(package_name="oos-search")
def main() -> None:
    """Find the text classifier that best says "none of these"."""
    collect_rarely()
    # A terminal's encoding may lack a user's characters. On Windows, a pipe's is not UTF-8.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace"
        )
