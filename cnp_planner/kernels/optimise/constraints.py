"""The constraints on a step of optimisation, linearised: the spheres' gaps along the path, tilt, and joint limits.

For a sphere at p(q) with the gap d and the way out n, a move dq of the path at that place must have

    n . J(p) dq >= wanted - d
"""

import math

import numpy as np

from cnp_planner.kernels.certify.tools import tool_at
from cnp_planner.kernels.collision.contacts import Scan, begin_scan, clearance_of, next_contact, place_bodies
from cnp_planner.kernels.collision.nearby import MARGIN, most_to_ask
from cnp_planner.kernels.collision.solids import measure
from cnp_planner.kernels.collision.spheres import Contact, is_with_obstacle, other_frame
from cnp_planner.kernels.ik.solver import LEVER
from cnp_planner.kernels.kinematics.forward import Poses, jacobian, moves, tool_frame
from cnp_planner.kernels.kinematics.joints import pass_to_drivers
from cnp_planner.kernels.kinematics.sweeps import Sweep, sweep_chords
from cnp_planner.kernels.optimise.polygons import Polygon, basis, evaluate, is_inner, likely_duration
from cnp_planner.kernels.optimise.qp import ROWS, QuadraticProgram
from cnp_planner.kernels.robot import JOINTS, Robot
from cnp_planner.kernels.scene import World
from cnp_planner.kernels.simd.compile import inline, routine
from cnp_planner.kernels.simd.lanes import (
    WIDTH,
    Lanes,
    bits,
    first_bit,
    highest,
    is_lane,
    pick,
    ramp,
    spread,
    total,
    where,
)
from cnp_planner.kernels.simd.memory import load, local, store
from cnp_planner.kernels.simd.records import Array, Record, floats
from cnp_planner.kernels.simd.vectors import Vec, cross, load_frame, load_vec, place, rotate, vec
from cnp_planner.kernels.values import Move

PIECES = 32  # Of the path, each swept as a chord.
LOOKAHEAD = 0.01  # Metres beyond the wanted gap at which a pair already makes a constraint.
LARGEST_LACK = 0.1  # Metres that one step tries to gain. Deeper in, the linear model says little.
HEADWAY_SHARE = 1.2  # Of the headway, which is asked of the spheres.
OPENING = 0.2  # Metres of gap that a pair which is close at an end should gain, per metre that the body leaves.
OPENING_PER_MARGIN = 50.0  # How much more, per metre of extra margin, after a proof has failed.
OVERSHOOT_SHARE = 0.75  # Of its spheres' overshoot, by which a body may seem to overlap and still be free.
TILT_MARGIN, TILT_LOOKAHEAD = 0.03, 0.15  # Radians.
LIMIT_LOOKAHEAD = 0.03
EVERY_OTHER = 0x5555  # A mask of lanes. Tilt changes slowly, so half of the pieces are constrained.

_EDGES = basis(np.arange(PIECES + 1) / PIECES)
_EDGE_ROWS = np.ascontiguousarray(_EDGES.T)


class Violation(Record):
    """How far a polygon is from meeting its constraints."""

    overlap: float  # Summed over them.
    may_be_free: bool
    lack: float  # The most gap that it lacks anywhere, its headway included.


class _Gradients(Record):
    by_joint: Array = floats(JOINTS, WIDTH)


@inline
def travel(robot: Robot, scan: Scan, body: int) -> Lanes:
    """How far a body's centre goes in each piece."""
    return 2 * (load(scan.radius, body) - robot.body[body].bound[3])


@inline
def nearest_moment(world: World, sweep: Sweep, contact: Contact, begin: Vec, end: Vec) -> tuple[Lanes, Lanes, Vec]:
    """When, from 0 to 1, the contact's sphere comes nearest on its way, its gap then, and the way out.

    The scan's bound is loose around corners and curved sides, where pushing on it would only lengthen the piece.
    """
    normal = load_vec(contact.normal, 0)
    if not is_with_obstacle(contact):
        other = load_frame(sweep.begin.frame, other_frame(world.robot, contact))
        return spread(0.5), load(contact.gap, 0), rotate(other, normal)
    way = end - begin
    slope = normal @ way
    side = where(slope < 0, 1, 0)  # The end that it gets nearer towards, from the middle.
    slope_there = measure(world.solids, contact.other, begin + way * side)[1] @ way
    moment = where(slope * slope_there < 0, 0.5 + (side - 0.5) * slope / (slope - slope_there), side)
    distance, normal = measure(world.solids, contact.other, begin + way * moment)
    return moment, distance - load(contact.sphere, 3), normal


