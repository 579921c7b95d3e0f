"""Turning goals into a few different, collision-free configurations that are quick to reach."""

import math

import numpy as np

from cnp_planner.kernels.clock import is_late
from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.contacts import SUNK, SWEEP, begin_scan, drop_sag, excuse, next_contact, place_bodies
from cnp_planner.kernels.ends import inspect
from cnp_planner.kernels.lanes import WIDTH, spread, where
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.outcomes import BLOCKED, FOUND, TILTED, UNREACHABLE
from cnp_planner.kernels.pool import POOL, SNAPSHOTS, cheapest, fill, strike_goal, strike_near, take
from cnp_planner.kernels.records import EXACT, GOAL_KIND, GOALS, POSE_GOAL, POSITION_GOAL, Record, World, record
from cnp_planner.kernels.vectors import Array
from cnp_planner.kernels.walks import kind_of

WANTED = 4
MOST_GOALS = 4096
ROUNDS = 64  # Of seeds, before giving up.
BRANCH_ROUNDS = 6  # Before giving up on the start's branch.
FUSSY_ROUNDS = 4  # Before accepting a configuration that lacks the clearance.
SAME, DISTINCT = 0.12, 0.5  # Radians in some joint: between solutions worth checking, and between goals.
ROOMY = 0.01  # Metres beyond the clearance within which the arm counts as crowded.
CROWDING_COST = 3.0  # Seconds that one metre of overlap between the arm's spheres and the scene is worth.
HOPELESS = 1e3  # A solution that costs more overlaps something by more than its spheres stick out.
NEARBY = 0.05  # Radians. A solution this near the start needs no rival.

_OPEN = record(goal=("i8", MOST_GOALS), count="i8")  # The goals that are not yet ruled out.


@inline
def shortlist(world: World, task: Record, goals: Array, pool: Record, best: Record, same: float) -> bool:
    """Move the sixteen cheapest solutions to the one row of `best`, and charge each for how crowded its arm is."""
    robot, sweep, q = world.robot, local(SWEEP), task.goal[task.goals].outer
    best.rows = 1
    for slot in range(WIDTH):
        row, lane, best.cost[0, slot] = cheapest(pool)
        if slot == 0 and best.cost[0, 0] == math.inf:
            return False
        if best.cost[0, slot] < math.inf:
            best.which[0, slot] = take(robot, goals, pool, row, lane, q)
            strike_near(robot, pool, q, same, best.which[0, slot])
        for joint in range(robot.joints):
            best.q[0, joint, slot] = sweep.begin.q[joint, slot] = sweep.end.q[joint, slot] = q[joint]
    drop_sag(robot, sweep)
    place_bodies(robot, sweep, task.clearance + ROOMY, task.self_clearance + ROOMY)
    begin_scan(robot, sweep)
    crowding = spread(0)
    while next_contact(world, sweep):
        if excuse(robot, sweep):
            continue
        gap, slack = load(sweep.gap, 0), robot.overshoot[sweep.body]
        slack += robot.overshoot[-1 - sweep.other] if sweep.other < 0 else np.float32(0)
        if sweep.other < 0 or kind_of(world, sweep.other) == EXACT:
            crowding = where(gap < -slack - SUNK, HOPELESS, crowding)
        if robot.frame[sweep.body] < robot.joints or sweep.other < 0:  # The hand must go where it is sent.
            crowding = max(crowding, (task.self_clearance if sweep.other < 0 else task.clearance) + ROOMY - gap)
    cost = load(best.cost, 0)
    store(best.cost, 0, cost + where(crowding < HOPELESS, CROWDING_COST * crowding * min(cost, 1), 2 * HOPELESS))
    return True


@inline
def strike_rivals(robot: Record, best: Record, end: Record) -> None:
    """Rule out solutions too like a goal, unless that lacks the clearance, which one of them may have."""
    strike_near(robot, best, end.outer, DISTINCT if end.shortfall == 0 else 0.01, -1)


