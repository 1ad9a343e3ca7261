"""`oos-search list`: a workspace's searches and its store's models."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel

from oos_search.registry.catalogue import ModelCatalogue
from oos_search.results import SearchResult, State
from oos_search.settings.request import read_request
from oos_search.workspace import records
from oos_search.workspace.layout import SearchFolder, Workspace
from oos_search.workspace.locking import is_locked
from oos_trainers.errors import InputError


class ListedSearch(BaseModel):
    search: str
    kind: str | None = None
    name: str | None = None
    state: State | Literal["submitted", "damaged"]
    """A cluster is not asked, so its unfinished jobs are only known to be submitted."""
    started: datetime
    version: int | None = None
    test_eer: float | None = None


class ListedModel(BaseModel):
    name: str
    versions: int
    champion: int | None
    challenger: int | None


class Listing(BaseModel):
    searches: list[ListedSearch]
    models: list[ListedModel]


def listing(models: ModelCatalogue) -> Listing:
    searches = list(map(listed_search, Workspace(models.workspace).all()))
    return Listing(searches=searches, models=list(_models(models)))


def listed_search(folder: SearchFolder) -> ListedSearch:
    started = datetime.fromtimestamp(folder.request.stat().st_mtime, UTC)
    listed = ListedSearch(search=folder.id, state="damaged", started=started)
    with suppress(InputError):
        settings = read_request(folder)
        listed.kind, listed.name = settings.kind, settings.model_name
        if folder.result.exists():
            result = records.read(folder.result, settings.result_type)
            listed.state = "finished"
            if isinstance(result, SearchResult):
                listed.version = result.model.version if result.model else None
                listed.test_eer = result.test.eer if result.test else None
        elif is_locked(folder):
            listed.state = "running"
        elif folder.failure.exists():
            listed.state = "failed"
        else:
            listed.state = "submitted" if settings.cluster else "stopped"
    return listed


def _models(models: ModelCatalogue) -> Iterator[ListedModel]:
    space = Workspace(models.workspace)
    if space.store_uri(models.tracking_uri) == space.database_uri and not space.database.exists():
        return
    with models.for_reading().opened() as store:
        token = None
        while True:
            page = store.client.search_registered_models(page_token=token)
            for model in page:
                yield ListedModel(
                    name=model.name,
                    versions=max((int(each.version) for each in model.latest_versions), default=0),
                    champion=model.aliases.get("champion"),
                    challenger=model.aliases.get("challenger"),
                )
            if not (token := page.token):
                return
