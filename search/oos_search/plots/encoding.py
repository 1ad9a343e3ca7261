"""Draws an encoding: a heat map of the distances between its classes, and a 2-D projection.

The picture is SVG from a template. That takes milliseconds, where Matplotlib would delay the
trials, and the browser has fonts for every writing system.
"""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import numpy as np
from PIL import Image

from oos_search.plots.templates import render, shortened
from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import distances, unit_length

MAX_CLASSES: Final = 200
"""Only this many classes are drawn, because more labels would be unreadable."""
LETTER_WIDTH, LINE_HEIGHT = 6.5, 11
NEAR, FAR = np.array([8, 48, 107]), np.array([240, 246, 255])


def draw_encoding(
    classes: Sequence[str], codes: Floats, path: Path, start_codes: Floats | None = None
) -> None:
    """With `start_codes`, a line shows how far CES has moved each code."""
    shown = codes[:MAX_CLASSES].astype(np.float64)
    pairwise = distances(shown, shown)
    off_diagonal = pairwise[~np.eye(len(shown), dtype=bool)] if len(shown) > 1 else pairwise
    side = max(420, 11 * len(shown))
    labels = [shortened(name) for name in classes[:MAX_CLASSES]]
    starts = shown if start_codes is None else start_codes[:MAX_CLASSES]
    points, start_points = side * (0.5 + 0.42 * _projected(shown, starts))
    moved = np.linalg.norm(shown - starts) / (np.linalg.norm(starts) or 1)
    picture = render(
        "encoding.svg",
        labels=labels,
        names=_without_overlaps(labels, points),
        classes=len(classes),
        dimensions=codes.shape[1],
        side=side,
        heat_map=heat_map(shown),
        moved=None if start_codes is None else moved,
        start_points=start_points.round(1).tolist(),
        least=off_diagonal.min(),
        most=off_diagonal.max(),
        points=points.round(1).tolist(),
    )
    path.write_text(picture, encoding="utf-8")


def _without_overlaps(labels: Sequence[str], points: Floats) -> list[str]:
    """Return each class's name, or its number where the name would overlap another label."""
    widths, names = np.full(len(labels), 2.0 * LETTER_WIDTH), []
    for index, label in enumerate(labels):
        across, down = np.abs(points - points[index]).T
        covers = (across < (widths + LETTER_WIDTH * len(label)) / 2) & (down < LINE_HEIGHT)
        names.append(label if covers.sum() == 1 else str(index + 1))
        widths[index] = LETTER_WIDTH * len(names[-1])
    return names


def heat_map(codes: Floats) -> str:
    """Return a base64 PNG with one pixel for each pair of classes. Darker is nearer."""
    pairwise = distances(codes[:MAX_CLASSES], codes[:MAX_CLASSES])
    shares = pairwise[..., None] / max(pairwise.max(), 1e-12)
    buffer = io.BytesIO()
    Image.fromarray((NEAR + shares**2 * (FAR - NEAR)).astype(np.uint8)).save(buffer, "png")
    return base64.b64encode(buffer.getvalue()).decode()


def _projected(codes: Floats, starts: Floats) -> Floats:
    """Project both sets of codes onto the first two principal axes of `codes`, within [-1, 1]."""
    centre = codes.mean(axis=0)
    variances, eigenvectors = np.linalg.eigh((codes - centre) @ (codes - centre).T)
    if len(codes) < 3 or np.isclose(variances[1], variances[-1]):
        # All classes are equally far apart, as one-hot codes are, so no axis is principal.
        angles = 2 * np.pi * np.arange(len(codes)) / len(codes)
        return np.stack([np.column_stack([np.cos(angles), np.sin(angles)])] * 2)
    axes = unit_length(eigenvectors[:, :-3:-1].T @ (codes - centre))
    points = (np.stack([codes, starts]) - centre) @ axes.T
    return np.asarray(points / np.abs(points).max())
