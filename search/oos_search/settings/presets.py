"""The presets, which give a search its amount of work. None of it depends on the clock."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final

from oos_trainers.features.defaults import (
    DEFAULT_EMBEDDER,
    LARGE_EMBEDDER,
    LARGE_MULTILINGUAL_EMBEDDER,
    MULTILINGUAL_EMBEDDER,
)

CHARACTERS_READ: Final = 1000
"""An embedder reads about this much of a text."""


def characters_read(texts: Iterable[str]) -> int:
    return sum(min(len(text), CHARACTERS_READ) for text in texts)


@dataclass(frozen=True)
class Preset:
    trials: int
    """The number of trials of `fusion` on small data. Dearer trials are fewer."""
    encodings: int
    english_embedders: tuple[str, ...]
    """The first is always used. Each of the others is tried in turn, and may join it."""
    other_embedders: tuple[str, ...]
    """The same, for texts in any other language."""
    characters: float = math.inf
    """The most text on which more embedders than the first are tried, and an encoder is tuned."""
    targets: int = 0
    """How many encodings an encoder is tuned toward with default settings: the screen's best."""
    tuned_trials: int = 0
    """How many more trials tune it, with sampled settings."""
    tuned_width: float = math.inf
    """The widest embedding whose encoder is tuned. mpnet would take eight times as long."""
    always_tunes: bool = True
    """With one label a row and out-of-scope rows to learn from, tuning gains almost nothing."""
    embedder_gain: float = 0.03
    """The share by which one more embedder must lower the loss, to be worth its cost."""

    @property
    def all_trials(self) -> int:
        return self.trials + self.targets + self.tuned_trials


PRESETS: Final = {
    "fast": Preset(
        trials=11,
        encodings=5_000,
        english_embedders=(DEFAULT_EMBEDDER,),
        other_embedders=(MULTILINGUAL_EMBEDDER,),
    ),
    "balanced": Preset(
        trials=40,
        encodings=10_000,
        english_embedders=(DEFAULT_EMBEDDER, LARGE_EMBEDDER, MULTILINGUAL_EMBEDDER),
        other_embedders=(MULTILINGUAL_EMBEDDER, LARGE_MULTILINGUAL_EMBEDDER),
        characters=300_000,
        targets=1,
        tuned_width=512,
        always_tunes=False,
    ),
    "best": Preset(
        trials=400,
        encodings=50_000,
        english_embedders=(
            DEFAULT_EMBEDDER,
            LARGE_EMBEDDER,
            MULTILINGUAL_EMBEDDER,
            LARGE_MULTILINGUAL_EMBEDDER,
        ),
        other_embedders=(MULTILINGUAL_EMBEDDER, LARGE_MULTILINGUAL_EMBEDDER, DEFAULT_EMBEDDER),
        characters=3_000_000,
        targets=5,
        tuned_trials=5,
        embedder_gain=0,
    ),
}
