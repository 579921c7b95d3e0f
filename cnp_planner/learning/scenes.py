"""Random work cells for a Panda-sized arm at the origin, each with tool poses that a task would ask for."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, compress, cycle, islice
from math import pi, remainder
from random import Random

import numpy as np

from cnp_planner.learning import scene_furniture as furniture
from cnp_planner.learning import scene_held_out as held_out
from cnp_planner.learning import scene_scatter as scatter
from cnp_planner.learning.scene_probe import in_the_way, with_room, within_reach
from cnp_planner.learning.scene_site import LOOSE, Aim, Site
from cnp_planner.world.checks import refusal
from cnp_planner.world.pose import Pose
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import Box, Shape

Piece = Callable[[Site], Aim]

MIN_TARGETS, MAX_TARGETS = 3, 6

_GRAIN = 0.1  # metres; a cell of this size holds one target for each of up, level and down
_FURNITURE = (furniture.table, furniture.shelf, furniture.open_bin, furniture.cage, furniture.cubbies)
_TRAINING: dict[str, tuple[Piece, float]] = {
    "table": (furniture.table, 0.2),
    "shelf": (furniture.shelf, 0.28),
    "bin": (furniture.open_bin, 0.13),
    "cage": (furniture.cage, 0.17),
    "cubbies": (furniture.cubbies, 0.09),
    "clutter": (scatter.clutter, 0.07),
    "thin": (scatter.thin, 0.04),
    "empty": (scatter.empty, 0.02),
}
_UNSEEN: dict[str, Piece] = {"windows": held_out.windows, "poles": held_out.poles, "tunnel": held_out.tunnel}
_THRESHOLDS = list(accumulate(share for _, share in _TRAINING.values()))[:-1]


@dataclass(frozen=True)
class Layout:
    """A scene, and from 3 to 6 poses of the tool frame in it. Most of them are reachable and free, but not all."""

    family: str
    scene: Scene
    targets: list[Pose]


def generate(rng: np.random.Generator, family: str | None = None) -> Layout:
    """A layout of the named family, or of a training family drawn with weights that favour the hard ones."""
    if family is None:
        family = list(_TRAINING)[bisect(_THRESHOLDS, rng.random())]
    make = FAMILIES.get(family) or HELD_OUT.get(family)
    if make is None:
        raise refusal("family", family, f"one of {', '.join([*FAMILIES, *HELD_OUT])}")
    return make(rng)


def _layout(family: str, piece: Piece, rng: np.random.Generator) -> Layout:
    """Build until a scene is usable. The azimuth is drawn once, or retries would drive furniture from the front."""
    dice = Random(int(rng.integers(2**63)))
    azimuth = dice.uniform(-1.0, 1.0) * (pi / 2 if dice.random() < 0.55 else pi)
    keep_home_free = dice.random() < 0.9
    paired = piece in _FURNITURE and dice.random() < 0.15
    while True:
        sites = [Site(dice, azimuth)]
        aims = [piece(sites[0])]
        if paired:
            sites.append(Site(dice, remainder(azimuth + dice.uniform(0.5, 1.5) * pi, 2 * pi)))
            aims.append(dice.choice(_FURNITURE)(sites[1]))
        scene = _around_robot([shape for site in sites for shape in site.shapes] + _ground(dice), keep_home_free)
        if scene is not None and len(targets := _targets(scene, aims)) >= MIN_TARGETS:
            return Layout(family, scene, targets)


def _ground(dice: Random) -> list[Shape]:
    """Sometimes a table that the robot stands on, or a floor that its pedestal stands on."""
    kind = dice.random()
    if kind < 0.15:
        size = (dice.uniform(0.4, 1.8), dice.uniform(0.4, 1.8), 0.04)
        return [Box(size, pose=Pose((dice.uniform(-0.2, 0.3) * size[0], 0.0, -0.02)), name="mount")]
    if kind < 0.25:
        return [Box((4.0, 4.0, 0.04), pose=Pose((0.0, 0.0, -0.02 - dice.uniform(0.0, 0.6))), name="ground")]
    return []


def _around_robot(shapes: list[Shape], keep_home_free: bool) -> Scene | None:
    """The scene without the loose shapes that are in the robot's way, or None if others are."""
    scene = Scene(shapes)
    blocking = in_the_way(scene, keep_home_free)
    if not any(blocking):
        return scene
    if any(shape.name != LOOSE for shape in compress(shapes, blocking)):
        return None
    return Scene([shape for shape, blocks in zip(shapes, blocking, strict=True) if not blocks])


def _targets(scene: Scene, aims: list[Aim]) -> list[Pose]:
    """Reachable poses with room for the hand. Near repeats are left out, since they make trivial problems."""
    distinct: dict[tuple[int, ...], Pose] = {}
    for target in filter(within_reach, (aim() for aim in islice(cycle(aims), 3 * MAX_TARGETS))):
        _, _, climb, x, y, z = target.flat[6:]
        distinct.setdefault((round(x / _GRAIN), round(y / _GRAIN), round(z / _GRAIN), round(climb)), target)
        if len(distinct) == MAX_TARGETS + 3:
            break
    return with_room(scene, list(distinct.values()))[:MAX_TARGETS]


FAMILIES: dict[str, Callable[[np.random.Generator], Layout]] = {
    name: partial(_layout, name, piece) for name, (piece, _) in _TRAINING.items()
}
"""The families that training draws."""

HELD_OUT: dict[str, Callable[[np.random.Generator], Layout]] = {
    name: partial(_layout, name, piece) for name, piece in _UNSEEN.items()
}
"""Families that are drawn only by name."""
