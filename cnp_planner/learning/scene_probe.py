"""Rough, quick tests of what a Panda can use in a generated scene. They only thin out waste: the planner decides."""

from math import hypot

import numpy as np

from cnp_planner.world.pose import Pose
from cnp_planner.world.scene import Scene

# Balls, as x, y, z and radius. The first two sets are in the base frame and lie about around what they stand for.
_COLUMN = ((0.0, 0.0, 0.21, 0.2), (0.0, 0.0, 0.36, 0.2))
_HOME = (
    (-0.13, 0.0, 0.48, 0.11), (-0.17, 0.0, 0.61, 0.12), (-0.05, 0.0, 0.68, 0.1), (0.08, 0.04, 0.7, 0.1),
    (0.21, 0.03, 0.7, 0.11), (0.31, 0.0, 0.68, 0.09), (0.31, 0.055, 0.55, 0.075), (0.31, -0.055, 0.55, 0.075),
)  # fmt: skip
_BODY = np.array(_COLUMN + _HOME)

# In the tool frame, and inside the hand and wrist, so that a tight grasp passes.
_HAND = np.array((
    (0.0, 0.049, -0.003, 0.008), (0.0, -0.049, -0.003, 0.008), (0.0, 0.053, -0.025, 0.011),
    (0.0, -0.053, -0.025, 0.011), (0.0, 0.08, -0.06, 0.021), (0.0, -0.08, -0.06, 0.021),
    (0.0, 0.035, -0.065, 0.026), (0.0, -0.035, -0.065, 0.026), (0.0, 0.0, -0.125, 0.044),
    (0.0, 0.0, -0.19, 0.05), (0.0, 0.0, -0.25, 0.045),
))  # fmt: skip
_HAND_POINTS = np.column_stack((_HAND[:, :3], np.ones(len(_HAND))))

_SHOULDER_HEIGHT = 0.333
_WRIST_BEHIND_TOOL = 0.21


def within_reach(target: Pose) -> bool:
    """Whether the wrist would be neither too far from the shoulder nor too near the base."""
    zx, zy, zz, px, py, pz = target.flat[6:]
    out = hypot(px - _WRIST_BEHIND_TOOL * zx, py - _WRIST_BEHIND_TOOL * zy)
    up = pz - _WRIST_BEHIND_TOOL * zz - _SHOULDER_HEIGHT
    return 0.27 < hypot(out, up) < 0.76 and (up > 0.0 or out > 0.2)


def in_the_way(scene: Scene, keep_home_free: bool) -> list[bool]:
    """For each obstacle, whether it enters the base column or, if that is kept free, the home pose."""
    balls = _BODY if keep_home_free else _BODY[: len(_COLUMN)]
    return ((distances(scene, balls[:, :3]) - balls[:, 3]).min(axis=1) < 0.0).tolist()


def with_room(scene: Scene, targets: list[Pose]) -> list[Pose]:
    """The targets at which the hand and wrist are not plainly inside an obstacle."""
    points = _HAND_POINTS @ np.array([target.flat for target in targets]).reshape(-1, 4, 3)
    nearest = distances(scene, points.reshape(-1, 3)).min(axis=0, initial=np.inf)
    free = (nearest.reshape(-1, len(_HAND)) > _HAND[:, 3]).all(axis=1)
    return [target for target, is_free in zip(targets, free.tolist(), strict=True) if is_free]


def distances(scene: Scene, points: np.ndarray) -> np.ndarray:
    """(obstacles, points): the distance between them, which is zero or less for a point inside."""
    solids = scene._layout.solids
    axes = solids[:, :9].reshape(-1, 3, 3).transpose(1, 0, 2)
    local = (axes.reshape(-1, 3) @ points.T).reshape(3, len(solids), len(points))
    local -= np.einsum("anc,nc->an", axes, solids[:, 9:12])[:, :, None]
    beyond = np.maximum(np.abs(local) - solids.T[12:15, :, None], 0.0)
    x2, y2, z2 = beyond * beyond
    radial = np.maximum(np.sqrt(x2 + y2) - solids[:, 15:16], 0.0)
    return np.sqrt(radial * radial + z2) - solids[:, 16:17]
