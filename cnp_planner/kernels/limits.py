"""The least step of time at which a curve is within the robot's limits.

A B-spline and its derivatives stay within the range of their control points, so the differences of those points bound
velocity, acceleration and jerk exactly. The tool's speed is bounded as in `spans`. Torque is checked at the
ends and the middle of each span, and its rate by the parabola through those three.
"""

import math

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.dynamics import TORQUES, holding_torques, moving_torques
from cnp_planner.kernels.kinematics import CHAIN, forward
from cnp_planner.kernels.lanes import WIDTH, Lanes, bits, first_bit, highest, pick, ramp, spread, where
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.mimics import couple_curve
from cnp_planner.kernels.records import CURVE_POINTS, JOINTS, Record, record
from cnp_planner.kernels.spans import (
    CUBICS,
    TWISTS,
    acceleration,
    point_speed,
    position,
    set_cubics,
    set_sixteenths,
    set_surge_shares,
    set_twists,
    surge,
    velocity,
)
from cnp_planner.kernels.vectors import Array, read_vec

SHORTEST_STEP = 1e-3
GRAVITY_RATE_SHARE = 0.5  # Of the limit on torque rate, which changes in the arm's own weight may use.

# For each span, the least step, its square and its cube, as speeds, acceleration and torque, and their rates need them.
DEMAND = record(power=("f8", 3, CURVE_POINTS))

_SAMPLES = record(torques=(TORQUES, 3))  # At u = 0, 1/2 and 1.
_SHARES = record(share=("f4", JOINTS, WIDTH))


@routine
def tool_speed(robot: Record, chain: Record, twists: Record) -> Lanes:
    """Of the tool in use or of the robot's own, which its controller may be watching: whichever is faster."""
    set_twists(robot, chain, twists)
    in_use = point_speed(twists, robot.joints, read_vec(robot.tool, 9))
    return max(in_use, point_speed(twists, robot.joints, read_vec(robot.tip, 0)))


@routine
def set_state(robot: Record, spans: Record, u: float, chain: Record, twists: Record) -> None:
    """Set the chain's frames, and the twists' `qd`, to one place in each span."""
    for joint in range(robot.joints):
        store(chain.q, joint, position(spans, joint, spread(u)))
        store(twists.qd, joint, velocity(spans, joint, spread(u)))
    forward(robot, chain)


@routine
def tool_surge(robot: Record, spans: Record) -> Lanes:
    shares = local(_SHARES).share
    set_surge_shares(robot, spans, shares)
    return surge(robot, shares, robot.tool_reach)


@inline
def closer_tool_speed(robot: Record, spans: Record, lane: int) -> float:
    """A bound over one span, from its sixteenths."""
    sixteenths, chain, twists = local(CUBICS), local(CHAIN), local(TWISTS)
    set_sixteenths(robot, spans, lane, sixteenths)
    speed = spread(0)
    for u in (0.0, 1.0):
        set_state(robot, sixteenths, u, chain, twists)
        speed = max(speed, tool_speed(robot, chain, twists))
    return highest(speed + tool_surge(robot, sixteenths)) * WIDTH


@inline
def torque_demand(robot: Record, torques: Record) -> Lanes:
    """The least square of the step."""
    square = spread(0)
    for joint in range(robot.joints):
        holding, moving = load(torques.holding, joint), load(torques.moving, joint)
        room = robot.effort[joint] - where(moving < 0, -holding, holding)
        square = max(square, where(abs(holding) < robot.effort[joint], abs(moving) / room, math.inf))
    return square


@inline
def slope_at_end(near: Array, middle: Array, far: Array, joint: int) -> Lanes:
    """Of the parabola through a joint's values at a span's two ends and its middle."""
    return 4 * load(middle, joint) - 3 * load(near, joint) - load(far, joint)


@inline
def torque_rate_demand(robot: Record, torques: Array, least_step: float) -> tuple[Lanes, Lanes]:
    """The least step and its least cube, given a step that is needed anyway.

    The rate is holding' / step + moving' / step^3.
    """
    linear = cube = spread(0)
    for end in (0, 2):
        near, middle, far = torques[end], torques[1], torques[2 - end]
        for joint in range(robot.joints):
            holding = slope_at_end(near.holding, middle.holding, far.holding, joint)
            moving = slope_at_end(near.moving, middle.moving, far.moving, joint)
            for_gravity = GRAVITY_RATE_SHARE * robot.torque_rate[joint]
            used = min(max(where(moving < 0, -holding, holding), 0) * (1 / least_step), for_gravity)
            linear = max(linear, abs(holding) * (1 / for_gravity))
            cube = max(cube, abs(moving) / (robot.torque_rate[joint] - used))
    return linear, cube


