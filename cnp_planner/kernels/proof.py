"""The proof that a curve keeps its clearance at every instant.

Over a piece of a curve, a convex part of a body stays within a `sag` of the hull of its first and last pose. The sag
is an eighth of a bound on the acceleration of its points, so halving the piece quarters it. Spheres clear most
pieces. The rest get the exact distance of that hull, and are halved until it is enough or they are too short.
"""

import math

import numpy as np

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.contacts import SWEEP, begin_scan, next_contact, resting_frame
from cnp_planner.kernels.convex import Pair, distance
from cnp_planner.kernels.kinematics import forward
from cnp_planner.kernels.lanes import WIDTH, Lanes, bits, first_bit, highest, pick, ramp, spread, where
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.paths import span_cubic
from cnp_planner.kernels.records import JOINTS, Record, World, record
from cnp_planner.kernels.vectors import lane_frame, lane_vec, load_vec, read_vec, relative, vec

# A body that is closer than the clearance at an end may stay closer within NEAR + NEAR_GROWTH * clearance of it.
NEAR, NEAR_GROWTH = 0.05, 3.0

CUBICS = record(cubic=("f4", JOINTS, 4, WIDTH))  # In each lane, q(u) = c0 + c1 u + c2 u^2 + c3 u^3 for u in [0, 1].


@routine
def sweep_spans(robot: Record, spans: Record, first: Lanes, width: float, sweep: Record) -> None:
    """Set a sweep's `q` and `sag` to the pieces of the spans from u = `first` to `first + width`."""
    for frame in range(robot.joints + 1):
        store(sweep.sag, frame, 0)
    last, spin = first + width, spread(0)
    for joint in range(robot.joints):
        c0, c1 = load(spans.cubic, (joint, 0)), load(spans.cubic, (joint, 1))
        c2, c3 = load(spans.cubic, (joint, 2)), load(spans.cubic, (joint, 3))
        store(sweep.begin.q, joint, c0 + first * (c1 + first * (c2 + first * c3)))
        store(sweep.end.q, joint, c0 + last * (c1 + last * (c2 + last * c3)))
        speed = max(abs(c1 + first * (2 * c2 + 3 * first * c3)), abs(c1 + last * (2 * c2 + 3 * last * c3)))
        speed += abs(c3) * (0.75 * width * width)
        # A joint's share of a point's acceleration: its own, the Coriolis term, and the centripetal one.
        share = max(abs(2 * c2 + 6 * first * c3), abs(2 * c2 + 6 * last * c3)) + 2 * spin * speed
        if not robot.slides[joint]:
            share += speed * speed
            spin += speed
        share *= width * width / 8
        for frame in range(joint + 1, robot.joints + 1):
            store(sweep.sag, frame, load(sweep.sag, frame) + share * robot.reach[frame, joint])


@routine
def exact_gap(
    world: World, contact: Record, poses: Record, lanes: tuple[int, int], guide: int, too_close: float, enough: float
) -> float:
    """The `distance` of a contact's pair, from the beginning of one lane of `poses` to the end of another."""
    robot, body = world.robot, contact.body
    moving, resting = robot.frame[body], resting_frame(robot, contact)
    begin, end = (
        lane_frame(poses.begin.frame, (moving, 0, lanes[0])),
        lane_frame(poses.end.frame, (moving, 0, lanes[1])),
    )
    others = range(1)
    if contact.other < 0:
        begin = relative(lane_frame(poses.begin.frame, (resting, 0, lanes[0])), begin)
        end = relative(lane_frame(poses.end.frame, (resting, 0, lanes[1])), end)
        others = range(robot.first_hull[-1 - contact.other], robot.first_hull[-contact.other])
    guess = lane_vec(contact.normal, (0, guide))
    guess = guess * (1 / math.sqrt(guess @ guess)) if guess @ guess > 0.25 else vec(0.0, 0.0, 1.0)
    gap, first, last = enough, robot.first_hull[body], robot.first_hull[body + 1]
    for other in others:
        still = robot.first_vertex[other], robot.first_vertex[other + 1]
        # The hull around all the parts of a body often clears them in one go.
        for hull in range(first - (last - first > 1), last):
            parts = (first, last) if hull < first else (hull, hull + 1)
            vertices = robot.first_vertex[parts[0]], robot.first_vertex[parts[1]]
            found = distance(
                world, Pair(vertices, begin, end, contact.other, still), guess, gap if hull < first else too_close, gap
            )
            if hull >= first:
                gap = gap if found >= gap else found
                if not gap >= too_close:
                    return gap
            elif found >= gap:
                break
    return gap


