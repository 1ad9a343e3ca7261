"""Which label a text has, as the data, the queues and the fixes change from search to search."""

import pytest

from oos_trainers.core.origins import Origin
from oos_trainers.core.rows import Example
from oos_trainers.model_selection.merging import merged
from oos_trainers.model_selection.splits import Splits


def search(champion, data=None, **queues):
    """One text, with its label in the data and in each queue. "" is a queue that lacks it."""
    files = Splits([Example("The text!", data, "train")] if data else [])
    rows = [
        Example("the text", label, None, Origin.DRAWN, n) for n, label in queues.items() if label
    ]
    return merged(files, rows, champion, list(queues))


@pytest.mark.parametrize(
    "history",
    [
        [({"data": "a", "q": "b"}, "b"), ({"data": "a"}, "b"), ({"data": "c"}, "c")],
        [({"data": "a"}, "a"), ({"data": "a", "q": "b"}, "b"), ({"data": "a", "q": "b"}, "b")],
        [({"q": "b"}, "b"), ({"data": "a", "q": "b"}, "a"), ({"data": "a", "q": "b"}, "a")],
        [({"q": "b"}, "b"), ({"data": "a"}, "a"), ({"data": "a"}, "a"), ({"q": "b"}, "a")],
        [({"q": "b"}, "b"), ({"data": "a"}, "a"), ({"data": "c"}, "c"), ({"data": "a"}, "a")],
        [({"q": "b"}, "b"), ({"q": "c"}, "c"), ({"q": "b"}, "b"), ({"q": "b", "r": "c"}, "c")],
        [({"q": "b"}, "b"), ({"data": "a"}, "a"), ({"data": "a", "r": "b"}, "b")],
        [({"data": "a", "q": "b"}, "b"), ({"data": "a", "q": ""}, "a")],
        [({"q": "b"}, "b"), ({}, "b"), ({"q": ""}, None)],
    ],
)
def test_the_newest_label_counts(history):
    champion = None
    for given, label in history:
        champion = search(champion, **given)
        assert [row.label for row in champion.rows] == ([label] if label else []), given


def test_a_correction_is_named_and_its_row_stays_in_the_fair_sample():
    corrected = search(search(None, q="b"), data="a")
    assert [row.origin for row in corrected.rows] == [Origin.DRAWN]
    assert "counts: 'a', as in the data, and not 'b'" in corrected.warnings[0]
