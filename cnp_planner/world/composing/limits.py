"""The same robot with other limits."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cnp_planner.world.checks import refusal
from cnp_planner.world.composing.assembly import A, Assembly, read_only
from cnp_planner.world.description import Limits
from cnp_planner.world.importing.options import LimitOptions, by_joint, checked_options

TWO_TURNS = 4 * np.pi  # The farthest from zero that a continuous joint's range may end.


def with_other_limits(robot: A, options: Mapping[str, Any]) -> A:
    if unknown := [key for key in options if key not in LimitOptions.__annotations__]:
        raise TypeError(f"unknown limit {unknown[0]!r}; valid limits: {', '.join(LimitOptions.__annotations__)}")
    checked = checked_options(options)
    present = vars(robot.limits) | {"torque_rate": torque_rates(robot)}
    given = {key: _given(robot, checked, key) for key in present}
    arrays = {
        key: read_only([given[key].get(joint, old) for joint, old in zip(robot.joint_names, values, strict=True)])
        for key, values in present.items()
    }
    torque_rate = arrays.pop("torque_rate")
    limits = Limits(**arrays)
    _check_ranges(robot, limits)
    assumed = {key: tuple(name for name in names if name not in given[key]) for key, names in robot.assumed.items()}
    return replace(
        robot,
        limits=limits,
        home=_home_within(robot, limits),
        torque_rate=torque_rate if np.isfinite(torque_rate).any() else None,
        max_tool_speed=checked.get("max_tool_speed", robot.max_tool_speed),
        assumed={key: names for key, names in assumed.items() if names},
    )


def torque_rates(robot: Assembly) -> np.ndarray:
    """One for each planned joint, which is infinite where there is no limit."""
    return np.full(len(robot.joint_names), np.inf) if robot.torque_rate is None else robot.torque_rate


def _given(robot: Assembly, options: Mapping[str, Any], key: str) -> dict[str, float]:
    if key in ("lower", "upper"):
        return by_joint(options, key, robot.joint_names)
    if isinstance(named := options.get(key), dict):  # A locked joint keeps to any such limit.
        options = {key: {joint: value for joint, value in named.items() if joint not in robot.locked}}
    given = by_joint(options, key, robot.joint_names)
    for joint, value in given.items():
        if value <= 0:
            raise refusal(f"{key} of {joint!r}", value, "positive")
        if value == np.inf and key not in ("effort", "torque_rate"):
            raise refusal(f"{key} of {joint!r}", value, "positive and finite")
    return given


def _check_ranges(robot: Assembly, limits: Limits) -> None:
    """No range may outgrow the imported one, for which the pairs of links that need no check were worked out."""
    planned = len(robot.joint_names)
    least = np.minimum(robot.model.lowerPositionLimit[:planned], robot.limits.lower)
    most = np.maximum(robot.model.upperPositionLimit[:planned], robot.limits.upper)
    if robot.ramps:
        least = np.maximum(least, robot.ramps.lower)
        most = np.minimum(most, robot.ramps.upper)
    for joint, lower, upper, low, high in zip(robot.joint_names, limits.lower, limits.upper, least, most, strict=True):
        span = [float(lower), float(upper)]
        if not lower < upper:
            raise refusal(f"lower and upper of {joint!r}", span, "in rising order", "To hold it still, use locked().")
        if span == [low, high]:
            continue
        if np.isinf(low) and max(-lower, upper) > TWO_TURNS:
            raise refusal(f"lower and upper of the continuous joint {joint!r}", span, "both given, within 4 pi of zero")
        if lower < low or upper > high:
            hint = "Are they in degrees or millimetres? For a wider range, give load_robot the URDF and that range."
            raise refusal(f"lower and upper of {joint!r}", span, f"within {low:g} to {high:g}", hint)


def _home_within(robot: Assembly, limits: Limits) -> np.ndarray:
    """The nearest to the present one. A driver stays where its mimics are within their ranges too."""
    lower = limits.lower.copy()
    upper = limits.upper.copy()
    index = {name: joint for joint, name in enumerate(robot.joint_names)}
    mimics = [(index[mimic.joint], index[mimic.driver], mimic) for mimic in robot.mimics if mimic.joint in index]
    for joint, driver, mimic in mimics:
        if mimic.multiplier:
            ends = (np.array([lower[joint], upper[joint]]) - mimic.offset) / mimic.multiplier
            lower[driver] = max(lower[driver], ends.min())
            upper[driver] = min(upper[driver], ends.max())
        if lower[driver] >= upper[driver]:
            raise ValueError(f"no position is within the limits of both {mimic.driver!r} and its mimic {mimic.joint!r}")
    home = np.clip(robot.home, lower, upper)
    for joint, driver, mimic in mimics:
        home[joint] = mimic.position(home[driver])
    return read_only(np.clip(home, limits.lower, limits.upper))
