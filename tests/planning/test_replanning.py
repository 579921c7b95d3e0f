"""Starting from a moving arm, and checking the rest of a motion in a changed scene."""

import franka
import numpy as np
import pytest

import cnp_planner as cnp

DIRECTION = np.array([1, -1, 0.5, 1, 0, -1, 0.3])


def assert_continues(trajectory, q0, qd0, end, speed=1.0):
    t, q, qd, qdd = trajectory.sample(0.001)
    np.testing.assert_array_equal(q[[0, -1]], [q0, end])
    np.testing.assert_allclose([qd[0], qdd[0], qd[-1]], [qd0, np.zeros(7), np.zeros(7)], atol=1e-9)
    assert ((q >= franka.LOWER) & (q <= franka.UPPER)).all()
    steps = np.diff(t)[:, None]
    for order, (values, limit) in enumerate(
        [(q, 0.97 * franka.VELOCITY), (qd, 0.97 * franka.ACCELERATION), (qdd, 500)]
    ):
        assert (np.abs(np.diff(values, axis=0)) <= steps * limit * speed ** (order + 1) + 1e-12).all()


@pytest.mark.parametrize("speed", [1.0, 0.3])
@pytest.mark.parametrize("rate", [1e-4, 0.5, -0.5])
def test_velocity_is_continuous_from_the_first_sample(detour, gap_along, rate, speed):
    trajectory = cnp.plan(**detour, qd0=rate * DIRECTION, speed=speed)
    assert_continues(trajectory, detour["q0"], rate * DIRECTION, detour["goal_pose"].q, speed)
    assert gap_along(trajectory, detour["scene"]) >= 0.002


@pytest.mark.parametrize("speed", [1.0, 0.3])
@pytest.mark.parametrize("rate", [1e-4, 0.5])
def test_a_moving_start_with_little_or_no_way_left(ready, rate, speed):
    for left in (0, 1e-6, 1e-3, -1e-3, 0.02, 0.05):
        end = ready + left * DIRECTION
        trajectory = cnp.plan(ready, cnp.JointGoal(end), qd0=rate * DIRECTION, speed=speed, timeout=5)
        assert_continues(trajectory, ready, rate * DIRECTION, end, speed)
        assert np.abs(trajectory.sample().q - ready).max() < 0.4


def test_a_motion_can_be_planned_again_from_any_moment(detour, gap_along):
    first = cnp.plan(**detour)
    for time in np.linspace(0, first.duration, 12):
        _, q, qd, _ = first.at(time)
        again = cnp.plan(**detour | {"q0": q}, qd0=qd)
        assert_continues(again, q, qd, detour["goal_pose"].q)
        assert gap_along(again, detour["scene"]) >= 0.002


def test_a_moving_start_with_the_rated_payload():
    start, end = [2.04, 0.07, 0.53, -1.15, 0.15, 3.07, -1.27], [1.1, 0.7, 0.81, -1.89, 1.11, 2.71, -1.02]
    qd0 = [0.61, 0.01, 0.19, 0.9, 0.75, 0.29, -0.99]
    assert_continues(cnp.plan(start, cnp.JointGoal(end), qd0=qd0, payload=3, timeout=3), start, qd0, end)


def test_an_arm_that_cannot_stop_short_of_a_limit_is_refused(ready, goal):
    ready[0] = franka.UPPER[0] - 0.01
    with pytest.raises(cnp.InvalidStart, match="too fast"):
        cnp.plan(ready, goal, qd0=[2, 0, 0, 0, 0, 0, 0])


def test_is_free_sees_only_what_lies_ahead(detour, pose_at):
    trajectory = cnp.plan(**detour | {"scene": None}, holding=cnp.Sphere(0.03, pose=cnp.Pose((0, 0, 0.1))), payload=0)
    assert trajectory.is_free(None) and not trajectory.is_free(detour["scene"])
    for share in (0, 0.4, 1):
        time = share * trajectory.duration
        in_held = pose_at(trajectory.at(time).q).act(np.array([0, 0, 0.1]))
        scene = cnp.Scene([cnp.PointCloud([in_held])])
        assert not trajectory.is_free(scene) and not trajectory.is_free(scene, after=time)
        assert trajectory.is_free(scene, after=time + 0.4 * trajectory.duration) == (share < 1)


def test_is_free_asks_for_the_clearance_of_the_plan(detour, gap_along):
    ball = [cnp.Sphere(0.05, pose=cnp.Pose((0.307, 0, 0.422)))]
    for clearance in (0.002, 0.01):
        trajectory = cnp.plan(**detour | {"scene": None}, clearance=clearance, headway=0)
        assert 0.003 < gap_along(trajectory, ball) < 0.009
        assert trajectory.is_free(cnp.Scene(ball)) == (clearance == 0.002)


def test_is_free_asks_for_the_headway_at_the_speed_of_the_plan(detour):
    ball = cnp.Scene([cnp.Sphere(0.05, pose=cnp.Pose((0.307, 0, 0.422)))])
    assert not cnp.plan(**detour | {"scene": None}).is_free(ball)
    assert cnp.plan(**detour | {"scene": None}, speed=0.3).is_free(ball)


@pytest.mark.parametrize(("scene", "after", "name"), [([], 0, "scene"), (None, -1, "after"), (None, np.nan, "after")])
def test_bad_arguments_of_is_free_are_named(ready, goal, scene, after, name):
    with pytest.raises(ValueError, match=f"{name} must be"):
        cnp.plan(ready, goal, timeout=30).is_free(scene, after)
