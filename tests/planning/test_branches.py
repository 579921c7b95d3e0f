"""`configuration="keep"`, against the textbook's branches."""

import numpy as np
import pinocchio as pin
import pytest

import cnp_planner as cnp
from cnp_planner.planning.folds import Axis, find_folds

UR5 = cnp.load_robot("ur5")
TABLE = cnp.Box((2, 2, 0.04), pose=cnp.Pose((0, 0, -0.02)), name="table")
DIVIDER = cnp.Box((0.5, 0.01, 0.3), pose=cnp.Pose((0.55, 0, 0.15)), name="divider")


def factors(q):
    """The three factors of a UR5's Jacobian determinant."""
    ahead = 0.425 * np.cos(q[1]) + 0.39225 * np.cos(q[1] + q[2]) - 0.09465 * np.sin(q[1] + q[2] + q[3])
    return ahead, np.sin(q[2]), np.sin(q[4])


def branch(q):
    return tuple(np.sign(factors(q)))


def end_of(start, goal, **options):
    return cnp.plan(start, goal, robot=UR5, timeout=30, **options).sample().q[-1]


def test_the_arm_does_not_flip_over_the_top_to_save_a_moment():
    start, goal = [-0.829, -1.191, 2.069, -2.448, -1.571, -5.421], cnp.Pose((0.59, 0.345, 0.1), rpy=(np.pi, 0, 0.259))
    assert branch(end_of(start, goal, scene=cnp.Scene([TABLE]))) == branch(start)
    assert branch(end_of(start, goal, scene=cnp.Scene([TABLE]), configuration="any")) != branch(start)


def test_picks_over_a_divider_keep_their_branch():
    rng, scene = np.random.default_rng(0), cnp.Scene([TABLE, DIVIDER])
    for _ in range(40):
        here, there = (
            cnp.Pose((rng.uniform(0.35, 0.5), side * rng.uniform(0.3, 0.4), 0.1), rpy=(np.pi, 0, rng.uniform(-3, 3)))
            for side in (-1, 1)
        )
        start = cnp.inverse_kinematics(here, robot=UR5, scene=scene)
        assert branch(end_of(start, there, scene=scene)) == branch(start) == branch(UR5.home)


def test_every_branch_is_kept():
    rng, seen = np.random.default_rng(1), set()
    for start, end in rng.uniform(-2.5, 2.5, (1500, 2, 6)):
        is_clear = min(cnp.nearest(q, robot=UR5).distance for q in (start, end)) > 0.01
        if is_clear and branch(start) == branch(end) and np.abs([factors(start), factors(end)]).min() > 0.05:
            assert branch(cnp.inverse_kinematics(UR5.tool_pose(end), near=start, robot=UR5)) == branch(start)
            seen.add(branch(start))
    assert len(seen) >= 6


def test_another_branch_serves_where_the_own_is_blocked():
    goal = cnp.Pose((0.5, 0.3, 0.3), rpy=(np.pi, 0, 0))
    data = UR5.model.createData()
    pin.forwardKinematics(UR5.model, data, cnp.inverse_kinematics(goal, robot=UR5))
    scene = cnp.Scene([cnp.Sphere(0.02, pose=cnp.Pose(data.oMi[3].translation))])
    assert branch(end_of([2, *UR5.home[1:]], goal, scene=scene)) != branch(UR5.home)


def axes(*lines):
    turns = (pin.Quaternion.FromTwoVectors(np.eye(3)[2], np.array(way, float)).matrix() for _, way in lines)
    return [
        Axis(j, pin.SE3(turn, np.array(at, float))) for j, (turn, (at, _)) in enumerate(zip(turns, lines, strict=True))
    ]


X, Y, Z = np.eye(3)


@pytest.mark.parametrize(
    ("lines", "tool", "joints"),
    [
        ([(0 * X, Z), (0.3 * X, Z), (0.6 * X, Z)], 0.6 * X, [1]),
        ([(0 * X, Z), (0.3 * Z, Y), (0.8 * Z, Y)], 0.8 * Z + 0.4 * X, [2, 0]),
        ([(0 * X, Z), (0.3 * Z, Y), (Z, Y), (Z, X), (Z + X, Y), (Z + X, X)], Z + 1.1 * X, [2, 4, 0]),
        ([(0 * X, Z), (0.3 * Z, Y), (0 * X, Z), (0.7 * Z, Y), (0 * X, Z), (1.1 * Z, Y), (0 * X, Z)], 1.2 * Z, [3]),
        ([(0 * X, Z)], X, []),
    ],
    ids=["SCARA", "three joints", "spherical wrist", "seven joints", "one joint"],
)
def test_the_folds_of_other_arms(lines, tool, joints):
    assert [fold.joint for fold in find_folds(axes(*lines), tool)] == joints
