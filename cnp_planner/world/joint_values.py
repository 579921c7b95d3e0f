"""Joint values in the forms that callers give them."""

from collections.abc import Iterable, Mapping, Sized
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from cnp_planner.world.checks import number, numbers, plain, refusal
from cnp_planner.world.composing.assembly import Assembly, hands, joints_by_child, link_at

MIMIC_TOLERANCE = 0.01
LOCK_TOLERANCE = 0.001  # Radians or metres by which a stated position may differ from a locked one.
FINGER_TOLERANCE = 0.0125  # Of its travel, since an open gripper can read a little past its stop.

_WIDTH_HINT = "If that is the gripper's whole width, halve it: each finger has its own value."

Quantity = Literal["positions", "velocities"]
Values = tuple[list[float], tuple[float, ...] | None]  # Of the planned joints, and of the fingers if any was given.


class _Layout(NamedTuple):
    """What is worked out once for each robot."""

    planned: int
    planned_mimics: int
    in_hands: tuple[str, ...]  # the first of `finger_names`
    alike: bool  # whether one value can serve all those
    twins: dict[str, str]  # in a hand of two like fingers, each one's other
    ranges: dict[str, tuple[float, float]]  # of all of `finger_names`
    sizes: frozenset[int]  # of the lists that have a meaning
    ambiguous_sizes: frozenset[int]  # those that could also be of a list that has the locked joints in it


def positions(value: Any, name: str, robot: Assembly) -> tuple[list[float], tuple[float, ...]]:
    """The planned joints' positions and the fingers'."""
    joints, fingers = _read(value, name, robot, "positions")
    if fingers is None:
        return joints, robot.fingers
    _check_travel(fingers, name, _layout(robot))
    return joints, fingers


def by_joint(joints: Iterable[float], fingers: Iterable[float], robot: Assembly) -> dict[str, float]:
    """What `positions` returns, in the one form that it reads alike for any robot."""
    return dict(zip((*robot.joint_names, *robot.finger_names), (*joints, *fingers), strict=True))


def velocities(value: Any, name: str, robot: Assembly) -> list[float]:
    """Of the planned joints."""
    return _read(value, name, robot, "velocities")[0]


def at_stops(given: dict[str, float], robot: Assembly) -> dict[str, float]:
    """Positions by joint, with each finger of a hand that is past its travel at its stop, where a real one would be."""
    layout = _layout(robot)
    stopped = [finger for finger in layout.in_hands if finger in given]
    return given | {finger: float(np.clip(given[finger], *layout.ranges[finger])) for finger in stopped}


def with_twins(given: dict[str, float], robot: Assembly) -> dict[str, float]:
    """Positions by joint. Where they have just one of a hand's two like fingers, the other is as that one."""
    return {finger: given[twin] for finger, twin in _layout(robot).twins.items() if twin in given} | given


def _check_travel(fingers: tuple[float, ...], name: str, layout: _Layout) -> None:
    for (finger, (lower, upper)), position in zip(layout.ranges.items(), fingers, strict=True):
        slack = FINGER_TOLERANCE * (upper - lower)
        if not lower - slack <= position <= upper + slack:
            has_width = len(layout.in_hands) > 1 and finger in layout.in_hands
            is_width = has_width and lower - slack <= position / 2 <= upper + slack
            hint = _WIDTH_HINT if is_width else "Is it in millimetres or degrees?"
            raise refusal(f"{finger} in {name}", position, f"within its travel of {lower:g} to {upper:g}", hint)


def _read(value: Any, name: str, robot: Assembly, what: Quantity) -> Values:
    items = plain(value)
    if type(items) is not list and isinstance(items, Mapping):
        return _by_name(items, name, robot, what)
    layout = _layout(robot)
    planned = layout.planned
    size = len(items) if isinstance(items, Sized) else -1
    if size == planned and not layout.planned_mimics:
        return numbers(items, size, name), None
    if size not in layout.sizes:
        raise _wrong_size(value, size, name, robot, what)
    values = numbers(items, size, name)
    if size in layout.ambiguous_sizes and not _ends_in_pairs(values, robot):
        raise _wrong_size(value, size, name, robot, what)
    if not layout.planned_mimics and size - planned in (len(layout.in_hands), len(robot.fingers)):
        return values[:planned], (*values[planned:], *robot.fingers[size - planned :])
    return _by_name(_named(values, name, robot), name, robot, what)


def _ends_in_pairs(values: list[float], robot: Assembly) -> bool:
    """Whether a list has each pair of like fingers, equally open. With locked joints in it, they would be shifted."""
    layout = _layout(robot)
    fingers = dict(zip(robot.finger_names, values[layout.planned :], strict=False))
    if not layout.twins or len(fingers) < len(layout.in_hands):
        return False
    return all(abs(fingers[finger] - fingers[twin]) <= LOCK_TOLERANCE for finger, twin in layout.twins.items())


def _wrong_size(value: Any, size: int, name: str, robot: Assembly, what: Quantity) -> ValueError:
    layout = _layout(robot)
    valid = f"{layout.planned} joint {what}"
    if longer := sorted(size for size in layout.sizes - layout.ambiguous_sizes if size > layout.planned):
        valid += f" (or {' or '.join(map(str, longer))}, with the fingers)"
    if layout.planned_mimics:
        valid += f" (or {layout.planned - layout.planned_mimics}, without the mimics)"
    hint = ""
    if size in layout.ambiguous_sizes:
        hint = f"A list of {size} could have the locked joints in it, and only a dict may: {', '.join(robot.locked)}."
    return refusal(name, value, f"{valid}, or a dict of them by joint name", hint)