@inline
def add_dynamics(robot: Record, task: Record, least_step: float, demand: Record) -> None:
    """Add what torque, its rate and the tool's speed ask of the task's curve."""
    spans, chain, twists, samples = local(CUBICS), local(CHAIN), local(TWISTS), local(_SAMPLES)
    count = task.points - 3
    for first in range(0, count, WIDTH):
        set_cubics(robot, task.curve[:], first, count, spans)
        speed = square = spread(0)
        for sample in range(3):
            torques = samples.torques[sample]
            set_state(robot, spans, sample / 2, chain, twists)
            for joint in range(robot.joints):
                store(torques.qd, joint, load(twists.qd, joint))
                store(torques.qdd, joint, acceleration(spans, joint, spread(sample / 2)))
            holding_torques(robot, chain, torques)
            moving_torques(robot, chain, torques)
            square = max(square, torque_demand(robot, torques))
            speed = max(speed, tool_speed(robot, chain, twists))
        speed += 0.25 * tool_surge(robot, spans)  # Half the width has a quarter of it.
        doubts = bits(speed > task.tool_speed * least_step)
        while doubts:
            lane = first_bit(doubts)
            doubts &= doubts - 1
            speed = where(abs(ramp() - lane) < 0.5, closer_tool_speed(robot, spans, lane), speed)
        linear, cube = torque_rate_demand(robot, samples.torques, least_step)
        linear = max(linear, speed * ((1 + 1e-4) / task.tool_speed))
        for order, lanes in enumerate((linear, square, cube)):
            for lane in range(min(WIDTH, count - first)):
                demand.power[order, first + lane] = max(demand.power[order, first + lane], pick(lanes, lane))


@inline
def add_ramps(robot: Record, curve: Array, spans: int, demand: Record) -> None:
    """A ramp is concave, so it holds throughout if each difference keeps to it at the point nearer the limit."""
    for joint in range(robot.ramps):
        limit = robot.ramp[joint]
        for span in range(spans):
            b, c = curve[joint, span + 1], curve[joint, span + 2]
            top = math.sqrt(limit.rate * max(limit.upper - c if c > b else c - limit.lower, 0.0)) - limit.offset
            if b != c:
                demand.power[0, span] = max(demand.power[0, span], abs(c - b) / top if top > 1e-3 else math.inf)


@routine
def step_for(demand: Record, spans: int) -> float:
    linear = square = cube = 0.0
    for span in range(spans):
        linear = max(linear, demand.power[0, span])
        square = max(square, demand.power[1, span])
        cube = max(cube, demand.power[2, span])
    return max(linear, math.sqrt(square), cube ** (1 / 3), SHORTEST_STEP)


@routine
def shortest_step(robot: Record, task: Record, demand: Record) -> float:
    """For the task's curve, once its mimics follow exactly.

    It is not finite if a control point is not, or if the arm cannot hold itself up.
    """
    couple_curve(robot, task.curve, task.points)
    curve, power, spans, check = task.curve, demand.power, task.points - 3, 0.0
    for span in range(spans):
        power[0, span] = power[1, span] = power[2, span] = 0.0
    for joint in range(robot.joints):
        per_velocity = 1 / max(robot.velocity[joint], abs(task.velocity[joint]) * (1 + 1e-7))
        per_acceleration, per_jerk = 1 / robot.acceleration[joint], 1 / robot.jerk[joint]
        for span in range(spans):
            a, b, c, d = curve[joint, span], curve[joint, span + 1], curve[joint, span + 2], curve[joint, span + 3]
            power[0, span] = max(power[0, span], abs(c - b) * per_velocity)
            power[1, span] = max(power[1, span], abs(c - b - (b - a)) * per_acceleration)
            power[2, span] = max(power[2, span], abs(d - a - 3 * (c - b)) * per_jerk)
            check += b
    add_ramps(robot, curve, spans, demand)
    add_dynamics(robot, task, step_for(demand, spans), demand)
    return step_for(demand, spans) + 0 * check
