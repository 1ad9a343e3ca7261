"""How a rule divides the output space. Pinhanez and Cavalin, section 4 and appendix A."""

from dataclasses import dataclass
from itertools import combinations
from typing import Final, TypeAlias

import numpy as np
from scipy import ndimage
from scipy.optimize import nnls
from scipy.spatial import KDTree

from oos_trainers.core.arrays import Floats, Mask
from oos_trainers.core.geometry import squared_distances
from oos_trainers.detectors.base import Detector
from oos_trainers.detectors.distance import DistanceRule
from oos_trainers.detectors.one_hot import MaxRule, SoftmaxRule

Pairs: TypeAlias = tuple[tuple[int, int], ...]
Borders: TypeAlias = tuple[tuple[int, ...], ...]

RULES: Final = (MaxRule, SoftmaxRule, DistanceRule)
MAX_CLASSES: Final = 200
"""With more classes, the pairs take too long to find and to log."""
MAX_DOUBTFUL_PAIRS: Final = 1000
"""The limit on pairs that the triangle test leaves undecided. Each costs a least-squares fit."""
MAX_DOUBTFUL_COORDINATES: Final = 20_000
"""The limit on undecided pairs times dimensions, as those problems grow with the dimensions."""
GRID_STEPS: Final = {1: 4097, 2: 257, 3: 49}
"""The number of grid points along each axis, for each number of dimensions."""
MARGIN: Final = 1e-6
"""A border must clear the other classes by this much, so that a single point is no border."""


@dataclass(frozen=True)
class Topology:
    """The layout of a rule's regions. Classes are indices, and None means not computed."""

    touching: Pairs | None
    """The pairs of classes whose accepted regions share a border."""
    most_meeting: int | None
    """The largest number of classes that meet in one place."""
    oos_pieces: int | None
    """The number of connected pieces of the out-of-scope region."""
    oos_borders: Borders | None
    """For each piece, the classes that it borders."""


def topology(detector: Detector, codes: Floats, threshold: float) -> Topology | None:
    """The topology of a rule that rejects above `threshold`, or None for any other detector."""
    if not isinstance(detector, RULES):
        return None
    threshold = float(threshold)  # NumPy scalars would spread to the counts, and JSON refuses them.
    if threshold <= 0:  # Every class's region is empty.
        return Topology(touching=(), most_meeting=0, oos_pieces=1, oos_borders=((),))
    if isinstance(detector, MaxRule):
        return _of_max(len(codes), theta=1 - threshold)
    if isinstance(detector, SoftmaxRule):
        return _of_softmax(len(codes), theta=1 - threshold)
    if np.array_equal(codes, np.eye(len(codes))):
        return _of_one_hot_distance(codes, radius=threshold)
    return _of_dense_distance(codes.astype(np.float64), radius=threshold)


def half_width(codes: Floats) -> float:
    """The half-width of the paper's output space [-1, 1]^N, enlarged to hold every code."""
    return max(1.0, float(np.abs(codes).max()))


def grid(bound: float, steps: int, dimensions: int) -> Floats:
    """Evenly spaced points of [-bound, bound]^N, shaped (steps, ..., steps, dimensions)."""
    axis = np.linspace(-bound, bound, steps)
    return np.stack(np.meshgrid(*[axis] * dimensions, indexing="ij"), axis=-1)


def _of_max(n_classes: int, theta: float) -> Topology:
    # Out of scope is the cube [-1, theta)^c, and all classes meet on the diagonal beyond it.
    borders = _one_piece(n_classes) if theta > -1 else ()
    return _symmetric(n_classes, most_meeting=n_classes, borders=borders)


def _of_softmax(n_classes: int, theta: float) -> Topology:
    # k classes tie at a probability of 1/k at best. Out of scope is convex, so one piece at most.
    most_meeting = sum(theta <= 1 / k for k in range(1, n_classes + 1))
    borders = _one_piece(n_classes) if most_meeting < n_classes else ()
    return _symmetric(n_classes, most_meeting, borders)


def _of_one_hot_distance(codes: Floats, radius: float) -> Topology:
    n_classes = len(codes)
    # k classes first meet at the mean of their codes, which is sqrt(1 - 1/k) from each.
    most_meeting = sum(radius**2 > 1 - 1 / k for k in range(1, n_classes + 1))
    # Every piece holds a corner of the cube, and the edges join them until a ball reaches one.
    edges_are_clear = radius**2 < n_classes - 2
    borders = _one_piece(n_classes) if edges_are_clear else _borders_on_grid(codes, radius)
    return _symmetric(n_classes, most_meeting, borders)


def _of_dense_distance(codes: Floats, radius: float) -> Topology:
    touching = _touching(codes, radius) if len(codes) <= MAX_CLASSES else None
    borders = _borders_on_grid(codes, radius)
    return Topology(touching, None, _count(borders), borders)


