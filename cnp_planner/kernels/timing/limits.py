"""The least step of time h at which a curve is within the robot's limits.

A B-spline and its derivatives stay within the range of their control points. So with the differences D of those points,

    |velocity| <= max |D1| / h,   |acceleration| <= max |D2| / h^2,   |jerk| <= max |D3| / h^3.

The tools' speed is bounded as in `kinematics.sweeps`. Torque is checked at the ends and the middle of each span, and
its rate by the parabola through those three.
"""

import math

from cnp_planner.kernels.kinematics.dynamics import Torques, holding_torques, moving_torques
from cnp_planner.kernels.kinematics.forward import Poses, forward
from cnp_planner.kernels.kinematics.splines import Spans, acceleration, position, set_sixteenths, set_spans, velocity
from cnp_planner.kernels.kinematics.sweeps import JointTerms, over_reach, set_surge_terms
from cnp_planner.kernels.kinematics.twists import Twists, tool_speed
from cnp_planner.kernels.robot import Robot
from cnp_planner.kernels.simd.compile import inline, routine
from cnp_planner.kernels.simd.lanes import WIDTH, Lanes, bits, first_bit, highest, is_lane, pick, spread, where
from cnp_planner.kernels.simd.memory import load, local, store
from cnp_planner.kernels.simd.records import Array, Record, array, doubles
from cnp_planner.kernels.task import Task
from cnp_planner.kernels.values import CURVE_POINTS, Curve

SHORTEST_STEP = 1e-3
GRAVITY_RATE_SHARE = 0.5  # Of the limit on torque rate, which changes in the arm's own weight may use.


class Demand(Record):
    """What each span of a curve needs of the step."""

    step: Array = doubles(CURVE_POINTS)  # For speeds.
    square: Array = doubles(CURVE_POINTS)  # For acceleration and torque.
    cube: Array = doubles(CURVE_POINTS)  # For jerk and torque rate.


class _Samples(Record):
    torques: list[Torques] = array(Torques, 3)  # At u = 0, 1/2 and 1.


@routine
def set_state(robot: Robot, spans: Spans, u: float, poses: Poses, twists: Twists) -> None:
    """Set the poses, and the twists' `qd`, to one place in each span."""
    for joint in range(robot.joints):
        store(poses.q, joint, position(spans, joint, spread(u)))
        store(twists.qd, joint, velocity(spans, joint, spread(u)))
    forward(robot, poses)


@routine
def tool_surge(robot: Robot, spans: Spans) -> Lanes:
    terms, surge = local(JointTerms), spread(0)
    set_surge_terms(robot, spans, terms)
    for tool in range(robot.tools):
        surge = max(surge, over_reach(robot, terms, robot.tool[tool].frame, robot.tool[tool].reach))
    return surge


@inline
def closer_tool_speed(robot: Robot, spans: Spans, lane: int) -> float:
    """A bound over one span, from its sixteenths."""
    sixteenths, poses, twists = local(Spans), local(Poses), local(Twists)
    set_sixteenths(robot, spans, lane, sixteenths)
    speed = spread(0)
    for u in (0.0, 1.0):
        set_state(robot, sixteenths, u, poses, twists)
        speed = max(speed, tool_speed(robot, poses, twists))
    return highest(speed + tool_surge(robot, sixteenths)) * WIDTH


@inline
def tool_speed_bound(robot: Robot, spans: Spans, sampled: Lanes, enough: float) -> Lanes:
    """From the greatest speed at each span's ends and middle. It is bounded more closely where it is over `enough`."""
    bound = sampled + 0.25 * tool_surge(robot, spans)  # Half of a span has a quarter of its surge.
    doubts = bits(bound > enough)
    while doubts:
        lane = first_bit(doubts)
        doubts &= doubts - 1
        bound = where(is_lane(lane), closer_tool_speed(robot, spans, lane), bound)
    return bound * (1 + 1e-4)  # For float32.


@inline
def torque_demand(robot: Robot, torques: Torques) -> Lanes:
    """The least square of the step. The torque is holding + moving / step^2."""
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
def torque_rate_demand(robot: Robot, samples: _Samples, least_step: float) -> tuple[Lanes, Lanes]:
    """The least step and its least cube, given a step that is needed anyway.

    The rate is holding' / step + moving' / step^3.
    """
    step = cube = spread(0)
    for end in (0, 2):
        near, middle, far = samples.torques[end], samples.torques[1], samples.torques[2 - end]
        for joint in range(robot.joints):
            holding = slope_at_end(near.holding, middle.holding, far.holding, joint)
            moving = slope_at_end(near.moving, middle.moving, far.moving, joint)
            for_gravity = GRAVITY_RATE_SHARE * robot.torque_rate[joint]
            used = min(max(where(moving < 0, -holding, holding), 0) * (1 / least_step), for_gravity)
            step = max(step, abs(holding) * (1 / for_gravity))
            cube = max(cube, abs(moving) / (robot.torque_rate[joint] - used))
    return step, cube


