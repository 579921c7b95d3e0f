"""Sine, forward kinematics, the Jacobian and inverse kinematics, against numpy and pinocchio."""

import numpy as np
import pinocchio as pin
import pytest

from cnp_planner.kernels.ik.solver import Solver, hold_tools, ik_step
from cnp_planner.kernels.kinematics.forward import Poses, forward, frame_jacobian, sine_cosine, tool_frame
from cnp_planner.kernels.robot import Robots
from cnp_planner.kernels.simd.arguments import FloatMatrices, FloatMatrix, Matrix, Vector
from cnp_planner.kernels.simd.compile import kernel
from cnp_planner.kernels.simd.lanes import WIDTH
from cnp_planner.kernels.simd.memory import load, local, store
from cnp_planner.kernels.simd.vectors import store_frame, store_vec


@kernel
def sines_and_cosines(angles: FloatMatrix, sines: FloatMatrix, cosines: FloatMatrix):
    for row in range(len(angles)):
        sine, cosine = sine_cosine(load(angles, row))
        store(sines, row, sine)
        store(cosines, row, cosine)


@kernel
def tool_and_jacobian(robots: Robots, q: FloatMatrix, tool: int, pose: FloatMatrix, columns: FloatMatrices):
    robot, poses = robots[0], local(Poses)
    for joint in range(robot.joints):
        store(poses.q, joint, load(q, joint))
    forward(robot, poses)
    frame = tool_frame(robot, poses, tool)
    store_frame(pose, frame)
    for joint in range(len(columns)):
        linear, angular = frame_jacobian(robot, poses, joint, robot.tool[tool].frame, frame.origin)
        store_vec(columns[joint], 0, linear)
        store_vec(columns[joint], 3, angular)


@kernel
def solve(robots: Robots, targets: Matrix, start: Vector, q: FloatMatrix):
    robot, solver, arrived = robots[0], local(Solver), 0
    for joint in range(robot.joints):
        store(solver.poses.q, joint, load(q, joint))
    hold_tools(robot, (1 << robot.tools) - 1, solver)
    for tool in range(robot.tools):
        for row in range(12):
            store(solver.target[tool].frame, row, targets[tool, row])
    for _ in range(30):
        arrived = ik_step(robot, solver, start, False)
    for joint in range(robot.joints):
        store(q, joint, load(solver.poses.q, joint))
    return arrived


def flat(pose):
    return pose.homogeneous[:3].T.ravel()


@pytest.mark.parametrize(("span", "error"), [(2 * np.pi, 1e-6), (8 * np.pi, 3e-6)])
def test_sine_and_cosine(span, error):
    angles = np.linspace(-span, span, 4096 * WIDTH, dtype=np.float32).reshape(-1, WIDTH)
    sines, cosines = np.empty_like(angles), np.empty_like(angles)
    sines_and_cosines(angles, sines, cosines)
    assert np.abs(sines - np.sin(angles.astype(float))).max() < error
    assert np.abs(cosines - np.cos(angles.astype(float))).max() < error


def test_tool_pose_and_jacobian_match_pinocchio(rig, rng):
    model, data, coupling = rig.arm.model, rig.arm.model.createData(), rig.coupling()
    pose, columns = np.empty((12, WIDTH), np.float32), np.empty((len(rig.robot.joint_names), 6, WIDTH), np.float32)
    for index, tool in list(enumerate(rig.robot.tools)) * 20:
        path = rig.anywhere(rng, WIDTH)
        tool_and_jacobian(rig.record, rig.for_kernels(path, np.float32), index, pose, columns)
        for lane, q in enumerate(rig.whole(path)):
            expected = pin.computeFrameJacobian(model, data, q, model.getFrameId(tool), pin.LOCAL_WORLD_ALIGNED)
            np.testing.assert_allclose(columns[..., lane].T, expected @ coupling, atol=5e-6)
            np.testing.assert_allclose(pose[:, lane], flat(rig.arm.pose(tool, q)), atol=5e-6)


def test_lanes_that_arrive_are_at_the_targets_and_within_the_limits(rig, rng):
    limits, solved = rig.robot.limits, 0
    for goal in rig.whole(rig.anywhere(rng, 100)):
        targets = {tool: rig.arm.pose(tool, goal) for tool in rig.robot.tools}
        q = rig.for_kernels(rig.anywhere(rng, WIDTH), np.float32)
        arrived = solve(rig.record, np.array(list(map(flat, targets.values()))), np.zeros(len(q)), q)
        solved += arrived > 0
        path = q[: len(limits.lower)].T
        assert ((limits.lower - 1e-6 <= path) & (path <= limits.upper + 1e-6)).all()
        np.testing.assert_allclose(q, rig.for_kernels(rig.coupled(path)), atol=1e-6)
        for solution in rig.whole(path[[lane for lane in range(WIDTH) if arrived >> lane & 1]]):
            for tool, target in targets.items():
                error = target.actInv(rig.arm.pose(tool, solution))
                assert np.linalg.norm(error.translation) < 3e-5
                assert np.linalg.norm(pin.log3(error.rotation)) < 1e-4
    assert solved >= 90
