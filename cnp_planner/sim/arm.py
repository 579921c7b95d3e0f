"""A robot as a pybullet body.

It is built link by link, because the meshes of a URDF that pybullet loads are 1 mm too large, and stay so.
"""

from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from cnp_planner.sim.client import Client, pybullet
from cnp_planner.sim.solids import BASE, NO_SHAPE, hull_shapes
from cnp_planner.world.robot import Robot, frame_ids


class Arm(NamedTuple):
    """The body's number, and pybullet's indices of its links."""

    body: int
    joints: list[int]  # The arm's, then the fingers'.
    tool: int
    pieces: dict[int, str]  # Each convex piece of the collision model, with the name of its body.
    fixed: set[int]  # The pieces that no joint moves.
    pairs: list[tuple[int, int]]  # The pieces that can collide with each other.


class _Link(NamedTuple):
    parent: int  # A pinocchio joint. Joint 0 is the base.
    placement: pin.SE3
    shapes: tuple[int, int] = (NO_SHAPE, NO_SHAPE)
    kind: int = pybullet.JOINT_FIXED
    axis: tuple[float, ...] = (0.0, 0.0, 1.0)
    inertia: pin.Inertia = pin.Inertia.Zero()


def add_arm(client: Client, robot: Robot) -> Arm:
    model, ids = robot.model, frame_ids(robot.model)
    tool = model.frames[ids[robot.tool]]
    solids = [(model.frames[ids[body.name]], hull) for body in robot.bodies for hull in body.hulls]
    links = [_moving_link(model, joint) for joint in range(1, model.njoints)]
    links.append(_Link(tool.parentJoint, tool.placement))
    links += [_Link(frame.parentJoint, frame.placement, hull_shapes(client, hull)) for frame, hull in solids]
    body, indices = _assemble(client, links)

    frames = {piece: frame for piece, (frame, _) in zip(indices[model.nv + 1 :], solids, strict=True)}
    pieces = {piece: frame.name for piece, frame in frames.items()}
    fixed = {piece for piece, frame in frames.items() if frame.parentJoint == 0}
    of_body = [[piece for piece, name in pieces.items() if name == part.name] for part in robot.bodies]
    pairs = [pair for i, j in robot.pairs for pair in product(of_body[i], of_body[j])]
    for pair in combinations(pieces, 2):
        client.setCollisionFilterPair(body, body, *pair, pair in pairs)
    return Arm(body, indices[: model.nv], indices[model.nv], pieces, fixed, pairs)


def _moving_link(model: pin.Model, joint: int) -> _Link:
    jacobian = pin.computeJointJacobian(model, model.createData(), np.zeros(model.nq), joint).reshape(6, -1)
    slide, turn = jacobian[:, joint - 1].reshape(2, 3)
    kind, axis = (pybullet.JOINT_REVOLUTE, turn) if turn.any() else (pybullet.JOINT_PRISMATIC, slide)
    placement, inertia = model.jointPlacements[joint], model.inertias[joint]
    return _Link(model.parents[joint], placement, kind=kind, axis=tuple(axis), inertia=inertia)


def _assemble(client: Client, links: list[_Link]) -> tuple[int, list[int]]:
    """The new body, and the index that pybullet gave to each of `links`."""
    moments, axes = np.linalg.eigh([link.inertia.inertia for link in links])
    axes[:, :, 2] = np.cross(axes[:, :, 0], axes[:, :, 1])
    body = client.createMultiBody(
        baseMass=0.0,
        linkMasses=[link.inertia.mass for link in links],
        linkCollisionShapeIndices=[link.shapes[0] for link in links],
        linkVisualShapeIndices=[link.shapes[1] for link in links],
        linkPositions=[link.placement.translation for link in links],
        linkOrientations=[pin.Quaternion(link.placement.rotation).coeffs().tolist() for link in links],
        linkInertialFramePositions=[link.inertia.lever for link in links],
        linkInertialFrameOrientations=[pin.Quaternion(rotation).coeffs().tolist() for rotation in axes],
        linkParentIndices=[link.parent for link in links],
        linkJointTypes=[link.kind for link in links],
        linkJointAxis=[link.axis for link in links],
        flags=pybullet.URDF_USE_SELF_COLLISION,
    )
    # pybullet sorts the links depth first, but names them "link1", "link2"... in the order given.
    by_name = {client.getJointInfo(body, index)[12].decode(): index for index in range(len(links))}
    indices = [by_name[f"link{number + 1}"] for number in range(len(links))]
    for index, diagonal in zip(indices, moments, strict=True):
        client.changeDynamics(body, index, localInertiaDiagonal=diagonal)
    client.changeDynamics(body, BASE, linearDamping=0.0, angularDamping=0.0)
    return body, indices
