"""Held objects, goal lists, tools, straight lines, tilt and torque, as pinocchio and coal measure them."""

import checker
import coal
import franka
import numpy as np
import pinocchio as pin
import pytest
import trimesh

import cnp_planner as cnp

ROD = cnp.Pose((0, 0, 0.12))
HELD = {
    "box": (cnp.Box((0.03, 0.04, 0.24), pose=ROD), coal.Box(0.03, 0.04, 0.24)),
    "cylinder": (cnp.Cylinder(0.02, 0.24, pose=ROD), coal.Cylinder(0.02, 0.24)),
    "capsule": (cnp.Capsule(0.02, 0.2, pose=ROD), coal.Capsule(0.02, 0.2)),
    "sphere": (cnp.Sphere(0.11, pose=ROD), coal.Sphere(0.11)),
    "cloud": (cnp.PointCloud(np.outer(np.linspace(-0.1, 0.1, 50), (0, 0, 1)), 0.02, pose=ROD), coal.Capsule(0.02, 0.2)),
}


def distance(first, first_pose, second, second_pose):
    a, b = (coal.Transform3s(pose[:3, :3], pose[:3, 3]) for pose in (first_pose, second_pose))
    return coal.distance(first, a, second, b, coal.DistanceRequest(), coal.DistanceResult())


def off_line(poses, length):
    """How far the tool gets from the z axis of its first pose, until it is `length` back along that."""
    offsets = (poses[:, :3, 3] - poses[0, :3, 3]) @ poses[0, :3, :3]
    assert offsets[:, 2].min() < -length
    return np.linalg.norm(offsets[: np.argmax(offsets[:, 2] < -length), :2], axis=1).max()


@pytest.mark.parametrize("name", HELD)
def test_what_is_held_clears_a_post_that_the_hand_passes_over(detour, checked_plan, tool_path, name):
    (held, geometry), post = HELD[name], cnp.Cylinder(0.04, 0.36, pose=cnp.Pose((0.31, 0, 0.18)))
    detour["scene"] = cnp.Scene([post])
    assert checked_plan(**detour).origin == "direct"
    poses = tool_path(checked_plan(**detour, holding=held, payload=0)) @ ROD.matrix
    assert min(distance(geometry, pose, coal.Cylinder(0.04, 0.36), post.pose.matrix) for pose in poses) >= 0.002


def test_what_is_held_may_not_be_in_the_arm_or_deep_in_an_obstacle(ready, goal):
    with pytest.raises(cnp.InvalidStart, match=r"pole is .* inside panda_link[12]"):
        cnp.plan(ready, goal, holding=cnp.Box((0.8, 0.02, 0.3), name="pole"), payload=0)
    scene = cnp.Scene([cnp.Box((0.2, 0.2, 0.1), pose=goal @ cnp.Pose((0, 0, 0.068)), name="shelf")])
    with pytest.raises(cnp.GoalInCollision, match=r"cube is 2\.0 mm inside 'shelf'"):
        cnp.plan(ready, goal, scene=scene, holding=cnp.Box((0.04, 0.04, 0.04), name="cube"), payload=0)


def test_only_the_allowed_pairs_may_touch(ready, goal):
    scene = cnp.Scene([cnp.Box((0.01, 0.09, 0.01), pose=goal, name="part")]).allow("panda_leftfinger", "part")
    with pytest.raises(cnp.GoalInCollision, match=r"panda_rightfinger .* 'part'"):
        cnp.plan(ready, goal, scene=scene)
    trajectory = cnp.plan(ready, goal, scene=scene.allow("part", "panda_rightfinger"), timeout=30)
    assert not trajectory.is_free(scene) and trajectory.is_free(scene.remove("part"))


