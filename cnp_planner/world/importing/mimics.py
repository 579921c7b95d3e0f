"""Joints that follow another."""

import numpy as np

from cnp_planner.world.description import Mimic
from cnp_planner.world.importing.tree import Joint, Tree


def resolve_mimics(tree: Tree) -> None:
    """Give each mimic a driver that moves and is no mimic."""
    for joint in tree.joints.values():
        for _ in tree.joints:
            if not (mimic := joint.mimic):
                break
            if not (driver := tree.joints.get(mimic.driver)):
                raise ValueError(f"joint {joint.name!r} mimics {mimic.driver!r}, which does not exist")
            if not (further := driver.mimic):
                break
            joint.mimic = _through(mimic, further)
        else:
            raise ValueError(f"joint {joint.name!r} is in a loop of mimics")
    for joint in tree.joints.values():
        if joint.mimic and not (joint.mimic.multiplier and tree.joints[joint.mimic.driver].moves):
            joint.hold(joint.mimic.offset)


def drive_from_planned(tree: Tree, planned: list[Joint]) -> None:
    """Where a planned joint follows one that is not, such as a crank, let it drive and the other follow."""
    for joint in planned:
        if (mimic := joint.mimic) and (driver := tree.joints[mimic.driver]) not in planned:
            back = Mimic(driver.name, joint.name, 1 / mimic.multiplier, -mimic.offset / mimic.multiplier)
            joint.lower, joint.upper = overlap([(joint.lower, joint.upper), followed_range(mimic, driver)])
            for rate in ("velocity", "acceleration", "jerk"):
                driven = abs(mimic.multiplier) * getattr(driver, rate)
                setattr(joint, rate, float(np.fmin(getattr(joint, rate), driven)))
            for other in followers_of(tree, driver):
                other.mimic = other.mimic and _through(other.mimic, back)
            joint.mimic, driver.mimic = None, back


def hold(tree: Tree, driver: Joint, position: float) -> None:
    """Fix a joint there, and its followers where that puts them."""
    for joint in [*followers_of(tree, driver), driver]:
        joint.hold(joint.mimic.position(position) if joint.mimic else position)


def followers_of(tree: Tree, driver: Joint) -> list[Joint]:
    return [joint for joint in tree.joints.values() if joint.mimic and joint.mimic.driver == driver.name]


def followed_range(mimic: Mimic, driver: Joint) -> tuple[float, float]:
    ends = mimic.position(driver.lower), mimic.position(driver.upper)
    return min(ends), max(ends)


def overlap(ranges: list[tuple[float, float]]) -> tuple[float, float]:
    """NaN counts only where nothing else is known."""
    lowers, uppers = np.transpose(ranges)
    return float(np.fmax.reduce(lowers)), float(np.fmin.reduce(uppers))


def _through(mimic: Mimic, further: Mimic) -> Mimic:
    """The same joint as a mimic of its driver's driver."""
    return Mimic(mimic.joint, further.driver, mimic.multiplier * further.multiplier, mimic.position(further.offset))
