"""Every sweep, by the name of its command: its settings, and what runs it."""

from collections.abc import Callable
from typing import Any, Final

from oos_search.progress import Progress
from oos_search.result import SweepResult
from oos_search.settings import Settings
from oos_search.sweeps.encodings import EncodingsSettings, sweep_encodings

SWEEPS: Final[dict[str, tuple[type[Settings], Callable[[Any, Progress], SweepResult]]]] = {
    "encodings": (EncodingsSettings, sweep_encodings),
}
