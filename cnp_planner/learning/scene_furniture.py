"""Furniture to train on. Each function builds one piece on a site, and returns a way to draw its targets."""

from math import cos, pi, sin

from cnp_planner.learning.scene_site import ALONG_X, ALONG_Y, LOOSE, UPRIGHT, Aim, Item, Point, Site, turned
from cnp_planner.world.pose import Pose

_WORKING_HEIGHTS = (-0.3, 1.05)  # boards outside this range, in the base frame, are left empty


def table(site: Site) -> Aim:
    """A top, often on legs, with items, upright boards and tall clutter on it, and room to reach beneath."""
    uniform, dice = site.dice.uniform, site.dice
    height, depth, half = dice.triangular(-0.25, 0.8, 0.2), uniform(0.4, 1.2), uniform(0.3, 1.0)
    thickness, middle = uniform(0.015, 0.06), uniform(-0.5, 0.5) * half
    left, right = middle + half, middle - half
    site.stand(uniform(0.24, 0.7), height)
    site.slab("table top", 0.0, depth, right, left, -thickness, 0.0)
    if site.chance(0.7):
        leg, inset, drop = uniform(0.03, 0.07), uniform(0.035, 0.1), uniform(0.6, 0.9)
        for x in (inset, depth - inset):
            for y in (right + inset, left - inset):
                site.box("leg", (leg, leg, drop), (x, y, -thickness - drop / 2))

    def spot(reach: float) -> tuple[float, float]:
        return uniform(0.04, min(depth - 0.04, reach)), uniform(max(right + 0.04, -0.6), min(left - 0.04, 0.6))

    items = [site.item(*spot(0.45), 0.0) for _ in range(dice.randint(2, 6))]
    for _ in range(dice.randint(0, 7)):
        tall, kind = uniform(0.1, 0.45), dice.random()
        centre = (*spot(0.75), tall / 2)
        if kind < 0.25:
            site.rod(LOOSE, uniform(0.015, 0.07), tall, centre)
        else:
            thick = uniform(0.005, 0.03) if kind < 0.65 else uniform(0.04, 0.25)
            yaw = uniform(-pi, pi) if site.chance(0.5) else dice.choice((0.0, pi / 2))
            site.box(LOOSE, (thick, uniform(0.08, 0.35), tall), centre, turned(yaw))
    beneath = 0.3 if height > 0.2 else 0.0

    def aim() -> Pose:
        if site.chance(beneath):
            return site.reach_in((*spot(0.45), -thickness - uniform(0.06, min(height, 0.45))))
        if site.chance(0.12):
            return site.reach_down((*spot(0.45), uniform(0.015, 0.3)))
        item = dice.choice(items)
        return site.side_grasp(item, 1.2) if site.chance(0.6) else site.top_grasp(item)

    return aim


def shelf(site: Site) -> Aim:
    """One to five boards with rows of items, with or without sides, a back and dividers."""
    uniform, dice = site.dice.uniform, site.dice
    boards, pitch, wall = dice.randint(1, 5), dice.triangular(0.2, 0.55, 0.3), uniform(0.012, 0.05)
    depth, half = dice.triangular(0.18, 1.0, 0.3), uniform(0.18, 0.7)
    lowest = uniform(0.0, 0.75) - dice.randrange(max(1, boards - 1)) * pitch
    top = max(1, boards - 1) * pitch
    site.stand(dice.triangular(0.26, 0.85, 0.5), lowest)
    for board in range(boards):
        site.slab("board", 0.0, depth, -half, half, board * pitch - wall, board * pitch)
    foot = -wall - (uniform(0.0, 0.6) if site.chance(0.4) else 0.0)
    sides = dice.random()
    for y in (-half - wall / 2, half + wall / 2):
        if sides < 0.6:
            site.slab("side", 0.0, depth, y - wall / 2, y + wall / 2, foot, top)
        elif sides < 0.8:
            for x in (wall / 2, depth - wall / 2):
                site.box("post", (wall, wall, top - foot), (x, y, (top + foot) / 2))
    if site.chance(0.6):
        site.slab("back", depth, depth + wall, -half, half, foot, top)
    if half > 0.3 and site.chance(0.3):
        for _ in range(dice.randint(1, 2)):
            y = uniform(0.25 - half, half - 0.25)
            site.slab("divider", 0.0, depth, y - wall / 2, y + wall / 2, 0.0, top)

    stocked = boards if boards == 1 or site.chance(0.25) else boards - 1
    levels = [k * pitch for k in range(stocked) if _WORKING_HEIGHTS[0] < lowest + k * pitch < _WORKING_HEIGHTS[1]]
    reach, span, boxes = min(depth - 0.05, 0.55), half - 0.1, dice.choice((0.0, 0.3, 0.7))
    items: list[Item] = []
    for z in levels:
        for _ in range(dice.randint(1, 3 if len(levels) < 3 else 2)):
            x = dice.triangular(0.04, reach, 0.08)
            for _ in range(dice.randint(1, 3 if half > 0.35 else 1)):
                items.append(site.item(x, uniform(-span, span), z, pitch - wall, boxes))

    def aim() -> Pose:
        if site.chance(0.88):
            return site.side_grasp(dice.choice(items), 0.6)
        z = dice.choice(levels) + uniform(0.06, pitch - wall - 0.06)
        return site.reach_in((uniform(-0.05, reach), uniform(-span, span), z))

    return aim


