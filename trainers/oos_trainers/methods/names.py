"""Names of methods and encodings, in a module that is quick to import."""

from collections.abc import Mapping
from typing import Any, Final

BASELINE: Final = "softmax"
"""The baseline runs in every search, with the settings of Pinhanez and Cavalin."""
DEFAULT_METHOD: Final = "fusion"
"""If a search includes it, it runs first with its defaults, and wins unless clearly beaten."""

_ENCODING_OF_METHOD: Final = {
    "ces": "ces",
    "random-encoding": "random",
    "word-graph": "word-graph",
    **dict.fromkeys(("knn", "mahalanobis", "ncm"), "none"),
}


def encoding_kind(method: str, params: Mapping[str, Any]) -> str:
    """The kind of class encoding that a trial uses. It is "none" if the trial has no codes."""
    return str(params.get("encoding") or _ENCODING_OF_METHOD.get(method, "one-hot"))
