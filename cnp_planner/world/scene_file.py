"""The scene file, as docs/formats.md defines it."""

import os
from collections.abc import Iterable
from typing import Any

from cnp_planner.world.checks import coordinates, refusal
from cnp_planner.world.documents import check_keys, parse_document, write_document
from cnp_planner.world.pose import Pose
from cnp_planner.world.reading import reading
from cnp_planner.world.shapes import Box, Capsule, Cylinder, Shape, Sphere

FORMAT = 1

_TYPES: dict[str, tuple[type[Shape], tuple[str, ...]]] = {
    "box": (Box, ("size",)),
    "sphere": (Sphere, ("radius",)),
    "cylinder": (Cylinder, ("radius", "height")),
    "capsule": (Capsule, ("radius", "height")),
}
_ROTATIONS = ("quat_xyzw", "quat_wxyz", "rpy")


def write_obstacles(path: str | os.PathLike[str], obstacles: Iterable[Shape]) -> None:
    write_document(path, FORMAT, {"obstacles": [_entry(shape) for shape in obstacles]}, "obstacles")


def read_obstacles(path: str | os.PathLike[str], most: int) -> list[Shape]:
    with reading(path) as text:
        document = parse_document(text, FORMAT)
        check_keys(document, "the scene", ("format", "obstacles"))
        if not isinstance(entries := document["obstacles"], list) or len(entries) > most:
            raise refusal("obstacles", entries, f"a list of at most {most:,} objects")
        return [_located_shape(entry, index) for index, entry in enumerate(entries)]


def _entry(shape: Shape) -> dict[str, Any]:
    kind = next(kind for kind, (shape_class, _) in _TYPES.items() if isinstance(shape, shape_class))
    entry: dict[str, Any] = {} if shape.name is None else {"name": shape.name}
    entry["type"] = kind
    entry |= {key: getattr(shape, key) for key in _TYPES[kind][1]}
    entry["position"] = coordinates(shape.pose.position, "position")  # Composed poses can lie beyond what loads.
    if (quaternion := shape.pose.quat_xyzw.tolist()) != [0, 0, 0, 1]:
        entry["quat_xyzw"] = quaternion
    return entry


def _located_shape(entry: Any, index: int) -> Shape:
    try:
        return _shape(entry)
    except ValueError as error:
        name = f" ({entry['name']!r:.80})" if isinstance(entry, dict) and "name" in entry else ""
        raise ValueError(f"obstacles[{index}]{name}: {error}") from None


def _shape(entry: Any) -> Shape:
    if not isinstance(entry, dict) or "type" not in entry:
        raise refusal("an obstacle", entry, 'an object with the key "type"')
    if not isinstance(kind := entry["type"], str) or kind not in _TYPES:
        raise refusal("type", kind, f"one of {', '.join(_TYPES)}")
    shape_class, sizes = _TYPES[kind]
    check_keys(entry, f"the {kind}", ("type", *sizes, "position"), (*_ROTATIONS, "name"))
    pose = Pose(entry["position"], **{key: entry[key] for key in _ROTATIONS if key in entry})
    return shape_class(**{key: entry[key] for key in sizes} | {"pose": pose, "name": entry.get("name")})
