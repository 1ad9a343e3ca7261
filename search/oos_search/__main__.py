"""`python -m oos_search` runs the `oos-search` command."""

from oos_search.cli import main

main(prog_name="oos-search")
