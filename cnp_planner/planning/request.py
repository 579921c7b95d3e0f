"""Checking what a caller asks for, once, and putting it in the form that the pipeline uses."""

import math
from collections.abc import Mapping, Sized
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from cnp_planner.planning.errors import InvalidStart, PlanningError, UnreachableGoal
from cnp_planner.planning.goals import JointGoal
from cnp_planner.planning.model import Model, model_for
from cnp_planner.world.checks import number, numbers, plain, refusal, whole
from cnp_planner.world.pose import as_pose
from cnp_planner.world.robot import Robot, load_robot
from cnp_planner.world.scene import Scene

LIMIT_TOLERANCE = 1e-4 + 1e-6  # Encoders read a little past a limit, and float32 rounds that.
MAX_CLEARANCE = 0.5
MAX_PROPOSALS = 64
MIN_SPEED = 1e-4
_EMPTY = Scene()


class Options(NamedTuple):
    robot: Robot
    speed: float
    clearance: float
    timeout: float
    seed: int
    proposals: int
    model: Model | None


class Request(NamedTuple):
    start: np.ndarray
    fingers: tuple[float, ...]
    goal: np.ndarray  # A pose's twelve numbers, or one for each arm joint.
    scene: Scene


def checked_options(
    robot: Any, speed: Any, clearance: Any, timeout: Any, seed: Any, proposals: Any, model: Any
) -> Options:
    robot = robot if isinstance(robot, Robot) else load_robot(robot)
    if not MIN_SPEED <= (speed := number(speed, "speed")) <= 1:
        raise refusal("speed", speed, f"a share of the full speed, from {MIN_SPEED} to 1")
    if not 0 <= (clearance := number(clearance, "clearance")) <= MAX_CLEARANCE:
        hint = "If that is in millimetres, divide by 1000." if clearance > 0 else ""
        raise refusal("clearance", clearance, f"in metres, from 0 to {MAX_CLEARANCE}", hint)
    if not (timeout := number(timeout, "timeout")) > 0:
        raise refusal("timeout", timeout, "a positive number of seconds")
    seed, proposals = whole(seed, "seed", 0, 2**63 - 1), whole(proposals, "proposals", 0, MAX_PROPOSALS)
    if model is not None and not proposals:
        raise ValueError("proposals=0 plans without a model, but a model was given: leave out one or the other")
    return Options(robot, speed, clearance, timeout, seed, proposals, model_for(robot, model) if proposals else None)


def checked_request(q0: Any, goal: Any, scene: Any, robot: Robot) -> Request:
    if not isinstance(scene, Scene):
        if scene is not None:
            raise refusal("scene", scene, "a Scene, such as Scene([Box(size=(0.4, 0.8, 0.04))]), or None")
        scene = _EMPTY
    start, fingers = _configuration(q0, "q0", robot)
    if isinstance(goal, JointGoal):
        joints = _configuration(goal.q, "JointGoal.q", robot)[0]
        _check_limits(joints, "goal", robot, UnreachableGoal)
        target = np.clip(joints, robot.limits.lower, robot.limits.upper)
    else:
        target = np.array(as_pose(goal, "goal_pose").flat)
    _check_limits(start, "start", robot, InvalidStart)
    return Request(np.array(start), fingers, target, scene)


def _configuration(value: Any, name: str, robot: Robot) -> tuple[list[float], tuple[float, ...]]:
    """The arm's joint positions and the fingers'. One finger value serves all the fingers."""
    arm, items = len(robot.joint_names), plain(value)
    if type(items) is not list and isinstance(items, Mapping):
        items = _in_order(items, name, robot)
    if isinstance(items, Sized) and len(items) == arm:
        return numbers(items, arm, name), robot.fingers
    count = len(robot.fingers)
    if not (isinstance(items, Sized) and count and len(items) in (arm + 1, arm + count)):
        also = f" (or {arm + 1} or {arm + count}, with the fingers)" if count else ""
        raise refusal(name, value, f"{arm} joint positions{also}, or a dict of them by joint name")
    values = numbers(items, len(items), name)
    fingers = tuple(values[arm:]) if len(values) == arm + count else (values[arm],) * count
    for finger, position, (lower, upper) in zip(robot.finger_names, fingers, _ranges(robot)[arm:], strict=True):
        if not lower - 4 * (upper - lower) <= position <= upper + 4 * (upper - lower):
            valid, hint = f"near its range of {lower:g} to {upper:g}", "Is it in millimetres or degrees?"
            raise refusal(f"{finger} in {name}", position, valid, hint)
    return values[:arm], fingers


def _in_order(positions: Mapping[Any, Any], name: str, robot: Robot) -> list[Any]:
    known = (*robot.joint_names, *robot.finger_names)
    missing = [joint for joint in robot.joint_names if joint not in positions]
    unknown = [joint for joint in positions if joint not in known]
    if missing or unknown:
        fault = f"has the unknown joint {unknown[0]!r}" if unknown else f"lacks {', '.join(missing)}"
        raise ValueError(f"{name} {fault}. The joints are {', '.join(known)}")
    given = [positions[finger] for finger in robot.finger_names if finger in positions]
    fingers = [positions.get(finger, given[0]) for finger in robot.finger_names] if given else []
    return [positions[joint] for joint in robot.joint_names] + fingers


@lru_cache(maxsize=32)
def _ranges(robot: Robot) -> list[tuple[float, float]]:
    """Of the arm's joints, then the fingers."""
    arm = len(robot.joint_names)
    lower = [*robot.limits.lower.tolist(), *robot.model.lowerPositionLimit[arm:].tolist()]
    upper = [*robot.limits.upper.tolist(), *robot.model.upperPositionLimit[arm:].tolist()]
    return list(zip(lower, upper, strict=True))


def _check_limits(q: list[float], end: str, robot: Robot, error: type[PlanningError]) -> None:
    for joint, position, (lower, upper) in zip(robot.joint_names, q, _ranges(robot), strict=False):
        if not lower - LIMIT_TOLERANCE <= position <= upper + LIMIT_TOLERANCE:
            hint = " If the values are in degrees, use numpy.radians." if max(map(abs, q)) > math.tau else ""
            raise error(f"the {end} has {joint} at {position:.6g}, outside its limits of {lower:g} to {upper:g}.{hint}")
