"""What a search's run, its experiment and its model version say about themselves, in Markdown."""

import re
from typing import Final

from oos_search.results.schema import SearchResult
from oos_search.tracking.links import run_page, trials_page
from oos_trainers.methods.names import encoding_kind

DESCRIPTION: Final = "mlflow.note.content"


def describe_search(result: SearchResult, experiment_id: str) -> str:
    best, metrics = result.best, result.test or result.validation
    assert best and best.run_id and result.run_id, "The search has been logged."
    encoding = encoding_kind(best.method, best.params)
    lines = [
        f"**Trial {best.trial} won** ({best.method}, encoding: {encoding}), because {result.why}."
    ]
    if metrics:
        rates = (name for name in ("eer", "far", "frr", "iser") if name in metrics.intervals)
        figures = ", ".join(f"{name.upper()} {getattr(metrics, name):.3f}" for name in rates)
        lines.append(
            f"On {metrics.rows} {'test' if result.test else 'validation'} rows: {figures}."
        )
    if model := result.model:
        outcome = "was promoted" if model.promoted else "was not promoted"
        lines.append(f"Version {model.version} {outcome}: {escaped(model.reason)}.")
    links = {
        "The winning trial": run_page(experiment_id, best.run_id),
        "All trials": trials_page(experiment_id, result.run_id),
        "The report": run_page(experiment_id, result.run_id, "report.html"),
    }
    lines.append(" · ".join(f"[{title}]({address})" for title, address in links.items()))
    return "\n\n".join(lines)


def escaped(text: str) -> str:
    """A user's text, such as a class's name, with nothing left that Markdown would act on."""
    return re.sub(r"[\\`*_\[\]<>&#|~:@]", lambda sign: f"&#{ord(sign[0])};", " ".join(text.split()))
