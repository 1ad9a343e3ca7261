"""What a local worker imports as it starts, long before its first trial."""

from importlib import import_module

from oos_search.process.environment import collect_rarely

collect_rarely()
import_module("oos_search.tuning.actor")
import_module("oos_search.search.trials")
