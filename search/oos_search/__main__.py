"""`python -m oos_search` is `oos-search`."""

from oos_search.cli import main

main(prog_name="oos-search")
