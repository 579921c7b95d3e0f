"""Headway, tool speed, torque rate, self-clearance and the floor, by pinocchio and coal."""

import math
from dataclasses import replace
from itertools import islice

import checker
import numpy as np
import pytest
from demands import Demands
from generated import obstacles_of
from specs import SHIPPED

import cnp_planner as cnp
from cnp_planner.learning.problems import cases

UR5 = cnp.load_robot("ur5")
DIVIDER = cnp.Scene(
    [
        cnp.Box((2, 2, 0.04), pose=cnp.Pose((0, 0, -0.02)), name="table"),
        cnp.Box((0.5, 0.01, 0.3), pose=cnp.Pose((0.55, 0, 0.15)), name="divider"),
    ]
)


def complaints(trajectory, scene, **demands):
    demands = Demands(spec=SHIPPED[trajectory.robot.name], least_gap=trajectory.least_gap, **demands)
    q = trajectory.sample().q
    verdict = checker.check_motion(q, obstacles_of(scene), trajectory.fingers, trajectory.clearance, demands)
    return verdict.faults + verdict.lapses


def tool_speeds(trajectory):
    path = np.array([trajectory.robot.tool_pose(q)[:3, 3] for q in trajectory.sample().q])
    return np.linalg.norm(np.diff(path, axis=0), axis=1) / 0.001


def lowest_point(trajectory):
    spec, plane = SHIPPED[trajectory.robot.name], cnp.Box((9, 9, 2), pose=cnp.Pose((0, 0, -1)))
    gaps = spec.arm.gaps(obstacles_of(cnp.Scene([plane])), spec.path(trajectory.sample(0.004).q), 0.005)
    return min((gap.metres for gap in gaps if gap.other.startswith("box")), default=0.005)


@pytest.mark.parametrize("name", SHIPPED)
def test_default_plans_keep_every_margin_and_pass_their_own_check(name):
    robot, solved, lapsing = cnp.load_robot(name), 0, 0
    for case in islice(cases(robot, 12), 16):
        try:
            trajectory = cnp.plan(case.q0, case.goal, scene=case.scene, robot=robot, timeout=2)
        except cnp.NoPathFound:
            continue
        assert complaints(trajectory, case.scene) == []
        assert trajectory.headway == 0.01 and trajectory.is_free(case.scene)
        bold = cnp.plan(case.q0, case.goal, scene=case.scene, robot=robot, headway=0, timeout=30)
        lapsing += any(line.startswith("headway") for line in complaints(bold, case.scene))
        solved += 1
    assert solved >= 14 and lapsing >= 3


def test_a_straight_move_past_a_post_is_bent_and_not_slowed(detour):
    ball = cnp.Scene([cnp.Sphere(0.05, pose=cnp.Pose((0.307, 0, 0.424)))])
    bold, careful = (cnp.plan(**detour | {"scene": ball}, headway=headway) for headway in (0, 0.03))
    assert bold.origin == careful.origin == "direct"
    assert complaints(bold, ball, headway=0.03) and not complaints(careful, ball, headway=0.03)
    assert careful.duration < 1.02 * bold.duration


def test_the_arm_slows_down_only_where_there_is_no_room(ready, down):
    start = cnp.inverse_kinematics(down(0.45, 0, 0.6))
    goal = cnp.inverse_kinematics(down(0.45, 0, 0.1), near=start)
    tube = cnp.Scene([cnp.Box((0.1, 0.01, 0.05), pose=cnp.Pose((0.45, side * 0.075, 0.105))) for side in (-1, 1)])
    assert 0.002 < cnp.nearest(goal, tube).distance < 0.01
    trajectory = cnp.plan(start, cnp.JointGoal(goal), scene=tube, headway=0.05, timeout=30)
    assert complaints(trajectory, tube, headway=0.05) == []
    assert tool_speeds(trajectory).max() > 0.8


@pytest.mark.parametrize("limit", [None, 1.0, 0.25, 0.02])
def test_the_tool_keeps_to_its_speed_and_uses_it(limit):
    start, end = np.array([[side * 1.5, 0.9, 0, -0.8, 0, 2.5, 0.785] for side in (-1, 1)])
    fastest = tool_speeds(cnp.plan(start, cnp.JointGoal(end), max_tool_speed=limit)).max()
    assert 0.95 < fastest / (limit or 1.7) <= 1
    assert tool_speeds(cnp.plan(start, cnp.JointGoal(end), max_tool_speed=math.inf)).max() > 1.75


def test_a_start_over_the_tool_speed_is_refused(ready, goal):
    with pytest.raises(cnp.InvalidStart, match="max_tool_speed"):
        cnp.plan(ready, goal, qd0=[2, 0, 0, 0, 0, 0, 0], max_tool_speed=0.5)


@pytest.mark.parametrize("rate", [1000.0, 200.0, 30.0])
def test_torque_changes_no_faster_than_its_limit(rate):
    robot = replace(cnp.load_robot(), torque_rate=np.full(7, rate))
    start, end = np.array([[side, 0.5 + side * 0.7, 0, -0.6, 0, 2.5, 0.785] for side in (-1, 1)])
    _, q, qd, qdd = cnp.plan(start, cnp.JointGoal(end), robot=robot).sample()
    model, pad = checker.panda().model, lambda row, value: np.append(row, (value, value))
    data = model.createData()
    torques = [
        checker.pin.rnea(model, data, pad(a, 0.04), pad(b, 0), pad(c, 0))[:7].copy()
        for a, b, c in zip(q, qd, qdd, strict=True)
    ]
    assert 0.5 < np.abs(np.diff(torques, axis=0)).max() / 0.001 / rate <= 1


