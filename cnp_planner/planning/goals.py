"""Goals other than a pose, and any goal as a row for the kernels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cnp_planner.kernels.records import GOAL_KIND, JOINT_GOAL, POSE_GOAL, POSITION_GOAL
from cnp_planner.world.pose import Pose

GOAL_METRES, GOAL_RADIANS = 1e-4, 5e-4


@dataclass(frozen=True, eq=False)
class JointGoal:
    """A goal configuration, in any form that a start may have. The fingers stay where the start has them."""

    q: ArrayLike | Mapping[str, float]


@dataclass(frozen=True, eq=False)
class PositionGoal:
    """A place for the tool, which may be turned any way there."""

    position: ArrayLike


def pose_row(pose: Pose) -> tuple[float, ...]:
    return (*pose.flat, POSE_GOAL)


def position_row(position: Sequence[float]) -> tuple[float, ...]:
    return (*Pose(position).flat, POSITION_GOAL)


def joint_row(q: np.ndarray) -> tuple[float, ...]:
    return (*q.tolist(), *[0.0] * (GOAL_KIND - len(q)), JOINT_GOAL)
