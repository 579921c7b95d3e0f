"""Joint torques, against pinocchio's inverse dynamics."""

import numpy as np
import pinocchio as pin
import pytest

import cnp_planner as cnp
from cnp_planner.kernels.kinematics.dynamics import Torques, holding_torques, moving_torques
from cnp_planner.kernels.kinematics.forward import Poses, forward
from cnp_planner.kernels.robot import Robots
from cnp_planner.kernels.simd.arguments import FloatMatrices
from cnp_planner.kernels.simd.compile import kernel
from cnp_planner.kernels.simd.lanes import WIDTH
from cnp_planner.kernels.simd.memory import load, local, store
from cnp_planner.planning.loads import Hands, Load
from cnp_planner.planning.packing import packed

OFFSET, GRIP = cnp.Pose((0.02, 0, 0.1), rpy=(0.3, 0, 1)), cnp.Pose((0, 0.05, 0.03), rpy=(0, 0.7, 0))
# Each load, and its inertia in the frame of the tool that is in use.
LOADS = {
    "nothing": (Load(), pin.Inertia.Zero()),
    "a mass": (Load((), 2.0), pin.Inertia(2.0, np.zeros(3), np.zeros((3, 3)))),
    "a box": (
        Load((cnp.Box((0.1, 0.2, 0.3), pose=GRIP),), 1.5),
        pin.SE3(GRIP.matrix).act(pin.Inertia.FromBox(1.5, 0.1, 0.2, 0.3)),
    ),
}


@kernel
def find_torques(robots: Robots, states: FloatMatrices, parts: FloatMatrices):
    robot, poses, torques = robots[0], local(Poses), local(Torques)
    for joint in range(robot.joints):
        store(poses.q, joint, load(states, (0, joint)))
        store(torques.qd, joint, load(states, (1, joint)))
        store(torques.qdd, joint, load(states, (2, joint)))
    forward(robot, poses)
    holding_torques(robot, poses, torques)
    moving_torques(robot, poses, torques)
    for joint in range(robot.joints):
        store(parts, (0, joint), load(torques.holding, joint))
        store(parts, (1, joint), load(torques.moving, joint))


@pytest.mark.parametrize("name", LOADS)
def test_torques_match_pinocchio(rig, name, rng):
    (carried, inertia), robot, model = LOADS[name], rig.robot, rig.arm.model.copy()
    offset = None if robot.other_tools else OFFSET
    for tool in (model.frames[model.getFrameId(link)] for link in robot.tools):
        model.appendBodyToJoint(
            tool.parentJoint, inertia, tool.placement * pin.SE3(offset.matrix if offset else np.eye(4))
        )
    record = packed(robot, robot.fingers, Hands((carried,) * len(robot.tools), offset)).robots
    data, coupling, joints = model.createData(), rig.coupling(), len(robot.joint_names)
    parts = np.empty((2, record["joints"].item(), WIDTH), np.float32)
    for _ in range(5):
        q = rig.anywhere(rng, WIDTH)
        qd, qdd = (rig.coupled(rng.normal(0, spread, q.shape)) for spread in (1.5, 8.0))
        states = [rig.for_kernels(q), rig.for_kernels(qd, as_rates=True), rig.for_kernels(qdd, as_rates=True)]
        find_torques(record, np.array(states, np.float32), parts)
        assert not parts[:, joints:].any()  # A linkage's torque falls on its driver.
        for lane, whole in enumerate(rig.whole(q)):
            holding = pin.computeGeneralizedGravity(model, data, whole) @ coupling
            total = pin.rnea(model, data, whole, coupling @ qd[lane], coupling @ qdd[lane]) @ coupling
            np.testing.assert_allclose(parts[:, :joints, lane], [holding, total - holding], atol=1e-3)