@routine
def add_rows(robot: Robot, gradients: _Gradients, places: Lanes, lack: Lanes, lanes: int, qp: QuadraticProgram) -> None:
    """Add the constraints of some lanes, each at its own place along the path, counted in pieces."""
    pass_to_drivers(robot, gradients.by_joint)
    while lanes and qp.rows < ROWS:
        lane = first_bit(lanes)
        lanes &= lanes - 1
        for joint in range(robot.joints):
            qp.gradient[qp.rows, joint] = gradients.by_joint[joint, lane]
        piece = max(min(int(pick(places, lane)), PIECES - 1), 0)
        before, after = load(_EDGE_ROWS, piece), load(_EDGE_ROWS, piece + 1)
        store(qp.weights, qp.rows, before + (after - before) * (pick(places, lane) - piece))
        qp.lack[qp.rows] = pick(lack, lane)
        qp.rows += 1


@inline
def add_contact(world: World, sweep: Sweep, contact: Contact, first: int, wanted: Lanes, qp: QuadraticProgram) -> Lanes:
    """Add a constraint for each piece that is near the `wanted` gap or under it. Returns the gaps."""
    robot, gradients = world.robot, local(_Gradients)
    frame, other = robot.body[contact.body].frame, other_frame(robot, contact)
    begin = place(load_frame(sweep.begin.frame, frame), load_vec(contact.sphere, 0))
    end = place(load_frame(sweep.end.frame, frame), load_vec(contact.sphere, 0))
    moment, gap, normal = nearest_moment(world, sweep, contact, begin, end)
    lanes = bits(wanted - gap > -LOOKAHEAD)
    if not lanes:
        return gap
    for joint in range(robot.joints):
        gradient = spread(0)
        if moves(robot, joint, frame) != moves(robot, joint, other):
            early, late = jacobian(robot, sweep.begin, joint, begin)[0], jacobian(robot, sweep.end, joint, end)[0]
            gradient = (early + (late - early) * moment) @ normal
        store(gradients.by_joint, joint, -gradient if moves(robot, joint, other) else gradient)
    add_rows(robot, gradients, ramp() + first + moment, min(wanted - gap, LARGEST_LACK), lanes, qp)
    return gap


@inline
def add_tilt(robot: Robot, move: Move, tool: int, poses: Poses, first: int, qp: QuadraticProgram) -> Lanes:
    """Add constraints on a tool's axis at the end of each piece. Returns how far each is past the limit.

    A narrow cone is boxed in on four sides, since a step would otherwise leave it by the far one.
    """
    gradients, axis, limit = local(_Gradients), tool_frame(robot, poses, tool).z, move.task.tilt
    offset = axis - tool_at(robot, move.start, tool).z + vec(1e-7, 1e-7, 1e-7)
    tilt, edge = math.sqrt(offset @ offset), ramp() + (first + 1)
    away_from_goal = min((PIECES - edge) * (8 / PIECES), 1)
    wanted = limit - min(0.3 * limit, TILT_MARGIN) * away_from_goal
    inward, across = offset * (-1 / tilt), cross(axis, offset) * (1 / tilt)
    sides = (
        (inward, tilt - wanted),
        (inward * -1.0, -tilt - wanted),
        (across, -0.5 * wanted),
        (across * -1.0, -0.5 * wanted),
    )
    for direction, lack in sides:
        for joint in range(robot.joints):
            gradient = cross(jacobian(robot, poses, joint, axis)[1], axis) @ direction
            store(gradients.by_joint, joint, gradient if moves(robot, joint, robot.tool[tool].frame) else spread(0))
        add_rows(robot, gradients, edge, lack, bits(lack > -TILT_LOOKAHEAD) & EVERY_OTHER, qp)
    return tilt - limit


