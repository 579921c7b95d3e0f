"""Turning a goal pose into a few different, collision-free configurations that are quick to reach."""

import math

import numpy as np

from cnp_planner.kernels.chance import any_position, uniform
from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.contacts import SWEEP, begin_scan, drop_sag, next_contact
from cnp_planner.kernels.ends import inspect
from cnp_planner.kernels.ik import SOLVER, ik_step
from cnp_planner.kernels.lanes import WIDTH, Lanes, bits, first_bit, lowest, ramp, spread, where
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.paths import LENGTH_COST
from cnp_planner.kernels.records import GOALS, JOINTS, Record, World, record
from cnp_planner.kernels.vectors import Array, Frame

FOUND, UNREACHABLE, BLOCKED = 0, 1, 2
WANTED = 4
BATCHES = 4  # Of sixteen seeds, in one round.
ROUNDS = 64  # Before giving up.
SNAPSHOTS = 4  # Of each seed, on its way along the self-motion.
SAME, DISTINCT = 0.12, 0.5  # Radians in some joint: between solutions worth checking, and between goals.
CROWDING_COST = 3.0  # Seconds that one metre of overlap between the arm's spheres and the scene is worth.
HOPELESS = 1e3  # A solution that costs more overlaps something by more than its spheres stick out.
NEARBY = 0.05  # Radians. A solution this near the start needs no rival.

_ROWS = BATCHES * SNAPSHOTS
_POOL = record(q=("f4", _ROWS, JOINTS, WIDTH), cost=("f4", _ROWS, WIDTH))


@inline
def least_time(robot: Record, joint: int, travel: Lanes) -> Lanes:
    """How long a joint alone takes from rest to rest."""
    velocity, acceleration = robot.velocity[joint], robot.acceleration[joint]
    cruising = travel * (1 / velocity) + velocity / acceleration
    return where(travel > velocity * velocity / acceleration, cruising, math.sqrt(travel * (4 / acceleration)))


@routine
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
def fill(robot: Record, task: Record, target: Frame, pool: Record, local_seeds: bool, roam: bool) -> None:
    """Solve from fresh seeds. With `local_seeds`, half of them spread out from the start, which is one itself."""
    solver = local(SOLVER)
    for batch in range(BATCHES):
        for joint in range(robot.joints):
            for lane in range(WIDTH):
                solver.chain.q[joint, lane] = any_position(robot, task, joint)
            if local_seeds and batch < BATCHES // 2:
                start = task.start.q[joint]
                store(solver.chain.q, joint, start + (load(solver.chain.q, joint) - start) * (ramp() * (1 / WIDTH)))
            store(solver.blocked, joint, 0)
        for snapshot in range(SNAPSHOTS):
            arrived = 0
            for iteration in range(4 if snapshot else 10):
                arrived = ik_step(robot, solver, target, task.start.q, snapshot > 0 and iteration == 0)
            keep(robot, task, solver.chain.q, arrived, pool, batch * SNAPSHOTS + snapshot, roam)


@inline
def cheapest(pool: Record, rows: int) -> tuple[int, int, float]:
    least = spread(math.inf)
    for row in range(rows):
        least = min(least, load(pool.cost, row))
    cost = lowest(least)
    for row in range(rows):
        lanes = ~bits(load(pool.cost, row) > cost) & ((1 << WIDTH) - 1)
        if lanes:
            return row, first_bit(lanes), cost
    return 0, 0, math.inf


@routine
def strike_near(robot: Record, pool: Record, rows: int, q: Array, radius: float) -> None:
    for row in range(rows):
        apart = spread(0)
        for joint in range(robot.joints):
            apart = max(apart, abs(load(pool.q, (row, joint)) - q[joint]))
        store(pool.cost, row, where(apart < radius, math.inf, load(pool.cost, row)))


