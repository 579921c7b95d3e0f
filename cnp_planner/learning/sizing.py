"""Fitting the generated layouts, which are drawn for a Panda, to any arm."""

from functools import lru_cache
from typing import Any

import numpy as np

from cnp_planner.learning.scene_site import PALM
from cnp_planner.learning.scenes import Layout, generate
from cnp_planner.planning.packing import packed
from cnp_planner.planning.ranges import any_configuration, free_joints
from cnp_planner.world.placing import shifted_scene
from cnp_planner.world.pose import Pose, as_pose, unchecked_pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import Shape

PANDA_REACH = 0.9  # Metres from the base's axis to the tool.
ALIKE = 0.15  # An arm whose reach is within this share of that gets the layouts at their own size.
GRIP = 0.03  # Metres from the tool's axis, within which the hand would meet what it is to grasp.


def layout_for(robot: Robot, rng: np.random.Generator, family: str | None = None) -> Layout:
    """Scaled to the arm's reach, with each target drawn back as far as the arm's palm, or flange, needs.

    It stands around the URDF's root, and is given in the robot's base frame.
    An arm that cannot take every orientation gets the poses of random configurations as its targets.
    """
    layout, (scale, back) = generate(rng, family), _measures(robot)
    scene = layout.scene if scale == 1 else Scene(_scaled_shape(shape, scale) for shape in layout.scene)
    if free_joints(robot) < 6:
        targets = [any_pose(robot, rng) for _ in layout.targets]
    else:
        targets = [robot.root @ _scaled(target, scale) @ Pose((0, 0, -back)) for target in layout.targets]
    return Layout(layout.family, shifted_scene(scene, robot.root), targets)


def any_pose(robot: Robot, rng: np.random.Generator) -> Pose:
    return as_pose(robot.tool_pose(any_configuration(robot, rng)), "a target")


@lru_cache(maxsize=8)
def _measures(robot: Robot) -> tuple[float, float]:
    rng = np.random.default_rng(0)
    [record], vertices = packed(robot, robot.fingers)
    to_root = robot.root.inverse().matrix
    reach = max(np.hypot(*(to_root @ robot.tool_pose(any_configuration(robot, rng)))[:2, 3]) for _ in range(1000))
    scale = 1.0 if abs(reach / PANDA_REACH - 1) < ALIKE else max(round(reach / PANDA_REACH, 2), 0.1)
    tool, palm = record["tool"]["pose"][0].reshape(4, 3), -PALM * scale
    for body in record["body"][record["first_link"] : record["first_held"]]:
        if body["frame"] != record["joints"]:
            continue
        hulls = record["hull"][body["first_hull"] : body["end_hull"]].tolist()
        points = (vertices[:, hulls[0][0] : hulls[-1][1]].T - tool[3]) @ tool[:3].T
        if (np.abs(points[:, :2].min(axis=0) + points[:, :2].max(axis=0)) < 2 * GRIP * scale).all():
            palm = max(palm, float(points[:, 2].max()))
    return scale, round(palm + PALM * scale, 2)


def _scaled(pose: Pose, scale: float) -> Pose:
    return unchecked_pose((*pose.flat[:9], *(scale * value for value in pose.flat[9:])))


def _scaled_shape(shape: Shape, scale: float) -> Shape:
    kind: Any = type(shape)
    dimensions = {key: np.multiply(getattr(shape, key), scale) for key in shape._DIMENSIONS}
    return kind(**dimensions, pose=_scaled(shape.pose, scale), name=shape.name)
