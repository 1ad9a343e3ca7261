from dataclasses import replace
from unittest.mock import patch

import pytest

from oos_search.search.plan import plan_trials, screen_encodings, screen_tuning
from oos_search.settings.search import SearchSettings
from oos_search.tuning.sampling import SAMPLERS
from oos_search.tuning.trial import TrialRecord
from oos_trainers.encodings.screen import ScreenedEncoding
from oos_trainers.features.encoder import Encoder
from oos_trainers.training.problem import SAMPLE_ROWS
from tests.samples import clusters, toy_problem

SHORTLIST = [ScreenedEncoding(seed, 10, 0, 0, 0, 0, 0) for seed in range(20)]
PROBLEM = toy_problem()
METHODS = ("max", "random-encoding")


def run(sampler, trials=14):
    settings = SearchSettings(data="rows.csv", sampler=sampler, trials=trials, method=METHODS)
    plan, proposals = plan_trials(PROBLEM, settings, SHORTLIST), []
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
    states = [trial.state.name for trial in run("tpe", trials=7)[0].study.trials]
    assert states == ["COMPLETE", "FAIL", "COMPLETE", "PRUNED"]


@pytest.mark.parametrize("sampler", ["tpe", "random"])
def test_a_resumed_plan_remembers_and_does_not_repeat_itself(sampler):
    _, proposals = run(sampler, trials=6)
    kept = [TrialRecord(p, "completed", [{"loss": 0.5}], 0, 0) for p in proposals if p.number != 3]
    settings = SearchSettings(data="rows.csv", sampler=sampler, trials=8, method=METHODS)
    plan = plan_trials(PROBLEM, settings, SHORTLIST, kept)
    assert [trial.params for trial in plan.study.trials] == [r.proposal.draws for r in kept[3:]]
    new = list(iter(plan.propose, None))
    assert [proposal.number for proposal in new] == [3, 6, 7]
    assert not {p.params["dropout"] for p in new} & {p.params["dropout"] for p in proposals}


def planned(problem=PROBLEM, **options):
    settings = SearchSettings(data="rows.csv", **options)
    plan = plan_trials(
        problem, settings, SHORTLIST, (), screen_tuning(problem, settings, SHORTLIST)
    )
    return list(iter(plan.propose, None))


def test_the_default_search_samples_encodings_and_openmax_tails():
    sampled = [p.params for p in planned(sampler="random", trials=80) if p.is_sampled]
    assert {"random", "ces"} <= {params["encoding"] for params in sampled}
    assert len({params["tail_size"] for params in sampled if params["detector"] == "openmax"}) > 2


def test_a_preset_is_fewer_trials_of_dearer_methods_or_on_more_rows():
    large = replace(PROBLEM, train=clusters([0, 1, 2, 3] * 2500, 0))
    counts = [
        len(planned(problem, sampler="random", method=method))
        for problem, method in ((PROBLEM, ()), (large, ()), (PROBLEM, "cnn"))
    ]
    assert counts == [40, 19, 5]


def test_the_presets_tune_last_and_only_where_it_is_quick_enough():
    def tunable(rows, width=16):
        train, validation = (replace(r, inputs=replace(r.inputs, widths=(width,))) for r in rows)
        return replace(PROBLEM, train=train, validation=validation, encoder=Encoder("any"))

    def roles(problem, **options):
        proposals = planned(problem, sampler="random", **options)
        tuned = [p for p in proposals if p.method == "fine-tune"]
        assert tuned == proposals[len(proposals) - len(tuned) :]
        return [p.role for p in tuned]

    assert roles(tunable([PROBLEM.train, PROBLEM.validation])) == []
    in_scope = PROBLEM.validation[~PROBLEM.validation.is_oos]
    problem = tunable([PROBLEM.train, in_scope])
    assert roles(problem) == ["target"]
    assert roles(problem, preset="best") == ["target"] * 5 + ["sampled"] * 5
    assert roles(problem, preset="fast") == roles(problem, method="fusion") == []
    assert roles(replace(problem, guarded_class="in_scope")) == []
    assert roles(tunable([PROBLEM.train, in_scope], width=768)) == []
    assert roles(tunable([clusters([0, 1, 2, 3] * 4000, 0), in_scope])) == []


def test_a_resumed_search_reads_its_screen_back(tmp_path):
    arguments = PROBLEM, SearchSettings(data="rows.csv", preset="fast"), tmp_path / "screened.csv"
    first = screen_encodings(*arguments)
    with patch("oos_search.search.plan.screen", side_effect=AssertionError):
        assert screen_encodings(*arguments) == first != []


def test_the_sample_of_a_large_problem_is_bounded_and_has_every_class():
    problem = replace(PROBLEM, train=clusters([0, 1, 2] * 3000 + [3], 0))
    sample = problem.sample(seed=0)
    assert len(sample.all_rows) <= SAMPLE_ROWS < len(problem.train)
    assert set(sample.train.labels) == {0, 1, 2, 3}
    assert sample.validation.is_oos.sum() == problem.validation.is_oos.sum()
