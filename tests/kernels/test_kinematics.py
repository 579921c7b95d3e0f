"""Sine, forward kinematics, the Jacobian and inverse kinematics, against numpy and pinocchio."""

import numpy as np
import pinocchio as pin
import pytest

from cnp_planner.kernels.arguments import Robots, Table, Tables, Vector
from cnp_planner.kernels.compile import kernel
from cnp_planner.kernels.ik import SOLVER, ik_step
from cnp_planner.kernels.kinematics import CHAIN, forward, jacobian, sine_cosine, tool_frame
from cnp_planner.kernels.lanes import WIDTH
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.vectors import store_frame, store_vec


@kernel
def sines_and_cosines(angles: Table, sines: Table, cosines: Table):
    for row in range(len(angles)):
        sine, cosine = sine_cosine(load(angles, row))
        store(sines, row, sine)
        store(cosines, row, cosine)


@kernel
def tool_and_jacobian(robots: Robots, q: Table, pose: Table, columns: Tables):
    robot, chain = robots[0], local(CHAIN)
    for joint in range(robot.joints):
        store(chain.q, joint, load(q, joint))
    forward(robot, chain)
    tool = tool_frame(robot, chain)
    store_frame(pose, tool)
    for joint in range(robot.joints):
        linear, angular = jacobian(robot, chain, joint, tool.origin)
        store_vec(columns[joint], 0, linear)
        store_vec(columns[joint], 3, angular)


@kernel
def solve(robots: Robots, target: Vector, q: Table):
    robot, solver, arrived = robots[0], local(SOLVER), 0
    for joint in range(robot.joints):
        store(solver.chain.q, joint, load(q, joint))
        store(solver.blocked, joint, 0)
    for row in range(12):
        store(solver.target, row, target[row])
        store(solver.cares, row % 3, 1)
    for iteration in range(30):
        arrived = ik_step(robot, solver, target, iteration < 0)
    for joint in range(robot.joints):
        store(q, joint, load(solver.chain.q, joint))
    return arrived


def in_lanes(path):
    return np.ascontiguousarray(path.T, np.float32)


@pytest.mark.parametrize(("span", "error"), [(2 * np.pi, 1e-6), (8 * np.pi, 3e-6)])
def test_sine_and_cosine(span, error):
    angles = np.linspace(-span, span, 4096 * WIDTH, dtype=np.float32).reshape(-1, WIDTH)
    sines, cosines = np.empty_like(angles), np.empty_like(angles)
    sines_and_cosines(angles, sines, cosines)
    assert np.abs(sines - np.sin(angles.astype(float))).max() < error
    assert np.abs(cosines - np.cos(angles.astype(float))).max() < error


def test_tool_pose_and_jacobian_match_pinocchio(rig, rng):
    model, joints = rig.arm.model, len(rig.robot.joint_names)
    data, tool = model.createData(), model.getFrameId(rig.robot.tool)
    pose, columns = np.empty((12, WIDTH), np.float32), np.empty((joints, 6, WIDTH), np.float32)
    for _ in range(20):
        path = rig.anywhere(rng, WIDTH)
        tool_and_jacobian(rig.record, in_lanes(path), pose, columns)
        for lane, q in enumerate(rig.with_fingers(path)):
            expected = pin.computeFrameJacobian(model, data, q, tool, pin.LOCAL_WORLD_ALIGNED)[:, :joints]
            np.testing.assert_allclose(columns[..., lane].T, expected, atol=5e-6)
            expected = rig.arm.pose(rig.robot.tool, q).homogeneous[:3].T.ravel()
            np.testing.assert_allclose(pose[:, lane], expected, atol=5e-6)


def test_lanes_that_arrive_are_at_the_target_and_within_the_limits(rig, rng):
    limits, solved = rig.robot.limits, 0
    for goal in rig.with_fingers(rig.anywhere(rng, 100)):
        target, q = rig.arm.pose(rig.robot.tool, goal), in_lanes(rig.anywhere(rng, WIDTH))
        arrived = solve(rig.record, target.homogeneous[:3].T.ravel(), q)
        solved += arrived > 0
        assert ((limits.lower - 1e-6 <= q.T) & (limits.upper + 1e-6 >= q.T)).all()
        for solution in rig.with_fingers(q.T[[lane for lane in range(WIDTH) if arrived >> lane & 1]]):
            error = target.actInv(rig.arm.pose(rig.robot.tool, solution))
            assert np.linalg.norm(error.translation) < 3e-5
            assert np.linalg.norm(pin.log3(error.rotation)) < 1e-4
    assert solved >= 90
