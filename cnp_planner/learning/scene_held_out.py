"""Pieces that training never draws, for measuring how a model copes with structures it has not seen."""

from math import cos, pi, sin, tan

from cnp_planner.learning.scene_site import ALONG_X, LOOSE, PALM, Aim, Site
from cnp_planner.world.pose import Pose


def windows(site: Site) -> Aim:
    """A wall with a row of windows to reach through."""
    uniform, dice = site.dice.uniform, site.dice
    count, thickness, pier = dice.randint(1, 3), uniform(0.01, 0.1), uniform(0.05, 0.2)
    width, tall = uniform(0.26, 0.42), uniform(0.22, 0.4)
    site.stand(uniform(0.36, 0.62), 0.0)
    openings = [((k - (count - 1) / 2) * (width + pier), uniform(0.25, 0.7)) for k in range(count)]
    edge = -1.1
    for y, z in openings:
        site.slab("pier", 0.0, thickness, edge, y - width / 2, -0.3, 1.4)
        edge = y + width / 2
        site.slab("sill", 0.0, thickness, edge - width, edge, -0.3, z - tall / 2)
        site.slab("lintel", 0.0, thickness, edge - width, edge, z + tall / 2, 1.4)
    site.slab("pier", 0.0, thickness, edge, 1.1, -0.3, 1.4)
    items = [
        site.item(thickness + uniform(0.07, 0.3), y + uniform(-0.03, 0.03), z - uniform(0.07, 0.11))
        for y, z in openings
    ]

    def aim() -> Pose:
        if site.chance(0.5):
            return site.side_grasp(dice.choice(items), 0.3)
        y, z = dice.choice(openings)
        return site.reach_in((uniform(0.05, 0.3), y + uniform(-0.05, 0.05), z + uniform(-0.05, 0.05)))

    return aim


def poles(site: Site) -> Aim:
    """A forest of tall poles around the robot, to grasp and to reach between."""
    uniform, dice = site.dice.uniform, site.dice
    spread = uniform(1.2, pi)
    stems = []
    for _ in range(dice.randint(8, 22)):
        azimuth, distance = site.azimuth + uniform(-spread, spread), uniform(0.35, 0.95)
        x, y, radius, top = distance * cos(azimuth), distance * sin(azimuth), uniform(0.01, 0.035), uniform(0.6, 1.4)
        site.rod(LOOSE, radius, top + 0.2, (x, y, top / 2 - 0.1))
        stems.append((x, y, radius, top, azimuth))

    def aim() -> Pose:
        x, y, radius, top, azimuth = dice.choice(stems)
        point = (x, y, uniform(0.1, min(top, 0.9)))
        return site.tool(point, azimuth + dice.triangular(-1.0, 1.0), 0.0, back=radius + site.spare() - PALM)

    return aim


def tunnel(site: Site) -> Aim:
    """A machine's many-sided bore, level or sloping down, with a bar in a chuck at its far end."""
    uniform, dice = site.dice.uniform, site.dice
    sides, bore, depth, wall = dice.randint(6, 10), uniform(0.15, 0.27), uniform(0.28, 0.55), uniform(0.01, 0.06)
    slope = uniform(0.0, 0.8) if site.chance(0.5) else 0.0
    site.stand(uniform(0.36, 0.6), uniform(0.3, 0.7) - 0.15 * slope, -slope)
    for side in range(sides):
        c, s = cos(2 * pi * side / sides), sin(2 * pi * side / sides)
        size = (depth, 2 * (bore + wall) * tan(pi / sides), wall)
        centre = (depth / 2, -s * (bore + wall / 2), c * (bore + wall / 2))
        site.box("housing", size, centre, (1.0, 0.0, 0.0, 0.0, c, s, 0.0, -s, c))
    stock = uniform(0.05, 0.12)
    site.rod("end plate", bore + wall, wall, (depth + wall / 2, 0.0, 0.0), ALONG_X)
    site.rod("chuck", uniform(0.06, 0.11), 0.06, (depth - 0.03, 0.0, 0.0), ALONG_X)
    site.rod("stock", uniform(0.015, 0.035), stock, (depth - 0.06 - stock / 2, 0.0, 0.0), ALONG_X)
    tip, play = depth - 0.06 - stock, bore - 0.12

    def aim() -> Pose:
        if site.chance(0.6):
            return site.tool((tip, 0.0, 0.0), 0.0, 0.0, uniform(-pi / 2, pi / 2), back=site.spare() - PALM)
        return site.reach_in((uniform(0.03, tip), uniform(-play, play), uniform(-play, play)))

    return aim
