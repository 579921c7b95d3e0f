"""Poses, shapes and lists of obstacles, as they stand in scene, trajectory and robot files.

The schemas check the keys and the types. The values then pass the same checks as in Python.
"""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import UNSET, Meta, UnsetType

from cnp_planner.formats.documents import within
from cnp_planner.formats.schema import Entry, convert
from cnp_planner.world.checks import coordinates, refusal
from cnp_planner.world.cloud import PointCloud
from cnp_planner.world.mesh import Mesh
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.scene import MAX_OBSTACLES, Scene
from cnp_planner.world.shapes import Box, Capsule, Cylinder, Shape, Sphere

Triple = Annotated[tuple[float, float, float], Meta(description="3 numbers")]
Quaternion = Annotated[tuple[float, float, float, float], Meta(description="4 numbers")]
Matrix = Annotated[tuple[Triple, Triple, Triple], Meta(description="the 3 rows of a rotation matrix")]
Rows = list[list[float | list[float]]]  # Of three numbers, or an image of those. The shape checks their lengths.

_ROTATIONS = ("quat_xyzw", "quat_wxyz", "rpy", "rotation")


class PoseEntry(Entry, kw_only=True):
    position: Triple
    quat_xyzw: Quaternion | UnsetType = UNSET
    quat_wxyz: Quaternion | UnsetType = UNSET
    rpy: Triple | UnsetType = UNSET
    rotation: Matrix | UnsetType = UNSET

    def pose(self) -> Pose:
        given = {key: value for key in _ROTATIONS if (value := getattr(self, key)) is not UNSET}
        if len(given) > 1:
            raise refusal("the orientation", list(given), f"one of {', '.join(_ROTATIONS)}")
        if self.rotation is UNSET:
            return Pose(self.position, **given)
        matrix = Pose(self.position).matrix
        matrix[:3, :3] = self.rotation
        return as_pose(matrix, "rotation")


class _ShapeEntry(PoseEntry, kw_only=True):
    type: str
    name: str | UnsetType = UNSET


class _BoxEntry(_ShapeEntry):
    size: Triple


class _SphereEntry(_ShapeEntry):
    radius: float


class _RodEntry(_ShapeEntry):
    radius: float
    height: float


class _CloudEntry(_ShapeEntry):
    radius: float
    points: Rows


class _MeshEntry(_ShapeEntry):
    vertices: Rows
    faces: Rows


class _MeshFileEntry(_ShapeEntry):
    path: str
    scale: float | Triple = 1.0  # In a file, no scale means metres, however large that makes the mesh.


class SceneEntry(Entry, kw_only=True):
    obstacles: Annotated[list[Any], Meta(max_length=MAX_OBSTACLES)]  # Each has the schema of its "type".
    allowed: tuple[Annotated[tuple[str, str], Meta(description="two names")], ...] = ()

    def scene(self, folder: Path) -> Scene:
        shapes = []
        for index, entry in enumerate(self.obstacles):
            name = f" ({entry['name']!r:.80})" if isinstance(entry, dict) and "name" in entry else ""
            with within(f"obstacles[{index}]{name}"):
                shapes.append(parse_shape(entry, folder))
        return Scene(shapes, self.allowed)


_TYPES: dict[str, tuple[Any, type[_ShapeEntry]]] = {
    "box": (Box, _BoxEntry),
    "sphere": (Sphere, _SphereEntry),
    "cylinder": (Cylinder, _RodEntry),
    "capsule": (Capsule, _RodEntry),
    "mesh": (Mesh, _MeshEntry),
    "cloud": (PointCloud, _CloudEntry),
}


def parse_shape(document: Any, folder: Path | None = None) -> Shape:
    """A mesh may name a file only if there is a `folder` for its path to start from."""
    if not isinstance(document, dict) or "type" not in document:
        raise refusal("a shape", document, 'an object with the key "type"')
    if not isinstance(kind := document["type"], str) or kind not in _TYPES:
        raise refusal("type", kind, f"one of {', '.join(_TYPES)}")
    if kind == "mesh" and "vertices" not in document and folder is not None:
        stored = convert(document, _MeshFileEntry, "the mesh")
        return Mesh(folder / stored.path.replace("\\", "/"), stored.scale, **_pose_and_name(stored))
    shape_class, schema = _TYPES[kind]
    entry = convert(document, schema, f"the {kind}")
    if isinstance(entry, _MeshEntry):
        return Mesh.from_triangles(entry.vertices, entry.faces, scale=1.0, **_pose_and_name(entry))
    dimensions = {key: getattr(entry, key) for key in schema.__annotations__}
    return shape_class(**dimensions, **_pose_and_name(entry))


def _pose_and_name(entry: _ShapeEntry) -> dict[str, Any]:
    return {"pose": entry.pose(), "name": None if entry.name is UNSET else entry.name}


def shape_entry(shape: Shape) -> dict[str, Any]:
    kind = next(kind for kind, (shape_class, _) in _TYPES.items() if isinstance(shape, shape_class))
    if isinstance(shape, Mesh):
        dimensions = _shared_vertices(shape)
    else:
        _, schema = _TYPES[kind]
        dimensions = {key: np.asarray(getattr(shape, key)).tolist() for key in schema.__annotations__}
    name = {} if shape.name is None else {"name": shape.name}
    return name | {"type": kind} | pose_entry(shape.pose) | dimensions


def _shared_vertices(mesh: Mesh) -> dict[str, Any]:
    """An STL repeats each vertex about six times, and here it is written once."""
    if len(mesh.vertices) < 3 * len(mesh.faces):
        return {"vertices": mesh.vertices.tolist(), "faces": mesh.faces.tolist()}
    rows = np.ascontiguousarray(mesh.vertices).view("V24").ravel()
    _, first, same = np.unique(rows, return_index=True, return_inverse=True)
    kept = np.sort(first)
    new_index = kept.searchsorted(first)[same]
    return {"vertices": mesh.vertices[kept].tolist(), "faces": new_index[mesh.faces].tolist()}


def pose_entry(pose: Pose) -> dict[str, Any]:
    """The position, and the rotation as a quaternion if that gives it back exactly, or else as a matrix."""
    position = coordinates(pose.position, "position")  # Composed poses can lie beyond what loads.
    if pose == Pose(position):
        return {"position": position}
    if pose == Pose(position, quat_xyzw=pose.quat_xyzw):
        return {"position": position, "quat_xyzw": pose.quat_xyzw.tolist()}
    return {"position": position, "rotation": pose.rotation.tolist()}
