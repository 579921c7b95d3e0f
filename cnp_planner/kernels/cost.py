"""The cost that refinement lowers, and Newton's step on it.

It takes the control points as equal steps of time. It is a small square plus a high power of each joint's velocity
and acceleration over their limits, so the joints that set the duration are stiff and the others give way.
"""

import numpy as np

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.lanes import (
    Lanes,
    following,
    highest,
    preceding,
    ramp,
    spread,
    where,
)
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.paths import SPANS, likely_duration, steps
from cnp_planner.kernels.records import POINTS, Record, record
from cnp_planner.kernels.vectors import Array

VELOCITY_WEIGHTS, ACCELERATION_WEIGHTS = (0.2, 1.0), (0.15, 0.1)  # Of the square, and of the high power.
DAMPING = 0.8

_BANDS = record(band=("f4", 3, POINTS), factor=("f4", 2, POINTS), gradient=("f4", POINTS))


@inline
def slope_and_curvature(value: Lanes, unit: Lanes, square: float, weight: float) -> tuple[Lanes, Lanes]:
    """Of square * u^2 / 2 + weight * u^8 / 8 at u = value / unit. Far past the limit it turns quadratic."""
    scale = 1 / (unit * unit)
    u2 = value * value * scale
    power = weight * min(u2 * u2 * u2, 8)
    return value * scale * (square + power), scale * (square + 7 * power)


@inline
def invert_bands(bands: Record, inverse: Array) -> None:
    """Invert a symmetric five-diagonal matrix over the inner control points, by L D L^T."""
    one_back = two_back = spread(0)
    pivot = earlier = near = far = farther = np.float32(0)
    for i in range(1, SPANS):
        diagonal = bands.band[0, i] - near * near * pivot - farther * farther * earlier
        row = where(abs(ramp() - i) < 0.5, 1, 0) - one_back * near - two_back * farther
        store(inverse, i, row / diagonal)
        near, farther = (bands.band[1, i] - far * near * pivot) / diagonal, far
        far = bands.band[2, i] / diagonal
        bands.factor[0, i], bands.factor[1, i] = near, far
        pivot, earlier, one_back, two_back = diagonal, pivot, row, one_back
    one_back = two_back = spread(0)
    store(inverse, 0, 0)
    store(inverse, SPANS, 0)
    for i in range(SPANS - 1, 0, -1):
        one_back, two_back = load(inverse, i) - one_back * bands.factor[0, i] - two_back * bands.factor[1, i], one_back
        store(inverse, i, one_back)


@routine
def newton(robot: Record, start: Record, goal: Record, path: Array, stride: float, program: Record) -> None:
    """Set `inverse`, and `move` to the step that the cost alone asks for, cut to `stride` radians."""
    bands, largest = local(_BANDS), spread(1e-9)
    step = likely_duration(robot, path) / SPANS
    for joint in range(robot.joints):
        velocity = steps(load(path, joint))
        unit = where((ramp() > 0) & (ramp() < SPANS), 1, 0.5) * (robot.acceleration[joint] * step * step)
        dv, hv = slope_and_curvature(velocity, spread(robot.velocity[joint] * step), *VELOCITY_WEIGHTS)
        before = where(ramp() > 0, preceding(velocity), -start.lead[joint])  # An end with a line is not at rest.
        da, ha = slope_and_curvature(
            where(ramp() < SPANS, velocity, goal.lead[joint]) - before, unit, *ACCELERATION_WEIGHTS
        )
        store(bands.gradient, 0, preceding(dv) - dv + preceding(da) - 2 * da + following(da))
        store(bands.band, 0, preceding(hv) + hv + preceding(ha) + 4 * ha + following(ha))
        store(bands.band, 1, -hv - 2 * (ha + following(ha)))
        store(bands.band, 2, following(ha))
        invert_bands(bands, program.inverse[joint])
        move = spread(0)
        for point in range(1, SPANS):
            move -= load(program.inverse, (joint, point)) * bands.gradient[point]
        store(program.move, joint, move)
        largest = max(largest, abs(move))
    scale = min(stride / highest(largest), DAMPING)
    for joint in range(robot.joints):
        store(program.move, joint, load(program.move, joint) * scale)