@inline
def take(robot: Record, pool: Record, row: int, lane: int, q: Array) -> None:
    for joint in range(robot.joints):
        q[joint] = min(max(pool.q[row, joint, lane], robot.lower[joint]), robot.upper[joint])


@routine
def shortlist(world: World, task: Record, pool: Record, best: Record) -> bool:
    """Move the sixteen cheapest solutions to the first row of `best`, and charge each for how crowded its arm is."""
    robot, sweep, q = world.robot, local(SWEEP), task.goal[task.goals].q
    for slot in range(WIDTH):
        row, lane, best.cost[0, slot] = cheapest(pool, _ROWS)
        if slot == 0 and best.cost[0, 0] == math.inf:
            return False
        if best.cost[0, slot] < math.inf:
            take(robot, pool, row, lane, q)
            strike_near(robot, pool, _ROWS, q, SAME)
        for joint in range(robot.joints):
            best.q[0, joint, slot] = sweep.begin.q[joint, slot] = sweep.end.q[joint, slot] = q[joint]
    drop_sag(robot, sweep)
    begin_scan(robot, sweep, task.clearance + 0.01)
    crowding = spread(0)
    while next_contact(world, sweep):
        if robot.frame[sweep.body] < robot.joints or sweep.other < 0:  # The hand is the same in every solution.
            gap, slack = load(sweep.gap, 0), robot.overshoot[sweep.body]
            slack += robot.overshoot[-1 - sweep.other] if sweep.other < 0 else np.float32(0)
            crowding = max(crowding, where(gap < -slack - 1e-3, HOPELESS, sweep.within - gap))
    cost = load(best.cost, 0)
    store(best.cost, 0, cost + where(crowding < HOPELESS, CROWDING_COST * crowding * min(cost, 1), 2 * HOPELESS))
    return True


@inline
def admit(world: World, task: Record, best: Record) -> None:
    """Keep the free goal in the task's next slot. One that lacks the clearance serves only if no other has it."""
    robot, end, first = world.robot, task.goal[task.goals], task.goal[0]
    if end.shortfall > first.shortfall + 5e-5:
        return
    strike_near(robot, best, 1, end.q, DISTINCT)
    if end.shortfall < first.shortfall - 5e-5:
        for joint in range(robot.joints):
            first.q[joint] = end.q[joint]
        task.goals = 0
        inspect(world, task, first)
    task.goals += 1


@inline
def is_nearby(robot: Record, a: Array, b: Array) -> bool:
    apart = 0.0
    for joint in range(robot.joints):
        apart = max(apart, abs(a[joint] - b[joint]))
    return apart < NEARBY


@routine
def find_goals(world: World, task: Record, target: Frame, roam: bool) -> int:
    """Put goal configurations in the task: the quickest few or, to `roam`, as many as fit and of any kind."""
    robot, pool, best = world.robot, local(_POOL), local(_POOL)
    outcome, wanted = UNREACHABLE, GOALS if roam else WANTED
    for attempt in range(ROUNDS):
        fill(robot, task, target, pool, attempt == 0 and not roam, roam)
        while task.goals < wanted and shortlist(world, task, pool, best):
            for kept in range(task.goals):
                strike_near(robot, best, 1, task.goal[kept].q, DISTINCT)
            while task.goals < wanted:
                row, lane, cost = cheapest(best, 1)
                if cost == math.inf or (cost > HOPELESS and outcome == BLOCKED):
                    break
                end, outcome, best.cost[0, lane] = task.goal[task.goals], BLOCKED, math.inf
                take(robot, best, row, lane, end.q)
                if inspect(world, task, end):
                    admit(world, task, best)
                    if is_nearby(robot, task.start.q, task.goal[0].q) and not roam:
                        return FOUND
                elif robot.frame[task.fault_body] == robot.joints and task.fault_other >= 0 and not task.goals:
                    return BLOCKED  # The hand is in the same place in every solution.
        if task.goals > 1 or (task.goals and attempt):
            break
    return FOUND if task.goals else outcome
