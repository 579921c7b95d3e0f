"""Timing a path within the velocity, acceleration and jerk limits.

The quickest speed profile under the first two limits is sampled at equal steps, and the samples become the control
points of a cubic B-spline. A B-spline and its derivatives stay within the range of their control points, so the
differences of those points bound all three rates exactly. Where they ask too much, the profile is eased and
sampled again; the step is then set so that every limit holds.
"""

import math

import numpy as np

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.lanes import WIDTH, spread, where
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.paths import SPANS, basis, evaluate, span_cubic
from cnp_planner.kernels.records import CURVE_POINTS, JOINTS, POINTS, Record, record
from cnp_planner.kernels.vectors import Array

CELLS = 64
PASSES = 4
SHORTEST_STEP = 1e-3
_MIDDLES = (np.arange(CELLS) + 0.5) / CELLS
_SLOPE, _BEND = basis(_MIDDLES, 1), basis(_MIDDLES, 2)
_SLOPE_AT_EDGE = basis(np.arange(CELLS) / CELLS, 1)

# x is the squared rate at which the path is run, at the edges of the cells. Across a cell, a joint's acceleration
# limit reads x[after] <= room * gain + x[before] * ratio, in both directions.
_PROFILE = record(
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
    cell=("i8", CURVE_POINTS),  # Of each control point.
    load=("f8", 3, CURVE_POINTS),  # Its first three differences, over their limits.
    points=("f8", JOINTS, POINTS + 2),
)


@inline
def usable_acceleration(robot: Record, joint: int) -> float:
    """No more than the jerk limit builds up in one step."""
    return min(robot.acceleration[joint], robot.jerk[joint] * robot.step)


@routine
def set_limits(robot: Record, path: Array, profile: Record) -> None:
    for first in range(0, CELLS, WIDTH):
        slowness, tightness = spread(1e-7), spread(1e-12)
        for joint in range(robot.joints):
            limit = usable_acceleration(robot, joint)
            slope, bend = evaluate(path, joint, _SLOPE, first) / limit, evaluate(path, joint, _BEND, first) / limit
            store(profile.slope, joint, slope)
            store(profile.bend, joint, bend)
            slowness = max(slowness, abs(evaluate(path, joint, _SLOPE_AT_EDGE, first)) * (1 / robot.velocity[joint]))
            along, across = abs(slope) * (CELLS / 2), where(slope < 0, -0.5 * bend, 0.5 * bend)
            after, before = max(along + across, 1e-12), max(along - across, 1e-12)
            store(profile.gain, (0, joint, first), 1 / after)
            store(profile.ratio, (0, joint, first), before / after)
            store(profile.gain, (1, joint, first), 1 / before)
            store(profile.ratio, (1, joint, first), after / before)
            tightness = max(tightness, where(along < abs(across), abs(bend), 0))
            for other in range(
                joint
            ):  # No change of speed can relieve both of two joints that turn against each other.
                other_slope = load(profile.slope, other)
                clash = abs(bend * other_slope - load(profile.bend, other) * slope)
                tightness = max(tightness, clash / (abs(slope) + abs(other_slope) + 1e-12))
        store(profile.cruise, first, 1 / (slowness * slowness))
        store(profile.turn, first, 1 / tightness)
        store(profile.room, first, 1)


@inline
def reachable(robot: Record, profile: Record, way: int, cell: int, x: np.float32) -> np.float32:
    most = np.float32(math.inf)
    for joint in range(robot.joints):
        most = min(most, profile.room[cell] * profile.gain[way, joint, cell] + x * profile.ratio[way, joint, cell])
    return most


@routine
def quickest_profile(robot: Record, profile: Record) -> None:
    """Fill `rate` and `time`. The ends keep the speed of half a step's acceleration, which the B-spline takes off."""
    x, zero, half_step = profile.x, np.float32(0), robot.step / 2
    x[CELLS] = min(
        (reachable(robot, profile, 1, CELLS - 1, zero) * (CELLS / 2) * half_step) ** 2, profile.cruise[CELLS - 1]
    )
    for cell in range(CELLS - 1, -1, -1):
        turn = profile.turn[cell] * profile.room[cell]
        x[cell + 1] = min(x[cell + 1], turn)
        x[cell] = min(reachable(robot, profile, 1, cell, x[cell + 1]), min(profile.cruise[cell], turn))
    x[0] = min(x[0], (reachable(robot, profile, 0, 0, zero) * (CELLS / 2) * half_step) ** 2)
    profile.rate[0], profile.time[0] = math.sqrt(x[0]), 0.0
    for cell in range(CELLS):
        x[cell + 1] = min(x[cell + 1], reachable(robot, profile, 0, cell, x[cell]))
        profile.rate[cell + 1] = math.sqrt(x[cell + 1])
        profile.time[cell + 1] = profile.time[cell] + (2 / CELLS) / (profile.rate[cell] + profile.rate[cell + 1])


