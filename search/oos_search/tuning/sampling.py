"""A search's trial source: the baseline, the portfolio, each method once, then Optuna's choices."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import count, islice
from typing import Final

import optuna
from optuna.samplers import BaseSampler, GPSampler, QMCSampler, RandomSampler, TPESampler
from optuna.trial import TrialState

from oos_search.settings.search import SamplerName, SearchSettings
from oos_search.tuning.trial import Proposal, TrialRecord
from oos_trainers.encodings.screen import ScreenedEncoding
from oos_trainers.methods.fusion import portfolio
from oos_trainers.methods.names import BASELINE, DEFAULT_METHOD
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.methods.table import METHODS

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
        settings: SearchSettings,
        screened: Sequence[ScreenedEncoding],
        earlier: Sequence[TrialRecord] = (),
        *,
        n_embedders: int = 1,
        with_portfolio: bool = False,
    ) -> None:
        """`earlier` has the trials that finished before the search was interrupted."""
        self._settings, self._screened, self._n_embedders = settings, screened, n_embedders
        self._with_portfolio = with_portfolio
        starts = portfolio(n_embedders)[: None if with_portfolio else 1]
        self._starts = starts if DEFAULT_METHOD in settings.methods else []
        # Replaying draws no random numbers, so the same seed would propose those trials again.
        self.study = optuna.create_study(
            sampler=SAMPLERS[settings.sampler](settings.seed + len(earlier))
        )
        self._asked: dict[int, optuna.Trial] = {}
        # A search from an earlier release may have tried methods no longer in its preset.
        known = [
            r for r in earlier if r.proposal.is_sampled and r.proposal.method in settings.methods
        ]
        for record in known:
            self.study.enqueue_trial(record.proposal.draws)
            self._ask(record.proposal.number)
            self.learn(record)
        tried = Counter(record.proposal.method for record in known)
        for method in settings.methods:
            for draws in METHODS[method].first_draws()[tried[method] :]:
                if with_portfolio or method != DEFAULT_METHOD:
                    self.study.enqueue_trial(draws | {"method": method})
        done = {record.proposal.number for record in earlier}
        numbers = islice(count(), settings.max_trials)
        self._numbers = (number for number in numbers if number not in done)

    def propose(self) -> Proposal | None:
        number = next(self._numbers, None)
        seed = self._settings.seed
        if number == 0:
            return Proposal(0, BASELINE, asdict(METHODS[BASELINE]()), seed, is_baseline=True)
        if number is None or number > len(self._starts):
            return None if number is None else self._ask(number)
        return Proposal(
            number,
            DEFAULT_METHOD,
            asdict(self._starts[number - 1]),
            seed,
            is_default=number == 1,
            is_in_portfolio=self._with_portfolio,
        )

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
        trial = self._asked[number] = self.study.ask()
        method = METHODS[trial.suggest_categorical("method", self._settings.methods)]
        space = SearchSpace(trial, self._screened, self._n_embedders)
        params = asdict(method(**method.suggest(space)))
        return Proposal(number, method.name, params, self._settings.seed + number, trial.params)
