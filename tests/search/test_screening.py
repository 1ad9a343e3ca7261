from unittest.mock import patch

from oos_search.searches.screening import screen_encodings
from oos_search.settings.search import SearchSettings
from oos_trainers.model_selection.evaluation import Evaluation
from tests.samples import EXAMPLE, toy_problem


def test_a_resumed_search_reads_its_screen_back(tmp_path):
    settings = SearchSettings(data=EXAMPLE, preset="fast")
    arguments = Evaluation(toy_problem()), settings, tmp_path / "screened.csv"
    first = screen_encodings(*arguments)
    with patch("oos_search.searches.screening.screen", side_effect=AssertionError):
        assert screen_encodings(*arguments) == first != []
