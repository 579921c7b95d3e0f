"""MoveIt motion plan requests in YAML."""

import re
from pathlib import Path

import numpy as np
import pytest
import yaml

import cnp_planner as cnp
from cnp_planner.formats.moveit_request import read_moveit_request

EXAMPLE = re.findall(r"```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/formats.md").read_text(), re.S)[1]
REQUEST = yaml.safe_load(EXAMPLE)
STATE, [GOAL] = REQUEST["start_state"]["joint_state"], REQUEST["goal_constraints"]
[POSITION], [ORIENTATION] = GOAL.values()
FINGERS = ["panda_finger_joint1", "panda_finger_joint2"]
TOLERANCES = [f"absolute_{axis}_axis_tolerance" for axis in "xyz"]


@pytest.fixture
def read(tmp_path):
    def read(scene=None, robot="panda", **changes):
        (tmp_path / "request.yaml").write_text(yaml.safe_dump(REQUEST | changes))
        (tmp_path / "scene.yaml").write_text(yaml.safe_dump({"world": {}} | (scene or {})))
        return read_moveit_request(tmp_path / "request.yaml", scene and tmp_path / "scene.yaml", robot)

    return read


def joints(**positions):
    return {"joint_constraints": [{"joint_name": name, "position": q} for name, q in positions.items()]}


def posed(position=None, orientation=None):
    turned = [] if orientation is None else [ORIENTATION | orientation]
    return {"position_constraints": [POSITION | (position or {})], "orientation_constraints": turned}


def region(centre, kind="sphere", dimensions=(0.01,), count=1):
    primitive = {"type": kind, "dimensions": list(dimensions)}
    return {"constraint_region": {"primitives": [primitive] * count, "primitive_poses": [{"position": centre}] * count}}


def test_the_example_is_planned_as_it_asks(read, pose_at):
    arguments = read()
    hand = pose_at(cnp.plan(**arguments).sample().q[-1], "panda_hand")
    np.testing.assert_allclose(hand.act(np.array([0, 0, 0.1])), (0.4, -0.2, 0.4), atol=1e-4)
    np.testing.assert_allclose(hand.rotation, np.diag([1, -1, -1]), atol=5e-4)
    assert (arguments["speed"], arguments["timeout"], arguments["tool"]) == (0.5, 5, None)


@pytest.mark.parametrize("seed", range(6))
def test_links_offsets_and_frames_are_honoured(read, ready, pose_at, seed):
    random = np.random.default_rng(seed)
    q, offset = ready + random.uniform(-0.4, 0.4, 7), random.uniform(-0.1, 0.1, 3)
    bench = cnp.Pose(random.uniform(-1, 1, 3), rpy=random.uniform(-3, 3, 3))
    placed, turned = random.choice(["panda_link7", "panda_link8", "panda_hand", "panda_hand_tcp"], 2).tolist()
    centre = (bench.inverse() @ pose_at(q, placed) @ cnp.Pose(offset)).position.tolist()
    quaternion, header = (bench.inverse() @ pose_at(q, turned)).quat_xyzw.tolist(), {"header": {"frame_id": "bench"}}
    position = header | region(centre) | {"link_name": placed, "target_point_offset": offset.tolist()}
    free = dict.fromkeys(TOLERANCES, 3.15 if seed % 2 else 0.01)
    goals = [
        posed(region([3, 0, 0])),
        posed(position, header | free | {"link_name": turned, "orientation": quaternion}),
    ]
    transform = {"translation": bench.position.tolist(), "rotation": bench.quat_xyzw.tolist()}
    scene = {"fixed_frame_transforms": [header | {"child_frame_id": "world", "transform": transform}]}
    arguments = read(scene, goal_constraints=goals[seed % 2 :])
    trajectory = cnp.plan(**arguments)
    end = trajectory.sample(1).q[-1]
    np.testing.assert_allclose(pose_at(end, placed).act(offset), pose_at(q, placed).act(offset), atol=1e-4)
    if seed % 2:
        assert isinstance(arguments["goal_pose"][0], cnp.PositionGoal)
    else:
        np.testing.assert_allclose(pose_at(end).rotation, pose_at(q).rotation, atol=5e-4)
        assert trajectory.goal_index == 1


def test_the_start_updates_the_state_of_the_scene(read, ready):
    current = {"name": STATE["name"] + FINGERS, "position": [*STATE["position"], 0.065, 0.065]}
    start = {"joint_state": {"name": ["panda_joint3"], "position": [0.2], "velocity": [0.1], "effort": [3]}}
    goal = joints(panda_joint1=1, panda_finger_joint1=0.065)
    motion = cnp.plan(**read({"robot_state": {"joint_state": current}}, start_state=start, goal_constraints=[goal]))
    (_, q, qd, _), ready[2] = motion.sample(), 0.2
    np.testing.assert_allclose([q[0], qd[0], q[-1]], [ready, 0.1 * np.eye(7)[2], [1, *ready[1:]]], atol=1e-9)
    assert motion.fingers == (0.04, 0.04)  # At their stops.


def test_a_joint_goal_past_a_limit_is_reached_only_within_its_tolerance(read):
    goal = joints(panda_joint1=2.9)
    with pytest.raises(cnp.UnreachableGoal):
        cnp.plan(**read(goal_constraints=[goal]))
    goal["joint_constraints"][0]["tolerance_below"] = 0.01
    assert cnp.plan(**read(goal_constraints=[goal])).sample().q[-1, 0] == 2.8973