def test_a_list_of_mixed_goals_says_which_was_reached(ready, goal, down, pose_at):
    crate = cnp.Box((0.1, 0.1, 0.1), pose=down(0.4, -0.4, 0.3))
    hopeless = [
        cnp.Pose((2, 0, 0)),
        crate.pose.matrix,
        cnp.PositionGoal((0, 0, 3)),
        cnp.JointGoal(cnp.inverse_kinematics(crate.pose)),
    ]
    there = cnp.inverse_kinematics(goal)
    for good in (goal, goal.matrix, cnp.PositionGoal(goal.position), cnp.JointGoal(there)):
        for index in (0, 2, 4):
            goals = [*hopeless[:index], good, *hopeless[index:]]
            trajectory = cnp.plan(ready, goals, scene=cnp.Scene([crate]), timeout=30)
            assert trajectory.goal_index == index
            np.testing.assert_allclose(pose_at(trajectory.sample().q[-1]).translation, goal.position, atol=1e-4)
    np.testing.assert_array_equal(trajectory.sample().q[-1], there)
    with pytest.raises(cnp.GoalInCollision, match="'box 0'"):
        cnp.plan(ready, hopeless, scene=cnp.Scene([crate]))
    assert cnp.plan(ready, np.array([down(-0.3, 0.5, 0.2).matrix, goal.matrix]), timeout=30).goal_index == 1


def test_a_tool_is_a_frame_or_an_offset(ready, goal, pose_at):
    offset = cnp.Pose((0.03, 0, 0.12), rpy=(0.4, 0, 0.2))
    for tool, frame, beyond in [("panda_link8", "panda_link8", cnp.Pose()), (offset, franka.TOOL, offset)]:
        for q in (cnp.plan(ready, goal, tool=tool, timeout=30).sample().q[-1], cnp.inverse_kinematics(goal, tool=tool)):
            expected = pose_at(q, frame).homogeneous @ beyond.matrix
            np.testing.assert_allclose(expected, goal.matrix, atol=1e-4)
            np.testing.assert_allclose(cnp.forward_kinematics(q, tool=tool).matrix, expected, atol=1e-9)


@pytest.mark.parametrize("length", [0.003, 0.05, 0.2])
def test_lines_are_straight_and_joined_without_a_stop(down, checked_plan, tool_path, length):
    start, end = cnp.inverse_kinematics(down(0.45, -0.3, 0.1)), down(0.5, 0.3, 0.1) @ cnp.Pose(rpy=(0.3, 0.2, 0.5))
    wall = cnp.Scene([cnp.Box((0.3, 0.02, 0.3), pose=cnp.Pose((0.5, 0, 0.15)))])
    trajectory = checked_plan(start, end, wall, retreat=length, approach=length)
    poses = tool_path(trajectory)
    assert max(off_line(poses, length), off_line(poses[::-1], length)) < 1e-3
    assert np.abs(trajectory.sample().qd[80:-80]).max(axis=1).min() > 0.02


def test_an_approach_from_a_moving_start_is_straight(down, tool_path):
    rng, end, errors = np.random.default_rng(0), down(0.5, 0, 0.2), []
    above = cnp.inverse_kinematics(down(0.5, 0, 0.27))
    for joint in [0, 1, 2, 3, 4, 5] * 4:
        qd0 = np.eye(7)[joint] * rng.uniform(1, 2) * rng.choice([-1, 1])
        start = above - qd0 * (0.03 + np.abs(qd0) / (2 * 0.9 * franka.ACCELERATION))
        errors.append(off_line(tool_path(cnp.plan(start, end, qd0=qd0, approach=0.05, timeout=30))[::-1], 0.05))
    assert max(errors) < 1e-3


def test_a_line_that_is_blocked_or_out_of_reach_says_so(ready, goal, down):
    lid = cnp.Scene([cnp.Sphere(0.01, pose=goal @ cnp.Pose((0, 0.06, -0.2)), name="lamp")])
    with pytest.raises(cnp.GoalInCollision, match=r"approach of 0\.15 m.*lamp"):
        cnp.plan(ready, goal, scene=lid, approach=0.15)
    with pytest.raises(cnp.InvalidStart, match=r"retreat of 0\.5 m"):
        cnp.plan(cnp.inverse_kinematics(down(0.5, 0, 0.6)), goal, retreat=0.5)


