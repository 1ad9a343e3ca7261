import pytest

from oos_search.settings.search import SearchSettings
from oos_search.tuning.sampling import SAMPLERS, OptunaTrials
from oos_search.tuning.trial import TrialRecord
from oos_trainers.encodings.screen import ScreenedEncoding

SHORTLIST = [ScreenedEncoding(seed, 10, 0, 0, 0, 0, 0) for seed in range(20)]
METHODS = ("max", "random-encoding")


def run(sampler, trials=14):
    settings = SearchSettings(data="rows.csv", sampler=sampler, trials=trials, method=METHODS)
    plan, proposals = OptunaTrials(settings, SHORTLIST), []
    while proposal := plan.propose():
        state = ("failed", "completed", "stopped_early", "completed")[proposal.number % 4]
        plan.learn(TrialRecord(proposal, state, [{"loss": proposal.params["dropout"]}], 0, 0))
        proposals.append(proposal)
    return plan, proposals


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_seeded_sampler_tries_the_baseline_then_each_method(sampler):
    _, proposals = run(sampler)
    assert [proposal.method for proposal in proposals[:3]] == ["softmax", *METHODS]
    assert len({proposal.params["dropout"] for proposal in proposals}) > 10
    assert proposals == run(sampler)[1]


def test_optuna_is_told_how_each_trial_really_ended():
    states = [trial.state.name for trial in run("tpe", trials=5)[0].study.trials]
    assert states == ["COMPLETE", "PRUNED", "COMPLETE", "FAIL"]


@pytest.mark.parametrize("sampler", ["tpe", "random"])
def test_a_resumed_plan_remembers_and_does_not_repeat_itself(sampler):
    _, proposals = run(sampler, trials=6)
    kept = [TrialRecord(p, "completed", [{"loss": 0.5}], 0, 0) for p in proposals if p.number != 3]
    settings = SearchSettings(data="rows.csv", sampler=sampler, trials=8, method=METHODS)
    plan = OptunaTrials(settings, SHORTLIST, kept)
    assert [trial.params for trial in plan.study.trials] == [r.proposal.draws for r in kept[1:]]
    new = list(iter(plan.propose, None))
    assert [proposal.number for proposal in new] == [3, 6, 7]
    assert not {p.params["dropout"] for p in new} & {p.params["dropout"] for p in proposals}