def _named(values: list[float], name: str, robot: Assembly) -> dict[str, float]:
    """A list of one of the valid sizes, by joint. One finger value serves all in the hands that are not mimics."""
    layout = _layout(robot)
    extra = len(values) - layout.planned
    if extra in (0, len(layout.in_hands), len(robot.fingers)):
        return dict(zip(robot.joint_names + robot.finger_names, values, strict=False))
    mimics = {mimic.joint for mimic in robot.mimics}
    if extra < 0:
        return dict(zip((joint for joint in robot.joint_names if joint not in mimics), values, strict=True))
    if not layout.alike:
        raise ValueError(f"{name} has one value for fingers that differ: give one for each of {layout.in_hands}")
    fingers = {finger: values[-1] for finger in layout.in_hands if finger not in mimics}
    return dict(zip(robot.joint_names, values, strict=False)) | fingers


def _by_name(given: Mapping[Any, Any], name: str, robot: Assembly, what: Quantity) -> Values:
    """A finger that is left out keeps its default, but one of a pair is as the other."""
    locked = robot.locked
    known = (*robot.movable_names, *locked)
    if unknown := [joint for joint in given if joint not in known]:
        raise ValueError(f"{name} has the unknown joint {unknown[0]!r}. The joints are {', '.join(known)}")
    values = {joint: number(value, f"{joint} in {name}") for joint, value in given.items()}
    for joint, position in locked.items():
        if joint in values and what == "positions" and abs(values[joint] - position) > LOCK_TOLERANCE:
            raise refusal(f"{joint} in {name}", values[joint], f"{position:g}, where it is locked")
        if joint in values and what == "velocities" and abs(values[joint]) > MIMIC_TOLERANCE:
            raise refusal(f"{joint} in {name}", values[joint], "0, since it is locked")
    _add_mimics(values, name, robot, what)
    if missing := [joint for joint in robot.joint_names if joint not in values]:
        raise ValueError(f"{name} lacks {', '.join(missing)}. The joints are {', '.join(known)}")
    joints = [values[joint] for joint in robot.joint_names]
    if values.keys().isdisjoint(robot.finger_names):
        return joints, None
    fingers = dict(zip(robot.finger_names, robot.fingers, strict=True)) | with_twins(values, robot)
    return joints, tuple(fingers[finger] for finger in robot.finger_names)


def _add_mimics(values: dict[str, float], name: str, robot: Assembly, what: Quantity) -> None:
    """Fill in a mimic from its driver, or the driver from it. Only a finger may be elsewhere than its driver says."""
    offsets = [mimic.offset if what == "positions" else 0.0 for mimic in robot.mimics]
    for mimic, offset in zip(robot.mimics, offsets, strict=True):
        if mimic.joint in values and mimic.multiplier:
            values.setdefault(mimic.driver, (values[mimic.joint] - offset) / mimic.multiplier)
    for mimic, offset in zip(robot.mimics, offsets, strict=True):
        if mimic.driver not in values:
            continue
        follows = mimic.multiplier * values[mimic.driver] + offset
        stated = values.setdefault(mimic.joint, follows)
        if mimic.joint not in robot.finger_names:
            if abs(stated - follows) > MIMIC_TOLERANCE:
                raise refusal(f"{mimic.joint} in {name}", stated, f"{follows:g}, since it mimics {mimic.driver}")
            values[mimic.joint] = follows


@lru_cache(maxsize=32)
def _layout(robot: Assembly) -> _Layout:
    planned = len(robot.joint_names)
    lowers = robot.model.lowerPositionLimit[planned:].tolist()
    uppers = robot.model.upperPositionLimit[planned:].tolist()
    ranges = dict(zip(robot.finger_names, zip(lowers, uppers, strict=True), strict=False))
    mimics = {mimic.joint for mimic in robot.mimics}

    def are_alike(fingers: list[str] | tuple[str, ...]) -> bool:
        return len({ranges[finger] for finger in fingers if finger not in mimics}) == 1

    by_hand = hands(robot)
    in_hands = robot.finger_names[: sum(map(len, by_hand))]
    pairs = [hand for hand in by_hand if len(hand) == 2 and are_alike(hand)]
    planned_mimics = len(mimics.intersection(robot.joint_names))
    extras = {0, min(len(in_hands), 1), len(in_hands), len(robot.fingers)}
    sizes = frozenset({planned - planned_mimics, *(planned + extra for extra in extras)})
    locked = _locked_before_tools(robot)
    return _Layout(
        planned=planned,
        planned_mimics=planned_mimics,
        in_hands=in_hands,
        alike=are_alike(in_hands),
        twins={finger: twin for pair in pairs for finger, twin in (pair, pair[::-1])},
        ranges=ranges,
        sizes=sizes,
        ambiguous_sizes=frozenset(size + locked for size in sizes if locked and size + locked > planned),
    )


def _locked_before_tools(robot: Assembly) -> int:
    """How many locked joints lie between the root and a tool, and so were once columns of a list."""
    joints = joints_by_child(robot.tree)
    passed = set()
    for tool in robot.tools:
        link = link_at(robot, tool)
        while link in joints:
            passed.add(joints[link].get("name"))
            link = joints[link].findall("parent")[0].attrib["link"]
    return len(passed & robot.locked.keys())
