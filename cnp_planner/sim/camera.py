"""A viewpoint on the simulation."""

import math
from dataclasses import dataclass

import numpy as np

from cnp_planner.sim.client import pybullet

NEAR, FAR = 0.05, 20.0  # Metres from the eye, between which things are drawn.

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Camera:
    """A pinhole at `eye` that looks at `target`, in the base frame, with the z axis up in the picture."""

    eye: Point = (1.3, -1.5, 1.2)
    target: Point = (0.2, 0.0, 0.4)
    width: int = 640
    height: int = 480
    fov_degrees: float = 40.0  # From the picture's top to its bottom.

    @property
    def view(self) -> tuple[float, ...]:
        """OpenGL's view matrix, column by column."""
        return pybullet.computeViewMatrix(self.eye, self.target, (0.0, 0.0, 1.0))

    @property
    def light(self) -> Point:
        """The direction of a light above the eye."""
        x, y, z = (eye - target for eye, target in zip(self.eye, self.target, strict=True))
        return x, y, z + 0.7 * math.hypot(x, y, z)

    @property
    def projection(self) -> tuple[float, ...]:
        """OpenGL's projection matrix, column by column."""
        return pybullet.computeProjectionMatrixFOV(self.fov_degrees, self.width / self.height, NEAR, FAR)

    def unproject(self, depth: np.ndarray) -> np.ndarray:
        """The base-frame point of each pixel of OpenGL's (height, width) depth buffer, or NaN where it is empty."""
        rows, columns = np.indices(depth.shape)
        x, y = columns / self.width, 1 - (rows + 1) / self.height  # pybullet samples a pixel's lower left corner.
        clip = 2 * np.stack([x, y, depth, np.ones(depth.shape)], axis=-1) - 1
        points = clip @ np.linalg.inv(np.reshape(self.view, (4, 4)) @ np.reshape(self.projection, (4, 4)))
        return np.where(depth[..., None] < 1 - 1e-6, points[..., :3] / points[..., 3:], np.nan)
