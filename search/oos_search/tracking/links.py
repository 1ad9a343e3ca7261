"""Addresses of pages in the MLflow UI."""

from typing import Final
from urllib.parse import quote, urlencode

from oos_search.data.source import Source
from oos_search.tracking.store import Store
from oos_search.workspace.layout import is_server

LOCAL_UI: Final = "http://127.0.0.1:5000"
_CLASSIC_VIEW: Final = {"workflowType": "machine_learning"}
"""Without this, the UI opens its view of language-model traces, which shows no runs."""


def ui_address(tracking_uri: str) -> str:
    """A server's own address, without any password, or else where `oos-search ui` listens."""
    return str(Source(tracking_uri)).rstrip("/") if is_server(tracking_uri) else LOCAL_UI


def trials_page(experiment_id: str, parent_id: str) -> str:
    """A search's trials, lowest EER first. Sorted runs are not folded away under their parent."""
    query = _CLASSIC_VIEW | {
        "searchFilter": f"tags.`mlflow.parentRunId` = '{parent_id}'",
        "orderByKey": "metrics.`eer`",  # The baseline's loss can be of another kind.
        "orderByAsc": "true",
    }
    return f"#/experiments/{experiment_id}/runs?{urlencode(query, quote_via=quote)}"


def run_page(experiment_id: str, run_id: str, artifact: str | None = None) -> str:
    path = f"#/experiments/{experiment_id}/runs/{run_id}"
    return f"{path}{f'/artifacts/{artifact}' if artifact else ''}?{urlencode(_CLASSIC_VIEW)}"


def latest_trials_page(store: Store) -> str:
    """The trials of the store's newest search or sweep."""
    experiments = [each.experiment_id for each in store.client.search_experiments()]
    newest = store.client.search_runs(experiments, "tags.search_key != ''", max_results=1)
    if not newest:
        return f"#/experiments?{urlencode(_CLASSIC_VIEW)}"
    return trials_page(newest[0].info.experiment_id, newest[0].info.run_id)
