"""A moveit_msgs/PlanningScene in YAML, as docs/formats.md describes it. What cannot be honoured is refused."""

import os
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from cnp_planner.formats.documents import within
from cnp_planner.formats.moveit_messages import (
    AllowedCollisionEntry,
    AllowedCollisionMatrix,
    CollisionObject,
    PlanningScene,
    RobotState,
)
from cnp_planner.formats.moveit_shapes import object_shapes
from cnp_planner.formats.reading import is_yaml, reading
from cnp_planner.formats.ros_fields import JointState, TransformStamped, parse_message
from cnp_planner.formats.yaml_file import MAX_VALUES
from cnp_planner.world.checks import refusal
from cnp_planner.world.loading import shipped_base_links
from cnp_planner.world.placing import SceneAtRoot, shifted_scene
from cnp_planner.world.pose import Pose
from cnp_planner.world.robot import Robot, links_on
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import Shape


class Cell(NamedTuple):
    """A scene, with what a motion request may refer to."""

    scene: Scene
    frames: dict[str, Pose]  # In the base frame.
    joint_state: JointState


def read_cell(path: str | os.PathLike[str] | None, robot: Robot) -> Cell:
    """From a scene file of either kind, or from none. A MoveIt scene may use any link that is fixed to the base.

    MoveIt plans in the frame of the URDF's root, so its files describe the same cell whichever link is the base.
    """
    to_root = robot.root.inverse()
    fixed = {name: to_root @ pose for name, pose in links_on(robot, 0).items()}
    if path is None or not is_yaml(path):
        scene = Scene() if path is None else Scene.load(path)
        return Cell(scene, _in_base(_frames([], fixed), robot), JointState())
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
    message = parse_message(text, PlanningScene, "a MoveIt planning scene")
    state = joint_state(message.robot_state)
    _check_links(message)
    if message.world.octomap.octomap.data:
        raise ValueError("its octomap has data, which cannot be read; give the occupied cells as a PointCloud")
    with within("fixed_frame_transforms"):
        frames = _frames(message.fixed_frame_transforms, fixed)
    objects = _objects(message.world.collision_objects, frames)
    with within("allowed_collision_matrix"):
        allowed = _allowed(message.allowed_collision_matrix, set(objects))
    return Cell(Scene([shape for shapes in objects.values() for shape in shapes], allowed=allowed), frames, state)


def joint_state(state: RobotState) -> JointState:
    """That of a state whose other parts change nothing."""
    if state.attached_collision_objects:
        raise ValueError("attached_collision_objects are not read; give the shape to plan as holding=, or --holding")
    with within("multi_dof_joint_state"):
        if any(_differ(transform.pose(), Pose()) for transform in state.multi_dof_joint_state.transforms):
            raise ValueError("it moves the robot's base; give the scene in the base frame")
    return state.joint_state


def _check_links(message: PlanningScene) -> None:
    hint = "Use plan's clearance=."
    for padded in message.link_padding:
        if padded.padding != 0:
            raise refusal(f"link_padding of {padded.link_name!r:.80}", padded.padding, "0", hint)
    for scaled in message.link_scale:
        if scaled.scale != 1:
            raise refusal(f"link_scale of {scaled.link_name!r:.80}", scaled.scale, "1", hint)


def _frames(transforms: Sequence[TransformStamped], fixed: dict[str, Pose]) -> dict[str, Pose]:
    """Each frame's pose. Unlike tf, MoveIt has the frame in the header, and the planning frame as the child."""
    frames: dict[str, Pose] = {}
    for message in transforms:
        pose = message.transform.pose()
        if frames.setdefault(message.header.frame, pose) != pose:
            raise ValueError(f"the frame {message.header.frame!r:.80} has two transforms")
    children = {message.child_frame_id.lstrip("/") for message in transforms}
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


def _objects(messages: Sequence[CollisionObject], frames: dict[str, Pose]) -> dict[str, list[Shape]]:
    objects: dict[str, list[Shape]] = {}
    for index, message in enumerate(messages):
        with within(f"collision_objects[{index}] ({message.id!r:.80})"):
            if message.id in objects:
                raise ValueError("an earlier object has the same id")
            if message.operation.lower() not in ("0", "\0", "add"):
                raise refusal("operation", message.operation, "add, or 0")
            objects[message.id] = object_shapes(message, frames)
    return objects


def _allowed(matrix: AllowedCollisionMatrix, ids: set[str]) -> list[tuple[str, str]]:
    """The pairs with a world object that may touch. A default covers the pairs that the matrix leaves out."""
    if len(matrix.default_entry_names) != len(matrix.default_entry_values):
        raise ValueError("default_entry_values must have a value for each of default_entry_names")
    defaults: dict[str, int] = dict(zip(matrix.default_entry_names, matrix.default_entry_values, strict=True))
    touch_all = {name for name, allowed in defaults.items() if allowed}
    if ghosts := sorted(touch_all & ids):
        raise ValueError(f"default_entry_values lets {ghosts[0]!r:.80} touch everything; remove it, or list its pairs")
    if len(touch_all) * len(ids) > MAX_VALUES:
        raise ValueError(f"default_entry_values allows more than {MAX_VALUES:,} pairs")
    pairs = {(min(link, name), max(link, name)): defaults.get(name, True) for link in touch_all for name in ids}
    pairs |= _entries(matrix)
    return sorted((a, b) for (a, b), allowed in pairs.items() if allowed and a != b and {a, b} & ids)


def _entries(matrix: AllowedCollisionMatrix) -> dict[tuple[str, str], bool]:
    """Whether each pair in the matrix may touch, by its names in alphabetical order."""
    names = matrix.entry_names
    rows = [row.enabled if isinstance(row, AllowedCollisionEntry) else row for row in matrix.entry_values]
    if {len(set(names)), len(rows), *map(len, rows)} != {len(names)}:
        raise ValueError("entry_names must differ, and entry_values must have a row and a column for each")
    entries = {}
    for i, j in combinations_with_replacement(sorted(range(len(names)), key=names.__getitem__), 2):
        if rows[i][j] != rows[j][i]:
            raise ValueError(f"its two entries for {names[i]!r:.80} and {names[j]!r:.80} differ")
        entries[names[i], names[j]] = bool(rows[i][j])
    return entries
