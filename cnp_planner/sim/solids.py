"""Solids in pybullet, at their true size.

pybullet never lets go of a list of vertices that it is given, so the same solid is always given as the same lists.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import trimesh
from scipy.spatial import ConvexHull, KDTree

from cnp_planner.sim.client import Client, pybullet
from cnp_planner.world.cloud import PointCloud
from cnp_planner.world.description import Round
from cnp_planner.world.mesh import Mesh
from cnp_planner.world.pose import Pose
from cnp_planner.world.shapes import Box, Capsule, Cylinder, Shape, Sphere

BASE = -1  # pybullet's index for a body's root link.
NO_SHAPE = -1
DRAWN_SIDES = 48  # Of a cylinder.
FACES_PER_BODY = 1024  # pybullet caps the size of a mesh, on macOS at 8,192 vertices.
MARGIN = 1e-5  # Metres. pybullet's default of 1 mm swells hulls, and rounds off boxes and cylinders.
ARM_RGBA, OBSTACLE_RGBA = (0.9, 0.9, 0.92, 1.0), (0.8, 0.68, 0.52, 1.0)

_RIM = np.exp(2j * np.pi * np.arange(DRAWN_SIDES) / DRAWN_SIDES)
_UNIT_PRISM = np.array([(point.real, point.imag, z) for point, z in product(_RIM, (-0.5, 0.5))])
_TETRAHEDRON = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]) / 3**0.5
_TETRAHEDRON_FACES = np.array([0, 1, 2, 0, 2, 3, 0, 3, 1, 1, 3, 2])

Arguments = dict[str, Any]


def add_obstacle(client: Client, shape: Shape, drawn: bool) -> list[int]:
    """The new bodies, which nothing can push. Only a mesh or a cloud may have several."""
    if isinstance(shape, Mesh):
        corners = shape.vertices[shape.faces]
        parts = [_surface_shapes(client, corners[batch], drawn) for batch in _batches(corners.mean(axis=1))]
    elif isinstance(shape, PointCloud):
        parts = [_cloud_shapes(client, shape.points[batch], shape.radius, drawn) for batch in _batches(shape.points)]
    else:
        parts = [_primitive_shapes(client, shape)]
    bodies = [_fixed_body(client, *shapes, shape.pose, _margin(shape)) for shapes in parts]
    for body in bodies:
        client.changeVisualShape(body, BASE, rgbaColor=OBSTACLE_RGBA)
    return bodies


def held_shapes(client: Client, shape: Shape) -> tuple[int, int]:
    """The collision and visual shapes of what the hand holds. As in the planner, a mesh or a cloud is its hull."""
    if isinstance(shape, Mesh | PointCloud):
        return hull_shapes(client, shape.vertices if isinstance(shape, Mesh) else shape.points, _margin(shape))
    collision, visual = _primitive_shapes(client, shape)
    return _with_margin(client, collision, MARGIN), visual


def hull_shapes(client: Client, vertices: np.ndarray, margin: float = MARGIN) -> tuple[int, int]:
    """The collision shape and the visual shape of a link's convex piece."""
    collision = client.createCollisionShape(**_once(_solid_hull, vertices))
    return _with_margin(client, collision, margin), client.createVisualShape(**_once(_drawn_hull, vertices))


def round_shapes(client: Client, solid: Round) -> tuple[tuple[int, int], np.ndarray]:
    """The shapes of a link's sphere, capsule or cylinder, and their 4x4 pose in the link's frame."""
    axis = solid.ends[1] - solid.ends[0]
    height = float(np.linalg.norm(axis))
    pose = trimesh.geometry.align_vectors((0, 0, 1), axis) if height else np.eye(4)
    pose[:3, 3] = solid.ends.mean(axis=0)
    if solid.kind == "cylinder":
        return held_shapes(client, Cylinder(solid.radius, height)), pose
    shape = Capsule(solid.radius, height) if height else Sphere(solid.radius)
    visual = client.createVisualShape(_geometry(shape)["shapeType"], solid.radius, length=height, rgbaColor=ARM_RGBA)
    return (held_shapes(client, shape)[0], visual), pose


def compound_shapes(client: Client, hulls: Sequence[np.ndarray]) -> tuple[int, int]:
    """One collision shape and one visual shape of many hulls. pybullet makes such a shape only from a file."""
    surfaces = [_outward_faces(hull) for hull in hulls]
    meshes = trimesh.Scene([trimesh.Trimesh(**trimesh.triangles.to_kwargs(corners)) for corners in surfaces])
    with TemporaryDirectory() as folder:
        path = Path(folder, "hulls.obj")
        path.write_text(trimesh.exchange.obj.export_obj(meshes), encoding="utf-8")
        client.setPhysicsEngineParameter(enableFileCaching=False)
        collision = client.createCollisionShape(pybullet.GEOM_MESH, fileName=str(path))
    holder = client.createMultiBody(0.0, collision)  # Only this kind of body passes a margin on to the hulls.
    client.changeDynamics(holder, BASE, collisionMargin=MARGIN)
    client.removeBody(holder)
    return collision, client.createVisualShape(**_once(_drawn, np.concatenate(surfaces)))


