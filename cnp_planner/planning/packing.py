"""A robot as the record that the kernels read."""

from functools import lru_cache

import numpy as np
import pinocchio as pin

from cnp_planner.kernels import records
from cnp_planner.kernels.bodies import mount_bodies
from cnp_planner.kernels.lanes import WIDTH
from cnp_planner.world.robot import Robot, frame_ids

RATE_SHARE = 0.97  # Of the velocity and acceleration limits: libfranka's rate limiter clips about 2% below them.
MAX_JERK = 500.0
_STRICTLY = 1 - 1e-6  # Rounding in a sampled motion must not reach a limit either.


@lru_cache(maxsize=32)
def packed(robot: Robot, fingers: tuple[float, ...]) -> np.ndarray:
    """An array of one `ROBOT`, with the fingers fixed at these positions."""
    template, carriers, links = _unmounted(robot)
    result, data = template.view(np.uint8).copy().view(records.ROBOT), robot.model.createData()
    pin.framesForwardKinematics(robot.model, data, np.append(np.zeros(len(robot.joint_names)), fingers))
    poses = carriers @ np.array([data.oMf[link].homogeneous for link in links])
    mount_bodies(result, poses[:, :3].transpose(0, 2, 1).reshape(-1, 12))
    return result


@lru_cache(maxsize=32)
def _unmounted(robot: Robot) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """The record with each body in its link's frame, the inverse pose of its carrier at q = 0, and the links."""
    _check_size(robot)
    result, data, q = np.zeros(1, records.ROBOT), robot.model.createData(), np.zeros(robot.model.nq)
    pin.framesForwardKinematics(robot.model, data, q)
    record, ids = result[0], frame_ids(robot.model)
    frames, links = _set_chain(record, robot, data, q), [ids[body.name] for body in robot.bodies]
    record["tool"] = _flat(frames[-1].actInv(data.oMf[ids[robot.tool]]))
    carriers = [_carrier(robot, robot.model.frames[link].parentJoint) for link in links]
    record["frame"][: len(carriers)] = carriers
    _set_limits(record, robot)
    _set_bodies(record, robot)
    return result, np.array([frames[carrier].inverse().homogeneous for carrier in carriers]), links


def _check_size(robot: Robot) -> None:
    hulls = [hull for body in robot.bodies for hull in body.hulls]
    for what, count, limit in (
        ("joints", len(robot.joint_names), records.JOINTS),
        ("bodies", len(robot.bodies), records.BODIES),
        ("hulls", len(hulls), records.HULLS),
        ("hull vertices", sum(len(_padded(hull)) for hull in hulls), records.VERTICES),
        ("spheres", sum(len(body.spheres) for body in robot.bodies), records.SPHERES),
    ):
        if count > limit:
            raise ValueError(f"robot {robot.name!r} has {count} {what}, and the planner takes at most {limit}")


def _flat(pose: pin.SE3) -> np.ndarray:
    return pose.homogeneous[:3].T.ravel()


def _padded(hull: np.ndarray) -> np.ndarray:
    return np.pad(hull, ((0, -len(hull) % WIDTH), (0, 0)), mode="edge")


def _carrier(robot: Robot, joint: int) -> int:
    """The nearest arm joint at or above a joint."""
    while joint > len(robot.joint_names):
        joint = robot.model.parents[joint]
    return joint


def _set_chain(record: np.void, robot: Robot, data: pin.Data, q: np.ndarray) -> list[pin.SE3]:
    """Turn each joint's frame so that its axis is z. Returns those frames, after the base's, at configuration q."""
    frames = [pin.SE3.Identity()]
    record["joints"] = len(robot.joint_names)
    for joint in range(len(robot.joint_names)):
        linear, angular = pin.computeJointJacobian(robot.model, data, q, joint + 1).reshape(2, 3, -1)[..., joint]
        record["slides"][joint] = not angular.any()
        turn = pin.Quaternion.FromTwoVectors(np.array([0.0, 0.0, 1.0]), linear + angular).matrix()
        frames.append(data.oMi[joint + 1] * pin.SE3(turn, np.zeros(3)))
        record["origin"][joint] = _flat(frames[-2].actInv(frames[-1]))
    return frames


def _set_limits(record: np.void, robot: Robot) -> None:
    limits, arm = robot.limits, slice(len(robot.joint_names))
    record["lower"][arm], record["upper"][arm] = limits.lower, limits.upper
    record["velocity"][arm] = limits.velocity * RATE_SHARE * _STRICTLY
    record["acceleration"][arm] = limits.acceleration * RATE_SHARE * _STRICTLY
    record["jerk"][arm] = np.minimum(limits.jerk, MAX_JERK) * _STRICTLY
    record["step"] = np.clip(np.median(record["acceleration"][arm] / record["jerk"][arm]), 0.02, 0.1)


def _set_bodies(record: np.void, robot: Robot) -> None:
    hulls, spheres = [], []
    for index, body in enumerate(robot.bodies):
        own, centres, radii = [_padded(hull) for hull in body.hulls], body.spheres[:, :3], body.spheres[:, 3:]
        middle = ((centres - radii).min(axis=0) + (centres + radii).max(axis=0)) / 2
        record["bound"][index] = *middle, np.linalg.norm(np.vstack(own) - middle, axis=1).max()
        record["overshoot"][index] = body.overshoot
        hulls += own
        spheres += list(body.spheres)
        record["first_hull"][index + 1], record["first_sphere"][index + 1] = len(hulls), len(spheres)
    vertices = np.vstack(hulls)
    record["first_vertex"][1 : len(hulls) + 1] = np.cumsum([len(hull) for hull in hulls])
    record["vertex"][:, : len(vertices)], record["sphere"][: len(spheres)] = vertices.T, spheres
    record["bodies"], record["pairs"] = len(robot.bodies), len(robot.pairs)
    record["pair"][: len(robot.pairs)] = np.reshape([sorted(p, key=record["frame"].item) for p in robot.pairs], (-1, 2))
