"""Convex solids in pybullet, at their true size."""

from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from cnp_planner.sim.client import Client, pybullet
from cnp_planner.world.pose import Pose
from cnp_planner.world.shapes import Box, Capsule, Cylinder, Shape, Sphere

BASE = -1  # pybullet's index for a body's root link.
NO_SHAPE = -1
DRAWN_SIDES = 48  # Of a cylinder.
MARGIN = 1e-5  # Metres. pybullet's default of 1 mm swells hulls, and rounds off boxes and cylinders.
ARM_RGBA, OBSTACLE_RGBA = (0.9, 0.9, 0.92, 1.0), (0.8, 0.68, 0.52, 1.0)


def add_obstacle(client: Client, shape: Shape) -> int:
    """The new body, which never moves."""
    geometry = _geometry(shape)
    collision = client.createCollisionShape(**geometry)
    if isinstance(shape, Cylinder):  # pybullet would shade it as a ball.
        rim = geometry["radius"] * np.exp(2j * np.pi * np.arange(DRAWN_SIDES) / DRAWN_SIDES)
        ends = (-shape.height / 2 - MARGIN, shape.height / 2 + MARGIN)
        visual = _drawn(client, np.array([(point.real, point.imag, z) for point in rim for z in ends]))
    else:
        visual = NO_SHAPE
    body = _fixed_body(client, collision, visual, shape.pose)
    client.changeVisualShape(body, BASE, rgbaColor=OBSTACLE_RGBA)
    return body


def hull_shapes(client: Client, vertices: np.ndarray) -> tuple[int, int]:
    """The collision shape and the visual shape of a link's convex piece."""
    collision = client.createCollisionShape(pybullet.GEOM_MESH, vertices=vertices.tolist())
    client.removeBody(_fixed_body(client, collision, NO_SHAPE, Pose()))  # The shape keeps the margin that it is given.
    return collision, _drawn(client, vertices)


def _drawn(client: Client, vertices: np.ndarray) -> int:
    """A visual shape: the convex hull of `vertices`, with flat faces."""
    hull = ConvexHull(vertices)
    corners, normals = vertices[hull.simplices], hull.equations[:, :3]
    clockwise = np.linalg.det(corners - vertices.mean(axis=0)) < 0
    corners[clockwise] = corners[clockwise, ::-1]
    return client.createVisualShape(
        pybullet.GEOM_MESH,
        vertices=corners.reshape(-1, 3).tolist(),
        indices=list(range(3 * len(corners))),
        normals=normals.repeat(3, axis=0).tolist(),
        rgbaColor=ARM_RGBA,
    )


def _fixed_body(client: Client, collision: int, visual: int, pose: Pose) -> int:
    """pybullet can change a shape's margin only through a body that has it as its root."""
    body = client.createMultiBody(0.0, collision, visual, pose.position, pose.quat_xyzw)
    client.changeDynamics(body, BASE, collisionMargin=MARGIN)
    return body


def _geometry(shape: Shape) -> dict[str, Any]:
    """pybullet refuses a radius of zero."""
    match shape:
        case Box():
            return {"shapeType": pybullet.GEOM_BOX, "halfExtents": [side / 2 for side in shape.size]}
        case Sphere():
            return {"shapeType": pybullet.GEOM_SPHERE, "radius": max(shape.radius, MARGIN)}
        case Cylinder():
            return {"shapeType": pybullet.GEOM_CYLINDER, "radius": max(shape.radius, MARGIN), "height": shape.height}
        case Capsule():
            return {"shapeType": pybullet.GEOM_CAPSULE, "radius": max(shape.radius, MARGIN), "height": shape.height}
    raise ValueError(f"cannot simulate a {type(shape).__name__}; valid shapes: Box, Sphere, Cylinder, Capsule")
