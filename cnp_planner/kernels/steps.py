"""The steps of a plan, as Python calls them. Each takes the robot, the scene's two arrays and the plan's task."""

import numpy as np

from cnp_planner.kernels.arguments import Indices, Matrix, Probes, Robots, Searches, Table, Tables, Tasks, Vector
from cnp_planner.kernels.compile import kernel
from cnp_planner.kernels.ends import inspect
from cnp_planner.kernels.features import describe
from cnp_planner.kernels.goals import BLOCKED, FOUND, find_goals
from cnp_planner.kernels.memory import store
from cnp_planner.kernels.paths import set_path, straight
from cnp_planner.kernels.records import World
from cnp_planner.kernels.refine import refine_best, settle
from cnp_planner.kernels.search import connect, is_free
from cnp_planner.kernels.vectors import read_frame

START_BLOCKED = 3


@kernel
def find_ends(
    robots: Robots,
    solids: Matrix,
    bounds: Table,
    tasks: Tasks,
    start: Vector,
    goal: Vector,
    clearance: float,
    seed: int,
    roam: bool,
) -> int:
    """Begin a task: check the start, and find goal configurations. `goal` is a frame's twelve numbers, or joints."""
    world, task = World(robots[0], solids, bounds), tasks[0]
    task.clearance, task.random, task.goals = clearance, np.uint64(seed), 0
    for joint in range(world.robot.joints):
        task.start.q[joint], task.goal[0].q[joint] = start[joint], goal[joint]
    if not inspect(world, task, task.start):
        return START_BLOCKED
    if len(goal) > world.robot.joints:
        return find_goals(world, task, read_frame(goal, 0), roam)
    task.goals = 1
    return FOUND if inspect(world, task, task.goal[0]) else BLOCKED


@kernel
def move_straight(robots: Robots, solids: Matrix, bounds: Table, tasks: Tasks, goal: int, a: Vector, b: Vector) -> bool:
    """Time and prove the straight move from `a` to `b`, as all or part of the way to a goal."""
    world, task = World(robots[0], solids, bounds), tasks[0]
    if not is_free(world, task, task.goal[goal], a, b):  # Most are not, and this is quicker than timing them.
        return False
    for joint in range(len(a)):
        store(task.path, joint, straight(a[joint], b[joint]))
    return settle(world, task, task.goal[goal], a, b)


@kernel
def describe_moves(
    robots: Robots, solids: Matrix, bounds: Table, starts: Matrix, goals: Matrix, probes: Probes, features: Table
) -> None:
    """A row of features for each goal, from its own start or from a single one."""
    for row in range(len(goals)):
        describe(World(robots[0], solids, bounds), starts[row % len(starts)], goals[row], probes, features[row])


@kernel
def refine(
    robots: Robots,
    solids: Matrix,
    bounds: Table,
    tasks: Tasks,
    detours: Tables,
    goals: Indices,
    least: int,
    budget: int,
) -> bool:
    return refine_best(World(robots[0], solids, bounds), tasks[0], detours, goals, least, budget)


@kernel
def follow(robots: Robots, solids: Matrix, bounds: Table, tasks: Tasks, detour: Table, goal: int) -> bool:
    """Time and prove a detour as it is."""
    world, task = World(robots[0], solids, bounds), tasks[0]
    set_path(world.robot, task.start, task.goal[goal], detour, task.path)
    return settle(world, task, task.goal[goal], task.start.q[:], task.goal[goal].q[:])


@kernel
def search(robots: Robots, solids: Matrix, bounds: Table, tasks: Tasks, searches: Searches, tries: int) -> bool:
    return connect(World(robots[0], solids, bounds), tasks[0], searches[0], tries)
