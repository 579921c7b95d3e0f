"""Questions about one configuration. Each takes `q` in any form that `plan` takes a start."""

from typing import Any, Literal, NamedTuple

import numpy as np

from cnp_planner.kernels.outcomes import FOUND, GOALS_ONLY
from cnp_planner.kernels.queries import mark_own_points, nearest_pair
from cnp_planner.planning.arrays import world_of
from cnp_planner.planning.diagnosis import failure, overlap, pair_names
from cnp_planner.planning.margins import CLEARANCE, checked_margins
from cnp_planner.planning.packing import packed
from cnp_planner.planning.problem import Problem
from cnp_planner.planning.ranges import continuous_joints, unwound, within_range
from cnp_planner.planning.request import (
    Needs,
    checked_load,
    checked_request,
    checked_scene,
    keeps_branch,
)
from cnp_planner.world.bvh import as_triples
from cnp_planner.world.checks import MAX_SEED, length, whole
from cnp_planner.world.joint_values import positions
from cnp_planner.world.loading import AnyRobot
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import ORIGIN, Shape


class Nearest(NamedTuple):
    """A link or the held object, and an obstacle or another of those."""

    body: str
    other: str
    distance: float  # Negative for an overlap. In one with a mesh or a cloud it is 0.


def forward_kinematics(q: Any, *, robot: AnyRobot = "panda", tool: str | Pose | None = None) -> Pose:
    """The pose of the tool."""
    robot, load = checked_load(robot, tool, None, 0.0)
    pose = as_pose(robot.tool_pose(positions(q, "q", robot)[0]), "the tool's pose")
    return pose @ load.offset if load.offset else pose


def inverse_kinematics(
    goal_pose: Any,
    *,
    near: Any = None,
    scene: Scene | None = None,
    robot: AnyRobot = "panda",
    tool: str | Pose | None = None,
    holding: Shape | None = None,
    clearance: float = CLEARANCE,
    self_clearance: float = CLEARANCE,
    configuration: Literal["keep", "any"] = "keep",
    seed: int = 0,
) -> np.ndarray:
    """A collision-free configuration at a goal that is quick to reach from `near`, by default the robot's home.

    It raises `UnreachableGoal` or `GoalInCollision` as `plan` does. `near` need not be free, or within the limits.
    """
    robot, load = checked_load(robot, tool, holding, 0.0)
    joints, fingers = positions(robot.home if near is None else near, "near", robot)
    start, endless = within_range(robot, joints), continuous_joints(robot)
    start[endless] = np.take(joints, endless)
    request = checked_request(
        [*start, *fingers], goal_pose, scene, robot, Needs(load, keeps_branch=keeps_branch(configuration))
    )
    problem = Problem(
        request, robot, checked_margins(clearance, self_clearance), whole(seed, "seed", 0, MAX_SEED), GOALS_ONLY
    )
    if problem.outcome != FOUND:
        raise failure(problem, robot)
    return request.rewound(problem.goals.T)[:, 0].copy()


def nearest(
    q: Any,
    scene: Scene | None = None,
    *,
    robot: AnyRobot = "panda",
    tool: str | Pose | None = None,
    holding: Shape | None = None,
) -> Nearest | None:
    """The closest of the pairs that `plan` keeps apart, but for the controller's shapes. None if there is no pair."""
    robot, load = checked_load(robot, tool, holding, 0.0)
    (joints, fingers), scene = positions(q, "q", robot), robot.among(checked_scene(scene))
    world, at = world_of(robot, fingers, scene, load), np.array(unwound(robot, joints))
    body, other, distance = nearest_pair(*world, at)
    if body < 0:
        return None
    distance = distance or -overlap(world[0], at, scene, body, other)
    return Nearest(*pair_names(robot, holding, scene, body, other), distance)


def without_robot(
    points: Any,
    q: Any,
    *,
    pose: Any = ORIGIN,
    margin: float = 0.02,
    robot: AnyRobot = "panda",
    tool: str | Pose | None = None,
    holding: Shape | None = None,
) -> np.ndarray:
    """The finite (n, 3) points that are more than `margin` from the arm at `q`, and from what it holds.

    `pose` is that of the points' frame, such as a camera's, in which they are also returned.
    """
    robot, load = checked_load(robot, tool, holding, 0.0)
    (joints, fingers), pose, seen = positions(q, "q", robot), as_pose(pose, "pose"), as_triples(points, "points")
    seen = seen[np.isfinite(seen).all(axis=1)]
    own = np.zeros(len(seen), np.int64)
    layout = Scene()._layout._replace(points=seen @ pose.rotation.T + pose.position, ignored=own)
    mark_own_points(packed(robot, fingers, load), *layout, np.array(unwound(robot, joints)), length(margin, "margin"))
    return seen[own == 0]
