"""The radius at which the balls of a point cloud cover the surfaces that it samples.

A gap is an edge of the Gabriel graph between mutual nearest neighbours: two points, each among the other's nearest,
with no third in the sphere that has them as its diameter. Unlike a Delaunay triangle, such an edge needs no normal and
does not run along a surface's rim. Being mutual, it spans no opening that is wide for the sampling on either side.
The radius comes from the widest gap at a few hundred probes, which are drawn from every density in the cloud.
"""

from typing import NamedTuple

import numpy as np

from cnp_planner.kernels.collision.neighbours import count_by_voxel, find_nearest
from cnp_planner.world.pose import Pose

NEIGHBOURS = 32
CLOSEST = 9  # A probe and the ring around it.
DENSITY_VOXEL = 0.03  # metres
PROBES_PER_DENSITY = 64
FINEST_VOXEL = 0.002  # metres. The points of one voxel are one neighbour, so repeats crowd out no others.
LINE_VOXELS = (0.006, 0.018, 0.054)  # metres. Each lets a point on a line see three times as far.
MOST_STRAYS = 0.02  # of the points
LINED_UP, LINED_UP_SHARE = 8, 0.1  # So many strays, and this share of the rest, may seem to be on a surface.
CIRCUMRADIUS = 2 / np.sqrt(3)  # The most that an acute triangle's can be, in halves of its longest side.


class PointTree(NamedTuple):
    """The parts of a tree that was built with balls of no size."""

    bounds: np.ndarray
    nodes: np.ndarray
    points: np.ndarray

    def nearest(self, queries: np.ndarray, count: int, voxel: float) -> np.ndarray:
        """(queries, count, 3): offsets to the nearest points, one a voxel, in order. Zeros where they run out."""
        shape = len(queries), count
        found = np.zeros(shape, np.int64)
        squares = np.full(shape, np.inf)
        stacks = np.empty(len(self.nodes), np.int64), np.empty(len(self.nodes))
        find_nearest(*self, queries, voxel, found, squares, np.full(shape, -1, np.int64), *stacks)
        offsets = self.points.take(found, axis=0) - queries[:, None]
        offsets[np.isinf(squares)] = 0.0
        return offsets


def covering_radius(cloud: PointTree, points: np.ndarray, pose: Pose) -> float:
    """`points` are the cloud's, as they were given. They choose the probes, so that its `pose` does not."""
    chosen, weights = _probes(points)
    probes = points[chosen] @ pose.rotation.T + pose.position
    gaps, on_surface = _gaps(cloud, probes)
    most_strays = MOST_STRAYS * len(points)
    among_all = _widest(gaps, weights, ignoring=most_strays)
    # A sparse surface counts however small a share of the points it has, but some strays line up by chance.
    strays = weights[~on_surface & (gaps > among_all)].sum()
    lined_up = min(LINED_UP + LINED_UP_SHARE * strays, most_strays)
    on_surfaces = _widest(gaps[on_surface], weights[on_surface], ignoring=lined_up)
    return float(CIRCUMRADIUS * max(among_all, on_surfaces))


