"""Trajectory files."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.interpolate import BSpline

import cnp_planner as cnp

EXAMPLE = re.findall(r"```json\n(.*?)```", (Path(__file__).parents[2] / "docs/formats.md").read_text(), re.S)[1]
DOCUMENT = json.loads(EXAMPLE)


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "motion.json").write_text(EXAMPLE)
    return path


def assert_comes_back(trajectory, path, **options):
    trajectory.save(path)
    loaded = cnp.Trajectory.load(path, **options)
    for field in ("duration", "origin", "robot", "fingers", "goal_index", "clearance", "payload", "tool_offset"):
        assert getattr(loaded, field) == getattr(trajectory, field)
    assert [array.tobytes() for array in loaded.sample(0.01)] == [array.tobytes() for array in trajectory.sample(0.01)]
    return loaded


def test_format_1_is_the_documented_spline_and_text(path):
    trajectory = cnp.Trajectory.load(path)
    t, q, _, _ = trajectory.sample(0.01)
    np.testing.assert_allclose(q, BSpline(np.arange(-3, 7) * 0.5, DOCUMENT["control_points"], 3)(t), atol=1e-14)
    trajectory.save(path)
    assert path.read_text() == EXAMPLE


def test_a_frozen_file_of_format_1_keeps_its_meaning():
    """Never edit that file: users have others like it."""
    old = cnp.Trajectory.load(Path(__file__).with_name("trajectory_format_1.json"))
    assert (old.robot.name, old.robot.tool, old.fingers, old.origin) == ("panda", "panda_hand", (0.02, 0.03), "flow")
    assert (old.goal_index, old.clearance, old.payload) == (2, 0.004, 0.5)
    assert (old.holding.name, old.holding.radius, old.holding.height) == ("pièce", 0.02, 0.1)
    assert (old.tool_offset @ old.holding.pose @ cnp.Pose((1, 0, 1))).position == pytest.approx((0, 1, -0.87))
    t, q, qd, _ = old.sample(0.5)
    np.testing.assert_allclose([t, q[:, 0], qd[:, 0]], [[0, 0.5, 1, 1.5], [0, 0.2, 4.1 / 6, 0.8], [0.2, 0.8, 0.7, 0]])


def test_a_file_as_an_editor_saves_it_is_the_same_motion(path):
    edited = path.with_name("à côté.JSON")
    text = EXAMPLE.replace("[0.0,", "[0,").replace(": 0,", ": 0.0,").replace("0.002", "2e-3")
    edited.write_text(text, encoding="utf-8-sig", newline="\r\n")
    cnp.Trajectory.load(edited).save(path)
    assert path.read_text() == EXAMPLE
    edited.write_text(EXAMPLE, encoding="utf-16")
    with pytest.raises(ValueError, match="not UTF-8"):
        cnp.Trajectory.load(edited)


def test_plans_come_back_bit_for_bit(path, ready, goal, detour):
    assert_comes_back(cnp.plan(**detour, proposals=0, speed=0.3), path)
    assert_comes_back(cnp.plan([*ready, 0.01, 0.02], goal, proposals=0, timeout=30), path)
    assert_comes_back(cnp.plan(ready, cnp.JointGoal(ready), proposals=0), path)


def test_random_splines_come_back_bit_for_bit_with_their_tool(path):
    rng, robot = np.random.default_rng(0), cnp.load_robot(tool="panda_hand")
    for count in range(1, 20):
        points = rng.normal(size=(7, count + 1)) * 10.0 ** rng.integers(-20, 1, (7, 1))
        points = np.pad(points, ((0, 0), (2, 2)), "edge")
        trajectory = cnp.Trajectory(points, rng.uniform(0.001, 3), "flow", robot, tuple(rng.random(2)))
        assert_comes_back(trajectory, path, robot=[None, "panda", cnp.load_robot()][count % 3])


def test_a_task_from_a_moving_start_comes_back(path):
    plain, pose = cnp.Trajectory.load(path), cnp.Pose((0.01, 0.02, 0.03), rpy=(0.1, 0.2, 0.3))
    task = replace(plain, goal_index=3, clearance=0.01, payload=1 / 3, tool_offset=pose.inverse())
    task = replace(task, control_points=plain.control_points[:, 1:].copy())
    assert assert_comes_back(task, path).holding is None
    box = cnp.Box((0.1, 0.2, 0.3), pose=pose, name="part")
    held = assert_comes_back(replace(task, holding=box), path).holding
    assert (held.size, held.pose, held.name) == (box.size, pose, "part")
    mesh = cnp.Mesh.from_triangles(np.eye(3) / 7, [[0, 1, 2]], pose=pose)
    assert np.array_equal(assert_comes_back(replace(task, holding=mesh), path).holding.vertices, mesh.vertices)


def test_optional_keys_may_be_left_out(path):
    optional = {"goal_index": 0, "clearance": 0.002, "payload": 0.0}
    path.write_text(json.dumps({key: value for key, value in DOCUMENT.items() if key not in optional}))
    assert {key: getattr(cnp.Trajectory.load(path), key) for key in optional} == optional


def test_a_robot_that_is_not_shipped_must_be_passed(path, tmp_path, monkeypatch):
    folder = shutil.copytree(cnp.load_robot().folder, tmp_path / "mine")
    description = folder / "robot.json"
    description.write_text(json.dumps(json.loads(description.read_text()) | {"name": "mine"}))
    monkeypatch.chdir(tmp_path)
    assert_comes_back(replace(cnp.Trajectory.load(path), robot=cnp.load_robot(folder)), path, robot=folder)
    with pytest.raises(ValueError, match=r"'mine', which is not shipped.*robot="):
        cnp.Trajectory.load(path)
    with pytest.raises(ValueError, match="for the robot 'mine', not 'panda'"):
        cnp.Trajectory.load(path, robot="panda")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "format 3 is newer"),
        ({"headway": 0.01}, "headway is not an entry of format 1"),
        ({"speed": 1}, "unknown key 'speed'"),
        ({"holding": {}}, "holding: a shape must be"),
        ({"holding": {"type": "mesh", "path": "a.stl", "position": [0, 0, 0]}}, "holding: .*unknown key 'path'"),
        ({"tool_offset": {"rpy": [0, 0, 1]}}, "tool_offset lacks the key 'position'"),
        ({"goal_index": 0.5}, "goal_index must be a whole number"),
        *(({"duration": seconds}, "duration must be a positive") for seconds in (0, 1e-320, 1e300)),
        ({"joint_names": DOCUMENT["joint_names"][::-1]}, "joint_names must be those of 'panda'.*got .'panda_joint7'"),
        ({"holding": []}, "a list for holding is not an entry of format 1"),
        ({"payload": {"panda_hand_tcp": 1}}, "payload must be a number, on a robot with one tool"),
        ({"format": 2, "fingers": {}}, "fingers lacks the key 'panda_finger_joint1'"),
        ({"format": 2, "other_tools": ["tip"]}, "with the tools panda_hand_tcp, tip; pass it as robot="),
        ({"fingers": {"thumb": 0}}, "unknown key 'thumb'"),
        ({"control_points": DOCUMENT["control_points"][:-1]}, "last three"),
        ({"control_points": [[0] * 6] * 6}, r"control_points\[0\] must be 7 finite numbers"),
    ],
)
def test_a_fault_is_named(path, change, message):
    path.write_text(json.dumps(DOCUMENT | change))
    with pytest.raises(ValueError, match=f"motion.json: .*{message}"):
        cnp.Trajectory.load(path)


def test_any_cut_or_wrong_value_is_refused(path):
    values = [None, True, "x", [], {}, [[1]] * 4, -1, np.nan, np.inf]
    wrong = [json.dumps(DOCUMENT | {key: value}) for key in DOCUMENT for value in values]
    wrong.remove(json.dumps(DOCUMENT | {"fingers": {}}))
    for text in wrong + [EXAMPLE[:end] for end in range(0, len(EXAMPLE) - 1, 3)]:
        path.write_text(text)
        with pytest.raises(ValueError, match=path.name):
            cnp.Trajectory.load(path)


def test_what_would_not_load_is_not_saved(path):
    with pytest.raises(ValueError, match="duration must be"):
        replace(cnp.Trajectory.load(path), duration=0.0).save(path)
    assert path.read_text() == EXAMPLE


def test_a_joint_that_format_1_left_out_has_its_default(path):
    path.write_text(json.dumps(DOCUMENT | {"fingers": {"panda_finger_joint2": 0.01}}))
    assert cnp.Trajectory.load(path).fingers == (0.04, 0.01)


def test_several_held_shapes_take_format_2(path):
    shapes = cnp.Box((0.1, 0.2, 0.3), name="part"), cnp.Sphere(0.01, pose=cnp.Pose((0, 0, 0.2)))
    loaded = assert_comes_back(replace(cnp.Trajectory.load(path), holding=shapes), path)
    assert repr(loaded.holding) == repr(shapes) and json.loads(path.read_text())["format"] == 2


def test_an_edited_copy_of_a_shipped_robot_is_not_taken_for_it(path, tmp_path):
    robot = cnp.load_robot(shutil.copytree(cnp.load_robot().folder, tmp_path / "mine"))
    assert cnp.Trajectory.load(path, robot=robot).robot is robot  # A file of format 1 does not say which.
    assert_comes_back(replace(cnp.Trajectory.load(path), robot=robot), path, robot=robot)
    for shipped in (None, "panda"):
        with pytest.raises(ValueError, match="not the shipped one; pass it as robot="):
            cnp.Trajectory.load(path, robot=shipped)


COMPOSED = {
    "mounted": lambda panda, amount: panda.mounted(cnp.Pose((0, 0, amount))),
    "tilted": lambda panda, amount: panda.mounted(cnp.Pose(rpy=(amount, 0, 0))),
    "with a tool": lambda panda, amount: panda.with_tool(cnp.Pose((0, 0, amount))),
    "locked": lambda panda, amount: panda.locked({"panda_joint3": amount}),
}


@pytest.mark.parametrize("compose", COMPOSED.values(), ids=COMPOSED)
def test_a_composed_robot_must_be_passed_and_be_the_same(path, compose):
    panda = cnp.load_robot()
    robot = compose(panda, 0.1)
    cnp.Trajectory(np.tile(robot.home, (4, 1)).T, 1.0, "direct", robot, robot.fingers).save(path)
    again = compose(panda, 0.1)
    assert cnp.Trajectory.load(path, robot=again).robot is again
    for other in (None, panda, compose(panda, 0.101)):
        with pytest.raises(ValueError, match="pass it as robot="):
            cnp.Trajectory.load(path, robot=other)


def test_a_file_for_the_shipped_robot_is_not_for_a_mounted_one(path):
    with pytest.raises(ValueError, match="no mounting; pass it as robot="):
        cnp.Trajectory.load(path, robot=COMPOSED["mounted"](cnp.load_robot(), 0.1))
