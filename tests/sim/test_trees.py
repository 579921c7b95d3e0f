"""Robots with several tools, a linkage, unplanned joints and round links, and composed ones."""

from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pinocchio as pin
import pytest
import specs
from demands import Demands
from generated import obstacles_of
from torques import needed_torques

import cnp_planner as cnp
from cnp_planner import sim

pytestmark = pytest.mark.filterwarnings("ignore:In loading")
URDF = Path(__file__).with_name("tree.urdf")
PANDA = cnp.load_robot()


@pytest.fixture(scope="module")
def tree():
    return cnp.load_robot(URDF, tool=["left", "right"])


def motion(robot, start, end, still=None, **load):
    """A made-up trajectory between positions by joint, where the others are at zero."""
    ends = np.array([[own.get(joint, 0.0) for own in (start, end)] for joint in robot.joint_names])
    fingers = tuple((still or {}).get(joint, 0.0) for joint in robot.finger_names)
    return cnp.Trajectory(ends.repeat(3, axis=1), 2.0, "direct", robot, fingers, **load)


def ball(name, radius, position=(0, 0, 0)):
    return cnp.Sphere(radius, pose=cnp.Pose(position), name=name)


def test_every_link_and_tool_is_where_coal_and_pinocchio_have_it(tree):
    spec, rng = specs.imported(tree, URDF, []), np.random.default_rng(0)
    scene = cnp.Scene(ball(str(number), 0.01, at) for number, at in enumerate(rng.normal((0, 0, 0.4), 0.3, (10, 3))))
    with sim.Simulator(tree, scene) as simulator:
        for q, fingers in zip(rng.uniform(-1, 1, (4, 5)), rng.uniform(-2, 2, (4, 2)), strict=True):
            simulator.place(q, fingers)
            [path] = spec.path(q[None], fingers)
            gaps = spec.arm.gaps(obstacles_of(scene), path[None], 5.0)
            expected = {frozenset((gap.link, gap.other)): max(gap.metres, 0) for gap in gaps}
            found = {frozenset(contact[:2]): max(contact.gap, 0) for contact in simulator.within(5.0)}
            assert found == pytest.approx(expected, abs=5e-5)
            for tool in tree.tools:
                assert simulator.tool_pose(tool).matrix == pytest.approx(
                    spec.arm.pose(tool, path).homogeneous, abs=1e-6
                )
        with pytest.raises(ValueError, match="tool must be one of left, right"):
            simulator.tool_pose("head")


def test_a_linkage_sweeps_with_its_driver(tree):
    """The rod is 0.1 rad up at the start and 0.6 rad down at the end, and level on the way."""
    trajectory, scene = (
        motion(tree, {"left_elbow": -0.8}, {"left_elbow": 1.4}),
        cnp.Scene([ball("bead", 0.002, (-0.44, 0, 0.3))]),
    )
    first = next(
        t for t, q in zip(*trajectory.sample()[:2], strict=True) if q[tree.joint_names.index("left_elbow")] > 0.07
    )
    for result in (sim.check(trajectory, scene), sim.rollout(trajectory, scene)):
        assert result.contacts == {("rod", "bead"): pytest.approx(first, abs=0.02)}
    assert sim.check(motion(tree, {"left_elbow": -0.8}, {"left_elbow": -0.4}), scene).free


def test_unplanned_joints_are_where_the_trajectory_has_them(tree):
    """The mast stands on the base, so it may touch an obstacle as the base may."""
    scene = cnp.Scene([ball("lamp", 0.01, (0, 0.16, 0.7)), ball("post", 0.1, (0.1, -0.9, 0.5))])
    for neck, contacts in ((0.0, set()), (1.5, {("head", "lamp")})):
        trajectory = motion(tree, {}, {"waist": 0.1}, {"neck": neck})
        assert set(sim.check(trajectory, scene).contacts) == set(sim.rollout(trajectory, scene).contacts) == contacts


