"""Franka's arms as it describes them: the Panda's files in example-robot-data, and what a URDF cannot hold."""

from importlib.metadata import distribution
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pinocchio as pin

PACKAGES = Path(str(distribution("example-robot-data").locate_file("cmeel.prefix/share")))
_FOLDER = PACKAGES / "example-robot-data" / "robots" / "panda_description"
URDF, SRDF = _FOLDER / "urdf" / "panda.urdf", _FOLDER / "srdf" / "panda.srdf"
TOOL = "panda_hand_tcp"
CYCLE = 0.001  # Seconds between two commands to the controller.

LOWER = np.array([-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973])
UPPER = np.array([2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973])
VELOCITY = np.array([2.175] * 4 + [2.61] * 3)
ACCELERATION = np.array([15.0, 7.5, 10.0, 12.5, 15.0, 20.0, 20.0])
TORQUE = np.array([87.0] * 4 + [12.0] * 3)
TORQUE_RATE = 1000.0  # Nm/s, on each joint of either arm.
JERK = np.array([7500.0, 3750.0, 5000.0, 6250.0, 7500.0, 10000.0, 10000.0])

# For systems from 5.9 on, and before: rows of the lower and upper ends, a and b. At a distance d from an end, the
# speed towards it is at most sqrt(2 a d) - b.
FR3_RAMPS = np.array([
    [
        [-2.9007, -1.8361, -2.9007, -3.0770, -2.8763, 0.4398, -3.0508],
        [2.9007, 1.8361, 2.9007, -0.1169, 2.8763, 4.6216, 3.0508],
        [6, 2.585, 3.5, 4, 17, 5.5, 17],
        [0.6599, 0.2517, 0.2, 0.3533, 0.5757, 0.4878, 0.4628],
    ],
    [
        [-2.7501, -1.7918, -2.9065, -3.0481, -2.8101, 0.54092, -3.0196],
        [2.7501, 1.7918, 2.9065, -0.1458, 2.8101, 4.5205, 3.0196],
        np.array([12, 5.17, 7, 8, 34, 11, 34]) / 2,
        [0.3, 0.2, 0.2, 0.3, 0.35, 0.35, 0.35],
    ],
])  # fmt: skip


class Capsule(NamedTuple):
    """One that the controller watches for self-collision. The radius includes its safety distance of 30 mm."""

    link: str  # Without the arm's prefix.
    centre: tuple[float, float, float]
    direction: str
    radius: float
    length: float
    yaw: float = 0.0  # Of the frame that the centre and the direction are in.

    @property
    def pose(self) -> pin.SE3:
        """In the link's frame, with z along the capsule."""
        rpy = {"x": (0, np.pi / 2, 0), "y": (-np.pi / 2, 0, 0), "z": (0, 0, 0)}[self.direction]
        frame = pin.SE3(pin.rpy.rpyToMatrix(0, 0, self.yaw), np.zeros(3))
        return frame * pin.SE3(pin.rpy.rpyToMatrix(*rpy), np.array(self.centre, float))


CAPSULES = (  # From franka_description, where both arms have the same.
    Capsule("link0", (-0.075, 0, 0.06), "x", 0.09, 0.03),
    Capsule("link1", (0, 0, -0.1915), "z", 0.09, 0.283),
    Capsule("link2", (0, 0, 0), "z", 0.09, 0.12),
    Capsule("link3", (0, 0, -0.145), "z", 0.09, 0.15),
    Capsule("link5", (0, 0, -0.26), "z", 0.09, 0.1),
    Capsule("link5", (0, 0.08, -0.13), "z", 0.055, 0.14),
    Capsule("link6", (0, 0, -0.03), "z", 0.08, 0.08),
    Capsule("link7", (0, 0, 0.01), "z", 0.07, 0.14, yaw=np.pi / 4),
    Capsule("link7", (0.06, 0, 0.082), "x", 0.06, 0.01, yaw=np.pi / 4),
    Capsule("hand", (0, 0, 0.04), "y", 0.07, 0.1),
    Capsule("hand", (0, 0, 0.1), "y", 0.05, 0.1),
)
CAPSULE_PAIRS = (*product((0, 1, 2), range(4, 11)), *product((3,), range(7, 11)))
