"""The goal_constraints of a MoveIt request, as goals. Each is the centre of its tolerances, and so satisfies them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cnp_planner.formats.documents import within
from cnp_planner.formats.moveit_messages import (
    CollisionObject,
    Constraints,
    JointConstraint,
    OrientationConstraint,
    PositionConstraint,
)
from cnp_planner.formats.moveit_shapes import object_shapes
from cnp_planner.formats.ros_fields import PoseMessage, components
from cnp_planner.planning.goals import GOAL_METRES, GOAL_RADIANS, JointGoal, PositionGoal
from cnp_planner.world.checks import refusal
from cnp_planner.world.joint_values import at_stops
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.robot import Robot, frame_ids, links_on
from cnp_planner.world.shapes import ORIGIN, Box, Cylinder, Shape, Sphere

JOINT_TOLERANCE = 1e-3  # How far a file may put a locked joint, or a linkage, from where it is. Radians or metres.

_TOLERANCES = tuple(f"absolute_{axis}_axis_tolerance" for axis in "xyz")
_Constraint = TypeVar("_Constraint", PositionConstraint, OrientationConstraint)


class _Link(NamedTuple):
    tool: str  # That it is fixed to.
    pose: Pose  # In that tool's frame.


class _ToolGoal(NamedTuple):
    point: np.ndarray  # On the hand, in the tool frame.
    target: np.ndarray  # Where that must be, in the base frame.
    rotation: Pose | None  # Of the tool frame, unless any will do.

    def at(self, offset: Pose) -> Pose | PositionGoal:
        """As the goal of a frame with this pose in the tool frame."""
        if self.rotation is None:
            return PositionGoal(self.target)
        return Pose(self.target) @ self.rotation @ Pose(-self.point) @ offset


def goals_and_tool(
    messages: Sequence[Constraints], start: dict[str, float], frames: dict[str, Pose], robot: Robot
) -> tuple[list[Any], Pose | None]:
    """A goal for each message, and the offset of the tool that they refer to, if that is not the robot's own."""
    if not messages:
        raise ValueError("goal_constraints is empty")
    links = _tool_links(robot)
    parsed: list[JointGoal | dict[str, _ToolGoal]] = []
    for index, message in enumerate(messages):
        with within(f"goal_constraints[{index}]"):
            _check_kinds(message)
            if message.joint_constraints:
                parsed.append(_joint_goal(message.joint_constraints, start, robot))
            else:
                parsed.append(_tool_goals(message, frames, links))
    offset = _tool_offset([goal for by_tool in parsed if isinstance(by_tool, dict) for goal in by_tool.values()], robot)
    goals: list[Any] = []
    for entry in parsed:
        if isinstance(entry, JointGoal):
            goals.append(entry)
        elif robot.other_tools:
            goals.append({tool: goal.at(ORIGIN) for tool, goal in entry.items()})
        else:
            goals.append(entry[robot.tool].at(offset or ORIGIN))
    return goals, offset


def check_locked(positions: dict[str, float], robot: Robot) -> None:
    for name, locked in robot.locked.items():
        if abs(positions.get(name, locked) - locked) > JOINT_TOLERANCE:
            raise refusal(name, positions[name], f"{locked:g}, where this robot has it locked")


def _check_kinds(message: Constraints) -> None:
    counts = message.counts()
    is_joints = counts.keys() == {"joint_constraints"}
    is_poses = counts.keys() - {"orientation_constraints"} == {"position_constraints"}
    if not is_joints and not is_poses:
        found = ", ".join(f"{count} {kind}" for kind, count in counts.items())
        valid = "only joint constraints, or position constraints and perhaps orientation constraints"
        raise ValueError(f"a goal must have {valid}, got {found or 'none'}")


def _joint_goal(constraints: Sequence[JointConstraint], start: dict[str, float], robot: Robot) -> JointGoal:
    """A joint without a constraint ends where it starts, unless it mimics another."""
    known = [*start, *robot.linkage_names, *robot.locked]
    goal: dict[str, float] = {}
    for constraint in constraints:
        name = constraint.joint_name
        if name not in known or name in goal:
            raise refusal("joint_name", name, f"one of {', '.join(known)}, and given once")
        goal[name] = _joint_position(constraint, start[name], robot) if name in start else constraint.position
    check_locked(goal, robot)
    end = start | goal
    for mimic in robot.mimics:
        follows = mimic.position(end[mimic.driver])
        stated = goal.get(mimic.joint, follows)
        if mimic.joint in robot.linkage_names and abs(stated - follows) > JOINT_TOLERANCE:
            raise refusal(mimic.joint, stated, f"{follows:g}, since it mimics {mimic.driver}")
        end[mimic.joint] = stated
    return JointGoal({name: end[name] for name in start})


