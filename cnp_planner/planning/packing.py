"""A robot, with its fingers set and what it holds, as the record that the kernels read."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from cnp_planner.kernels import records
from cnp_planner.kernels.bodies import mount_bodies
from cnp_planner.kernels.lanes import WIDTH
from cnp_planner.planning.folds import FULL_POSE, Axis, find_folds
from cnp_planner.planning.hand import Held, chain_of_spheres, held_body
from cnp_planner.planning.ranges import MAX_POSITION, RATE_SHARE, arm_mimics, free_joints, planned_range
from cnp_planner.world.pose import Pose, unchecked_pose
from cnp_planner.world.robot import Body, Robot, frame_ids
from cnp_planner.world.shapes import Shape

EFFORT_SHARE = 0.95  # Of the limits on torque and its rate, which are checked at samples of a curve and not between.
MAX_JERK = 500.0
MAX_REACH = 8.0  # Metres, beyond which float32 would use up the proof's allowance.
_STRICTLY = 1 - 1e-6  # Rounding in a sampled motion must not reach a limit either.


class Load(NamedTuple):
    """What is on the end of the arm. `holding` is posed in the tool frame, which `offset` moves."""

    holding: Shape | None = None
    payload: float = 0.0
    offset: Pose | None = None


EMPTY_HANDED = Load()


class _Template(NamedTuple):
    record: np.ndarray  # With each body in its link's frame.
    inverses: np.ndarray  # Of each frame's pose at q = 0.
    links: list[int]  # The pinocchio frame of each body.


@lru_cache(maxsize=8)
def packed(robot: Robot, fingers: tuple[float, ...], load: Load = EMPTY_HANDED) -> np.ndarray:
    """An array of one `ROBOT`."""
    held = held_body(load.holding) if load.holding else None
    unloaded, hand = _with_fingers(robot, fingers, (len(_padded(held.hull)), len(held.spheres)) if held else None)
    if load == EMPTY_HANDED:
        return unloaded
    record = (result := copy_of(unloaded))[0]
    tool = unchecked_pose(tuple(record["tool"].tolist()))
    pose = tool = tool @ load.offset if load.offset else tool
    record["tool"], payload = tool.flat, pin.Inertia(load.payload, np.zeros(3), np.zeros((3, 3)))
    if held and load.holding:
        pose, payload = tool @ load.holding.pose, pin.Inertia.FromBox(load.payload, *(2 * held.half).tolist())
        payload.lever = held.centre
        _set_held(record, held)
    mount_bodies(result, record["held"], np.array([pose.flat] if held else np.empty((0, 12))))
    _check_reach(record, "what the hand holds" if held else "the tool")
    _set_mass(record, len(robot.joint_names) - 1, hand + pin.SE3(pose.matrix).act(payload))
    return result


def copy_of(records: np.ndarray) -> np.ndarray:
    """As bytes, which is many times quicker than field by field."""
    return records.view(np.uint8).copy().view(records.dtype)


@lru_cache(maxsize=16)
def _with_fingers(
    robot: Robot, fingers: tuple[float, ...], held_size: tuple[int, int] | None
) -> tuple[np.ndarray, pin.Inertia]:
    """The record with nothing held yet, and the inertia that its last frame carries."""
    template, data, arm = _template(robot, held_size), robot.model.createData(), len(robot.joint_names)
    record = (result := copy_of(template.record))[0]
    pin.framesForwardKinematics(robot.model, data, np.append(np.zeros(arm), fingers))
    links = np.array([data.oMf[link].homogeneous for link in template.links])
    poses = template.inverses[record["frame"][: len(links)]] @ links
    mount_bodies(result, 0, poses[:, :3].transpose(0, 2, 1).reshape(-1, 12))
    _check_reach(record, f"robot {robot.name!r}")
    carried = [pin.Inertia.Zero()] * (arm + 1)
    for joint in range(1, robot.model.njoints):
        frame = _carrier(robot, joint)
        pose = pin.SE3(template.inverses[frame]) * data.oMi[joint]
        carried[frame] = carried[frame] + pose.act(robot.model.inertias[joint])
    for joint, inertia in enumerate(carried[1:]):
        _set_mass(record, joint, inertia)
    return result, carried[-1]


def body_names(robot: Robot, holding: Shape | None) -> list[str]:
    """In the record's order."""
    held = [holding.name or "the held object"] if holding else []
    shells = [f"the controller's shape around {shell.link}" for shell in robot.shells]
    return [*(body.name for body in robot.bodies), *held, *shells]


