"""The linear constraints on a step of refinement: the gaps of the spheres along the path, tilt, and joint limits."""

import math

import numpy as np

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.contacts import (
    SWEEP,
    begin_scan,
    clearance_of,
    drop_sag,
    excuse,
    find_pair,
    next_contact,
    place_bodies,
    resting_frame,
)
from cnp_planner.kernels.ends import MARGIN
from cnp_planner.kernels.ik import LEVER
from cnp_planner.kernels.kinematics import jacobian, tool_frame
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
from cnp_planner.kernels.mimics import pass_to_drivers
from cnp_planner.kernels.paths import SPANS, basis, evaluate, likely_duration
from cnp_planner.kernels.quadratic import ROWS
from cnp_planner.kernels.records import JOINTS, Record, World, record
from cnp_planner.kernels.solids import measure
from cnp_planner.kernels.vectors import Array, Vec, cross, load_frame, load_vec, place, read_vec, rotate, vec

PIECES = 32  # Of the path, each swept as a straight line.
LOOKAHEAD = 0.01  # Metres beyond the wanted gap at which a pair already makes a constraint.
LARGEST_LACK = 0.1  # Metres that one step tries to gain. Deeper in, the linear model says little.
HEADWAY_SHARE = 1.2  # Of the headway, which refinement asks of the spheres.
OPENING = 0.2  # Metres of gap that a pair which is close at an end should gain, per metre that the body leaves.
OPENING_PER_MARGIN = 50.0
EXCUSED = 0.75  # The share of its spheres' overshoot by which a body may seem to overlap, and still be free.
TILT_MARGIN, TILT_LOOKAHEAD = 0.03, 0.15  # Radians.
EVERY_OTHER = 0x5555

_EDGES = basis(np.arange(PIECES + 1) / PIECES)
_EDGE_ROWS = np.ascontiguousarray(_EDGES.T)
_PUSH = record(gradient=("f4", JOINTS, WIDTH))


@inline
def allowance(robot: Record, sweep: Record, near: Record, opening: float) -> Lanes:
    """The most gap to ask of a pair that is close at an end: what it has there, and more as the body leaves."""
    at = find_pair(near, sweep)
    if at < 0:
        return spread(math.inf)
    away = load_vec(sweep.centre, sweep.body) - read_vec(near.centre, sweep.body)
    nearest = math.sqrt(away @ away) - load(sweep.radius, sweep.body) + robot.bound[sweep.body, 3]
    return near.gap[at] + opening * max(nearest, 0)


@inline
def travel(robot: Record, sweep: Record, body: int) -> Lanes:
    """How far a body's centre goes in each piece."""
    return 2 * (load(sweep.radius, body) - robot.bound[body, 3])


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


@routine
def add_rows(robot: Record, push: Record, place: Lanes, lack: Lanes, lanes: int, program: Record) -> None:
    """Add the constraints of some lanes, each at its own `place` along the path, counted in pieces."""
    pass_to_drivers(robot, push.gradient)
    while lanes and program.rows < ROWS:
        lane, row = first_bit(lanes), program.rows
        lanes &= lanes - 1
        for joint in range(robot.joints):
            program.gradient[row, joint] = push.gradient[joint, lane]
        piece = max(min(int(pick(place, lane)), PIECES - 1), 0)
        before, after = load(_EDGE_ROWS, piece), load(_EDGE_ROWS, piece + 1)
        store(program.weights, row, before + (after - before) * (pick(place, lane) - piece))
        program.lack[row], program.rows = pick(lack, lane), row + 1


@inline
def add_contact(world: World, sweep: Record, first: int, wanted: Lanes, program: Record) -> Lanes:
    """Add a constraint for each piece that is near the `wanted` gap or under it. Returns the gaps."""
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
    add_rows(robot, push, ramp() + first + moment, min(lack, LARGEST_LACK), lanes, program)
    return gap


@inline
def add_tilt(robot: Record, task: Record, chain: Record, first: int, program: Record) -> Lanes:
    """Add constraints on the tool's axis at the end of each piece. Returns how far each is past the limit.

    A narrow cone is boxed in on four sides, since a step would otherwise leave it by the far one.
    """
    push, axis = local(_PUSH), tool_frame(robot, chain).z
    offset = axis - read_vec(task.upright, 0) + vec(1e-7, 1e-7, 1e-7)
    tilt, edge = math.sqrt(offset @ offset), ramp() + (first + 1)
    wanted = task.tilt - min(0.3 * task.tilt, TILT_MARGIN) * min((PIECES - edge) * (8 / PIECES), 1)
    inward, across = offset * (-1 / tilt), cross(axis, offset) * (1 / tilt)
    sides = (
        (inward, tilt - wanted),
        (inward * -1.0, -tilt - wanted),
        (across, -0.5 * wanted),
        (across * -1.0, -0.5 * wanted),
    )
    for direction, lack in sides:
        for joint in range(robot.joints):
            store(push.gradient, joint, cross(jacobian(robot, chain, joint, axis)[1], axis) @ direction)
        add_rows(robot, push, edge, lack, bits(lack > -TILT_LOOKAHEAD) & EVERY_OTHER, program)
    return tilt - task.tilt


@routine
def linearise(
    world: World, task: Record, goal: Record, path: Array, margin: float, program: Record
) -> tuple[float, bool, float]:
    """Set the constraints that keep a path `margin` clearer than usual, and give it its headway.

    Returns the overlap summed over them, whether the path may well be free, and the most gap that it lacks.
    """
    robot, sweep = world.robot, local(SWEEP)
    opening = OPENING + OPENING_PER_MARGIN * margin
    lead = HEADWAY_SHARE * task.headway * PIECES / likely_duration(robot, path)  # In pieces of the path.
    program.rows, overlap, worst = 0, spread(0), spread(-math.inf)
    cramped = spread(0)
    for first in range(PIECES - WIDTH, -1, -WIDTH):
        for joint in range(robot.joints):
            store(sweep.begin.q, joint, evaluate(path, joint, _EDGES, first))
            store(sweep.end.q, joint, evaluate(path, joint, _EDGES, first + 1))
        drop_sag(robot, sweep)
        sight = MARGIN + margin + LOOKAHEAD
        place_bodies(robot, sweep, task.clearance + sight, task.self_clearance + sight)
        for body in range(robot.first_shell):
            horizon = travel(robot, sweep, body) * lead + (margin + LOOKAHEAD)
            store(sweep.horizon, body, max(load(sweep.horizon, body), horizon))
        begin_scan(robot, sweep)
        if task.tilt < math.inf:
            excess = add_tilt(robot, task, sweep.end, first, program)
            overlap, worst = overlap + max(excess, 0) * LEVER, max(worst, excess)
        while next_contact(world, sweep):
            allowed = min(
                allowance(robot, sweep, task.start.guide, opening), allowance(robot, sweep, goal.guide, opening)
            )
            needed = min(allowed, clearance_of(robot, task, sweep) + MARGIN + margin - excuse(robot, sweep))
            headway = min(allowed, travel(robot, sweep, sweep.body) * lead + margin) if sweep.other >= 0 else needed
            gap = add_contact(world, sweep, first, max(needed, headway), program)
            lack = needed - gap - MARGIN
            cramped = max(cramped, headway - margin - gap)
            overlap += max(lack, 0)
            worst = max(worst, lack - margin - EXCUSED * robot.overshoot[sweep.body])
    return total(overlap), highest(worst) < 0, highest(cramped)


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
