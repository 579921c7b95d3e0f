"""Questions about one configuration. Each takes `q` in any form that `plan` takes a start."""

from typing import Any, Literal, NamedTuple

import numpy as np

from cnp_planner.kernels.collision.queries import mark_own_points, nearest_pair
from cnp_planner.kernels.values import FOUND
from cnp_planner.planning.depths import overlap
from cnp_planner.planning.diagnosis import failure, pair_names
from cnp_planner.planning.loads import Hands, checked_hands
from cnp_planner.planning.margins import CLEARANCE, checked_margins
from cnp_planner.planning.packing import world_of
from cnp_planner.planning.problem import Problem
from cnp_planner.planning.ranges import continuous_joints, unwound, with_linkages, within_range
from cnp_planner.planning.request import Needs, checked_request, checked_scene, keeps_branch
from cnp_planner.world.bvh import as_triples
from cnp_planner.world.checks import MAX_SEED, length, whole
from cnp_planner.world.joint_values import by_joint, positions
from cnp_planner.world.loading import AnyRobot, load_robot
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import ORIGIN


class Nearest(NamedTuple):
    """A link or the held object, and an obstacle or another of those."""

    body: str
    other: str
    distance: float  # Negative for an overlap. In one with a mesh or a cloud it is 0.


def forward_kinematics(q: Any, *, robot: AnyRobot = "panda", tool: str | Pose | None = None) -> Any:
    """The `Pose` of the tool, or of any link that `tool` names. Where there are several tools, a dict of theirs."""
    if isinstance(tool, str):
        return load_robot(robot).link_pose(q, tool)
    robot, hands = _with_hands(robot, tool, None)
    if robot.other_tools:
        return {name: robot.link_pose(q, name) for name in robot.tools}
    pose = as_pose(robot.tool_pose(positions(q, "q", robot)[0]), "the tool's pose")
    return pose @ hands.offset if hands.offset else pose


def inverse_kinematics(
    goal_pose: Any,
    *,
    near: Any = None,
    scene: Scene | None = None,
    robot: AnyRobot = "panda",
    tool: str | Pose | None = None,
    holding: Any = None,
    clearance: float = CLEARANCE,
    self_clearance: float = CLEARANCE,
    configuration: Literal["keep", "any"] = "keep",
    seed: int = 0,
) -> np.ndarray:
    """A collision-free configuration at a goal that is quick to reach from `near`, by default the robot's home.

    It raises `UnreachableGoal` or `GoalInCollision` as `plan` does. `near` need not be free, or within the limits.
    """
    robot, hands = _with_hands(robot, tool, holding)
    joints, fingers = positions(robot.home if near is None else near, "near", robot)
    start, endless = within_range(robot, joints), continuous_joints(robot)
    start[endless] = np.take(joints, endless)
    needs = Needs(hands, keeps_branch=keeps_branch(configuration))
    request = checked_request(by_joint(start, fingers, robot), goal_pose, scene, robot, needs)
    margins = checked_margins(clearance, self_clearance)
    problem = Problem(request, robot, margins, whole(seed, "seed", 0, MAX_SEED), needs_start=False)
    if problem.outcome != FOUND:
        raise failure(problem)
    return request.rewound(problem.goals.T)[:, 0].copy()


def nearest(
    q: Any,
    scene: Scene | None = None,
    *,
    robot: AnyRobot = "panda",
    tool: str | Pose | None = None,
    holding: Any = None,
) -> Nearest | None:
    """The closest of the pairs that `plan` keeps apart, but for the controller's capsules. None if there is no pair."""
    robot, hands = _with_hands(robot, tool, holding)
    at, fingers = _in_kernels(q, robot)
    scene = robot.among(checked_scene(scene))
    world = world_of(robot, fingers, scene, hands)
    body, other, distance = nearest_pair(world, at)
    if body < 0:
        return None
    return Nearest(*pair_names(robot, hands, scene, body, other), distance or -overlap(world, at, scene, body, other))


def without_robot(
    points: Any,
    q: Any,
    *,
    pose: Any = ORIGIN,
    margin: float = 0.02,
    robot: AnyRobot = "panda",
    tool: str | Pose | None = None,
    holding: Any = None,
) -> np.ndarray:
    """The finite (n, 3) points that are more than `margin` from the arm at `q`, and from what it holds.

    `pose` is that of the points' frame, such as a camera's, in which they are also returned.
    """
    robot, hands = _with_hands(robot, tool, holding)
    at, fingers = _in_kernels(q, robot)
    pose, seen = as_pose(pose, "pose"), as_triples(points, "points")
    seen = seen[np.isfinite(seen).all(axis=1)]
    world = world_of(robot, fingers, Scene(), hands)._replace(points=seen @ pose.rotation.T + pose.position)
    is_own = np.zeros(len(seen), np.int64)
    mark_own_points(world, at, length(margin, "margin"), is_own)
    return seen[is_own == 0]


def _with_hands(robot: AnyRobot, tool: Any, holding: Any) -> tuple[Robot, Hands]:
    """No query is about torque, so what is held needs no mass."""
    return checked_hands(robot, tool, holding, None if holding is None else 0.0)


def _in_kernels(q: Any, robot: Robot) -> tuple[np.ndarray, tuple[float, ...]]:
    """The positions of the joints that can move in a plan, and the fingers'."""
    joints, fingers = positions(q, "q", robot)
    return with_linkages(robot, np.array(unwound(robot, joints))), fingers
