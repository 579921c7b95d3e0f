"""A moveit_msgs/PlanningScene in YAML, as docs/formats.md describes it. What cannot be honoured is refused."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from cnp_planner.world import ros_fields as ros
from cnp_planner.world.checks import refusal
from cnp_planner.world.documents import check_keys, within
from cnp_planner.world.moveit_shapes import object_shapes
from cnp_planner.world.pose import Pose
from cnp_planner.world.robot import shipped_base_links
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import Shape
from cnp_planner.world.yaml_tree import MAX_VALUES, parse_yaml

_SCENE = """name robot_state robot_model_name fixed_frame_transforms allowed_collision_matrix link_padding link_scale
    object_colors is_diff"""
_OBJECT = """header pose type primitives primitive_poses meshes mesh_poses planes plane_poses subframe_names
    subframe_poses operation"""
_MATRIX = "entry_names entry_values default_entry_names default_entry_values"


def parse_moveit_scene(text: str) -> Scene:
    check_keys(scene := parse_yaml(text), "a MoveIt planning scene", ("world",), _SCENE.split())
    world = ros.part(scene, "world", "collision_objects octomap")
    _check_robot(scene)
    _check_octomap(world)
    with within("fixed_frame_transforms"):
        frames = _frames(ros.items(scene, "fixed_frame_transforms"))
    objects = _objects(ros.items(world, "collision_objects"), frames)
    matrix = ros.part(scene, "allowed_collision_matrix", _MATRIX)
    with within("allowed_collision_matrix"):
        allowed = _allowed(_entries(matrix), _defaults(matrix), set(objects))
    return Scene([shape for shapes in objects.values() for shape in shapes], allowed=allowed)


def _check_robot(scene: dict[str, Any]) -> None:
    state = ros.part(scene, "robot_state", "joint_state multi_dof_joint_state attached_collision_objects is_diff")
    if ros.items(state, "attached_collision_objects"):
        raise ValueError("attached_collision_objects cannot be part of a scene; pass the shape to plan as holding=")
    joints = ros.part(state, "multi_dof_joint_state", "header joint_names transforms twist wrench")
    with within("multi_dof_joint_state"):
        if any(_moves(ros.transform(transform)) for transform in ros.items(joints, "transforms")):
            raise ValueError("it moves the robot's base; give the scene in the base frame")
    for key, field, neutral in (("link_padding", "padding", 0), ("link_scale", "scale", 1)):
        for link in ros.items(scene, key):
            check_keys(link, key, ("link_name", field))
            if (value := ros.real(link[field], key)) != neutral:
                raise refusal(f"{key} of {link['link_name']!r:.80}", value, str(neutral), "Use plan's clearance=.")


def _check_octomap(world: dict[str, Any]) -> None:
    octomap = ros.part(
        ros.part(world, "octomap", "header origin octomap"), "octomap", "header binary id resolution data"
    )
    if octomap.get("data"):
        raise ValueError("its octomap has data, which cannot be read; give the occupied cells as a PointCloud")


def _frames(transforms: list[Any]) -> dict[str, Pose]:
    """Each frame's pose. Unlike tf, MoveIt has the frame in the header, and the planning frame as the child."""
    frames: dict[str, Pose] = {}
    children = set()
    for message in transforms:
        check_keys(message, "a transform", ("child_frame_id", "transform"), ("header",))
        children.add(ros.word(message["child_frame_id"], "child_frame_id").lstrip("/"))
        name, pose = ros.frame_id(message), ros.transform(message["transform"])
        if frames.setdefault(name, pose) != pose:
            raise ValueError(f"the frame {name!r:.80} has two transforms")
    if len(children) > 1:
        raise refusal("child_frame_id", sorted(children), "the planning frame in every transform")
    for name in ("", *(children or ["world"]), *shipped_base_links()):
        if _moves(frames.setdefault(name, Pose())):
            raise ValueError(f"it moves {name!r:.80}, the robot's base frame; header.frame_id names the frame to place")
    return frames


def _moves(pose: Pose) -> bool:
    return not np.allclose(pose.flat, Pose().flat, rtol=0, atol=1e-9)


def _objects(messages: list[Any], frames: dict[str, Pose]) -> dict[str, list[Shape]]:
    objects: dict[str, list[Shape]] = {}
    for index, message in enumerate(messages):
        check_keys(message, f"collision_objects[{index}]", ("id",), _OBJECT.split())
        name = ros.word(message["id"], f"the id of collision_objects[{index}]")
        with within(f"collision_objects[{index}] ({name!r:.80})"):
            if name in objects:
                raise ValueError("an earlier object has the same id")
            if ros.word(operation := message.get("operation", "0"), "operation").lower() not in ("0", "\0", "add"):
                raise refusal("operation", operation, "add, or 0")
            if (frame := ros.frame_id(message)) not in frames:
                valid = f"one of {', '.join(filter(None, frames))}"
                raise refusal("frame_id", frame, valid, "Give its pose in fixed_frame_transforms.")
            objects[name] = object_shapes(message, frames[frame], name)
    return objects


def _entries(matrix: dict[str, Any]) -> dict[tuple[str, str], bool]:
    """Whether each pair in the matrix may touch, by its names in alphabetical order."""
    names = [ros.word(name, "each of entry_names") for name in ros.items(matrix, "entry_names")]
    rows = [ros.unwrapped(row, "enabled") for row in ros.items(matrix, "entry_values")]
    if len(set(names)) != len(names) or any(len(row) != len(names) for row in [rows, *rows]):
        raise ValueError("entry_names must differ, and entry_values must have a row and a column for each")
    entries = {}
    for i, j in combinations_with_replacement(sorted(range(len(names)), key=names.__getitem__), 2):
        entries[names[i], names[j]] = allowed = ros.flag(rows[i][j], "each of entry_values")
        if allowed != ros.flag(rows[j][i], "each of entry_values"):
            raise ValueError(f"its two entries for {names[i]!r:.80} and {names[j]!r:.80} differ")
    return entries


def _defaults(matrix: dict[str, Any]) -> dict[str, bool]:
    names, values = ros.items(matrix, "default_entry_names"), ros.items(matrix, "default_entry_values")
    if len(names) != len(values):
        raise ValueError("default_entry_values must have a value for each of default_entry_names")
    return {
        ros.word(name, "each of default_entry_names"): ros.flag(value, "each of default_entry_values")
        for name, value in zip(names, values, strict=True)
    }


def _allowed(entries: dict[tuple[str, str], bool], defaults: dict[str, bool], ids: set[str]) -> list[tuple[str, str]]:
    """The pairs with a world object that may touch. A default covers the pairs that the matrix leaves out."""
    touch_all = {name for name, allowed in defaults.items() if allowed}
    if ghosts := sorted(touch_all & ids):
        raise ValueError(f"default_entry_values lets {ghosts[0]!r:.80} touch everything; remove it, or list its pairs")
    if len(touch_all) * len(ids) > MAX_VALUES:
        raise ValueError(f"default_entry_values allows more than {MAX_VALUES:,} pairs")
    pairs = {(min(link, name), max(link, name)): defaults.get(name, True) for link in touch_all for name in ids}
    return sorted((a, b) for (a, b), allowed in (pairs | entries).items() if allowed and a != b and {a, b} & ids)