@routine
def sample_profile(robot: Record, profile: Record, task: Record, start: Array, goal: Array) -> float:
    """Set the task's control points, with each end three times over so that it is at rest. Returns their step."""
    duration, curve, points = profile.time[CELLS], task.curve, profile.points
    steps = int(min(max(duration / robot.step, 1.0), CURVE_POINTS - 5.0)) if duration < math.inf else 1
    task.points, step, cell = steps + 5, duration / steps, 0
    for index in range(1, steps):
        time = index * step
        while cell < CELLS - 1 and profile.time[cell + 1] < time:
            cell += 1
        spent, rate = time - profile.time[cell], profile.rate[cell]
        change = (profile.rate[cell + 1] - rate) / (profile.time[cell + 1] - profile.time[cell])
        place = SPANS * (cell / CELLS + spent * (rate + 0.5 * change * spent))
        span = max(0, min(int(place), SPANS - 1))
        u = place - span
        for joint in range(robot.joints):
            c0, c1, c2, c3 = span_cubic(points[joint], span)
            curve[joint, index + 2] = min(
                max(c0 + u * (c1 + u * (c2 + u * c3)), robot.lower[joint]), robot.upper[joint]
            )
        profile.cell[index + 2] = cell
    for index in range(3):
        profile.cell[index], profile.cell[steps + 2 + index] = 0, CELLS - 1
        for joint in range(robot.joints):
            curve[joint, index], curve[joint, steps + 2 + index] = start[joint], goal[joint]
    return step


@routine
def shortest_step(robot: Record, task: Record, profile: Record) -> float:
    """The least step at which the task's curve is within every limit, or NaN if a control point is not finite."""
    curve, load, count, check = task.curve, profile.load, task.points - 3, 0.0
    for index in range(count):
        load[0, index] = load[1, index] = load[2, index] = 0.0
    for joint in range(robot.joints):
        velocity, acceleration, jerk = 1 / robot.velocity[joint], 1 / robot.acceleration[joint], 1 / robot.jerk[joint]
        for index in range(count):
            a, b, c, d = curve[joint, index], curve[joint, index + 1], curve[joint, index + 2], curve[joint, index + 3]
            load[0, index] = max(load[0, index], abs(c - b) * velocity)
            load[1, index] = max(load[1, index], abs(c - b - (b - a)) * acceleration)
            load[2, index] = max(load[2, index], abs(d - a - 3 * (c - b)) * jerk)
            check += b
    first = second = third = 0.0
    for index in range(count):
        first, second, third = max(first, load[0, index]), max(second, load[1, index]), max(third, load[2, index])
    return max(first, math.sqrt(second), third ** (1 / 3), SHORTEST_STEP) + 0 * check


@inline
def ease(profile: Record, points: int, step: float) -> None:
    """Take room from the cells under each control point whose acceleration or jerk is too much for `step`."""
    cut = profile.x  # Free until the next profile.
    for cell in range(CELLS):
        cut[cell] = 1
    for index in range(points - 3):
        for order in (1, 2):
            excess = profile.load[order, index] / step ** (order + 1)
            if excess > 1:
                for cell in range(profile.cell[index], profile.cell[index + order + 1] + 1):
                    cut[cell] = max(cut[cell], excess * 1.005)
    for cell in range(CELLS):
        profile.room[cell] /= cut[cell]


@routine
def time_path(robot: Record, task: Record, start: Array, goal: Array) -> bool:
    """Make the task's curve from its path, between these exact ends. False if the path is not finite."""
    profile, path = local(_PROFILE), task.path
    set_limits(robot, path, profile)
    for joint in range(robot.joints):
        for point in range(POINTS):
            profile.points[joint, point + 1] = path[joint, point]
        profile.points[joint, 0] = 2.0 * path[joint, 0] - path[joint, 1]
        profile.points[joint, POINTS + 1] = 2.0 * path[joint, SPANS] - path[joint, SPANS - 1]
    for _ in range(PASSES):
        quickest_profile(robot, profile)
        step = sample_profile(robot, profile, task, start, goal)
        task.step = shortest_step(robot, task, profile)
        if not task.step > 1.004 * step or step < robot.step:
            break
        ease(profile, task.points, step)
    return task.step < math.inf
