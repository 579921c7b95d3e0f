"""A pool of inverse kinematics solutions, each priced by how soon the arm could be there."""

import math

from cnp_planner.kernels.branches import off_branch
from cnp_planner.kernels.chance import any_position, uniform
from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.ik import AIM, SHIFT, SOLVER, SPIN, ik_step
from cnp_planner.kernels.lanes import WIDTH, Lanes, bits, first_bit, lowest, ramp, spread, where
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.paths import LENGTH_COST
from cnp_planner.kernels.records import GOAL_KIND, JOINT_GOAL, JOINTS, POSE_GOAL, Record, record
from cnp_planner.kernels.vectors import Array

BATCHES = 4  # Of sixteen seeds, for one goal. Several get twice as many.
LONG_WAY_SHARE = 0.3
SNAPSHOTS = 4  # Of each seed, on its way along the self-motion.

_ROWS = 2 * BATCHES * SNAPSHOTS
POOL = record(q=("f4", _ROWS, JOINTS, WIDTH), cost=("f4", _ROWS, WIDTH), which=("f4", _ROWS, WIDTH), rows="i8")


@inline
def least_time(robot: Record, joint: int, travel: Lanes) -> Lanes:
    """How long a joint alone takes from rest to rest."""
    velocity, acceleration = robot.velocity[joint], robot.acceleration[joint]
    cruising = travel * (1 / velocity) + velocity / acceleration
    return where(travel > velocity * velocity / acceleration, cruising, math.sqrt(travel * (4 / acceleration)))


@inline
def keep(robot: Record, task: Record, q: Array, arrived: int, pool: Record, row: int, roam: bool) -> None:
    time, length = spread(0), spread(0)
    for joint in range(robot.joints):
        store(pool.q, (row, joint), load(q, joint))
        travel = abs(load(q, joint) - task.start.q[joint])
        time, length = max(time, least_time(robot, joint, travel)), length + travel * travel
    store(pool.cost, row, time + LENGTH_COST * math.sqrt(length))
    for lane in range(WIDTH):
        if not arrived >> lane & 1:
            pool.cost[row, lane] = math.inf
        elif roam:
            pool.cost[row, lane] += 2 * uniform(task)


@routine
def unwind(robot: Record, task: Record, solver: Record, roam: bool) -> None:
    """Take whole turns off the joints that wind, so that each goes the short way or, to `roam`, at times the long."""
    for joint in range(robot.joints):
        for lane in range(WIDTH if robot.winds[joint] else 0):
            start, turn = task.start.q[joint], 2 * math.pi
            q = solver.chain.q[joint, lane] - turn * math.floor((solver.chain.q[joint, lane] - start) / turn + 0.5)
            other_way = q - turn if q > start else q + turn
            if not robot.lower[joint] <= q <= robot.upper[joint] or (roam and uniform(task) < LONG_WAY_SHARE):
                q = other_way
            if robot.lower[joint] <= q <= robot.upper[joint] and solver.cares[SHIFT, lane]:
                solver.chain.q[joint, lane] = q


@inline
def aim_lane(robot: Record, task: Record, solver: Record, lane: int, goal: Array) -> None:
    """A joint goal cares about nothing, so its lane stays where it is put. A position is reached upright if need be."""
    kind = goal[GOAL_KIND]
    for row in range(12):
        solver.target[row, lane] = task.upright[row - 6] if kind != POSE_GOAL and 6 <= row < 9 else goal[row]
    solver.cares[SHIFT, lane], solver.cares[SPIN, lane] = kind != JOINT_GOAL, kind == POSE_GOAL
    solver.cares[AIM, lane] = kind == POSE_GOAL or (kind != JOINT_GOAL and task.tilt < math.inf and lane % 4 < 3)
    for joint in range(robot.joints if kind == JOINT_GOAL else 0):
        solver.chain.q[joint, lane] = goal[joint]


@inline
def fill(
    robot: Record, task: Record, goals: Array, turns: Array, dealt: int, pool: Record, local_seeds: bool, roam: bool
) -> None:
    """Solve from fresh seeds, dealt round the goals listed in `turns`, of which `dealt` have had their turn.

    With `local_seeds`, half of them spread out from the start, which is one itself.
    """
    solver, batches = local(SOLVER), BATCHES if len(turns) == 1 else 2 * BATCHES
    pool.rows = batches * SNAPSHOTS
    for batch in range(batches):
        for joint in range(robot.joints):
            for lane in range(WIDTH):
                solver.chain.q[joint, lane] = any_position(robot, task, joint)
            if local_seeds and batch < batches // 2:
                start, share = (
                    task.start.outer[joint],
                    ramp() * (1 / WIDTH) if len(turns) == 1 else spread(batch / batches),
                )
                store(solver.chain.q, joint, start + (load(solver.chain.q, joint) - start) * share)
            store(solver.blocked, joint, 0)
        first = batch * SNAPSHOTS
        for lane in range(WIDTH):
            which = turns[(dealt + batch * WIDTH + lane) % len(turns)]
            pool.which[first, lane] = which
            aim_lane(robot, task, solver, lane, goals[which])
        for row in range(first, first + SNAPSHOTS):
            arrived = 0
            for iteration in range(4 if row > first else 10):
                arrived = ik_step(robot, solver, task.start.q, row > first and iteration == 0)
            if task.keeps_branch:
                arrived &= ~off_branch(robot, solver.chain, task)
            unwind(robot, task, solver, roam)
            store(pool.which, row, load(pool.which, first))
            keep(robot, task, solver.chain.q, arrived, pool, row, roam)


@routine
def cheapest(pool: Record) -> tuple[int, int, float]:
    least = spread(math.inf)
    for row in range(pool.rows):
        least = min(least, load(pool.cost, row))
    cost = lowest(least)
    for row in range(pool.rows):
        lanes = ~bits(load(pool.cost, row) > cost) & ((1 << WIDTH) - 1)
        if lanes:
            return row, first_bit(lanes), cost
    return 0, 0, math.inf


@routine
def strike_near(robot: Record, pool: Record, q: Array, radius: float, which: float) -> None:
    """Rule out the solutions near a configuration: those for one goal or, if `which` is negative, for any."""
    for row in range(pool.rows):
        apart = abs(load(pool.which, row) - which) if which >= 0 else spread(0)
        for joint in range(robot.joints):
            apart = max(apart, abs(load(pool.q, (row, joint)) - q[joint]))
        store(pool.cost, row, where(apart < radius, math.inf, load(pool.cost, row)))


@routine
def strike_goal(pool: Record, which: int) -> None:
    for row in range(pool.rows):
        store(pool.cost, row, where(abs(load(pool.which, row) - which) < 0.5, math.inf, load(pool.cost, row)))


@inline
def take(robot: Record, goals: Array, pool: Record, row: int, lane: int, q: Array) -> int:
    """Copy a solution into `q`, a joint goal exactly as it was given, and return which goal it is for."""
    which = int(pool.which[row, lane])
    for joint in range(robot.joints):
        value = goals[which, joint] if goals[which, GOAL_KIND] == JOINT_GOAL else pool.q[row, joint, lane]
        q[joint] = min(max(value, robot.lower[joint]), robot.upper[joint])
    return which
