"""Names of methods and encodings, in a module that is quick to import."""

from collections.abc import Mapping
from typing import Any, Final

BASELINE: Final = "softmax"
BASELINE_PARAMS: Final = {"hidden": 128, "epochs": 20, "learning_rate": 0.01}
"""Every search trains the baseline nine times, so it is smaller than the paper's network."""

DEFAULT_METHOD: Final = "fusion"
"""If a search includes it, the search's ensemble starts from its portfolio."""

TUNING_METHOD: Final = "fine-tune"

_ENCODING_OF_METHOD: Final = {
    "ces": "ces",
    "random-encoding": "random",
    "word-graph": "word-graph",
    **dict.fromkeys(("knn", "mahalanobis", "ncm"), "none"),
}


def encoding_kind(method: str, params: Mapping[str, Any]) -> str:
    """The kind of class encoding that a trial uses. It is "none" if the trial has no codes."""
    return str(
        params.get("target") or params.get("encoding") or _ENCODING_OF_METHOD.get(method, "one-hot")
    )


def trial_description(method: str, params: Mapping[str, Any]) -> str:
    """What sets a trial apart from others of its method: its encoding, or OpenMax's tail."""
    if "openmax" in (method, params.get("detector")):
        return f"openmax tail={params['tail_size']}"
    size = f" N={params['dimensions']}" if params.get("dimensions") else ""
    return encoding_kind(method, params) + size
