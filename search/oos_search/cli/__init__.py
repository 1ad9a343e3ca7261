"""The command line. It holds no logic, and imports nothing slow until a command runs."""

import click

from oos_search.cli.failures import Commands
from oos_search.cli.models import add_class, evaluate, predict
from oos_search.cli.searches import launch, logs, resume, status, stop
from oos_search.cli.sweeps import sweep


@click.group(
    cls=Commands, commands=[launch, resume, status, logs, stop, predict, evaluate, add_class, sweep]
)
@click.version_option(package_name="oos-search")
def main() -> None:
    """Find the text classifier that best says "none of these"."""
