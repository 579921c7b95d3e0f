"""The range that each joint is planned in: checking positions against it, and bringing them into it."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cnp_planner.kernels.robot import CREEP
from cnp_planner.planning.errors import InvalidStart, UnreachableGoal
from cnp_planner.world.robot import Robot

RATE_SHARE = 0.97  # Of the velocity and acceleration limits: libfranka's rate limiter clips about 2% below them.
MAX_POSITION = 13.0  # Radians, beyond which float32 would use up the proof's allowance.
LIMIT_TOLERANCE = 1e-4 + 1e-6  # Encoders read a little past a limit, and float32 rounds that.
MAX_WINDING = 1e5  # Radians of a continuous joint. Far beyond, rounding alone would break a jerk limit.
ENDLESS = 3 * math.pi  # A continuous joint starts within half a turn of zero, and may go a whole turn from there.


@lru_cache(maxsize=32)
def continuous_joints(robot: Robot) -> list[int]:
    """Those whose whole turns make no difference. They do to a joint that is geared to another."""
    geared = {joint for *pair, _, _ in arm_mimics(robot) for joint in pair}
    return [joint for joint, upper in enumerate(robot.limits.upper) if upper == math.inf and joint not in geared]


@lru_cache(maxsize=32)
def arm_mimics(robot: Robot) -> list[tuple[int, int, float, float]]:
    """Those of `moving_mimics` that are planned joints."""
    return [mimic for mimic in moving_mimics(robot) if mimic[0] < len(robot.joint_names)]


@lru_cache(maxsize=32)
def moving_mimics(robot: Robot) -> list[tuple[int, int, float, float]]:
    """The joint, its driver, the multiplier and the offset. The linkages are counted after the planned joints."""
    names = (*robot.joint_names, *robot.linkage_names)
    moving = (mimic for mimic in robot.mimics if mimic.joint in names)
    return sorted(
        (names.index(mimic.joint), names.index(mimic.driver), mimic.multiplier, mimic.offset) for mimic in moving
    )


def with_linkages(robot: Robot, values: np.ndarray, as_rates: bool = False) -> np.ndarray:
    """A value or a row for each planned joint, and then for each linkage, as the kernels take them."""
    if not robot.linkage_names:
        return values
    linkages = moving_mimics(robot)[-len(robot.linkage_names) :]
    followers = [
        values[driver] * multiplier + (0.0 if as_rates else offset) for _, driver, multiplier, offset in linkages
    ]
    return np.concatenate([values, followers])


def free_joints(robot: Robot) -> int:
    return len(robot.joint_names) - len(arm_mimics(robot))


@lru_cache(maxsize=32)
def planned_range(robot: Robot) -> tuple[np.ndarray, np.ndarray]:
    """Each joint's limits, less any last stretch in which a ramp allows next to no speed."""
    lower, upper = np.clip([robot.limits.lower, robot.limits.upper], -MAX_POSITION, MAX_POSITION)
    lower[continuous_joints(robot)], upper[continuous_joints(robot)] = -ENDLESS, ENDLESS
    if ramps := robot.ramps:
        stretch = (ramps.offset + CREEP / RATE_SHARE) ** 2 / (2 * ramps.deceleration)
        lower, upper = np.maximum(lower, ramps.lower + stretch), np.minimum(upper, ramps.upper - stretch)
    for joint, driver, multiplier, offset in arm_mimics(robot):
        if multiplier:
            low, high = sorted(((lower[joint] - offset) / multiplier, (upper[joint] - offset) / multiplier))
            lower[driver], upper[driver] = max(lower[driver], low), min(upper[driver], high)
    return lower, upper


def within_range(robot: Robot, q: Sequence[float] | np.ndarray) -> np.ndarray:
    """The nearest configuration that may be planned to."""
    near = np.clip(unwound(robot, list(q)), *planned_range(robot))
    for joint, driver, multiplier, offset in arm_mimics(robot):
        near[joint] = multiplier * near[driver] + offset
    return near


def any_configuration(robot: Robot, rng: np.random.Generator) -> np.ndarray:
    return within_range(robot, rng.uniform(*planned_range(robot)))


def unwound(robot: Robot, q: list[float], around: Sequence[float] | None = None) -> list[float]:
    """With each continuous joint within half a turn of zero, or of `around`. `q` itself if none has to change."""
    for joint in continuous_joints(robot):
        middle = around[joint] if around else 0.0
        if abs(q[joint] - middle) > math.pi:
            q = [*q[:joint], middle + math.remainder(q[joint] - middle, math.tau), *q[joint + 1 :]]
    return q


def shifted(points: np.ndarray, start: Sequence[float] | np.ndarray, to: Sequence[float] | np.ndarray) -> np.ndarray:
    """Rows of positions, one a joint, moved so that `start` becomes exactly `to`."""
    start, to = np.array(start)[:, None], np.array(to)[:, None]
    return np.where(start == to, points, points - start + to)


def check_limits(q: list[float], end: str, robot: Robot) -> None:
    """`end` is "start" or "goal"."""
    for joint, position, (lower, upper) in zip(robot.joint_names, q, _accepted_ranges(robot, end), strict=True):
        if not lower - LIMIT_TOLERANCE <= position <= upper + LIMIT_TOLERANCE:
            index = robot.joint_names.index(joint)
            own = robot.limits.lower[index], robot.limits.upper[index]
            where = f"its limits of {own[0]:g} to {own[1]:g}"
            where = f"{lower:g} to {upper:g}, where it can be planned" if own[0] <= position <= own[1] else where
            hint = " If the values are in degrees, use numpy.radians." if max(map(abs, q)) > math.tau else ""
            error = InvalidStart if end == "start" else UnreachableGoal
            raise error(f"the {end} has {joint} at {position:.6g}, outside {where}.{hint}")


@lru_cache(maxsize=64)
def _accepted_ranges(robot: Robot, end: str) -> list[tuple[float, float]]:
    """An arm may start where a ramp lets it only leave."""
    bounds = planned_range(robot) if end == "goal" else (robot.limits.lower, robot.limits.upper)
    ranges = list(zip(*(bound.clip(-MAX_POSITION, MAX_POSITION).tolist() for bound in bounds), strict=True))
    for joint in continuous_joints(robot):
        ranges[joint] = -MAX_WINDING, MAX_WINDING
    for joint, *_ in arm_mimics(robot):  # Its driver's limits keep it within its own.
        ranges[joint] = -math.inf, math.inf
    return ranges
