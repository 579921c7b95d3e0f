"""The forms that a start, a goal and the options may take, and how wrong ones are refused."""

import numpy as np
import pinocchio as pin
import pytest
from scipy.spatial.transform import Rotation

import cnp_planner as cnp

JOINTS = [f"panda_joint{number}" for number in range(1, 8)]
FINGERS = ["panda_finger_joint1", "panda_finger_joint2"]


def test_every_form_of_one_rotation_is_one_goal(ready, pose_at):
    position, turn = (0.45, 0.2, 0.35), Rotation.from_euler("xyz", (2.8, 0.3, -0.4))
    exact = pin.SE3(turn.as_matrix(), np.array(position))
    for goal in [
        cnp.Pose(position, quat_xyzw=turn.as_quat().round(3)),
        cnp.Pose(position, quat_xyzw=-turn.as_quat().round(3)),
        cnp.Pose(position, quat_wxyz=turn.as_quat(scalar_first=True).round(3)),
        cnp.Pose(position, rpy=turn.as_euler("xyz").round(3)),
        exact.homogeneous.round(3),
        exact.homogeneous.round(3).tolist(),
        exact,
    ]:
        reached = pose_at(cnp.plan(ready, goal).sample().q[-1])
        np.testing.assert_allclose(reached.translation, position, atol=1e-4)
        np.testing.assert_allclose(reached.rotation, exact.rotation, atol=2e-3)


@pytest.mark.parametrize("form", [list, tuple, np.array])
def test_seven_bare_numbers_are_refused_with_the_ways_to_say_them(ready, form):
    with pytest.raises(ValueError, match=r"goal_pose.*quat_xyzw.*quat_wxyz.*JointGoal"):
        cnp.plan(ready, form([0.5, 0.1, 0.4, 1, 0, 0, 0]))


@pytest.mark.parametrize(
    ("request_with", "message"),
    [
        (lambda q, goal: cnp.plan([np.nan, *q[1:]], goal), r"q0 must be 7 finite numbers, got \[nan"),
        (lambda q, goal: cnp.plan([*q, np.inf], goal), r"q0 must be .*finite.*inf"),
        (lambda q, goal: cnp.plan(q[:6], goal), r"q0 must be 7 joint positions.*got \[0.0, -0.785"),
        (lambda q, goal: cnp.plan([*q, 0, 0, 0], goal), "q0 must be 7 joint positions"),
        (lambda q, goal: cnp.plan(q[None], goal), "q0 must be 7 joint positions"),
        (lambda q, goal: cnp.plan(q[:, None], goal), "q0 must be 7"),
        (lambda q, goal: cnp.plan(None, goal), "q0 must be .*got None"),
        (lambda q, goal: cnp.plan("0123456", goal), "q0 must be 7"),
        (lambda q, goal: cnp.plan(dict.fromkeys(JOINTS[:6], 0), goal), "q0 lacks panda_joint7"),
        (lambda q, goal: cnp.plan(dict.fromkeys([*JOINTS, "elbow"], 0), goal), "'elbow'.*panda_joint1"),
        (lambda q, goal: cnp.plan(q, cnp.JointGoal(q[:6])), "JointGoal.q must be 7"),
        (lambda q, goal: cnp.plan(q, cnp.JointGoal(q * np.nan)), "JointGoal.q must be .*nan"),
        (lambda q, goal: cnp.plan(q, None), "goal_pose must be a Pose.*got None"),
        (lambda q, goal: cnp.plan(q, goal.matrix * np.nan), "goal_pose must be .*finite.*nan"),
        (lambda q, goal: cnp.plan(q, goal.matrix @ np.diag([2, 2, 2, 1])), "goal_pose must be a rotation.*scaled"),
        (lambda q, goal: cnp.plan(q, cnp.Pose(quat_xyzw=(0, 0, 0, 0))), r"quat_xyzw must be a unit.*\(0, 0, 0, 0\)"),
        (lambda q, goal: cnp.plan(q, goal, scene=cnp.Scene([cnp.Box((1, -1, 1))])), r"size must be .*from 0.*-1"),
    ],
)
def test_malformed_input_is_named(ready, goal, request_with, message):
    with pytest.raises(ValueError, match=message):
        request_with(ready, goal)


