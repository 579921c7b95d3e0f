"""Joint values in the forms that callers give them."""

from collections.abc import Mapping, Sized
from functools import lru_cache
from typing import Any

import numpy as np

from cnp_planner.world.checks import number, numbers, plain, refusal
from cnp_planner.world.robot import Robot

MIMIC_TOLERANCE = 0.01
FINGER_TOLERANCE = 0.0125  # Of its travel, since an open gripper can read a little past its stop.

_WIDTH_HINT = "If that is the gripper's whole width, halve it: each finger has its own value."

Ranges = list[tuple[float, float]]


def positions(value: Any, name: str, robot: Robot) -> tuple[list[float], tuple[float, ...]]:
    """The arm's joint positions and the fingers'."""
    joints, fingers = _arm_and_fingers(value, name, robot, "positions")
    if fingers is None:
        return joints, robot.fingers
    _check_travel(fingers, name, robot)
    return joints, fingers


def at_stops(given: dict[str, float], robot: Robot) -> dict[str, float]:
    """Positions by joint, with each finger that is past its travel at its stop, where a real one would be."""
    stops = dict(zip(robot.finger_names, _finger_ranges(robot), strict=True))
    return {joint: float(np.clip(q, *stops[joint])) if joint in stops else q for joint, q in given.items()}


def _check_travel(fingers: tuple[float, ...], name: str, robot: Robot) -> None:
    for finger, position, (lower, upper) in zip(robot.finger_names, fingers, _finger_ranges(robot), strict=True):
        slack = FINGER_TOLERANCE * (upper - lower)
        if not lower - slack <= position <= upper + slack:
            is_width = len(fingers) > 1 and lower - slack <= position / 2 <= upper + slack
            hint = _WIDTH_HINT if is_width else "Is it in millimetres or degrees?"
            raise refusal(f"{finger} in {name}", position, f"within its travel of {lower:g} to {upper:g}", hint)


def velocities(value: Any, name: str, robot: Robot) -> list[float]:
    """Of the arm's joints."""
    return _arm_and_fingers(value, name, robot, "velocities")[0]


def _arm_and_fingers(value: Any, name: str, robot: Robot, what: str) -> tuple[list[float], tuple[float, ...] | None]:
    """One finger value serves all the fingers that are not mimics."""
    arm, count, items = len(robot.joint_names), len(robot.fingers), plain(value)
    if type(items) is not list and isinstance(items, Mapping):
        return _by_name(items, name, robot, what)
    size, driven = (
        len(items) if isinstance(items, Sized) else -1,
        sum(mimic.joint in robot.joint_names for mimic in robot.mimics),
    )
    if size == arm and not driven:
        return numbers(items, arm, name), None
    if size not in (arm, arm - driven, arm + min(count, 1), arm + count):
        also = f" (or {arm + 1} or {arm + count}, with the fingers)" if count else ""
        also += f" (or {arm - driven}, without the mimics)" if driven else ""
        raise refusal(name, value, f"{arm} joint {what}{also}, or a dict of them by joint name")
    values, names = numbers(items, size, name), [*robot.joint_names, *robot.finger_names]
    if not driven and size == arm + count:
        return values[:arm], tuple(values[arm:])
    if size not in (arm, arm + count):
        if size > arm and not _are_alike(robot):
            raise ValueError(f"{name} has one value for fingers that differ: give one for each of {robot.finger_names}")
        mimics = {mimic.joint for mimic in robot.mimics if size < arm or mimic.joint in robot.finger_names}
        names, values = [joint for joint in names if joint not in mimics], values + values[arm:] * count
    return _by_name(dict(zip(names, values, strict=False)), name, robot, what)


def _by_name(
    given: Mapping[Any, Any], name: str, robot: Robot, what: str
) -> tuple[list[float], tuple[float, ...] | None]:
    """A mimic follows its driver. A finger that is left out keeps its default, but one of a pair is as the other."""
    known = (*robot.joint_names, *robot.finger_names)
    if unknown := [joint for joint in given if joint not in known]:
        raise ValueError(f"{name} has the unknown joint {unknown[0]!r}. The joints are {', '.join(known)}")
    values = {joint: number(value, f"{joint} in {name}") for joint, value in given.items()}
    for mimic in robot.mimics:
        offset = mimic.offset if what == "positions" else 0.0
        if mimic.joint in values and mimic.multiplier:
            values.setdefault(mimic.driver, (values[mimic.joint] - offset) / mimic.multiplier)
    for mimic in (mimic for mimic in robot.mimics if mimic.driver in values):
        follows = mimic.multiplier * values[mimic.driver] + (mimic.offset if what == "positions" else 0.0)
        stated = values.setdefault(mimic.joint, follows)
        if mimic.joint in robot.joint_names:
            if abs(stated - follows) > MIMIC_TOLERANCE:
                raise refusal(f"{mimic.joint} in {name}", stated, f"{follows:g}, since it mimics {mimic.driver}")
            values[mimic.joint] = follows
    if missing := [joint for joint in robot.joint_names if joint not in values]:
        raise ValueError(f"{name} lacks {', '.join(missing)}. The joints are {', '.join(known)}")
    fingers = [values[finger] for finger in robot.finger_names if finger in values]
    defaults = fingers[:1] * 2 if fingers and len(robot.fingers) == 2 and _are_alike(robot) else robot.fingers
    fingers = [values.get(*entry) for entry in zip(robot.finger_names, defaults, strict=True)] if fingers else []
    return [values[joint] for joint in robot.joint_names], tuple(fingers) or None


def _are_alike(robot: Robot) -> bool:
    """Whether the fingers that are not mimics all have one range."""
    mimics = {mimic.joint for mimic in robot.mimics}
    return (
        len({span for name, span in zip(robot.finger_names, _finger_ranges(robot), strict=True) if name not in mimics})
        == 1
    )


@lru_cache(maxsize=32)
def _finger_ranges(robot: Robot) -> Ranges:
    model, arm = robot.model, len(robot.joint_names)
    return list(zip(model.lowerPositionLimit[arm:].tolist(), model.upperPositionLimit[arm:].tolist(), strict=True))
