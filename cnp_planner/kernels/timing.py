"""Timing a path: the quickest speed profile under the velocity and acceleration limits, sampled at equal steps.

The samples become the control points of a cubic B-spline. Where that asks for too much acceleration, jerk or torque,
the profile is eased and sampled again. The step is then set so that every limit holds.
"""

import math

import numpy as np

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.kinematics import CHAIN, forward
from cnp_planner.kernels.lanes import WIDTH, Lanes, bits, first_bit, pick, ramp, spread, where
from cnp_planner.kernels.limits import DEMAND, shortest_step, tool_speed
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.paths import span_cubic, weights
from cnp_planner.kernels.records import CREEP, CURVE_POINTS, JOINTS, POINTS, Record, record
from cnp_planner.kernels.spans import TWISTS
from cnp_planner.kernels.vectors import Array

COARSE, FINE = 4, 16  # Cells in a span. A curve that has to slow down in places takes the finer.
MOST_SPANS = 3 * POINTS  # A path, and a straight line at each end.
CELLS = FINE * MOST_SPANS
PASSES = 9
DEEPEST_CUT = 2.0  # Of the acceleration in one pass. Near the torque limits a small cut can cure a large excess.
TOOL_SPEED_SHARE = 0.99  # The rest is left for the bound between samples.
_ROWS = WIDTH // COARSE + 3  # The control points under sixteen cells.


def _cell_weights(within: float, derivative: int) -> np.ndarray:
    """The control points' weights at one place within each of sixteen cells: coarse ones, and then fine."""
    tables = np.zeros((2, _ROWS, WIDTH), np.float32)
    for table, split in zip(tables, (COARSE, FINE), strict=True):
        rows = weights((np.arange(WIDTH) + within) / split, derivative)
        table[: len(rows)] = rows
    return tables


_SLOPE, _BEND = _cell_weights(0.5, 1), _cell_weights(0.5, 2)
_AT_EDGE, _SLOPE_AT_EDGE, _AT_NEXT_EDGE = _cell_weights(0, 0), _cell_weights(0, 1), _cell_weights(1 - 1e-6, 0)

# The control points to be timed, from column 1. `begin_timing` mirrors a point beyond each end.
POLYGON = record(point=("f8", JOINTS, MOST_SPANS + 2 * _ROWS), count="i8")

# x is the squared rate, in spans a second, at the edges of the cells. Across a cell, a joint's acceleration limit
# reads x[after] <= room * gain + x[before] * ratio, in both directions.
PROFILE = record(
    gain=("f4", 2, JOINTS, CELLS),
    ratio=("f4", 2, JOINTS, CELLS),
    slope=("f4", JOINTS, WIDTH),
    bend=("f4", JOINTS, WIDTH),
    cruise=("f4", CELLS),  # The most x at an edge for velocity, and in a cell for turning.
    turn=("f4", CELLS),
    room=("f4", CELLS),  # The share of the acceleration limits that a cell may use.
    x=("f4", CELLS + 1),
    rate=("f8", CELLS + 1),
    time=("f8", CELLS + 1),
    place=("f8", CURVE_POINTS),  # Of each control point of the sampled curve, in cells.
    step="f8",  # The seconds between those.
    cells="i8",
    split="i8",  # Cells in a span.
)


@inline
def usable_acceleration(robot: Record, joint: int) -> float:
    """No more than the jerk limit builds up in one step."""
    return min(robot.acceleration[joint], robot.jerk[joint] * robot.step)


@inline
def derivative(profile: Record, points: Array, first: int, tables: Array) -> Lanes:
    """In the sixteen cells from `first` on."""
    span, grid = first // profile.split, 0 if profile.split == COARSE else 1
    value = spread(0)
    for point in range(1, _ROWS):
        value += load(tables, (grid, point)) * (points[span + point] - points[span])
    return value


