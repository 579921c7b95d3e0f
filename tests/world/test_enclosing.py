"""The collision model of shapes that move with a robot."""

import numpy as np
import pytest
import trimesh
from scipy.spatial import ConvexHull

import cnp_planner as cnp
from cnp_planner.world.enclosing import MOST_VERTICES, body_around

POSE = cnp.Pose((0.1, -0.2, 0.3), rpy=(0.4, 0.5, 0.6))
DIRECTIONS = np.random.default_rng(0).normal(size=(3000, 3))
DIRECTIONS /= np.linalg.norm(DIRECTIONS, axis=1, keepdims=True)
BALL = trimesh.creation.icosphere(4, 0.05)
SHAPES = [
    cnp.Box((0.3, 0.02, 0.1), pose=POSE),
    cnp.Sphere(0.05, pose=POSE),
    cnp.Capsule(0.02, 0.3, pose=POSE),
    cnp.Cylinder(0.1, 0.01, pose=POSE),
    cnp.Mesh.from_triangles(BALL.vertices, BALL.faces, pose=POSE),
    cnp.PointCloud(DIRECTIONS[:200] * (0.1, 0.05, 0.02), 0.01, pose=POSE),
]


def support(shape):
    """How far the shape extends along each of DIRECTIONS."""
    own = DIRECTIONS @ shape.pose.rotation
    if isinstance(shape, cnp.Box):
        extent = np.abs(own) @ shape.size / 2
    elif isinstance(shape, cnp.Mesh):
        extent = (own @ shape.vertices.T).max(axis=1)
    elif isinstance(shape, cnp.PointCloud):
        extent = (own @ shape.points.T).max(axis=1) + shape.radius
    else:
        across = np.linalg.norm(own[:, :2], axis=1) if isinstance(shape, cnp.Cylinder) else 1
        extent = shape.radius * across + np.abs(own[:, 2]) * getattr(shape, "height", 0) / 2
    return extent + DIRECTIONS @ shape.pose.position


@pytest.mark.parametrize("copies", [1, 200])
@pytest.mark.parametrize("shape", SHAPES[:4], ids=lambda shape: type(shape).__name__)
def test_spheres_enclose_the_solid_hull(shape, copies):
    body = body_around("part", [shape] * copies)
    hull = body.hulls[0]
    triangles = hull[ConvexHull(hull).simplices]
    weights = np.random.default_rng(1).dirichlet(np.ones(3), 20)
    points = np.concatenate([hull, (weights @ triangles).reshape(-1, 3), hull.mean(axis=0, keepdims=True)])
    spheres = body.spheres[: len(body.spheres) // copies]
    assert (np.linalg.norm(points[:, None] - spheres[:, :3], axis=2) <= spheres[:, 3]).any(axis=1).all()
    assert len(body.spheres) <= 256


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: type(shape).__name__)
def test_the_hull_encloses_the_shape_closely(shape):
    body = body_around("part", [shape])
    beyond = (DIRECTIONS @ body.hulls[0].T).max(axis=1) - support(shape)
    assert -1e-12 <= beyond.min() <= beyond.max() < 0.004
    assert len(body.hulls[0]) <= MOST_VERTICES
    of_spheres = (DIRECTIONS @ body.spheres[:, :3].T + body.spheres[:, 3]).max(axis=1)
    assert (of_spheres - support(shape)).max() <= body.overshoot + 1e-12


def test_round_shapes_are_kept_exactly():
    sphere, capsule, cylinder = body_around("part", SHAPES[:4]).rounds
    assert [(one.hull, one.kind, one.radius) for one in (sphere, capsule, cylinder)] == [
        (1, "capsule", 0.05),
        (2, "capsule", 0.02),
        (3, "cylinder", 0.1),
    ]
    assert np.allclose(sphere.ends, POSE.position)
    assert np.allclose(capsule.ends[1], (POSE @ cnp.Pose((0, 0, 0.15))).position)
