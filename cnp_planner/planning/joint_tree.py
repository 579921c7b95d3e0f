"""A robot's joints, as the kernels' `Robot` has them: the planned ones and then the linkages, with their limits."""

from typing import NamedTuple

import numpy as np
import pinocchio as pin

from cnp_planner.planning.folds import FULL_POSE, Axis, find_folds
from cnp_planner.planning.ranges import MAX_POSITION, RATE_SHARE, free_joints, moving_mimics, planned_range
from cnp_planner.world.robot import Robot, frame_ids

EFFORT_SHARE = 0.95  # Of the limits on torque and its rate, which are checked at samples of a curve and not between.
MAX_JERK = 500.0
NO_LIMIT = 1e30  # float32 holds it.
_STRICTLY = 1 - 1e-6  # Rounding in a sampled motion must not reach a limit either.


class JointTree(NamedTuple):
    """How the kernels' frames stand to the joints of the pinocchio model. Frame 0 is the root."""

    joint_ids: list[int]  # pinocchio's, for each of the kernels' joints.
    carriers: list[int]  # For each of pinocchio's joints, the frame that it is fixed to during a plan.
    turns: list[pin.SE3]  # For each of the kernels' joints, from pinocchio's frame to one whose z is its axis.

    def frames(self, robot: Robot, data: pin.Data) -> list[pin.SE3]:
        """Their poses in the world, after pinocchio's forward kinematics."""
        moving = (data.oMi[joint] * turn for joint, turn in zip(self.joint_ids, self.turns, strict=True))
        return [pin.SE3(robot.root.matrix), *moving]


def set_joints(record: np.void, robot: Robot) -> JointTree:
    """All that does not depend on where the fingers are."""
    tree = _set_tree(record, robot)
    _set_limits(record, robot)
    _set_mimics(record, robot)
    _set_folds(record, robot, tree)
    planned = slice(len(robot.joint_names))
    record["step"] = np.clip(np.median(record["acceleration"][planned] / record["jerk"][planned]), 0.02, 0.1)
    return tree


def at_zero(robot: Robot, fingers: tuple[float, ...]) -> pin.Data:
    """Forward kinematics with these fingers, and with all the kernels' joints at zero."""
    data, q = robot.model.createData(), np.zeros(robot.model.nq)
    q[len(robot.joint_names) :][: len(fingers)] = fingers
    pin.framesForwardKinematics(robot.model, data, q)
    return data


def _set_tree(record: np.void, robot: Robot) -> JointTree:
    model, data = robot.model, robot.model.createData()
    joint_ids = [model.getJointId(name) for name in (*robot.joint_names, *robot.linkage_names)]
    carriers = [0] * model.njoints
    for joint in range(1, model.njoints):
        carriers[joint] = joint_ids.index(joint) + 1 if joint in joint_ids else carriers[model.parents[joint]]
    turns = []
    for index, joint in enumerate(joint_ids):
        linear, angular = pin.computeJointJacobian(model, data, np.zeros(model.nq), joint).reshape(2, 3, -1)[
            ..., joint - 1
        ]
        turns.append(pin.SE3(pin.Quaternion.FromTwoVectors(np.eye(3)[2], linear + angular).matrix(), np.zeros(3)))
        parent = record["parent"][index] = carriers[model.parents[joint]]
        record["ancestors"][index + 1] = record["ancestors"][parent] | 1 << index
        record["slides"][index] = not angular.any()
    record["joints"] = len(joint_ids)
    record["is_tree"] = len(set(record["parent"][: len(joint_ids)])) < len(joint_ids)
    record["root"] = robot.root.flat
    record["gravity"] = model.gravity.linear
    return JointTree(joint_ids, carriers, turns)


def _set_limits(record: np.void, robot: Robot) -> None:
    """A linkage has none of its own."""
    limits, planned = robot.limits, slice(len(robot.joint_names))
    for key in ("velocity", "acceleration", "jerk", "effort", "torque_rate"):
        record[key] = NO_LIMIT
    record["lower"][planned], record["upper"][planned] = planned_range(robot)
    record["velocity"][planned] = limits.velocity * RATE_SHARE * _STRICTLY
    record["acceleration"][planned] = limits.acceleration * RATE_SHARE * _STRICTLY
    record["jerk"][planned] = np.minimum(limits.jerk, MAX_JERK) * _STRICTLY
    record["effort"][planned] = np.minimum(limits.effort * EFFORT_SHARE, NO_LIMIT)
    if robot.torque_rate is not None:
        record["torque_rate"][planned] = np.minimum(robot.torque_rate * EFFORT_SHARE, NO_LIMIT)
    turns = record["slides"] == 0
    record["winds"] = turns & (record["upper"] - record["lower"] > 2 * np.pi)
    record["farthest"] = np.where(turns, MAX_POSITION, np.maximum(abs(record["lower"]), abs(record["upper"]))) + 1e-3
    if ramps := robot.ramps:
        record["ramps"] = planned.stop
        record["ramp"]["lower"][planned] = ramps.lower
        record["ramp"]["upper"][planned] = ramps.upper
        record["ramp"]["rate"][planned] = 2 * ramps.deceleration * RATE_SHARE**2 * _STRICTLY
        record["ramp"]["offset"][planned] = ramps.offset * RATE_SHARE


def _set_mimics(record: np.void, robot: Robot) -> None:
    record["mimics"] = len(moving_mimics(robot))
    for index, (joint, driver, multiplier, offset) in enumerate(moving_mimics(robot)):
        record["mimic"][index] = joint, driver, multiplier, offset
        if joint >= len(robot.joint_names):  # A linkage goes wherever its driver can take it.
            record["farthest"][joint] = abs(multiplier) * record["farthest"][driver] + abs(offset) + 1e-3
            record["lower"][joint], record["upper"][joint] = -record["farthest"][joint], record["farthest"][joint]
            for rate in ("velocity", "acceleration", "jerk"):  # So that it neither limits its driver nor runs wild.
                record[rate][joint] = 2 * max(abs(multiplier), 1e-3) * record[rate][driver]
        if joint < len(robot.joint_names) or multiplier % 1 or record["slides"][joint]:
            record["winds"][[joint, driver]] = False
        for rate in ("velocity", "acceleration", "jerk"):
            record[rate][driver] = min(record[rate][driver], record[rate][joint] / max(abs(multiplier), 1e-9))


def _set_folds(record: np.void, robot: Robot, tree: JointTree) -> None:
    """Those of the arm that leads to each tool."""
    data, ids = at_zero(robot, robot.fingers), frame_ids(robot.model)
    frames, mimics = tree.frames(robot, data), {joint for joint, *_ in moving_mimics(robot)}
    turning = [joint for joint in range(record["joints"]) if not record["slides"][joint] and joint not in mimics]
    folds = []
    for tool in robot.own_tools:
        ancestors = record["ancestors"][tree.carriers[robot.model.frames[ids[tool]].parentJoint]]
        axes = [Axis(joint, frames[joint + 1]) for joint in turning if ancestors >> joint & 1]
        folds += find_folds(axes, data.oMf[ids[tool]].translation)
    record["folds"] = len(folds)
    for index, fold in enumerate(folds):
        record["fold"][index] = fold
    record["is_redundant"] = free_joints(robot) > FULL_POSE