@inline
def scan_pieces(
    robot: Robot, move: Move, polygon: Polygon, first: int, margin: float, lead: float, sweep: Sweep, scan: Scan
) -> None:  # fmt: skip
    """Begin a scan of sixteen pieces, for whatever may make a constraint."""
    for joint in range(robot.joints):
        store(sweep.begin.q, joint, evaluate(polygon, joint, _EDGES, first))
        store(sweep.end.q, joint, evaluate(polygon, joint, _EDGES, first + 1))
    sweep_chords(robot, sweep)
    sight = MARGIN + margin + LOOKAHEAD
    place_bodies(robot, sweep, move.task.clearance + sight, move.task.self_clearance + sight, scan)
    for body in range(robot.first_link, robot.bodies):
        headway = travel(robot, scan, body) * lead + (margin + LOOKAHEAD)
        store(scan.horizon, body, max(load(scan.horizon, body), headway))
    begin_scan(robot, scan)


@routine
def linearise(
    world: World, move: Move, polygon: Polygon, margin: float, qp: QuadraticProgram, result: Violation
) -> None:
    """Set the constraints that keep a polygon's spline `margin` clearer than usual, and give it its headway."""
    robot, task, sweep, scan = world.robot, move.task, local(Sweep), local(Scan)
    opening = OPENING + OPENING_PER_MARGIN * margin
    lead = HEADWAY_SHARE * task.headway * PIECES / likely_duration(robot, polygon)  # The headway, in pieces.
    overlap, deepest, most_lack = spread(0), spread(-math.inf), spread(0)
    qp.rows = 0
    for first in range(PIECES - WIDTH, -1, -WIDTH):
        scan_pieces(robot, move, polygon, first, margin, lead, sweep, scan)
        for tool in range(robot.tools if task.tilt < math.inf else 0):
            excess = add_tilt(robot, move, tool, sweep.end, first, qp)
            overlap += max(excess, 0) * LEVER
            deepest = max(deepest, excess)
        while next_contact(world, sweep, scan):
            contact = scan.contact
            from_start = most_to_ask(robot, scan, move.start.nearby, opening)
            most = min(from_start, most_to_ask(robot, scan, move.goal.nearby, opening))
            # In metres: the gap that the pair needs at rest, and at its speed. Neither is over what its ends allow.
            needed = at_speed = min(most, clearance_of(robot, task, contact) + MARGIN + margin - contact.slack)
            if is_with_obstacle(contact):
                at_speed = min(most, travel(robot, scan, contact.body) * lead + margin)
            gap = add_contact(world, sweep, contact, first, max(needed, at_speed), qp)
            lack = needed - MARGIN - gap
            overlap += max(lack, 0)
            deepest = max(deepest, lack - margin - OVERSHOOT_SHARE * robot.body[contact.body].overshoot)
            most_lack = max(most_lack, at_speed - margin - gap)
    result.overlap = total(overlap)
    result.may_be_free = highest(deepest) < 0
    result.lack = highest(most_lack)


@inline
def add_limits(robot: Robot, polygon: Polygon, qp: QuadraticProgram) -> None:
    """Add a constraint for each control point that `qp.move` would take near a joint limit."""
    for joint in range(robot.joints):
        points = load(polygon.point, joint)
        moved = points + load(qp.move, joint)
        for inwards, limit in ((1.0, robot.lower[joint]), (-1.0, robot.upper[joint])):
            lanes = bits(((moved - limit) * inwards < LIMIT_LOOKAHEAD) & is_inner())
            while lanes and qp.rows < ROWS:
                point = first_bit(lanes)
                lanes &= lanes - 1
                for other in range(robot.joints):
                    qp.gradient[qp.rows, other] = inwards if other == joint else 0.0
                store(qp.weights, qp.rows, where(is_lane(point), 1, 0))
                qp.lack[qp.rows] = (limit - pick(points, point)) * inwards
                qp.rows += 1
