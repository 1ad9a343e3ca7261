"""The presets, which give a search its default methods, embedders and budget."""

from dataclasses import dataclass
from typing import Final

from oos_trainers.features.defaults import DEFAULT_EMBEDDER, LARGE_EMBEDDER
from oos_trainers.methods.names import BASELINE, DEFAULT_METHOD


@dataclass(frozen=True)
class Preset:
    methods: tuple[str, ...]
    trials: int
    seconds: float
    """The time limit in seconds.

    On small data the trial limit is reached first, so with one worker a seed always gives the same
    model.
    """
    encodings: int
    embedders: tuple[str, ...] = (DEFAULT_EMBEDDER,)
    """The default embedders for English texts."""


_FAST_METHODS = (DEFAULT_METHOD, "ces", "random-encoding", BASELINE)
_BALANCED_METHODS = (
    *_FAST_METHODS,
    "kernel-ridge",
    "one-hot-distance",
    "max",
    "knn",
    "mahalanobis",
)
PRESETS: Final = {
    "fast": Preset(_FAST_METHODS, trials=4, seconds=15, encodings=5_000),
    "balanced": Preset(_BALANCED_METHODS, trials=96, seconds=140, encodings=10_000),
    "best": Preset(
        (*_BALANCED_METHODS, "fine-tune"),
        trials=400,
        seconds=1000,
        encodings=50_000,
        embedders=(DEFAULT_EMBEDDER, LARGE_EMBEDDER),
    ),
}
