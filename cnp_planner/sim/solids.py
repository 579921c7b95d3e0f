"""Solids in pybullet, at their true size."""

from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from cnp_planner.sim.client import Client, pybullet
from cnp_planner.world.pose import Pose
from cnp_planner.world.shapes import Box, Capsule, Cylinder, Shape, Sphere
from cnp_planner.world.soups import Mesh

BASE = -1  # pybullet's index for a body's root link.
NO_SHAPE = -1
DRAWN_SIDES = 48  # Of a cylinder.
FACES_PER_BODY = 1024  # pybullet caps the size of a mesh, on macOS at 8,192 vertices.
MARGIN = 1e-5  # Metres. pybullet's default of 1 mm swells hulls, and rounds off boxes and cylinders.
ARM_RGBA, OBSTACLE_RGBA = (0.9, 0.9, 0.92, 1.0), (0.8, 0.68, 0.52, 1.0)


def add_obstacle(client: Client, shape: Shape) -> list[int]:
    """The new bodies, which nothing can push. Only a mesh may have several."""
    if isinstance(shape, Mesh):
        batches = np.split(shape.vertices[shape.faces], range(FACES_PER_BODY, len(shape.faces), FACES_PER_BODY))
        parts = [_surface_shapes(client, corners) for corners in batches]
    else:
        parts = [_primitive_shapes(client, shape)]
    bodies = [_fixed_body(client, *shapes, shape.pose) for shapes in parts]
    for body in bodies:
        client.changeVisualShape(body, BASE, rgbaColor=OBSTACLE_RGBA)
    return bodies


def held_shapes(client: Client, shape: Shape) -> tuple[int, int]:
    """The collision shape and the visual shape of what the hand holds. As in the planner, a mesh is its hull."""
    if isinstance(shape, Mesh):
        return hull_shapes(client, shape.vertices)
    collision, visual = _primitive_shapes(client, shape)
    return _sharpened(client, collision), visual


def hull_shapes(client: Client, vertices: np.ndarray) -> tuple[int, int]:
    """The collision shape and the visual shape of a link's convex piece."""
    extremes = np.unique(_hull_faces(vertices).reshape(-1, 3), axis=0)
    collision = client.createCollisionShape(pybullet.GEOM_MESH, vertices=extremes.tolist())
    return _sharpened(client, collision), _drawn_hull(client, extremes)


def _primitive_shapes(client: Client, shape: Shape) -> tuple[int, int]:
    geometry = _geometry(shape)
    collision = client.createCollisionShape(**geometry)
    if not isinstance(shape, Cylinder):  # pybullet would shade that as a ball.
        return collision, NO_SHAPE
    rim = geometry["radius"] * np.exp(2j * np.pi * np.arange(DRAWN_SIDES) / DRAWN_SIDES)
    ends = (-shape.height / 2 - MARGIN, shape.height / 2 + MARGIN)
    return collision, _drawn_hull(client, np.array([(point.real, point.imag, z) for point in rim for z in ends]))


def _surface_shapes(client: Client, corners: np.ndarray) -> tuple[int, int]:
    """Triangles (n, 3, 3) as they are, concave or not, and seen from both sides."""
    collision = client.createCollisionShape(**_triangles(corners), flags=pybullet.GEOM_FORCE_CONCAVE_TRIMESH)
    return collision, _drawn(client, np.concatenate([corners, corners[:, ::-1]]))


def _hull_faces(vertices: np.ndarray) -> np.ndarray:
    """The convex hull's triangles, (n, 3, 3). Joggling and a repeated vertex let qhull take even one triangle."""
    vertices = np.vstack([vertices, vertices[:1]])
    return vertices[ConvexHull(vertices, qhull_options="QJ").simplices]


def _drawn_hull(client: Client, vertices: np.ndarray) -> int:
    corners = _hull_faces(vertices)
    clockwise = np.linalg.det(corners - vertices.mean(axis=0)) < 0
    corners[clockwise] = corners[clockwise, ::-1]
    return _drawn(client, corners)


def _drawn(client: Client, corners: np.ndarray) -> int:
    """A visual shape with flat faces, each seen from the side where its corners run anticlockwise."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)
    return client.createVisualShape(
        **_triangles(corners), normals=normals.repeat(3, axis=0).tolist(), rgbaColor=ARM_RGBA
    )


def _triangles(corners: np.ndarray) -> dict[str, Any]:
    vertices = corners.reshape(-1, 3).tolist()
    return {"shapeType": pybullet.GEOM_MESH, "vertices": vertices, "indices": list(range(len(vertices)))}


def _sharpened(client: Client, collision: int) -> int:
    client.removeBody(_fixed_body(client, collision, NO_SHAPE, Pose()))  # The shape keeps the margin that it is given.
    return collision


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
    raise ValueError(
        f"cannot simulate {shape!r}: evaluate with the true shapes that it stands for, "
        "each a Box, Sphere, Cylinder, Capsule or Mesh"
    )
