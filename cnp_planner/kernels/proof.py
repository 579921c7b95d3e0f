"""The proof that a curve keeps its clearance, its headway and its tilt at every instant.

Over a piece of a curve, a convex part of a body stays within the sag of the hull of its first and last pose, and
halving the piece quarters the sag. Spheres clear most pieces. The rest get the exact distance of that hull, and are
halved until it is enough or they are too short.
"""

import math

import numpy as np

from cnp_planner.kernels.allowance import allow_near
from cnp_planner.kernels.clock import is_late
from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.contacts import SWEEP, begin_scan, clearance_of, measure_obstacle, next_contact, place_bodies
from cnp_planner.kernels.exact import exact_gap
from cnp_planner.kernels.headway import SPEEDS, look_ahead, set_speeds, slowdown, speed_in_doubt
from cnp_planner.kernels.kinematics import tool_frame
from cnp_planner.kernels.lanes import WIDTH, Lanes, bits, first_bit, highest, lowest, pick, ramp, spread, where
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.paths import span_cubic
from cnp_planner.kernels.records import BLAMED, CURVE_POINTS, TURN, Record, World, record
from cnp_planner.kernels.spans import CUBICS, set_cubics, split, sweep_spans
from cnp_planner.kernels.vectors import Array, lane_frame, read_vec

UNTIMED = math.inf  # As a step: only the geometry counts.
FINE = 0.04  # A gap that sets the speed is measured once the sag is at most this share of it.

_SLOWDOWNS = record(factor=("f4", WIDTH, WIDTH))


@routine
def piece_gap(
    world: World, task: Record, goal: Record, contact: Record, lane: int, poses: Record, piece: tuple[int, int],
    sag: float, speed: float, is_shortest: bool,
) -> float:  # fmt: skip
    """The gap that the contact's pair keeps over a piece, up to what `speed` wants; or -inf if the piece cannot tell.

    The piece runs from the beginning of one lane of `poses` to the end of another, within the contact's `lane`.
    """
    robot, allowance = world.robot, contact.allowance
    clearance = clearance_of(robot, task, contact)
    wanted = max(clearance, speed * task.headway * (1 + 1e-6))
    allowance.ends, allowance.kept = 0, math.inf
    if wanted > clearance and sag > FINE * wanted and not is_shortest:
        least = wanted  # Anything less might be the sag's doing, and would slow the arm for nothing.
    else:
        least = clearance
        allowance.clearance, allowance.sag = clearance, sag
        first = lane_frame(poses.begin.frame, (robot.frame[contact.body], 0, piece[0]))
        last = lane_frame(poses.end.frame, (robot.frame[contact.body], 0, piece[1]))
        if task.start.tight:
            allow_near(robot, task.start, True, contact, first, last)
        if goal.tight:
            allow_near(robot, goal, False, contact, first, last)
    gap = exact_gap(world, contact, poses, piece, lane, least + sag, wanted + sag)
    if gap >= wanted + sag:
        return min(wanted, allowance.kept)
    return min(gap - sag, allowance.kept) if gap >= least + sag else -math.inf


@inline
def finest_gap(
    world: World, task: Record, goal: Record, sixteenths: Record, which: int, contact: Record, lane: int, speed: float
) -> float:  # fmt: skip
    """`piece_gap` over one sixteenth, in sixteenths again. A start just above its rung has no room for more sag."""
    pieces, least = local(SWEEP), math.inf
    split(world.robot, sixteenths, which, local(CUBICS), pieces)
    for piece in range(WIDTH - 1, -1, -1):  # A motion that closes in fails at once.
        sag = np.float64(pieces.sag[world.robot.frame[contact.body], piece])
        least = min(least, piece_gap(world, task, goal, contact, lane, pieces, (piece, piece), sag, speed, True))
        if least == -math.inf:
            break
    return least


