"""Recorded motions to train on: saved trajectories, and logs of joint positions."""

import math
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cnp_planner.formats.reading import reading
from cnp_planner.formats.trajectory_file import parse_trajectory
from cnp_planner.learning.joint_table import parse_joint_table
from cnp_planner.planning.ranges import continuous_joints
from cnp_planner.planning.trajectory import Trajectory
from cnp_planner.world.robot import Robot

LIMIT_TOLERANCE = 1e-3
STEP = 0.001  # Seconds between the samples of a saved trajectory.
MAX_STEPS = 10_000  # A longer one is sampled more coarsely.


def read_recording(path: str | os.PathLike[str], robot: Robot) -> np.ndarray:
    """The positions (samples, arm joints) of one motion, in order, from a saved trajectory (.json) or else a CSV file.

    Raises:
        ValueError: The file cannot be read or is not a motion of this robot. The message names the line and the cause.
    """
    with reading(path) as text:
        q = _sampled(parse_trajectory(text, robot)) if Path(path).suffix.lower() == ".json" else _logged(text, robot)
    continuous = continuous_joints(robot)  # Their encoders may wrap round, or count every turn.
    q[:, continuous] = np.unwrap(np.remainder(q[:, continuous] + math.pi, math.tau) - math.pi, axis=0)
    return q


def _sampled(trajectory: Trajectory) -> np.ndarray:
    t, q, _, _ = trajectory.sample(max(STEP, trajectory.duration / MAX_STEPS))
    _check_limits(q, trajectory.robot, lambda row: f"at {t[row]:g} s")
    return q


def _logged(text: str, robot: Robot) -> np.ndarray:
    q, lines = parse_joint_table(text, robot.joint_names)
    if len(q) < 2:
        found = f"only the one on line {lines[0]}" if lines else "none"
        raise ValueError(f"a motion needs at least 2 rows of positions, and it has {found}")
    _check_limits(q, robot, lambda row: f"line {lines[row]}")
    return q


def _check_limits(q: np.ndarray, robot: Robot, place: Callable[[int], str]) -> None:
    lower = robot.limits.lower
    upper = robot.limits.upper
    inside = np.isfinite(q) & (q >= lower - LIMIT_TOLERANCE) & (q <= upper + LIMIT_TOLERANCE)
    if not inside.all():
        row, joint = divmod(int(inside.argmin()), len(lower))
        hint = ". If the values are in degrees, convert them to radians" if abs(q).max() > math.tau else ""
        raise ValueError(
            f"{place(row)}: {robot.joint_names[joint]} is {q[row, joint]:.6g}, "
            f"outside its limits of {lower[joint]:g} to {upper[joint]:g}{hint}"
        )
