"""The presets, which give a search its budget and the embedders that it may choose from."""

from dataclasses import dataclass
from typing import Final

from oos_trainers.features.defaults import (
    DEFAULT_EMBEDDER,
    LARGE_EMBEDDER,
    LARGE_MULTILINGUAL_EMBEDDER,
    MULTILINGUAL_EMBEDDER,
)


@dataclass(frozen=True)
class Preset:
    trials: int
    seconds: float
    """The time limit in seconds.

    On small data the trial limit is reached first, so with one worker a seed always gives the same
    model.
    """
    encodings: int
    english_embedders: tuple[str, ...]
    """The first is always used. Each of the others is tried in turn, and may join it."""
    other_embedders: tuple[str, ...]
    """The same, for texts in any other language."""
    embedder_gain: float = 0.03
    """The share by which one more embedder must lower the loss, to be worth its cost."""


PRESETS: Final = {
    "fast": Preset(
        trials=8,
        seconds=15,
        encodings=5_000,
        english_embedders=(DEFAULT_EMBEDDER,),
        other_embedders=(MULTILINGUAL_EMBEDDER,),
    ),
    "balanced": Preset(
        trials=64,
        seconds=140,
        encodings=10_000,
        english_embedders=(DEFAULT_EMBEDDER, LARGE_EMBEDDER, MULTILINGUAL_EMBEDDER),
        other_embedders=(MULTILINGUAL_EMBEDDER, LARGE_MULTILINGUAL_EMBEDDER),
    ),
    "best": Preset(
        trials=400,
        seconds=1000,
        encodings=50_000,
        english_embedders=(
            DEFAULT_EMBEDDER,
            LARGE_EMBEDDER,
            MULTILINGUAL_EMBEDDER,
            LARGE_MULTILINGUAL_EMBEDDER,
        ),
        other_embedders=(MULTILINGUAL_EMBEDDER, LARGE_MULTILINGUAL_EMBEDDER, DEFAULT_EMBEDDER),
        embedder_gain=0,
    ),
}
