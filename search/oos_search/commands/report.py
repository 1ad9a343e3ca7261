"""`oos-search report`: writes a finished search's report again."""

from pathlib import Path

from oos_search.lifecycle.runner import status
from oos_search.process.library_output import library_output_to
from oos_search.registry.aliases import Aliases
from oos_search.registry.versions import Version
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
            if model := result.model:  # A promotion or a rollback may have come since the search.
                now = Aliases(store).standing(Version(model.name, model.version, result.run_id))
                model.promoted, model.reason = now.promoted, now.reason
            page = report_page(folder, settings, result).encode()
            write_atomically(folder.report, page)
            store.client.log_artifact(result.run_id, str(folder.report))
    if copy:
        try:
            write_atomically(copy, page)
        except OSError as error:
            raise InputError(f"Cannot write {copy} ({error.strerror}). Change --output.") from None
    return copy or folder.report