@pytest.mark.parametrize(("velocity", "acceleration", "speed"), [(0, 0, 1), (0.1, 0.1, 0.1), (1, 0.25, 0.5)])
def test_both_scaling_factors_hold(read, velocity, acceleration, speed):
    arguments = read(max_velocity_scaling_factor=velocity, max_acceleration_scaling_factor=acceleration)
    (_, _, qd, qdd), limits = cnp.plan(**arguments).sample(0.01), arguments["robot"].limits
    assert (abs(qd) <= (velocity or 1) * limits.velocity).all() and arguments["speed"] == speed
    assert (abs(qdd) <= (acceleration or 1) * limits.acceleration).all()


def test_empty_fields_as_ros_prints_them_change_nothing(read):
    none = {"name": "", "joint_constraints": [], "position_constraints": [], "visibility_constraints": []}
    full = read(
        path_constraints=none,
        goal_constraints=[none | GOAL],
        trajectory_constraints={"constraints": []},
        workspace_parameters={"min_corner": [-1, -1, -1], "max_corner": [1, 1, 1]},
        reference_trajectories=[],
        planner_id="RRTConnect",
        group_name="panda_arm",
        max_cartesian_speed=0.0,
    )
    assert {key: value for key, value in full.items() if value != read()[key]}.keys() <= {"scene"}


def test_links_that_are_fixed_to_the_base_are_frames(read):
    robot = cnp.load_robot("ur5")
    ball = {"id": "ball", "header": {"frame_id": "base"}} | region([0.5, 0.2, 0])["constraint_region"]
    start = {"joint_state": {"name": list(robot.joint_names), "position": robot.home.tolist()}}
    scene = {"world": {"collision_objects": [ball]}}
    arguments = read(scene, "ur5", start_state=start, goal_constraints=[joints(elbow_joint=1)])
    np.testing.assert_allclose(arguments["scene"]["ball"].pose.position, (-0.5, -0.2, 0), atol=1e-6)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"path_constraints": {"orientation_constraints": [ORIENTATION]}}, "path_constraints cannot"),
        ({"trajectory_constraints": {"constraints": [GOAL]}}, "trajectory_constraints cannot"),
        ({"max_cartesian_speed": 0.1}, "max_cartesian_speed cannot"),
        ({"planner_id": "LIN"}, "planner_id LIN"),
        ({"goal": []}, "unknown key 'goal'"),
        ({"max_velocity_scaling_factor": 50}, "from 0 to 1"),
        ({"allowed_planning_time": -1}, "allowed_planning_time"),
        ({"start_state": {}}, "lacks panda_joint1"),
        ({"start_state": {"joint_state": STATE, "attached_collision_objects": [{}]}}, "attached_collision_objects"),
        ({"start_state": {"joint_state": STATE | {"position": [0]}}}, "position must be 7 finite numbers"),
        ({"start_state": {"joint_state": {"name": ["elbow"], "position": [0]}}}, "unknown joint 'elbow'"),
        ({"start_state": {"joint_state": STATE | {"name": ["panda_joint1"] * 7}}}, "each joint once"),
        ({"start_state": {"multi_dof_joint_state": {"transforms": [{"translation": [1, 0, 0]}]}}}, "moves the robot"),
        ({"goal_constraints": []}, "goal_constraints is empty"),
        ({"goal_constraints": [{}]}, "got none"),
        ({"goal_constraints": [{"orientation_constraints": [ORIENTATION]}]}, "got 1 orientation_constraints"),
        ({"goal_constraints": [GOAL | joints(panda_joint1=0)]}, "got 1 joint_constraints, 1 position"),
        ({"goal_constraints": [GOAL | {"visibility_constraints": [{}]}]}, "1 visibility_constraints"),
        ({"goal_constraints": [GOAL, joints(elbow=0)]}, r"goal_constraints\[1\]: joint_name"),
        ({"goal_constraints": [joints(panda_finger_joint1=0)]}, "lead to no tool stay still"),
        ({"goal_constraints": [posed({"link_name": "panda_leftfinger"})]}, "link_name must be"),
        ({"goal_constraints": [posed({"header": {"frame_id": "panda_hand"}})]}, "frame_id must be"),
        ({"goal_constraints": [posed(region([0.4, 0, 0.4], count=2))]}, "one primitive"),
        ({"goal_constraints": [posed(region([0.4, 0, 0.4], "box", (1, 1, 1e-5)))]}, "at least 0.0001"),
        ({"goal_constraints": [posed({}, {TOLERANCES[1]: 1e-5})]}, "y_axis_tolerance must be at least"),
        ({"goal_constraints": [GOAL | {"position_constraints": [POSITION] * 2}]}, "two for 'panda_hand_tcp'"),
        ({"goal_constraints": [posed(), posed({"link_name": "panda_link7"})]}, "same link_name"),
    ],
)
def test_what_cannot_be_honoured_is_refused(read, changes, cause):
    with pytest.raises(ValueError, match=f"request.yaml: .*{cause}"):
        read(**changes)


def test_any_cut_or_wrong_value_is_read_or_is_a_value_error(tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "request.yaml"
    text = EXAMPLE.replace("goal_constraints:", f"goal_constraints:\n  - {joints(panda_joint1=1)}")
    values = list(re.finditer(r"\[[^][]*\]|\{[^{}]*\}|(?<=: )[\w.]+", text))
    wrong = ["[]", "{}", "[[1]]", "[~]", "{x: [1]}", "~", "yes", "-1", ".nan", "1e999", "''"]
    texts = [text[: value.start()] + junk + text[value.end() :] for value in values for junk in wrong]
    refused = 0
    for damaged in texts + [text[:cut] for cut in random.integers(len(text), size=60)]:
        path.write_text(damaged)
        try:
            read_moveit_request(path)
        except ValueError as error:
            refused += str(path) in str(error)
    assert refused > len(texts) / 2