def _symmetric(n_classes: int, most_meeting: int, borders: Borders | None) -> Topology:
    """One-hot classes are interchangeable: either all pairs touch or none does."""
    pairs = combinations(range(n_classes), 2) if most_meeting > 1 else ()
    touching = tuple(pairs) if n_classes <= MAX_CLASSES else None
    return Topology(touching, most_meeting, _count(borders), borders)


def _one_piece(n_classes: int) -> Borders:
    return (tuple(range(n_classes)),)


def _count(borders: Borders | None) -> int | None:
    return None if borders is None else len(borders)


def _touching(codes: Floats, radius: float) -> Pairs | None:
    """The pairs whose common Voronoi face comes within `radius` of their codes."""
    # Of equal codes, the first wins every tie and the others have no region.
    classes = np.sort(np.unique(codes, axis=0, return_index=True)[1])
    codes = codes[classes]
    squared = squared_distances(codes, codes)
    screened = [_screen_pairs(squared, first, radius) for first in range(len(codes))]
    touches, doubtful = np.stack(screened, axis=1)
    if doubtful.sum() > min(MAX_DOUBTFUL_PAIRS, MAX_DOUBTFUL_COORDINATES / codes.shape[1]):
        return None
    for first, second in np.argwhere(doubtful):
        touches[first, second] = _face_is_within(radius, *_voronoi_cell(codes, first), face=second)
    return tuple((first, second) for first, second in classes[np.argwhere(touches)].tolist())


def _screen_pairs(squared: Floats, first: int, radius: float) -> tuple[Mask, Mask]:
    """Test by triangles which later codes surely touch `first`, and which remain undecided."""
    base, left, right = squared[first, :, None], squared[first], squared
    is_third = ~np.eye(len(squared), dtype=bool)
    is_third[:, first] = False
    # A third code takes the pair's midpoint when the angle at that code is obtuse.
    twice_dot = left + right - base
    takes_midpoint = is_third & (twice_dot < MARGIN)
    # It then pushes their face at least as far as the centre of the circle through all three.
    sixteen_squared_areas = 4 * left * right - twice_dot**2
    circle_is_too_wide = base * left * right / radius**2 >= sixteen_squared_areas

    overlaps = squared[first] < 4 * radius**2
    is_later = np.arange(len(squared)) > first
    possible = is_later & overlaps & ~(takes_midpoint & circle_is_too_wide).any(axis=1)
    keeps_midpoint = ~takes_midpoint.any(axis=1)
    return possible & keeps_midpoint, possible & ~keeps_midpoint


def _voronoi_cell(codes: Floats, own: int) -> tuple[Floats, Floats]:
    """A code's Voronoi cell, as the points y relative to that code with normals @ y <= offsets.

    Row k is the face shared with code k.
    """
    to_codes = codes - codes[own]
    axes, bound = np.eye(codes.shape[1]), half_width(codes)
    offsets = [np.sum(to_codes**2, axis=1) / 2, bound - codes[own], bound + codes[own]]
    return np.vstack([to_codes, axes, -axes]), np.concatenate(offsets)


def _face_is_within(radius: float, normals: Floats, offsets: Floats, face: int) -> bool:
    """Whether a cell's face comes within `radius` of the origin, by least-distance programming."""
    system = -np.vstack([normals.T, offsets * (1 - MARGIN)])
    # Turned around, this constraint asks for a point on the face or past it. The nearest is on it.
    system[:, face] = np.append(normals[face], offsets[face])
    target = np.zeros(len(system))
    target[-1] = 1
    # Lawson and Hanson, chapter 23: the residual is 1 / sqrt(1 + distance^2), or 0 with no face.
    residual = nnls(system, target)[1]
    return bool(residual > max(1 / np.hypot(1, radius), MARGIN))


def _borders_on_grid(codes: Floats, radius: float) -> Borders | None:
    dimensions, bound = codes.shape[1], half_width(codes)
    if dimensions not in GRID_STEPS:
        return None
    steps = GRID_STEPS[dimensions]
    distinct, classes = np.unique(codes, axis=0, return_index=True)
    distance, nearest = map(np.asarray, KDTree(distinct).query(grid(bound, steps, dimensions)))
    # The balls are shrunk, or the grid would break the thin wedge between two into false pieces.
    half_cell_diagonal = np.sqrt(dimensions) * bound / (steps - 1)
    pieces, _ = ndimage.label(distance > radius - half_cell_diagonal)
    rejected = distance > radius
    piece, owner = pieces[rejected], classes[nearest[rejected]]
    # A piece that enters a class's Voronoi cell borders its ball, because the cell is convex.
    return tuple(sorted(tuple(np.unique(owner[piece == p]).tolist()) for p in np.unique(piece)))