def open_bin(site: Site) -> Aim:
    """An open box with low or tall walls, sometimes tilted towards the robot or under a raised lid."""
    uniform, dice = site.dice.uniform, site.dice
    depth, half, wall = uniform(0.26, 0.8), uniform(0.14, 0.42), uniform(0.004, 0.045)
    tall = uniform(0.06, 0.25) if site.chance(0.4) else uniform(0.25, 0.3 + 0.5 * min(depth, 2 * half))
    front = tall * uniform(0.4, 0.9) if site.chance(0.25) else tall
    tilt = uniform(0.1, 0.8) if site.chance(0.25) else 0.0
    site.stand(uniform(0.23, 0.52) + front * sin(tilt), uniform(-0.35, 0.55 - 0.8 * tall), tilt)
    site.slab("bottom", -wall, depth + wall, -half - wall, half + wall, -wall, 0.0)
    site.slab("front", -wall, 0.0, -half, half, 0.0, front)
    _walls(site, depth, half, tall, wall)
    if site.chance(0.35):
        angle = uniform(0.7, 1.9)
        c, s = cos(angle), sin(angle)
        centre = (depth - c * depth / 2, 0.0, tall + s * depth / 2)
        site.box("lid", (depth, 2 * half, wall), centre, (c, 0.0, -s, 0.0, 1.0, 0.0, s, 0.0, c))

    def spot() -> tuple[float, float]:
        return uniform(0.08, min(depth - 0.08, 0.5)), uniform(0.08 - half, half - 0.08)

    items = [site.item(*spot(), 0.0) for _ in range(dice.randint(2, 6))]

    def aim() -> Pose:
        if site.chance(0.2):
            return site.reach_down((*spot(), uniform(0.015, tall + 0.05)))
        item = dice.choice(items)
        return site.side_grasp(item, 1.0) if front < item.height and site.chance(0.3) else site.top_grasp(item)

    return aim


def cage(site: Site) -> Aim:
    """A floor, a roof and walls, solid or of bars, entered between the bars across its front."""
    uniform, dice = site.dice.uniform, site.dice
    depth, half, tall, wall = uniform(0.4, 0.85), uniform(0.24, 0.48), uniform(0.45, 0.9), uniform(0.012, 0.05)
    site.stand(uniform(0.27, 0.6), uniform(-0.1, 0.5))
    site.slab("floor", 0.0, depth, -half, half, -wall, 0.0)
    square = site.chance(0.6)

    def bar(length: float, centre: Point, axes: tuple[float, ...]) -> None:
        if square:
            site.box("bar", (wall, wall, length), centre, axes)
        else:
            site.rod("bar", wall / 2, length, centre, axes)

    if site.chance(0.75):
        _walls(site, depth, half, tall, wall)
    else:
        for x in (0.0, depth / 2, depth):
            for y in (-half, half):
                bar(tall, (x, y, tall / 2), UPRIGHT)
    if site.chance(0.75):
        site.slab("roof", 0.0, depth, -half, half, tall, tall + wall)
    else:
        for y in (-half, -half / 3, half / 3, half):
            bar(depth, (depth / 2, y, tall), ALONG_X)
    gap = uniform(0.2, 0.42) + wall
    if site.chance(0.7):
        for z in _spaced(uniform(0.04, gap), tall, gap):
            bar(2 * half, (0.0, 0.0, z), ALONG_Y)
    else:
        for y in _spaced(uniform(0.04, gap) - half, half, gap):
            bar(tall, (0.0, y, tall / 2), UPRIGHT)

    def spot() -> tuple[float, float]:
        return uniform(0.13, min(depth - 0.1, 0.45)), dice.triangular(0.1 - half, half - 0.1)

    items = [site.item(*spot(), 0.0, tall - 0.3, boxes=0.5) for _ in range(dice.randint(2, 4))]

    def aim() -> Pose:
        if site.chance(0.2):
            return site.reach_in((*spot(), uniform(0.06, tall - 0.1)))
        item = dice.choice(items)
        return site.top_grasp(item) if site.chance(0.55) else site.side_grasp(item, 0.6)

    return aim


def cubbies(site: Site) -> Aim:
    """A grid of compartments a little larger than the hand."""
    uniform, dice = site.dice.uniform, site.dice
    rows, columns, wall = dice.randint(1, 3), dice.randint(2, 4), uniform(0.008, 0.03)
    width, tall, depth = uniform(0.26, 0.45), uniform(0.19, 0.4), uniform(0.18, 0.5)
    half, top = columns * width / 2, rows * tall
    site.stand(uniform(0.38, 0.75), uniform(0.15, 0.7) - top / 2)
    for row in range(rows + 1):
        site.slab("board", 0.0, depth, -half, half, row * tall - wall, row * tall)
    for column in range(columns + 1):
        site.box("divider", (depth, wall, top), (depth / 2, column * width - half, top / 2))
    if site.chance(0.8):
        site.slab("back", depth, depth + wall, -half, half, 0.0, top)
    cells = [((column + 0.5) * width - half, row * tall) for row in range(rows) for column in range(columns)]
    reach, play = min(depth - 0.05, 0.35), (width - wall) / 2 - 0.11
    items = [
        site.item(uniform(0.04, reach), y + uniform(-play, play), z, tall - wall, boxes=0.2)
        for y, z in dice.sample(cells, min(len(cells), dice.randint(3, 8)))
    ]

    def aim() -> Pose:
        if site.chance(0.8):
            return site.side_grasp(dice.choice(items), 0.35)
        y, z = dice.choice(cells)
        return site.reach_in((uniform(0.0, reach), y + uniform(-play, play), z + uniform(0.35, 0.6) * tall))

    return aim


def _walls(site: Site, depth: float, half: float, tall: float, wall: float) -> None:
    site.slab("back", depth, depth + wall, -half, half, 0.0, tall)
    for side in (-1, 1):
        site.slab("side", -wall, depth + wall, side * half, side * (half + wall), 0.0, tall)


def _spaced(first: float, end: float, step: float) -> list[float]:
    return [first + k * step for k in range(int((end - first) / step) + 1)]
