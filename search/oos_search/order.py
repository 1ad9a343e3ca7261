"""What a search was asked to do, on disk: all that a cluster or a later process needs to do it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final

from oos_search import stored
from oos_search.bench import Bench
from oos_search.data.splits import Splits
from oos_search.result import SearchResult, SweepResult
from oos_search.search import run_search
from oos_search.settings import SearchSettings, Settings
from oos_search.sweeps.encodings import EncodingsSettings, sweep_encodings
from oos_search.sweeps.openness import OpennessSettings, sweep_openness
from oos_search.sweeps.tail_size import TailSizeSettings, sweep_tail_size
from oos_search.workspace import SearchFolder

Runner = Callable[[Any, Splits, Bench], SearchResult | SweepResult]

KINDS: Final[dict[str, tuple[type[Settings], Runner]]] = {
    settings.kind: (settings, runner)
    for settings, runner in (
        (SearchSettings, run_search),
        (EncodingsSettings, sweep_encodings),
        (TailSizeSettings, sweep_tail_size),
        (OpennessSettings, sweep_openness),
    )
}


@dataclass(frozen=True)
class _Order:
    kind: str
    settings: dict[str, Any]


def write_order(folder: SearchFolder, settings: Settings) -> None:
    stored.write(folder.order, _Order(settings.kind, settings.model_dump(mode="json")))


def read_order(folder: SearchFolder) -> Settings:
    order = stored.read(folder.order, _Order)
    return KINDS[order.kind][0].model_validate(order.settings)
