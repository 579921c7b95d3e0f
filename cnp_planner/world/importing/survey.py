"""Random configurations of a robot, and which of its parts are close in them, by coal."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import coal
import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from cnp_planner.world.description import Body, Round
from cnp_planner.world.importing.pieces import outer_points, primitive
from cnp_planner.world.importing.tree import Joint, Piece

SAMPLES, FEW = 1000, 200
CLEARANCE = 0.0021  # metres: the planner's default, and a little
NEAR = 0.02  # metres: parts that are always so close are joined


class JointRoles(NamedTuple):
    planned: list[Joint]
    fingers: list[Joint]
    linkages: list[Joint]

    @property
    def in_order(self) -> list[Joint]:
        """That of the model's joints."""
        return [*self.planned, *self.fingers, *self.linkages]


class Solid(NamedTuple):
    """Shapes in the frame of a link."""

    link: str
    shapes: list[tuple[coal.CollisionGeometry, coal.Transform3s]]  # each with its pose in the solid's frame
    balls: np.ndarray  # (shapes, 4): a centre and a radius around each
    pose: pin.SE3  # of the solid's frame in the link's


def hulls_solid(link: str, hulls: Sequence[np.ndarray], rounds: Sequence[Round] = ()) -> Solid:
    """Each of the `rounds` counts in place of its hull."""
    exact = {shape.hull: shape for shape in rounds}
    shapes = [_round_shape(exact[index]) if index in exact else _hull_shape(hull) for index, hull in enumerate(hulls)]
    return Solid(link, shapes, np.array([_ball(hull) for hull in hulls]), pin.SE3.Identity())


def _hull_shape(hull: np.ndarray) -> tuple[coal.CollisionGeometry, coal.Transform3s]:
    points = coal.StdVec_Vec3s()
    points.extend(hull)
    faces = coal.StdVec_Triangle()
    faces.extend(coal.Triangle(*face) for face in ConvexHull(hull, qhull_options="QJ").simplices.tolist())
    return coal.Convex(points, faces), coal.Transform3s()


def _round_shape(shape: Round) -> tuple[coal.CollisionGeometry, coal.Transform3s]:
    axis = shape.ends[1] - shape.ends[0]
    middle = shape.ends.mean(axis=0)
    if not axis.any():
        return coal.Sphere(shape.radius), coal.Transform3s(np.eye(3), middle)
    rotation = pin.Quaternion.FromTwoVectors(np.array([0.0, 0.0, 1.0]), axis).matrix()
    kind = coal.Capsule if shape.kind == "capsule" else coal.Cylinder
    return kind(shape.radius, float(np.linalg.norm(axis))), coal.Transform3s(rotation, middle)


def piece_solid(link: str, piece: Piece) -> Solid:
    if piece.kind == "mesh":
        shape, count = coal.BVHModelOBBRSS(), len(piece.triangles)
        shape.beginModel(count, 3 * count)
        shape.addVertices(piece.triangles.reshape(-1, 3))
        shape.addTriangles(np.arange(3 * count).reshape(-1, 3))
        shape.endModel()
    else:
        shape = primitive(piece)
    return Solid(link, [(shape, coal.Transform3s())], _ball(outer_points(piece))[None], piece.pose)