@routine
def halves_clear(world: World, spans: Record, contact: Record, lane: int, need: float) -> bool:
    """Whether the contact's pair keeps `need` apart over one span, taken in halves, quarters... down to sixteenths."""
    robot, span, pieces = world.robot, local(CUBICS), local(SWEEP)
    for joint in range(robot.joints):
        for power in range(4):
            store(span.cubic, (joint, power), spans.cubic[joint, power, lane])
    sweep_spans(robot, span, ramp() * (1 / WIDTH), 1 / WIDTH, pieces)
    forward(robot, pieces.begin)
    forward(robot, pieces.end)
    sags, first, count = load(pieces.sag, robot.frame[contact.body]), 0, WIDTH // 2
    while first < WIDTH:
        enough = need + highest(where((ramp() > first - 1) & (ramp() < first + count), sags, 0)) * count * count
        if exact_gap(world, contact, pieces, (first, first + count - 1), lane, enough, enough) >= enough:
            first += count
            count = first & -first
        elif count == 1:
            return False
        else:
            count //= 2
    return True


@inline
def relaxed(robot: Record, sweep: Record, end: Record, clearance: float) -> Lanes:
    """The gap that the contact's body must keep: less than `clearance` only near an end where it is closer."""
    away = load_vec(sweep.centre, sweep.body) - read_vec(end.centre, sweep.body)
    farthest = math.sqrt(away @ away) + load(sweep.radius, sweep.body) - robot.bound[sweep.body, 3]
    return where(farthest < NEAR + NEAR_GROWTH * clearance, end.need[sweep.body], clearance)


@routine
def free_spans(world: World, task: Record, goal: Record, spans: Record, least: int) -> int:
    """How many spans, from the first lane on, are proved to keep the clearance; or 0 if that is under `least`."""
    robot, sweep, free = world.robot, local(SWEEP), WIDTH
    sweep_spans(robot, spans, spread(0), 1.0, sweep)
    begin_scan(robot, sweep, task.clearance)
    while free >= least and next_contact(world, sweep):
        free = first_bit(sweep.sunk | 1 << free)
        needs = min(relaxed(robot, sweep, task.start, task.clearance), relaxed(robot, sweep, goal, task.clearance))
        doubts = bits(load(sweep.gap, 0) < needs) & ((1 << free) - 1)
        while doubts and free >= least:
            lane = first_bit(doubts)
            doubts &= doubts - 1
            need = np.float64(pick(needs, lane))
            enough = need + sweep.sag[robot.frame[sweep.body], lane]
            whole = exact_gap(world, sweep, sweep, (lane, lane), lane, enough, enough) >= enough
            if not (whole or halves_clear(world, spans, sweep, lane, need)):
                free, doubts = lane, 0
    return free if free >= least else 0


@routine
def prove(world: World, task: Record, goal: Record) -> bool:
    """Whether the task's timed curve, whose control points must be finite, keeps the clearance throughout."""
    spans, curve, count = local(CUBICS), task.curve, task.points - 3
    for last in range(count, 0, -WIDTH):  # From the goal back, since most curves fail near it.
        for joint in range(world.robot.joints):
            for lane in range(WIDTH):
                cubic = span_cubic(curve[joint], max(last - WIDTH + lane, 0))
                for power in range(4):
                    spans.cubic[joint, power, lane] = cubic[power]
        if free_spans(world, task, goal, spans, np.int64(WIDTH)) < WIDTH:
            return False
    return True
