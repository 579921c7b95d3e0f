"""`sample` and `speed`."""

import numpy as np
import pytest

import cnp_planner as cnp


@pytest.fixture
def trajectory(detour):
    return cnp.plan(**detour)


def test_times_rise_and_include_both_ends(detour, trajectory):
    whole = trajectory.duration
    for dt in (1e-5, 0.001, 0.004, 1 / 240, 0.37, whole / 7, whole * (1 - 1e-12), whole * (1 + 1e-12), whole, 1e9):
        t, q, qd, qdd = samples = trajectory.sample(dt)
        assert all(array.dtype == np.float64 and len(array) == len(t) for array in samples)
        assert (t[0], t[-1]) == (0, whole)
        assert 0 < np.diff(t).min() <= np.diff(t).max() <= dt * (1 + 1e-5)
        np.testing.assert_allclose(np.diff(t)[:-1], dt, rtol=1e-6)
        np.testing.assert_array_equal(q[[0, -1]], [detour["q0"], detour["goal_pose"].q])
        assert not qd[[0, -1]].any() and not qdd[[0, -1]].any()


@pytest.mark.parametrize("dt", [1e-4, 0.001, 1 / 240])
def test_rates_match_differences_as_closely_as_the_jerk_allows(trajectory, dt):
    t, q, qd, qdd = trajectory.sample(dt)
    np.testing.assert_allclose(np.gradient(q, t, axis=0), qd, rtol=0, atol=500 * dt**2 / 6 + 1e-8)
    np.testing.assert_allclose(np.gradient(qd, t, axis=0), qdd, rtol=0, atol=500 * dt / 2)


@pytest.mark.parametrize("dt", [0, -0.001, 1e-12, np.nan, np.inf, "1", None])
def test_a_bad_step_is_named(trajectory, dt):
    with pytest.raises(ValueError, match="dt must be"):
        trajectory.sample(dt)


@pytest.mark.parametrize("speed", [0.1, 0.01])
def test_speed_slows_the_same_path(detour, trajectory, speed):
    full, slow = trajectory.sample(0.01), cnp.plan(**detour, speed=speed).sample(0.01 / speed)
    for order, name in enumerate(["t", "q", "qd", "qdd"], -1):
        np.testing.assert_allclose(getattr(slow, name), getattr(full, name) * speed**order, rtol=0, atol=1e-9)
