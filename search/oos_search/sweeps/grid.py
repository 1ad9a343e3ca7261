"""What every sweep does: run a fixed list of trials, and leave a table and a plot."""

from collections.abc import Sequence

import pandas as pd

from oos_search.data.splits import Splits
from oos_search.errors import SearchFailedError
from oos_search.result import SweepResult, TrialCounts
from oos_search.trials.trial import Proposal, TrialRecord, Work
from oos_search.workbench import Workbench
from oos_trainers.errors import InputError


class Grid:
    """A plan that learns nothing."""

    def __init__(self, proposals: Sequence[Proposal]) -> None:
        self._waiting = iter(proposals)

    def propose(self) -> Proposal | None:
        return next(self._waiting, None)

    def learn(self, record: TrialRecord) -> None:
        pass


def require_test_rows(splits: Splits) -> None:
    if not splits.test:
        raise InputError("A sweep needs test rows. Give --test, or leave out --validation.")


def run_grid(bench: Workbench, proposals: Sequence[Proposal], work: Work) -> list[TrialRecord]:
    """The trials that completed, in the order proposed."""
    done = {record.proposal.number for record in bench.journal.records}
    plan = Grid([proposal for proposal in proposals if proposal.number not in done])
    bench.run_trials(plan, work, expected=len(proposals), halving=False)
    completed = [record for record in bench.journal.records if record.state == "completed"]
    if not completed:
        raise SearchFailedError(f"Every trial failed. See `oos-search logs {bench.folder.id}`.")
    return sorted(completed, key=lambda record: record.proposal.number)


def conclude(bench: Workbench, table: pd.DataFrame, kind: str) -> SweepResult:
    from oos_search.plots.sweeps import PLOTS  # A second of imports, which a search is spared.

    bench.folder.artifacts.mkdir(exist_ok=True)
    csv, plot = bench.folder.sweep_csv, bench.folder.sweep_plot
    table.to_csv(csv, index=False)
    PLOTS[kind](table, plot)
    return SweepResult(
        search=bench.folder.id,
        state="finished",
        trials=TrialCounts(**bench.journal.counts()),
        table=table.astype(object).where(table.notna(), None).to_dict("records"),
        csv=csv,
        plot=plot,
        warnings=bench.progress.warnings,
    )
