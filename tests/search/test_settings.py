import pytest

from oos_search.settings.search import SearchSettings
from oos_trainers import InputError


def settings(**options):
    return SearchSettings.gather({"data": "rows.csv", **options})


def test_flags_win_over_the_config_file(tmp_path):
    config = tmp_path / "search.yaml"
    config.write_text("trials: 7\nseed: 3\noos-label: [no]\nmethod: max\ntime_budget: 1h30m\n")
    found = settings(config=config, trials=9, seed=None, method=())
    assert (found.trials, found.seed, found.time_budget) == (9, 3, 5400)
    assert (found.oos_label, found.methods) == (("no",), ("max",))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": 0}, "--trials"),
        ({"time_budget": "soon"}, "--time-budget: 'soon' is no duration"),
        ({"method": "magic"}, "no method 'magic'. Choose from: fusion"),
        ({"name": "a/b"}, "--name"),
        ({"trails": 3}, "no setting 'trails'"),
    ],
)
def test_a_bad_setting_is_named(options, message):
    with pytest.raises(InputError, match=message):
        settings(**options)


def test_a_limit_that_is_given_replaces_the_presets():
    assert settings(trials=5).max_trials == 5
    assert settings(time_budget="90s").max_trials is None


def test_one_trial_leaves_room_for_the_baseline_and_a_winner():
    assert settings(trials=1, method="max").max_trials == 2
