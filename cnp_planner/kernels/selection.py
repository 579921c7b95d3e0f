"""Spending refinement on whichever candidate path looks best, until one is proved."""

from cnp_planner.kernels.compile import routine
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.paths import cruising_time, path_length, set_path, straight
from cnp_planner.kernels.proof import prove
from cnp_planner.kernels.records import JOINTS, POINTS, Record, World, record
from cnp_planner.kernels.refine import PROGRAM, improve, linearise
from cnp_planner.kernels.timing import time_path
from cnp_planner.kernels.vectors import Array

CANDIDATES = 64

_FIELD = record(
    path=("f4", CANDIDATES, JOINTS, POINTS),
    score=("f8", CANDIDATES),
    steps=("i8", CANDIDATES),
    margin=("f8", CANDIDATES),
)


@routine
def settle(world: World, task: Record, goal: Record, path: Array) -> bool:
    """Time a path into the task, and prove it."""
    for joint in range(world.robot.joints):
        store(task.path, joint, load(path, joint))
    task.stat[1] += 1
    return time_path(world.robot, task, task.start.q[:], goal.q[:]) and prove(world, task, goal)


@routine
def go_straight(world: World, task: Record, goal: Record, a: Array, b: Array) -> bool:
    for joint in range(world.robot.joints):
        store(task.path, joint, straight(a[joint], b[joint]))
    return time_path(world.robot, task, a, b) and prove(world, task, goal)


@routine
def refine_best(world: World, task: Record, detours: Array, goals: Array, least: int, budget: int) -> int:
    robot, field, program, tune = world.robot, local(_FIELD), local(PROGRAM), task.tune
    count = min(len(detours), CANDIDATES)
    for index in range(count):
        set_path(robot, task.start, task.goal[goals[index]], detours[index], field.path[index])
        field.score[index], field.steps[index], field.margin[index] = cruising_time(robot, field.path[index]) + tune[34] * path_length(robot, field.path[index]) + tune[35], 0, 0.0
    for _ in range(budget):
        best = 0
        for index in range(count):
            best = index if field.score[index] < field.score[best] else best
        goal, path = task.goal[goals[best]], field.path[best]
        linearise(world, task, goal, path, field.margin[best], program)
        task.stat[0] += 1
        if field.steps[best] >= least and program.worst < 0:
            if settle(world, task, goal, path):
                return best
            field.margin[best] += tune[13]
        improve(robot, path, tune[14] * tune[17] ** max(field.steps[best] - least, 0), program, tune)
        field.steps[best] += 1
        field.score[best] = (
            cruising_time(robot, path) + tune[34] * path_length(robot, path) + tune[15] * program.overlap + tune[16] * max(field.steps[best] - least, 0)
        )
    return -1
