"""Finding an arm's shoulder, elbow and wrist from its joints' axes. `kernels.ik.branches` says what each measures."""

import math
from typing import NamedTuple

import numpy as np
import pinocchio as pin

SHORTEST_LIMB = 0.02  # Metres from an elbow's axis, to the shoulder and to the wrist.
PARALLEL = 0.02  # The sine of the angle between two axes, which calibration may have tilted.
FULL_POSE = 6  # The joints that a pose takes up.


class Axis(NamedTuple):
    """A revolute joint's frame with every joint at zero. It turns about its z axis."""

    joint: int
    frame: pin.SE3

    @property
    def direction(self) -> np.ndarray:
        return self.frame.rotation[:, 2]

    def offset(self, point: np.ndarray) -> np.ndarray:
        """To a point, from the nearest place on the axis."""
        away = point - self.frame.translation
        return away - self.direction * (away @ self.direction)

    def is_parallel(self, other: "Axis") -> bool:
        return bool(np.linalg.norm(np.cross(self.direction, other.direction)) < PARALLEL)

    def nearest_to(self, other: "Axis | None") -> np.ndarray:
        """The point on this axis that is nearest another, or its origin if any point is."""
        origin = self.frame.translation
        if other is None or self.is_parallel(other):
            return origin
        across = other.offset(other.frame.translation + self.direction)
        return origin - self.direction * (other.offset(origin) @ across) / (across @ across)

    def angle(self, start: np.ndarray, end: np.ndarray) -> float:
        """The turn about the axis from one direction across it to another."""
        return math.atan2(np.cross(start, end) @ self.direction, start @ end)


class Fold(NamedTuple):
    """As the kernels' `Fold`."""

    joint: int
    angle: float = 0.0
    ahead: tuple[float, ...] = (0.0, 0.0, 0.0)
    wrist_frame: int = 0
    wrist: tuple[float, ...] = (0.0, 0.0, 0.0)


def find_folds(axes: list[Axis], tool: np.ndarray) -> list[Fold]:
    """Those that an arm with these revolute joints has, given where its tool is at zero.

    With more than six, an arm can take its shoulder or wrist over without a singularity, so only the elbow counts.
    """
    limbs = {index: _limbs(axes, index, tool) for index in range(1, len(axes))}
    lengths = {index: min(map(float, np.linalg.norm(pair, axis=1))) for index, pair in limbs.items()}
    if max(lengths.values(), default=0.0) < SHORTEST_LIMB:
        return _wrist(axes)
    elbow = max(lengths, key=lengths.__getitem__)
    upper_arm, forearm = limbs[elbow]
    folds = [Fold(axes[elbow].joint, axes[elbow].angle(forearm, upper_arm))]
    if len(axes) > FULL_POSE:
        return folds
    return folds + _wrist(axes[elbow + 1 :]) + (_shoulder(axes, tool) if elbow == 2 else [])


def _limbs(axes: list[Axis], index: int, tool: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From an axis to the pivot before it and to the pivot after it."""
    before = axes[index - 1].nearest_to(axes[index - 2] if index > 1 else None)
    after = _pivot(axes[index + 1 :], tool)
    return axes[index].offset(before), axes[index].offset(after)


def _pivot(axes: list[Axis], tool: np.ndarray) -> np.ndarray:
    """Where the first of these axes meets the next, or passes the tool."""
    if len(axes) == 1:
        return tool - axes[0].offset(tool)
    return axes[0].nearest_to(axes[1]) if axes else tool


def _wrist(axes: list[Axis]) -> list[Fold]:
    """Its branches meet where the first and the last of three axes are parallel."""
    if len(axes) != 3 or axes[1].is_parallel(axes[0]) or axes[1].is_parallel(axes[2]):
        return []
    first, middle, last = axes
    across = (middle.offset(middle.frame.translation + axis.direction) for axis in (last, first))
    return [Fold(middle.joint, middle.angle(*across))]


def _shoulder(axes: list[Axis], tool: np.ndarray) -> list[Fold]:
    """Its branches meet where the wrist passes over the first axis."""
    turret, shoulder = axes[:2]
    if turret.is_parallel(shoulder):
        return []
    ahead = np.cross(turret.direction, shoulder.direction)
    ahead = turret.frame.rotation.T @ ahead / np.linalg.norm(ahead)
    carrier = min(len(axes) - 1, 4 if len(axes) == FULL_POSE else 3)
    wrist = _pivot(axes[carrier:], tool) if carrier > 2 else tool
    return [Fold(turret.joint, 0.0, tuple(ahead), axes[carrier].joint + 1, tuple(axes[carrier].frame.actInv(wrist)))]
