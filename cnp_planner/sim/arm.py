"""A robot as a pybullet body.

It is built link by link, because the meshes of a URDF that pybullet loads are 1 mm too large, and stay so.
"""

from collections.abc import Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from cnp_planner.planning.loads import Load
from cnp_planner.sim.client import Client, pybullet
from cnp_planner.sim.solids import BASE, NO_SHAPE, compound_shapes, held_shapes, hull_shapes, round_shapes
from cnp_planner.world.enclosing import body_around
from cnp_planner.world.pose import Pose
from cnp_planner.world.robot import Body, Robot, frame_ids

STAND_IN = pin.Inertia.FromSphere(0.01, 0.05)  # Added to a link with no inertia, whose joint pybullet could not move.
PATIENT_ITERATIONS = 500  # Of the solver, whose default is too few where so light a link carries a load.
STRONGEST = 1e9  # The effort of a motor whose limit is not known.
MOST_LINKS = 127  # pybullet silently drops the rest.


class Arm(NamedTuple):
    """The body's number, and pybullet's indices of its links."""

    body: int
    joints: list[int]  # In the order of `robot.model`: the planned joints, the fingers and the linkages.
    tools: dict[str, int]
    pieces: dict[int, str]  # Each piece of the collision model, with the name of its body.
    fixed: set[int]  # The pieces that a plan cannot move.
    pairs: list[tuple[int, int]]  # The pieces that can collide with each other.
    held: set[int]  # The pieces that the tools hold.
    efforts: list[float]  # The limit of each joint's motor.


class _Link(NamedTuple):
    parent: int  # A pinocchio joint. Joint 0 is the base.
    placement: pin.SE3
    shapes: tuple[int, int] = (NO_SHAPE, NO_SHAPE)
    kind: int = pybullet.JOINT_FIXED
    axis: tuple[float, ...] = (0.0, 0.0, 1.0)
    inertia: pin.Inertia = pin.Inertia.Zero()


class _Solid(NamedTuple):
    """A link of the robot or a tool's load, and the pybullet links that give it its shape."""

    name: str
    joint: int
    pieces: list[_Link]


def add_arm(client: Client, robot: Robot, loads: Sequence[Load], offset: Pose | None) -> Arm:
    """There is a load for each of the robot's tools. `offset` moves the tool's frame."""
    model = robot.model
    frames = {name: model.frames[index] for name, index in frame_ids(model).items()}
    joints = [_moving_link(model, joint) for joint in range(1, model.njoints)]
    tools = [_tool_link(frames[tool], offset, load) for tool, load in zip(robot.tools, loads, strict=True)]
    held = [_held_solid(client, tool, load) for tool, load in zip(tools, loads, strict=True) if load.shapes]
    room = MOST_LINKS - len(joints) - len(tools) - sum(len(solid.pieces) for solid in held)
    if len(robot.bodies) > room:
        raise ValueError(f"cannot simulate {robot.name!r}: it has over {MOST_LINKS} joints, links and held shapes")
    is_crowded = sum(len(part.hulls) for part in robot.bodies) > room
    solids = [_link_solid(client, part, frames[part.name], is_crowded) for part in robot.bodies] + held

    body, indices = _assemble(client, [*joints, *tools, *(piece for solid in solids for piece in solid.pieces)])
    if any(_is_missing(model.inertias[joint]) for joint in range(1, model.njoints)):
        client.setPhysicsEngineParameter(numSolverIterations=PATIENT_ITERATIONS)

    unclaimed = iter(indices)
    joint_indices = [next(unclaimed) for _ in joints]
    tool_indices = {tool: next(unclaimed) for tool in robot.tools}
    groups = [[next(unclaimed) for _ in solid.pieces] for solid in solids]
    pieces = {piece: solid.name for solid, group in zip(solids, groups, strict=True) for piece in group}
    carriers = [_carrier(robot, solid.joint) for solid in solids]
    pairs = [pair for i, j in _solid_pairs(robot, carriers) for pair in product(groups[i], groups[j])]
    for pair in sorted({*combinations(pieces, 2)} - {*pairs}):
        client.setCollisionFilterPair(body, body, *pair, False)
    return Arm(
        body=body,
        joints=joint_indices,
        tools=tool_indices,
        pieces=pieces,
        fixed={piece for group, carrier in zip(groups, carriers, strict=True) if carrier == 0 for piece in group},
        pairs=pairs,
        held={piece for group in groups[len(robot.bodies) :] for piece in group},
        efforts=_efforts(robot),
    )