def test_an_obstacle_that_is_nearer_than_the_headway_does_not_keep_the_arm_from_braking(detour):
    state = cnp.plan(**detour | {"scene": None}).at(0.55)
    ball = cnp.Scene([cnp.Sphere(0.05, pose=cnp.Pose((0.307, 0, 0.424)))])
    trajectory = cnp.plan(state.q, detour["goal_pose"], scene=ball, qd0=state.qd, headway=0.05, timeout=30)
    assert trajectory.headway < 0.05 and trajectory.is_free(ball)
    assert complaints(trajectory, ball, headway=trajectory.headway, qd0=state.qd) == []


@pytest.mark.parametrize("scene", [None, cnp.Scene([])])
@pytest.mark.parametrize("clearance", [0.015, 0.1])
def test_the_clearance_does_not_apply_between_links(scene, clearance):
    trajectory = cnp.plan(UR5.home, cnp.JointGoal(UR5.home + 0.8), robot=UR5, scene=scene, clearance=clearance)
    assert trajectory.least_self_gap == trajectory.self_clearance == 0.002


def test_a_self_clearance_that_cannot_be_kept_names_the_pair():
    with pytest.raises(cnp.NoPathFound, match=r"\w+_link came within the self_clearance of 15 mm of \w+_link"):
        cnp.plan(UR5.home, cnp.JointGoal(UR5.home + 0.8), robot=UR5, self_clearance=0.015, timeout=0.2)


@pytest.mark.parametrize("name", SHIPPED)
def test_with_no_scene_the_arm_stays_above_its_base(name):
    robot, rng, under = cnp.load_robot(name), np.random.default_rng(0), 0
    plane = cnp.Scene([cnp.Box((9, 9, 2), pose=cnp.Pose((0, 0, -1)))])
    anywhere = rng.uniform(
        robot.limits.lower.clip(-3) + 0.02, robot.limits.upper.clip(max=3) - 0.02, (6000, len(robot.home))
    )
    low = [
        q
        for q in anywhere
        if 0 < robot.tool_pose(q)[2, 3] < 0.15 and cnp.nearest(q, plane, robot=robot).distance > 0.005
    ]
    for start, end in islice(zip(low[::2], low[1::2], strict=False), 40):
        try:
            free = cnp.plan(start, cnp.JointGoal(end), robot=robot, scene=cnp.Scene([]), timeout=0.3)
        except cnp.PlanningError:
            continue
        if lowest_point(free) < -0.01:
            under += 1
            assert lowest_point(cnp.plan(start, cnp.JointGoal(end), robot=robot, timeout=30)) > 0
    assert under


def test_with_no_scene_an_end_may_be_under_the_base(ready, down):
    there = cnp.plan(ready, down(0.5, 0, -0.1))
    assert cnp.plan(there.sample().q[-1], cnp.JointGoal(ready)).duration > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"headway": 10}, "headway.*milliseconds"),
        ({"max_tool_speed": 250}, "max_tool_speed.*mm/s"),
        ({"self_clearance": 2}, "self_clearance.*millimetres"),
        ({"configuration": "same"}, '"keep" or "any"'),
        *(
            ({key: bad}, f"{key} must be")
            for key in ("headway", "max_tool_speed", "self_clearance")
            for bad in (-1, np.nan, "1")
        ),
    ],
)
def test_bad_margins_are_explained(ready, goal, options, message):
    with pytest.raises(ValueError, match=message):
        cnp.plan(ready, goal, **options)


def test_the_width_of_the_gripper_is_not_taken_for_a_finger(ready, goal):
    with pytest.raises(ValueError, match=r"panda_finger_joint1.*0\.08.*whole width"):
        cnp.plan([*ready, 0.08], goal)


@pytest.mark.parametrize("spoilt", ["point", "end", "clearance", "headway", "duration"])
def test_the_proof_fails_closed(detour, spoilt):
    through = cnp.plan(**detour | {"scene": None})
    points = through.control_points.copy()
    points[:, slice(3, -3) if spoilt == "point" else slice(None)] = np.nan
    broken = replace(through, **({"control_points": points} if spoilt in ("point", "end") else {spoilt: np.nan}))
    assert not broken.is_free(detour["scene"]) and not broken.is_free(None)


def test_a_misspelt_name_among_the_allowed_pairs_is_suggested(ready, goal):
    scene = cnp.Scene([cnp.Box((0.01, 0.1, 0.01), pose=goal, name="part")]).allow("panda_left_finger", "part")
    with pytest.raises(cnp.GoalInCollision, match=r"'panda_left_finger' \(did you mean 'panda_leftfinger'\?\)"):
        cnp.plan(ready, goal, scene=scene)


def test_the_margins_are_saved(detour, tmp_path):
    trajectory = cnp.plan(**detour, self_clearance=0.004, headway=0.02)
    trajectory.save(tmp_path / "a.json")
    again = cnp.Trajectory.load(tmp_path / "a.json")
    assert (again.self_clearance, again.headway, again.least_gap, again.least_self_gap) == (0.004, 0.02, 0.002, 0.004)
