"""The trajectory file, as docs/formats.md defines it."""

import os
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from msgspec import UNSET, Meta, UnsetType

from cnp_planner.formats.documents import parse_document, within, write_document
from cnp_planner.formats.schema import Finite, Index, NotNegative, check_format, convert
from cnp_planner.formats.shape_entries import PoseEntry, parse_shape, pose_entry, shape_entry
from cnp_planner.formats.trajectory_robot import RobotKeys, format_2_keys, planned_robot
from cnp_planner.planning.trajectory import Origin, Trajectory
from cnp_planner.world.checks import MAX_LENGTH, numbers, plain, refusal
from cnp_planner.world.pose import Pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.shapes import Shape

FORMAT = 2
MAX_POINTS = 1_000_000

_MARGINS = ("self_clearance", "headway", "least_gap", "least_self_gap")
_SINCE_FORMAT_2 = ("other_tools", "base", "setup", *_MARGINS)

_Duration = Annotated[float, Meta(ge=1e-9, le=1e9, description="a positive number of seconds, from 1e-9 to 1e9")]
_Margin = Annotated[float, Meta(ge=0, le=MAX_LENGTH, description=f"a number from 0 to {MAX_LENGTH:g}")]
# Some tools write every number with a point.


class _TrajectoryFile(RobotKeys, kw_only=True):
    format: float
    fingers: dict[str, Finite]
    origin: Origin
    duration: _Duration
    control_points: Annotated[list[list[float]], Meta(min_length=4, max_length=MAX_POINTS)]
    goal_index: Index = 0
    clearance: _Margin = 0.002
    payload: NotNegative | dict[str, NotNegative] = 0.0
    holding: dict[str, Any] | list[Any] | UnsetType = UNSET
    tool_offset: PoseEntry | UnsetType = UNSET
    self_clearance: _Margin | UnsetType = UNSET
    headway: _Margin = 0.0
    least_gap: Finite | UnsetType = UNSET
    least_self_gap: Finite | UnsetType = UNSET


def write_trajectory(path: str | os.PathLike[str], trajectory: Trajectory) -> None:
    robot = trajectory.robot
    document: dict[str, Any] = {
        "robot": robot.name,
        "tool": robot.tool,
        "joint_names": list(robot.joint_names),
        "fingers": dict(zip(robot.finger_names, map(plain, trajectory.fingers), strict=True)),
        "origin": trajectory.origin,
        "duration": plain(trajectory.duration),
        "goal_index": plain(trajectory.goal_index),
        "clearance": plain(trajectory.clearance),
        "payload": _payload_entry(trajectory.payload),
        "control_points": trajectory.control_points.T.tolist(),
    }
    if trajectory.holding is not None:
        document["holding"] = _holding_entry(trajectory.holding)
    if trajectory.tool_offset is not None:
        document["tool_offset"] = pose_entry(trajectory.tool_offset)
    implied = {"self_clearance": trajectory.clearance, "headway": 0.0}
    document |= {key: plain(value) for key in _MARGINS if (value := getattr(trajectory, key)) != implied.get(key)}
    document |= format_2_keys(robot, is_format_2=bool(_newer_keys(document)))
    version = 2 if _newer_keys(document) else 1
    _trajectory(document | {"format": version}, robot)  # Never write what would not load.
    write_document(path, version, document, "control_points")


def parse_trajectory(text: str, robot: Robot | None) -> Trajectory:
    return _trajectory(parse_document(text, FORMAT), robot)


def _newer_keys(document: dict[str, Any]) -> list[str]:
    several_shapes = ["a list for holding"] if isinstance(document.get("holding"), list) else []
    return [key for key in _SINCE_FORMAT_2 if key in document] + several_shapes


def _payload_entry(payload: Any) -> Any:
    return {tool: plain(mass) for tool, mass in payload.items()} if isinstance(payload, Mapping) else plain(payload)


def _holding_entry(holding: Any) -> Any:
    if isinstance(holding, Mapping):
        return {tool: _holding_entry(shapes) for tool, shapes in holding.items() if shapes is not None}
    return shape_entry(holding) if isinstance(holding, Shape) else [shape_entry(shape) for shape in holding]


def _trajectory(document: dict[str, Any], given: Robot | None) -> Trajectory:
    file = convert(document, _TrajectoryFile, "the trajectory")
    check_format(file.format, _newer_keys(document))
    robot = planned_robot(file, given)
    _check_keys(file.fingers, "fingers", robot.finger_names)
    return Trajectory(
        control_points=_control_points(file.control_points, len(robot.joint_names)),
        duration=file.duration,
        origin=file.origin,
        robot=robot,
        fingers=_fingers(file, robot),
        goal_index=int(file.goal_index),
        holding=_holding(file, robot),
        payload=_payload(file, robot),
        tool_offset=_tool_offset(file, robot),
        clearance=file.clearance,
        self_clearance=file.clearance if file.self_clearance is UNSET else file.self_clearance,
        headway=file.headway,
        least_gap=None if file.least_gap is UNSET else file.least_gap,
        least_self_gap=None if file.least_self_gap is UNSET else file.least_self_gap,
    )


def _control_points(rows: list[list[float]], joints: int) -> np.ndarray:
    points = [numbers(row, joints, f"control_points[{index}]") for index, row in enumerate(rows)]
    if not points[-3] == points[-2] == points[-1]:
        raise ValueError("the last three control_points must be equal, since the motion ends at rest")
    return np.array(points).T.copy()


def _fingers(file: _TrajectoryFile, robot: Robot) -> tuple[float, ...]:
    """Format 1 left out the joints that an import fixed at their defaults, such as a head's."""
    missing = [name for name in robot.finger_names if name not in file.fingers]
    if missing and file.format > 1:
        raise ValueError(f"fingers lacks the key {missing[0]!r}")
    positions = dict(zip(robot.finger_names, robot.fingers, strict=True)) | file.fingers
    return tuple(positions.values())


def _holding(file: _TrajectoryFile, robot: Robot) -> Any:
    if file.holding is UNSET:
        return None
    if not robot.other_tools:
        return _shapes(file.holding, "holding")
    if not isinstance(file.holding, dict):
        raise refusal("holding", file.holding, "an object by tool, on a robot with several")
    _check_keys(file.holding, "holding", robot.tools)
    return {tool: _shapes(entry, f"holding[{tool!r}]") for tool, entry in file.holding.items()}


def _shapes(entry: Any, place: str) -> Shape | tuple[Shape, ...]:
    with within(place):
        return tuple(map(parse_shape, entry)) if isinstance(entry, list) else parse_shape(entry)


def _payload(file: _TrajectoryFile, robot: Robot) -> Any:
    if isinstance(file.payload, dict):
        if not robot.other_tools:
            raise refusal("payload", file.payload, "a number, on a robot with one tool")
        _check_keys(file.payload, "payload", robot.tools)
    elif file.payload and robot.other_tools:
        raise refusal("payload", file.payload, "an object by tool, on a robot with several")
    return file.payload


def _tool_offset(file: _TrajectoryFile, robot: Robot) -> Pose | None:
    if file.tool_offset is UNSET:
        return None
    if robot.other_tools:
        raise ValueError("tool_offset is only for a robot with one tool")
    with within("tool_offset"):
        return file.tool_offset.pose()


def _check_keys(by_name: dict[str, Any], place: str, valid: tuple[str, ...]) -> None:
    if unknown := [name for name in by_name if name not in valid]:
        raise ValueError(f"{place} has the unknown key {unknown[0]!r:.80}; valid keys: {', '.join(valid) or 'none'}")
