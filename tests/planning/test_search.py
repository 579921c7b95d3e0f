import math

import checker
import numpy as np
import pytest
from generated import obstacles_of

import cnp_planner as cnp
from cnp_planner.planning import motions
from cnp_planner.planning.problem import Problem
from cnp_planner.planning.request import checked_request
from cnp_planner.planning.routes import find_routes
from cnp_planner.world.importer import import_robot


def test_a_route_that_cannot_be_smoothed_is_run_with_stops(checked_plan, detour, monkeypatch):
    monkeypatch.setattr(motions, "smoothed", lambda route: None)
    samples = checked_plan(**detour, proposals=0).sample()
    assert np.abs(samples.qd[100:-100]).max(axis=1).min() < 1e-3


def test_corners_are_within_the_exact_limits(detour):
    robot, on_limit = cnp.load_robot(), 0
    detour["q0"][[2, 4]] = detour["goal_pose"].q[[2, 4]] = robot.limits.upper[2], robot.limits.lower[4]
    wall = cnp.Scene([cnp.Sphere(0.1, pose=robot.tool_pose((detour["q0"] + detour["goal_pose"].q) / 2))])
    problem = Problem(checked_request(detour["q0"], detour["goal_pose"], wall, robot), robot)
    for route in find_routes(problem, 30, math.inf):
        assert (route.corners >= robot.limits.lower).all() and (route.corners <= robot.limits.upper).all()
        on_limit += np.isclose(route.corners[1:-1], robot.limits.upper, atol=1e-6).any()
        path = np.vstack([np.linspace(*leg, 50) for leg in zip(route.corners, route.corners[1:], strict=False)])
        fingers = np.full((len(path), 2), 0.04)
        assert min(checker.panda().gaps(obstacles_of(wall), np.hstack([path, fingers]), 9)).metres >= 0.002
    assert on_limit


def test_a_movable_part_on_the_base_does_not_hide_the_obstacles(tmp_path):
    parts = [
        f'<link name="{link}"><collision><origin xyz="{centre}"/><geometry><box size="{size}"/></geometry></collision>'
        f'</link><joint name="{joint}" type="revolute"><parent link="base"/><child link="{link}"/>'
        f'<origin xyz="{origin}"/><axis xyz="0 0 1"/><limit lower="-3" upper="3" velocity="1" effort="9"/></joint>'
        for joint, origin, link, size, centre in [
            ("a_turn", "0 0 0.3", "arm", "0.5 0.02 0.02", "0.25 0 0"),
            ("z_pan", "-1 0 0", "camera", "0.05 0.05 0.05", "0 0 0"),
        ]
    ]
    urdf, srdf = tmp_path / "a.urdf", tmp_path / "a.srdf"
    urdf.write_text(f'<robot name="a"><link name="base"/>{"".join(parts)}</robot>')
    srdf.write_text('<robot name="a"/>')
    robot = import_robot(
        urdf, tmp_path / "a", srdf=srdf, tool="arm", home=[0], acceleration=[5], jerk=[99], fingers=[0]
    )
    scene = cnp.Scene([cnp.Box((0.2, 0.2, 0.2), pose=cnp.Pose((0.3, 0, 0.3)))])
    with pytest.raises(cnp.NoPathFound):
        cnp.plan([-1], cnp.JointGoal([1]), robot=robot, scene=scene, timeout=0.05)
