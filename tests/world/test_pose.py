import pickle

import numpy as np
import pinocchio
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from cnp_planner.world.pose import Pose, as_pose

HALF_TURNS = Rotation.from_rotvec(np.pi * np.array([*np.eye(3), [0.6, -0.8, 0]]))
ROTATIONS = [*Rotation.from_quat(np.random.default_rng(0).normal(size=(300, 4))), *HALF_TURNS, Rotation.identity()]
POSITION = (0.5, -0.1, 0.4)


def matrix_of(rotation, position=POSITION):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, position
    return matrix


@pytest.mark.parametrize(("decimals", "tolerance"), [(16, 1e-12), (3, 3e-3)])
def test_every_spelling_gives_one_exact_rotation(decimals, tolerance):
    for rotation in ROTATIONS:
        quaternion, matrix = rotation.as_quat().round(decimals), matrix_of(rotation.as_matrix())
        for pose in (
            Pose(POSITION, quat_xyzw=quaternion),
            Pose(POSITION, quat_xyzw=-quaternion),
            Pose(POSITION, quat_wxyz=np.roll(quaternion, 1)),
            Pose(POSITION, rpy=rotation.as_euler("xyz").round(decimals)),
            as_pose(matrix.round(decimals), "goal"),
        ):
            assert_allclose(pose.matrix, matrix, atol=tolerance)
            assert_allclose(pose.rotation.T @ pose.rotation, np.eye(3), atol=1e-12)


def test_a_rounded_matrix_becomes_the_nearest_rotation():
    for rotation in ROTATIONS:
        rounded = rotation.as_matrix().round(3)
        stretch = as_pose(matrix_of(rounded), "goal").rotation.T @ rounded
        assert_allclose(stretch, stretch.T, atol=1e-12)


def test_algebra_matches_pinocchio():
    rng = np.random.default_rng(1)
    for first, second in zip(ROTATIONS, reversed(ROTATIONS), strict=True):
        a, b = (pinocchio.SE3(rotation.as_matrix(), rng.normal(size=3)) for rotation in (first, second))
        pose = as_pose(a, "a")
        assert_allclose((pose @ as_pose(b, "b")).matrix, (a * b).homogeneous, atol=1e-12)
        assert_allclose(pose.inverse().matrix, a.inverse().homogeneous, atol=1e-12)
        assert_allclose(pose.flat, [*a.rotation.T.ravel(), *a.translation])
        assert_allclose(Pose(pose.position, quat_xyzw=pose.quat_xyzw).matrix, a.homogeneous, atol=1e-12)
        assert pose.quat_xyzw[3] >= 0


def test_lists_float32_integers_and_tensors_give_plain_floats():
    torch = pytest.importorskip("torch")
    matrix = matrix_of([[0, -1, 0], [1, 0, 0], [0, 0, 1]], (1, 2, 3))
    tensor = torch.tensor(matrix, requires_grad=True)
    poses = [as_pose(form, "goal") for form in (matrix.tolist(), matrix.astype("f4"), matrix.astype(int), tensor)]
    for pose in (*poses, Pose(tensor[:3, 3], quat_xyzw=[0, 0, np.float32(0.7), np.float32(0.7)])):
        assert_allclose(pose.matrix, matrix, atol=1e-12)
        assert {type(value) for value in pose.flat} == {float}


def test_a_pose_is_an_immutable_value():
    pose = Pose(POSITION, rpy=(0.1, 0.2, 0.3))
    pose.position[0] = 9
    assert pose.flat[9:] == POSITION
    with pytest.raises(AttributeError):
        pose.position = (0, 0, 0)
    assert {pickle.loads(pickle.dumps(pose))} == {pose}
    assert_allclose(eval(repr(pose)).flat, pose.flat, atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"position": (0, np.nan, 0)}, r"position must be 3 finite numbers, got \(0, nan, 0\)"),
        ({"position": (1, 2)}, "position must be 3"),
        ({"position": "123"}, "position must be 3.*'123'"),
        ({"position": b"abc"}, "position must be 3"),
        ({"position": ("1", "2", "3")}, "position must be 3"),
        ({"position": {1, 2, 3}}, "position must be 3"),
        ({"position": None}, "position must be 3.*None"),
        ({"position": (500, 0, 400)}, "position.*-100 to 100.*500.*millimetres"),
        ({"position": (0.5, 0, 0.4, 1, 0, 0, 0)}, "position.*quat_xyzw.*quat_wxyz.*JointGoal"),
        ({"quat_xyzw": (0, 0, 0, 0)}, "quat_xyzw must be a unit quaternion.*norm is 0"),
        ({"quat_wxyz": (1, 1, 0, 0)}, "quat_wxyz must be a unit quaternion.*1.414"),
        ({"quat_xyzw": (0, 0, np.inf, 1)}, "quat_xyzw must be 4 finite"),
        ({"rpy": (180, 0, 0)}, "rpy must be in radians.*180.*degrees"),
        ({"rpy": (0, 0, 0), "quat_xyzw": (0, 0, 0, 1)}, r"one of.*got \['quat_xyzw', 'rpy'\]"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(ValueError, match=message):
        Pose(**arguments)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (matrix_of(1.01 * np.eye(3)), "scaled.*1.01"),
        (matrix_of(np.zeros((3, 3))), "scaled"),
        (matrix_of(np.diag([1, 1, -1])), "mirrored"),
        (matrix_of(np.eye(3)).T, "transposed"),
        (2 * np.eye(4), r"\[0, 0, 0, 1\]"),
        (matrix_of(np.eye(3), (500, 0, 0)), "millimetres"),
        (np.zeros(7), r"quat_xyzw.*quat_wxyz.*JointGoal\(q\)"),
        ([0.5, 0, 0.4, 1, 0, 0, 0], r"JointGoal\(q\)"),
        (np.eye(3), "4x4"),
        (np.eye(4).astype(str), "4x4"),
        (POSITION, "For example"),
        ("home", "'home'"),
        (None, "None"),
    ],
)
def test_bad_poses_are_explained(value, message):
    with pytest.raises(ValueError, match=f"goal_pose must be.*{message}|goal_pose must be {message}"):
        as_pose(value, "goal_pose")


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_no_entry_of_a_matrix_may_be_nan_or_infinite(bad):
    for index in np.ndindex(4, 4):
        matrix = np.eye(4)
        matrix[index] = bad
        with pytest.raises(ValueError, match=r"goal must be.*finite"):
            as_pose(matrix, "goal")