def test_a_line_at_the_edge_of_max_tilt_is_not_blamed_on_a_pair_that_was_never_found():
    start = np.array([-2.1516, -0.8633, 2.2726, -0.8282, 0.4637, 3.2919, 1.8981])
    goal = cnp.Pose((0.735062, 0.479483, 0.648191), quat_xyzw=(-0.597991, 0.162244, -0.607794, 0.496658))
    with pytest.raises(cnp.UnreachableGoal, match=r"no straight approach|max_tilt"):
        cnp.plan(start, goal, scene=cnp.Scene(), approach=0.2, max_tilt=0.01, configuration="any")


def test_a_held_shape_inside_a_mesh_is_found_though_another_is_outside(ready):
    cube = trimesh.creation.box((0.2, 0.2, 0.2))
    room = cnp.Mesh.from_triangles(
        cube.vertices, cube.faces, pose=cnp.forward_kinematics(ready) @ cnp.Pose((0, 0, 0.3))
    )
    shapes = [cnp.Sphere(0.02), cnp.Sphere(0.02, pose=cnp.Pose((0, 0, 0.3)))]
    goal = cnp.JointGoal(np.add(ready, 0.01))
    assert cnp.plan(ready, goal, scene=cnp.Scene([room]), holding=shapes[:1], payload=0)
    with pytest.raises(cnp.InvalidStart, match="the held object"):
        cnp.plan(ready, goal, scene=cnp.Scene([room]), holding=shapes, payload=0)


@pytest.mark.parametrize("max_tilt", [0.02, 0.2])
def test_the_tool_stays_upright(detour, down, tool_path, gap_along, max_tilt):
    for goal in (detour["goal_pose"], down(0.4, 0.4, 0.2), cnp.PositionGoal((0.4, 0.4, 0.2))):
        trajectory = cnp.plan(**detour | {"goal_pose": goal}, max_tilt=max_tilt)
        axes = tool_path(trajectory)[:, :3, 2]
        assert (axes @ axes[0]).min() >= np.cos(max_tilt)
        assert gap_along(trajectory, detour["scene"]) >= 0.002
    with pytest.raises(cnp.UnreachableGoal, match="max_tilt"):
        cnp.plan(detour["q0"], down(0.4, 0.4, 0.2) @ cnp.Pose(rpy=(max_tilt + 0.01, 0, 0)), max_tilt=max_tilt)


def test_torques_are_within_the_limits_and_a_payload_slows_the_arm():
    start, end, durations = [-1, 0.9, 0, -1.0, 0, 3.0, 0], cnp.JointGoal([1, -0.3, 0.5, -2.2, 1, 1.2, 1]), []
    for payload in (0.0, 1.5, 3.0):
        model = checker.panda().model.copy()
        tool = model.frames[model.getFrameId(franka.TOOL)]
        model.appendBodyToJoint(tool.parentJoint, pin.Inertia(payload, np.zeros(3), np.zeros((3, 3))), tool.placement)
        trajectory, data = cnp.plan(start, end, payload=payload, timeout=30), model.createData()
        states = np.pad(trajectory.sample()[1:], ((0, 0), (0, 0), (0, 2)))
        states[0, :, 7:] = 0.04
        torques = [pin.rnea(model, data, *state)[:7].copy() for state in states.transpose(1, 0, 2).copy()]
        assert (np.abs(torques) <= model.effortLimit[:7]).all()
        durations.append(trajectory.duration)
    assert durations[-1] > durations[0]


def test_a_payload_that_cannot_be_held_names_the_joint(ready, goal):
    with pytest.raises(cnp.InvalidStart, match=r"payload of 30 kg: panda_joint\d"):
        cnp.plan(ready, goal, payload=30)
    with pytest.raises(cnp.UnreachableGoal, match=r"payload of 7 kg: panda_joint\d"):
        cnp.plan(ready, cnp.JointGoal([0, 1.4, 0, -0.4, 0, 3.3, 0]), payload=7)


