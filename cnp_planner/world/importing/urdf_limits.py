"""The limits that a URDF gives a joint, in <limit> and <safety_controller>."""

from math import inf, isnan, nan
from xml.etree.ElementTree import Element

import numpy as np

from cnp_planner.formats.xml_file import floats
from cnp_planner.world.checks import refusal
from cnp_planner.world.importing.mimics import overlap
from cnp_planner.world.importing.tree import StatedLimits

_ACCELERATIONS = ("acceleration", "deceleration", "drake:acceleration")


def read_limits(joint: Element, kind: str) -> tuple[StatedLimits, str | None]:
    """The limits, and the reason if its soft limits were set aside."""
    limit, safety = joint.find("limit"), joint.find("safety_controller")
    lower, upper = _hard_range(limit, kind)
    soft = _number(safety, "soft_lower_limit", "nan"), _number(safety, "soft_upper_limit", "nan")
    set_aside = None
    if not all(map(isnan, soft)):
        if kind == "continuous":  # As in MoveIt.
            set_aside = "These joints are continuous, so their soft limits do not bound them"
        elif soft == (0, 0):  # MoveIt would lock the joint, which no exporter means.
            set_aside = "Soft limits that are both zero are taken as not filled in"
        else:
            lower, upper = _within_both((lower, upper), soft)
    limits = StatedLimits(
        lower=lower,
        upper=upper,
        velocity=_magnitude(limit, "velocity"),
        acceleration=float(np.fmin.reduce([_magnitude(limit, key) for key in _ACCELERATIONS])),
        jerk=_magnitude(limit, "jerk"),
        effort=_magnitude(limit, "effort"),
    )
    return limits, set_aside


def _hard_range(limit: Element | None, kind: str) -> tuple[float, float]:
    """As in urdfdom, one end that is left out is zero."""
    if kind == "continuous":
        return -inf, inf
    if limit is None or not limit.attrib.keys() & {"lower", "upper"}:
        return nan, nan
    lower, upper, velocity, effort = (_number(limit, key, "0") for key in ("lower", "upper", "velocity", "effort"))
    if lower == upper == velocity == effort == 0:
        return nan, nan
    return lower, upper


def _within_both(hard: tuple[float, float], soft: tuple[float, float]) -> tuple[float, float]:
    lower, upper = overlap([hard, soft])
    if lower > upper:
        ranges = f"<limit>, {hard[0]:g} to {hard[1]:g}, and its <safety_controller>, {soft[0]:g} to {soft[1]:g}"
        raise ValueError(f"no position is within both its {ranges}; correct one")
    return lower, upper


def _magnitude(limit: Element | None, key: str) -> float:
    value = _number(limit, key, "0")
    if value == -1 and key in ("velocity", "effort"):  # How SDF says that there is none.
        return nan
    if value < 0:
        raise refusal(f"<limit>'s {key}", value, "positive, or left out")
    return value or nan


def _number(element: Element | None, key: str, default: str) -> float:
    text = "" if element is None else element.get(key, "")
    if text.strip().lower().lstrip("+-") in ("inf", "infinity"):
        return nan
    return floats(element, key, 1, default)[0]
