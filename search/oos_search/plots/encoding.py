"""An encoding's picture: the distances between its classes, and a map of them.

It is SVG from a template. That takes milliseconds where Matplotlib would hold up the trials, and
the browser has fonts for every script.
"""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import numpy as np
from PIL import Image

from oos_search.plots.labels import shortened
from oos_search.plots.templates import render
from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import distances

MAX_CLASSES: Final = 200
"""More labels than this cannot be read, so only the first are drawn."""
LETTER_WIDTH, LINE_HEIGHT = 6.5, 11
NEAR, FAR = np.array([8, 48, 107]), np.array([240, 246, 255])


def draw_encoding(classes: Sequence[str], codes: Floats, path: Path) -> None:
    shown = codes[:MAX_CLASSES].astype(np.float64)
    between = distances(shown, shown)
    apart = between[~np.eye(len(shown), dtype=bool)] if len(shown) > 1 else between
    side = max(420, 11 * len(shown))
    labels = [shortened(name) for name in classes[:MAX_CLASSES]]
    points = side * (0.5 + 0.42 * _flattened(shown))
    picture = render(
        "encoding.svg",
        labels=labels,
        names=_without_overlaps(labels, points),
        classes=len(classes),
        dimensions=codes.shape[1],
        side=side,
        heat_map=_heat_map(between),
        least=apart.min(),
        most=apart.max(),
        points=points.round(1).tolist(),
    )
    path.write_text(picture, encoding="utf-8")


def _without_overlaps(labels: Sequence[str], points: Floats) -> list[str]:
    """A class whose name would cover another's name or number gets its number."""
    widths, names = np.full(len(labels), 2.0 * LETTER_WIDTH), []
    for index, label in enumerate(labels):
        across, down = np.abs(points - points[index]).T
        covers = (across < (widths + LETTER_WIDTH * len(label)) / 2) & (down < LINE_HEIGHT)
        names.append(label if covers.sum() == 1 else str(index + 1))
        widths[index] = LETTER_WIDTH * len(names[-1])
    return names


def _heat_map(between: Floats) -> str:
    """A PNG with a pixel for each pair, in base64."""
    shares = between[..., None] / max(between.max(), 1e-12)
    buffer = io.BytesIO()
    Image.fromarray((NEAR + shares**2 * (FAR - NEAR)).astype(np.uint8)).save(buffer, "png")
    return base64.b64encode(buffer.getvalue()).decode()


def _flattened(codes: Floats) -> Floats:
    """On the two principal axes, within [-1, 1]."""
    centred = codes - codes.mean(axis=0)
    variances, places = np.linalg.eigh(centred @ centred.T)
    if len(codes) < 3 or np.isclose(variances[1], variances[-1]):
        # All classes are equally far apart, as one-hot codes are, so no axis is principal.
        angles = 2 * np.pi * np.arange(len(codes)) / len(codes)
        return np.column_stack([np.cos(angles), np.sin(angles)])
    points = places[:, -2:] * np.sqrt(np.maximum(variances[-2:], 0))
    return np.asarray(points[:, ::-1] / np.abs(points).max())
