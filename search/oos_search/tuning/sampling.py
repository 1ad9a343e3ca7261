"""A search's trial source: some fixed trials, and Optuna's choices for all the others."""

from collections.abc import Callable, Sequence
from itertools import count, islice
from typing import Final

import optuna
from optuna.samplers import BaseSampler, GPSampler, QMCSampler, RandomSampler, TPESampler
from optuna.trial import TrialState

from oos_search.settings.search import SamplerName
from oos_search.tuning.trial import Proposal, TrialRecord

SAMPLERS: Final[dict[SamplerName, Callable[[int], BaseSampler]]] = {
    "tpe": lambda seed: TPESampler(seed=seed, multivariate=True, group=True, constant_liar=True),
    "random": lambda seed: RandomSampler(seed=seed),
    "qmc": lambda seed: QMCSampler(seed=seed, scramble=True),
    "gp": lambda seed: GPSampler(seed=seed),
}


class OptunaTrials:
    """Uses Optuna directly, because Ray's `OptunaSearch` reports a stopped trial as complete."""

    def __init__(
        self,
        fixed: Sequence[Proposal],
        suggest: Callable[[optuna.Trial, int], Proposal],
        *,
        n_trials: int | None,
        sampler: SamplerName,
        seed: int,
        earlier: Sequence[TrialRecord] = (),
    ) -> None:
        """`earlier` has the trials that finished before the search was interrupted."""
        self._fixed = {proposal.number: proposal for proposal in fixed}
        self._suggest, self.n_trials = suggest, n_trials
        # Replaying draws no random numbers, so the same seed would propose those trials again.
        self.study = optuna.create_study(sampler=SAMPLERS[sampler](seed + len(earlier)))
        self._asked: dict[int, optuna.Trial] = {}
        for record in (record for record in earlier if record.proposal.is_sampled):
            self.study.enqueue_trial(record.proposal.draws)
            self._ask(record.proposal.number)
            self.learn(record)
        done = {record.proposal.number for record in earlier}
        self._numbers = (number for number in islice(count(), n_trials) if number not in done)

    def propose(self) -> Proposal | None:
        if (number := next(self._numbers, None)) is None:
            return None
        return self._fixed.get(number) or self._ask(number)

    def learn(self, record: TrialRecord) -> None:
        if not record.proposal.is_sampled:
            return
        trial = self._asked.pop(record.proposal.number)
        if record.state == "completed":
            self.study.tell(trial, record.metrics["loss"])
        elif record.state == "stopped_early":
            trial.report(record.metrics["loss"], step=len(record.history))
            self.study.tell(trial, state=TrialState.PRUNED)
        else:
            self.study.tell(trial, state=TrialState.FAIL)

    def _ask(self, number: int) -> Proposal:
        self._asked[number] = self.study.ask()
        return self._suggest(self._asked[number], number)
