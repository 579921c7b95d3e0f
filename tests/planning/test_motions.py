"""Motions among obstacles keep the limits, the margins and the clearance, as pinocchio and coal measure them."""

from itertools import islice

import franka
import numpy as np
import pytest

import cnp_planner as cnp
from cnp_planner.learning.problems import cases
from cnp_planner.learning.scenes import FAMILIES, HELD_OUT


def solved_of(count, problems, plan):
    """A generated problem may have no path."""
    solved = 0
    for case in islice(problems, count):
        try:
            plan(case)
        except cnp.NoPathFound:
            continue
        solved += 1
    return solved


def turned(q, angle):
    return np.array([angle, *q[1:]])


@pytest.mark.parametrize("family", [*FAMILIES, *HELD_OUT])
def test_generated_problems_with_pose_goals(checked_plan, family):
    problems = cases(cnp.load_robot(), 1, family)
    assert solved_of(8, problems, lambda case: checked_plan(case.q0, case.goal, case.scene, timeout=2.0)) >= 6


def test_generated_problems_with_random_starts_and_joint_goals(checked_plan):
    problems = cases(cnp.load_robot(), 2, random_starts=True)
    assert solved_of(25, problems, lambda c: checked_plan(c.q0, cnp.JointGoal(c.q_goal), c.scene, timeout=2.0)) >= 21


@pytest.mark.parametrize("clearance", [0.0, 0.01, 0.03])
def test_generated_problems_keep_other_clearances(checked_plan, clearance):
    problems = cases(cnp.load_robot(), 3, "table")
    assert solved_of(10, problems, lambda c: checked_plan(c.q0, c.goal, c.scene, 1.0, clearance=clearance)) >= 7


@pytest.mark.parametrize("clearance", [0.005, 0.02, 0.05])
def test_a_detour_keeps_a_larger_clearance(detour, checked_plan, clearance):
    assert checked_plan(**detour, clearance=clearance).origin != "direct"


@pytest.mark.parametrize("clearance", [0.0, 0.002])
@pytest.mark.parametrize("angle", np.linspace(-0.85, 0.85, 9).round(3))
@pytest.mark.parametrize("kind", ["plate", "wire"])
def test_what_the_fingertips_would_graze_is_avoided(ready, least_gap, checked_plan, kind, angle, clearance):
    def scene(top):
        turn = cnp.Pose(rpy=(0, 0, angle))
        if kind == "plate":
            return cnp.Scene([cnp.Box((0.2, 0.001, 0.1), pose=turn @ cnp.Pose((0.31, 0, top - 0.05)))])
        return cnp.Scene([cnp.Cylinder(0.0005, 0.2, pose=turn @ cnp.Pose((0.31, 0, top), rpy=(0, np.pi / 2, 0)))])

    finger_above = turned(ready, angle + 0.155)
    grazed = scene(0.46 + least_gap(finger_above, scene(0.46)) + 0.0005)
    assert -0.001 < least_gap(finger_above, grazed) < 0
    trajectory = checked_plan(turned(ready, -1.2), cnp.JointGoal(turned(ready, 1.2)), grazed, clearance=clearance)
    assert trajectory.origin != "direct"


@pytest.mark.parametrize("seed", range(4))
def test_turning_the_corner_of_a_box_from_beside_it_to_above_it(ready, least_gap, checked_plan, seed):
    beside, above = (cnp.Pose(position, quat_xyzw=(1, 0, 0, 0)) for position in [(0.5, -0.12, 0.2), (0.5, 0.1, 0.312)])
    start, scene = (
        cnp.plan(ready, beside).sample().q[-1],
        cnp.Scene([cnp.Box((0.2, 0.3, 0.6), pose=cnp.Pose((0.55, 0.15, 0)))]),
    )
    trajectory = checked_plan(start, above, scene, seed=seed)
    assert 0.002 < least_gap(trajectory.sample().q[-1], scene) < 0.003


@pytest.mark.parametrize(
    ("joint", "limit"), [(6, franka.UPPER), (6, franka.LOWER), (4, franka.UPPER), (5, franka.UPPER)]
)
def test_a_detour_along_a_joint_limit(detour, checked_plan, joint, limit):
    detour["q0"][joint] = detour["goal_pose"].q[joint] = limit[joint]
    post = cnp.Cylinder(0.04, 0.9, pose=cnp.Pose((0.3, 0, 0.3)))
    assert checked_plan(**detour | {"scene": cnp.Scene([post])}).origin != "direct"


def test_a_free_straight_move_is_direct_and_at_full_speed(ready, checked_plan):
    trajectory = checked_plan(turned(ready, -2), cnp.JointGoal(turned(ready, 2)))
    samples = trajectory.sample()
    assert trajectory.origin == "direct"
    assert np.abs(samples.q[:, 1:] - ready[1:]).max() < 1e-6
    assert 0.95 < samples.qd[:, 0].max() / franka.VELOCITY[0] <= 0.97
