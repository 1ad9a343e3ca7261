"""What a local worker imports as it starts, long before its first trial."""

from importlib import import_module

from oos_search.process.start_up import collect_rarely

collect_rarely()
import_module("oos_search.trials.actor")
import_module("oos_search.trials.training")
