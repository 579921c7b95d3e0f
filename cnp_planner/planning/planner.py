"""`plan`: the pipeline from a start and a goal to a proved, timed trajectory."""

import math
import os
from collections.abc import Mapping
from time import perf_counter
from typing import Any

from numpy.typing import ArrayLike

from cnp_planner.kernels.goals import FOUND, WANTED
from cnp_planner.planning.diagnosis import failure
from cnp_planner.planning.errors import NoPathFound, UnreachableGoal
from cnp_planner.planning.goals import JointGoal
from cnp_planner.planning.model import PROPOSALS, describe
from cnp_planner.planning.problem import Curve, Problem
from cnp_planner.planning.request import Options, Request, checked_options, checked_request
from cnp_planner.planning.routes import find_routes, halting, smoothed
from cnp_planner.planning.trajectory import Origin, Trajectory
from cnp_planner.world.pose import Pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene

CLEARANCE = 0.002
POLISH, BUDGET = 2, 56  # Steps of refinement: the least for a proposal, and the most for them all.
PATIENCE = 16  # Slices of search before the first restart.
ROUTES = 3  # That refinement may fail on, before a motion that stops at each corner is accepted.
GOAL_METRES, GOAL_RADIANS = 1e-4, 5e-4
TICK = 0.001  # At full speed, a motion lasts a whole number of a 1 kHz controller's cycles.


def plan(
    q0: ArrayLike | Mapping[str, float],
    goal_pose: Pose | JointGoal | ArrayLike,
    *,
    scene: Scene | None = None,
    robot: Robot | str | os.PathLike[str] = "panda",
    speed: float = 1.0,
    clearance: float = CLEARANCE,
    timeout: float = 1.0,
    seed: int = 0,
    proposals: int = PROPOSALS,
    model: str | os.PathLike[str] | None = None,
) -> Trajectory:
    """Plan a motion from rest at `q0` to rest at the goal, proved free of collision and within the robot's limits.

    Args:
        q0: The arm's joint positions in radians, then optionally the fingers' in metres; or a dict by joint name.
        goal_pose: The tool's pose in the base frame, as a `Pose`, 4x4 matrix or `pinocchio.SE3`; or a `JointGoal`.
        scene: The obstacles.
        robot: A `Robot`, a shipped robot's name or a robot folder.
        speed: The share of full speed at which to run the same path.
        clearance: The gap in metres that is proved throughout. It is less only near an end that is itself closer.
        timeout: Seconds after which to stop searching.
        seed: The same arguments give the same plan, unless it times out.
        proposals: How many paths to draw from the model at a time. With 0 the model is not used.
        model: A model folder, in place of the robot's own.

    Raises:
        ValueError: An argument is malformed.
        PlanningError: `InvalidStart`, `UnreachableGoal`, `GoalInCollision` or `NoPathFound`.
    """
    return solve(q0, goal_pose, scene, checked_options(robot, speed, clearance, timeout, seed, proposals, model))


def solve(q0: Any, goal: Any, scene: Any, options: Options) -> Trajectory:
    robot, deadline = options.robot, perf_counter() + options.timeout
    request = checked_request(q0, goal, scene, robot)
    problem = Problem(request, robot, options.clearance, options.seed)
    if problem.outcome != FOUND:
        raise failure(problem, robot)
    curve, origin = _first_proved(problem, options, deadline)
    _check_arrival(curve, request, robot)
    return Trajectory(
        curve.points, math.ceil(curve.duration / TICK) * TICK / options.speed, origin, robot, request.fingers
    )


def _first_proved(problem: Problem, options: Options, deadline: float) -> tuple[Curve, Origin]:
    if curve := problem.straight(0):
        return curve, "direct"
    if curve := _proposed(problem, options, options.seed):
        return curve, "flow"
    for goal in range(1, len(problem.goals)):
        if curve := problem.straight(goal):
            return curve, "direct"
    if curve := _searched(problem, options, deadline):
        return curve, "search"
    raise NoPathFound(
        f"the start and the goal are free, but no path between them was found in {options.timeout:g} s "
        f"with a clearance of {1000 * options.clearance:g} mm"
    )


def _proposed(problem: Problem, options: Options, seed: int) -> Curve | None:
    if (model := options.model) is None:
        return None
    features = describe(problem.arguments[:3], problem.request.start[None], problem.goals[:WANTED], model.probes)
    return problem.refined(*model.propose(features, options.proposals, seed), POLISH, BUDGET)


def _searched(problem: Problem, options: Options, deadline: float) -> Curve | None:
    """The quickest goal configurations may all be walled in, so a search that lasts starts again with others."""
    slices, unsmoothed, last_resort = PATIENCE, 0, None
    while True:
        for route in find_routes(problem, slices, deadline):
            if curve := smoothed(route):
                return curve
            unsmoothed, last_resort = unsmoothed + 1, last_resort or halting(route)
            if last_resort and unsmoothed >= ROUTES:
                return last_resort
        if perf_counter() > deadline:
            return last_resort
        slices, seed = slices * 3 // 2, problem.task["random"].item() >> 1
        if (fresh := Problem(problem.request, options.robot, options.clearance, seed, roam=True)).outcome == FOUND:
            problem = fresh
        if curve := _proposed(problem, options, seed):
            return curve


def _check_arrival(curve: Curve, request: Request, robot: Robot) -> None:
    """Have pinocchio confirm what the kernels' own kinematics found."""
    if len(request.goal) > len(request.start):
        x, y, z, position = robot.tool_pose(curve.points[:, -1])[:3].T.tolist()
        goal = request.goal.tolist()
        metres, radians = math.dist(position, goal[9:]), math.dist(x + y + z, goal[:9]) / math.sqrt(2)
        if not (metres < GOAL_METRES and radians < GOAL_RADIANS):
            raise UnreachableGoal(f"the nearest configuration misses the goal by {metres:.2g} m and {radians:.2g} rad")
