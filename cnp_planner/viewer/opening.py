"""What is on show at first: a goal that can be reached, and an example scene if the user brought none."""

from contextlib import suppress

import numpy as np

from cnp_planner.planning.errors import PlanningError
from cnp_planner.planning.planner import plan
from cnp_planner.planning.queries import forward_kinematics, nearest
from cnp_planner.planning.ranges import within_range
from cnp_planner.viewer.session import HASTY, Goal, as_start
from cnp_planner.world.pose import Pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import Box, Capsule, Cylinder, Sphere

TRIES = 30


def reach_of(robot: Robot) -> float:
    """About how far a tool gets from the root, in metres. It is the unit of the example and of the view."""
    spread = np.random.default_rng(0).uniform(-np.pi, np.pi, (200, len(robot.home)))
    positions = [
        robot.tool_pose(within_range(robot, q), tool)[:3, 3] for q in robot.home + spread for tool in robot.tools
    ]
    return max(float(np.linalg.norm(positions - robot.root.position, axis=1).max()), 0.1)


def example_scene(robot: Robot, start: np.ndarray) -> Scene:
    """A table with a screen to reach over, less whatever the arm would touch at the start."""
    unit = reach_of(robot)

    def at(*position: float) -> Pose:
        return robot.root @ Pose(unit * np.array(position))

    shapes = [
        Box(unit * np.array((0.85, 1.1, 0.03)), pose=at(0.22, 0.0, -0.017), name="table"),
        Box(unit * np.array((0.3, 0.02, 0.36)), pose=at(0.42, 0.2, 0.18), name="screen"),
        Cylinder(0.035 * unit, 0.14 * unit, pose=at(0.5, -0.05, 0.07), name="can"),
        Sphere(0.055 * unit, pose=at(0.46, -0.3, 0.055), name="ball"),
        Capsule(0.025 * unit, 0.3 * unit, pose=at(0.22, -0.36, 0.175), name="post"),
    ]
    pairs = [nearest(as_start(robot, start), Scene([shape]), robot=robot) for shape in shapes]
    touched = {pair.other for pair in pairs if pair and pair.distance <= 0}
    return Scene(shape for shape in shapes if shape.name not in touched)


def first_goal(robot: Robot, start: np.ndarray, scene: Scene) -> Goal:
    """Behind the example's screen or else near the start, whichever has a plan. Failing that, where the tools are."""
    behind_screen = robot.root @ Pose(reach_of(robot) * np.array((0.36, 0.37, 0.12)), quat_xyzw=(1, 0, 0, 0))
    arm = start[: len(robot.home)]
    steps = np.random.default_rng(0).uniform(-1, 1, (TRIES, len(arm))) * np.linspace(1, 0.1, TRIES)[:, None]
    nearby = [forward_kinematics(within_range(robot, q), robot=robot) for q in arm + steps]
    for goal in nearby if robot.other_tools else (behind_screen, *nearby):
        with suppress(PlanningError):
            plan(as_start(robot, start), goal, scene=scene, robot=robot, timeout=HASTY)
            return goal
    return forward_kinematics(arm, robot=robot)
