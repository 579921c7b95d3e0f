"""The movable joints that lead to no tool.

One that mimics a planned joint is a linkage, and moves with it. The others are fingers, whether in a hand or not:
they stand still during a plan, wherever its start puts them.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cnp_planner.world.checks import refusal
from cnp_planner.world.importing.mimics import followed_range, followers_of, hold
from cnp_planner.world.importing.options import by_joint
from cnp_planner.world.importing.planned import tool_link
from cnp_planner.world.importing.tree import Joint, Tree


class Unplanned(NamedTuple):
    fingers: dict[str, float]  # their default positions: first those in a hand, and then the others
    linkages: list[Joint]
    locked: dict[str, float]  # those that the URDF lets move, and that had to be fixed


def classify_unplanned(
    tree: Tree, planned: list[Joint], tools: Sequence[str], options: Mapping[str, Any], most_bodies: int
) -> Unplanned:
    """Set the ranges of the joints that are not planned, and fix those that cannot stay movable."""
    unplanned = _depth_first(tree, [joint for joint in tree.joints.values() if joint.moves and joint not in planned])
    _set_ranges(tree, unplanned)
    linkages = [joint for joint in unplanned if tree.driver(joint) in planned]
    if endless := [joint.name for joint in linkages if joint.kind == "prismatic" and np.isinf(joint.lower)]:
        raise ValueError(f"joint {endless[0]!r} slides without end, as it mimics a continuous joint")
    standing = [joint for joint in unplanned if joint not in linkages]
    wrists = [tree.movable_path(tool_link(tree, tool))[-1] for tool in tools]
    in_hands = _carried(tree, standing, wrists)

    # Neither a joint with no travel nor one on a linkage can be a finger, and a mimic goes with its driver.
    stuck = {tree.driver(joint) for joint in standing if joint.lower == joint.upper}
    riding = {tree.driver(joint) for joint in _carried(tree, standing, linkages)} - stuck
    movable = [joint for joint in standing if tree.driver(joint) not in stuck | riding]
    hand = [joint for joint in movable if joint in in_hands]
    others = [joint for joint in movable if joint not in in_hands]

    given = _given_positions(tree, options, unplanned, hand)
    positions = _positions(standing, hand, given)
    _lock(tree, [joint for joint in standing if joint in stuck], positions, "as the lower and upper limits are equal")
    locked = _lock(tree, [joint for joint in standing if joint in riding], positions, "as a linkage carries them")
    surplus = _surplus(tree, hand, others, most_bodies)
    locked |= _lock(tree, surplus, positions, f"as there is room for {most_bodies} links that move apart")

    for joints, kind in ((hand, "Fingers"), (others, "Joints that are not planned")):
        guessed = [joint for joint in joints if joint.moves and not joint.mimic and joint.name not in given]
        tree.note(_listed(guessed, positions), f"{kind}, which stand here unless `fingers` or a start sets them")
    fingers = {joint.name: positions[joint.name] for joint in hand + others if joint.moves}
    return Unplanned(fingers, linkages, locked)


def _depth_first(tree: Tree, joints: list[Joint]) -> list[Joint]:
    """In the order in which pinocchio reads a URDF: depth first, with siblings by name."""
    return sorted(joints, key=lambda joint: [step.name for step in tree.path(joint.child)])


def _carried(tree: Tree, joints: list[Joint], carriers: list[Joint]) -> list[Joint]:
    return [joint for joint in joints if any(step in carriers for step in tree.path(joint.parent))]


def _set_ranges(tree: Tree, joints: list[Joint]) -> None:
    for joint in joints:
        if not joint.mimic and not joint.lower <= joint.upper:
            joint.lower, joint.upper = (0.0, 0.0) if joint.kind == "prismatic" else (-np.pi, np.pi)
    for joint in joints:
        if joint.mimic:  # A follower's own limits are often copied from its driver, whatever the multiplier.
            joint.lower, joint.upper = followed_range(joint.mimic, tree.driver(joint))
            if joint.kind != "prismatic":
                joint.kind = "revolute" if np.isfinite(joint.lower) else "continuous"


def _given_positions(
    tree: Tree, options: Mapping[str, Any], unplanned: list[Joint], hand: list[Joint]
) -> dict[str, float]:
    """The option `fingers`, by joint. One number is for the hand. A list is for the hand, or for all of `unplanned`."""
    value = options.get("fingers", {})
    every = [joint.name for joint in unplanned]
    if isinstance(value, dict):
        return by_joint(options, "fingers", every)
    if isinstance(value, float):
        return {joint.name: value for joint in hand if not joint.mimic}
    if len(value) == len(hand):
        return {joint.name: position for joint, position in zip(hand, value, strict=True)}
    if len(value) != len(every):
        forms = f"one number, a dict or {len(hand)} numbers, for {', '.join(j.name for j in hand) or 'no joints'}"
        raise refusal("fingers", value, forms + (f"; or for {', '.join(every)}" if len(every) > len(hand) else ""))
    listed = dict(zip(every, value, strict=True))
    if unplanned[: len(hand)] != hand:
        tree.note(_listed(unplanned, listed), "The list of `fingers` is read in the URDF's order, not `finger_names`'s")
    return {joint.name: listed[joint.name] for joint in unplanned if joint in hand or not joint.mimic}


def _positions(joints: list[Joint], hand: list[Joint], given: dict[str, float]) -> dict[str, float]:
    """As given, or else with a hand's sliding fingers open and all others nearest to zero."""
    positions = {}
    for joint in [joint for joint in joints if not joint.mimic]:
        slides_open = joint in hand and joint.kind == "prismatic"
        default = max(joint.lower, joint.upper, key=abs) if slides_open else min(max(0.0, joint.lower), joint.upper)
        position = positions[joint.name] = given.get(joint.name, default)
        if not (joint.lower <= position <= joint.upper and np.isfinite(position)):
            travel = f"from {joint.lower:g} to {joint.upper:g}"
            raise ValueError(f"in fingers, {joint.name!r} must be {travel}, got {position}")
    for mimic in [joint.mimic for joint in joints if joint.mimic]:
        position = positions[mimic.joint] = mimic.position(positions[mimic.driver])
        if abs(given.get(mimic.joint, position) - position) > 1e-6:
            raise ValueError(f"in fingers, {mimic.joint!r} mimics {mimic.driver!r}, and must be at {position:g}")
    return positions


