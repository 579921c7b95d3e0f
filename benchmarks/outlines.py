"""Points on coal's shapes, and the distances from points to a primitive."""

from itertools import product

import coal
import numpy as np
from scipy.spatial import ConvexHull

_RING = np.array([(np.cos(angle), np.sin(angle), 0) for angle in np.linspace(0, 2 * np.pi, 32, endpoint=False)])
_UP = np.array([0.0, 0.0, 1.0])
_DOME = np.vstack([np.cos(angle) * _RING + np.sin(angle) * _UP for angle in np.linspace(0, np.pi / 2, 7)])


def box_corners(shape: coal.CollisionGeometry) -> np.ndarray:
    """Of the box around a shape. The first and the last are opposite."""
    shape.computeLocalAABB()
    return np.array(list(product(*zip(shape.aabb_local.min_, shape.aabb_local.max_, strict=True))))


def outer_points(shape: coal.CollisionGeometry) -> np.ndarray:
    """Points of a shape whose hull is the shape's own or, where it is round, just inside that."""
    if isinstance(shape, coal.ConvexBase):
        return shape.points()
    if isinstance(shape, coal.BVHModelBase):
        vertices = shape.vertices()
        return vertices[ConvexHull(vertices, qhull_options="QJ").vertices] if len(vertices) > 4 else vertices
    if isinstance(shape, coal.Box):
        return box_corners(shape)
    cap = _RING if isinstance(shape, coal.Cylinder) else _DOME
    top = shape.radius * cap + _half_length(shape) * _UP
    return np.vstack([top, -top])


def distances(shape: coal.ShapeBase, points: np.ndarray) -> np.ndarray:
    """From points (..., 3) in its own frame to a box, sphere, cylinder or capsule. They are zero inside it."""
    if isinstance(shape, coal.Box):
        return np.linalg.norm(np.maximum(np.abs(points) - shape.halfSide, 0), axis=-1)
    across = np.linalg.norm(points[..., :2], axis=-1)
    along = np.maximum(np.abs(points[..., 2]) - _half_length(shape), 0)
    if isinstance(shape, coal.Cylinder):
        return np.hypot(np.maximum(across - shape.radius, 0), along)
    return np.maximum(np.hypot(across, along) - shape.radius, 0)


def _half_length(shape: coal.ShapeBase) -> float:
    return 0.0 if isinstance(shape, coal.Sphere) else shape.halfLength
