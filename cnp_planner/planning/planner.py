"""`plan`: the pipeline from a start and a goal to a proved, timed trajectory."""

import math
import os
from collections.abc import Mapping, Sequence
from time import perf_counter
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from cnp_planner.kernels.outcomes import AT_START, BLOCKED, FOUND, QUICKEST, ROAM
from cnp_planner.kernels.records import GOAL_KIND, JOINT_GOAL, POINTS, POSE_GOAL
from cnp_planner.planning.diagnosis import failure, no_path
from cnp_planner.planning.errors import UnreachableGoal
from cnp_planner.planning.goals import JointGoal, PositionGoal
from cnp_planner.planning.margins import CLEARANCE, HEADWAY
from cnp_planner.planning.model import PROPOSALS
from cnp_planner.planning.problem import Curve, Problem
from cnp_planner.planning.request import Options, Request, checked_options, checked_request, with_floor
from cnp_planner.planning.routes import either_way_round, find_routes, halting, smoothed
from cnp_planner.planning.trajectory import Origin, Trajectory
from cnp_planner.world.pose import Pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import Shape

Goal = Pose | JointGoal | PositionGoal | ArrayLike

POLISH, BUDGET = 4, 90  # Steps of refinement: the least for a proposal, and the most for them all.
PATIENCE = 16  # Slices of search before the first restart.
BRANCH_SLICES = 200  # Of search on the start's branch, before any other will do.
WORTH_BENDING = 0.02  # The share of a straight move's time that headway may cost before a bend is tried.
BENDING_BUDGET = 8
ROUTES = 3  # That refinement may fail on, before a motion that stops at each corner is accepted.
GRACE = 0.003  # Seconds past the timeout in which a step that is under way may finish.
GOAL_METRES, GOAL_RADIANS = 1e-4, 5e-4
TICK = 0.001  # At full speed, a motion from rest lasts a whole number of a 1 kHz controller's cycles.


def plan(
    q0: ArrayLike | Mapping[str, float],
    goal_pose: Goal | Sequence[Goal],
    *,
    scene: Scene | None = None,
    robot: Robot | str | os.PathLike[str] = "panda",
    speed: float = 1.0,
    clearance: float = CLEARANCE,
    self_clearance: float = CLEARANCE,
    headway: float = HEADWAY,
    max_tool_speed: float | None = None,
    configuration: Literal["keep", "any"] = "keep",
    timeout: float = 1.0,
    seed: int = 0,
    proposals: int = PROPOSALS,
    model: str | os.PathLike[str] | None = None,
    tool: str | Pose | None = None,
    holding: Shape | None = None,
    payload: float | None = None,
    approach: float = 0.0,
    retreat: float = 0.0,
    max_tilt: float | None = None,
    qd0: ArrayLike | Mapping[str, float] | None = None,
) -> Trajectory:
    """Plan a motion from `q0` to rest at the goal, proved free of collision and within the robot's limits.

    Args:
        q0: The arm's joint positions in radians, then optionally the fingers' in metres; or a dict by joint name.
        goal_pose: The tool's pose in the base frame, as a `Pose`, 4x4 matrix or `pinocchio.SE3`; a `JointGoal`; a
            `PositionGoal`; or a list of these, of which any one will do.
        scene: The obstacles. With None, an arm that starts and ends above the plane of its base stays above it.
        robot: A `Robot`, a shipped robot's name, a robot folder or a URDF file.
        speed: The share of full speed at which to run the same path.
        clearance: The gap to obstacles in metres, proved throughout. It is less only near an end that is closer.
        self_clearance: The same between the robot's own links.
        headway: Seconds. A point of the arm that moves at v > 0.2 m/s keeps `headway` times v from obstacles.
        max_tool_speed: In m/s, in place of the robot's own limit.
        configuration: "keep" ends on the start's shoulder, elbow and wrist branch if it can; "any" on the quickest.
        timeout: Seconds after which to give up.
        seed: The same arguments give the same plan, unless it times out.
        proposals: How many paths to draw from the model at a time. With 0 the model is not used.
        model: A model folder, in place of the robot's own.
        tool: Another tool: the name of a frame fixed to the last joint, or a pose in the robot's tool frame.
        holding: A shape that moves with the hand, posed in the tool frame.
        payload: The mass in kilograms of what the hand holds. It is needed with `holding`, and may be 0.
        approach: Metres that the tool moves straight along its z axis at the end.
        retreat: Metres that it moves straight against its z axis at the start.
        max_tilt: Radians that its z axis may turn from its direction at the start.
        qd0: The joints' velocities at the start, if the arm is moving.

    Raises:
        ValueError: An argument is malformed.
        PlanningError: `InvalidStart`, `UnreachableGoal`, `GoalInCollision` or `NoPathFound`.
    """
    options = checked_options(
        robot=robot, speed=speed, timeout=timeout, seed=seed, proposals=proposals, model=model,
        clearance=clearance, self_clearance=self_clearance, headway=headway, max_tool_speed=max_tool_speed,
        configuration=configuration, tool=tool, holding=holding, payload=payload,
        approach=approach, retreat=retreat, max_tilt=max_tilt, qd0=qd0,
    )  # fmt: skip
    return solve(q0, goal_pose, scene, options)