def test_each_shape_of_each_load_meets_the_other_arm_s(tree):
    holding = {
        "left": (ball("cup", 0.06), ball("cup", 0.02, (0, -0.17, 0))),
        "right": (ball("jug", 0.06), ball("jug", 0.02, (0, 0.17, 0))),
    }
    load = {"holding": holding, "payload": {"left": 0.0, "right": 0.0}}
    check = sim.check(motion(tree, {"right_elbow": 1.0}, {}, **load))
    assert (check.gap, check.nearest) == (pytest.approx(0.02, abs=1e-4), ("cup", "jug"))
    assert set(sim.rollout(motion(tree, {}, {"right_shoulder": 0.05}, **load)).contacts) == {("cup", "jug")}


def test_the_second_tool_s_load_may_rest_at_an_end(tree):
    table = cnp.Scene([cnp.Box((0.06, 0.06, 0.02), pose=cnp.Pose((0.6, -0.2, 0.4601)), name="table")])
    load = {"holding": {"right": ball("jug", 0.03)}, "payload": {"right": 0.1}}
    assert sim.check(motion(tree, {}, {"right_elbow": -0.3}, **load), table).free
    assert not sim.check(motion(tree, {}, {"right_elbow": 0.02}, **load), table).free


def test_each_payload_weighs_on_its_own_arm(tree):
    holding = {"right": (ball("jug", 0.03), ball("lid", 0.02, (0.1, 0, 0.02)))}
    payload = {"left": 1.0, "right": 3.0}
    trajectory = motion(tree, {}, {"right_elbow": 1.0, "right_shoulder": -0.5}, holding=holding, payload=payload)
    rollout, spec = sim.rollout(trajectory), specs.imported(tree, URDF, [])
    demands = Demands({"right": obstacles_of(cnp.Scene(holding["right"]))}, payload, spec=spec)
    expected = needed_torques(spec.arm.model, spec.path(rollout.q, trajectory.fingers), demands)
    motors = [joint != "left_elbow" for joint in tree.joint_names]  # The linkage has a motor of its own.
    assert rollout.torque[1:, motors] == pytest.approx(expected[:, motors], abs=0.1)
    assert rollout.tracking_error < 1e-3


def test_the_final_error_is_that_of_the_worst_tool(tree):
    assert sim.rollout(motion(tree, {}, {}, payload={"right": 3.0})).position_error < 1e-4
    assert sim.rollout(motion(tree, {}, {}, payload={"right": 40.0})).position_error > 0.01


def test_a_robot_with_more_hulls_than_pybullet_has_links():
    many = replace(PANDA, bodies=tuple(replace(body, hulls=body.hulls * 10, rounds=()) for body in PANDA.bodies))
    scene, gaps = cnp.Scene([ball("ball", 0.05, (0.45, 0.1, 0.5))]), []
    for robot in (PANDA, many):
        with sim.Simulator(robot, scene) as simulator:
            gaps.append({contact[:2]: contact.gap for contact in sorted(simulator.within(0.5), reverse=True)})
    assert gaps[1] == pytest.approx(gaps[0], abs=5e-5)


def test_an_arm_on_a_wall_has_its_tool_and_the_world_s_gravity():
    mount, tcp = cnp.Pose((1, 2, 1), rpy=(np.pi / 2, 0, 0)), cnp.Pose((0, 0, 0.1))
    robot = PANDA.mounted(mount).with_tool(tcp, shapes=[ball("tip", 0.01, (0, 0, 0.09))], mass=1.0, com=(0, 0, 0.05))
    end = mount @ cnp.forward_kinematics(PANDA.home) @ tcp
    home = dict(zip(robot.joint_names, robot.home, strict=True))
    trajectory = replace(motion(robot, home, home), fingers=robot.fingers, duration=0.05)
    scene = cnp.Scene([ball("speck", 0.001, (end @ cnp.Pose((0, 0, 0.005))).position)])
    assert sim.check(trajectory, scene).gap == pytest.approx(0.004, abs=1e-4)
    weight = pin.computeGeneralizedGravity(robot.model, robot.model.createData(), robot.configuration(robot.home))
    assert abs(weight[0]) > 5
    assert sim.rollout(trajectory).torque[-1] == pytest.approx(weight[:7], abs=0.1)


def test_the_environment_refuses_several_tools(tree):
    with pytest.raises(ValueError, match="takes a robot with one tool, but 'tree' has left, right"):
        gymnasium.make("CnpReach-v0", robot=tree)
    with pytest.raises(ValueError, match="one tool"):
        sim.Expert({}, tree)
