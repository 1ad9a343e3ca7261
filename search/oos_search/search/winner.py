"""What a search's finished trials say: which of them ship, and how they compare."""

from collections.abc import Sequence
from functools import cached_property
from statistics import median

from oos_search.results import Comparison, RankedTrial
from oos_search.tuning.journal import Journal
from oos_search.tuning.trial import Role, TrialRecord
from oos_trainers.core.component import read_component
from oos_trainers.methods.names import DEFAULT_METHOD
from oos_trainers.metrics.intervals import Lead, leads_over
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.migrations import migrated
from oos_trainers.model_selection.ensemble import optimism, scores_together
from oos_trainers.model_selection.finalists import Finalist, cheapest_of_the_best, finalists
from oos_trainers.model_selection.trial import FinishedTrial
from oos_trainers.training.problem import Problem


class FinishedTrials:
    def __init__(self, journal: Journal, methods: Sequence[str], problem: Problem) -> None:
        self._journal, self._problem = journal, problem
        self.ranked = [record for record in journal.ranked() if record.proposal.method in methods]
        """The trials that may win, best first."""

    def read(self, record: TrialRecord) -> FinishedTrial:
        return read_component(self._journal.kept(record), FinishedTrial, migrated)

    def with_role(self, *roles: Role) -> list[TrialRecord]:
        """In the order in which they were proposed."""
        found = (record for record in self._journal.ranked() if record.proposal.role in roles)
        return sorted(found, key=lambda record: record.proposal.number)

    @cached_property
    def finalists(self) -> list[Finalist]:
        """The ensembles that might ship, cheapest first."""
        kept = [record for record in self._journal.contenders() if record in self.ranked]
        trials = {record.proposal.number: self.read(record) for record in kept}
        return finalists(trials, self._portfolio, self._problem)

    @cached_property
    def winner(self) -> Finalist:
        return cheapest_of_the_best(self.finalists, self._problem.objective)

    @property
    def members(self) -> list[TrialRecord]:
        """The winner's trials, best first."""
        return [record for record in self.ranked if record.proposal.number in self.winner.members]

    @property
    def reason(self) -> str:
        """Why the first member is called the winner."""
        members = self.winner.members
        if len(members) == 1:
            return "no other trial can improve on it in an ensemble"
        reason = f"it has the lowest validation loss in an ensemble of {len(members)}"
        if known := len(set(members) & set(self._portfolio)):
            found = len(members) - known
            reason += f", of which {known} are the portfolio's and {found} the search's"
        return reason

    @property
    def _portfolio(self) -> list[int]:
        return [record.proposal.number for record in self.with_role("default", "portfolio")]

    def optimism(self, winner: LabelledScores) -> float:
        """Compare with the default or, if that has not run, with the median trial."""
        [unpicked] = self.with_role("default") or [self.ranked[len(self.ranked) // 2]]
        objective = self._problem.objective
        return optimism(winner, unpicked.metrics[objective], objective)

    def comparisons(self) -> list[Comparison]:
        """The default, or else the baseline, and then each trial that differs in one choice."""
        first = self.with_role("default") or self.with_role("baseline")
        if not (first and (others := self.with_role("comparison"))):
            return []
        reference, *scores = (self.read(record).scores.measured for record in first + others)
        leads = None, *leads_over(reference, scores, self._problem.objective)
        return list(map(self._comparison, first + others, [reference, *scores], leads))

    def tuning_targets(self) -> list[Comparison]:
        """For each target, the frozen ensemble with that tuned encoder, against it alone."""
        frozen, records = self.finalists[0], self.with_role("target")
        members = [self.read(r) for r in self.ranked if r.proposal.number in frozen.members]
        scores = [scores_together([*members, self.read(record)]).measured for record in records]
        leads = leads_over(frozen.scores.measured, scores, self._problem.objective)
        return list(map(self._comparison, records, scores, leads))

    def _comparison(
        self, record: TrialRecord, scores: LabelledScores, lead: Lead | None
    ) -> Comparison:
        error = float(self._problem.objective.error(scores.curve))
        return Comparison(
            **dict(ranked_trial(record)), choice=_choice(record), error=error, lead=lead
        )

    def seconds_saved(self) -> float:
        """About how much longer the stopped trials would have taken, by their methods' others."""
        records, saved = self._journal.records, 0.0
        for stopped in (record for record in records if record.state == "stopped_early"):
            kind = stopped.proposal.method, "completed"
            full = [r.seconds for r in records if (r.proposal.method, r.state) == kind]
            saved += max(0, median(full or [0]) - stopped.seconds)
        return saved


def ranked_trial(record: TrialRecord) -> RankedTrial:
    proposal = record.proposal
    return RankedTrial(
        trial=proposal.number,
        method=proposal.method,
        params=proposal.params,
        metrics=record.metrics,
    )


def _choice(record: TrialRecord) -> str:
    proposal, params = record.proposal, record.proposal.params
    if proposal.role == "target":
        return str(params["target"])
    if proposal.method != DEFAULT_METHOD:
        return proposal.method + (" (baseline)" if proposal.is_baseline else "")
    if params["detector"] == "openmax":
        return f"OpenMax, tail {params['tail_size']}"
    return f"{params['encoding']} codes" + (" (default)" if proposal.role == "default" else "")
