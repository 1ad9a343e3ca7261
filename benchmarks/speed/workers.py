"""How well a search uses its workers."""

import tempfile
from pathlib import Path

from benchmarks.protocols import folds
from benchmarks.speed.timing import run_command
from oos_search.tuning.journal import Journal
from oos_search.tuning.trial import TrialRecord
from oos_search.workspace.layout import Workspace

COMMANDS = {
    "default search": ("launch",),
    # A search's trials depend on how many run at once. A sweep's do not.
    "fixed list": ("sweep", "encodings", "--trained=4", "--screened=0"),
}


def workers(data: Path, out: Path) -> dict[str, float]:
    """On Curekart, from the first trial's start to the last one's end."""
    files, figures = folds(data, "curekart", out)[0], {}
    for name, words in COMMANDS.items():
        one, two = (_trials(files, *words, f"--workers={count}") for count in (1, 2))
        figures |= {
            f"{name}: time in trials": _work(two) / (2 * _span(two)),
            f"{name}: time in trials, one worker": _work(one) / _span(one),
            f"{name}: trials a second, two workers / one": _rate(two) / _rate(one),
        }
    return figures


def _trials(files: dict[str, Path], *words: str) -> list[TrialRecord]:
    with tempfile.TemporaryDirectory() as root:
        search = run_command(files, Path(root), *words)["search"]
        return Journal(Workspace(root).search(search).trials).records


def _work(trials: list[TrialRecord]) -> float:
    return sum(trial.seconds for trial in trials)


def _span(trials: list[TrialRecord]) -> float:
    return max(trial.ended for trial in trials) - min(trial.started for trial in trials)


def _rate(trials: list[TrialRecord]) -> float:
    return len(trials) / _span(trials)
