"""What the hand holds, as a body: one hull swept by a ball, and spheres that enclose it."""

from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from cnp_planner.world.cloud import PointCloud
from cnp_planner.world.mesh import Mesh
from cnp_planner.world.shapes import Box, Capsule, Cylinder, Shape, Sphere

CELLS = 18  # The most spheres.
SIDES = 32  # A prism of so many sides stands out of its cylinder by 0.5% of the radius.
MOST_VERTICES = 1024

_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_ANGLES = np.pi / SIDES * np.arange(1, 2 * SIDES, 2)
_PRISM = np.array([(x, y, z) for x, y in zip(np.cos(_ANGLES), np.sin(_ANGLES), strict=True) for z in (-1, 1)])
_PRISM[:, :2] /= np.cos(np.pi / SIDES)


class Held(NamedTuple):
    """In the shape's own frame. `centre` and `half` are those of its bounding box."""

    hull: np.ndarray
    pad: float
    spheres: np.ndarray
    overshoot: float
    centre: np.ndarray
    half: np.ndarray


def held_body(shape: Shape) -> Held:
    dimensions = (
        None if isinstance(shape, Mesh | PointCloud) else tuple(getattr(shape, key) for key in shape._DIMENSIONS)
    )
    kind: Any = type(shape)
    return _of_primitive(kind, dimensions) if dimensions else _of_shape(shape)


@lru_cache(maxsize=64)
def _of_primitive(kind: Any, dimensions: tuple[Any, ...]) -> Held:
    """Callers often make the same shape anew for each plan."""
    return _of_shape(kind(*dimensions))


def _of_shape(shape: Shape) -> Held:
    hull, pad = _hull(shape)
    low, high = hull.min(axis=0) - pad, hull.max(axis=0) + pad
    centre, half = (low + high) / 2, (high - low) / 2
    if isinstance(shape, Sphere | Capsule):
        return Held(hull, pad, *chain_of_spheres(hull[[0, -1]], pad), centre, half)
    counts, sizes = [1, 1, 1], half.tolist()
    while True:  # Cut the longest side of the cells, for as long as there may be more of them.
        axis = max(range(3), key=lambda axis: sizes[axis] / counts[axis])
        if counts[0] * counts[1] * counts[2] // counts[axis] * (counts[axis] + 1) > CELLS:
            break
        counts[axis] += 1
    cell = half / counts
    radius, centres = float(np.linalg.norm(cell)), low + cell * (2 * np.indices(counts).reshape(3, -1).T + 1)
    overshoot = radius - cell.min() if isinstance(shape, Box) else radius if isinstance(shape, Cylinder) else 4 * radius
    return Held(hull, pad, np.column_stack([centres, np.full(len(centres), radius)]), overshoot, centre, half)


def chain_of_spheres(ends: np.ndarray, radius: float) -> tuple[np.ndarray, float]:
    """Spheres that enclose a capsule, and how far they stick out of it."""
    length = float(np.linalg.norm(ends[1] - ends[0]))
    gaps = min(int(np.ceil(length / (0.8 * radius + 1e-9))), CELLS - 1)
    enough = float(np.hypot(radius, length / max(gaps, 1) / 2))
    return np.column_stack([np.linspace(ends[0], ends[1], gaps + 1), np.full(gaps + 1, enough)]), enough - radius


def _hull(shape: Shape) -> tuple[np.ndarray, float]:
    if isinstance(shape, Box):
        return _CORNERS * shape.size / 2, 0.0
    if isinstance(shape, Cylinder):
        return _PRISM * (shape.radius, shape.radius, shape.height / 2), 0.0
    if isinstance(shape, Sphere | Capsule):
        return np.outer((-0.5, 0.5), (0.0, 0.0, getattr(shape, "height", 0.0))), shape.radius
    assert isinstance(shape, Mesh | PointCloud)
    points, pad = (shape.vertices, 0.0) if isinstance(shape, Mesh) else (shape.points, shape.radius)
    if not len(points):
        raise ValueError("holding must be a shape with something in it, got an empty PointCloud")
    hull = _extremes(points)
    grain = np.ptp(hull, axis=0).max() / 512
    while len(hull) > MOST_VERTICES:  # Rounding to a grid moves each vertex by at most half of a cell's diagonal.
        grain *= 2
        hull, pad = _extremes(np.unique(np.round(hull / grain), axis=0) * grain), pad + grain * 3**0.5 / 2
    return hull, pad


def _extremes(points: np.ndarray) -> np.ndarray:
    from scipy.spatial import ConvexHull

    return points if len(points) <= 16 else points[ConvexHull(points, qhull_options="QJ").vertices]