@inline
def position(profile: Record, points: Array, first: int, tables: Array) -> Lanes:
    return derivative(profile, points, first, tables) + points[first // profile.split]


@inline
def top_speed(robot: Record, profile: Record, joint: int, points: Array, first: int, slope: Lanes) -> Lanes:
    """In the sixteen cells from `first` on."""
    if not robot.ramps:
        return spread(robot.velocity[joint])
    ramp, q = robot.ramp[joint], position(profile, points, first, _AT_NEXT_EDGE)
    top = math.sqrt(max(where(slope > 0, ramp.upper - q, q - ramp.lower), 0) * ramp.rate) - ramp.offset
    return min(max(top, CREEP), robot.velocity[joint])


@inline
def tool_slowness(robot: Record, task: Record, polygon: Record, profile: Record, first: int) -> Lanes:
    """The seconds that a span takes at the tool's top speed, at the sixteen edges from `first` on."""
    chain, twists = local(CHAIN), local(TWISTS)
    for joint in range(robot.joints):
        points = polygon.point[joint]
        store(chain.q, joint, position(profile, points, first, _AT_EDGE))
        store(twists.qd, joint, derivative(profile, points, first, _SLOPE_AT_EDGE))
    forward(robot, chain)
    return tool_speed(robot, chain, twists) * (1 / (TOOL_SPEED_SHARE * task.tool_speed))


@routine
def set_limits(robot: Record, task: Record, polygon: Record, split: int, profile: Record) -> None:
    profile.split, profile.cells = split, split * (polygon.count - 1)
    for first in range(0, profile.cells, WIDTH):
        slowness, tightness = max(tool_slowness(robot, task, polygon, profile, first), 1e-8), spread(1e-14)
        for joint in range(robot.joints):
            points, unit = polygon.point[joint], 1 / usable_acceleration(robot, joint)
            slope, bend = (
                derivative(profile, points, first, _SLOPE) * unit,
                derivative(profile, points, first, _BEND) * unit,
            )
            store(profile.slope, joint, slope)
            store(profile.bend, joint, bend)
            top = top_speed(robot, profile, joint, points, first, slope)
            slowness = max(slowness, abs(derivative(profile, points, first, _SLOPE_AT_EDGE)) / top)
            along, across = abs(slope) * (profile.split / 2), where(slope < 0, -0.5 * bend, 0.5 * bend)
            after, before = max(along + across, 1e-14), max(along - across, 1e-14)
            store(profile.gain, (0, joint, first), 1 / after)
            store(profile.ratio, (0, joint, first), before / after)
            store(profile.gain, (1, joint, first), 1 / before)
            store(profile.ratio, (1, joint, first), after / before)
            tightness = max(tightness, where(along < abs(across), abs(bend), 0))
            # No change of speed can relieve both of two joints that turn against each other.
            for other in range(joint):
                other_slope = load(profile.slope, other)
                clash = abs(bend * other_slope - load(profile.bend, other) * slope)
                tightness = max(tightness, clash / (abs(slope) + abs(other_slope) + 1e-14))
        store(profile.cruise, first, 1 / (slowness * slowness))
        store(profile.turn, first, 1 / tightness)
        store(profile.room, first, 1)


@inline
def reachable(robot: Record, profile: Record, way: int, cell: int, x: np.float32) -> np.float32:
    most = np.float32(math.inf)
    for joint in range(robot.joints):
        most = min(most, profile.room[cell] * profile.gain[way, joint, cell] + x * profile.ratio[way, joint, cell])
    return most


@inline
def quickest_profile(robot: Record, profile: Record) -> None:
    """Fill `rate` and `time`. The ends keep the speed of half a step's acceleration, which the B-spline takes off."""
    x, cells, zero, kick = profile.x, profile.cells, np.float32(0), profile.split * robot.step / 4
    x[cells] = min((reachable(robot, profile, 1, cells - 1, zero) * kick) ** 2, profile.cruise[cells - 1])
    for cell in range(cells - 1, -1, -1):
        turn = profile.turn[cell] * profile.room[cell]
        x[cell + 1] = min(x[cell + 1], turn)
        x[cell] = min(reachable(robot, profile, 1, cell, x[cell + 1]), min(profile.cruise[cell], turn))
    x[0] = min(x[0], (reachable(robot, profile, 0, 0, zero) * kick) ** 2)
    profile.rate[0], profile.time[0] = math.sqrt(x[0]), 0.0
    for cell in range(cells):
        x[cell + 1] = min(x[cell + 1], reachable(robot, profile, 0, cell, x[cell]))
        profile.rate[cell + 1] = math.sqrt(x[cell + 1])
        profile.time[cell + 1] = profile.time[cell] + (2 / profile.split) / (
            profile.rate[cell] + profile.rate[cell + 1]
        )


@inline
def sample_profile(robot: Record, polygon: Record, profile: Record, task: Record) -> float:
    """Set the task's control points, with each end three times over so that it is at rest. Returns their step."""
    duration, curve, cells = profile.time[profile.cells], task.curve, profile.cells
    # From a moving start the step cannot be lengthened much, so it is rounded down and not up.
    steps = (
        int(min(max(duration / robot.step + (task.moving > 0), 1.0), CURVE_POINTS // 2)) if duration < math.inf else 1
    )
    task.points, step, cell = steps + 5, duration / steps, 0
    for index in range(1, steps):
        time = index * step
        while cell < cells - 1 and profile.time[cell + 1] < time:
            cell += 1
        spent, rate = time - profile.time[cell], profile.rate[cell]
        change = (profile.rate[cell + 1] - rate) / (profile.time[cell + 1] - profile.time[cell])
        u = cell % profile.split / profile.split + spent * (rate + 0.5 * change * spent)
        for joint in range(robot.joints):
            c0, c1, c2, c3 = span_cubic(polygon.point[joint], cell // profile.split)
            q = c0 + u * (c1 + u * (c2 + u * c3))
            curve[joint, index + 2] = min(max(q, robot.lower[joint]), robot.upper[joint])
        profile.place[index + 2] = (cell // profile.split + u) * profile.split
    for index in range(3):
        profile.place[index], profile.place[steps + 2 + index] = 0, cells
        for joint in range(robot.joints):
            curve[joint, index] = polygon.point[joint, 1]
            curve[joint, steps + 2 + index] = polygon.point[joint, polygon.count]
    profile.step = step
    return step


@routine
def slow_span(profile: Record, span: int, factors: Lanes) -> None:
    """Lower the top speed under each sixteenth of a span of the sampled curve, by its factor."""
    c0, c1, c2, c3 = span_cubic(profile.place, span)
    u = (ramp() + 0.5) * (1 / WIDTH)
    places = c0 + u * (c1 + u * (c2 + u * c3))
    rates = (c1 + u * (2 * c2 + 3 * u * c3)) / (profile.split * profile.step) / factors
    slowed = bits(factors > 1)
    while slowed:
        lane = first_bit(slowed)
        slowed &= slowed - 1
        cell = min(int(pick(places, lane)), profile.cells - 1)
        for edge in (cell, min(cell + 1, profile.cells - 1)):
            profile.cruise[edge] = min(profile.cruise[edge], pick(rates, lane) ** 2)


@inline
def ease(profile: Record, demand: Record, points: int, step: float) -> None:
    """Take room from the cells under each span whose acceleration, torque or jerk is too much for `step`.

    Slow those whose speed is.
    """
    cut = profile.x  # Free until the next profile.
    for cell in range(profile.cells):
        cut[cell] = 1
    for index in range(points - 3):
        if 1.002 * step < demand.power[0, index] < math.inf:
            slow_span(profile, index, spread(demand.power[0, index] / step))
        for order in (1, 2):
            excess = demand.power[order, index] / step ** (order + 1)
            if excess > 1:
                for cell in range(
                    int(profile.place[index]), min(int(profile.place[index + order + 1]) + 1, profile.cells)
                ):
                    cut[cell] = max(cut[cell], excess * 1.005)
    for cell in range(profile.cells):
        profile.room[cell] /= min(cut[cell], DEEPEST_CUT)


@inline
def begin_timing(robot: Record, task: Record, polygon: Record, profile: Record) -> None:
    """Set the limits of a polygon's profile, on coarse cells."""
    count = polygon.count
    for joint in range(robot.joints):
        points = polygon.point[joint]
        points[0] = 2 * points[1] - points[2]
        for beyond in range(count + 1, count + _ROWS):
            points[beyond] = 2 * points[beyond - 1] - points[beyond - 2]
    set_limits(robot, task, polygon, COARSE, profile)


@inline
def subdivide(robot: Record, task: Record, polygon: Record, profile: Record) -> None:
    """Set the limits afresh on fine cells."""
    for point in range(task.points):
        profile.place[point] *= FINE / profile.split
    set_limits(robot, task, polygon, FINE, profile)


@inline
def time_polygon(robot: Record, polygon: Record, profile: Record, task: Record) -> bool:
    """Make the task's curve, from rest to rest between exactly the polygon's ends. False if no timing will do."""
    demand = local(DEMAND)
    for attempt in range(PASSES):
        quickest_profile(robot, profile)
        step = sample_profile(robot, polygon, profile, task)
        task.step = shortest_step(robot, task, demand)
        if not 1.004 * step < task.step < math.inf or task.points <= 6:
            break
        if attempt < PASSES - 3:
            ease(profile, demand, task.points, step)
        else:  # Slow it all down, which a longer step would do too, but keep the knots as close.
            for cell in range(profile.cells):
                profile.room[cell] *= (step / task.step) ** 2
                profile.cruise[cell] *= (step / task.step) ** 2
    return task.step < math.inf
