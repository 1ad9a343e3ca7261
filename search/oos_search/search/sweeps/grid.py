"""What every sweep does: run a fixed list of trials, and write a table and a plot."""

from collections.abc import Sequence

import pandas as pd

from oos_search.errors import SearchFailedError
from oos_search.results import SweepResult, TrialCounts
from oos_search.search.context import SearchContext
from oos_search.tuning.trial import Proposal, TrialRecord, TrialTask
from oos_trainers.errors import InputError, quoted
from oos_trainers.model_selection.splits import Splits


class Grid:
    """A trial source that proposes a fixed list and ignores the results."""

    def __init__(self, proposals: Sequence[Proposal]) -> None:
        self._waiting = iter(proposals)

    def propose(self) -> Proposal | None:
        return next(self._waiting, None)

    def learn(self, record: TrialRecord) -> None:
        pass


def require_test_rows(splits: Splits) -> None:
    if not splits.test:
        raise InputError("A sweep needs test rows. Give --test, or leave out --validation.")


def run_grid(
    context: SearchContext, proposals: Sequence[Proposal], task: TrialTask
) -> list[TrialRecord]:
    """The trials that completed, in the order proposed."""
    done = {record.proposal.number for record in context.journal.records}
    source = Grid([proposal for proposal in proposals if proposal.number not in done])
    context.run_trials(source, task, expected=len(proposals), halving=False)
    completed = [record for record in context.journal.records if record.state == "completed"]
    if not completed:
        raise SearchFailedError(f"Every trial failed. See `oos-search logs {context.folder.id}`.")
    return sorted(completed, key=lambda record: record.proposal.number)


def recommendation(best: str, figure: str, value: float, rivals: Sequence[str]) -> str:
    """`rivals` are the choices that the sweep cannot tell from the best one."""
    advice = f"Use {best}: its mean {figure} is {value:.3f}"
    if not rivals:
        return f"{advice}, which is clearly the best."
    return f"{advice}, though this sweep cannot tell it from {quoted(rivals, most=4)}."


def write_results(
    context: SearchContext, table: pd.DataFrame, kind: str, advice: str
) -> SweepResult:
    from oos_search.plots.sweeps import PLOTS  # Takes a second, and searches do not need it.

    context.folder.artifacts.mkdir(exist_ok=True)
    csv, plot = context.folder.sweep_csv, context.folder.sweep_plot
    table.round(4).to_csv(csv, index=False)
    PLOTS[kind](table, plot)
    return SweepResult(
        search=context.folder.id,
        state="finished",
        trials=TrialCounts(**context.journal.counts()),
        table=table.astype(object).where(table.notna(), None).to_dict("records"),
        recommendation=advice,
        csv=csv,
        plot=plot,
        warnings=context.progress.warnings,
    )