def _joint_position(constraint: JointConstraint, start: float, robot: Robot) -> float:
    """The nearest position that the joint can take, if that is within the tolerance."""
    name = constraint.joint_name
    position = at_stops({name: float(constraint.position)}, robot)[name]
    nearest = start
    if name in robot.joint_names:
        joint = robot.joint_names.index(name)
        nearest = float(np.clip(position, robot.limits.lower[joint], robot.limits.upper[joint]))
    if -abs(constraint.tolerance_below) - 1e-9 <= nearest - position <= abs(constraint.tolerance_above) + 1e-9:
        return nearest
    if name not in robot.joint_names:
        raise ValueError(f"it moves {name} from {start:g} to {position:g}, but joints that lead to no tool stay still")
    return position  # For `plan` to call unreachable.


def _tool_links(robot: Robot) -> dict[str, _Link]:
    """The links that are fixed to a tool. Where two tools are fixed to each other, each is its own."""
    ids = frame_ids(robot.model)
    links: dict[str, _Link] = {}
    for tool in robot.tools:
        frame = robot.model.frames[ids[tool]]
        to_tool = as_pose(frame.placement, "the tool").inverse()
        for name, pose in links_on(robot, frame.parentJoint).items():
            if name == tool or name not in links:
                links[name] = _Link(tool, to_tool @ pose)
    return links


def _tool_goals(message: Constraints, frames: dict[str, Pose], links: dict[str, _Link]) -> dict[str, _ToolGoal]:
    positions = _by_tool(message.position_constraints, "position", links)
    orientations = _by_tool(message.orientation_constraints, "orientation", links)
    if lone := [tool for tool in orientations if tool not in positions]:
        raise ValueError(f"the tool {lone[0]!r} has an orientation constraint, and so needs a position constraint")
    goals = {}
    for tool, position in positions.items():
        point = links[position.link_name].pose @ Pose(components(position.target_point_offset))
        rotation = _rotation(orientations[tool], frames, links) if tool in orientations else None
        goals[tool] = _ToolGoal(point.position, _centre(position, frames), rotation)
    return goals


def _by_tool(constraints: Sequence[_Constraint], kind: str, links: dict[str, _Link]) -> dict[str, _Constraint]:
    by_tool = {}
    for constraint in constraints:
        if constraint.link_name not in links:
            raise refusal("link_name", constraint.link_name, f"a link that is fixed to a tool: {', '.join(links)}")
        tool = links[constraint.link_name].tool
        if tool in by_tool:
            raise ValueError(f"a goal may have one {kind} constraint for each tool, and has two for {tool!r}")
        by_tool[tool] = constraint
    return by_tool


def _tool_offset(goals: list[_ToolGoal], robot: Robot) -> Pose | None:
    """A pose can be restated for any point on the hand, but a position alone cannot: that point becomes the tool."""
    points = [goal.point for goal in goals if goal.rotation is None]
    if np.abs(points).max(initial=0.0) <= 1e-9:
        return None
    if robot.other_tools:
        raise ValueError("with several tools, a position without an orientation must be that of a tool's own origin")
    if np.ptp(points, axis=0).max() > 1e-9:
        raise ValueError("the goals without an orientation must all have the same link_name and target_point_offset")
    return Pose(points[0])


def _centre(constraint: PositionConstraint, frames: dict[str, Pose]) -> np.ndarray:
    region = constraint.constraint_region
    with within("constraint_region"):
        if len(region.primitives) != 1 or region.meshes or region.mesh_poses:
            raise ValueError("it must be one primitive. Give each alternative as a goal of its own")
        solid = CollisionObject(
            "region", header=constraint.header, primitives=region.primitives, primitive_poses=region.primitive_poses
        )
        [shape] = object_shapes(solid, frames)
        _check_tolerance(_half_width(shape), "half of its least width", GOAL_METRES)
    return shape.pose.position


def _half_width(shape: Shape) -> float:
    if isinstance(shape, Box):
        return min(shape.size) / 2
    assert isinstance(shape, Sphere | Cylinder)
    return min(shape.radius, shape.height / 2) if isinstance(shape, Cylinder) else shape.radius


def _rotation(constraint: OrientationConstraint, frames: dict[str, Pose], links: dict[str, _Link]) -> Pose | None:
    link = constraint.header.pose(frames) @ PoseMessage(orientation=constraint.orientation).pose()
    tool = link @ links[constraint.link_name].pose.inverse()
    tolerances = [abs(getattr(constraint, key)) for key in _TOLERANCES]
    for key, tolerance in zip(_TOLERANCES, tolerances, strict=True):
        _check_tolerance(tolerance, key, GOAL_RADIANS)
    return None if min(tolerances) >= math.pi else Pose(quat_xyzw=tool.quat_xyzw)


def _check_tolerance(tolerance: float, name: str, accuracy: float) -> None:
    if 0 < tolerance < accuracy * (1 - 1e-6):  # A zero was never set.
        raise refusal(name, tolerance, f"at least {accuracy:g}, which is the accuracy that a plan is held to")
