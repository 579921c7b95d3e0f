"""Local refinement for clearance and duration, spent on whichever candidate path looks best until one is proved.

Each step is one of sequential quadratic programming: Newton's step on the cost, projected onto the constraints.
"""

import math

from cnp_planner.kernels.clock import is_late
from cnp_planner.kernels.compile import inline
from cnp_planner.kernels.constraints import add_limits, linearise
from cnp_planner.kernels.cost import newton
from cnp_planner.kernels.lanes import highest, ramp, spread, where
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.mimics import couple_lanes
from cnp_planner.kernels.paths import LENGTH_COST, SPANS, set_path, time_and_length
from cnp_planner.kernels.quadratic import PIVOTS, PROGRAM, project
from cnp_planner.kernels.records import JOINTS, POINTS, Record, World, record
from cnp_planner.kernels.settle import settle
from cnp_planner.kernels.vectors import Array

CANDIDATES = 64
STRIDE, TRUST = 0.4, 0.45  # The most radians that the cost asks for in a step, and the most in a step at all.
COOLING = 0.85  # Of the stride, at each step that a path is still not free.
WIDENING = 0.002  # Metres of extra margin after each failed proof.
CRAMPED, PATIENCE = 0.003, 4  # A path that lacks so many metres would be slow, and gets up to so many more steps.
UNTRIED_COST, OVERLAP_COST, STEP_COST = 0.05, 0.3, 0.02  # Seconds: once, per metre of summed overlap, and per step.

_FIELD = record(
    path=("f4", CANDIDATES, JOINTS, POINTS),
    score=("f8", CANDIDATES),
    steps=("i8", CANDIDATES),
    margin=("f8", CANDIDATES),
)


@inline
def improve(robot: Record, task: Record, goal: Record, path: Array, stride: float, program: Record) -> None:
    """Take one step from a path that `linearise` has just seen."""
    newton(robot, task.start, goal, path, stride, program)
    add_limits(robot, path, program)
    project(robot.joints, program, PIVOTS if task.tilt < math.inf else PIVOTS // 2)
    largest = spread(1e-9)
    for joint in range(robot.joints):
        largest = max(largest, abs(load(program.move, joint)))
    scale = min(TRUST / highest(largest), 1.0)
    for joint in range(robot.joints):
        points = load(path, joint)
        moved = min(max(points + load(program.move, joint) * scale, robot.lower[joint]), robot.upper[joint])
        store(path, joint, where((ramp() > 0) & (ramp() < SPANS), moved, points))
    couple_lanes(robot, path)


@inline
def worth(robot: Record, path: Array) -> float:
    time, length = time_and_length(robot, path)
    return time + LENGTH_COST * length


@inline
def refine_best(world: World, task: Record, detours: Array, goals: Array, least: int, budget: int) -> bool:
    """Leave in the task the first candidate to be proved after `least` steps, within `budget` steps over all."""
    robot, field, program, count = world.robot, local(_FIELD), local(PROGRAM), min(len(detours), CANDIDATES)
    for index in range(count):
        set_path(robot, task.start, task.goal[goals[index]], detours[index], field.path[index])
        field.score[index], field.steps[index], field.margin[index] = (
            worth(robot, field.path[index]) + UNTRIED_COST,
            0,
            0,
        )
    for _ in range(budget):
        if is_late(task):
            break
        best = 0
        for index in range(count):
            best = index if field.score[index] < field.score[best] else best
        goal, path, extra = task.goal[goals[best]], field.path[best], field.steps[best] - least
        overlap, promising, lack = linearise(world, task, goal, path, field.margin[best], program)
        if promising and extra >= 0 and (lack < CRAMPED or extra >= PATIENCE):
            for joint in range(robot.joints):
                store(task.path, joint, load(path, joint))
            if settle(world, task, goal, task.start.q[:], goal.q[:], True, True, 0.0):
                return True
            field.margin[best] += WIDENING
        improve(robot, task, goal, path, STRIDE * COOLING ** max(extra, 0), program)
        field.score[best] = worth(robot, path) + OVERLAP_COST * overlap + STEP_COST * max(extra + 1, 0)
        field.steps[best] += 1
    return False
