"""The flow's samples: the leading principal components of detours, weighted by how far a joint moves the arm."""

from typing import NamedTuple

import numpy as np

from cnp_planner.planning.packing import packed
from cnp_planner.world.robot import Robot

SPREAD = 1.5  # The samples' root mean square.


class Coding(NamedTuple):
    encoder: np.ndarray  # (joints * POINTS, size)
    decoder: np.ndarray  # (size, joints * POINTS)

    def encode(self, detours: np.ndarray) -> np.ndarray:
        return detours.reshape(len(detours), -1).astype(np.float32) @ self.encoder


def fit_coding(robot: Robot, detours: np.ndarray, size: int) -> Coding:
    _, joints, points = detours.shape
    reach = packed(robot, robot.fingers).robots["reach"][0, joints, :joints]
    weights = np.repeat(np.sqrt(reach + 0.01), points)
    rows = detours.reshape(len(detours), -1) * weights.astype(float)
    variances, directions = np.linalg.eigh(rows.T @ rows / len(rows))
    variances, directions = variances[::-1][:size].clip(1e-8), directions[:, ::-1][:, :size]
    directions = directions * np.sign(directions.T @ np.arange(len(directions)))  # The same signs with any BLAS.
    # Half way to white: the fine detail near the goal counts for something, and the large swings still for more.
    scales = variances**-0.25
    scales *= SPREAD / np.sqrt(np.mean(variances * scales**2))
    encoder, decoder = weights[:, None] * directions * scales, (directions / scales / weights[:, None]).T
    return Coding(encoder.astype(np.float32), decoder.astype(np.float32))
