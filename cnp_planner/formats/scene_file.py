"""The scene file, as docs/formats.md defines it."""

import os
from pathlib import Path
from typing import Any

from cnp_planner.formats.documents import parse_document, write_document
from cnp_planner.formats.reading import is_yaml, reading
from cnp_planner.formats.schema import convert
from cnp_planner.formats.shape_entries import SceneEntry, shape_entry
from cnp_planner.world.scene import Scene

FORMAT = 1


class _SceneFile(SceneEntry):
    format: float


def write_scene(path: str | os.PathLike[str], scene: Scene) -> None:
    if is_yaml(path):
        raise ValueError(f"cannot save {path}: scenes are saved as JSON, and a name like this is read as MoveIt's YAML")
    document: dict[str, Any] = {"allowed": list(scene.allowed)} if scene.allowed else {}
    write_document(path, FORMAT, document | {"obstacles": [shape_entry(shape) for shape in scene]}, "obstacles")


def read_scene(path: str | os.PathLike[str]) -> Scene:
    with reading(path) as text:
        if is_yaml(path):
            from cnp_planner.formats.moveit_scene import parse_moveit_scene  # It loads pinocchio.

            return parse_moveit_scene(text)
        return convert(parse_document(text, FORMAT), _SceneFile, "the scene").scene(Path(path).parent)