@inline
def add_dynamics(robot: Robot, task: Task, curve: Curve, least_step: float, demand: Demand) -> None:
    """Add what torque, its rate and the tools' speed need."""
    spans, poses, twists, samples = local(Spans), local(Poses), local(Twists), local(_Samples)
    count = curve.points - 3
    for first in range(0, count, WIDTH):
        set_spans(robot, curve.point[:], first, count, spans)
        speed = square = spread(0)
        for sample in range(3):
            torques = samples.torques[sample]
            set_state(robot, spans, sample / 2, poses, twists)
            for joint in range(robot.joints):
                store(torques.qd, joint, load(twists.qd, joint))
                store(torques.qdd, joint, acceleration(spans, joint, spread(sample / 2)))
            holding_torques(robot, poses, torques)
            moving_torques(robot, poses, torques)
            square = max(square, torque_demand(robot, torques))
            speed = max(speed, tool_speed(robot, poses, twists))
        step, cube = torque_rate_demand(robot, samples, least_step)
        step = max(step, tool_speed_bound(robot, spans, speed, task.tool_speed * least_step) * (1 / task.tool_speed))
        for span in range(first, min(first + WIDTH, count)):
            demand.step[span] = max(demand.step[span], pick(step, span - first))
            demand.square[span] = max(demand.square[span], pick(square, span - first))
            demand.cube[span] = max(demand.cube[span], pick(cube, span - first))


@inline
def add_differences(robot: Robot, task: Task, curve: Curve, demand: Demand) -> float:
    """Add what velocity, acceleration and jerk need. Returns the sum of the points, to show any that is not finite."""
    total = 0.0
    for joint in range(robot.joints):
        points = curve.point[joint]
        per_velocity = 1 / max(robot.velocity[joint], abs(task.velocity[joint]) * (1 + 1e-7))  # A start may be faster.
        per_acceleration, per_jerk = 1 / robot.acceleration[joint], 1 / robot.jerk[joint]
        for span in range(curve.points - 3):
            a, b, c, d = points[span], points[span + 1], points[span + 2], points[span + 3]
            demand.step[span] = max(demand.step[span], abs(c - b) * per_velocity)
            demand.square[span] = max(demand.square[span], abs(c - b - (b - a)) * per_acceleration)
            demand.cube[span] = max(demand.cube[span], abs(d - a - 3 * (c - b)) * per_jerk)
            total += b
    return total


@inline
def add_ramps(robot: Robot, curve: Curve, demand: Demand) -> None:
    """A ramp is concave, so it holds throughout if each difference keeps to it at the point nearer the limit."""
    for joint in range(robot.ramps):
        ramp = robot.ramp[joint]
        for span in range(curve.points - 3):
            b, c = curve.point[joint, span + 1], curve.point[joint, span + 2]
            left = max(ramp.upper - c if c > b else c - ramp.lower, 0.0)
            top = math.sqrt(ramp.rate * left) - ramp.offset
            if b != c:
                demand.step[span] = max(demand.step[span], abs(c - b) / top if top > 1e-3 else math.inf)


@routine
def step_for(demand: Demand, spans: int) -> float:
    step = square = cube = 0.0
    for span in range(spans):
        step = max(step, demand.step[span])
        square = max(square, demand.square[span])
        cube = max(cube, demand.cube[span])
    return max(step, math.sqrt(square), cube ** (1 / 3), SHORTEST_STEP)


@routine
def shortest_step(robot: Robot, task: Task, curve: Curve, demand: Demand) -> float:
    """It is infinite if a control point is not finite, or if the arm cannot hold itself up."""
    spans = curve.points - 3
    for span in range(spans):
        demand.step[span] = demand.square[span] = demand.cube[span] = 0.0
    if not math.isfinite(add_differences(robot, task, curve, demand)):
        return math.inf
    add_ramps(robot, curve, demand)
    add_dynamics(robot, task, curve, step_for(demand, spans), demand)
    return step_for(demand, spans)