def test_a_folded_arm_keeps_clear_of_the_controllers_shapes(ready, pose_at, least_gap):
    robot, rng = cnp.load_robot(), np.random.default_rng(0)
    model = checker.panda().model
    data, capsules = model.createData(), []
    for shell in robot.shells:
        axis = shell.ends[1] - shell.ends[0]
        turn = pin.Quaternion.FromTwoVectors(np.array([0.0, 0.0, 1.0]), axis).matrix()
        capsules.append((coal.Capsule(shell.radius, np.linalg.norm(axis)), pin.SE3(turn, shell.ends.mean(axis=0))))

    def shell_gap(q):
        pin.framesForwardKinematics(model, data, np.append(q, robot.fingers))
        placed = [
            (capsule, (data.oMf[model.getFrameId(shell.link)] * pose).homogeneous)
            for shell, (capsule, pose) in zip(robot.shells, capsules, strict=True)
        ]
        return min(distance(*placed[a], *placed[b]) for a, b in robot.shell_pairs)

    folded = rng.uniform([-1, -0.8, -1, -3.05, -2, 0.3, -2], [1, 0.6, 1, -2.6, 2, 2, 2], (150, 7))
    gaps = np.array([shell_gap(q) for q in folded])
    close = folded[(gaps > 0.001) & (gaps < 0.03)][:6]
    overlapping = next(q for q in folded[gaps < -0.002] if least_gap(q, cnp.Scene()) > 0.005)
    with pytest.raises(cnp.GoalInCollision, match="controller's capsule"):
        cnp.plan(ready, cnp.JointGoal(overlapping))
    leaving = cnp.plan(overlapping, cnp.JointGoal(ready), timeout=30)
    assert min(map(shell_gap, leaving.sample(0.02).q)) > shell_gap(overlapping) - 2e-4
    assert len(close) == 6
    for start, end in close.reshape(3, 2, 7):
        assert min(map(shell_gap, cnp.plan(start, cnp.JointGoal(end), timeout=30).sample(0.01).q)) > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tool": "panda_hnad"}, "valid tools: .*panda_hand"),
        ({"tool": (0, 0, 0.1)}, "tool must be a Pose"),
        ({"holding": "cube"}, "holding must be a shape"),
        ({"holding": cnp.PointCloud([]), "payload": 0}, "must have something in it"),
        ({"holding": cnp.Box((40, 40, 40)), "payload": 0}, "Is it in mm"),
        ({"holding": cnp.Sphere(0.02)}, "holding needs payload"),
        *(({"payload": value}, "payload must be") for value in (-1.0, np.nan, "1")),
        *(({line: value}, f"{line} must be") for line in ("approach", "retreat") for value in (-0.1, np.nan, None)),
        ({"approach": 50}, "approach.*millimetres"),
        ({"max_tilt": 15}, "max_tilt.*degrees"),
        *(({"max_tilt": value}, "max_tilt must be") for value in (0, -0.1, np.nan, "0.1")),
        ({"qd0": [0.1] * 6}, "qd0 must be 7 joint velocities"),
        ({"qd0": [np.nan] * 7}, "qd0 must be"),
        ({"qd0": [3] * 7}, r"panda_joint1 in qd0.*2\.175"),
        ({"qd0": [0.5] * 7, "speed": 0.1}, r"panda_joint1 in qd0.*0\.2175"),
        ({"qd0": [0.1] * 7, "retreat": 0.1}, "retreat begins at rest"),
        ({"goal_pose": []}, "list of goals must have from 1"),
        ({"goal_pose": [cnp.Pose()] * 4097}, "list of goals must have from 1 to 4096"),
        ({"goal_pose": [cnp.Pose(), None]}, r"goal_pose\[1\]"),
        ({"goal_pose": cnp.PositionGoal((0.5, np.nan, 0))}, r"PositionGoal\.position"),
        ({"goal_pose": cnp.PositionGoal((500, 0, 300))}, "millimetres"),
    ],
)
def test_bad_options_are_explained(ready, goal, options, message):
    with pytest.raises(ValueError, match=message):
        cnp.plan(ready, **{"goal_pose": goal} | options)


def test_a_joint_goal_outside_the_limits_does_not_spoil_a_list(ready, goal):
    beyond = cnp.JointGoal(ready + 3)
    assert cnp.plan(ready, [beyond, goal]).goal_index == 1
    with pytest.raises(cnp.UnreachableGoal, match="each of the 2 joint goals is outside"):
        cnp.plan(ready, [beyond, beyond])
