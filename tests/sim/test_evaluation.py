import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest

import cnp_planner as cnp
from cnp_planner import sim
from cnp_planner.learning.problems import cases

ROBOT = cnp.load_robot()
TURN = np.eye(7)[0]


def straight(start, end, duration=1.5):
    points = np.array([start] * 3 + [end] * 3).T.copy()
    return cnp.Trajectory(points, duration, "direct", ROBOT, ROBOT.fingers)


def ball(radius, position):
    return cnp.Scene([cnp.Sphere(radius, pose=cnp.Pose(position), name="ball")])


SWING = straight(ROBOT.home - TURN, ROBOT.home + TURN)
TOOL_AT_HOME = ROBOT.tool_pose(ROBOT.home)[:3, 3]


def test_plans_are_free_and_are_followed_without_contact():
    for case in islice(cases(ROBOT, seed=0), 3):
        trajectory = cnp.plan(case.q0, case.goal, scene=case.scene, timeout=10)
        check, rollout = sim.check(trajectory, case.scene, dt=0.01), sim.rollout(trajectory, case.scene)
        assert check.free
        assert not rollout.contacts
        assert max(rollout.tracking_error, rollout.position_error, rollout.rotation_error) < 2e-4


def test_an_obstacle_in_the_way_is_reported_and_stops_the_arm():
    scene = ball(0.05, TOOL_AT_HOME + np.array([0, 0, 0.07]))
    check, rollout = sim.check(SWING, scene), sim.rollout(SWING, scene)
    assert not check.free
    assert check.gap < -0.04
    assert check.nearest == ("panda_hand", "ball")
    assert 0.3 < check.contacts["panda_hand", "ball"] < 0.75
    assert min(rollout.contacts.values()) == pytest.approx(min(check.contacts.values()), abs=0.003)
    assert rollout.tracking_error > 0.1


@pytest.mark.parametrize("gap", [0.0003, -0.0003])
def test_a_third_of_a_millimetre_tells_a_miss_from_a_touch(gap):
    finger = next(body for body in ROBOT.bodies if body.name == "panda_leftfinger")
    frame = cnp.load_robot(tool="panda_hand").tool_pose(ROBOT.home)
    corners = np.concatenate(finger.hulls) + np.array([0, 0.04, 0.0584])
    lowest = (corners @ frame[2, :3] + frame[2, 3]).min()
    scene = cnp.Scene([cnp.Box((0.1, 0.1, 0.1), pose=cnp.Pose((TOOL_AT_HOME[0], 0, lowest - gap - 0.05)))])
    check = sim.check(SWING, scene, dt=0.01)
    assert check.gap == pytest.approx(gap, abs=5e-5)
    assert check.free == (not sim.rollout(SWING, scene).contacts) == (gap > 0)


def test_self_collision_is_reported():
    folding = straight(ROBOT.home, np.array([0, 0.6, 0, -3.0, 0, 1.6, 0.8]), duration=2.0)
    pairs = {(ROBOT.bodies[i].name, ROBOT.bodies[j].name) for i, j in ROBOT.pairs}
    for contacts in (sim.check(folding, dt=0.02).contacts, sim.rollout(folding).contacts):
        assert contacts
        assert contacts.keys() <= pairs


def test_the_fixed_base_may_stand_in_an_obstacle():
    scene = cnp.Scene([cnp.Box((1, 1, 0.1))])
    assert sim.check(SWING, scene, dt=0.05).free
    assert not sim.rollout(SWING, scene).contacts


def test_the_fingers_are_where_the_trajectory_says():
    still, scene = straight(ROBOT.home, ROBOT.home, 0.05), ball(0.01, TOOL_AT_HOME)
    for finger in (0.03, 0.02, 0.005):
        assert sim.check(replace(still, fingers=(finger, finger)), scene).gap == pytest.approx(finger - 0.01, abs=1e-4)
    assert sim.rollout(replace(still, fingers=(0.005, 0.005)), scene).contacts


def test_the_torques_agree_with_pinocchio():
    trajectory = straight(ROBOT.home, ROBOT.home + 0.8)
    samples, data, rest = trajectory.sample(), ROBOT.model.createData(), np.zeros(2)
    expected = [
        pin.rnea(ROBOT.model, data, np.r_[q, ROBOT.fingers], np.r_[qd, rest], np.r_[qdd, rest])[:7].copy()
        for q, qd, qdd in zip(samples.q[:-1], samples.qd, samples.qdd, strict=False)
    ]
    assert abs(sim.rollout(trajectory).torque - expected).max() < 0.1


def test_a_motion_beyond_the_effort_limits_is_not_followed():
    rollout = sim.rollout(replace(SWING, duration=0.15))
    assert (abs(rollout.torque) / ROBOT.limits.effort).max() == pytest.approx(1.0)
    assert rollout.tracking_error > 0.1
    reached, wanted = (cnp.Pose().inverse() @ ROBOT.tool_pose(q) for q in (rollout.q[-1], ROBOT.home + TURN))
    assert rollout.position_error == pytest.approx(np.linalg.norm(reached.position - wanted.position), abs=1e-5)
    assert 1 + 2 * np.cos(rollout.rotation_error) == pytest.approx((reached.rotation * wanted.rotation).sum(), abs=1e-5)


@pytest.mark.parametrize("evaluate", [sim.check, sim.rollout])
def test_malformed_arguments_are_named(evaluate):
    with pytest.raises(ValueError, match="trajectory must be a Trajectory"):
        evaluate(SWING.sample())
    with pytest.raises(ValueError, match="scene must be a Scene"):
        evaluate(SWING, [cnp.Sphere(0.1)])


def test_the_documented_examples_run():
    page = (Path(__file__).parents[2] / "docs/simulation.md").read_text(encoding="utf-8")
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["check"].free
    assert names["picture"].shape == (480, 640, 3)
