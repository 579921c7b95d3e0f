"""The scene of a plan that is given none: the plane that the robot's base stands on."""

from functools import lru_cache

import numpy as np

from cnp_planner.planning.packing import packed
from cnp_planner.world.pose import Pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import Box

NAME = "the plane of the base"
INDEX = 0  # Among the obstacles.
WIDTH, DEPTH = 40.0, 20.0  # Metres, which no arm can reach round.


@lru_cache(maxsize=32)
def floor_for(robot: Robot) -> Scene:
    """A link whose height never changes cannot go under, and may well stand on the plane."""
    floor = Box((WIDTH, WIDTH, DEPTH), pose=robot.root @ Pose((0.0, 0.0, -DEPTH / 2)), name=NAME)
    record = packed(robot, robot.fingers)[0]
    level = _level_joints(record)
    links = [body.name for body, frame in zip(robot.bodies, record["frame"], strict=False) if 0 < frame <= level]
    return Scene([floor], allowed=[(link, NAME) for link in links])


def _level_joints(record: np.void) -> int:
    """How many joints, from the first on, turn about the upright or slide across it."""
    upright = np.array([0.0, 0.0, 1.0])
    for joint in range(record["joints"]):
        upright = record["origin"][joint, :9].reshape(3, 3) @ upright
        if (abs(upright[2]) if record["slides"][joint] else np.hypot(*upright[:2])) > 1e-6:
            return joint
    return record["joints"]
