"""Goals: in the forms that callers give them, as the planner holds them, and as the kernels read them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cnp_planner.kernels import task
from cnp_planner.planning.errors import UnreachableGoal
from cnp_planner.planning.ranges import check_limits, planned_range, unwound, with_linkages
from cnp_planner.world.checks import coordinates, plain, refusal
from cnp_planner.world.joint_values import positions
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.robot import Robot

GOAL_METRES, GOAL_RADIANS = 1e-4, 5e-4  # How near a tool ends to its target.


@dataclass(frozen=True, eq=False)
class JointGoal:
    """A goal configuration, in any form that a start may have. The fingers stay where the start has them."""

    q: ArrayLike | Mapping[str, float]


@dataclass(frozen=True, eq=False)
class PositionGoal:
    """A place for the tool, which may be turned any way there."""

    position: ArrayLike


class Target(NamedTuple):
    """Where one tool must end."""

    pose: Pose
    is_oriented: bool = True  # If not, only the pose's position counts.


class Configuration(NamedTuple):
    """The planned joints' positions, within the range that is planned in."""

    q: np.ndarray


class Targets(NamedTuple):
    by_tool: tuple[Target | None, ...]  # A tool with none may end anywhere.


Goal: TypeAlias = Configuration | Targets


def pose_goal(pose: Pose) -> Targets:
    """For a robot with one tool."""
    return Targets((Target(pose),))


def checked_goals(given: Any, robot: Robot, start: list[float]) -> dict[int, Goal]:
    """One goal or a list of them, by their places in it. A joint goal outside the limits is left out of a list."""
    if not _is_several(given):
        return {0: _checked_goal(given, "goal_pose", robot, start)}
    if not 0 < len(given) <= task.MOST_GOALS:
        raise ValueError(f"a list of goals must have from 1 to {task.MOST_GOALS} of them, got {len(given)}")
    goals = {}
    for index, one in enumerate(given):
        try:
            goals[index] = _checked_goal(one, f"goal_pose[{index}]", robot, start)
        except UnreachableGoal:
            if len(given) == 1:
                raise
    if not goals:
        raise UnreachableGoal(
            f"each of the {len(given)} joint goals is outside the joint limits. They must be in radians."
        )
    return goals


def packed_goals(goals: Sequence[Goal], robot: Robot) -> tuple[np.ndarray, int]:
    """As an array of the kernels' `Goal`, and a bit for each tool that any of them sends somewhere."""
    records, guided = np.zeros(len(goals), task.Goal.dtype), 0
    for index, goal in enumerate(goals):
        if isinstance(goal, Configuration):
            q = with_linkages(robot, goal.q)
            records["is_configuration"][index] = True
            records["q"][index, : len(q)] = q
            guided = (1 << len(robot.tools)) - 1
            continue
        for tool, target in enumerate(goal.by_tool):
            if target:
                records["kind"][index, tool] = task.POSE if target.is_oriented else task.POSITION
                records["target"][index, tool] = target.pose.flat
                guided |= 1 << tool
    return records, guided


def check_arrival(q: np.ndarray, goal: Goal, robot: Robot, offset: Pose | None) -> None:
    """Have pinocchio confirm what the kernels' own kinematics found."""
    for tool, target in zip(robot.tools, goal.by_tool if isinstance(goal, Targets) else (), strict=False):
        if not target:
            continue
        pose = robot.tool_pose(q, tool)
        x, y, z, position = (pose @ offset.matrix if offset else pose)[:3].T.tolist()
        metres = math.dist(position, target.pose.flat[9:])
        radians = math.dist(x + y + z, target.pose.flat[:9]) / math.sqrt(2) if target.is_oriented else 0.0
        if not (metres < GOAL_METRES and radians < GOAL_RADIANS):
            raise UnreachableGoal(f"the nearest configuration misses the goal by {metres:.2g} m and {radians:.2g} rad")


def _is_several(goal: Any) -> bool:
    """A list of anything but numbers or rows of numbers, or a stack of matrices."""
    if not isinstance(goal, list | tuple):
        return getattr(goal, "ndim", 0) == 3
    first = plain(goal[0]) if goal else None
    first = plain(first[0]) if isinstance(first, list | tuple) and first else first
    return not isinstance(first, int | float | str)


def _checked_goal(goal: Any, name: str, robot: Robot, start: list[float]) -> Goal:
    if isinstance(goal, JointGoal):
        q = positions(goal.q, "JointGoal.q", robot)[0]
        check_limits(q, "goal", robot)
        return Configuration(np.clip(unwound(robot, q, start), *planned_range(robot)))
    if not isinstance(goal, Pose | np.ndarray) and isinstance(goal, Mapping):
        return _by_tool(goal, name, robot)
    if robot.other_tools:
        raise refusal(name, goal, f"a JointGoal, or a dict with a goal for any of the tools {', '.join(robot.tools)}")
    return Targets((_target(goal, name),))


def _by_tool(goal: Mapping[Any, Any], name: str, robot: Robot) -> Targets:
    if not goal or not goal.keys() <= set(robot.tools):
        valid = f"a dict with a goal for any of the tools {', '.join(robot.tools)}"
        raise refusal(name, list(goal), valid, "Joint positions go in a JointGoal.")
    return Targets(tuple(_target(goal[tool], f"{name}[{tool!r}]") if tool in goal else None for tool in robot.tools))


def _target(goal: Any, name: str) -> Target:
    if isinstance(goal, PositionGoal):
        return Target(Pose(coordinates(goal.position, "PositionGoal.position")), is_oriented=False)
    return Target(as_pose(goal, name))
