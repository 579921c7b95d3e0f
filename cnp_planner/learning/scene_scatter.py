"""Scenes without furniture: shapes scattered around the robot, or none. Their sites stay in the base frame."""

from math import atan2, cos, pi, sin

from cnp_planner.learning.scene_site import ALONG_X, HALF_OPENING, LOOSE, PALM, Aim, Point, Site
from cnp_planner.world.pose import Pose, unchecked_pose
from cnp_planner.world.shapes import Box, Capsule, Cylinder, Sphere


def empty(site: Site) -> Aim:
    """Nothing but poses."""
    return lambda: _free_pose(site, pi)


def clutter(site: Site) -> Aim:
    """Boxes, spheres, cylinders and capsules at any orientation, and a few bars to grasp."""
    uniform, dice = site.dice.uniform, site.dice
    spread, scale = uniform(0.9, pi), uniform(0.15, 0.4)
    for _ in range(dice.randint(4, 22)):
        pose, kind = site.at(_point(site, spread, 0.95), site.any_axes()), dice.randrange(4)
        a, b, c = uniform(0.03, scale), uniform(0.03, scale), uniform(0.03, scale)
        if kind == 0:
            site.shapes.append(Box((a, b, c), pose=pose, name=LOOSE))
        elif kind == 1:
            site.shapes.append(Sphere(a / 2, pose=pose, name=LOOSE))
        else:
            site.shapes.append((Cylinder if kind == 2 else Capsule)(a / 3, 1.5 * b, pose=pose, name=LOOSE))
    grasps = [_free_pose(site, spread) for _ in range(5)]
    for grasp in grasps:
        radius = HALF_OPENING - site.spare()
        pose = _in_hand(site, grasp, radius)
        site.shapes.append(dice.choice((Cylinder, Capsule))(radius, uniform(0.05, 0.3), pose=pose, name=LOOSE))
    return _grasps_then_free(site, grasps, spread)


def thin(site: Site) -> Aim:
    """Plates, wires and rods at any orientation, some of them between the fingers."""
    uniform, dice = site.dice.uniform, site.dice
    spread = uniform(0.9, pi)
    for _ in range(dice.randint(3, 14)):
        centre, axes, kind = _point(site, spread, 0.9), site.any_axes(), dice.random()
        if kind < 0.4:
            site.box(LOOSE, (0.001, uniform(0.08, 0.5), uniform(0.08, 0.5)), centre, axes)
        else:
            site.rod(LOOSE, 0.0005 if kind < 0.75 else uniform(0.002, 0.012), uniform(0.3, 1.4), centre, axes)
    grasps = [_free_pose(site, spread) for _ in range(5)]
    for grasp in grasps:
        span = uniform(0.1, 0.5)
        if site.chance(0.5):
            width = uniform(0.05, 0.3)
            site.shapes.append(Box((width, 0.001, span), pose=_in_hand(site, grasp, width / 2), name=LOOSE))
        else:
            radius = uniform(0.0005, 0.006)
            site.shapes.append(Cylinder(radius, span, pose=_in_hand(site, grasp, radius), name=LOOSE))
    return _grasps_then_free(site, grasps, spread)


def _point(site: Site, spread: float, reach: float) -> Point:
    """A point up to `reach` from the shoulder, and up to `spread` radians from the site's azimuth."""
    uniform = site.dice.uniform
    azimuth, elevation, distance = site.azimuth + uniform(-spread, spread), uniform(-0.6, 1.0), uniform(0.38, reach)
    out = distance * cos(elevation)
    return out * cos(azimuth), out * sin(azimuth), 0.333 + distance * sin(elevation)


def _free_pose(site: Site, spread: float) -> Pose:
    x, y, _ = point = _point(site, spread, 0.85)
    kind = site.dice.random()
    if kind < 0.35:
        return site.reach_down(point)
    if kind < 0.6:
        return site.at(point, site.any_axes())
    triangular = site.dice.triangular
    return site.tool(point, atan2(y, x) + triangular(-1.2, 1.2), triangular(-0.8, 1.2), triangular(-pi / 2, pi / 2))


def _in_hand(site: Site, grasp: Pose, half_depth: float) -> Pose:
    """The pose of a part that runs across the fingers, just clear of the palm."""
    return grasp @ unchecked_pose((*ALONG_X, 0.0, 0.0, half_depth + site.spare() - PALM))


def _grasps_then_free(site: Site, grasps: list[Pose], spread: float) -> Aim:
    return lambda: grasps.pop() if grasps else _free_pose(site, spread)
