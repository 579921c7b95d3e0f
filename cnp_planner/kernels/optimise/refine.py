"""Sequential quadratic programming, spent on whichever guess looks best until one of them is certified.

Each step is Newton's on the `cost`, projected onto the linearised `constraints`, and cut to a trust region.
"""

import math

from cnp_planner.kernels.certify.motion import time_and_certify
from cnp_planner.kernels.kinematics.joints import couple_lanes, within_limits
from cnp_planner.kernels.optimise.constraints import Violation, add_limits, linearise
from cnp_planner.kernels.optimise.cost import newton
from cnp_planner.kernels.optimise.polygons import Polygon, is_inner, set_detour, set_path, time_and_length
from cnp_planner.kernels.optimise.qp import PIVOTS, QuadraticProgram, project
from cnp_planner.kernels.robot import Robot
from cnp_planner.kernels.scene import World
from cnp_planner.kernels.simd.compile import inline, routine
from cnp_planner.kernels.simd.lanes import highest, spread, where
from cnp_planner.kernels.simd.memory import load, local, store
from cnp_planner.kernels.simd.records import Array, Record, array
from cnp_planner.kernels.task import Task, is_late
from cnp_planner.kernels.values import LENGTH_COST, Ends, Log, Motion, Move, Path

GUESSES = 64
STRIDE, TRUST = 0.4, 0.45  # The most radians that the cost asks for in a step, and the most in a step at all.
COOLING = 0.85  # Of the stride, at each step that a guess is still not free.
WIDENING = 0.002  # Metres of extra margin after each failed proof.
CRAMPED, PATIENCE = 0.003, 4  # A guess that lacks so many metres would be slow, and gets up to so many more steps.
UNTRIED_COST, OVERLAP_COST, STEP_COST = 0.05, 0.3, 0.02  # Seconds: once, per metre of summed overlap, and per step.


class _Guess(Record):
    polygon: Polygon
    score: float  # In seconds. The least is worked on.
    steps: int
    margin: float


class _Guesses(Record):
    guess: list[_Guess] = array(_Guess, GUESSES)


@inline
def worth(robot: Robot, polygon: Polygon) -> float:
    time, length = time_and_length(robot, polygon)
    return time + LENGTH_COST * length


@inline
def take_step(robot: Robot, move: Move, stride: float, qp: QuadraticProgram, polygon: Polygon) -> None:
    """From a polygon whose constraints the QP has."""
    newton(robot, move, polygon, stride, qp)
    add_limits(robot, polygon, qp)
    project(robot.joints, qp, PIVOTS if move.task.tilt < math.inf or robot.tools > 1 else PIVOTS // 2)
    largest = spread(1e-9)
    for joint in range(robot.joints):
        largest = max(largest, abs(load(qp.move, joint)))
    scale = min(TRUST / highest(largest), 1.0)
    for joint in range(robot.joints):
        points = load(polygon.point, joint)
        moved = within_limits(robot, joint, points + load(qp.move, joint) * scale)
        store(polygon.point, joint, where(is_inner(), moved, points))
    couple_lanes(robot, polygon.point)


@routine
def certify_polygon(world: World, move: Move, polygon: Polygon, path: Path, motion: Motion) -> bool:
    """As the whole way from the start to the goal."""
    path.is_from_start = path.is_to_goal = True
    set_path(world.robot, move, polygon, move.start.path_q[:], move.goal.path_q[:], path)
    return time_and_certify(world, move, path, 0.0, motion)


@inline
def refine_best(
    world: World, task: Task, ends: Ends, detours: Array, goals: Array, least: int, budget: int, log: Log,
    path: Path, motion: Motion,
) -> int:  # fmt: skip
    """Optimise detours, each to its own goal, for `least` steps each and `budget` steps in all.

    Sets the path and the motion of the first to be certified, and returns its goal among the ends; or -1.
    """
    robot, guesses, count = world.robot, local(_Guesses).guess, min(len(detours), GUESSES)
    qp, violation = local(QuadraticProgram), local(Violation)
    for index in range(count):
        guess = guesses[index]
        set_detour(robot, Move(task, ends.start, ends.goal[goals[index]], log), detours[index], guess.polygon)
        guess.score = worth(robot, guess.polygon) + UNTRIED_COST
        guess.steps = 0
        guess.margin = 0.0
    for _ in range(budget):
        if is_late(task):
            break
        best = 0
        for index in range(count):
            if guesses[index].score < guesses[best].score:
                best = index
        guess, move = guesses[best], Move(task, ends.start, ends.goal[goals[best]], log)
        overdue = guess.steps - least
        linearise(world, move, guess.polygon, guess.margin, qp, violation)
        if violation.may_be_free and overdue >= 0 and (violation.lack < CRAMPED or overdue >= PATIENCE):
            if certify_polygon(world, move, guess.polygon, path, motion):
                return goals[best]
            guess.margin += WIDENING
        take_step(robot, move, STRIDE * COOLING ** max(overdue, 0), qp, guess.polygon)
        guess.score = worth(robot, guess.polygon) + OVERLAP_COST * violation.overlap + STEP_COST * max(overdue + 1, 0)
        guess.steps += 1
    return -1
