"""The shapes of a moveit_msgs/CollisionObject."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cnp_planner.formats.documents import within
from cnp_planner.formats.moveit_messages import (
    Coefficients,
    CollisionObject,
    MeshMessage,
    MeshTriangle,
    Plane,
    SolidPrimitive,
)
from cnp_planner.formats.ros_fields import PoseMessage, components
from cnp_planner.world.checks import refusal
from cnp_planner.world.mesh import Mesh
from cnp_planner.world.pose import Pose
from cnp_planner.world.shapes import Box, Cylinder, Shape, Sphere

PLANE_SIZE = (20.0, 20.0, 1.0)  # metres: the box that stands for a plane
ABOVE_BASE = np.array([0.0, 0.0, 0.1])  # a point on the free side of every plane, a floor at z = 0 included

_PRIMITIVES = {"1": "box", "2": "sphere", "3": "cylinder", "4": "cone", "5": "prism"}
_DIMENSIONS = {"box": "[x, y, z]", "sphere": "[radius]", "cylinder": "[height, radius]", "cone": "[height, radius]"}


def object_shapes(message: CollisionObject, frames: dict[str, Pose]) -> list[Shape]:
    """The object's shapes, in the frame that `frames` are posed in."""
    origin = message.header.pose(frames) @ (message.pose or PoseMessage()).pose()
    shapes = []
    for key, (poses_key, build) in _KINDS.items():
        entries = getattr(message, key)
        poses = getattr(message, poses_key)
        if not poses and message.pose is not None:
            poses = [PoseMessage()] * len(entries)
        if len(poses) != len(entries):
            raise ValueError(f"it has {len(entries)} {key} but {len(poses)} {poses_key}")
        for index, (entry, placed) in enumerate(zip(entries, poses, strict=True)):
            with within(f"{key}[{index}]"):
                shapes.append(build(entry, origin @ placed.pose(), message.id))
    if not shapes:
        raise ValueError("it has no primitives, meshes or planes")
    return shapes


def _primitive(message: SolidPrimitive, pose: Pose, name: str) -> Shape:
    kind = _PRIMITIVES.get(message.type, message.type.lower())
    match kind, message.dimensions:
        case "box", (x, y, z):
            return Box((x, y, z), pose=pose, name=name)
        case "sphere", (radius,):
            return Sphere(radius, pose=pose, name=name)
        case "cylinder" | "cone", (height, radius):
            return Cylinder(radius, height, pose=pose, name=name)
    if kind in _DIMENSIONS:
        raise refusal(f"a {kind}'s dimensions", list(message.dimensions), _DIMENSIONS[kind])
    raise refusal("type", kind, "box, sphere, cylinder or cone, or 1 to 4")


def _mesh(message: MeshMessage, pose: Pose, name: str) -> Shape:
    vertices = np.array([components(vertex) for vertex in message.vertices])
    faces = np.array([face.vertex_indices if isinstance(face, MeshTriangle) else face for face in message.triangles])
    wrong = faces[(faces % 1 != 0) | (faces < 0) | (faces >= len(vertices))]
    if wrong.size:
        raise refusal("each of vertex_indices", wrong[0], f"a whole number from 0 to {len(vertices) - 1}")
    return Mesh.from_triangles(vertices, faces, scale=1.0, pose=pose, name=name)


def _plane(message: Plane | Coefficients, pose: Pose, name: str) -> Shape:
    """A box with one face on the plane ax + by + cz + d = 0, on its far side from the robot."""
    *abc, d = message.coef if isinstance(message, Plane) else message
    norm = np.linalg.norm(abc)
    if not norm > 0:
        raise refusal("coef", [*abc, d], "a, b, c and d with a normal (a, b, c) that is not zero")
    normal = pose.rotation @ abc / norm
    height = normal @ (ABOVE_BASE - pose.position) + d / norm
    if height < 0:
        normal = -normal
    centre = ABOVE_BASE - (abs(height) + PLANE_SIZE[2] / 2) * normal
    x, y, z = normal
    tilt = (0.0, np.arctan2(np.hypot(x, y), z), np.arctan2(y, x))
    return Box(PLANE_SIZE, pose=Pose(centre, rpy=tilt), name=name)


_KINDS: dict[str, tuple[str, Callable[[Any, Pose, str], Shape]]] = {
    "primitives": ("primitive_poses", _primitive),
    "meshes": ("mesh_poses", _mesh),
    "planes": ("plane_poses", _plane),
}
