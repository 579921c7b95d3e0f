"""The steps of a plan, as Python calls them. Each takes the robot, the scene's arrays and then the plan's task."""

import math

import numpy as np

from cnp_planner.kernels.arguments import Indices, Links, Matrix, Probes, Robots, Searches, Table, Tables, Tasks, Vector
from cnp_planner.kernels.braking import find_stop
from cnp_planner.kernels.clock import is_late, now
from cnp_planner.kernels.compile import inline, kernel, routine
from cnp_planner.kernels.contacts import SWEEP
from cnp_planner.kernels.ends import inspect, survey
from cnp_planner.kernels.features import describe
from cnp_planner.kernels.goals import find_goals
from cnp_planner.kernels.kinematics import CHAIN, forward
from cnp_planner.kernels.lanes import pick
from cnp_planner.kernels.limits import tool_speed
from cnp_planner.kernels.memory import local, store
from cnp_planner.kernels.outcomes import AT_START, CANNOT_STOP, FOUND, GOALS_ONLY, ROAM, TIMED_OUT, TOO_FAST
from cnp_planner.kernels.paths import set_path, straight
from cnp_planner.kernels.proof import is_free, prove
from cnp_planner.kernels.records import GOAL_KIND, JOINT_GOAL, Record, World
from cnp_planner.kernels.refine import refine_best
from cnp_planner.kernels.search import connect
from cnp_planner.kernels.settle import settle
from cnp_planner.kernels.spans import TWISTS
from cnp_planner.kernels.vectors import Array


@inline
def start_tool_speed(robot: Record, task: Record) -> float:
    chain, twists = local(CHAIN), local(TWISTS)
    for joint in range(robot.joints):
        store(chain.q, joint, task.start.outer[joint])
        store(twists.qd, joint, task.velocity[joint])
    forward(robot, chain)
    return pick(tool_speed(robot, chain, twists), 0)


@inline
def begin_task(task: Record, margins: Array, floor: int, seconds: float) -> None:
    task.clearance, task.self_clearance, task.headway, task.tool_speed = margins[0], margins[1], margins[2], margins[3]
    task.floor, task.blamed, task.deadline = floor, 0, now() + seconds


@routine
def check_ends(world: World, task: Record, goals: Array, mode: int) -> int:
    outcome = inspect(world, task, task.start, True)
    if outcome != FOUND and mode != GOALS_ONLY:
        return AT_START + outcome
    if task.moving:
        if start_tool_speed(world.robot, task) > task.tool_speed:
            return AT_START + TOO_FAST
        if not find_stop(world, task):
            return AT_START + CANNOT_STOP
        survey(world, task, task.start, local(SWEEP))
    if len(goals) > 1 or goals[0, GOAL_KIND] != JOINT_GOAL:
        outcome = find_goals(world, task, goals, mode == ROAM)
        if outcome != FOUND and task.keeps_branch:
            task.keeps_branch = False
            outcome = find_goals(world, task, goals, mode == ROAM)
        return outcome
    task.goals, task.goal[0].which = 1, 0
    return inspect(world, task, task.goal[0], False)


@kernel
def find_ends(
    robots: Robots, solids: Matrix, bounds: Table, links: Links, points: Matrix, ignored: Indices, tasks: Tasks,
    start: Vector, velocity: Vector, goals: Matrix, margins: Vector, floor: int, retreat: float, approach: float,
    max_tilt: float, keeps_branch: bool, seed: int, mode: int, seconds: float,
) -> int:  # fmt: skip
    """Begin a task of at most `seconds`: check the start, and find goals. An empty `velocity` is rest."""
    world, task = World(robots[0], solids, bounds, links, points, ignored), tasks[0]
    begin_task(task, margins, floor, seconds)
    task.retreat, task.approach, task.random = retreat, approach, np.uint64(seed)
    task.keeps_branch = keeps_branch and world.robot.folds > 0
    task.tilt = 2 * math.sin(max_tilt / 2) if max_tilt < math.pi else math.inf
    task.moving, task.goals = len(velocity), 0
    for joint in range(world.robot.joints):
        task.start.outer[joint], task.velocity[joint] = start[joint], velocity[joint] if task.moving else 0.0
        task.goal[0].outer[joint] = goals[0, joint]
    outcome = check_ends(world, task, goals, mode)
    return TIMED_OUT if outcome != FOUND and is_late(task) else outcome


@kernel
def move_straight(
    robots: Robots, solids: Matrix, bounds: Table, links: Links, points: Matrix, ignored: Indices, tasks: Tasks,
    goal: int, a: Vector, b: Vector, first: bool, last: bool, step: float,
) -> bool:  # fmt: skip
    """`settle` the straight move from `a` to `b`."""
    world, task = World(robots[0], solids, bounds, links, points, ignored), tasks[0]
    if not is_free(world, task, task.goal[goal], a, b):  # Most are not, and this is quicker than timing them.
        return False
    for joint in range(len(a)):
        store(task.path, joint, straight(a[joint], b[joint]))
    return settle(world, task, task.goal[goal], a, b, first, last, step)


@kernel
def describe_moves(
    robots: Robots, solids: Matrix, bounds: Table, links: Links, points: Matrix, ignored: Indices,
    starts: Matrix, goals: Matrix, probes: Probes, features: Table,
) -> None:  # fmt: skip
    """A row of features for each goal, from its own start or from a single one."""
    world = World(robots[0], solids, bounds, links, points, ignored)
    for row in range(len(goals)):
        describe(world, starts[row % len(starts)], goals[row], probes, features[row])


@kernel
def refine(
    robots: Robots, solids: Matrix, bounds: Table, links: Links, points: Matrix, ignored: Indices, tasks: Tasks,
    detours: Tables, goals: Indices, least: int, budget: int,
) -> bool:  # fmt: skip
    """`refine_best`. With no budget, the first detour is timed and proved as it is."""
    world, task = World(robots[0], solids, bounds, links, points, ignored), tasks[0]
    if budget:
        return refine_best(world, task, detours, goals, least, budget)
    goal = task.goal[goals[0]]
    set_path(world.robot, task.start, goal, detours[0], task.path)
    return settle(world, task, goal, task.start.q[:], goal.q[:], True, True, 0.0)


@kernel
def search(
    robots: Robots, solids: Matrix, bounds: Table, links: Links, points: Matrix, ignored: Indices, tasks: Tasks,
    searches: Searches, tries: int,
) -> bool:  # fmt: skip
    return connect(World(robots[0], solids, bounds, links, points, ignored), tasks[0], searches[0], tries)


@kernel
def recheck(
    robots: Robots, solids: Matrix, bounds: Table, links: Links, points: Matrix, ignored: Indices, tasks: Tasks,
    curve: Matrix, start: Vector, step: float, margins: Vector,
) -> bool:  # fmt: skip
    """Prove the rest of a motion that began at `start`, and that ends where the curve does."""
    world, task = World(robots[0], solids, bounds, links, points, ignored), tasks[0]
    begin_task(task, margins, -1, math.inf)
    task.retreat, task.approach, task.tilt = 0.0, 0.0, math.inf
    for joint in range(world.robot.joints):
        task.start.outer[joint], task.goal[0].outer[joint] = start[joint], curve[joint, -1]
    inspect(world, task, task.start, True)  # The arm may have left the start, so a collision there is no matter.
    task.start.tight = True  # And the check may have ended at that collision.
    if inspect(world, task, task.goal[0], False) != FOUND:
        return False
    return prove(world, task, task.goal[0], curve, curve.shape[1], step) <= 1
