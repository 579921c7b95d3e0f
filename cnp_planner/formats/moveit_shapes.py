"""The shapes of a moveit_msgs/CollisionObject."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cnp_planner.formats import ros_fields as ros
from cnp_planner.formats.documents import check_keys, within
from cnp_planner.world.checks import refusal
from cnp_planner.world.mesh import Mesh
from cnp_planner.world.pose import Pose
from cnp_planner.world.shapes import Box, Cylinder, Shape, Sphere

PLANE_SIZE = (20.0, 20.0, 1.0)  # metres: the box that stands for a plane
ABOVE_BASE = np.array([0.0, 0.0, 0.1])  # a point on the free side of every plane, a floor at z = 0 included

_PRIMITIVES = {"1": "box", "2": "sphere", "3": "cylinder", "4": "cone", "5": "prism"}


def object_shapes(message: dict[str, Any], frame: Pose, name: str) -> list[Shape]:
    """The object's shapes in the base frame, where `frame` is the pose of the frame that its header names."""
    origin, shapes = frame @ ros.pose(message.get("pose", {})), []
    for key, (poses_key, build) in _KINDS.items():
        entries, poses = ros.items(message, key), ros.items(message, poses_key)
        if not poses and "pose" in message:
            poses = [{}] * len(entries)
        if len(poses) != len(entries):
            raise ValueError(f"it has {len(entries)} {key} but {len(poses)} {poses_key}")
        for index, (entry, pose) in enumerate(zip(entries, poses, strict=True)):
            with within(f"{key}[{index}]"):
                shapes.append(build(entry, origin @ ros.pose(pose), name))
    if not shapes:
        raise ValueError("it has no primitives, meshes or planes")
    return shapes


def _primitive(message: Any, pose: Pose, name: str) -> Shape:
    check_keys(message, "a primitive", ("type", "dimensions"), ("polygon",))
    kind, dimensions = ros.word(message["type"], "type").lower(), message["dimensions"]
    match _PRIMITIVES.get(kind, kind):
        case "box":
            return Box(ros.reals(dimensions, "dimensions", 3), pose=pose, name=name)
        case "sphere":
            return Sphere(ros.reals(dimensions, "dimensions", 1)[0], pose=pose, name=name)
        case "cylinder" | "cone":
            height, radius = ros.reals(dimensions, "dimensions", 2)
            return Cylinder(radius, height, pose=pose, name=name)
        case other:
            raise refusal("type", other, "box, sphere, cylinder or cone, or 1 to 4")


def _mesh(message: Any, pose: Pose, name: str) -> Shape:
    check_keys(message, "a mesh", ("vertices", "triangles"))
    vertices = [ros.vector(vertex, "a vertex") for vertex in ros.items(message, "vertices")]
    triangles = [ros.unwrapped(triangle, "vertex_indices") for triangle in ros.items(message, "triangles")]
    faces = np.array([ros.reals(triangle, "vertex_indices", 3) for triangle in triangles])
    if (wrong := faces[(faces % 1 != 0) | (faces < 0) | (faces >= len(vertices))]).size:
        raise refusal("each of vertex_indices", wrong[0], f"a whole number from 0 to {len(vertices) - 1}")
    return Mesh.from_triangles(np.array(vertices), faces.astype(np.int64), scale=1.0, pose=pose, name=name)


def _plane(message: Any, pose: Pose, name: str) -> Shape:
    """A box with one face on the plane ax + by + cz + d = 0, on its far side from the robot."""
    *abc, d = ros.reals(ros.unwrapped(message, "coef"), "coef", 4)
    if not (norm := np.linalg.norm(abc)) > 0:
        raise refusal("coef", [*abc, d], "a, b, c and d with a normal (a, b, c) that is not zero")
    normal = pose.rotation @ abc / norm
    height = normal @ (ABOVE_BASE - pose.position) + d / norm
    x, y, z = normal = normal if height >= 0 else -normal
    centre = ABOVE_BASE - (abs(height) + PLANE_SIZE[2] / 2) * normal
    tilt = (0.0, np.arctan2(np.hypot(x, y), z), np.arctan2(y, x))
    return Box(PLANE_SIZE, pose=Pose(centre, rpy=tilt), name=name)


_KINDS: dict[str, tuple[str, Callable[[Any, Pose, str], Shape]]] = {
    "primitives": ("primitive_poses", _primitive),
    "meshes": ("mesh_poses", _mesh),
    "planes": ("plane_poses", _plane),
}
