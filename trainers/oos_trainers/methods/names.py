"""Names of methods and encodings, in a module that is quick to import."""

from collections.abc import Mapping
from typing import Any, Final

BASELINE: Final = "softmax"
BASELINE_PARAMS: Final = {"epochs": 10, "learning_rate": 5e-3}
"""The baseline runs in every search. It learns nearly as well as in the paper's 50 epochs."""

DEFAULT_METHOD: Final = "fusion"
"""If a search includes it, the search's ensemble starts from its portfolio."""

_ENCODING_OF_METHOD: Final = {
    "ces": "ces",
    "random-encoding": "random",
    "word-graph": "word-graph",
    **dict.fromkeys(("knn", "mahalanobis", "ncm"), "none"),
}


def encoding_kind(method: str, params: Mapping[str, Any]) -> str:
    """The kind of class encoding that a trial uses. It is "none" if the trial has no codes."""
    return str(params.get("encoding") or _ENCODING_OF_METHOD.get(method, "one-hot"))


def trial_description(method: str, params: Mapping[str, Any]) -> str:
    """What sets a trial apart from others of its method: its encoding, or OpenMax's tail."""
    if "openmax" in (method, params.get("detector")):
        return f"openmax tail={params['tail_size']}"
    size = f" N={params['dimensions']}" if params.get("dimensions") else ""
    return encoding_kind(method, params) + size
