"""The Panda as Franka describes it: the files in example-robot-data, and the limits that a URDF cannot hold."""

from importlib.metadata import distribution
from pathlib import Path

import numpy as np

PACKAGES = Path(str(distribution("example-robot-data").locate_file("cmeel.prefix/share")))
_FOLDER = PACKAGES / "example-robot-data" / "robots" / "panda_description"
URDF, SRDF = _FOLDER / "urdf" / "panda.urdf", _FOLDER / "srdf" / "panda.srdf"
CAPSULES_URDF = _FOLDER / "urdf" / "panda_collision.urdf"  # What the controller checks for self-collision.
TOOL = "panda_hand_tcp"
CYCLE = 0.001  # Seconds between two commands to the controller.

LOWER = np.array([-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973])
UPPER = np.array([2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973])
VELOCITY = np.array([2.175] * 4 + [2.61] * 3)
ACCELERATION = np.array([15.0, 7.5, 10.0, 12.5, 15.0, 20.0, 20.0])
TORQUE = np.array([87.0] * 4 + [12.0] * 3)
JERK = np.array([7500.0, 3750.0, 5000.0, 6250.0, 7500.0, 10000.0, 10000.0])