@lru_cache(maxsize=32)
def _template(robot: Robot, held_size: tuple[int, int] | None) -> _Template:
    """`held_size` is the vertices and spheres to leave room for."""
    result, data, q = np.zeros(1, records.ROBOT), robot.model.createData(), np.zeros(robot.model.nq)
    record, ids, bodies = result[0], frame_ids(robot.model), list(robot.bodies)
    record["held"] = len(bodies) if held_size else -1
    if held_size:
        bodies.append(Body(robot.tool, (np.zeros((held_size[0], 3)),), np.zeros((held_size[1], 4)), 0.0))
    record["first_shell"] = first_shell = len(bodies)
    bodies += [Body(shell.link, (shell.ends,), *chain_of_spheres(shell.ends, shell.radius)) for shell in robot.shells]
    _check_size(robot, bodies)
    pin.framesForwardKinematics(robot.model, data, q)
    chain = _set_chain(record, robot, data, q)
    _set_folds(record, robot, chain, data.oMf[ids[robot.own_tools[0]]].translation)
    inverses = np.array([frame.inverse().homogeneous for frame in chain])
    record["tool"] = _flat(inverses[-1] @ data.oMf[ids[robot.tool]].homogeneous)
    record["tip"] = (inverses[-1] @ data.oMf[ids[robot.own_tools[0]]].homogeneous)[:3, 3]
    links = [ids[body.name] for body in bodies]
    record["frame"][: len(links)] = frames = [_carrier(robot, robot.model.frames[link].parentJoint) for link in links]
    record["pad"][first_shell : len(bodies)] = [shell.radius for shell in robot.shells]
    pairs = [*robot.pairs, *((first_shell + a, first_shell + b) for a, b in robot.shell_pairs)]
    if held_size:
        pairs += [(body, first_shell - 1) for body in range(first_shell) if frames[body] < frames[first_shell - 1]]
    record["pairs"] = len(pairs)
    record["pair"][: len(pairs)] = np.reshape([sorted(pair, key=frames.__getitem__) for pair in pairs], (-1, 2))
    for a, b, metres in robot.snug_pairs:
        record["excuse"][a, b] = record["excuse"][b, a] = metres
    _set_limits(record, robot)
    _set_bodies(record, bodies)
    return _Template(result, inverses, links)


def _check_size(robot: Robot, bodies: list[Body]) -> None:
    hulls = [hull for body in bodies for hull in body.hulls]
    for what, count, limit in (
        ("joints", len(robot.joint_names), records.JOINTS),
        ("bodies", len(bodies), records.BODIES),
        ("hulls", len(hulls), records.HULLS),
        ("hull vertices", sum(len(_padded(hull)) for hull in hulls), records.VERTICES),
        ("spheres", sum(len(body.spheres) for body in bodies), records.SPHERES),
    ):
        if count > limit:
            raise ValueError(f"robot {robot.name!r} has {count} {what}, and the planner takes at most {limit}")


def _check_reach(record: np.void, what: str) -> None:
    if (reach := max(record["reach"].max(), record["tool_reach"].max())) > MAX_REACH:
        raise ValueError(f"{what} reaches {reach:.3g} m, and the planner takes at most {MAX_REACH:g}. Is it in mm?")


def _flat(pose: np.ndarray) -> np.ndarray:
    return pose[:3].T.ravel()


def _padded(hull: np.ndarray) -> np.ndarray:
    return hull.take(np.arange(len(hull) + -len(hull) % WIDTH), axis=0, mode="wrap")


def _carrier(robot: Robot, joint: int) -> int:
    """The nearest arm joint at or above a joint."""
    while joint > len(robot.joint_names):
        joint = robot.model.parents[joint]
    return joint


def _set_chain(record: np.void, robot: Robot, data: pin.Data, q: np.ndarray) -> list[pin.SE3]:
    """Turn each joint's frame so that its axis is z. Returns those frames, after the base's, at configuration q."""
    frames = [pin.SE3(robot.root.matrix)]
    record["joints"] = len(robot.joint_names)
    record["root"] = robot.root.flat
    record["gravity"] = robot.model.gravity.linear
    for joint in range(len(robot.joint_names)):
        if robot.model.parents[joint + 1] != joint:
            raise ValueError(f"robot {robot.name!r} is not a serial arm: it branches before {robot.joint_names[joint]}")
        linear, angular = pin.computeJointJacobian(robot.model, data, q, joint + 1).reshape(2, 3, -1)[..., joint]
        record["slides"][joint] = not angular.any()
        turn = pin.Quaternion.FromTwoVectors(np.array([0.0, 0.0, 1.0]), linear + angular).matrix()
        frames.append(data.oMi[joint + 1] * pin.SE3(turn, np.zeros(3)))
        record["origin"][joint] = _flat(frames[-2].actInv(frames[-1]).homogeneous)
    return frames


