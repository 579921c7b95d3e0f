"""The margins that a motion keeps, beyond the robot's limits."""

import math
from typing import Any, NamedTuple

from cnp_planner.world.checks import number, refusal

CLEARANCE, HEADWAY = 0.002, 0.01  # Metres and seconds, unless the caller says otherwise.
MAX_CLEARANCE, MAX_HEADWAY = 0.5, 0.9
MIN_TOOL_SPEED, MAX_TOOL_SPEED = 1e-4, 20.0


class Margins(NamedTuple):
    clearance: float = CLEARANCE
    self_clearance: float = CLEARANCE
    headway: float = HEADWAY
    max_tool_speed: float | None = None  # None is the robot's own.


DEFAULT_MARGINS = Margins()


def checked_margins(
    clearance: Any = CLEARANCE, self_clearance: Any = CLEARANCE, headway: Any = HEADWAY, max_tool_speed: Any = None
) -> Margins:
    if clearance is CLEARANCE and self_clearance is CLEARANCE and headway is HEADWAY and max_tool_speed is None:
        return DEFAULT_MARGINS
    if not 0 <= (headway := number(headway, "headway")) <= MAX_HEADWAY:
        hint = "If that is in milliseconds, divide by 1000." if headway > 0 else ""
        raise refusal("headway", headway, f"in seconds, from 0 to {MAX_HEADWAY}", hint)
    return Margins(
        metres(clearance, "clearance", MAX_CLEARANCE),
        metres(self_clearance, "self_clearance", MAX_CLEARANCE),
        headway,
        None if max_tool_speed is None else _tool_speed(max_tool_speed),
    )


def metres(value: Any, name: str, most: float) -> float:
    if not 0 <= (length := number(value, name)) <= most:
        hint = "If that is in millimetres, divide by 1000." if length > 0 else ""
        raise refusal(name, length, f"in metres, from 0 to {most}", hint)
    return length


def _tool_speed(value: Any) -> float:
    if isinstance(value, float) and value == math.inf:
        return value
    if not MIN_TOOL_SPEED <= (speed := number(value, "max_tool_speed")) <= MAX_TOOL_SPEED:
        valid = f"in m/s, from {MIN_TOOL_SPEED:g} to {MAX_TOOL_SPEED:g}, or math.inf for no limit"
        raise refusal("max_tool_speed", speed, valid, "If that is in mm/s, divide by 1000." if speed > 1 else "")
    return speed
