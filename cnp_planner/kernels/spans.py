"""Sixteen spans of a curve at once, and bounds on how the arm's points move within them.

A span is a cubic q(u), for u from 0 to 1, and rates here are per unit of u. For a point p(u) of the arm,

    |p(u) - its chord| <= max |p''| / 8, the sag;
    |p'(u)| <= max(|p'(0)|, |p'(1)|) + max |p'''| / 8, where the last term is the surge.

A derivative of p by any joints is at most the point's distance from the axis of the outermost of them, its reach. So
each bound is a sum over the joints, of the reach times the terms of the chain rule in which that joint is outermost.
"""

import math

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.kinematics import forward
from cnp_planner.kernels.lanes import WIDTH, Lanes, ramp, spread
from cnp_planner.kernels.memory import load, store
from cnp_planner.kernels.paths import span_cubic
from cnp_planner.kernels.records import JOINTS, TURN, Record, record
from cnp_planner.kernels.vectors import Array, Vec, cross, load_frame, load_vec, store_vec, unrotate, vec

CUBICS = record(cubic=("f4", JOINTS, 4, WIDTH))  # In each lane, q(u) = c0 + c1 u + c2 u^2 + c3 u^3.
# For each frame, the velocity of its origin and then its angular velocity, both along its own axes.
TWISTS = record(qd=("f4", JOINTS, WIDTH), twist=("f4", JOINTS + 1, 6, WIDTH))


@routine
def set_cubics(robot: Record, curve: Array, first: int, count: int, spans: Record) -> None:
    """Sixteen of a curve's `count` spans, from `first` on. Those beyond either end repeat the span at that end."""
    for joint in range(robot.joints):
        for lane in range(WIDTH):
            cubic = span_cubic(curve[joint], min(max(first + lane, 0), count - 1))
            for power in range(4):
                spans.cubic[joint, power, lane] = cubic[power]


@inline
def position(spans: Record, joint: int, u: Lanes) -> Lanes:
    c = spans.cubic[joint]
    return load(c, 0) + u * (load(c, 1) + u * (load(c, 2) + u * load(c, 3)))


@inline
def velocity(spans: Record, joint: int, u: Lanes) -> Lanes:
    c = spans.cubic[joint]
    return load(c, 1) + u * (2 * load(c, 2) + 3 * u * load(c, 3))


@inline
def acceleration(spans: Record, joint: int, u: Lanes) -> Lanes:
    return 2 * load(spans.cubic, (joint, 2)) + 6 * u * load(spans.cubic, (joint, 3))


@inline
def greatest_rates(spans: Record, joint: int) -> tuple[Lanes, Lanes, Lanes]:
    """Bounds on a joint's speed, acceleration and jerk."""
    first, last = spread(0), spread(1)
    jerk = 6 * abs(load(spans.cubic, (joint, 3)))
    speed = max(abs(velocity(spans, joint, first)), abs(velocity(spans, joint, last))) + jerk * (1 / 8)
    return speed, max(abs(acceleration(spans, joint, first)), abs(acceleration(spans, joint, last))), jerk


@routine
def sweep_spans(robot: Record, spans: Record, sweep: Record) -> None:
    """Set a sweep's `q` and `sag` to the spans."""
    for frame in range(TURN + 1):
        store(sweep.sag, frame, 0)
    spin = spread(0)
    for joint in range(robot.joints):
        store(sweep.begin.q, joint, position(spans, joint, spread(0)))
        store(sweep.end.q, joint, position(spans, joint, spread(1)))
        speed, gain, _ = greatest_rates(spans, joint)
        share = gain + 2 * spin * speed  # The joint's own acceleration, and the Coriolis term.
        if not robot.slides[joint]:
            share += speed * speed  # The centripetal term.
            spin += speed
        share *= 1 / 8
        for frame in range(joint + 1, robot.joints + 1):
            store(sweep.sag, frame, load(sweep.sag, frame) + share * robot.reach[frame, joint])
        if not robot.slides[joint]:
            store(sweep.sag, TURN, load(sweep.sag, TURN) + share)


@routine
def set_sixteenths(robot: Record, spans: Record, lane: int, sixteenths: Record) -> None:
    """Those of one span, as spans of their own."""
    u, width = ramp() * (1 / WIDTH), 1 / WIDTH
    for joint in range(robot.joints):
        cubic = sixteenths.cubic[joint]
        for power in range(4):
            store(cubic, power, spans.cubic[joint, power, lane])
        store(cubic, 0, position(sixteenths, joint, u))  # Each reads only the powers that are still to be replaced.
        store(cubic, 1, velocity(sixteenths, joint, u) * width)
        store(cubic, 2, acceleration(sixteenths, joint, u) * (width**2 / 2))
        store(cubic, 3, load(cubic, 3) * width**3)


@routine
def split(robot: Record, spans: Record, lane: int, sixteenths: Record, pieces: Record) -> None:
    """Set `sixteenths` to those of one span, and `pieces` to their frames and sag."""
    set_sixteenths(robot, spans, lane, sixteenths)
    sweep_spans(robot, sixteenths, pieces)
    forward(robot, pieces.begin)
    forward(robot, pieces.end)


@routine
def set_surge_shares(robot: Record, spans: Record, shares: Array) -> None:
    """Each joint's term of a point's surge over the whole spans, per metre of reach."""
    spin = spin_gain = spread(0)  # Of the joints nearer the base.
    for joint in range(robot.joints):
        speed, gain, jerk = greatest_rates(spans, joint)
        share = jerk + 3 * (spin * gain + spin_gain * speed + spin * spin * speed)
        if not robot.slides[joint]:
            share += speed * (3 * gain + speed * (3 * spin + speed))
            spin += speed
            spin_gain += gain
        store(shares, joint, share * (1 / 8))


@inline
def surge(robot: Record, shares: Array, reach: Array) -> Lanes:
    """Of the points that have at most this `reach` from each joint."""
    total = spread(0)
    for joint in range(robot.joints):
        total += load(shares, joint) * reach[joint]
    return total


@routine
def set_twists(robot: Record, chain: Record, twists: Record) -> None:
    """From the twists' `qd`, at the chain's frames."""
    linear = angular = origin = vec(spread(0), 0, 0)
    store_vec(twists.twist[0], 0, linear)
    store_vec(twists.twist[0], 3, angular)
    for joint in range(robot.joints):
        frame = load_frame(chain.frame, joint + 1)
        linear += cross(angular, frame.origin - origin)
        origin = frame.origin
        if robot.slides[joint]:
            linear += frame.z * load(twists.qd, joint)
        else:
            angular += frame.z * load(twists.qd, joint)
        store_vec(twists.twist[joint + 1], 0, unrotate(frame, linear))
        store_vec(twists.twist[joint + 1], 3, unrotate(frame, angular))


@inline
def point_speed(twists: Record, frame: int, point: Vec) -> Lanes:
    """Of a point that is given in a frame, and fixed to it."""
    moving = load_vec(twists.twist, frame) + cross(load_vec(twists.twist, (frame, 3)), point)
    return math.sqrt(moving @ moving)


@inline
def angular_speed(twists: Record, frame: int) -> Lanes:
    angular = load_vec(twists.twist, (frame, 3))
    return math.sqrt(angular @ angular)
