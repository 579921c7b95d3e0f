"""Paths: uniform cubic B-splines of sixteen control points a joint, which pass through their first and last."""

import math

import numpy as np

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.lanes import Lanes, following, ramp, spread, total, where
from cnp_planner.kernels.memory import load, store
from cnp_planner.kernels.mimics import couple_lanes
from cnp_planner.kernels.records import POINTS, Record
from cnp_planner.kernels.vectors import Array

SPANS = POINTS - 1
LENGTH_COST = 0.25  # The seconds of motion that a radian of path is worth, wherever motions are ranked.
RAMPS = 0.22  # About the seconds that starting and stopping add to a long motion.
# Row k holds the weights of u^k for the four control points of a span.
CUBIC = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6


def weights(places: np.ndarray, derivative: int = 0) -> np.ndarray:
    """The weight of each control point (rows) in a B-spline, or a derivative of it, at places counted in spans."""
    spans, cubic = places.astype(int), np.polynomial.polynomial.polyder(CUBIC, derivative)
    table = np.zeros((spans.max() + 4, len(places)), np.float32)
    table[spans + np.arange(4)[:, None], np.arange(len(places))] = np.polynomial.polynomial.polyval(
        places - spans, cubic
    )
    return table


def basis(places: np.ndarray) -> np.ndarray:
    """The weight of each control point (rows) in a path, at places that rise from 0 to 1."""
    table = weights(places * SPANS)[: POINTS + 2]
    # The points beyond each end mirror their neighbours, so the path ends on its end points and does not bend there.
    table[1:3] += np.outer([2, -1], table[0])
    table[-3:-1] += np.outer([-1, 2], table[-1])
    return table[1:-1].copy()


# How far along a quick straight move is at equal steps of time.
_SPEEDS = np.minimum(1, np.minimum(np.arange(SPANS) + 0.5, SPANS - 0.5 - np.arange(SPANS)) / 2.2)
PROGRESS = np.append(0, np.cumsum(_SPEEDS) / _SPEEDS.sum()).astype(np.float32)


@inline
def evaluate(path: Array, joint: int, table: Array, first: int) -> Lanes:
    """One joint at sixteen places, from column `first` of a `basis`."""
    even, odd = spread(0), spread(0)
    for point in range(0, POINTS, 2):
        even += load(table, (point, first)) * path[joint, point]
        odd += load(table, (point + 1, first)) * path[joint, point + 1]
    return even + odd


@inline
def span_cubic(points: Array, span: int) -> tuple[float, float, float, float]:
    """The coefficients of 1, u, u^2 and u^3 over one span of a B-spline, exact where its points coincide."""
    a, b, c, d = points[span], points[span + 1], points[span + 2], points[span + 3]
    return b + (a - b + (c - b)) * (1 / 6), (c - a) * 0.5, (a - b + (c - b)) * 0.5, (d - a) * (1 / 6) + (b - c) * 0.5


@inline
def straight(start: float, goal: float) -> Lanes:
    return start + load(PROGRESS, 0) * (goal - start)


@inline
def steps(points: Lanes) -> Lanes:
    """From each control point to the next, and zero after the last."""
    return where(ramp() < SPANS, following(points) - points, 0)


@routine
def set_path(robot: Record, start: Record, goal: Record, detour: Array, path: Array) -> None:
    """The straight move plus a detour, within the joint limits. Whatever in the detour is not a number counts as 0."""
    for joint in range(robot.joints):
        line, offset = straight(start.q[joint], goal.q[joint]), load(detour, joint)
        inner = min(max(line + where(abs(offset) < 1e3, offset, 0), robot.lower[joint]), robot.upper[joint])
        store(path, joint, where((ramp() > 0) & (ramp() < SPANS), inner, line))
    couple_lanes(robot, path)


@routine
def time_and_length(robot: Record, path: Array) -> tuple[float, float]:
    """How long the path takes with no limit on acceleration, and how long it is."""
    slowest, squares = spread(0), spread(0)
    for joint in range(robot.joints):
        step = steps(load(path, joint))
        slowest, squares = max(slowest, abs(step) * (1 / robot.velocity[joint])), squares + step * step
    return total(slowest), total(math.sqrt(squares))


@inline
def likely_duration(robot: Record, path: Array) -> float:
    time = time_and_length(robot, path)[0]
    return time + min(math.sqrt(time), RAMPS) + 1e-3
