import json
from dataclasses import asdict
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial import Delaunay

from oos_trainers.core.geometry import distances
from oos_trainers.detectors.base import Detector
from oos_trainers.detectors.distance import DistanceRule
from oos_trainers.detectors.one_hot import MaxRule, SoftmaxRule
from oos_trainers.encodings.codes import one_hot, random_codes
from oos_trainers.encodings.topology import MAX_CLASSES, Topology, grid, topology

THRESHOLDS = (0.05, 0.4, 0.6, 0.72, 0.78, 0.84, 0.95)
SHARED = (0, 1)
TWO_DISCS = [
    # codes, radius, whether they touch, the classes that each piece borders
    ([[-0.5, 0], [0.5, 0]], 0.3, False, [SHARED]),
    ([[-0.6, -0.6], [0.3, 0.3]], 0.48, False, [SHARED, (0,)]),
    ([[-0.6, -0.6], [0.6, 0.6]], 0.48, False, [SHARED, (0,), (1,)]),
    ([[-0.2, 0], [0.2, 0]], 0.3, True, [SHARED]),
    ([[-0.6, -0.6], [-0.1, -0.1]], 0.48, True, [SHARED, (0,)]),
    ([[-0.35, 0.35], [0.35, 0.35]], 0.8, True, [SHARED, (0,), (1,)]),
    ([[-0.5, 0], [0.5, 0]], 0.6, True, [SHARED, SHARED]),
    ([[-0.45, -0.45], [0.6, 0]], 0.68, True, [SHARED, SHARED, (0,)]),
    ([[-0.45, -0.45], [0.45, 0.45]], 0.7, True, [SHARED, SHARED, (0,), (1,)]),
    ([[-0.6, -0.6], [-0.9, -0.9]], 0.9, True, [(0,)]),
]


def of_codes(codes, radius):
    codes = np.asarray(codes, dtype=np.float32)
    return topology(DistanceRule(codes), codes, radius)


@pytest.mark.parametrize("c", [2, 3, 4])
def test_max_has_one_topology(c):
    found = {topology(MaxRule(), one_hot(c), threshold) for threshold in THRESHOLDS}
    assert found == {Topology(tuple(combinations(range(c), 2)), c, 1, (tuple(range(c)),))}


@pytest.mark.parametrize("c", [2, 3, 4])
def test_softmax_has_c_topologies(c):
    assert len({topology(SoftmaxRule(), one_hot(c), threshold) for threshold in THRESHOLDS}) == c


@pytest.mark.parametrize("k", [2, 3, 4])
def test_k_softmax_classes_meet_up_to_a_theta_of_one_over_k(k):
    assert topology(SoftmaxRule(), one_hot(4), 1 - 1 / k - 0.01).most_meeting == k - 1
    assert topology(SoftmaxRule(), one_hot(4), 1 - 1 / k + 0.01).most_meeting == k


def test_softmax_rejects_nothing_once_all_classes_meet():
    assert topology(SoftmaxRule(), one_hot(2), 0.6) == Topology((SHARED,), 2, 0, ())


@pytest.mark.parametrize("c", [2, 3, 4])
def test_one_hot_distance_has_c_topologies(c):
    assert len({of_codes(one_hot(c), radius) for radius in THRESHOLDS}) == c


def test_three_one_hot_balls_meet_at_the_root_of_two_thirds_and_not_of_one_third():
    points = grid(1, 31, 3).reshape(-1, 3)
    smallest_radius = distances(points, one_hot(3)).max(axis=1).min()
    assert smallest_radius == pytest.approx(np.sqrt(2 / 3))
    assert of_codes(one_hot(3), np.sqrt(1 / 3) + 0.01).most_meeting == 1
    assert of_codes(one_hot(3), smallest_radius - 0.01).most_meeting == 2
    assert of_codes(one_hot(3), smallest_radius + 0.01).most_meeting == 3


@pytest.mark.parametrize(
    ("c", "radius", "pieces"),
    [(2, 0.6, 1), (2, 0.8, 2), (2, 1.1, 1), (2, 2.3, 0), (3, 1.1, 2), (3, 1.32, 5), (4, 1.5, None)],
)
def test_one_hot_balls_cut_corners_off_the_cube(c, radius, pieces):
    assert of_codes(one_hot(c), radius).oos_pieces == pieces


