"""The names of the baseline and the default method, in a module that is quick to import."""

from typing import Final

BASELINE: Final = "softmax"
"""The baseline runs in every search, with the settings of Pinhanez and Cavalin."""
DEFAULT_METHOD: Final = "fusion"
"""If a search includes it, it runs first with its defaults, and wins unless clearly beaten."""
