"""Links to pages of the MLflow UI, and the descriptions in Markdown that hold them."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Final
from urllib.parse import quote, urlencode

from oos_search.data.source import Source
from oos_search.results import SearchResult, SweepResult
from oos_search.tracking.store import Store
from oos_search.verdict import in_plain_words, truest_figures
from oos_search.workspace.layout import is_server
from oos_trainers.methods.names import encoding_kind

LOCAL_UI: Final = "http://127.0.0.1:5000"
_CLASSIC_VIEW: Final = {"workflowType": "machine_learning"}
"""Without this, the UI opens its view of language-model traces, which shows no runs."""
DESCRIPTION: Final = "mlflow.note.content"
LATEST_SEARCH: Final = "Latest search:"
_CHAMPION: Final = "**The champion is version "


def ui_address(tracking_uri: str) -> str:
    """A server's own address, without any password, or else where `oos-search ui` listens."""
    return str(Source(tracking_uri)).rstrip("/") if is_server(tracking_uri) else LOCAL_UI


def trials_page(experiment_id: str, parent_id: str, tag: str | None = None) -> str:
    """A search's trials, lowest EER first. Sorted runs are not folded away under their parent."""
    tagged = f" and tags.{tag} = 'true'" if tag else ""
    query = _CLASSIC_VIEW | {
        "searchFilter": f"tags.`mlflow.parentRunId` = '{parent_id}'{tagged}",
        "orderByKey": "metrics.`eer`",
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


def describe_search(result: SearchResult, experiment_id: str) -> str:
    best, metrics = result.best, result.test or result.validation
    assert best and best.run_id and result.run_id, "The search has been logged."
    encoding = encoding_kind(best.method, best.params)
    lines = [
        f"**Trial {best.trial} won** ({best.method}, encoding: {encoding}), because {result.why}."
    ]
    if members := [str(member.trial) for member in result.ensemble][1:]:
        lines[0] += f" The figures below are of its average with trials {', '.join(members)}."
    lines.append(" ".join(in_plain_words(*truest_figures(result))))
    if metrics:
        rates = (name for name in ("eer", "far", "frr", "iser") if name in metrics.intervals)
        figures = ", ".join(f"{name.upper()} {getattr(metrics, name):.3f}" for name in rates)
        lines.append(
            f"On {metrics.rows} {'test' if result.test else 'validation'} rows: {figures}."
        )
    if topics := result.new_topics:
        lines.append(
            f"On topics that nobody has labelled: EER {topics.eer:.3f}, FAR {topics.far:.3f}."
        )
    links = {
        "The winning trial": run_page(experiment_id, best.run_id),
        "All trials": trials_page(experiment_id, result.run_id),
        "Random and CES trials": trials_page(experiment_id, result.run_id, "random_or_ces"),
        "The report": run_page(experiment_id, result.run_id, "report.html"),
    }
    lines.append(_listed(links))
    description = "\n\n".join(lines)
    if not (model := result.model):
        return description
    outcome = "promoted" if model.promoted else "not promoted"
    return with_outcome(description, model.version, outcome, model.reason)


def with_outcome(description: str, version: int, outcome: str, reason: str) -> str:
    """Replace the paragraph that says what became of a version, or add one."""
    start, now = f"Version {version} was ", datetime.now(UTC)
    others = [each for each in description.split("\n\n") if each and not each.startswith(start)]
    return "\n\n".join([*others, f"{start}{outcome} on {now:%Y-%m-%d}: {escaped(reason)}."])


def with_champion(header: str, champion: int) -> str | None:
    """Put the champion first in a header. None if a person wrote the header."""
    if not is_own_header(header):
        return None
    others = [each for each in header.split("\n\n") if each and not each.startswith(_CHAMPION)]
    # What became of the latest search's version may since have changed.
    others = [each for each in others if not re.match(r"Version \d+ was ", each)]
    return "\n\n".join([f"{_CHAMPION}{champion}.**", *others])


def is_own_header(header: str) -> bool:
    return not header or header.startswith((_CHAMPION, LATEST_SEARCH))


def describe_sweep(result: SweepResult, experiment_id: str) -> str:
    assert result.run_id, "The sweep has been logged."
    links = {
        "The table": run_page(experiment_id, result.run_id, result.csv.name),
        "The plot": run_page(experiment_id, result.run_id, result.plot.name),
        "All trials": trials_page(experiment_id, result.run_id),
    }
    return f"{escaped(result.recommendation)}\n\n{_listed(links)}"


def _listed(links: Mapping[str, str]) -> str:
    return " · ".join(f"[{title}]({address})" for title, address in links.items())


def escaped(text: str) -> str:
    """A user's text, such as a class's name, with nothing left that Markdown would act on."""
    return re.sub(r"[\\`*_\[\]<>&#|~:@]", lambda sign: f"&#{ord(sign[0])};", " ".join(text.split()))
