"""The collision model of shapes that move with a robot, such as a tool or a held object.

Each shape gets one convex hull, and spheres that enclose that hull. A sphere, capsule or cylinder is also kept exactly.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from cnp_planner.world.cloud import PointCloud
from cnp_planner.world.description import Body, Round
from cnp_planner.world.mesh import Mesh
from cnp_planner.world.shapes import Box, Capsule, Cylinder, Shape, Sphere

SPHERES_A_SHAPE = 18
SPHERES_A_BODY = 256  # Where there are many shapes, each gets fewer.
MOST_VERTICES = 1024  # Of one hull.

_ROUNDING = 1e-7  # Metres added to each sphere, so that it still encloses its hull once both are moved.
_THINNEST = 2e-4  # Metres. A shape of no volume is thickened to this, since its hull would have no faces.
_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))


def _polygon(sides: int) -> np.ndarray:
    """The corners of the regular polygon around the unit circle."""
    angles = np.pi / sides * np.arange(1, 2 * sides, 2)
    return np.column_stack([np.cos(angles), np.sin(angles)]) / np.cos(np.pi / sides)


# Around the unit cylinder and the unit ball. They stand out by at most 0.5% and 4% of the radius.
_PRISM = np.array([(x, y, z) for x, y in _polygon(32) for z in (-1.0, 1.0)])
_BALL = np.array([(r * x, r * y, z) for r, z in _polygon(16) if r > 0 for x, y in _polygon(16)])
_BALL_REACH = float(np.linalg.norm(_BALL, axis=1).max())


class _Piece(NamedTuple):
    """One shape's model, in the shape's own frame."""

    hull: np.ndarray
    spheres: np.ndarray
    overshoot: float
    exact: Round | None = None


def body_around(name: str, shapes: Sequence[Shape]) -> Body:
    """The body of one or more shapes, which are posed in its frame. Hull i is that of shape i."""
    most_spheres = int(np.clip(SPHERES_A_BODY // len(shapes), 1, SPHERES_A_SHAPE))
    pieces = [_piece(shape, most_spheres) for shape in shapes]
    hulls, spheres, rounds = [], [], []
    for index, (shape, piece) in enumerate(zip(shapes, pieces, strict=True)):
        turn = shape.pose.rotation.T
        position = shape.pose.position
        hulls.append(piece.hull @ turn + position)
        spheres.append(np.column_stack([piece.spheres[:, :3] @ turn + position, piece.spheres[:, 3] + _ROUNDING]))
        if piece.exact:
            rounds.append(replace(piece.exact, hull=index, ends=piece.exact.ends @ turn + position))
    overshoot = max(piece.overshoot for piece in pieces) + _ROUNDING
    return Body(name, tuple(hulls), np.concatenate(spheres), overshoot, rounds=tuple(rounds))


def chain_of_spheres(ends: np.ndarray, radius: float, most: int = SPHERES_A_SHAPE) -> tuple[np.ndarray, float]:
    """Spheres that enclose a capsule, and how far they stick out of it."""
    length = float(np.linalg.norm(ends[1] - ends[0]))
    gaps = min(int(np.ceil(length / (0.8 * radius + 1e-9))), most - 1)
    if not gaps:
        return np.append(ends.mean(axis=0), radius + length / 2)[None], length / 2
    enough = float(np.hypot(radius, length / gaps / 2))
    return np.column_stack([np.linspace(ends[0], ends[1], gaps + 1), np.full(gaps + 1, enough)]), enough - radius


def thickened(shape: Shape) -> Shape:
    """A primitive as its body has it: with no dimension that is zero."""
    kind: Any = type(shape)
    return kind(*(np.maximum(getattr(shape, key), _THINNEST) for key in shape._DIMENSIONS), pose=shape.pose)


def _piece(shape: Shape, most_spheres: int) -> _Piece:
    if isinstance(shape, Mesh):
        return _around_points(shape.vertices, 0.0, most_spheres)
    if isinstance(shape, PointCloud):
        if not len(shape.points):
            raise ValueError("a shape that moves with the robot must have something in it, got an empty PointCloud")
        return _around_points(shape.points, shape.radius, most_spheres)
    dimensions = tuple(getattr(shape, key) for key in shape._DIMENSIONS)
    kind: Any = type(shape)
    return _around_primitive(kind, dimensions, most_spheres)


@lru_cache(maxsize=64)
def _around_primitive(kind: Callable[..., Shape], dimensions: tuple[Any, ...], most_spheres: int) -> _Piece:
    """By dimensions, since callers often make the same shape anew for each plan."""
    shape = thickened(kind(*dimensions))
    if isinstance(shape, Box):
        hull = _CORNERS * shape.size / 2
        spheres, half_cell = _grid_of_spheres(hull, most_spheres)
        return _Piece(hull, spheres, float(spheres[0, 3] - half_cell.min()))
    assert isinstance(shape, Sphere | Capsule | Cylinder)
    half_height = 0.0 if isinstance(shape, Sphere) else shape.height / 2
    ends = np.outer((-1.0, 1.0), (0.0, 0.0, half_height))
    radius = shape.radius
    if isinstance(shape, Cylinder):
        hull = _PRISM * (radius, radius, half_height)
        spheres, _ = _grid_of_spheres(hull, most_spheres)
        outside = max(np.linalg.norm(spheres[:, :2], axis=1).max() - radius, 0.0)
        return _Piece(hull, spheres, float(outside + spheres[0, 3]), Round(0, "cylinder", ends, radius))
    hull = _BALL * radius + np.where(_BALL[:, 2:] > 0, ends[1], ends[0])
    reach = _BALL_REACH * radius
    spheres, overshoot = chain_of_spheres(ends, reach, most_spheres)
    return _Piece(hull, spheres, overshoot + reach - radius, Round(0, "capsule", ends, radius))


def _around_points(points: np.ndarray, radius: float, most_spheres: int) -> _Piece:
    """Around a ball at each point."""
    hull = _extremes(points)
    if np.linalg.svd(hull - hull.mean(axis=0), compute_uv=False).min() < _THINNEST / 2:
        hull = _extremes((hull[:, None] + _CORNERS * _THINNEST / 2).reshape(-1, 3))
    grain = np.ptp(hull, axis=0).max() / 512
    if radius:
        hull = _extremes((_simplified(hull, grain)[:, None] + radius * _BALL).reshape(-1, 3))
    hull = _simplified(hull, max(grain, radius / 256))
    spheres, _ = _grid_of_spheres(hull, most_spheres)
    inner = np.concatenate([hull, (hull + hull.mean(axis=0)) / 2, hull.mean(axis=0, keepdims=True)])
    outside = np.linalg.norm(spheres[:, None, :3] - inner, axis=2).min(axis=1).max()
    return _Piece(hull, spheres, float(outside + spheres[0, 3]))


def _simplified(hull: np.ndarray, grain: float) -> np.ndarray:
    """A hull around this one with few enough vertices: that of the cells of a grid in which its vertices lie."""
    result = hull
    while len(result) > MOST_VERTICES:
        grain *= 2
        centres = np.unique(np.round(hull / grain), axis=0)
        result = _extremes((_extremes(centres)[:, None] + _CORNERS / 2).reshape(-1, 3)) * grain
    return result


def _extremes(points: np.ndarray) -> np.ndarray:
    from scipy.spatial import ConvexHull, QhullError

    if len(points) <= 16:
        return points
    try:
        return points[ConvexHull(points).vertices]
    except QhullError:  # They are flat, so qhull must joggle them.
        return points[ConvexHull(points, qhull_options="QJ").vertices]


def _grid_of_spheres(hull: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """A sphere around each cell of a grid over the hull's bounding box, and the half extents of a cell."""
    low = hull.min(axis=0)
    half = np.ptp(hull, axis=0) / 2
    counts = np.ones(3, int)
    while True:  # Cut the longest side of the cells, for as long as there may be more of them.
        finer = counts.copy()
        finer[np.argmax(half / counts)] += 1
        if finer.prod() > most:
            break
        counts = finer
    half_cell = half / counts
    centres = low + half_cell * (2 * np.indices(counts.tolist()).reshape(3, -1).T + 1)
    return np.column_stack([centres, np.full(len(centres), np.linalg.norm(half_cell))]), half_cell
