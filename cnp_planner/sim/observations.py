"""The environment's observations: arrays of fixed size, and the poses and scenes that they stand for."""

import math
import os

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from cnp_planner.world.checks import MAX_LENGTH, refusal
from cnp_planner.world.loading import load_robot
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import SOLID, Box, Capsule, Cylinder, Shape, Sphere

Observation = dict[str, np.ndarray]

MOST_OBSTACLES = 48
POSITION, AXES = slice(0, 3), slice(3, 12)  # Of a goal and of an obstacle's row.
COLLIDED, GOAL_SIZE = 12, 13
SIZES, PRESENT = slice(12, 17), 17  # Of an obstacle's row: the half extents, the disc's radius and the ball's.
OVERRUN = 1.0  # Radians or metres past a joint's limit that can be observed, as after a blow.


def one_tool_robot(robot: Robot | str | os.PathLike[str]) -> Robot:
    """An observation has room for one goal."""
    robot = load_robot(robot)
    if robot.other_tools:
        raise ValueError(f"CnpReach-v0 takes a robot with one tool, but {robot.name!r} has {', '.join(robot.tools)}")
    return robot


def observation_space(robot: Robot) -> spaces.Dict:
    limits, far = robot.limits, [MAX_LENGTH] * 3
    lower, upper = np.nan_to_num([limits.lower, limits.upper], neginf=-math.pi, posinf=math.pi)
    goal_low, goal_high = np.r_[np.negative(far), [-1] * 9, 0], np.r_[far, [1] * 10]
    row_low, row_high = np.r_[goal_low, [0] * 5], np.r_[far, [1] * 9, [MAX_LENGTH] * 5, 1]
    bounds = {
        "observation": (np.r_[lower - OVERRUN, -2 * limits.velocity], np.r_[upper + OVERRUN, 2 * limits.velocity]),
        "achieved_goal": (goal_low, goal_high),
        "desired_goal": (goal_low, goal_high),
        "obstacles": (np.tile(row_low, (MOST_OBSTACLES, 1)), np.tile(row_high, (MOST_OBSTACLES, 1))),
    }
    return spaces.Dict({key: spaces.Box(*np.array(ends, np.float32)) for key, ends in bounds.items()})


def wrapped(angles: np.ndarray, robot: Robot) -> np.ndarray:
    """With those of continuous joints between -pi and pi."""
    return np.where(np.isinf(robot.limits.upper), (angles + math.pi) % math.tau - math.pi, angles)


def goal_of(pose: Pose, collided: bool = False) -> np.ndarray:
    return np.array((*pose.flat[9:], *pose.flat[:9], collided), np.float32)


def pose_of(row: np.ndarray) -> Pose:
    """Of a goal, or of an obstacle's row."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = row[AXES].reshape(3, 3).T, row[POSITION]
    return as_pose(matrix, "the observed pose")


def rows_of(scene: Scene) -> np.ndarray:
    rows = np.zeros((MOST_OBSTACLES, PRESENT + 1), np.float32)
    for row, shape in zip(rows, scene, strict=False):
        solid = SOLID.unpack(shape._solid)
        row[:] = *solid[9:12], *solid[:9], *solid[12:], 1.0
    return rows


def scene_of(rows: np.ndarray) -> Scene:
    """The scene that an observation's `obstacles` describe."""
    return Scene(_shape(pose_of(row), *row[SIZES].tolist()) for row in rows if row[PRESENT])


def _shape(pose: Pose, x: float, y: float, z: float, disc: float, ball: float) -> Shape:
    if disc:
        return Cylinder(disc, 2 * z, pose=pose)
    if ball:
        return Capsule(ball, 2 * z, pose=pose) if z else Sphere(ball, pose=pose)
    return Box((2 * x, 2 * y, 2 * z), pose=pose)


def as_goals(value: ArrayLike, name: str) -> np.ndarray:
    if (goals := np.asarray(value, float)).shape[-1:] != (GOAL_SIZE,):
        raise refusal(f"the shape of {name}", goals.shape, f"(..., {GOAL_SIZE})")
    return goals


def goal_errors(achieved: np.ndarray, desired: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The metres and the radians between goals. Rotations an angle a apart differ by sqrt(8) sin(a / 2)."""
    squares = (achieved - desired) ** 2
    sine = np.sqrt(squares[..., AXES].sum(axis=-1) / 8)
    return np.sqrt(squares[..., POSITION].sum(axis=-1)), 2 * np.arcsin(np.minimum(sine, 1.0))
