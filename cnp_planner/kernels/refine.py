"""Local refinement of a path for clearance and duration, by sequential quadratic programming.

The cost takes the control points as equal steps of time. It is a small square plus a high power of each joint's
velocity and acceleration over their limits, so the joints that set the duration are stiff and the others give way.
Each step is Newton's on that cost, subject to the linearised gaps of the spheres and to the joint limits.
"""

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
    following,
    highest,
    pick,
    preceding,
    ramp,
    spread,
    total,
    where,
)
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.paths import SPANS, basis, cruising_time, evaluate, steps
from cnp_planner.kernels.quadratic import PROGRAM, ROWS, project
from cnp_planner.kernels.records import JOINTS, POINTS, Record, World, record
from cnp_planner.kernels.solids import measure
from cnp_planner.kernels.vectors import Array, Vec, load_frame, load_vec, place, read_vec, rotate

PIECES = 32  # Of the path, each swept as a straight line.

_EDGES = basis(np.arange(PIECES + 1) / PIECES)
_EDGE_ROWS = np.ascontiguousarray(_EDGES.T)

_BANDS = record(band=("f4", 3, POINTS), factor=("f4", 2, POINTS), gradient=("f4", POINTS))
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
def add_contact(world: World, sweep: Record, first: int, wanted: Lanes, program: Record, tune: Array) -> Lanes:
    """Add a constraint for each piece that is near the `wanted` gap or under it. Returns how much each lacks."""
    robot = world.robot
    push, moving, resting = local(_PUSH), robot.frame[sweep.body], resting_frame(robot, sweep)
    begin = place(load_frame(sweep.begin.frame, moving), load_vec(sweep.sphere, 0))
    end = place(load_frame(sweep.end.frame, moving), load_vec(sweep.sphere, 0))
    moment, gap, normal = nearest_moment(world, sweep, begin, end)
    lack = wanted - gap
    lanes = bits(lack > -tune[0])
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
        program.lack[row], program.rows = min(pick(lack, lane), tune[5]), row + 1
    return lack


@routine
def linearise(world: World, task: Record, goal: Record, path: Array, margin: float, program: Record) -> None:
    """Find the constraints that bear on a path, and how badly it breaks them."""
    robot, sweep, tune = world.robot, local(SWEEP), task.tune
    program.rows, overlap, worst = 0, spread(0), spread(-math.inf)
    for first in range(PIECES - WIDTH, -1, -WIDTH):
        for joint in range(robot.joints):
            store(sweep.begin.q, joint, evaluate(path, joint, _EDGES, first))
            store(sweep.end.q, joint, evaluate(path, joint, _EDGES, first + 1))
        drop_sag(robot, sweep)
        begin_scan(robot, sweep, task.clearance + MARGIN + margin + tune[0])
        while next_contact(world, sweep):
            allowed = min(
                allowance(robot, sweep, task.start, tune[1] + tune[18] * margin),
                allowance(robot, sweep, goal, tune[1] + tune[18] * margin),
            )
            lack = add_contact(world, sweep, first, min(allowed, task.clearance + MARGIN + margin), program, tune)
            overlap += max(lack - MARGIN, 0)
            worst = max(worst, lack - MARGIN - margin - tune[7] * robot.overshoot[sweep.body])
    program.overlap, program.worst = total(overlap), highest(worst)


@inline
def add_limits(robot: Record, path: Array, program: Record) -> None:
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


@inline
def slope_and_curvature(value: Lanes, unit: Lanes, square: float, weight: float) -> tuple[Lanes, Lanes]:
    """Of square * u^2 / 2 + weight * u^8 / 8 at u = value / unit. Far past the limit it turns quadratic."""
    scale = 1 / (unit * unit)
    u2 = value * value * scale
    power = weight * min(u2 * u2 * u2, 8)
    return value * scale * (square + power), scale * (square + 7 * power)


@inline
def invert_bands(bands: Record, inverse: Array) -> None:
    """Invert a symmetric five-diagonal matrix over the inner control points, by L D L^T."""
    one_back = two_back = spread(0)
    pivot = earlier = near = far = farther = np.float32(0)
    for i in range(1, SPANS):
        diagonal = bands.band[0, i] - near * near * pivot - farther * farther * earlier
        row = where(abs(ramp() - i) < 0.5, 1, 0) - one_back * near - two_back * farther
        store(inverse, i, row / diagonal)
        near, farther = (bands.band[1, i] - far * near * pivot) / diagonal, far
        far = bands.band[2, i] / diagonal
        bands.factor[0, i], bands.factor[1, i] = near, far
        pivot, earlier, one_back, two_back = diagonal, pivot, row, one_back
    one_back = two_back = spread(0)
    store(inverse, 0, 0)
    store(inverse, SPANS, 0)
    for i in range(SPANS - 1, 0, -1):
        one_back, two_back = load(inverse, i) - one_back * bands.factor[0, i] - two_back * bands.factor[1, i], one_back
        store(inverse, i, one_back)


@routine
def newton(robot: Record, path: Array, stride: float, program: Record, tune: Array) -> None:
    """Set `inverse`, and `move` to the step that the cost alone asks for, cut to `stride` radians."""
    bands, time, largest = local(_BANDS), cruising_time(robot, path), spread(1e-9)
    step = (time + min(math.sqrt(time), 0.22) + 1e-3) / SPANS
    for joint in range(robot.joints):
        velocity = steps(load(path, joint))
        unit = where((ramp() > 0) & (ramp() < SPANS), 1, 0.5) * (robot.acceleration[joint] * step * step)
        dv, hv = slope_and_curvature(velocity, spread(robot.velocity[joint] * step), tune[2], 1.0)
        da, ha = slope_and_curvature(velocity - preceding(velocity), unit, tune[3], tune[9])
        store(bands.gradient, 0, preceding(dv) - dv + preceding(da) - 2 * da + following(da))
        store(bands.band, 0, preceding(hv) + hv + preceding(ha) + 4 * ha + following(ha))
        store(bands.band, 1, -hv - 2 * (ha + following(ha)))
        store(bands.band, 2, following(ha))
        invert_bands(bands, program.inverse[joint])
        move = spread(0)
        for point in range(1, SPANS):
            move -= load(program.inverse, (joint, point)) * bands.gradient[point]
        store(program.move, joint, move)
        largest = max(largest, abs(move))
    scale = min(stride / highest(largest), tune[8])
    for joint in range(robot.joints):
        store(program.move, joint, load(program.move, joint) * scale)


@routine
def improve(robot: Record, path: Array, stride: float, program: Record, tune: Array) -> None:
    """Take one step from a path that `linearise` has just seen."""
    newton(robot, path, stride, program, tune)
    add_limits(robot, path, program)
    project(robot.joints, program, tune[4], int(tune[6]))
    largest = spread(1e-9)
    for joint in range(robot.joints):
        largest = max(largest, abs(load(program.move, joint)))
    scale = min(tune[10] / highest(largest), 1.0)
    for joint in range(robot.joints):
        points = load(path, joint)
        moved = min(max(points + load(program.move, joint) * scale, robot.lower[joint]), robot.upper[joint])
        store(path, joint, where((ramp() > 0) & (ramp() < SPANS), moved, points))