def _surplus(tree: Tree, hand: list[Joint], others: list[Joint], most_bodies: int) -> list[Joint]:
    """The joints outside the hands, farthest from the root first, that must be fixed for the bodies to fit."""
    drivers = [joint for joint in others if not joint.mimic and set(followers_of(tree, joint)).isdisjoint(hand)]
    drivers.sort(key=lambda joint: len(tree.movable_path(joint.child)))
    paths = [tree.movable_path(link.name) for link in tree.links.values() if link.pieces]
    surplus: list[Joint] = []
    # Links with the same movable joints above them are fixed together, and can be merged into one body.
    while drivers and len(set(map(tuple, paths))) > most_bodies:
        surplus.append(drivers.pop())
        paths = [[joint for joint in path if tree.driver(joint) is not surplus[-1]] for path in paths]
    return surplus


def _lock(tree: Tree, drivers: list[Joint], positions: dict[str, float], reason: str) -> dict[str, float]:
    """Fix them and their followers, and give the positions of all those."""
    joints = [joint for driver in drivers for joint in (driver, *followers_of(tree, driver))]
    tree.note(_listed(drivers, positions), f"Locked, {reason}")
    for driver in drivers:
        hold(tree, driver, positions[driver.name])
    return {joint.name: positions[joint.name] for joint in joints}


def _listed(joints: list[Joint], positions: dict[str, float]) -> list[str]:
    return [f"{joint.name} at {positions[joint.name]:g}" for joint in joints]
