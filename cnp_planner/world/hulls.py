"""Convex polytopes that enclose a link's collision shapes."""

from itertools import product

import coal
import numpy as np
from scipy.spatial import ConvexHull, QhullError

CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
PRISM_SIDES = 32  # the prism stands out of its cylinder by 0.5% of the radius
BALL_VERTICES = 128  # the polytope stands out of its sphere by 3% of the radius
FLAT_PADDING = 1e-4  # metres around a mesh that has no volume


def enclosing_hull(shape: coal.CollisionGeometry) -> np.ndarray:
    """The vertices (n, 3), in the shape's frame, of a solid convex polytope that encloses it."""
    points = _enclosing_points(shape)
    try:
        return points[ConvexHull(points).vertices]
    except QhullError:
        padded = _swept(points, FLAT_PADDING * CORNERS)
        return padded[ConvexHull(padded).vertices]


def spread_directions(count: int) -> np.ndarray:
    """Unit vectors (count, 3) spread evenly over the sphere, along a golden-angle spiral."""
    steps = np.arange(count)
    z = 1 - (2 * steps + 1) / count
    around = np.sqrt(1 - z**2) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * steps)
    return np.column_stack([around.real, around.imag, z])


def _enclosing_points(shape: coal.CollisionGeometry) -> np.ndarray:
    if isinstance(shape, coal.BVHModelBase):
        return np.array(shape.vertices())
    if isinstance(shape, coal.Box):
        return CORNERS * shape.halfSide
    if isinstance(shape, coal.Sphere):
        return _ball(shape.radius)
    if isinstance(shape, coal.Cylinder):
        return _swept(_disc(shape.radius), _axis(shape.halfLength))
    if isinstance(shape, coal.Capsule):
        return _swept(_ball(shape.radius), _axis(shape.halfLength))
    raise ValueError(f"cannot enclose a {type(shape).__name__}; valid shapes: mesh, box, sphere, cylinder, capsule")


def _ball(radius: float) -> np.ndarray:
    directions = spread_directions(BALL_VERTICES)
    nearest_face = -ConvexHull(directions).equations[:, 3].max()
    return directions * radius / nearest_face


def _disc(radius: float) -> np.ndarray:
    half_step = np.pi / PRISM_SIDES
    angles = half_step * np.arange(1, 2 * PRISM_SIDES, 2)
    return radius / np.cos(half_step) * np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])


def _axis(half_length: float) -> np.ndarray:
    return np.array([[0.0, 0.0, -half_length], [0.0, 0.0, half_length]])


def _swept(points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return (points[:, None] + offsets).reshape(-1, 3)
