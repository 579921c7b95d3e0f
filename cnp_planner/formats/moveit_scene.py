"""A moveit_msgs/PlanningScene in YAML, as docs/formats.md describes it. What cannot be honoured is refused."""

import os
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from cnp_planner.formats import ros_fields as ros
from cnp_planner.formats.documents import check_keys, within
from cnp_planner.formats.moveit_shapes import object_shapes
from cnp_planner.formats.reading import reading
from cnp_planner.formats.scene_file import is_yaml
from cnp_planner.formats.yaml_file import MAX_VALUES, parse_yaml
from cnp_planner.world.checks import refusal
from cnp_planner.world.loading import shipped_base_links
from cnp_planner.world.placing import SceneAtRoot, shifted_scene
from cnp_planner.world.pose import Pose
from cnp_planner.world.robot import Robot, links_on
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import Shape

_SCENE = """name robot_state robot_model_name fixed_frame_transforms allowed_collision_matrix link_padding link_scale
    object_colors is_diff"""
_OBJECT = """header pose type primitives primitive_poses meshes mesh_poses planes plane_poses subframe_names
    subframe_poses operation"""
_MATRIX = "entry_names entry_values default_entry_names default_entry_values"


class Cell(NamedTuple):
    """A scene, with what a motion request may refer to."""

    scene: Scene
    frames: dict[str, Pose]  # In the base frame.
    joint_state: dict[str, Any]  # The message, unread.


def read_cell(path: str | os.PathLike[str] | None, robot: Robot) -> Cell:
    """From a scene file of either kind, or from none. A MoveIt scene may use any link that is fixed to the base.

    MoveIt plans in the frame of the URDF's root, so its files describe the same cell whichever link is the base.
    """
    to_root = robot.root.inverse()
    fixed = {name: to_root @ pose for name, pose in links_on(robot, 0).items()}
    if path is None or not is_yaml(path):
        return Cell(Scene() if path is None else Scene.load(path), _in_base(_frames([], fixed), robot), {})
    with reading(path) as text:
        cell = _cell(text, fixed)
        return Cell(shifted_scene(cell.scene, robot.root), _in_base(cell.frames, robot), cell.joint_state)


def parse_moveit_scene(text: str) -> Scene:
    scene = _cell(text, dict.fromkeys(shipped_base_links(), Pose())).scene
    return SceneAtRoot(scene, scene.allowed)


def _in_base(frames: dict[str, Pose], robot: Robot) -> dict[str, Pose]:
    return {name: robot.root @ pose for name, pose in frames.items()}


def _cell(text: str, fixed: dict[str, Pose]) -> Cell:
    """In the frame of the root link, as `fixed` is."""
    check_keys(scene := parse_yaml(text), "a MoveIt planning scene", ("world",), _SCENE.split())
    world, state = ros.part(scene, "world", "collision_objects octomap"), joint_state(scene, "robot_state")
    _check_links(scene)
    _check_octomap(world)
    with within("fixed_frame_transforms"):
        frames = _frames(ros.items(scene, "fixed_frame_transforms"), fixed)
    objects = _objects(ros.items(world, "collision_objects"), frames)
    matrix = ros.part(scene, "allowed_collision_matrix", _MATRIX)
    with within("allowed_collision_matrix"):
        allowed = _allowed(_entries(matrix), _defaults(matrix), set(objects))
    return Cell(Scene([shape for shapes in objects.values() for shape in shapes], allowed=allowed), frames, state)


def joint_state(message: dict[str, Any], key: str) -> dict[str, Any]:
    """That of the moveit_msgs/RobotState under `key`, whose other parts must change nothing."""
    state = ros.part(message, key, "joint_state multi_dof_joint_state attached_collision_objects is_diff")
    if ros.items(state, "attached_collision_objects"):
        raise ValueError("attached_collision_objects are not read; give the shape to plan as holding=, or --holding")
    joints = ros.part(state, "multi_dof_joint_state", "header joint_names transforms twist wrench")
    with within("multi_dof_joint_state"):
        if any(_differ(ros.transform(transform), Pose()) for transform in ros.items(joints, "transforms")):
            raise ValueError("it moves the robot's base; give the scene in the base frame")
    return ros.part(state, "joint_state", "header name position velocity effort")


def _check_links(scene: dict[str, Any]) -> None:
    for key, field, neutral in (("link_padding", "padding", 0), ("link_scale", "scale", 1)):
        for link in ros.items(scene, key):
            check_keys(link, key, ("link_name", field))
            if (value := ros.real(link[field], key)) != neutral:
                raise refusal(f"{key} of {link['link_name']!r:.80}", value, str(neutral), "Use plan's clearance=.")


def _check_octomap(world: dict[str, Any]) -> None:
    placed = ros.part(world, "octomap", "header origin octomap")
    if ros.part(placed, "octomap", "header binary id resolution data").get("data"):
        raise ValueError("its octomap has data, which cannot be read; give the occupied cells as a PointCloud")


def _frames(transforms: list[Any], fixed: dict[str, Pose]) -> dict[str, Pose]:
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
    planning = next(iter(children), "world")
    if _differ(fixed.get(planning, Pose()), Pose()):
        raise ValueError(f"the planning frame {planning!r:.80} is not at the robot's root link")
    for name, pose in ({"": Pose(), planning: Pose()} | fixed).items():
        if _differ(frames.setdefault(name, pose), pose):
            raise ValueError(f"it moves {name!r:.80}, the robot's base frame; header.frame_id names the frame to place")
    return frames


def _differ(a: Pose, b: Pose) -> bool:
    return not np.allclose(a.flat, b.flat, rtol=0, atol=1e-9)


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
            objects[name] = object_shapes(message, ros.frame_pose(message, frames), name)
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
