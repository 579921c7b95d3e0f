"""Joint torques, against pinocchio's inverse dynamics."""

import numpy as np
import pinocchio as pin
import pytest

import cnp_planner as cnp
from cnp_planner.kernels.arguments import Robots, Tables
from cnp_planner.kernels.compile import kernel
from cnp_planner.kernels.dynamics import TORQUES, holding_torques, moving_torques
from cnp_planner.kernels.kinematics import CHAIN, forward
from cnp_planner.kernels.lanes import WIDTH
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.planning.packing import Load, packed

OFFSET, GRIP = cnp.Pose((0.02, 0, 0.1), rpy=(0.3, 0, 1)), cnp.Pose((0, 0.05, 0.03), rpy=(0, 0.7, 0))
# Each load, and its inertia in the robot's tool frame.
LOADS = {
    "nothing": (Load(), pin.Inertia.Zero()),
    "a mass": (Load(None, 2.0, OFFSET), pin.Inertia(2.0, np.array(OFFSET.position), np.zeros((3, 3)))),
    "a box": (
        Load(cnp.Box((0.1, 0.2, 0.3), pose=GRIP), 1.5, OFFSET),
        pin.SE3((OFFSET @ GRIP).matrix).act(pin.Inertia.FromBox(1.5, 0.1, 0.2, 0.3)),
    ),
}


@kernel
def find_torques(robots: Robots, states: Tables, parts: Tables):
    robot, chain, torques = robots[0], local(CHAIN), local(TORQUES)
    for joint in range(robot.joints):
        store(chain.q, joint, load(states, (0, joint)))
        store(torques.qd, joint, load(states, (1, joint)))
        store(torques.qdd, joint, load(states, (2, joint)))
    forward(robot, chain)
    holding_torques(robot, chain, torques)
    moving_torques(robot, chain, torques)
    for joint in range(robot.joints):
        store(parts, (0, joint), load(torques.holding, joint))
        store(parts, (1, joint), load(torques.moving, joint))


@pytest.mark.parametrize("name", LOADS)
def test_torques_match_pinocchio(rig, name, rng):
    (carried, inertia), model, joints = LOADS[name], rig.arm.model.copy(), len(rig.robot.joint_names)
    tool = model.frames[model.getFrameId(rig.robot.tool)]
    model.appendBodyToJoint(tool.parentJoint, inertia, tool.placement)
    record, data = packed(rig.robot, rig.robot.fingers, carried), model.createData()
    parts, fingers = np.empty((2, joints, WIDTH), np.float32), (0, model.nq - joints)
    for _ in range(5):
        q, qd, qdd = rig.anywhere(rng, WIDTH), *rng.normal(0, [[[1.5]], [[8.0]]], (2, WIDTH, joints))
        find_torques(record, np.ascontiguousarray([q.T, qd.T, qdd.T], np.float32), parts)
        for lane, whole in enumerate(rig.with_fingers(q)):
            holding = pin.computeGeneralizedGravity(model, data, whole)[:joints].copy()
            total = pin.rnea(model, data, whole, np.pad(qd[lane], fingers), np.pad(qdd[lane], fingers))[:joints]
            np.testing.assert_allclose(parts[..., lane], [holding, total - holding], atol=1e-3)
