"""The goal_constraints of a MoveIt request, as goals. Each is the centre of its tolerances, and so satisfies them."""

import math
from typing import Any, NamedTuple

import numpy as np

from cnp_planner.formats import ros_fields as ros
from cnp_planner.formats.documents import check_keys, within
from cnp_planner.formats.moveit_scene import links_on
from cnp_planner.formats.moveit_shapes import object_shapes
from cnp_planner.planning.goals import JointGoal, PositionGoal
from cnp_planner.planning.planner import GOAL_METRES, GOAL_RADIANS
from cnp_planner.world.checks import refusal
from cnp_planner.world.joint_values import at_stops
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.robot import Robot, frame_ids
from cnp_planner.world.shapes import Box, Cylinder, Shape, Sphere

KINDS = ("joint_constraints", "position_constraints", "orientation_constraints", "visibility_constraints")
_TOLERANCES = tuple(f"absolute_{axis}_axis_tolerance" for axis in "xyz")


class _Place(NamedTuple):
    point: np.ndarray  # On the hand, in the tool frame.
    target: np.ndarray  # Where that must be, in the base frame.
    rotation: Pose | None  # Of the tool frame, unless any will do.


def goals_and_tool(
    messages: list[Any], start: dict[str, float], frames: dict[str, Pose], robot: Robot
) -> tuple[list[Any], Pose | None]:
    """A goal for each message, and the offset of the tool that they refer to, if that is not the robot's own."""
    if not messages:
        raise ValueError("goal_constraints is empty")
    to_tool = as_pose(robot.model.frames[frame_ids(robot.model)[robot.tool]].placement, "the tool").inverse()
    links = {name: to_tool @ pose for name, pose in links_on(robot, len(robot.joint_names)).items()}
    ends = []
    for index, message in enumerate(messages):
        with within(f"goal_constraints[{index}]"):
            ends.append(_end(message, start, frames, links, robot))
    # A pose can be restated for any point on the hand, but a position alone cannot.
    points = [end.point for end in ends if isinstance(end, _Place) and end.rotation is None] or [np.zeros(3)]
    if np.ptp(points, axis=0).max() > 1e-9:
        raise ValueError("the goals without an orientation must all have the same link_name and target_point_offset")
    tool = Pose(points[0])
    return [_goal(end, tool) for end in ends], tool if abs(points[0]).max() > 1e-9 else None


def _goal(end: JointGoal | _Place, tool: Pose) -> Any:
    if isinstance(end, JointGoal):
        return end
    if end.rotation is None:
        return PositionGoal(end.target)
    return Pose(end.target) @ end.rotation @ Pose(-end.point) @ tool


def _end(
    message: Any, start: dict[str, float], frames: dict[str, Pose], links: dict[str, Pose], robot: Robot
) -> JointGoal | _Place:
    check_keys(message, "a goal", (), ("name", *KINDS))
    match [ros.items(message, kind) for kind in KINDS]:
        case [[_, *_] as joints, [], [], []]:
            return _joint_goal(joints, start, robot)
        case [[], [position], [], []]:
            return _Place(*_point_and_target(position, frames, links), None)
        case [[], [position], [orientation], []]:
            return _Place(*_point_and_target(position, frames, links), _rotation(orientation, frames, links))
        case lists:
            found = ", ".join(f"{len(items)} {kind}" for kind, items in zip(KINDS, lists, strict=True) if items)
            valid = "only joint constraints, or one position constraint and at most one orientation constraint"
            raise ValueError(f"a goal must have {valid}, got {found or 'none'}")


def _joint_goal(constraints: list[Any], start: dict[str, float], robot: Robot) -> JointGoal:
    """A joint without a constraint ends where it starts, unless it mimics another."""
    ranges = dict(zip(robot.joint_names, zip(robot.limits.lower, robot.limits.upper, strict=True), strict=True))
    goal: dict[str, float] = {}
    for entry in constraints:
        check_keys(entry, "a constraint", ("joint_name", "position"), ("tolerance_above", "tolerance_below", "weight"))
        if (name := ros.word(entry["joint_name"], "joint_name")) not in start or name in goal:
            raise refusal("joint_name", name, f"one of {', '.join(start)}, and given once")
        position = at_stops({name: ros.real(entry["position"], f"the position of {name}")}, robot)[name]
        below, above = (abs(ros.real(entry.get(key, 0), key)) for key in ("tolerance_below", "tolerance_above"))
        nearest = float(np.clip(position, *ranges.get(name, (start[name], start[name]))))
        satisfied = position - below - 1e-9 <= nearest <= position + above + 1e-9
        if not satisfied and name not in ranges:
            raise ValueError(f"it moves {name} from {start[name]:g} to {position:g}, but the fingers stay still")
        goal[name] = nearest if satisfied else position  # For `plan` to call unreachable.
    end = start | goal
    return JointGoal(end | {m.joint: m.multiplier * end[m.driver] + m.offset for m in robot.mimics} | goal)


def _point_and_target(message: Any, frames: dict[str, Pose], links: dict[str, Pose]) -> tuple[np.ndarray, np.ndarray]:
    optional = ("header", "target_point_offset", "weight")
    check_keys(message, "a position constraint", ("link_name", "constraint_region"), optional)
    point = _link(message, links) @ Pose(ros.vector(message.get("target_point_offset", {}), "target_point_offset"))
    region = ros.part(message, "constraint_region", "primitives primitive_poses meshes mesh_poses")
    frame = ros.frame_pose(message, frames)
    with within("constraint_region"):
        if len(ros.items(region, "primitives")) != 1 or ros.items(region, "meshes"):
            raise ValueError("it must be one primitive. Give each alternative as a goal of its own")
        [shape] = object_shapes(region, frame, "region")
        _check_tolerance(_half_width(shape), "half of its least width", GOAL_METRES)
    return point.position, shape.pose.position


def _half_width(shape: Shape) -> float:
    if isinstance(shape, Box):
        return min(shape.size) / 2
    assert isinstance(shape, Sphere | Cylinder)
    return min(shape.radius, shape.height / 2) if isinstance(shape, Cylinder) else shape.radius


def _rotation(message: Any, frames: dict[str, Pose], links: dict[str, Pose]) -> Pose | None:
    optional = ("header", *_TOLERANCES, "parameterization", "weight")
    check_keys(message, "an orientation constraint", ("link_name", "orientation"), optional)
    turned = ros.frame_pose(message, frames) @ ros.pose({"orientation": message["orientation"]})
    tool = turned @ _link(message, links).inverse()
    tolerances = [abs(ros.real(message.get(key, 0), key)) for key in _TOLERANCES]
    for key, tolerance in zip(_TOLERANCES, tolerances, strict=True):
        _check_tolerance(tolerance, key, GOAL_RADIANS)
    return None if min(tolerances) >= math.pi else Pose(quat_xyzw=tool.quat_xyzw)


def _link(message: dict[str, Any], links: dict[str, Pose]) -> Pose:
    if (name := ros.word(message["link_name"], "link_name")) not in links:
        raise refusal("link_name", name, f"a link that is fixed to the last arm joint: {', '.join(links)}")
    return links[name]


def _check_tolerance(tolerance: float, name: str, accuracy: float) -> None:
    if 0 < tolerance < accuracy * (1 - 1e-6):  # A zero was never set.
        raise refusal(name, tolerance, f"at least {accuracy:g}, which is the accuracy that a plan is held to")