@pytest.mark.parametrize(
    "form",
    [
        list,
        lambda q: q.astype(np.float32),
        lambda q: np.repeat(q, 2)[::2],
        lambda q: [*q, 0.04],
        lambda q: (*q, 0.04, 0.04),
        lambda q: dict(zip(JOINTS[::-1], q[::-1], strict=True)),
        lambda q: dict(zip(JOINTS + FINGERS, [*q, 0.04, 0.04], strict=True)),
        lambda q: pytest.importorskip("torch").tensor(q, requires_grad=True),
    ],
)
def test_every_form_of_a_configuration_gives_one_plan(ready, form):
    start = ready.astype(np.float32).astype(float)
    end = start[[4, 1, 6, 3, 0, 5, 2]]
    expected = cnp.plan(start, cnp.JointGoal(end)).sample().q
    np.testing.assert_array_equal(cnp.plan(form(start), cnp.JointGoal(form(end))).sample().q, expected)


@pytest.mark.parametrize("opening", [0.0, 0.004, 0.036, 0.04])
@pytest.mark.parametrize("finger", [0, 1])
def test_each_finger_is_where_the_start_puts_it(ready, pose_at, checked_plan, opening, finger):
    side, link = [(1, "panda_leftfinger"), (-1, "panda_rightfinger")][finger]
    bead = cnp.Sphere(0.002, pose=pose_at(ready) * pin.SE3(np.eye(3), np.array([0, side * (opening + 0.007), 0])))
    fingers, stay = np.full(2, 0.04 - opening), cnp.JointGoal(ready)
    assert checked_plan([*ready, *fingers], stay, cnp.Scene([bead])).fingers == tuple(fingers)
    fingers[finger] = opening
    for q0 in ([*ready, *fingers], [*ready, opening], dict(zip(JOINTS + FINGERS, [*ready, *fingers], strict=True))):
        with pytest.raises(cnp.InvalidStart, match=link):
            cnp.plan(q0, stay, scene=cnp.Scene([bead]))


@pytest.mark.parametrize(
    ("request_with", "unit"),
    [
        (lambda q, goal: cnp.plan(np.degrees(q), goal), "degrees"),
        (lambda q, goal: cnp.plan(q, cnp.JointGoal(np.degrees(q))), "degrees"),
        (lambda q, goal: cnp.plan(q, cnp.Pose(goal.position, rpy=(180, 0, 0))), "degrees"),
        (lambda q, goal: cnp.plan([*q, 40], goal), "millimetres"),
        (lambda q, goal: cnp.plan(q, cnp.Pose((500, 100, 400))), "millimetres"),
        (lambda q, goal: cnp.plan(q, cnp.Pose((50, 10, 40))), "millimetres"),
        (lambda q, goal: cnp.plan(q, goal, scene=cnp.Scene([cnp.Box((400, 800, 40))])), "millimetres"),
        (lambda q, goal: cnp.plan(q, goal, scene=cnp.Scene([cnp.Box((40, 40, 40), pose=goal)])), "millimetres"),
        (lambda q, goal: cnp.plan(q, goal, clearance=2), "millimetres"),
    ],
)
def test_the_wrong_unit_is_suggested_as_the_cause(ready, goal, request_with, unit):
    with pytest.raises((ValueError, cnp.PlanningError), match=unit):
        request_with(ready, goal)


def test_misspelt_names_list_the_valid_ones(ready, goal):
    with pytest.raises(ValueError, match=r"'pnada'.*panda"):
        cnp.plan(ready, goal, robot="pnada")
    with pytest.raises(ValueError, match=r"'panda_tcp'.*panda_link8.*panda_hand_tcp"):
        cnp.plan(ready, goal, robot=cnp.load_robot(tool="panda_tcp"))


BAD_OPTIONS = {
    "speed": [0, -1, 1.01, 50, np.nan, np.inf, "1", None],
    "clearance": [-1e-3, 2, np.nan, np.inf, "2 mm", None],
    "timeout": [0, -1, np.nan, "1", None],
    "seed": [-1, 0.5, 2**64, np.nan, "0", None, np.arange(2)],
    "proposals": [-1, 2.5, 10**6, "8", None],
    "scene": [[], cnp.Sphere(0.1), "scene.yaml"],
    "robot": [None, 7],
    "model": [7, "no such folder"],
}


@pytest.mark.parametrize(("option", "value"), [(key, value) for key in BAD_OPTIONS for value in BAD_OPTIONS[key]])
def test_a_bad_option_is_named(ready, goal, option, value):
    with pytest.raises(ValueError, match=option):
        cnp.plan(ready, goal, **{option: value})


@pytest.mark.parametrize(
    "options",
    [
        {"seed": 2**63 - 1},
        {"seed": np.int32(5)},
        {"proposals": 0},
        {"proposals": 1},
        {"proposals": 64},
        {"clearance": 0},
    ],
)
def test_the_ends_of_each_range_plan(detour, checked_plan, options):
    assert checked_plan(**detour, **options).origin != "direct"
