"""Which robot a trajectory file is for. A name alone does not say: a mounted Panda is also called "panda"."""

import os
from contextlib import suppress
from typing import Any

import numpy as np
from msgspec import UNSET, UnsetType, field

from cnp_planner.formats.documents import within
from cnp_planner.formats.schema import Entry, Finite
from cnp_planner.formats.shape_entries import PoseEntry, pose_entry
from cnp_planner.planning.goals import GOAL_METRES, GOAL_RADIANS
from cnp_planner.world.checks import refusal
from cnp_planner.world.loading import load_robot
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.robot import SHIPPED, Robot, links_on
from cnp_planner.world.shapes import ORIGIN

_PASS_IT = "pass it as robot="


class SetupEntry(Entry):
    """What tells robots of one name apart. The file of a shipped robot has none."""

    root: PoseEntry
    tools: list[PoseEntry]  # With every planned joint at zero.
    locked: dict[str, Finite] = field(default_factory=dict)


class RobotKeys(Entry, kw_only=True):
    robot: str
    tool: str
    joint_names: tuple[str, ...]
    other_tools: tuple[str, ...] = ()
    base: str | UnsetType = UNSET
    setup: SetupEntry | UnsetType = UNSET


def format_2_keys(robot: Robot, is_format_2: bool) -> dict[str, Any]:
    """Those that say more about the robot. One that must be passed anyway does not by itself take format 2."""
    keys: dict[str, Any] = {}
    if robot.other_tools:
        keys["other_tools"] = list(robot.other_tools)
    if robot.base is not None:
        keys["base"] = robot.base
    is_composed = robot.name in os.listdir(SHIPPED) or bool(robot.locked) or _is_mounted(robot)
    if (keys or is_format_2 or is_composed) and not _is_shipped(robot):
        tools = [pose_entry(pose) for pose in _tool_poses(robot)]
        keys["setup"] = {"root": pose_entry(robot.root), "tools": tools, "locked": dict(robot.locked)}
    return keys


def planned_robot(file: RobotKeys, robot: Robot | None) -> Robot:
    """The given robot, or else the shipped one, with the file's tool and base. Another robot is refused."""
    if robot is None:
        if file.robot not in os.listdir(SHIPPED):  # A name in a file is never taken for a path.
            raise ValueError(f"it is for the robot {file.robot!r:.80}, which is not shipped; {_PASS_IT}")
        robot = load_robot(file.robot)
    if file.robot != robot.name:
        raise ValueError(f"it is for the robot {file.robot!r:.80}, not {robot.name!r}")
    if file.setup is not UNSET and _is_shipped(robot):
        raise ValueError(f"it is for a {robot.name!r} that was composed or edited, not the shipped one; {_PASS_IT}")
    if file.joint_names != robot.joint_names:
        valid = f"those of {robot.name!r}, in order: {', '.join(robot.joint_names)}"
        raise refusal("joint_names", list(file.joint_names), valid, f"If it is for another such robot, {_PASS_IT}")
    robot = _with_frames(file, robot)
    with within("setup"):
        difference = _difference(file.setup, robot)
    if difference:
        raise ValueError(f"it is for a {robot.name!r} with {difference}; {_PASS_IT}")
    return robot


def _with_frames(file: RobotKeys, robot: Robot) -> Robot:
    if (file.tool, *file.other_tools) != robot.tools:
        if file.other_tools or robot.other_tools:
            tools = ", ".join((file.tool, *file.other_tools))
            raise ValueError(f"it is for a {robot.name!r} with the tools {tools:.200}; {_PASS_IT}")
        try:
            robot = robot.with_tool(file.tool)
        except ValueError as error:
            raise ValueError(f"{error}. If it is for a robot that was given that tool, {_PASS_IT}") from None
    base = None if file.base is UNSET else file.base
    return robot if base == robot.base else robot.with_base(base)


def _difference(setup: SetupEntry | UnsetType, robot: Robot) -> str | None:
    if setup is UNSET:
        return "no mounting" if _is_mounted(robot) else None
    if not _agree(setup.root.pose(), robot.root):
        return f"its root at {setup.root.pose()}"
    if setup.locked != robot.locked:
        return f"the locked joints {setup.locked!r:.200}"
    if len(setup.tools) != len(robot.tools):
        raise ValueError("tools must have a pose for each tool")
    for tool, stored, pose in zip(robot.tools, setup.tools, _tool_poses(robot), strict=True):
        if not _agree(stored.pose(), pose):
            return f"{tool!r} at {stored.pose()} when its joints are zero"
    return None


def _is_shipped(robot: Robot) -> bool:
    """The same arguments give the same object, and any change to a robot gives another."""
    with suppress(ValueError):  # The shipped one lacks that tool or base.
        return robot.name in os.listdir(SHIPPED) and robot is load_robot(robot.name, tool=robot.tool, base=robot.base)
    return False


def _is_mounted(robot: Robot) -> bool:
    return not _agree(robot.root if robot.base is None else links_on(robot, 0)[robot.base], ORIGIN)


def _tool_poses(robot: Robot) -> list[Pose]:
    return [as_pose(robot.tool_pose(np.zeros(len(robot.joint_names)), tool), tool) for tool in robot.tools]


def _agree(a: Pose, b: Pose) -> bool:
    """To the accuracy that a plan is held to."""
    return bool(abs(a.position - b.position).max() < GOAL_METRES and abs(a.rotation - b.rotation).max() < GOAL_RADIANS)