def _probes(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some indices from each density, in steps of four times, and how many points each stands for."""
    counts = np.empty(len(points), np.int64)
    count_by_voxel(points, DENSITY_VOXEL, np.zeros(2 << len(points).bit_length(), np.int64), counts)
    rng = np.random.default_rng(0)  # A stride could keep to one column of an image.
    chosen, weights = [], []
    for least, most in ((1, 2), (3, 8), (9, 32), (33, 128), (129, len(points))):
        members = np.flatnonzero((counts >= least) & (counts <= most))
        if size := min(len(members), PROBES_PER_DENSITY):
            chosen.append(rng.choice(members, size, replace=False))
            weights.append(np.full(size, len(members) / size))
    return np.concatenate(chosen), np.concatenate(weights)


def _gaps(cloud: PointTree, probes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Half of the widest gap at each probe, and whether the probe is part of a surface or a line."""
    offsets = cloud.nearest(probes, NEIGHBOURS, FINEST_VOXEL)
    gaps = _half_gaps(cloud, probes, offsets, _gabriel_lengths(offsets), FINEST_VOXEL)
    variances = _variances(offsets)
    on_surface = _is_on_surface(offsets, variances) | _is_amid_plane(offsets[:, :CLOSEST])
    on_line = np.flatnonzero(on_surface & _is_line(variances))
    for voxel in LINE_VOXELS:  # A scan line has others to both sides, and a wire has not.
        if not len(on_line):
            break
        offsets = cloud.nearest(probes[on_line], NEIGHBOURS, voxel)
        lengths = _opposed(offsets, _gabriel_lengths(offsets))
        gaps[on_line] = np.maximum(gaps[on_line], _half_gaps(cloud, probes[on_line], offsets, lengths, voxel))
        on_line = on_line[_is_line(_variances(offsets))]
    return gaps, on_surface


def _gabriel_lengths(offsets: np.ndarray) -> np.ndarray:
    """The distance to each neighbour, or zero if another is inside the sphere between it and the probe."""
    products = offsets @ offsets.transpose(0, 2, 1).copy()
    squares = np.vecdot(offsets, offsets)
    # c is inside the sphere from 0 to b if c.b > c.c. The slack keeps the diagonals of a grid, whose corners are on it.
    blocked = (products > 1.1 * squares[:, :, None]).any(axis=1)
    return np.where(blocked, 0.0, np.sqrt(squares))


def _opposed(offsets: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The lengths of the edges that have one of at least half their length on the other side, and zero for the rest."""
    products = offsets @ offsets.transpose(0, 2, 1).copy()
    own, other = lengths[:, :, None], lengths[:, None]
    return lengths * ((products < -0.5 * own * other) & (other > own / 2)).any(axis=2)


def _half_gaps(
    cloud: PointTree, probes: np.ndarray, offsets: np.ndarray, lengths: np.ndarray, voxel: float
) -> np.ndarray:
    """How far the cloud is from the middle of each probe's longest edge to a mutual neighbour."""
    middles = probes.copy()
    pending = np.arange(len(probes))
    for _ in range(3):  # Enough to pass over a denser surface on each side.
        edges = offsets[pending, lengths.argmax(axis=1)] * lengths.any(axis=1, keepdims=True)
        squares = np.vecdot(edges, edges)
        theirs = cloud.nearest(probes[pending] + edges, NEIGHBOURS, voxel)
        mutual = squares <= 1.5 * np.vecdot(theirs, theirs).max(axis=1)
        middles[pending[mutual]] += edges[mutual] / 2
        pending, edges, squares, lengths = (values[~mutual] for values in (pending, edges, squares, lengths))
        same_way = np.vecdot(offsets[pending], edges[:, None]) > 0.7 * lengths * np.sqrt(squares)[:, None]
        lengths[same_way] = 0.0
    return np.linalg.norm(cloud.nearest(middles, 1, 1e-4)[:, 0], axis=1)


def _variances(offsets: np.ndarray) -> np.ndarray:
    """Along the principal axes of each probe's neighbours, least first."""
    centred = offsets - offsets.mean(axis=1, keepdims=True)
    return np.linalg.eigvalsh(centred.transpose(0, 2, 1) @ centred)


def _is_line(variances: np.ndarray) -> np.ndarray:
    return variances[:, 1] < 0.2 * variances[:, 2]


def _is_on_surface(offsets: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Strays far from a surface have neighbours in every direction. Those near one have them all at one distance."""
    flat = variances[:, 0] < 0.15 * variances[:, 2]
    squares = np.vecdot(offsets, offsets)
    return flat & (squares.max(axis=1) > 2.5 * squares[:, NEIGHBOURS // 4])  # On a plane the ratio is 4.


def _is_amid_plane(offsets: np.ndarray) -> np.ndarray:
    """A stricter test, for so few neighbours that a sparse surface passes it beside a dense one."""
    variances = _variances(offsets)
    centre = offsets.mean(axis=1)
    surrounded = np.vecdot(centre, centre) < 0.2 * np.vecdot(offsets, offsets).mean(axis=1)
    return surrounded & (variances[:, 0] < 0.01 * variances[:, 1])


def _widest(gaps: np.ndarray, weights: np.ndarray, ignoring: float) -> float:
    """The widest gap, but for those of this many points."""
    order = np.argsort(-gaps, kind="stable")
    return float(gaps[order][np.cumsum(weights[order]) > ignoring].max(initial=0.0))