class Survey:
    """Configurations of a robot, a row each, from positions of its planned joints and of its fingers."""

    def __init__(self, model: pin.Model, roles: JointRoles, planned: np.ndarray, fingers: ArrayLike) -> None:
        self.model = model
        self.roles = roles
        count = len(planned)
        standing = np.broadcast_to(fingers, (count, len(roles.fingers)))
        self.q = coupled(roles.in_order, np.hstack([planned, standing, np.zeros((count, len(roles.linkages)))]))
        self._moved_in_plans = {model.getJointId(joint.name) for joint in (*roles.planned, *roles.linkages)}
        self._joint_poses = np.empty((count, model.njoints, 4, 4))
        data = model.createData()
        for poses, q in zip(self._joint_poses, self.q, strict=True):
            pin.forwardKinematics(model, data, q)
            poses[:] = [pose.homogeneous for pose in data.oMi]
        self._link_poses = cache(self._poses_of)

    def carrier(self, link: str) -> int:
        """The model's index of the last joint that moves a link in a plan, or 0 if the link stands still."""
        parent = self.model.frames[self.model.getBodyId(link)].parentJoint
        return max(self._moved_in_plans.intersection(self.model.supports[parent]), default=0)

    def close(self, first: Solid, second: Solid, gap: float = CLEARANCE, count: int = FEW) -> np.ndarray:
        """Whether the two are within `gap`, in each of the first `count` configurations."""
        return np.fromiter(self._closeness(first, second, gap, count), bool)

    def always_close(self, first: Solid, second: Solid) -> bool:
        """A few configurations are tried first, which decides it for most pairs."""
        return all(all(self._closeness(first, second, CLEARANCE, count)) for count in (8, len(self.q)))

    def place(self, solid: Solid, viewer: Solid) -> np.ndarray:
        """Where the middle of one is, in the other's frame, in the first configuration."""
        own, seen_from = (self._link_poses(one.link)[0] @ one.pose.homogeneous for one in (solid, viewer))
        return np.linalg.solve(seen_from, own)[:3] @ np.append(solid.balls[0, :3], 1)

    def sphere_gaps(self, first: Body, second: Body) -> np.ndarray:
        """The least gap between their spheres, in each of the first configurations."""
        poses = np.linalg.solve(self._link_poses(first.name)[:FEW], self._link_poses(second.name)[:FEW])
        return _ball_gaps(first.spheres, second.spheres, poses).min(axis=(1, 2))

    def gravity(self) -> np.ndarray:
        """The size of the torque or force on each planned joint that holds it still, in each configuration.

        By virtual work, a driver bears its linkage's load times the multiplier.
        """
        data = self.model.createData()
        loads = np.array([pin.computeGeneralizedGravity(self.model, data, q).copy() for q in self.q])
        columns = {joint.name: index for index, joint in enumerate(self.roles.in_order)}
        for mimic in [joint.mimic for joint in self.roles.linkages if joint.mimic]:
            loads[:, columns[mimic.driver]] += mimic.multiplier * loads[:, columns[mimic.joint]]
        return np.abs(loads[:, : len(self.roles.planned)])

    def _poses_of(self, link: str) -> np.ndarray:
        frame = self.model.frames[self.model.getBodyId(link)]
        return self._joint_poses[:, frame.parentJoint] @ frame.placement.homogeneous

    def _closeness(self, first: Solid, second: Solid, gap: float, count: int) -> Iterator[bool]:
        ours, theirs = (self._link_poses(solid.link)[:count] @ solid.pose.homogeneous for solid in (first, second))
        poses = np.linalg.solve(ours, theirs)
        apart = _ball_gaps(first.balls, second.balls, poses)
        request = coal.CollisionRequest()
        request.security_margin = gap
        request.enable_contact = False

        def collide(a: int, b: int, placed: coal.Transform3s) -> bool:
            shape, pose = second.shapes[b]
            return bool(coal.collide(*first.shapes[a], shape, placed * pose, request, coal.CollisionResult()))

        for pose, gaps, near in zip(poses, apart, apart.min(axis=(1, 2)) < gap, strict=True):
            if not near:
                yield False
                continue
            placed = coal.Transform3s(pose[:3, :3], pose[:3, 3])
            yield any(collide(a, b, placed) for a, b in np.argwhere(gaps < gap).tolist())


def random_positions(joints: list[Joint], seed: int) -> np.ndarray:
    """(SAMPLES, joints), uniform within their ranges."""
    lower, upper = np.nan_to_num([[joint.lower, joint.upper] for joint in joints], neginf=-np.pi, posinf=np.pi).T
    return np.random.default_rng(seed).uniform(lower, upper, (SAMPLES, len(joints)))


def coupled(joints: list[Joint], configurations: np.ndarray) -> np.ndarray:
    """With each mimic where its driver puts it."""
    names = [joint.name for joint in joints]
    result = configurations.copy()
    for index, joint in enumerate(joints):
        if mimic := joint.mimic:
            result[..., index] = mimic.position(result[..., names.index(mimic.driver)])
    return result


def _ball_gaps(first: np.ndarray, second: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """(poses, first, second), for rows of centre and radius, and poses of the second's frame in the first's."""
    centres = second[:, :3] @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3]
    return np.linalg.norm(first[:, None, :3] - centres[:, None], axis=3) - first[:, None, 3] - second[:, 3]


def _ball(points: np.ndarray) -> np.ndarray:
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    return np.append(middle, np.linalg.norm(points - middle, axis=1).max())
