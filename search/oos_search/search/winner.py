"""What a search's finished trials say: which of them ship, and how they compare."""

from collections.abc import Sequence

from oos_search.results import Comparison, RankedTrial
from oos_search.tuning.journal import Journal
from oos_search.tuning.trial import Role, TrialRecord
from oos_trainers.core.component import read_component
from oos_trainers.methods.names import DEFAULT_METHOD
from oos_trainers.metrics.intervals import lead
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model_selection.ensemble import optimism, pick_members
from oos_trainers.model_selection.trial import FinishedTrial
from oos_trainers.training.problem import Problem


class FinishedTrials:
    def __init__(self, journal: Journal, methods: Sequence[str], problem: Problem) -> None:
        self._journal, self._problem = journal, problem
        self.ranked = [record for record in journal.ranked() if record.proposal.method in methods]
        """The trials that may win, best first."""

    def read(self, record: TrialRecord) -> FinishedTrial:
        return read_component(self._journal.kept(record), FinishedTrial)

    def with_role(self, *roles: Role) -> list[TrialRecord]:
        """In the order in which they were proposed."""
        found = (record for record in self._journal.ranked() if record.proposal.role in roles)
        return sorted(found, key=lambda record: record.proposal.number)

    def pick(self) -> tuple[list[TrialRecord], str]:
        """The members of the ensemble, best first, and why the first is called the winner."""
        kept = {r.proposal.number: r for r in self._journal.contenders() if r in self.ranked}
        scores = {number: self.read(record).scores for number, record in kept.items()}
        portfolio = [record.proposal.number for record in self.with_role("default", "portfolio")]
        members = pick_members(scores, portfolio, self._problem)
        reason = f"it has the lowest validation loss in an ensemble of {len(members)}"
        if len(members) == 1:
            reason = "no other trial can improve on it in an ensemble"
        elif portfolio:
            found = len(set(members) - set(portfolio))
            reason += (
                f", of which {len(members) - found} are the portfolio's and {found} the search's"
            )
        return [kept[number] for number in members], reason

    def optimism(self, winner: LabelledScores) -> float:
        """Compare with the default or, if that has not run, with the median trial."""
        [unpicked] = self.with_role("default") or [self.ranked[len(self.ranked) // 2]]
        objective = self._problem.objective
        return optimism(winner, unpicked.metrics[objective], objective)

    def comparisons(self) -> list[Comparison]:
        """The default, or else the baseline, and then each trial that differs in one choice."""
        objective, others = self._problem.objective, self.with_role("comparison")
        first = self.with_role("default") or self.with_role("baseline")
        if not (first and others):
            return []
        reference = self.read(first[0]).scores.measured
        return [
            Comparison(
                **dict(ranked_trial(record)),
                choice=_choice(record),
                error=float(objective.error(scores.curve)),
                lead=lead(scores, reference, objective) if record in others else None,
            )
            for record in first + others
            for scores in [self.read(record).scores.measured]
        ]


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
    if proposal.method != DEFAULT_METHOD:
        return proposal.method + (" (baseline)" if proposal.is_baseline else "")
    if params["detector"] == "openmax":
        return f"OpenMax, tail {params['tail_size']}"
    return f"{params['encoding']} codes" + (" (default)" if proposal.role == "default" else "")
