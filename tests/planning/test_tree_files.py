"""Trajectory files, MoveIt requests and the command, for a robot with two tools, a head and a linkage."""

import json
from dataclasses import replace

import numpy as np
import pytest
import yaml

import cnp_planner as cnp
from cnp_planner import cli

TOOLS = ["left_tip", "right_tip"]
START = {"left_shoulder": 0.1, "left_elbow": 0.2, "right_shoulder": -0.1, "right_elbow": -0.2, "head": 0.3}


def limb(name, parent, at, extra=""):
    box = '<collision><origin xyz=".1 0 0"/><geometry><box size=".1 .02 .02"/></geometry></collision>'
    return f"""<link name="{name}_link">{box}</link>
    <joint name="{name}" type="revolute"><parent link="{parent}"/><child link="{name}_link"/><origin xyz="{at}"/>
      <axis xyz="0 0 1"/><limit lower="-1" upper="1" velocity="1" effort="50"/>{extra}</joint>"""


def arm(side, y):
    tip = f"""<link name="{side}_tip"/><joint name="{side}_end" type="fixed">
      <parent link="{side}_elbow_link"/><child link="{side}_tip"/><origin xyz=".2 0 0" rpy="0 .5 0"/></joint>"""
    return (
        limb(f"{side}_shoulder", "base", f"0 {y} .2") + limb(f"{side}_elbow", f"{side}_shoulder_link", ".2 0 0") + tip
    )


@pytest.fixture(scope="module")
def urdf(tmp_path_factory):
    others = limb("head", "base", "0 0 .6") + limb(
        "rod", "base", "0 0 .4", '<mimic joint="left_elbow" multiplier="-1"/>'
    )
    path = tmp_path_factory.mktemp("tree") / "pair.urdf"
    path.write_text(f'<robot name="pair"><link name="base"/>{arm("left", 0.4)}{arm("right", -0.4)}{others}</robot>')
    return path


@pytest.fixture(scope="module")
def robot(urdf):
    return cnp.load_robot(urdf, tool=TOOLS, acceleration=5, jerk=100)


@pytest.fixture
def request_for(tmp_path):
    def write(goal):
        state = {"name": [*START, "rod"], "position": [*START.values(), -0.2]}
        path = tmp_path / "request.yaml"
        path.write_text(yaml.safe_dump({"start_state": {"joint_state": state}, "goal_constraints": [goal]}))
        return path

    return write


def position(link, centre):
    primitives = [{"type": "sphere", "dimensions": [0.01]}]
    region = {"primitives": primitives, "primitive_poses": [{"position": centre.tolist()}]}
    return {"link_name": link, "constraint_region": region}


def poses_at(robot, q):
    """The left tool by the link that carries it, and the right by its position alone."""
    elbow = cnp.Pose() @ robot.tool_pose(q, "left_elbow_link")
    right = robot.tool_pose(q, "right_tip")[:3, 3]
    return {
        "position_constraints": [position("right_tip", right), position("left_elbow_link", elbow.position)],
        "orientation_constraints": [{"link_name": "left_elbow_link", "orientation": elbow.quat_xyzw.tolist()}],
    }


def joints(**positions):
    return {"joint_constraints": [{"joint_name": name, "position": q} for name, q in positions.items()]}