@routine
def span_gaps(
    world: World, task: Record, goal: Record, spans: Record, step: float, sweep: Record, lane: int, fastest: float
) -> tuple[Lanes, Lanes]:  # fmt: skip
    """Over each sixteenth of one span, the gap that the sweep's contact keeps, and the speed that this has to suit.

    A gap is measured only as far as is wanted, and is -inf if it is too close. `fastest` is the speed for the whole
    span, which is taken whole, or else in halves, quarters... down to sixteenths.
    """
    robot, sixteenths, pieces = world.robot, local(CUBICS), local(SWEEP)
    frame, speed = robot.frame[sweep.body], spread(fastest)
    sag = np.float64(sweep.sag[frame, lane])
    gap = piece_gap(world, task, goal, sweep, lane, sweep, (lane, lane), sag, fastest, False)
    gaps = spread(gap)
    if gap >= fastest * task.headway or (fastest == 0 and gap > -math.inf):
        return gaps, spread(0)
    split(robot, spans, lane, sixteenths, pieces)
    if fastest > 0:
        speeds = local(SPEEDS)
        set_speeds(robot, sixteenths, step / WIDTH, pieces, speeds)
        pieces.body, pieces.other = sweep.body, sweep.other
        measure_obstacle(world, pieces)
        speed = speed_in_doubt(robot, task, pieces, speeds)
    first, count = 0, WIDTH // 2
    while first < WIDTH:
        within = (ramp() > first - 1) & (ramp() < first + count)
        sag = np.float64(highest(where(within, load(pieces.sag, frame), 0))) * count * count
        fastest = np.float64(highest(where(within, speed, 0)))
        gap = piece_gap(world, task, goal, sweep, lane, pieces, (first, first + count - 1), sag, fastest, count == 1)
        if gap == -math.inf and count == 1 and sweep.allowance.ends:
            gap = finest_gap(world, task, goal, sixteenths, first, sweep, lane, fastest)
        gaps = where(within, gap, gaps)
        if gap > -math.inf:
            first += count
            count = first & -first
        elif count == 1:
            break
        else:
            count //= 2
    return gaps, speed


@routine
def tilted(robot: Record, task: Record, sweep: Record) -> int:
    """A bit for each lane where the tool may tilt too far. Its axis's distance from upright is convex, like a gap."""
    upright = read_vec(task.upright, 0)
    a, b = tool_frame(robot, sweep.begin).z - upright, tool_frame(robot, sweep.end).z - upright
    return bits(math.sqrt(max(a @ a, b @ b)) + load(sweep.sag, TURN) > task.tilt - 1e-5)


@inline
def upright_spans(robot: Record, task: Record, spans: Record, sweep: Record) -> int:
    pieces, doubts = local(SWEEP), tilted(robot, task, sweep)
    while doubts:
        split(robot, spans, first_bit(doubts), local(CUBICS), pieces)
        if tilted(robot, task, pieces):
            return first_bit(doubts)
        doubts &= doubts - 1
    return WIDTH


@inline
def blame(task: Record, contact: Record) -> None:
    """Count a failure against the contact's pair, for the error to name."""
    task.fault_body, task.fault_other = contact.body, contact.owner
    at = 0
    while at < task.blamed and (task.blame[at].body, task.blame[at].other) != (contact.body, contact.owner):
        at += 1
    if at < task.blamed:
        task.blame[at].failures += 1
    elif at < BLAMED:
        task.blame[at].body, task.blame[at].other, task.blame[at].failures = contact.body, contact.owner, 1
        task.blamed += 1


@inline
def note_gap(robot: Record, task: Record, contact: Record, gap: float) -> None:
    if contact.other >= 0:
        task.least_gap = min(task.least_gap, gap)
    elif contact.body < robot.first_shell:
        task.least_self_gap = min(task.least_self_gap, gap)