def _set_folds(record: np.void, robot: Robot, frames: list[pin.SE3], tool: np.ndarray) -> None:
    mimics = {joint for joint, *_ in arm_mimics(robot)}
    turning = [joint for joint in range(record["joints"]) if not record["slides"][joint] and joint not in mimics]
    folds = find_folds([Axis(joint, frames[joint + 1]) for joint in turning], tool)
    record["folds"] = len(folds)
    record["fold"][: len(folds)] = folds
    record["redundant"] = free_joints(robot) > FULL_POSE


def _set_limits(record: np.void, robot: Robot) -> None:
    limits, arm = robot.limits, slice(len(robot.joint_names))
    record["lower"][arm], record["upper"][arm] = lower, upper = planned_range(robot)
    record["winds"][arm] = (upper - lower > 2 * np.pi) & ~record["slides"][arm].astype(bool)
    record["velocity"][arm] = limits.velocity * RATE_SHARE * _STRICTLY
    record["acceleration"][arm] = limits.acceleration * RATE_SHARE * _STRICTLY
    record["jerk"][arm] = np.minimum(limits.jerk, MAX_JERK) * _STRICTLY
    record["effort"][arm] = np.minimum(limits.effort * EFFORT_SHARE, 1e30)
    record["torque_rate"][arm] = np.minimum(np.inf if robot.torque_rate is None else robot.torque_rate, 1e30)
    record["torque_rate"][arm] *= EFFORT_SHARE
    record["farthest"][arm] = np.where(record["slides"][arm], np.maximum(abs(lower), abs(upper)), MAX_POSITION) + 1e-3
    record["mimics"] = len(arm_mimics(robot))
    for index, (joint, driver, multiplier, offset) in enumerate(arm_mimics(robot)):
        record["mimic"][index], record["winds"][[joint, driver]] = (joint, driver, multiplier, offset), False
        for rate in ("velocity", "acceleration", "jerk"):
            record[rate][driver] = min(record[rate][driver], record[rate][joint] / max(abs(multiplier), 1e-9))
    if ramps := robot.ramps:
        rates, offsets = 2 * ramps.deceleration * RATE_SHARE**2 * _STRICTLY, ramps.offset * RATE_SHARE
        record["ramps"], record["ramp"][arm] = (
            arm.stop,
            list(zip(ramps.lower, ramps.upper, rates, offsets, strict=True)),
        )
    record["step"] = np.clip(np.median(record["acceleration"][arm] / record["jerk"][arm]), 0.02, 0.1)


def _set_mass(record: np.void, joint: int, inertia: pin.Inertia) -> None:
    record["mass"][joint], record["mass_centre"][joint] = inertia.mass, inertia.lever
    record["inertia"][joint, :9] = inertia.inertia.ravel()


def _set_bodies(record: np.void, bodies: list[Body]) -> None:
    hulls, spheres = [], []
    for index, body in enumerate(bodies):
        own, centres, radii = [_padded(hull) for hull in body.hulls], body.spheres[:, :3], body.spheres[:, 3:]
        middle = ((centres - radii).min(axis=0) + (centres + radii).max(axis=0)) / 2
        record["bound"][index] = *middle, np.linalg.norm(np.vstack(own) - middle, axis=1).max() + record["pad"][index]
        record["overshoot"][index], record["filled"][index] = body.overshoot, body.filled
        hulls += own
        spheres += list(body.spheres)
        record["first_hull"][index + 1], record["first_sphere"][index + 1] = len(hulls), len(spheres)
    vertices = np.vstack(hulls)
    record["first_vertex"][1 : len(hulls) + 1] = np.cumsum([len(hull) for hull in hulls])
    record["vertex"][:, : len(vertices)], record["sphere"][: len(spheres)] = vertices.T, spheres
    record["bodies"] = len(bodies)


def _set_held(record: np.void, held: Held) -> None:
    body, hull = record["held"], _padded(held.hull)
    vertex, sphere = record["first_vertex"][record["first_hull"][body]], record["first_sphere"][body]
    record["vertex"][:, vertex : vertex + len(hull)] = hull.T
    record["sphere"][sphere : sphere + len(held.spheres)] = held.spheres
    record["bound"][body] = *held.centre, np.linalg.norm(hull - held.centre, axis=1).max() + held.pad
    record["pad"][body], record["overshoot"][body] = held.pad, held.overshoot
