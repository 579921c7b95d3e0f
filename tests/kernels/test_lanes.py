"""Lanes against numpy."""

import math

import numpy as np

from cnp_planner.kernels.simd import lanes
from cnp_planner.kernels.simd.arguments import FloatMatrix
from cnp_planner.kernels.simd.compile import kernel
from cnp_planner.kernels.simd.lanes import WIDTH
from cnp_planner.kernels.simd.memory import load, store


@kernel
def operate(inputs: FloatMatrix, out: FloatMatrix):
    a, b = load(inputs, 0), load(inputs, 1)
    c = a
    c += b
    c *= 3
    c -= a
    results = (
        *(a + b, a - b, a * b, a / b, 2 - a, a / 4, 1.5 / b, c, -a, abs(a), min(a, b), max(a, 0.5)),
        *(math.sqrt(abs(a)), math.floor(a), lanes.spread(7), lanes.ramp(), lanes.following(a), lanes.preceding(a)),
        *(lanes.where((a < b) & (a > 0), a, 9), lanes.where((a > b) | (b < 0), 1, b)),
    )
    for row in range(len(results)):
        store(out, row, results[row])


@kernel
def condense(inputs: FloatMatrix, lane: int):
    a, b = load(inputs, 0), load(inputs, 1)
    below = lanes.bits(a < b)
    return lanes.total(a), lanes.lowest(a), lanes.highest(a), lanes.pick(a, lane), below, lanes.first_bit(below)


def test_operators_work_lane_by_lane(rng):
    for inputs in rng.normal(0, 3, (50, 2, WIDTH)).astype(np.float32):
        a, b = inputs
        expected = [
            *(a + b, a - b, a * b, a / b, 2 - a, a / 4, 1.5 / b, (a + b) * 3 - a, -a, abs(a), np.minimum(a, b)),
            *(np.maximum(a, 0.5), np.sqrt(abs(a)), np.floor(a), np.full(WIDTH, 7), np.arange(WIDTH)),
            *(np.append(a[1:], 0), np.append(0, a[:-1])),
            *(np.where((a < b) & (a > 0), a, 9), np.where((a > b) | (b < 0), 1, b)),
        ]
        out = np.empty((len(expected), WIDTH), np.float32)
        operate(inputs, out)
        np.testing.assert_allclose(out, expected, rtol=1e-6, atol=2e-6)


def test_reductions_and_masks(rng):
    for lane, inputs in enumerate(rng.normal(0, 3, (WIDTH, 2, WIDTH)).astype(np.float32)):
        a, b = inputs
        below = np.flatnonzero(a < b)
        total, *exact = condense(inputs, lane)
        assert math.isclose(total, a.sum(), abs_tol=1e-5)
        assert exact == [a.min(), a.max(), a[lane], (1 << below).sum(), below[0]]


def test_nan_is_below_nothing():
    inputs = np.array([[np.nan, 0] * 8, [1] * WIDTH], np.float32)
    assert condense(inputs, 0)[4] == 0xAAAA
