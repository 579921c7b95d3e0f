"""The trajectory file, as docs/formats.md defines it."""

import os
import sys
from typing import Any, get_args

import numpy as np

from cnp_planner.formats.documents import check_keys, parse_document, within, write_document
from cnp_planner.formats.shape_entries import parse_pose, parse_shape, pose_entry, shape_entry
from cnp_planner.planning.trajectory import Origin, Trajectory
from cnp_planner.world.checks import length, number, numbers, refusal, whole
from cnp_planner.world.loading import load_robot
from cnp_planner.world.robot import SHIPPED, Robot

FORMAT = 2
MAX_POINTS = 1_000_000
MIN_SECONDS, MAX_SECONDS = 1e-9, 1e9

_KEYS = ("format", "robot", "tool", "joint_names", "fingers", "origin", "duration", "control_points")
_OPTIONAL = ("goal_index", "clearance", "payload", "holding", "tool_offset")
_MARGINS = ("self_clearance", "headway", "least_gap", "least_self_gap")
_SINCE_FORMAT_2 = ("base", *_MARGINS)


def write_trajectory(path: str | os.PathLike[str], trajectory: Trajectory) -> None:
    robot = trajectory.robot
    document: dict[str, Any] = {
        "robot": robot.name,
        "tool": robot.tool,
        "joint_names": list(robot.joint_names),
        "fingers": dict(zip(robot.finger_names, trajectory.fingers, strict=True)),
        "origin": trajectory.origin,
        "duration": trajectory.duration,
        "goal_index": trajectory.goal_index,
        "clearance": trajectory.clearance,
        "payload": trajectory.payload,
        "control_points": trajectory.control_points.T.tolist(),
    }
    if trajectory.holding is not None:
        document["holding"] = shape_entry(trajectory.holding)
    if trajectory.tool_offset is not None:
        document["tool_offset"] = pose_entry(trajectory.tool_offset)
    newer = {"base": robot.base, **{key: getattr(trajectory, key) for key in _MARGINS}}
    implied = {"self_clearance": trajectory.clearance, "headway": 0.0}
    newer = {key: value for key, value in newer.items() if value != implied.get(key)}
    _trajectory(document | newer, robot)  # Never write what would not load.
    write_document(path, 2 if newer else 1, document | newer, "control_points")


def parse_trajectory(text: str, robot: Robot | None) -> Trajectory:
    document = parse_document(text, FORMAT)
    check_keys(document, "the trajectory", _KEYS, _OPTIONAL + (_SINCE_FORMAT_2 if document["format"] > 1 else ()))
    return _trajectory(document, _robot(document, robot))


def _robot(document: dict[str, Any], robot: Robot | None) -> Robot:
    name, tool, joints = document["robot"], document["tool"], document["joint_names"]
    if robot is None:
        if name not in os.listdir(SHIPPED):  # A name in a file is never taken for a path.
            raise ValueError(f"it is for the robot {name!r:.80}, which is not shipped; pass it as robot=")
        robot = load_robot(name)
    if name != robot.name:
        raise ValueError(f"it is for the robot {name!r:.80}, not {robot.name!r}")
    if joints != list(robot.joint_names):
        raise refusal("joint_names", joints, f"those of {robot.name!r}, in order: {', '.join(robot.joint_names)}")
    return robot.with_tool(str(tool)).with_base(document.get("base"))


def _trajectory(document: dict[str, Any], robot: Robot) -> Trajectory:
    if (origin := document["origin"]) not in get_args(Origin):
        raise refusal("origin", origin, f"one of {', '.join(get_args(Origin))}")
    if not MIN_SECONDS <= (duration := number(document["duration"], "duration")) <= MAX_SECONDS:
        raise refusal("duration", duration, f"a positive number of seconds, from {MIN_SECONDS:g} to {MAX_SECONDS:g}")
    check_keys(document["fingers"], "fingers", robot.finger_names)
    fingers = tuple(number(document["fingers"][finger], finger) for finger in robot.finger_names)
    points = _control_points(document["control_points"], len(robot.joint_names))
    return Trajectory(points, duration, origin, robot, fingers, **_task(document))


def _task(document: dict[str, Any]) -> dict[str, Any]:
    """The optional fields. Those that the file leaves out keep their defaults."""
    fields: dict[str, Any] = {}
    if "goal_index" in document:
        index = number(document["goal_index"], "goal_index")  # Some tools write every number with a point.
        fields["goal_index"] = whole(index if index % 1 else int(index), "goal_index", 0, sys.maxsize)
    if "clearance" in document:
        fields["clearance"] = fields["self_clearance"] = length(document["clearance"], "clearance")
    for key in document.keys() & set(_MARGINS):
        fields[key] = number(document[key], key) if key.startswith("least") else length(document[key], key)
    if "payload" in document:
        fields["payload"] = number(document["payload"], "payload")
        if fields["payload"] < 0:
            raise refusal("payload", document["payload"], "kilograms, from 0 up")
    for key, parse in (("holding", parse_shape), ("tool_offset", parse_pose)):
        if key in document:
            with within(key):
                fields[key] = parse(document[key])
    return fields


def _control_points(rows: Any, joints: int) -> np.ndarray:
    if not isinstance(rows, list) or not 4 <= len(rows) <= MAX_POINTS:
        raise refusal("control_points", rows, f"a list of 4 to {MAX_POINTS:,} points")
    points = [numbers(row, joints, f"control_points[{index}]") for index, row in enumerate(rows)]
    if not points[-3] == points[-2] == points[-1]:
        raise ValueError("the last three control_points must be equal, since the motion ends at rest")
    return np.array(points).T.copy()