@routine
def free_spans(
    world: World, task: Record, goal: Record, spans: Record, step: float, least: int, slowdowns: Array
) -> int:  # fmt: skip
    """How many spans, from the first lane on, are proved free and upright; or 0 if that is under `least`.

    `slowdowns` gets how many times longer each sixteenth of each must take to have its headway, and at least 1.
    """
    if is_late(task):
        return 0
    robot, sweep, speeds = world.robot, local(SWEEP), local(SPEEDS)
    timed = step < UNTIMED and task.headway > 0
    for lane in range(WIDTH):
        store(slowdowns, lane, 1)
    sweep_spans(robot, spans, sweep)
    place_bodies(robot, sweep, task.clearance, task.self_clearance)
    if timed:
        set_speeds(robot, spans, step, sweep, speeds)
        look_ahead(robot, task, speeds, sweep)
    begin_scan(robot, sweep)
    free = upright_spans(robot, task, spans, sweep) if task.tilt < math.inf else WIDTH
    while free >= least and next_contact(world, sweep):
        free = first_bit(sweep.sunk | 1 << free)
        clearance = clearance_of(robot, task, sweep)
        speed = speed_in_doubt(robot, task, sweep, speeds) if timed and sweep.other >= 0 else spread(0)
        doubts = bits((load(sweep.gap, 0) < clearance) | (speed > 0)) & ((1 << free) - 1)
        while doubts and free >= least:
            if is_late(task):
                return 0
            lane = first_bit(doubts)
            doubts &= doubts - 1
            gaps, fastest = span_gaps(world, task, goal, spans, step, sweep, lane, np.float64(pick(speed, lane)))
            if lowest(gaps) == -math.inf:
                free, doubts = lane, 0
                continue
            if bits(gaps < clearance):
                note_gap(robot, task, sweep, lowest(gaps))
            lacking = (fastest > 0) & (gaps < fastest * task.headway)
            if bits(lacking):
                factors = where(lacking, slowdown(task, fastest, gaps) * (1 + 1e-6), 1)
                store(slowdowns, lane, max(load(slowdowns, lane), factors))
                task.least_headway = min(task.least_headway, lowest(where(lacking, max(gaps, 0) / fastest, math.inf)))
        if free < least:
            blame(task, sweep)
    return free if free >= least else 0


@inline
def is_provable(robot: Record, curve: Array, points: int) -> bool:
    """Whether a curve stays where the bounds hold. That rules out NaN, with which no comparison finds a collision."""
    for joint in range(robot.joints):
        for point in range(points):
            q = curve[joint, point] if point else span_cubic(curve[joint], 0)[0]  # It begins inside its first point.
            if not abs(q) <= robot.farthest[joint]:
                return False
    return True


@routine
def prove(world: World, task: Record, goal: Record, curve: Array, points: int, step: float) -> float:
    """Prove the B-spline of a curve's first control points free and upright throughout.

    Returns how many times longer than `step` its spans must take to have their headway, which is at least 1, and is
    infinite if the proof fails. The task gets that for each span, and the least gaps and headway that were proved.
    """
    spans, slowdowns, count = local(CUBICS), local(_SLOWDOWNS).factor, points - 3
    if not (task.clearance >= 0 and task.self_clearance >= 0 and task.headway >= 0 and step > 0 and count > 0):
        return math.inf
    if not is_provable(world.robot, curve, points):
        return math.inf
    task.least_gap, task.least_self_gap, task.least_headway = task.clearance, task.self_clearance, task.headway
    worst = spread(1)
    for last in range(count, 0, -WIDTH):  # From the goal back, since most curves fail near it.
        set_cubics(world.robot, curve, last - WIDTH, count, spans)
        if free_spans(world, task, goal, spans, step, WIDTH, slowdowns) < WIDTH:
            return math.inf
        for span in range(max(last - WIDTH, 0), last):
            factors = load(slowdowns, span - (last - WIDTH))
            worst = max(worst, factors)
            if span < CURVE_POINTS:  # Only a curve that is checked again, and not timed, can be longer.
                store(task.slowdown, span, factors)
    return np.float64(highest(worst))


@routine
def free_sixteenths(world: World, task: Record, goal: Record, a: Array, b: Array, least: int) -> int:
    """How many sixteenths of the straight move from `a` to `b` are proved free; or 0 if that is under `least`."""
    spans = local(CUBICS)
    for joint in range(world.robot.joints):
        step = (b[joint] - a[joint]) / WIDTH
        store(spans.cubic, (joint, 0), a[joint] + ramp() * step)
        store(spans.cubic, (joint, 1), step)
        store(spans.cubic, (joint, 2), 0)
        store(spans.cubic, (joint, 3), 0)
    return free_spans(world, task, goal, spans, UNTIMED, least, local(_SLOWDOWNS).factor)


@inline
def is_free(world: World, task: Record, goal: Record, a: Array, b: Array) -> bool:
    return free_sixteenths(world, task, goal, a[:], b[:], WIDTH) == WIDTH
