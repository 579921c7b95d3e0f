"""Find the planned joints, which lead from the root to the tools, and their ranges."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cnp_planner.world.importing import mimics
from cnp_planner.world.importing.budget import MOVING_JOINTS
from cnp_planner.world.importing.options import by_joint
from cnp_planner.world.importing.tree import Joint, Tree

FARTHEST = 4 * np.pi  # radians that the planner takes as a limit, give or take
FARTHEST_SLIDE = 8.0  # metres


def planned_joints(tree: Tree, tools: Sequence[str], options: Mapping[str, Any]) -> list[Joint]:
    """Those of the first tool from the root, then what each further tool adds. Their position limits are set."""
    chains = {tool: _chain_to(tree, tool) for tool in tools}
    planned = list(dict.fromkeys(joint for chain in chains.values() for joint in chain))
    mimics.resolve_mimics(tree)
    mimics.drive_from_planned(tree, planned)
    planned = [joint for joint in planned if joint.moves]
    for key in ("lower", "upper"):
        for name, value in by_joint(options, key, [joint.name for joint in planned]).items():
            setattr(tree.joints[name], key, value)
    for driver in [joint for joint in planned if not joint.mimic]:
        _set_range(tree, driver, planned)
    for tool, chain in chains.items():
        if not any(joint.moves for joint in chain):
            raise ValueError(f"no joint can move the tool {tool!r}; give their ranges as lower and upper")
    planned = [joint for joint in planned if joint.moves]
    _check_count(tree, planned)
    return planned


def tool_link(tree: Tree, tool: str) -> str:
    """A tool is named by a link, or by the joint that carries one."""
    return tree.joints[tool].child if tool in tree.joints and tool not in tree.links else tool


def _chain_to(tree: Tree, tool: str) -> list[Joint]:
    link = tool_link(tree, tool)
    chain = tree.movable_path(link) if link in tree.links else []
    if not chain:
        valid = ", ".join(filter(tree.movable_path, tree.links))
        raise ValueError(f"tool {tool!r} is not a frame that a joint moves; valid tools: {valid or 'none'}")
    return chain


def _check_count(tree: Tree, planned: list[Joint]) -> None:
    moving = {*planned, *(follower for joint in planned for follower in mimics.followers_of(tree, joint))}
    if len(moving) > MOVING_JOINTS:
        fault = f"{len(moving)} joints would move in a plan, counting mimics, and at most {MOVING_JOINTS} may"
        raise ValueError(f"{fault}; name fewer or earlier frames as tool, or fix some joints")


def _set_range(tree: Tree, driver: Joint, planned: list[Joint]) -> None:
    """Narrow a driver's range and its planned followers' until they agree."""
    followers = [joint for joint in mimics.followers_of(tree, driver) if joint in planned]
    group = [driver, *followers]
    stated = mimics.overlap([(driver.lower, driver.upper), *_ranges_for_driver(followers)])
    lower, upper = np.where(np.isnan(stated), (-np.pi, np.pi), stated).tolist()
    if driver.kind == "prismatic":
        _check_slide(driver, *stated)
    elif followers or np.isfinite([lower, upper]).any() or _has_geared_linkage(tree, driver):
        steepest = max([1.0, *(abs(joint.mimic.multiplier) for joint in followers if joint.mimic)])
        lower = max(lower, -FARTHEST / steepest)
        upper = min(upper, FARTHEST / steepest)
    if lower > upper or lower == upper == np.inf or lower == upper == -np.inf:
        names = " and ".join(repr(joint.name) for joint in group)
        raise ValueError(f"no position is within the limits of {names}; give a range as lower and upper")
    driver.lower, driver.upper = lower, upper
    if lower == upper:
        tree.note([joint.name for joint in group], "Locked, as the lower and upper limits are equal")
        mimics.hold(tree, driver, lower)
        return
    for joint in group:
        if joint.mimic:
            joint.lower, joint.upper = mimics.followed_range(joint.mimic, driver)
        if joint.kind != "prismatic":
            joint.kind = "revolute" if np.isfinite(lower) else "continuous"
        for key, before, after in zip(("lower", "upper"), stated, (lower, upper), strict=True):
            if before != after:
                tree.assumed.setdefault(key, []).append(joint.name)


def _ranges_for_driver(followers: list[Joint]) -> list[tuple[float, float]]:
    """The positions of their driver that keep each within its own range."""
    ranges = []
    for joint in followers:
        if joint.mimic and joint.lower != joint.upper:
            ends = [(limit - joint.mimic.offset) / joint.mimic.multiplier for limit in (joint.lower, joint.upper)]
            ranges.append((min(ends), max(ends)))
    return ranges


def _has_geared_linkage(tree: Tree, driver: Joint) -> bool:
    """Whether a whole turn leaves a follower at another angle, so that the driver cannot count as continuous."""
    followers = mimics.followers_of(tree, driver)
    return any(joint.mimic and joint.kind != "prismatic" and joint.mimic.multiplier % 1 for joint in followers)


def _check_slide(joint: Joint, lower: float, upper: float) -> None:
    if not np.isfinite([lower, upper]).all():
        raise ValueError(f"joint {joint.name!r} is prismatic and has no range; give it as lower and upper")
    if max(-lower, upper) > FARTHEST_SLIDE:
        fault = f"joint {joint.name!r} slides from {lower:g} to {upper:g}, over {FARTHEST_SLIDE:g} m from 0"
        raise ValueError(f"{fault}; if that is in metres, give a shorter one as lower and upper")
