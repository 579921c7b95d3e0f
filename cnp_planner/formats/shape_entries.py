"""Shapes and poses as they stand in scene and trajectory files."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cnp_planner.formats.documents import check_keys
from cnp_planner.world.checks import coordinates, numbers, plain, refusal
from cnp_planner.world.cloud import PointCloud
from cnp_planner.world.mesh import Mesh
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.shapes import Box, Capsule, Cylinder, Shape, Sphere

_TYPES: dict[str, tuple[Any, tuple[str, ...]]] = {
    "box": (Box, ("size",)),
    "sphere": (Sphere, ("radius",)),
    "cylinder": (Cylinder, ("radius", "height")),
    "capsule": (Capsule, ("radius", "height")),
    "mesh": (Mesh, ("vertices", "faces")),
    "cloud": (PointCloud, ("radius", "points")),
}
_ROTATIONS = ("quat_xyzw", "quat_wxyz", "rpy", "rotation")


def shape_entry(shape: Shape) -> dict[str, Any]:
    kind = next(kind for kind, (shape_class, _) in _TYPES.items() if isinstance(shape, shape_class))
    name = {} if shape.name is None else {"name": shape.name}
    values = _shared_corners(shape) if isinstance(shape, Mesh) else [getattr(shape, key) for key in _TYPES[kind][1]]
    return name | {"type": kind} | pose_entry(shape.pose) | dict(zip(_TYPES[kind][1], map(plain, values), strict=True))


def _shared_corners(mesh: Mesh) -> list[np.ndarray]:
    """The vertices and faces. An STL repeats each vertex about six times, and here it is written once."""
    if len(mesh.vertices) < 3 * len(mesh.faces):
        return [mesh.vertices, mesh.faces]
    rows = np.ascontiguousarray(mesh.vertices).view("V24").ravel()
    _, first, same = np.unique(rows, return_index=True, return_inverse=True)
    kept = np.sort(first)
    return [mesh.vertices[kept], kept.searchsorted(first)[same][mesh.faces]]


def pose_entry(pose: Pose) -> dict[str, Any]:
    """The position, and the rotation as a quaternion if that gives it back exactly, or else as a matrix."""
    position = coordinates(pose.position, "position")  # Composed poses can lie beyond what loads.
    if pose == Pose(position):
        return {"position": position}
    if pose == Pose(position, quat_xyzw=pose.quat_xyzw):
        return {"position": position, "quat_xyzw": pose.quat_xyzw.tolist()}
    return {"position": position, "rotation": pose.rotation.tolist()}


def parse_shape(entry: Any, folder: Path | None = None) -> Shape:
    """The shape in `entry`. A mesh may name a file only if there is a `folder` for its path to start from."""
    if not isinstance(entry, dict) or "type" not in entry:
        raise refusal("a shape", entry, 'an object with the key "type"')
    if not isinstance(kind := entry["type"], str) or kind not in _TYPES:
        raise refusal("type", kind, f"one of {', '.join(_TYPES)}")
    if kind == "mesh" and "vertices" not in entry and folder is not None:
        return _mesh_from_file(entry, folder)
    shape_class, keys = _TYPES[kind]
    check_keys(entry, f"the {kind}", ("type", *keys, "position"), (*_ROTATIONS, "name"))
    build: Any = partial(Mesh.from_triangles, scale=1.0) if kind == "mesh" else shape_class
    return build(**{key: entry[key] for key in keys}, pose=_pose(entry), name=entry.get("name"))


def parse_pose(entry: Any) -> Pose:
    check_keys(entry, "the pose", ("position",), _ROTATIONS)
    return _pose(entry)


def _mesh_from_file(entry: dict[str, Any], folder: Path) -> Mesh:
    check_keys(entry, "the mesh", ("type", "path", "position"), ("scale", *_ROTATIONS, "name"))
    if not isinstance(path := entry["path"], str):
        raise refusal("path", path, "the path of a mesh file, from the scene file's folder")
    file = folder / path.replace("\\", "/")
    scale = entry.get("scale", 1.0)  # In a file, no scale means metres, however large that makes the mesh.
    return Mesh(file, scale=scale, pose=_pose(entry), name=entry.get("name"))


def _pose(entry: dict[str, Any]) -> Pose:
    if len(given := {key: entry[key] for key in _ROTATIONS if key in entry}) > 1:
        raise refusal("the orientation", list(given), f"one of {', '.join(_ROTATIONS)}")
    if "rotation" not in given:
        return Pose(entry["position"], **given)
    if not isinstance(rows := given["rotation"], list) or len(rows) != 3:
        raise refusal("rotation", rows, "the 3 rows of a rotation matrix")
    matrix = Pose(entry["position"]).matrix
    matrix[:3, :3] = [numbers(row, 3, "each row of rotation") for row in rows]
    return as_pose(matrix, "rotation")
