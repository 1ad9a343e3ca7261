"""Every sweep, by the name of its command: its settings, and what runs it."""

from collections.abc import Callable
from typing import Any, Final

from oos_search.progress import Progress
from oos_search.result import SweepResult
from oos_search.settings import Settings
from oos_search.sweeps.encodings import EncodingsSettings, sweep_encodings
from oos_search.sweeps.openness import OpennessSettings, sweep_openness
from oos_search.sweeps.tail_size import TailSizeSettings, sweep_tail_size

SWEEPS: Final[dict[str, tuple[type[Settings], Callable[[Any, Progress], SweepResult]]]] = {
    "encodings": (EncodingsSettings, sweep_encodings),
    "tail-size": (TailSizeSettings, sweep_tail_size),
    "openness": (OpennessSettings, sweep_openness),
}
