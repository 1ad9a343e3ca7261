"""`oos-search report`: writes the report of a finished search, or of a version, again."""

from pathlib import Path

from oos_search.lifecycle.runner import status
from oos_search.process.library_output import library_output_to
from oos_search.registry.aliases import Aliases
from oos_search.registry.catalogue import ModelCatalogue
from oos_search.registry.version_page import log_version_page
from oos_search.registry.versions import Registry, Version
from oos_search.report.page import report_page
from oos_search.results import SearchResult
from oos_search.settings.request import read_request
from oos_search.settings.search import SearchSettings
from oos_search.tracking.store import explaining_failures, store_of
from oos_search.workspace.layout import SearchFolder
from oos_trainers.core.files import write_atomically
from oos_trainers.errors import InputError


def write_report(folder: SearchFolder, copy: Path | None) -> Path:
    """Write the report to the search's folder and MLflow run, and also to `copy` if given."""
    settings = read_request(folder)
    if not isinstance(settings, SearchSettings):
        raise InputError(f"{folder.id} is a sweep, whose report is its plot. Name a search.")
    with explaining_failures():
        result = status(folder)
        if not (isinstance(result, SearchResult) and result.run_id):
            raise InputError(f"Search {folder.id} has not finished. Wait for it, or `resume` it.")
        with library_output_to(folder.workspace.log):
            store = store_of(folder, settings)
            assert result.model, "A search that has a run has registered its model."
            version = Version(result.model.name, result.model.version, result.run_id)
            page = report_page(folder, settings, result, Aliases(store).standing(version)).encode()
            write_atomically(folder.report, page)
            store.client.log_artifact(result.run_id, str(folder.report))
    return _copied(page, copy) if copy else folder.report


def write_version_report(models: ModelCatalogue, reference: str, copy: Path | None) -> Path:
    with models.opened() as store:
        version = Registry(store).find(reference)
        page = log_version_page(store, version)
    return _copied(page, copy or store.workspace.root / "reports" / f"{version.run_id}.html")


def _copied(page: bytes, copy: Path) -> Path:
    try:
        write_atomically(copy, page)
    except OSError as error:
        raise InputError(f"Cannot write {copy} ({error.strerror}). Change --output.") from None
    return copy