@pytest.mark.parametrize(("codes", "radius", "touch", "borders"), TWO_DISCS)
def test_two_discs_make_each_layout(codes, radius, touch, borders):
    touching = (SHARED,) if touch else ()
    assert of_codes(codes, radius) == Topology(touching, None, len(borders), tuple(sorted(borders)))


def test_two_discs_have_more_than_the_papers_twelve_topologies():
    found = {of_codes(codes[::way], r) for codes, r, *_ in TWO_DISCS for way in (1, -1)}
    assert sum(SHARED in each.oos_borders for each in found) == 12
    assert len(found) > 12
    assert max(each.oos_pieces for each in found) == 4


def test_two_discs_wider_than_the_paper_allows_make_six_pieces():
    assert of_codes([[-0.5, 0], [0.5, 0]], 1.05).oos_pieces == 6


def test_three_dense_classes_have_more_than_nine_topologies_whatever_their_order():
    seeds = {0.3: [0, 7], 0.5: [1, 2], 0.7: [3, 4], 0.9: [1, 5, 9, 10]}
    found = [
        of_codes(random_codes(3, 2, seed), radius) for radius in seeds for seed in seeds[radius]
    ]
    shapes = {(len(each.touching), *sorted(map(len, each.oos_borders))) for each in found}
    assert len(shapes) > 3**2


def test_a_third_code_separates_two_balls_until_they_reach_around_it():
    codes = [[-0.4, 0], [0.4, 0], [0, 0.2]]  # The circle through them has a radius of 0.5.
    assert of_codes(codes, 0.49).touching == ((0, 2), (1, 2))
    assert of_codes(codes, 0.51).touching == ((0, 1), (0, 2), (1, 2))


def test_touching_pairs_are_the_sides_of_small_delaunay_triangles_or_short_clear_gaps():
    codes, radius = random_codes(40, 2, seed=0).astype(np.float64) / 2, 0.15
    expected = set()
    for triangle in np.sort(Delaunay(codes).simplices).tolist():
        sides = codes[triangle[1:]] - codes[triangle[0]]
        circumradius = np.linalg.norm(np.linalg.solve(2 * sides, np.sum(sides**2, axis=1)))
        for pair in combinations(triangle, 2):
            to_midpoint = np.linalg.norm(codes - codes[list(pair)].mean(axis=0), axis=1)
            is_clear = to_midpoint[pair[0]] < min(radius, to_midpoint.min() + 1e-9)
            if is_clear or circumradius < radius:
                expected.add(pair)
    assert set(of_codes(codes, radius).touching) == expected


def test_a_single_common_point_is_no_border():
    square = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]
    assert of_codes(square, 1).touching == ((0, 1), (0, 3), (1, 2), (2, 3))


def test_a_border_outside_the_cube_does_not_count():
    assert of_codes([[-0.8, 0], [0.8, 0], [0, 0.1]], 9).touching == ((0, 2), (1, 2))


def test_a_repeated_code_has_no_region():
    assert of_codes([[0.2], [0.2], [-0.2]], 0.3) == Topology(((0, 2),), None, 2, ((0,), (2,)))


def test_a_threshold_of_zero_leaves_the_classes_no_room():
    assert topology(MaxRule(), one_hot(3), 0) == Topology((), 0, 1, ((),))


def test_the_papers_largest_encoding_has_its_pairs():
    found = of_codes(random_codes(150, 300, seed=0), 9)
    assert (len(found.touching), found.oos_pieces) == (150 * 149 // 2, None)


def test_pairs_are_unknown_where_they_would_be_slow():
    assert topology(SoftmaxRule(), one_hot(MAX_CLASSES + 1), 0.9).touching is None
    assert of_codes(random_codes(MAX_CLASSES + 1, 10, seed=0), 1).touching is None
    assert of_codes(random_codes(150, 10, seed=0), 5).touching is None


@pytest.mark.parametrize("codes", [one_hot(3), random_codes(5, 2, seed=0)])
def test_a_topology_is_ready_for_json(codes):
    logged = json.loads(json.dumps(asdict(of_codes(codes, np.float64(0.75)))))
    assert logged["oos_pieces"] == len(logged["oos_borders"])


def test_other_detectors_have_no_topology():
    class Other(Detector):
        def __call__(self, activations):
            raise NotImplementedError

    assert topology(Other(), one_hot(2), 0.5) is None
