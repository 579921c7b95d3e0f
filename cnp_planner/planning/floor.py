"""The scene of a plan that is given none: the plane that the robot's base stands on."""

from functools import lru_cache

import numpy as np

from cnp_planner.planning.packing import packed
from cnp_planner.world.composing.combining import MOUNT
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import Box

NAME = "the plane of the base"
INDEX = 0  # Among the obstacles.
LEVEL = 1e-6  # A rise of less than this is rounding.
WIDTH, DEPTH = 40.0, 20.0  # Metres, which no arm can reach round.


@lru_cache(maxsize=32)
def floor_for(robot: Robot) -> Scene:
    """A link whose height never changes cannot go under, and may well stand on the plane."""
    _check_one_plane(robot)
    floor = Box((WIDTH, WIDTH, DEPTH), pose=robot.root @ Pose((0.0, 0.0, -DEPTH / 2)), name=NAME)
    record = packed(robot, robot.fingers).robots[0]
    level, frames = _level_frames(record), record["body"]["frame"][record["first_link"] : record["first_held"]]
    links = [body.name for body, frame in zip(robot.bodies, frames, strict=True) if frame and frame in level]
    return Scene([floor], allowed=[(link, NAME) for link in links])


def _check_one_plane(robot: Robot) -> None:
    """Combined robots have a plane only if they all stand upright on the world's."""
    frames = robot.model.frames
    parts = {frame.name.rpartition("/")[0] for frame in frames}
    for frame in frames:
        part = frame.name.removesuffix(MOUNT)
        if frame.name.endswith(MOUNT) and part in parts:
            base = robot.root.inverse() @ as_pose(frame.placement.homogeneous, part)
            if abs(base.position[2]) > LEVEL or base.rotation[2][2] < 1 - LEVEL:
                fault = f"{part!r} does not stand upright at z = 0, so the robot has no one plane to keep above"
                raise ValueError(f"{fault}. Give a scene with what it stands on, or Scene() for free space")


def _level_frames(record: np.void) -> dict[int, np.ndarray]:
    """Those whose joints all turn about the upright or slide across it, each with the upright along its own axes."""
    level = {0: np.array([0.0, 0.0, 1.0])}
    for joint, parent in enumerate(record["parent"][: record["joints"]].tolist()):
        if parent in level:
            upright = record["origin"][joint, :9].reshape(3, 3) @ level[parent]
            rise = abs(upright[2]) if record["slides"][joint] else np.hypot(*upright[:2])
            if rise < LEVEL:
                level[joint + 1] = upright
    return level
