"""IK candidates: solutions from many random seeds, each priced by how soon the arm could be there.

cost = the slowest joint's time from rest to rest + LENGTH_COST * the distance in joint space
"""

import math
from typing import NamedTuple

from cnp_planner.kernels.certify.tools import tool_at
from cnp_planner.kernels.ik.branches import off_branch
from cnp_planner.kernels.ik.solver import Solver, ik_step
from cnp_planner.kernels.kinematics.joints import any_position, within_limits
from cnp_planner.kernels.robot import JOINTS, Robot
from cnp_planner.kernels.simd.compile import inline, routine
from cnp_planner.kernels.simd.lanes import ALL_LANES, WIDTH, Lanes, bits, first_bit, lowest, ramp, spread, where
from cnp_planner.kernels.simd.memory import load, local, store
from cnp_planner.kernels.simd.random import Random, uniform
from cnp_planner.kernels.simd.records import Array, Record, floats
from cnp_planner.kernels.task import ANYWHERE, POSE, Goal, Goals, Task
from cnp_planner.kernels.values import LENGTH_COST, End

BATCHES = 4  # Of sixteen seeds, for one goal. Several get twice as many.
SNAPSHOTS = 4  # Of each seed, on its way along the self-motion.
FIRST_STEPS, LATER_STEPS = 10, 4  # Of IK, before the first snapshot and before each other.
LONG_WAY_SHARE = 0.3
ANY_GOAL = -1

_ROWS = 2 * BATCHES * SNAPSHOTS


class Candidates(Record):
    rows: int  # Of sixteen.
    q: Array = floats(JOINTS, _ROWS, WIDTH)
    cost: Array = floats(_ROWS, WIDTH)  # Infinite for one that missed its goal, or is ruled out.
    goal: Array = floats(_ROWS, WIDTH)  # Which it is for.


class Round(NamedTuple):
    """How one round of seeds is drawn."""

    goals: Array  # Those that take turns at the seeds,
    dealt: int  # and how many turns they have had.
    near_start: bool  # Whether half of the seeds spread out from the start, which is one itself.
    roam: bool  # Whether to shuffle the costs and the windings, for solutions other than the quickest.
    keeps_branch: bool


@inline
def least_time(robot: Robot, joint: int, travel: Lanes) -> Lanes:
    """How long a joint alone takes from rest to rest."""
    velocity, acceleration = robot.velocity[joint], robot.acceleration[joint]
    cruising = travel * (1 / velocity) + velocity / acceleration
    return where(travel > velocity * velocity / acceleration, cruising, math.sqrt(travel * (4 / acceleration)))


@inline
def keep(robot: Robot, start: End, q: Array, row: int, candidates: Candidates) -> None:
    time = squares = spread(0)
    for joint in range(robot.joints):
        store(candidates.q, (joint, row), load(q, joint))
        travel = abs(load(q, joint) - start.path_q[joint])
        time = max(time, least_time(robot, joint, travel))
        squares += travel * travel
    store(candidates.cost, row, time + LENGTH_COST * math.sqrt(squares))


@routine
def unwind(robot: Robot, start: End, roam: bool, random: Random, solver: Solver) -> None:
    """Take whole turns off the joints that wind, so that each goes the short way or, to `roam`, at times the long."""
    for joint in range(robot.joints):
        if not robot.winds[joint]:
            continue
        lower, upper, first = robot.lower[joint], robot.upper[joint], start.path_q[joint]
        for lane in range(WIDTH):
            q = solver.poses.q[joint, lane] + 0.0
            q -= 2 * math.pi * math.floor((q - first) / (2 * math.pi) + 0.5)
            if not lower <= q <= upper or (roam and uniform(random) < LONG_WAY_SHARE):
                q -= math.copysign(2 * math.pi, q - first)
            if lower <= q <= upper and solver.may_move[lane]:
                solver.poses.q[joint, lane] = q


@inline
def aim_lane(robot: Robot, task: Task, start: End, goal: Goal, lane: int, solver: Solver) -> int:
    """Give a lane its goal. Returns a bit for each joint that moves a tool which has a target.

    Under a limit on tilt, most lanes reach a position upright.
    """
    needed = 0
    solver.may_move[lane] = not goal.is_configuration
    for tool in range(robot.tools):
        target, kind = solver.target[tool], goal.kind[tool]
        for row in range(12):
            target.frame[row, lane] = goal.target[tool, row]
        target.position[lane] = kind != ANYWHERE
        target.axis[lane] = target.spin[lane] = kind == POSE
        if kind != POSE and task.tilt < math.inf and not goal.is_configuration and lane % 4 < 3:
            upright = tool_at(robot, start, tool).z
            target.frame[6, lane], target.frame[7, lane], target.frame[8, lane] = upright.x, upright.y, upright.z
            target.axis[lane] = 1
        if kind != ANYWHERE:
            needed |= robot.ancestors[robot.tool[tool].frame]
    return needed


