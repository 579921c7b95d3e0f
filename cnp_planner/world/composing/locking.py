"""The same robot with some of its joints made fixed."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio as pin

from cnp_planner.formats.robot_folder import tool_joints
from cnp_planner.formats.urdf_elements import add_origin
from cnp_planner.formats.xml_file import floats
from cnp_planner.world.checks import number, refusal
from cnp_planner.world.composing.assembly import A, Assembly, link_carriers, read_only, rebuilt, with_hands_first
from cnp_planner.world.description import Limits, Ramps
from cnp_planner.world.importing.urdf import read_origin
from cnp_planner.world.joint_values import LOCK_TOLERANCE, with_twins


def with_locked_joints(robot: A, given: Any) -> A:
    positions = _positions(robot, given)
    kept = [index for index, name in enumerate(robot.joint_names) if name not in positions]
    if not kept:
        raise ValueError("with these joints locked, none is left to plan")

    def free(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for name in names if name not in positions)

    def of_kept(record: Limits | Ramps) -> Any:
        return type(record)(**{key: read_only(values[kept]) for key, values in vars(record).items()})

    movable = _movable_tools(robot, kept)
    tool, *other_tools = (robot.tools[index] for index in movable)
    defaults = dict(zip(robot.finger_names, robot.fingers, strict=True))
    result = rebuilt(
        robot,
        tree=_with_fixed_joints(robot.tree, positions),
        locked=robot.locked | positions,
        tool=tool,
        other_tools=tuple(other_tools),
        own_tools=tuple(robot.own_tools[index] for index in movable),
        joint_names=free(robot.joint_names),
        finger_names=free(robot.finger_names),
        linkage_names=free(robot.linkage_names),
        fingers=tuple(defaults[name] for name in free(robot.finger_names)),
        mimics=tuple(mimic for mimic in robot.mimics if mimic.joint not in positions),
        home=read_only(robot.home[kept]),
        limits=of_kept(robot.limits),
        ramps=robot.ramps and of_kept(robot.ramps),
        torque_rate=None if robot.torque_rate is None else read_only(robot.torque_rate[kept]),
        assumed={key: free(names) for key, names in robot.assumed.items() if free(names)},
        model_place=robot.model_place if len(kept) == len(robot.joint_names) else None,
    )
    return with_hands_first(_without_rigid_pairs(result))


def _positions(robot: Assembly, given: Any) -> dict[str, float]:
    """Of the joints that are not locked yet. A driver and all its mimics are locked together."""
    if not isinstance(given, Mapping):
        raise refusal("the joints to lock", given, "a dict of positions by joint name")
    if unknown := [name for name in given if name not in (*robot.movable_names, *robot.locked)]:
        raise ValueError(f"cannot lock {unknown[0]!r}. The joints are {', '.join(robot.movable_names)}")
    stated = {name: number(value, f"the position of {name}") for name, value in given.items()}
    positions = {name: value for name, value in stated.items() if name not in robot.locked}
    for mimic in robot.mimics:
        if mimic.joint in stated and mimic.multiplier:
            positions.setdefault(mimic.driver, (stated[mimic.joint] - mimic.offset) / mimic.multiplier)
    for mimic in robot.mimics:
        if mimic.driver in positions:
            positions[mimic.joint] = mimic.position(positions[mimic.driver])
    for name, value in stated.items():
        if abs(value - (actual := (robot.locked | positions)[name])) > LOCK_TOLERANCE:
            cause = "where it is locked already" if name in robot.locked else "since it is a mimic"
            raise refusal(f"the position of {name}", value, f"{actual:g}, {cause}")
    _check_ranges(robot, positions)
    return with_twins(positions, robot)


def _check_ranges(robot: Assembly, positions: dict[str, float]) -> None:
    """A linkage goes wherever its driver takes it."""
    planned = len(robot.joint_names)
    lowers = [*robot.limits.lower, *robot.model.lowerPositionLimit[planned:]]
    uppers = [*robot.limits.upper, *robot.model.upperPositionLimit[planned:]]
    for name, lower, upper in zip(robot.joint_names + robot.finger_names, lowers, uppers, strict=False):
        if name in positions and not lower - LOCK_TOLERANCE <= positions[name] <= upper + LOCK_TOLERANCE:
            hint = "Is it in degrees or millimetres?"
            raise refusal(f"the position of {name}", positions[name], f"within {lower:g} to {upper:g}", hint)


def _movable_tools(robot: Assembly, kept: list[int]) -> list[int]:
    """The indices of the tools that one of the joints `kept` still moves."""
    ids = {index + 1 for index in kept}
    joints = tool_joints(robot, robot.model)
    return [index for index, joint in enumerate(joints) if not ids.isdisjoint(robot.model.supports[joint])]


def _with_fixed_joints(tree: Element, positions: dict[str, float]) -> Element:
    tree = deepcopy(tree)
    for joint in tree.findall("joint"):
        if (name := joint.attrib["name"]) in positions:
            origin = read_origin(joint) * _motion(joint, positions[name])
            joint.set("type", "fixed")
            joint[:] = [part for part in joint if part.tag in ("parent", "child")]
            add_origin(joint, origin)
        else:  # A finger that mimics another only in the URDF has a value of its own.
            joint[:] = [part for part in joint if part.tag != "mimic" or part.get("joint") not in positions]
    return tree


def _motion(joint: Element, position: float) -> pin.SE3:
    axis = np.array(floats(joint.find("axis"), "xyz", 3, "1 0 0"))
    step = position * axis / np.linalg.norm(axis)
    if joint.get("type") == "prismatic":
        return pin.SE3(np.eye(3), step)
    return pin.SE3(pin.exp3(step), np.zeros(3))


def _without_rigid_pairs(robot: A) -> A:
    """Links that no plan can move against each other need no check."""
    bodies = link_carriers(robot, [body.name for body in robot.bodies])
    capsules = link_carriers(robot, [capsule.link for capsule in robot.shells])
    return replace(
        robot,
        pairs=tuple((i, j) for i, j in robot.pairs if bodies[i] != bodies[j]),
        snug_pairs=tuple((i, j, overlap) for i, j, overlap in robot.snug_pairs if bodies[i] != bodies[j]),
        shell_pairs=tuple((i, j) for i, j in robot.shell_pairs if capsules[i] != capsules[j]),
    )