@inline
def admit(robot: Record, task: Record, best: Record) -> None:
    """Keep the free goal in the task's next slot. One that lacks the clearance serves only if no other has it."""
    end, first = task.goal[task.goals], task.goal[0]
    if end.shortfall > first.shortfall + 5e-5:
        return
    strike_rivals(robot, best, end)
    if end.shortfall < first.shortfall - 5e-5:
        task.goal[0], task.goals = end, 0
    task.goals += 1


@inline
def is_nearby(robot: Record, a: Array, b: Array) -> bool:
    apart = 0.0
    for joint in range(robot.joints):
        apart = max(apart, abs(a[joint] - b[joint]))
    return apart < NEARBY


@inline
def rules_out_goal(robot: Record, task: Record, kind: float, outcome: int) -> bool:
    """Whether every other solution for the same goal must fail as this one did."""
    hand_blocked = outcome == BLOCKED and robot.frame[task.fault_body] == robot.joints and task.fault_other >= 0
    return kind != POSITION_GOAL and (kind != POSE_GOAL or hand_blocked or (outcome == TILTED and not task.approach))


@inline
def close(open_goals: Record, which: int) -> None:
    for at in range(open_goals.count):
        if open_goals.goal[at] == which:
            open_goals.count -= 1
            open_goals.goal[at] = open_goals.goal[open_goals.count]
            return


@routine
def find_goals(world: World, task: Record, goals: Array, roam: bool) -> int:
    """Put goal configurations in the task: the quickest few or, to `roam`, as many as fit and of any kind."""
    robot, pool, best, open_goals = world.robot, local(POOL), local(POOL), local(_OPEN)
    outcome, wanted, open_goals.count, dealt = UNREACHABLE, GOALS if roam else WANTED, len(goals), 0
    body = other = 0
    for which in range(len(goals)):
        open_goals.goal[which] = which
    for attempt in range((BRANCH_ROUNDS if task.keeps_branch else ROUNDS) + len(goals) // 4):
        fill(
            robot,
            task,
            goals,
            open_goals.goal[: open_goals.count],
            dealt,
            pool,
            attempt == 0 and not roam,
            roam or attempt > FUSSY_ROUNDS,
        )
        dealt += pool.rows // SNAPSHOTS * WIDTH
        while (
            task.goals < wanted
            and not is_late(task)
            and shortlist(world, task, goals, pool, best, SAME / (1 + attempt))
        ):
            for kept in range(task.goals):
                strike_rivals(robot, best, task.goal[kept])
            while task.goals < wanted:
                row, lane, cost = cheapest(best)
                # A hopeless solution is inspected only for the sake of the error, or to rule its goal out.
                explained = task.goals or (attempt > 1 and len(goals) == 1 and outcome >= BLOCKED)
                if cost == math.inf or (cost > HOPELESS and explained) or is_late(task):
                    break
                end, best.cost[0, lane] = task.goal[task.goals], math.inf
                end.which = take(robot, goals, best, row, lane, end.outer)
                found = inspect(world, task, end, False)
                if found == FOUND:
                    admit(robot, task, best)
                    if is_nearby(robot, task.start.outer, task.goal[0].outer) and not roam:
                        return FOUND
                    continue
                if found >= outcome:
                    outcome, body, other = found, task.fault_body, task.fault_other
                if rules_out_goal(robot, task, goals[end.which, GOAL_KIND], found):
                    close(open_goals, end.which)
                    strike_goal(pool, end.which)
                    strike_goal(best, end.which)
        clear = task.goals and (task.goal[0].shortfall == 0 or attempt >= FUSSY_ROUNDS)
        has_no_rival = task.keeps_branch and not robot.redundant and len(goals) == 1
        if not open_goals.count or (clear and (task.goals > 1 or attempt or has_no_rival)) or is_late(task):
            break
        task.goals = min(task.goals, wanted - 1)
    task.fault_body, task.fault_other = body, other
    return FOUND if task.goals else outcome
