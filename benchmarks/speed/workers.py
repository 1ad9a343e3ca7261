"""How well a search uses its workers."""

import json
import tempfile
from pathlib import Path

from benchmarks.protocols import folds
from benchmarks.speed.timing import launch
from oos_search.trials.journal import Journal
from oos_search.workspace import Workspace


def workers(data: Path, out: Path) -> dict[str, float]:
    """The default preset on Curekart. A random sampler gives both runs the same 24 trials."""
    files, journals = folds(data, "curekart", out)[0], {}
    with tempfile.TemporaryDirectory() as root:
        for count in (1, 2):
            printed = launch(
                files, Path(root), f"--workers={count}", "--trials=24", "--sampler=random"
            )
            journals[count] = Journal(Workspace(root).search(json.loads(printed)["search"]).trials)

    def span(count: int) -> float:
        records = journals[count].records
        return max(record.ended for record in records) - min(record.started for record in records)

    rates = {count: len(journal.records) / span(count) for count, journal in journals.items()}
    return {
        "time in trials": sum(record.seconds for record in journals[2].records) / (2 * span(2)),
        "trials a second, two workers / one": rates[2] / rates[1],
    }