def _primitive_shapes(client: Client, shape: Shape) -> tuple[int, int]:
    geometry = _geometry(shape)
    collision = client.createCollisionShape(**geometry)
    if not isinstance(shape, Cylinder):  # pybullet would shade that as a ball.
        return collision, NO_SHAPE
    scale = geometry["radius"], geometry["radius"], shape.height + 2 * MARGIN
    return collision, client.createVisualShape(**_once(_drawn_hull, _UNIT_PRISM), meshScale=scale)


def _surface_shapes(client: Client, corners: np.ndarray, drawn: bool) -> tuple[int, int]:
    """Triangles (n, 3, 3) as they are, concave or not, and seen from both sides."""
    both_sides = np.concatenate([corners, corners[:, ::-1]])
    visual = client.createVisualShape(**_once(_drawn, both_sides)) if drawn else NO_SHAPE
    return _concave(client, _once(_triangles, corners)), visual


def _cloud_shapes(client: Client, points: np.ndarray, radius: float, drawn: bool) -> tuple[int, int]:
    """Each point is a triangle of no size, which the margin makes a ball."""
    specks = points[:, None] + max(radius, MARGIN) * _TETRAHEDRON
    visual = client.createVisualShape(**_once(_drawn_specks, specks)) if drawn else NO_SHAPE
    return _concave(client, _once(_dots, points)), visual


def _concave(client: Client, triangles: Arguments) -> int:
    return client.createCollisionShape(**triangles, flags=pybullet.GEOM_FORCE_CONCAVE_TRIMESH)


def _batches(places: np.ndarray) -> list[np.ndarray]:
    """The indices of places that are near each other, so that most batches are far from the arm."""
    order = KDTree(places, FACES_PER_BODY // 8).indices
    return [order[first : first + FACES_PER_BODY] for first in range(0, len(order), FACES_PER_BODY)]


def _once(describe: Callable[[np.ndarray], Arguments], points: np.ndarray) -> Arguments:
    return _remembered(describe, np.asarray(points, float).tobytes(), points.shape)


@lru_cache(maxsize=2048)
def _remembered(describe: Callable[[np.ndarray], Arguments], points: bytes, shape: tuple[int, ...]) -> Arguments:
    return describe(np.frombuffer(points).reshape(shape))


def _hull_faces(vertices: np.ndarray) -> np.ndarray:
    """The convex hull's triangles, (n, 3, 3). Joggling and repeated vertices let qhull take even one point."""
    vertices = np.vstack([vertices, *[vertices[:1]] * max(4 - len(vertices), 1)])
    return vertices[ConvexHull(vertices, qhull_options="QJ").simplices]


def _solid_hull(vertices: np.ndarray) -> Arguments:
    extremes = np.unique(_hull_faces(vertices).reshape(-1, 3), axis=0)
    return {"shapeType": pybullet.GEOM_MESH, "vertices": extremes.tolist()}


def _drawn_hull(vertices: np.ndarray) -> Arguments:
    return _drawn(_outward_faces(vertices))


def _outward_faces(vertices: np.ndarray) -> np.ndarray:
    corners = _hull_faces(vertices)
    clockwise = np.linalg.det(corners - vertices.mean(axis=0)) < 0
    corners[clockwise] = corners[clockwise, ::-1]
    return corners


def _drawn(corners: np.ndarray) -> Arguments:
    """A visual shape with flat faces, each seen from the side where its corners run anticlockwise."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)
    return _triangles(corners) | {"normals": normals.repeat(3, axis=0).tolist(), "rgbaColor": ARM_RGBA}


def _drawn_specks(corners: np.ndarray) -> Arguments:
    """Tetrahedra (n, 4, 3)."""
    indices = 4 * np.arange(len(corners))[:, None] + _TETRAHEDRON_FACES
    return _indexed(corners, indices) | {"normals": _TETRAHEDRON.tolist() * len(corners)}


def _dots(points: np.ndarray) -> Arguments:
    return _indexed(points, np.arange(len(points)).repeat(3))


def _triangles(corners: np.ndarray) -> Arguments:
    return _indexed(corners, np.arange(3 * len(corners)))


def _indexed(vertices: np.ndarray, indices: np.ndarray) -> Arguments:
    rows = vertices.reshape(-1, 3).tolist()
    return {"shapeType": pybullet.GEOM_MESH, "vertices": rows, "indices": indices.ravel().tolist()}


def _margin(shape: Shape) -> float:
    return max(shape.radius, MARGIN) if isinstance(shape, PointCloud) else MARGIN


def _with_margin(client: Client, collision: int, margin: float) -> int:
    client.removeBody(_fixed_body(client, collision, NO_SHAPE, Pose(), margin))  # The shape keeps it.
    return collision


def _fixed_body(client: Client, collision: int, visual: int, pose: Pose, margin: float) -> int:
    """pybullet can change a shape's margin only through a body that has it as its root."""
    body = client.createMultiBody(0.0, collision, visual, pose.position, pose.quat_xyzw, useMaximalCoordinates=True)
    client.changeDynamics(body, BASE, collisionMargin=margin)
    return body


def _geometry(shape: Shape) -> Arguments:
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
    raise ValueError(f"cannot simulate {shape!r}: it is not a Box, Sphere, Cylinder, Capsule, Mesh or PointCloud")
