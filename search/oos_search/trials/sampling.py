"""A search's plan: the baseline, each method once, and then whatever Optuna suggests."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Final

import optuna
from optuna.samplers import BaseSampler, GPSampler, QMCSampler, RandomSampler, TPESampler
from optuna.trial import TrialState

from oos_search.settings import SamplerName, SearchSettings
from oos_search.trials.trial import Proposal, TrialRecord
from oos_trainers.encodings.screen import Screened
from oos_trainers.methods import BASELINE, METHODS

SAMPLERS: Final[dict[SamplerName, Callable[[int], BaseSampler]]] = {
    "tpe": lambda seed: TPESampler(seed=seed, multivariate=True, group=True, constant_liar=True),
    "random": lambda seed: RandomSampler(seed=seed),
    "qmc": lambda seed: QMCSampler(seed=seed, scramble=True),
    "gp": lambda seed: GPSampler(seed=seed),
}


class Sampling:
    """Asks and tells Optuna itself: Ray's `OptunaSearch` calls a stopped trial complete."""

    def __init__(self, settings: SearchSettings, screened: Sequence[Screened]) -> None:
        self._settings, self._screened = settings, screened
        self.study = optuna.create_study(sampler=SAMPLERS[settings.sampler](settings.seed))
        for method in settings.methods:
            self.study.enqueue_trial({"method": method})
        self._asked: dict[int, optuna.Trial] = {}
        self._next_number = 0

    def propose(self) -> Proposal | None:
        number, seed = self._next_number, self._settings.seed
        if self._settings.most_trials and number >= self._settings.most_trials:
            return None
        self._next_number += 1
        if number == 0:
            return Proposal(number, BASELINE.name, asdict(BASELINE), seed, is_baseline=True)
        trial = self._asked[number] = self.study.ask()
        method = METHODS[trial.suggest_categorical("method", self._settings.methods)]
        params = asdict(method(**method.suggest(trial, self._screened)))
        return Proposal(number, method.name, params, seed + number, draws=trial.params)

    def learn(self, record: TrialRecord) -> None:
        if record.proposal.is_baseline:
            return
        trial = self._asked.pop(record.proposal.number)
        if record.state == "completed":
            self.study.tell(trial, record.metrics["loss"])
        elif record.state == "stopped_early":
            trial.report(record.metrics["loss"], step=len(record.history))
            self.study.tell(trial, state=TrialState.PRUNED)
        else:
            self.study.tell(trial, state=TrialState.FAIL)
