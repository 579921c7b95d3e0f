"""The trajectory file, as docs/formats.md defines it."""

import os
from typing import Any, get_args

import numpy as np

from cnp_planner.planning.trajectory import Origin, Trajectory
from cnp_planner.world.checks import number, numbers, refusal
from cnp_planner.world.documents import check_keys, parse_document, write_document
from cnp_planner.world.robot import SHIPPED, Robot, load_robot

FORMAT = 1
MAX_POINTS = 1_000_000

_KEYS = ("format", "robot", "tool", "joint_names", "fingers", "origin", "duration", "control_points")


def write_trajectory(path: str | os.PathLike[str], trajectory: Trajectory) -> None:
    robot = trajectory.robot
    document = {
        "robot": robot.name,
        "tool": robot.tool,
        "joint_names": list(robot.joint_names),
        "fingers": dict(zip(robot.finger_names, trajectory.fingers, strict=True)),
        "origin": trajectory.origin,
        "duration": trajectory.duration,
        "control_points": trajectory.control_points.T.tolist(),
    }
    _trajectory(document, robot)  # Never write what would not load.
    write_document(path, FORMAT, document, "control_points")


def parse_trajectory(text: str, robot: Robot | None) -> Trajectory:
    document = parse_document(text, FORMAT)
    check_keys(document, "the trajectory", _KEYS)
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
    return robot if tool == robot.tool else load_robot(robot.folder, tool)


def _trajectory(document: dict[str, Any], robot: Robot) -> Trajectory:
    if (origin := document["origin"]) not in get_args(Origin):
        raise refusal("origin", origin, f"one of {', '.join(get_args(Origin))}")
    if not (duration := number(document["duration"], "duration")) > 0:
        raise refusal("duration", duration, "a positive number of seconds")
    check_keys(document["fingers"], "fingers", robot.finger_names)
    fingers = tuple(number(document["fingers"][finger], finger) for finger in robot.finger_names)
    points = _control_points(document["control_points"], len(robot.joint_names))
    return Trajectory(points, duration, origin, robot, fingers)


def _control_points(rows: Any, joints: int) -> np.ndarray:
    if not isinstance(rows, list) or not 4 <= len(rows) <= MAX_POINTS:
        raise refusal("control_points", rows, f"a list of 4 to {MAX_POINTS:,} points")
    points = [numbers(row, joints, f"control_points[{index}]") for index, row in enumerate(rows)]
    for end, (a, b, c) in (("first", points[:3]), ("last", points[-3:])):
        if not a == b == c:
            raise ValueError(f"the {end} three control_points must be equal, since the motion is from rest to rest")
    return np.array(points).T.copy()
