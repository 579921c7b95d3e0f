"""Starts and goals at the edge of what is possible, and the error for each beyond it."""

import franka
import numpy as np
import pinocchio as pin
import pytest

import cnp_planner as cnp

STRETCHED = np.array([0, 0, 0, -0.0698, 0, np.pi, 0.785])
ELBOW_IN_LINE = np.array([0.3, 0.9, 0, -0.467, 0, 2.0, 0.785])
FOLDED = np.array([0, 0.6, 0, -3.0, 0, 0.3, 0.785])


def beyond_limit(joint, side, by):
    q = np.array([0, -0.3, 0, -1.3, 0, 2.8, 0.785])
    q[joint] = franka.UPPER[joint] + by if side > 0 else franka.LOWER[joint] - by
    return q


def plate_under_fingers(q, gap, least_gap):
    def plate(height):
        return cnp.Scene([cnp.Box((0.2, 0.2, 0.04), pose=cnp.Pose((0.35, 0, height)), name="crate")])

    return plate(0.44 + least_gap(q, plate(0.44)) - gap)


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("joint", range(7))
def test_a_start_just_past_a_limit_plans_from_there(goal, checked_plan, joint, side):
    start = beyond_limit(joint, side, 1e-4)
    assert checked_plan(start, goal).sample().q[0, joint] == start[joint]


def test_an_end_well_past_a_limit_names_joint_value_and_limit(ready, goal):
    outside, message = beyond_limit(3, 1, 0.1), r"panda_joint4 at 0.0302.*-0.0698"
    with pytest.raises(cnp.InvalidStart, match=message):
        cnp.plan(outside, goal)
    with pytest.raises(cnp.UnreachableGoal, match=message):
        cnp.plan(ready, cnp.JointGoal(outside))


def test_a_table_under_the_base_is_no_collision(ready, checked_plan):
    table = cnp.Scene([cnp.Box((2, 2, 0.04), pose=cnp.Pose((0, 0, -0.02)))])
    assert checked_plan(ready, cnp.Pose((0.5, 0.1, 0.03), quat_xyzw=(1, 0, 0, 0)), table).duration > 0


def test_a_start_inside_a_box_names_link_obstacle_and_depth(ready, goal, least_gap):
    with pytest.raises(cnp.InvalidStart, match=r"panda_(left|right)finger is 2.0 mm inside 'crate'"):
        cnp.plan(ready, goal, scene=plate_under_fingers(ready, -0.002, least_gap))


def test_an_end_in_self_collision_names_both_links(ready, goal):
    with pytest.raises(cnp.InvalidStart, match=r"panda_\w+ is .* inside panda_link"):
        cnp.plan(FOLDED, goal)
    with pytest.raises(cnp.GoalInCollision, match=r"panda_\w+ is .* inside panda_link"):
        cnp.plan(ready, cnp.JointGoal(FOLDED))


@pytest.mark.parametrize("gap", [0.0002, 0.001, 0.00201])
def test_an_end_may_be_closer_than_the_clearance(ready, pose_at, least_gap, checked_plan, gap):
    scene, away = plate_under_fingers(ready, gap, least_gap), np.array([1.5, -0.3, 0, -2.2, 0, 1.9, 0.785])
    for start, end in [(ready, cnp.JointGoal(away)), (away, cnp.JointGoal(ready)), (away, pose_at(ready))]:
        assert checked_plan(start, end, scene).duration > 0


def test_a_goal_two_metres_away_is_unreachable(ready):
    with pytest.raises(cnp.UnreachableGoal, match="2 m"):
        cnp.plan(ready, cnp.Pose((2, 0, 0)))


def test_a_goal_inside_a_box_names_it(ready, goal):
    scene = cnp.Scene([cnp.Sphere(0.1, pose=cnp.Pose((0, 1, 0))), cnp.Box((0.1, 0.1, 0.1), pose=goal, name="crate")])
    for end in (goal, cnp.JointGoal(cnp.plan(ready, goal).sample().q[-1])):
        with pytest.raises(cnp.GoalInCollision, match="'crate'"):
            cnp.plan(ready, end, scene=scene)


def test_a_goal_beyond_a_wall_has_no_path(pose_at):
    start, end = np.array([[side * 1.57, 1.2, 0, -1.0, 0, 2.2, 0.785] for side in (-1, 1)])
    wall = [cnp.Box((2, 0.001, 4), pose=cnp.Pose((side * 1.16, 0, 0))) for side in (-1, 1)]
    wall.append(cnp.Box((4, 0.001, 2), pose=cnp.Pose((0, 0, 1.48))))
    for goal in (pose_at(end), cnp.JointGoal(end)):
        with pytest.raises(cnp.NoPathFound, match=r"0\.1 s"):
            cnp.plan(start, goal, scene=cnp.Scene(wall), timeout=0.1)


@pytest.mark.parametrize("shift", [0, 1e-6])
def test_a_goal_at_the_current_pose_is_a_tiny_motion(ready, pose_at, checked_plan, shift):
    for start in (ready, STRETCHED, ELBOW_IN_LINE):
        for direction in (*np.eye(3), *-np.eye(3)):
            trajectory = checked_plan(start, pin.SE3(np.eye(3), shift * direction) * pose_at(start))
            assert 0 < trajectory.duration < 0.1
            assert np.abs(trajectory.sample().q - start).max() < 1e-3


def test_a_joint_goal_at_the_start_stays_there(ready, checked_plan):
    assert np.abs(checked_plan(ready, cnp.JointGoal(ready)).sample().q - ready).max() < 1e-6


@pytest.mark.parametrize("tool", ["panda_link7", "panda_link8", "panda_hand"])
def test_the_goal_is_for_the_chosen_tool(ready, goal, pose_at, checked_plan, tool):
    end = checked_plan(ready, goal, robot=cnp.load_robot(tool=tool)).sample().q[-1]
    np.testing.assert_allclose(pose_at(end, tool).translation, goal.position, atol=1e-4)


def test_a_goal_configuration_with_the_clearance_is_preferred_to_one_just_beside_it(ready, least_gap):
    robot, rng, tested = cnp.load_robot(), np.random.default_rng(0), 0
    for _ in range(40):
        goal = robot.tool_pose(ready + rng.uniform(-0.3, 0.3, 7))
        quickest = cnp.inverse_kinematics(goal)
        data = robot.model.createData()
        pin.framesForwardKinematics(robot.model, data, np.append(quickest, robot.fingers))
        beside_elbow = data.oMi[4].act(np.array([0.0, 0.0, 0.2]))
        gap = cnp.nearest(quickest, cnp.Scene([cnp.Sphere(0.05, pose=cnp.Pose(beside_elbow))]))
        if gap.other.startswith("sphere") and gap.distance > 0:
            scene = cnp.Scene([cnp.Sphere(0.05 + gap.distance - 0.001, pose=cnp.Pose(beside_elbow))])
            assert least_gap(cnp.inverse_kinematics(goal, scene=scene), scene) >= 0.002
            tested += 1
    assert tested > 10
