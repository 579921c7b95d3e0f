"""The linear constraints on a step of refinement: the gaps of the spheres along the path, and the joint limits."""

import math

import numpy as np

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.contacts import SWEEP, begin_scan, drop_sag, next_contact, resting_frame
from cnp_planner.kernels.ends import MARGIN
from cnp_planner.kernels.kinematics import jacobian
from cnp_planner.kernels.lanes import (
    WIDTH,
    Lanes,
    bits,
    first_bit,
    highest,
    pick,
    ramp,
    spread,
    total,
    where,
)
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.paths import SPANS, basis, evaluate
from cnp_planner.kernels.quadratic import ROWS
from cnp_planner.kernels.records import JOINTS, Record, World, record
from cnp_planner.kernels.solids import measure
from cnp_planner.kernels.vectors import Array, Vec, load_frame, load_vec, place, read_vec, rotate

PIECES = 32  # Of the path, each swept as a straight line.
LOOKAHEAD = 0.01  # Metres beyond the wanted gap at which a pair already makes a constraint.
LARGEST_LACK = 0.1  # Metres that one step tries to gain. Deeper in, the linear model says little.
OPENING = 0.1  # Metres of gap that a pair which is close at an end should gain, per metre that the body leaves.
OPENING_PER_MARGIN = 50.0
EXCUSED = 0.75  # The share of its spheres' overshoot by which a body may seem to overlap, and still be free.

_EDGES = basis(np.arange(PIECES + 1) / PIECES)
_EDGE_ROWS = np.ascontiguousarray(_EDGES.T)
_PUSH = record(gradient=("f4", JOINTS, WIDTH))


@inline
def allowance(robot: Record, sweep: Record, end: Record, opening: float) -> Lanes:
    """The most gap to ask of a pair that is close at an end: what it has there, and more as the body leaves."""
    for neighbour in range(end.neighbours):
        if end.body[neighbour] == sweep.body and end.other[neighbour] == sweep.other:
            away = load_vec(sweep.centre, sweep.body) - read_vec(end.centre, sweep.body)
            nearest = math.sqrt(away @ away) - load(sweep.radius, sweep.body) + robot.bound[sweep.body, 3]
            return end.gap[neighbour] + opening * max(nearest, 0)
    return spread(math.inf)


@inline
def nearest_moment(world: World, sweep: Record, begin: Vec, end: Vec) -> tuple[Lanes, Lanes, Vec]:
    """When, from 0 to 1, the contact's sphere comes nearest on its way, its gap then, and the way out.

    The scan's bound is loose around corners and curved sides, where pushing on it would only lengthen the piece.
    """
    gap, normal = load(sweep.gap, 0), load_vec(sweep.normal, 0)
    if sweep.other < 0:
        return spread(0.5), gap, rotate(load_frame(sweep.begin.frame, resting_frame(world.robot, sweep)), normal)
    way = end - begin
    slope = normal @ way
    side = where(slope < 0, 1, 0)
    slope_there = measure(world.solids, sweep.other, begin + way * side)[1] @ way
    moment = where(slope * slope_there < 0, 0.5 + (side - 0.5) * slope / (slope - slope_there), side)
    distance, normal = measure(world.solids, sweep.other, begin + way * moment)
    return moment, distance - load(sweep.sphere, 3), normal


@inline
def add_contact(world: World, sweep: Record, first: int, wanted: Lanes, program: Record) -> Lanes:
    """Add a constraint for each piece that is near the `wanted` gap or under it. Returns how much each lacks."""
    robot = world.robot
    push, moving, resting = local(_PUSH), robot.frame[sweep.body], resting_frame(robot, sweep)
    begin = place(load_frame(sweep.begin.frame, moving), load_vec(sweep.sphere, 0))
    end = place(load_frame(sweep.end.frame, moving), load_vec(sweep.sphere, 0))
    moment, gap, normal = nearest_moment(world, sweep, begin, end)
    lack = wanted - gap
    lanes = bits(lack > -LOOKAHEAD)
    for joint in range(robot.joints if lanes else 0):
        early, late = jacobian(robot, sweep.begin, joint, begin)[0], jacobian(robot, sweep.end, joint, end)[0]
        store(
            push.gradient, joint, (early + (late - early) * moment) @ normal if resting <= joint < moving else spread(0)
        )
    while lanes and program.rows < ROWS:
        lane, row = first_bit(lanes), program.rows
        lanes &= lanes - 1
        for joint in range(robot.joints):
            program.gradient[row, joint] = push.gradient[joint, lane]
        before, after = load(_EDGE_ROWS, first + lane), load(_EDGE_ROWS, first + lane + 1)
        store(program.weights, row, before + (after - before) * pick(moment, lane))
        program.lack[row], program.rows = min(pick(lack, lane), LARGEST_LACK), row + 1
    return lack


@routine
def linearise(
    world: World, task: Record, goal: Record, path: Array, margin: float, program: Record
) -> tuple[float, bool]:
    """Set the constraints that keep a path `margin` clearer than usual.

    Returns the overlap summed over them, and whether the path may well be free.
    """
    robot, sweep = world.robot, local(SWEEP)
    wanted, opening = task.clearance + MARGIN + margin, OPENING + OPENING_PER_MARGIN * margin
    program.rows, overlap, worst = 0, spread(0), spread(-math.inf)
    for first in range(PIECES - WIDTH, -1, -WIDTH):
        for joint in range(robot.joints):
            store(sweep.begin.q, joint, evaluate(path, joint, _EDGES, first))
            store(sweep.end.q, joint, evaluate(path, joint, _EDGES, first + 1))
        drop_sag(robot, sweep)
        begin_scan(robot, sweep, wanted + LOOKAHEAD)
        while next_contact(world, sweep):
            allowed = min(allowance(robot, sweep, task.start, opening), allowance(robot, sweep, goal, opening))
            lack = add_contact(world, sweep, first, min(allowed, wanted), program) - MARGIN
            overlap += max(lack, 0)
            worst = max(worst, lack - margin - EXCUSED * robot.overshoot[sweep.body])
    return total(overlap), highest(worst) < 0


@inline
def add_limits(robot: Record, path: Array, program: Record) -> None:
    """Add a constraint for each control point that `move` would take near a joint limit."""
    for joint in range(robot.joints):
        points = load(path, joint)
        moved = points + load(program.move, joint)
        for sign, limit in ((1.0, robot.lower[joint]), (-1.0, robot.upper[joint])):
            lanes = bits(((moved - limit) * sign < 0.03) & (ramp() > 0) & (ramp() < SPANS))
            while lanes and program.rows < ROWS:
                point, row = first_bit(lanes), program.rows
                lanes &= lanes - 1
                for other in range(robot.joints):
                    program.gradient[row, other] = sign if other == joint else 0.0
                program.lack[row] = (limit - pick(points, point)) * sign
                store(program.weights, row, where(abs(ramp() - point) < 0.5, 1, 0))
                program.rows = row + 1
