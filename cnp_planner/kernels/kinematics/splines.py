"""Uniform cubic B-splines. Over each span, with u from 0 to 1, one is a cubic of its four control points a, b, c, d:

q(u) = [(1 - u)^3 a + (4 - 6 u^2 + 3 u^3) b + (1 + 3 u + 3 u^2 - 3 u^3) c + u^3 d] / 6
"""

import numpy as np

from cnp_planner.kernels.robot import JOINTS, Robot
from cnp_planner.kernels.simd.arguments import Matrix, Vector
from cnp_planner.kernels.simd.compile import inline, kernel, routine
from cnp_planner.kernels.simd.lanes import WIDTH, Lanes, ramp
from cnp_planner.kernels.simd.memory import load, store
from cnp_planner.kernels.simd.records import Array, Record, floats

# Row k holds the weights of u^k for the four control points of a span.
CUBIC = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6


class Spans(Record):
    """Sixteen spans. In each lane, q(u) = c0 + c1 u + c2 u^2 + c3 u^3."""

    cubic: Array = floats(JOINTS, 4, WIDTH)


def weights(places: np.ndarray, derivative: int = 0) -> np.ndarray:
    """The weight of each control point (rows) in a B-spline, or a derivative of it, at places counted in spans."""
    spans = places.astype(int)
    cubic = np.polynomial.polynomial.polyder(CUBIC, derivative)
    table = np.zeros((spans.max() + 4, len(places)), np.float32)
    rows, columns = spans + np.arange(4)[:, None], np.arange(len(places))
    table[rows, columns] = np.polynomial.polynomial.polyval(places - spans, cubic)
    return table


@inline
def span_cubic(points: Array, span: int) -> tuple[float, float, float, float]:
    """The coefficients of 1, u, u^2 and u^3 over one span, exact where its points coincide."""
    a, b, c, d = points[span], points[span + 1], points[span + 2], points[span + 3]
    bend = a - b + (c - b)
    return b + bend * (1 / 6), (c - a) * 0.5, bend * 0.5, (d - a) * (1 / 6) + (b - c) * 0.5


@routine
def set_spans(robot: Robot, points: Array, first: int, count: int, spans: Spans) -> None:
    """Sixteen of a spline's `count` spans, from `first` on. Those beyond either end repeat the span at that end."""
    for joint in range(robot.joints):
        for lane in range(WIDTH):
            cubic = span_cubic(points[joint], min(max(first + lane, 0), count - 1))
            for power in range(4):
                spans.cubic[joint, power, lane] = cubic[power]


@inline
def position(spans: Spans, joint: int, u: Lanes) -> Lanes:
    c = spans.cubic[joint]
    return load(c, 0) + u * (load(c, 1) + u * (load(c, 2) + u * load(c, 3)))


@inline
def velocity(spans: Spans, joint: int, u: Lanes) -> Lanes:
    c = spans.cubic[joint]
    return load(c, 1) + u * (2 * load(c, 2) + 3 * u * load(c, 3))


@inline
def acceleration(spans: Spans, joint: int, u: Lanes) -> Lanes:
    c = spans.cubic[joint]
    return 2 * load(c, 2) + 6 * u * load(c, 3)


@routine
def set_sixteenths(robot: Robot, spans: Spans, lane: int, sixteenths: Spans) -> None:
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


@kernel
def sample_curve(points: Matrix, step: float, times: Vector, q: Matrix, qd: Matrix, qdd: Matrix) -> None:
    """Fill in the position, velocity and acceleration at rising times, for a spline whose spans last `step`."""
    spans, rate, first = points.shape[1] - 3, 1 / step, 0
    for span in range(spans):
        last = first
        while last < len(times) and (times[last] < (span + 1) * step or span == spans - 1):
            last += 1
        for joint in range(len(points)):
            c0, c1, c2, c3 = span_cubic(points[joint], span)
            for i in range(first, last):
                u = times[i] * rate - span
                q[i, joint] = c0 + u * (c1 + u * (c2 + u * c3))
                qd[i, joint] = (c1 + u * (2 * c2 + 3 * u * c3)) * rate
                qdd[i, joint] = (2 * c2 + 6 * u * c3) * rate * rate
        first = last
