"""A search's request: its settings, stored so that a cluster or a later process can run it."""

from dataclasses import dataclass
from typing import Any, Final

from oos_search.settings.base import Settings
from oos_search.settings.search import SearchSettings
from oos_search.settings.sweeps import EncodingsSettings, OpennessSettings, TailSizeSettings
from oos_search.workspace import records
from oos_search.workspace.layout import SearchFolder

KINDS: Final[dict[str, type[Settings]]] = {
    settings.kind: settings
    for settings in (SearchSettings, EncodingsSettings, TailSizeSettings, OpennessSettings)
}


@dataclass(frozen=True)
class _Request:
    kind: str
    settings: dict[str, Any]


def write_request(folder: SearchFolder, settings: Settings) -> None:
    records.write(folder.request, _Request(settings.kind, settings.model_dump(mode="json")))


def read_request(folder: SearchFolder) -> Settings:
    request = records.read(folder.request, _Request)
    return KINDS[request.kind].model_validate(request.settings)
