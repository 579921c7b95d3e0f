"""Questions about one configuration, against pinocchio and coal."""

import checker
import franka
import numpy as np
import pytest
import trimesh
from generated import obstacles_of

import cnp_planner as cnp


def anywhere(count):
    return np.random.default_rng(0).uniform(franka.LOWER, franka.UPPER, (count, 7))


def test_forward_kinematics(pose_at):
    for q in anywhere(10):
        np.testing.assert_allclose(cnp.forward_kinematics(q).matrix, pose_at(q).homogeneous, atol=1e-9)


def test_inverse_kinematics_is_free_and_near(ready, goal, pose_at, least_gap):
    elbow = pose_at(cnp.inverse_kinematics(goal, near=ready), "panda_link4").translation
    scene = cnp.Scene([cnp.Sphere(0.03, pose=cnp.Pose(elbow))])
    q = cnp.inverse_kinematics(goal, near=ready, scene=scene, clearance=0.01)
    np.testing.assert_allclose(pose_at(q).homogeneous, goal.matrix, atol=1e-4)
    assert least_gap(q, scene) >= 0.01 and ((q >= franka.LOWER) & (q <= franka.UPPER)).all()
    np.testing.assert_allclose(cnp.inverse_kinematics(goal, near=q), q, atol=1e-3)
    with pytest.raises(cnp.UnreachableGoal):
        cnp.inverse_kinematics(cnp.Pose((2, 0, 0)))


@pytest.mark.parametrize("kind", ["primitives", "mesh", "cloud"])
def test_the_nearest_pair(kind):
    box, obstacle = cnp.Box((0.3, 0.5, 0.4), pose=cnp.Pose((0.3, 0, 0.5), rpy=(0.3, 0.2, 0.1)), name="it"), 0
    shapes = soup = [box]
    if kind == "mesh":
        mesh = trimesh.creation.box(box.size).subdivide().subdivide()
        soup = [cnp.Mesh.from_triangles(mesh.vertices, mesh.faces, pose=box.pose, name="it")]
    elif kind == "cloud":
        points = np.random.default_rng(1).normal((0.2, 0, 0.5), (0.06, 0.06, 0.002), (40, 3))
        shapes = [cnp.Sphere(0.01, pose=cnp.Pose(point), name="it") for point in points]
        soup = [cnp.PointCloud(points, 0.01, name="it")]
    for q in anywhere(40):
        gaps = checker.panda().gaps(obstacles_of(cnp.Scene(shapes)), np.append(q, (0.04, 0.04))[None], 9)
        found, least = cnp.nearest(q, cnp.Scene(soup)), min(gaps).metres
        named = min(gap.metres for gap in gaps if {gap.link, gap.other} == {found.body, found.other})
        np.testing.assert_allclose(np.maximum([found.distance, named], 0), max(least, 0), atol=5e-5)
        obstacle += found.other == "it" and least > 0
    assert obstacle


def test_the_nearest_pair_counts_what_is_held_and_the_depth(ready):
    ball = cnp.Scene([cnp.Sphere(0.05, pose=cnp.forward_kinematics(ready) @ cnp.Pose((0, 0, 0.2)), name="ball")])
    for reach, distance in [(0.125, 0.005), (0.14, -0.01)]:
        found = cnp.nearest(ready, ball, holding=cnp.Sphere(0.02, pose=cnp.Pose((0, 0, reach)), name="egg"))
        assert found == ("egg", "ball", pytest.approx(distance, abs=2e-5))


def test_without_robot_drops_just_the_points_within_the_margin(ready):
    points = np.random.default_rng(0).normal(cnp.forward_kinematics(ready).position, 0.07, (100, 3))
    dots = cnp.Scene([cnp.Sphere(0.0, pose=cnp.Pose(point), name=str(row)) for row, point in enumerate(points)])
    gaps = checker.panda().gaps(obstacles_of(dots), np.append(ready, (0.01, 0.01))[None], 0.03)
    own = {int(gap.other) for gap in gaps if gap.other.isdigit()}
    assert 10 < len(own) < 90
    np.testing.assert_array_equal(cnp.without_robot(points, [*ready, 0.01], margin=0.03), np.delete(points, [*own], 0))
    assert cnp.without_robot(points, ready, holding=cnp.Sphere(0.5)).shape == (0, 3)


@pytest.mark.parametrize(
    ("ask", "name"),
    [
        (lambda q: cnp.forward_kinematics(q[:6]), "q"),
        (lambda q: cnp.inverse_kinematics(cnp.Pose(), clearance=2), "clearance"),
        (lambda q: cnp.inverse_kinematics(cnp.Pose(), seed=-1), "seed"),
        (lambda q: cnp.nearest(q, [cnp.Sphere(1)]), "scene"),
        (lambda q: cnp.without_robot(np.zeros((3, 4)), q), "points"),
        (lambda q: cnp.without_robot(np.zeros((4, 3)), q, margin=-1), "margin"),
    ],
)
def test_bad_arguments_are_named(ready, ask, name):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        ask(ready)
