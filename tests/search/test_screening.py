from dataclasses import replace
from unittest.mock import patch

from oos_search.search.screening import screen_encodings
from oos_search.settings.search import SearchSettings
from oos_trainers.methods.fusion import Fusion
from oos_trainers.model_selection.evaluation import Evaluation
from oos_trainers.training.experts import MAX_ROWS
from tests.samples import EXAMPLE, clusters, toy_problem

SETTINGS = SearchSettings(data=EXAMPLE, preset="fast")


def test_a_resumed_search_reads_its_screen_back(tmp_path):
    arguments = Evaluation(toy_problem()), SETTINGS, tmp_path / "screened.csv"
    first = screen_encodings(*arguments)
    with patch("oos_search.search.screening.screen", side_effect=AssertionError):
        assert screen_encodings(*arguments) == first != []


def test_the_screen_of_a_large_problem_fits_a_bounded_sample_with_every_class(tmp_path):
    train = clusters([0, 1, 2] * 3000 + [3], 0)
    problem = replace(toy_problem(), train=train)
    evaluation = Evaluation(problem, by_unseen_classes=True)
    with patch.object(Fusion, "fit_head", autospec=True, side_effect=Fusion.fit_head) as fit_head:
        assert screen_encodings(evaluation, SETTINGS, tmp_path / "screened.csv")
    _, fitted = fit_head.call_args.args
    assert len(fitted.all_rows) <= MAX_ROWS < len(train)
    assert set(fitted.train.labels) == {0, 1, 2, 3}
    assert fitted.validation.is_oos.sum() == problem.validation.is_oos.sum()
