"""Draws the regions that a detector accepts, in an output space of up to three dimensions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy import ndimage

from oos_search.plots.templates import shortened
from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.detectors.base import Detector
from oos_trainers.detectors.one_hot import SoftmaxRule
from oos_trainers.encodings.topology import grid, half_width
from oos_trainers.heads.base import Activations

STEPS: Final = {1: 500, 2: 500, 3: 44}
"""The number of grid points along each axis, by the number of dimensions."""
DOTS_PER_INCH: Final = 110
REJECTED: Final = -1
REJECTED_COLOUR: Final = (0.95, 0.95, 0.95)
LABEL_STYLE: Final[dict[str, Any]] = {
    "parse_math": False,  # Labels are users' text, so a dollar sign must not start math mode.
    "fontsize": 8,
    "horizontalalignment": "center",
    "verticalalignment": "center",
    "zorder": 1000,
    "bbox": {"boxstyle": "round", "facecolor": "white", "alpha": 0.8, "linewidth": 0},
}


def draw_regions(
    detector: Detector, codes: Floats, threshold: float, classes: Sequence[str], path: Path
) -> None:
    """Write a PNG of each class's accepted region, for a detector that has a topology."""
    dimensions = codes.shape[1]
    if dimensions not in STEPS:
        raise ValueError(f"Regions can be drawn in 1 to 3 dimensions, not {dimensions}.")
    if isinstance(detector, SoftmaxRule):
        codes = codes * _confident_logit(len(codes), threshold)
    points = grid(half_width(codes), STEPS[dimensions], dimensions)
    decisions = _decide(detector, points, threshold)
    labels = [shortened(name) for name in classes]

    figure = Figure(figsize=(7, 7), dpi=DOTS_PER_INCH, layout="constrained")
    figure.suptitle(f"Accepted regions at a threshold of {threshold:.3g}")
    if dimensions == 3:
        _draw_3d(figure, points, decisions, codes, labels)
    else:
        _draw_2d(figure, decisions, codes, labels)
    key = Patch(facecolor=REJECTED_COLOUR, edgecolor="grey", label="out of scope")
    figure.legend(handles=[key], loc="outside lower center", frameon=False)
    figure.savefig(path, format="png")


def _confident_logit(n_classes: int, threshold: float) -> float:
    """Return a logit lead at which softmax accepts a class.

    Logits are unbounded, so this sets the scale of the plot.
    """
    return float(np.log(n_classes / np.clip(threshold, 1e-16, 1)))


def _decide(detector: Detector, points: Floats, threshold: float) -> Ints:
    """Return the predicted class of each grid point, or REJECTED."""
    slices = []
    # Scoring one plane at a time bounds the memory when there are many classes.
    for plane in points:
        outputs = plane.reshape(-1, points.shape[-1])
        scores = detector(Activations(hidden=outputs, outputs=outputs))
        slices.append(np.where(scores.oos > threshold, REJECTED, scores.classes.argmax(axis=1)))
    return np.reshape(slices, points.shape[:-1])


def _draw_2d(figure: Figure, decisions: Ints, codes: Floats, labels: Sequence[str]) -> None:
    bound = half_width(codes)
    axes = figure.add_subplot(xlabel="output 1", ylabel="output 2")
    if codes.shape[1] == 1:  # A line is drawn as a band.
        decisions, codes = decisions[:, None], np.pad(codes, [(0, 0), (0, 1)])
        axes.yaxis.set_visible(False)
    axes.imshow(_colours(decisions.T), origin="lower", extent=(-bound, bound, -bound, bound))
    for (x, y), label in zip(codes, labels, strict=True):
        axes.text(x, y, label, **LABEL_STYLE)


def _draw_3d(
    figure: Figure, points: Floats, decisions: Ints, codes: Floats, labels: Sequence[str]
) -> None:
    limits = (-half_width(codes), half_width(codes))
    axes = figure.add_subplot(projection="3d", xlim=limits, ylim=limits, zlim=limits)
    axes.set(xlabel="output 1", ylabel="output 2", zlabel="output 3")
    axes.set_box_aspect((1, 1, 1), zoom=0.9)
    axes.locator_params(nbins=4)
    accepted = decisions != REJECTED
    surface = accepted & ~ndimage.binary_erosion(accepted)
    axes.scatter(*points[surface].T, c=_colours(decisions[surface]), s=22, linewidths=0)
    for (x, y, z), label in zip(codes, labels, strict=True):
        axes.text(x, y, z, label, **LABEL_STYLE)


def _colours(decisions: Ints) -> Floats:
    """Map each decision to an RGB colour, on a new last axis."""
    # Steps of the golden ratio around the colour wheel never return to the same hue.
    hues = colormaps["hsv"]((0.6 + decisions * 0.618034) % 1)[..., :3]
    return np.where(decisions[..., None] == REJECTED, REJECTED_COLOUR, 0.3 + 0.55 * hues)
