"""What a search was asked to do, on disk: all that a cluster or a later process needs to do it."""

from dataclasses import dataclass
from typing import Any, Final

from oos_search import stored
from oos_search.settings.base import Settings
from oos_search.settings.search import SearchSettings
from oos_search.settings.sweeps import EncodingsSettings, OpennessSettings, TailSizeSettings
from oos_search.workspace import SearchFolder

KINDS: Final[dict[str, type[Settings]]] = {
    settings.kind: settings
    for settings in (SearchSettings, EncodingsSettings, TailSizeSettings, OpennessSettings)
}


@dataclass(frozen=True)
class _Order:
    kind: str
    settings: dict[str, Any]


def write_order(folder: SearchFolder, settings: Settings) -> None:
    stored.write(folder.order, _Order(settings.kind, settings.model_dump(mode="json")))


def read_order(folder: SearchFolder) -> Settings:
    order = stored.read(folder.order, _Order)
    return KINDS[order.kind].model_validate(order.settings)
