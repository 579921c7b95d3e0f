"""Robot folders and a scene as earlier releases wrote them. They must keep their meaning: never write them again."""

from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest

import cnp_planner as cnp

FROZEN = Path(__file__).with_name("format_1")


def test_the_robot():
    robot = cnp.load_robot(FROZEN / "toy")
    assert (robot.name, robot.tool, robot.joint_names) == ("toy", "tcp", ("shoulder", "elbow"))
    assert (robot.finger_names, robot.fingers) == (("left_slide", "right_slide"), (0.02, 0.02))
    limits = [[-2, -2], [2, 2], [1.5, 1.5], [5, 6], [50, 60], [30, 30]]
    assert [limit.tolist() for limit in vars(robot.limits).values()] == limits
    assert [body.name for body in robot.bodies] == ["base", "upper", "lower", "left", "right"]
    assert (len(robot.pairs), robot.shell_pairs, [shell.radius for shell in robot.shells]) == (9, ((0, 1),), [0.06] * 2)
    assert sum(inertia.mass for inertia in robot.model.inertias) == 2
    np.testing.assert_allclose(robot.tool_pose([np.pi / 2, np.pi / 2])[:3, 3], [0, 0.2, 0.1], atol=1e-12)


@pytest.mark.filterwarnings("ignore::cnp_planner.world.importing.report.AssumptionWarning")
def test_a_head_stays_fixed_a_linkage_swept_and_a_cylinder_a_prism():
    robot = cnp.load_robot(FROZEN / "balanced")
    assert (robot.tools, robot.joint_names) == (("lower",), ("shoulder", "elbow"))
    assert robot.finger_names == robot.linkage_names == robot.mimics == ()
    assert robot.pairs == ((0, 3), (0, 4), (1, 2), (1, 3), (1, 4), (3, 4))
    corners = {body.name: [len(hull) for hull in body.hulls] for body in robot.bodies}
    assert corners == {"base": [8], "head": [8], "upper": [64], "rod": [32], "lower": [8]}
    assert not any(body.rounds for body in robot.bodies)
    data = robot.model.createData()
    pin.framesForwardKinematics(robot.model, data, robot.configuration([0, 1]))
    head, rod = (data.oMf[robot.model.getBodyId(link)].homogeneous for link in ("head", "rod"))
    np.testing.assert_allclose(head, cnp.Pose((0, 0, 0.5), rpy=(0, 0, 1.5)).matrix, atol=1e-12)
    np.testing.assert_allclose(rod, cnp.Pose((0.1, 0, 0.25)).matrix, atol=1e-12)
    assert robot.bodies[3].hulls[0][:, 1].max() > 0.12 * np.sin(0.35) + 0.02 * np.cos(0.35)


def test_the_scene():
    shelf, ball, can, rod, wedge, cloud = scene = cnp.Scene.load(FROZEN / "scene.json")
    assert scene.names == ("étagère", "sphere 1", "cylinder 2", "capsule 3", "wedge", "pointcloud 5")
    assert scene.allowed == (("wedge", "left"),)
    assert (shelf.size, ball.radius, can.height, rod.height, cloud.radius) == ((0.1, 0.2, 0.3), 0.05, 0.2, 0.4, 0.01)
    np.testing.assert_allclose(shelf.pose.matrix, cnp.Pose((0, 0.35, 0.2), rpy=(0, 0, 0.3)).matrix, atol=1e-15)
    assert np.linalg.det(wedge.vertices[wedge.faces]).sum() == pytest.approx(0.2**3)
    assert cloud.points.tolist() == [[0, 0, 1], [0, 0.1, 1]]


def test_they_plan_together():
    options = {"robot": FROZEN / "toy", "scene": cnp.Scene.load(FROZEN / "scene.json")}
    assert cnp.plan([0, 0.5], cnp.JointGoal([-1, 0]), **options).sample(0.01).q[-1] == pytest.approx([-1, 0])
    with pytest.raises(cnp.GoalInCollision, match="étagère"):
        cnp.plan([0, 0.5], cnp.JointGoal([np.pi / 2, 0]), **options)