def _carrier(robot: Robot, joint: int) -> int:
    """The nearest joint at or above this one that moves in a plan."""
    while robot.model.names[joint] in robot.finger_names:
        joint = robot.model.parents[joint]
    return joint


def _solid_pairs(robot: Robot, carriers: list[int]) -> list[tuple[int, int]]:
    """The robot's own pairs, and each load with all that does not move as one with it. Loads follow the bodies."""
    loads = range(len(robot.bodies), len(carriers))
    return [
        *robot.pairs,
        *((other, load) for load in loads for other in range(load) if carriers[other] != carriers[load]),
    ]


def _efforts(robot: Robot) -> list[float]:
    """A joint that mimics another has no motor. A strong one stands for its linkage."""
    limits = [*robot.limits.effort.tolist(), *robot.model.effortLimit[len(robot.joint_names) :].tolist()]
    followers = {mimic.joint for mimic in robot.mimics}
    return [
        limit if 0 < limit < STRONGEST and name not in followers else STRONGEST
        for name, limit in zip((*robot.joint_names, *robot.finger_names, *robot.linkage_names), limits, strict=True)
    ]


def _link_solid(client: Client, part: Body, frame: pin.Frame, is_crowded: bool) -> _Solid:
    """A piece for each hull, or the exact shape in it. Where that would be too many, one piece of all the hulls."""
    joint = frame.parentJoint
    if is_crowded:
        return _Solid(part.name, joint, [_Link(joint, frame.placement, compound_shapes(client, part.hulls))])
    exact = {solid.hull: solid for solid in part.rounds}
    pieces = []
    for number, hull in enumerate(part.hulls):
        if number in exact:
            shapes, pose = round_shapes(client, exact[number])
            pieces.append(_Link(joint, frame.placement * pin.SE3(pose), shapes))
        else:
            pieces.append(_Link(joint, frame.placement, hull_shapes(client, hull)))
    return _Solid(part.name, joint, pieces)


def _tool_link(frame: pin.Frame, offset: Pose | None, load: Load) -> _Link:
    placement = frame.placement * pin.SE3(offset.matrix) if offset else frame.placement
    return _Link(frame.parentJoint, placement, inertia=_load_inertia(load))


def _held_solid(client: Client, tool: _Link, load: Load) -> _Solid:
    pieces = [
        _Link(tool.parent, tool.placement * pin.SE3(shape.pose.matrix), held_shapes(client, shape))
        for shape in load.shapes
    ]
    return _Solid(load.shapes[0].name or "the held object", tool.parent, pieces)


def _load_inertia(load: Load) -> pin.Inertia:
    """The mass fills the box around the shapes, which turns with a shape that is alone."""
    if not load.shapes:
        return pin.Inertia(load.payload, np.zeros(3), np.zeros((3, 3)))
    frame = load.shapes[0].pose if len(load.shapes) == 1 else Pose()
    points = (np.vstack(body_around("load", load.shapes).hulls) - frame.position) @ frame.rotation
    box = pin.Inertia.FromBox(load.payload, *np.ptp(points, axis=0).tolist())
    box.lever = (points.min(axis=0) + points.max(axis=0)) / 2
    return pin.SE3(frame.matrix).act(box)


def _moving_link(model: pin.Model, joint: int) -> _Link:
    jacobian = pin.computeJointJacobian(model, model.createData(), np.zeros(model.nq), joint).reshape(6, -1)
    slide, turn = jacobian[:, joint - 1].reshape(2, 3)
    kind = pybullet.JOINT_REVOLUTE if turn.any() else pybullet.JOINT_PRISMATIC
    inertia = model.inertias[joint]
    if _is_missing(inertia):
        inertia = inertia + STAND_IN if inertia.mass > 0 else STAND_IN
    return _Link(
        model.parents[joint], model.jointPlacements[joint], kind=kind, axis=tuple(slide + turn), inertia=inertia
    )


def _is_missing(inertia: pin.Inertia) -> bool:
    return not (inertia.mass > 0 and np.linalg.eigvalsh(inertia.inertia)[0] > 0)


def _quaternions(rotations: ArrayLike) -> list[list[float]]:
    return Rotation.from_matrix(rotations).as_quat().tolist()  # pinocchio's Quaternion leaks memory.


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
        linkOrientations=_quaternions([link.placement.rotation for link in links]),
        linkInertialFramePositions=[link.inertia.lever for link in links],
        linkInertialFrameOrientations=_quaternions(axes),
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
