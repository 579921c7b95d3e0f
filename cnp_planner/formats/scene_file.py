"""The scene file, as docs/formats.md defines it."""

import os
from pathlib import Path
from typing import Any

from cnp_planner.formats.documents import check_keys, parse_document, within, write_document
from cnp_planner.formats.reading import reading
from cnp_planner.formats.shape_entries import parse_shape, shape_entry
from cnp_planner.world.checks import refusal
from cnp_planner.world.scene import MAX_OBSTACLES, Scene
from cnp_planner.world.shapes import Shape

FORMAT = 1


def write_scene(path: str | os.PathLike[str], scene: Scene) -> None:
    if is_yaml(path):
        raise ValueError(f"cannot save {path}: scenes are saved as JSON, and a name like this is read as MoveIt's YAML")
    document: dict[str, Any] = {"allowed": list(scene.allowed)} if scene.allowed else {}
    write_document(path, FORMAT, document | {"obstacles": [shape_entry(shape) for shape in scene]}, "obstacles")


def read_scene(path: str | os.PathLike[str]) -> Scene:
    with reading(path) as text:
        if is_yaml(path):
            from cnp_planner.formats.moveit_scene import parse_moveit_scene

            return parse_moveit_scene(text)
        document = parse_document(text, FORMAT)
        check_keys(document, "the scene", ("format", "obstacles"), ("allowed",))
        if not isinstance(entries := document["obstacles"], list) or len(entries) > MAX_OBSTACLES:
            raise refusal("obstacles", entries, f"a list of at most {MAX_OBSTACLES:,} objects")
        if not isinstance(pairs := document.get("allowed", []), list):
            raise refusal("allowed", pairs, "a list of pairs of names")
        folder = Path(path).parent
        return Scene([_obstacle(entry, index, folder) for index, entry in enumerate(entries)], allowed=pairs)


def is_yaml(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in (".yaml", ".yml")


def _obstacle(entry: Any, index: int, folder: Path) -> Shape:
    name = f" ({entry['name']!r:.80})" if isinstance(entry, dict) and "name" in entry else ""
    with within(f"obstacles[{index}]{name}"):
        return parse_shape(entry, folder)
