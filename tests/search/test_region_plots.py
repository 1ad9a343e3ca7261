import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.text import Text

from oos_search.plots import regions
from oos_search.plots.regions import REJECTED_COLOUR, draw_regions
from oos_trainers.detectors.distance import DistanceRule
from oos_trainers.detectors.one_hot import MaxRule, SoftmaxRule
from oos_trainers.encodings.codes import one_hot, random_codes

AWKWARD_LABELS = ["_hidden", r"from $5 \oops^ to $6"]


@pytest.fixture(autouse=True)
def coarse_pictures(monkeypatch):
    monkeypatch.setattr(regions, "STEPS", dict.fromkeys(regions.STEPS, 16))
    monkeypatch.setattr(regions, "DOTS_PER_INCH", 40)


def colours_with_area(path):
    """The colours that fill at least a thirtieth of a picture, apart from its white ground."""
    pixels = imread(path)[::3, ::3, :3].reshape(-1, 3)
    colours, counts = np.unique(pixels, axis=0, return_counts=True)
    return colours[(counts > len(pixels) / 30) & (colours.min(axis=1) < 1)]


@pytest.mark.parametrize(
    ("detector", "threshold"),
    [(MaxRule(), 0.5), (SoftmaxRule(), 0.001), (DistanceRule(one_hot(2)), 0.6)],
)
def test_each_class_and_out_of_scope_has_a_colour(detector, threshold, tmp_path):
    draw_regions(detector, one_hot(2), threshold, ["a", "b"], tmp_path / "regions.png")
    colours = colours_with_area(tmp_path / "regions.png")
    assert len(colours) == 3
    assert np.isclose(colours, REJECTED_COLOUR, atol=0.01).all(axis=1).any()


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_labels_show_as_they_are_typed(dimensions, tmp_path, monkeypatch):
    shown, save = [], Figure.savefig

    def save_and_read(figure, *args, **kwargs):
        save(figure, *args, **kwargs)
        shown.extend(text.get_text() for text in figure.findobj(Text))

    monkeypatch.setattr(Figure, "savefig", save_and_read)
    codes = random_codes(2, dimensions, seed=0)
    draw_regions(DistanceRule(codes), codes, 0.3, AWKWARD_LABELS, tmp_path / "regions.png")
    assert set(AWKWARD_LABELS) <= set(shown)


def test_a_solid_with_nothing_accepted_is_drawn(tmp_path):
    draw_regions(DistanceRule(one_hot(3)), one_hot(3), 0, list("abc"), tmp_path / "regions.png")
    assert (tmp_path / "regions.png").read_bytes().startswith(b"\x89PNG")


def test_four_dimensions_are_refused(tmp_path):
    with pytest.raises(ValueError, match="not 4"):
        draw_regions(MaxRule(), one_hot(4), 0.5, list("abcd"), tmp_path / "regions.png")
