"""Checking a start or a goal against the joint limits."""

import math
from functools import lru_cache

from cnp_planner.planning.errors import InvalidStart, UnreachableGoal
from cnp_planner.planning.ranges import MAX_POSITION, arm_mimics, continuous_joints, planned_range
from cnp_planner.world.robot import Robot

LIMIT_TOLERANCE = 1e-4 + 1e-6  # Encoders read a little past a limit, and float32 rounds that.
MAX_WINDING = 1e5  # Radians of a continuous joint. Far beyond, rounding alone would break a jerk limit.

Ranges = list[tuple[float, float]]


def check_limits(q: list[float], end: str, robot: Robot) -> None:
    """`end` is "start" or "goal"."""
    for joint, position, (lower, upper) in zip(robot.joint_names, q, _ranges(robot, end), strict=True):
        if not lower - LIMIT_TOLERANCE <= position <= upper + LIMIT_TOLERANCE:
            index = robot.joint_names.index(joint)
            own = robot.limits.lower[index], robot.limits.upper[index]
            where = f"its limits of {own[0]:g} to {own[1]:g}"
            where = f"{lower:g} to {upper:g}, where it can be planned" if own[0] <= position <= own[1] else where
            hint = " If the values are in degrees, use numpy.radians." if max(map(abs, q)) > math.tau else ""
            error = InvalidStart if end == "start" else UnreachableGoal
            raise error(f"the {end} has {joint} at {position:.6g}, outside {where}.{hint}")


@lru_cache(maxsize=64)
def _ranges(robot: Robot, end: str) -> Ranges:
    """An arm may start where a ramp lets it only leave."""
    bounds = planned_range(robot) if end == "goal" else (robot.limits.lower, robot.limits.upper)
    ranges = list(zip(*(bound.clip(-MAX_POSITION, MAX_POSITION).tolist() for bound in bounds), strict=True))
    for joint in continuous_joints(robot):
        ranges[joint] = -MAX_WINDING, MAX_WINDING
    for joint, *_ in arm_mimics(robot):  # Its driver's limits keep it within its own.
        ranges[joint] = -math.inf, math.inf
    return ranges
