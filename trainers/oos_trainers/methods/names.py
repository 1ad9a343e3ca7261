"""The two methods that have a role in every search. Importing this module is quick."""

from typing import Final

BASELINE: Final = "softmax"
"""Runs in every search, with the first paper's settings."""
DEFAULT_METHOD: Final = "fusion"
"""Where it may win, it runs first with its own settings, and wins unless it is clearly beaten."""
