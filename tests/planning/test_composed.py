"""Plans for robots that were made from others, checked by pinocchio and coal on the URDF that each writes."""

from itertools import product

import numpy as np
import pinocchio as pin
import pytest

import cnp_planner as cnp
from cnp_planner import sim
from cnp_planner.viewer.serving import serve

PANDA = cnp.load_robot()
FACING = cnp.Pose((1.0, 0, 0), rpy=(0, 0, np.pi))
LEFT, RIGHT = (PANDA.home + np.array([turn, 0.9, 0, 0.5, 0, 0.4, 0]) for turn in (-0.9, 0.9))
PROBE = cnp.Cylinder(0.02, 0.2, pose=cnp.Pose((0, 0, 0.1)))


def least_gap_across(robot, configurations):
    """Between the two halves of a combined robot."""
    geometry = pin.buildGeomFromUrdf(robot.model, str(robot.urdf), pin.COLLISION, package_dirs=[str(robot.folder)])
    for piece in geometry.geometryObjects:
        if hasattr(piece.geometry, "buildConvexRepresentation"):
            piece.geometry.buildConvexRepresentation(False)
            piece.geometry = piece.geometry.convex
    names = [piece.name for piece in geometry.geometryObjects]
    halves = ([index for index, name in enumerate(names) if name.startswith(key)] for key in ("left", "right"))
    for pair in product(*halves):
        geometry.addCollisionPair(pin.CollisionPair(*pair))
    data, results = robot.model.createData(), geometry.createData()
    gaps = []
    for q in configurations:
        nearest = pin.computeDistances(robot.model, data, geometry, results, robot.configuration(q))
        gaps.append(results.distanceResults[nearest].min_distance)
    return min(gaps)


def test_a_robot_on_a_wall_reaches_a_goal_in_the_world_within_its_torque_limits():
    wall = cnp.Pose((0.5, -1, 1.2), rpy=(np.pi / 2, 0, 0.4))
    robot = PANDA.mounted(wall)
    goal = wall @ PANDA.tool_pose(LEFT)
    samples = cnp.plan(PANDA.home, goal, robot=robot).sample()
    np.testing.assert_allclose(wall.matrix @ PANDA.tool_pose(samples.q[-1]), goal.matrix, atol=2e-3)
    model = PANDA.model.copy()
    model.gravity.linear = wall.rotation.T @ (0, 0, -9.81)
    data = model.createData()
    for q, qd, qdd in zip(*samples[1:], strict=True):
        torques = pin.rnea(model, data, PANDA.configuration(q), np.pad(qd, (0, 2)), np.pad(qdd, (0, 2)))
        assert (abs(torques[:7]) <= PANDA.limits.effort).all()


def test_a_tool_avoids_what_the_bare_hand_passes_over():
    robot = PANDA.with_tool(cnp.Pose((0, 0, 0.2)), shapes=PROBE, mass=0.3)
    under = robot.tool_pose((LEFT + RIGHT) / 2)[:3, 3]
    scene = cnp.Scene([cnp.Box((0.3, 0.05, 0.15), pose=cnp.Pose(under), name="wall")])
    straight = cnp.plan(LEFT, cnp.JointGoal(RIGHT), robot=robot, scene=cnp.Scene())
    assert not straight.is_free(scene)
    assert cnp.nearest((LEFT + RIGHT) / 2, scene).distance > 0.05
    tips = [
        robot.tool_pose(q)[:3, 3] for q in cnp.plan(LEFT, cnp.JointGoal(RIGHT), robot=robot, scene=scene).sample().q
    ]
    assert (abs(tips - under) > (0.15, 0.025, 0.075)).any(axis=1).all()


def test_a_tool_that_reaches_into_the_arm_is_a_collision():
    elbow = cnp.Pose(PANDA.link_pose(PANDA.home, "panda_link2").position)
    ball = cnp.Sphere(0.03, pose=PANDA.link_pose(PANDA.home, PANDA.tool).inverse() @ elbow)
    with pytest.raises(cnp.InvalidStart, match="tcp"):
        cnp.plan(PANDA.home, cnp.JointGoal(LEFT), robot=PANDA.with_tool(cnp.Pose(), shapes=ball, mass=0))


def test_other_limits_hold():
    robot = PANDA.with_limits(velocity={"panda_joint1": 0.5}, acceleration=2.0)
    samples = cnp.plan(LEFT, cnp.JointGoal(RIGHT), robot=robot).sample()
    assert 0.4 < abs(samples.qd[:, 0]).max() <= 0.5
    assert abs(samples.qdd).max() <= 2.0


def test_a_locked_joint_has_no_column_and_the_goal_is_still_reached():
    goal = PANDA.tool_pose(RIGHT)
    start = dict(zip(PANDA.joint_names, LEFT, strict=True))
    end = cnp.plan(start, goal, robot=PANDA.locked({"panda_joint3": 0.0})).sample().q[-1]
    np.testing.assert_allclose(PANDA.tool_pose(np.insert(end, 2, 0.0)), goal, atol=2e-3)