def solve(q0: Any, goal: Any, scene: Any, options: Options) -> Trajectory:
    robot, deadline = options.robot, perf_counter() + options.timeout
    request = checked_request(q0, goal, scene, robot, options.needs)
    problem = _with_ends(request, scene is None, options, deadline)
    curve, origin = _first_proved(problem, options, deadline)
    _check_arrival(curve, request, robot)
    return _trajectory(curve, origin, request, options)


def _with_ends(request: Request, needs_floor: bool, options: Options, deadline: float) -> Problem:
    """A start or a goal under the base's plane shows that there is no floor there."""
    settings = options.robot, options.margins, options.seed, QUICKEST, deadline + GRACE
    problem = Problem(with_floor(request, options.robot) if needs_floor else request, *settings)
    if needs_floor and problem.outcome in (BLOCKED, AT_START + BLOCKED):
        problem = Problem(request, *settings)
    if problem.outcome != FOUND:
        raise failure(problem, options.robot)
    return problem


def _trajectory(curve: Curve, origin: Origin, request: Request, options: Options) -> Trajectory:
    is_moving, load = len(options.needs.velocity) > 0, options.needs.load
    duration = curve.duration if is_moving else math.ceil(curve.duration / TICK) * TICK
    return Trajectory(
        control_points=request.rewound(curve.points),
        duration=duration / options.speed,
        origin=origin,
        robot=options.robot,
        fingers=request.fingers,
        goal_index=curve.reached,
        clearance=options.margins.clearance,
        holding=load.holding,
        payload=load.payload,
        tool_offset=load.offset,
        self_clearance=options.margins.self_clearance,
        headway=curve.headway,
        least_gap=curve.least_gap,
        least_self_gap=curve.least_self_gap,
    )


def _first_proved(problem: Problem, options: Options, deadline: float) -> tuple[Curve, Origin]:
    if curve := _direct(problem, 0):
        return curve, "direct"
    if curve := _proposed(problem, options, options.seed):
        return curve, "flow"
    for goal in range(1, len(problem.goals)):
        if curve := _direct(problem, goal):
            return curve, "direct"
    if curve := _searched(problem, options, deadline):
        return curve, "search"
    raise no_path(problem, options.robot, options.timeout)


def _direct(problem: Problem, goal: int) -> Curve | None:
    """The straight move to a goal, if it is free. Where bending it is quicker than slowing down, it is bent."""
    straight = problem.straight(goal)
    if straight is None or straight.delay < WORTH_BENDING * straight.duration:
        return straight
    no_detour = np.zeros((1, problem.joints, POINTS), np.float32)
    bent = problem.refined(no_detour, np.array([goal]), POLISH, BENDING_BUDGET)
    return bent if bent and bent.duration < straight.duration else straight


def _proposed(problem: Problem, options: Options, seed: int) -> Curve | None:
    if (model := options.model) is None:
        return None
    return problem.refined(*model.propose_for(problem, options.proposals, seed), POLISH, BUDGET)


def _searched(problem: Problem, options: Options, deadline: float) -> Curve | None:
    """The quickest goal configurations may all be walled in, so a search that lasts starts again with others."""
    slices, spent, unsmoothed, last_resort, asked = PATIENCE, 0, 0, None, problem.request
    halfway = deadline - options.timeout / 2
    while True:
        for route in find_routes(problem, slices, halfway if asked.needs.keeps_branch else deadline):
            if curve := smoothed(route):
                return curve
            unsmoothed, last_resort = unsmoothed + 1, last_resort or halting(route)
            if last_resort and unsmoothed >= ROUTES:
                return last_resort
        if perf_counter() > deadline:
            return last_resort
        spent += slices
        if spent > BRANCH_SLICES or perf_counter() > halfway:
            asked = asked._replace(needs=asked.needs._replace(keeps_branch=False))
        slices = slices * 3 // 2
        seed = problem.task["random"].item() >> 1
        request = either_way_round(asked, options.robot, seed)
        fresh = Problem(request, options.robot, options.margins, seed, ROAM, deadline + GRACE)
        problem = fresh if fresh.outcome == FOUND else problem
        if curve := _proposed(problem, options, seed):
            return curve


def _check_arrival(curve: Curve, request: Request, robot: Robot) -> None:
    """Have pinocchio confirm what the kernels' own kinematics found."""
    goal, offset = request.goals[curve.reached].tolist(), request.needs.load.offset
    if goal[GOAL_KIND] != JOINT_GOAL:
        pose = robot.tool_pose(curve.points[:, -1])
        x, y, z, position = (pose @ offset.matrix if offset else pose)[:3].T.tolist()
        metres = math.dist(position, goal[9:12])
        radians = math.dist(x + y + z, goal[:9]) / math.sqrt(2) if goal[GOAL_KIND] == POSE_GOAL else 0.0
        if not (metres < GOAL_METRES and radians < GOAL_RADIANS):
            raise UnreachableGoal(f"the nearest configuration misses the goal by {metres:.2g} m and {radians:.2g} rad")