def test_each_tools_load_comes_back(robot, tmp_path):
    holding = {"left_tip": cnp.Sphere(0.01), "right_tip": (cnp.Sphere(0.02), cnp.Box((0.1, 0.1, 0.1)))}
    bare = cnp.Trajectory(np.zeros((4, 4)), 1.0, "direct", robot, (0.3,))
    path = tmp_path / "motion.json"
    for trajectory in (bare, replace(bare, holding=holding, payload={"left_tip": 0.5, "right_tip": 0.0})):
        trajectory.save(path)
        loaded = cnp.Trajectory.load(path, robot=robot)
        assert (loaded.robot, loaded.fingers, loaded.payload) == (robot, (0.3,), trajectory.payload)
        assert repr(loaded.holding) == repr(trajectory.holding)
    saved = json.loads(path.read_text())
    assert (saved["format"], saved["other_tools"]) == (2, ["right_tip"])
    for change, cause in (
        ({"payload": 1}, "payload must be an object by tool"),
        ({"payload": {"nose": 1}}, "valid keys: left_tip, right_tip"),
        ({"holding": saved["holding"]["left_tip"]}, "holding has the unknown key 'type'"),
        ({"tool_offset": {"position": [0, 0, 0]}}, "only for a robot with one tool"),
    ):
        path.write_text(json.dumps(saved | change))
        with pytest.raises(ValueError, match=cause):
            cnp.Trajectory.load(path, robot=robot)


def test_a_request_has_a_goal_for_each_tool(robot, request_for):
    q = [0.3, 0.4, -0.3, -0.5]
    arguments = cnp.read_moveit_request(request_for(poses_at(robot, q)), robot=robot)
    [goal] = arguments["goal_pose"]
    assert (arguments["q0"], arguments["tool"], type(goal["right_tip"])) == (START, None, cnp.PositionGoal)
    np.testing.assert_allclose(goal["left_tip"].matrix, robot.tool_pose(q, "left_tip"), atol=1e-12)
    np.testing.assert_allclose(goal["right_tip"].position, robot.tool_pose(q, "right_tip")[:3, 3], atol=1e-12)


def test_a_joint_goal_may_name_a_linkage_and_a_head_where_they_will_be(robot, request_for):
    [goal] = cnp.read_moveit_request(request_for(joints(left_elbow=0.5, rod=-0.5, head=0.3)), robot=robot)["goal_pose"]
    assert goal.q == START | {"left_elbow": 0.5}


def test_a_request_must_have_a_locked_joint_where_it_is(robot, request_for):
    path = request_for(joints(left_elbow=0.5))
    assert "right_elbow" not in cnp.read_moveit_request(path, robot=robot.locked({"right_elbow": -0.2}))["q0"]
    with pytest.raises(ValueError, match="right_elbow must be 0, where this robot has it locked"):
        cnp.read_moveit_request(path, robot=robot.locked({"right_elbow": 0}))


def test_what_a_request_cannot_ask_of_a_tree(robot, request_for):
    both = poses_at(robot, [0, 0, 0, 0])
    for goal, cause in (
        (both | {"orientation_constraints": []}, "a tool's own origin"),
        (both | {"position_constraints": both["position_constraints"][:1]}, "'left_tip' has an orientation constraint"),
        ({"position_constraints": [position("head_link", np.zeros(3))]}, "link_name must be a link that is fixed to a"),
        (joints(left_elbow=0.5, rod=0.5), r"rod must be -0\.5, since it mimics left_elbow"),
        (joints(head=0), "stay still"),
    ):
        with pytest.raises(ValueError, match=cause):
            cnp.read_moveit_request(request_for(goal), robot=robot)


def test_the_command_plans_for_two_tools(urdf, robot, request_for, capfd):
    command = ["plan", "--robot", str(urdf), "--tool", *TOOLS, "--json"]
    q = [0.3, 0.4, -0.3, -0.5]
    cli.main([*command, "--start", "0,0,0,0", "--goal-joints", *map(str, q)])
    assert json.loads(capfd.readouterr().out)["end"] == q
    cli.main([*command, "--request", str(request_for(poses_at(robot, q)))])
    end = json.loads(capfd.readouterr().out)["end"]
    for tool in TOOLS:
        np.testing.assert_allclose(robot.tool_pose(end, tool)[:3, 3], robot.tool_pose(q, tool)[:3, 3], atol=1e-4)
    with pytest.raises(SystemExit, match="2"):
        cli.main([*command, "--start", "home", "--goal-position", "0.4", "0.4", "0.2"])
    assert "--goal-position is for a robot with one tool" in capfd.readouterr().err