def test_one_robot_avoids_another_as_obstacles():
    other, q = PANDA.mounted(FACING), (LEFT + RIGHT) / 2
    both = cnp.combine({"left": PANDA, "right": other})
    assert least_gap_across(both, [np.append(q, q)]) < 0
    trajectory = cnp.plan(LEFT, cnp.JointGoal(RIGHT), scene=cnp.Scene(other.as_obstacles(q)), timeout=30)
    assert least_gap_across(both, [np.append(own, q) for own in trajectory.sample(0.02).q]) > 0.0019


def test_a_composed_robot_can_be_simulated_and_viewed():
    robot = PANDA.mounted(FACING).with_tool(cnp.Pose((0, 0, 0.2)), shapes=PROBE, mass=0.3).locked({"panda_joint3": 0})
    start, end = np.delete([LEFT, RIGHT], 2, axis=1)
    trajectory = cnp.plan(start, cnp.JointGoal(end), robot=robot, scene=cnp.Scene())
    in_the_way = cnp.Scene([cnp.Sphere(0.02, pose=robot.tool_pose((start + end) / 2), name="ball")])
    assert sim.check(trajectory, in_the_way, dt=0.01).nearest == ("tcp", "ball")
    assert sim.rollout(trajectory, cnp.Scene()).position_error < 1e-3
    with serve(robot, port=0) as (page, _):
        assert page.session.question


def test_two_arms_pass_each_other_in_one_plan():
    both = cnp.combine({"left": PANDA, "right": PANDA.mounted(FACING)})
    start, end = np.tile(LEFT, 2), np.tile(RIGHT, 2)
    assert least_gap_across(both, [(start + end) / 2]) < 0
    goals = {tool: both.tool_pose(end, tool) for tool in both.tools}
    samples = cnp.plan(start, goals, robot=both, timeout=30).sample(0.02)
    assert least_gap_across(both, samples.q) > 0.0019
    for tool, goal in goals.items():
        np.testing.assert_allclose(both.tool_pose(samples.q[-1], tool), goal, atol=2e-3)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_saved_robot_plans_the_same_motion_with_the_same_model(tmp_path):
    robot = PANDA.mounted(FACING).with_tool(cnp.Pose((0, 0, 0.2)), shapes=PROBE, mass=0.3)
    robot.save(tmp_path)
    scene = cnp.Scene([cnp.Sphere(0.1, pose=robot.tool_pose((LEFT + RIGHT) / 2))])
    first, second = (cnp.plan(LEFT, cnp.JointGoal(RIGHT), robot=own, scene=scene) for own in (robot, tmp_path))
    assert first.origin == second.origin
    np.testing.assert_allclose(first.control_points, second.control_points, atol=1e-6)


def test_arms_with_no_common_plane_need_a_scene():
    raised = cnp.combine({"left": PANDA, "right": PANDA.mounted(cnp.Pose((1.5, 0, 0.4)))})
    level = cnp.combine({"left": PANDA, "right": PANDA.mounted(cnp.Pose((1.5, 0, 0)))})
    goal = cnp.JointGoal(level.home + 0.1)
    with pytest.raises(ValueError, match="'right' does not stand upright at z = 0"):
        cnp.plan(raised.home, goal, robot=raised)
    assert cnp.plan(raised.home, goal, robot=raised, scene=cnp.Scene()).origin == "direct"
    assert cnp.plan(level.home, goal, robot=level).origin == "direct"


def test_four_arms_each_carry_a_load_to_a_pose():
    turns = {key: cnp.Pose(rpy=(0, 0, index * np.pi / 2)) for index, key in enumerate("abcd")}
    robot = cnp.combine({key: PANDA.mounted(turn @ cnp.Pose((-0.8, 0, 0))) for key, turn in turns.items()})
    end = np.tile(PANDA.home + np.array([0.7, 0.8, 0, 0.4, 0, 0.3, 0]), 4)
    goals = cnp.forward_kinematics(end, robot=robot)
    loads = {"holding": dict.fromkeys(robot.tools, cnp.Sphere(0.03)), "payload": dict.fromkeys(robot.tools, 0.5)}
    scene = cnp.Scene([cnp.Cylinder(0.05, 1.0, pose=cnp.Pose((0, 0, 0.5)))])
    trajectory = cnp.plan(robot.home, goals, robot=robot, scene=scene, approach=0.05, timeout=30, **loads)
    reached = cnp.forward_kinematics(trajectory.at(trajectory.duration).q, robot=robot)
    for tool, goal in goals.items():
        np.testing.assert_allclose(reached[tool].matrix, goal.matrix, atol=5e-4)
    assert sim.check(trajectory, scene, dt=0.01).gap >= min(trajectory.least_gap, trajectory.least_self_gap) - 1e-4