@inline
def draw_seeds(robot: Robot, start: End, share: Lanes, random: Random, solver: Solver) -> None:
    """Each lane is its `share` of the way from the start to a random configuration."""
    q = solver.poses.q
    for joint in range(robot.joints):
        for lane in range(WIDTH):
            q[joint, lane] = any_position(robot, joint, start.path_q[joint], random)
        store(q, joint, start.q[joint] + (load(q, joint) - start.q[joint]) * share)
        store(solver.blocked, joint, 0)


@inline
def deal_goals(
    robot: Robot, task: Task, start: End, goals: Goals, draw: Round, batch: int, solver: Solver, dealt: Array
) -> None:  # fmt: skip
    """Give each lane of a batch the next goal in turn. Joints that it does not need stay still, unless they `roam`."""
    for lane in range(WIDTH):
        which = draw.goals[(draw.dealt + batch * WIDTH + lane) % len(draw.goals)]
        dealt[lane] = which
        goal = goals[which]
        needed = aim_lane(robot, task, start, goal, lane, solver)
        for joint in range(robot.joints):
            if goal.is_configuration:
                solver.poses.q[joint, lane] = goal.q[joint]
            elif not (needed >> joint & 1 or draw.roam):
                solver.poses.q[joint, lane] = start.path_q[joint]


@inline
def find_candidates(
    robot: Robot, task: Task, start: End, goals: Goals, draw: Round, random: Random, candidates: Candidates
) -> None:  # fmt: skip
    solver, batches = local(Solver), BATCHES if len(draw.goals) == 1 else 2 * BATCHES
    candidates.rows = batches * SNAPSHOTS
    for batch in range(batches):
        share, first = spread(1), batch * SNAPSHOTS
        if draw.near_start and batch < batches // 2:
            share = ramp() * (1 / WIDTH) if len(draw.goals) == 1 else spread(batch / batches)
        draw_seeds(robot, start, share, random, solver)
        deal_goals(robot, task, start, goals, draw, batch, solver, candidates.goal[first])
        for row in range(first, first + SNAPSHOTS):
            arrived = 0
            for iteration in range(FIRST_STEPS if row == first else LATER_STEPS):
                arrived = ik_step(robot, solver, start.path_q, row > first and iteration == 0)
            if draw.keeps_branch:
                arrived &= ~off_branch(robot, solver.poses, start)
            unwind(robot, start, draw.roam, random, solver)
            keep(robot, start, solver.poses.q, row, candidates)
            store(candidates.goal, row, load(candidates.goal, first))
            for lane in range(WIDTH):
                if not arrived >> lane & 1:
                    candidates.cost[row, lane] = math.inf
                elif draw.roam:
                    candidates.cost[row, lane] += 2 * uniform(random)


@routine
def cheapest(candidates: Candidates) -> tuple[int, int, float]:
    """Its row, its lane and its cost."""
    least = spread(math.inf)
    for row in range(candidates.rows):
        least = min(least, load(candidates.cost, row))
    cost = lowest(least)
    for row in range(candidates.rows):
        lanes = ~bits(load(candidates.cost, row) > cost) & ALL_LANES
        if lanes:
            return row, first_bit(lanes), cost
    return 0, 0, math.inf


@routine
def rule_out_near(robot: Robot, candidates: Candidates, q: Array, radius: float, goal: int) -> None:
    """Those for one goal, or for ANY_GOAL, that are within a radius of `q` in every joint."""
    for row in range(candidates.rows):
        apart = spread(0) if goal == ANY_GOAL else abs(load(candidates.goal, row) - goal)
        for joint in range(robot.joints):
            apart = max(apart, abs(load(candidates.q, (joint, row)) - q[joint]))
        store(candidates.cost, row, where(apart < radius, math.inf, load(candidates.cost, row)))


@routine
def rule_out_goal(candidates: Candidates, goal: int) -> None:
    for row in range(candidates.rows):
        is_for_goal = abs(load(candidates.goal, row) - goal) < 0.5
        store(candidates.cost, row, where(is_for_goal, math.inf, load(candidates.cost, row)))


@inline
def take(robot: Robot, goals: Goals, candidates: Candidates, row: int, lane: int, q: Array) -> int:
    """Copy a candidate into `q`, a joint goal exactly as it was given, and return which goal it is for."""
    which = int(candidates.goal[row, lane])
    for joint in range(robot.joints):
        value = goals[which].q[joint] if goals[which].is_configuration else candidates.q[joint, row, lane]
        q[joint] = within_limits(robot, joint, value)
    return which
