"""Distances between an arm's links and what is around them, by pinocchio and coal alone."""

from collections.abc import Callable, Collection, Container, Iterable
from copy import copy
from functools import cache, cached_property, partial
from heapq import heappop, heappush
from itertools import combinations, compress, product
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import coal
import numpy as np
import pinocchio as pin
from franka import CYCLE, Capsule
from mesh_or_cloud import MeshOrCloud
from outlines import box_corners, outer_points
from problem_file import Obstacle, Placement
from scipy.spatial import ConvexHull

Pairs = frozenset[frozenset[str]]


class Gap(NamedTuple):
    """How far `link` is from an obstacle, or from a link earlier in the tree, at one sample. Negative is overlap."""

    metres: float
    sample: int
    link: str
    other: str
    to_obstacle: bool  # Which a wall in the robot's own URDF also is.
    part: tuple[int, ...]  # The obstacle's index, and then a triangle's or a point's. Empty for a link.
    point: tuple[float, ...]  # The nearest of `link`, in the base's frame.

    def __str__(self) -> str:
        return f"{self.link} is {1000 * self.metres:.3f} mm from {self.other} at {self.sample * CYCLE:.3f} s"


class Piece(NamedTuple):
    """One collision shape of a link."""

    link: str
    joint: int  # That carries it.
    corners: np.ndarray  # Of the box around it, in the joint's frame.
    points: np.ndarray  # Its outermost, in the joint's frame.
    planes: np.ndarray  # That enclose it, in its own frame.


class Watch(NamedTuple):
    """When a piece's gap is worth reporting, at each sample."""

    under: np.ndarray
    travel: np.ndarray  # Between two samples, the gap gains no more on `under` than this rises.


def transform(placement: Placement) -> pin.SE3:
    quaternion = np.array(placement.quat_xyzw) / np.linalg.norm(placement.quat_xyzw)
    return pin.XYZQUATToSE3(np.append(placement.position, quaternion))


def placed(points: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """Points (n, 3) under a 4x4 matrix or, as (samples, n, 3), under each of several."""
    return points @ np.swapaxes(poses[..., :3, :3], -1, -2) + poses[..., None, :3, 3]


def rates(poses: np.ndarray) -> np.ndarray:
    """The derivatives of matrices that are a cycle apart. Under these, `placed` gives the points' velocities."""
    if len(poses) < 3:
        return np.zeros(poses.shape)
    return np.gradient(poses, CYCLE, axis=0, edge_order=2)


def solid(obstacle: Obstacle) -> coal.CollisionGeometry:
    return getattr(coal, obstacle.kind.title())(*obstacle.lengths)


def disabled_pairs(srdf: Path) -> Pairs:
    entries = ElementTree.parse(srdf).iter("disable_collisions")
    return frozenset(frozenset((entry.attrib["link1"], entry.attrib["link2"])) for entry in entries)


def parsed(urdf: Path | str) -> ElementTree.Element:
    """A URDF's file, or its text."""
    return ElementTree.fromstring(urdf) if isinstance(urdf, str) else ElementTree.parse(urdf).getroot()


def _with_plain_joints(urdf: Path | str, moving: Container[str] | None) -> str:
    """So that each joint has one coordinate. Any that is not `moving` is fixed at zero.

    A URDF with no collision shapes gets its visual ones.
    """
    root = parsed(urdf)
    if root.findall(".//capsule"):
        root.set("version", "1.1")  # Or the parser drops them.
    for joint in root.findall("joint[@type='continuous']"):
        joint.set("type", "revolute")
        ElementTree.SubElement(joint, "limit", effort="0", velocity="0")
    for joint in root.findall("joint"):
        if moving is not None and joint.get("name", "") not in moving:
            joint.set("type", "fixed")
    for visual in [] if root.findall("link/collision") else root.findall("link/visual"):
        visual.tag = "collision"
    return ElementTree.tostring(root, encoding="unicode")


class Arm:
    """A URDF's kinematics and collision shapes. Configurations have a value for every joint that is not fixed."""

    def __init__(
        self,
        urdf: Path | str,
        ignored: Pairs,
        packages: Iterable[Path],
        moving: Container[str] | None = None,
        *,
        still: Container[str] = (),
        hulls: bool = True,
    ) -> None:
        """The `still` joints keep one position along a path. With `hulls` a mesh counts as its convex hull."""
        self.model = pin.buildModelFromXML(text := _with_plain_joints(urdf, moving))
        self.carriers = [0]  # For each joint, the nearest at or above it that moves along a path. 0 is the base.
        for joint in range(1, self.model.njoints):
            is_still = self.model.names[joint] in still
            self.carriers.append(self.carriers[self.model.parents[joint]] if is_still else joint)
        self.shapes = pin.GeometryModel()
        self.pieces: list[Piece] = []
        drawn = pin.buildGeomFromUrdfString(self.model, text, pin.COLLISION, package_dirs=list(map(str, packages)))
        self._meshes: dict[int, coal.CollisionGeometry] = {}  # Of the shapes that count as their hulls.
        self.nested: Pairs = frozenset()  # Links that fit into each other's hulls, between which the meshes count.
        self.fixtures: frozenset[str] = frozenset()  # Links on the base that count as obstacles.
        for shape in drawn.geometryObjects:
            if hulls and isinstance(shape.geometry, coal.BVHModelBase):
                self._meshes[len(self.pieces)] = shape.geometry
                shape.geometry.buildConvexHull(True, "Qt")
                shape.geometry = shape.geometry.convex
            self._add(shape, self.model.frames[shape.parentFrame].name)
        for first, second in combinations(range(len(self.pieces)), 2):
            if {self.pieces[first].link, self.pieces[second].link} not in ignored:
                self._pair(first, second)

    def holding(self, name: str, held: Collection[Obstacle], frame: str, offset: pin.SE3) -> "Arm":
        """The arm with one more link, of shapes placed from `offset` in a frame. It may touch only that hand."""
        arm = copy(self)
        arm.shapes = self.shapes.copy()
        arm.pieces = self.pieces.copy()
        for shape in held:
            arm._attach(name, solid(shape), frame, offset * transform(shape.placement))
        for other, own in product(range(len(self.pieces)), range(len(self.pieces), len(arm.pieces))):
            arm._pair(other, own)
        return arm

    def carrier(self, piece: Piece) -> int:
        return self.carriers[piece.joint]

    def _pair(self, first: int, second: int) -> None:
        """Have two pieces checked against each other, if a path can move them apart."""
        if self.carrier(self.pieces[first]) != self.carrier(self.pieces[second]):
            self.shapes.addCollisionPair(pin.CollisionPair(first, second))

    def as_capsules(self, prefix: str, capsules: Iterable[Capsule], pairs: Iterable[tuple[int, int]]) -> "Arm":
        """The same joints, with each capsule as a link of its own."""
        arm = copy(self)
        arm.shapes = pin.GeometryModel()
        arm.pieces = []
        for number, capsule in enumerate(capsules):
            link = prefix + capsule.link
            arm._attach(f"capsule {number} on {link}", coal.Capsule(capsule.radius, capsule.length), link, capsule.pose)
        for pair in pairs:
            arm.shapes.addCollisionPair(pin.CollisionPair(*pair))
        return arm

    def _attach(self, link: str, geometry: coal.CollisionGeometry, frame: str, pose: pin.SE3) -> None:
        index = self.model.getFrameId(frame, pin.BODY)
        fixed = self.model.frames[index]
        self._add(pin.GeometryObject(link, fixed.parentJoint, index, fixed.placement * pose, geometry), link)

    def _add(self, shape: pin.GeometryObject, link: str) -> None:
        corners = box_corners(shape.geometry)
        points = outer_points(shape.geometry)
        planes = ConvexHull(points if isinstance(shape.geometry, coal.ConvexBase) else corners, qhull_options="QJ")
        corners, points = (placed(rows, shape.placement.homogeneous) for rows in (corners, points))
        self.shapes.addGeometryObject(shape)
        self.pieces.append(Piece(link, shape.parentJoint, corners, points, planes.equations))

    def pose(self, frame: str, q: np.ndarray) -> pin.SE3:
        data = self.model.createData()
        pin.framesForwardKinematics(self.model, data, q)
        return data.oMf[self.model.getFrameId(frame, pin.BODY)].copy()

    def poses(self, frame: str, path: np.ndarray) -> np.ndarray:
        """A frame's 4x4 matrix at each row of a path."""
        fixed = self.model.frames[self.model.getFrameId(frame, pin.BODY)]
        return self.joint_poses(path)[fixed.parentJoint] @ fixed.placement.homogeneous

    def outline(self, link: str) -> tuple[int, np.ndarray]:
        """The joint that carries a link, and the link's outermost points in that joint's frame."""
        own = [piece for piece in self.pieces if piece.link == link]
        return own[0].joint, np.vstack([piece.points for piece in own])

    def gaps(
        self,
        obstacles: Iterable[Obstacle | MeshOrCloud],
        path: np.ndarray,
        under: float,
        *,
        self_under: float | None = None,
        headway: float = 0.0,
    ) -> list[Gap]:
        """Every gap below `under` at any row of `path`. Links that a path cannot move may touch obstacles.

        `self_under` takes its place between links. With a `headway` the rows are a cycle apart, and every gap to an
        obstacle that some point of the link could cover in that time is also given.
        """
        obstacles, joints = list(obstacles), self.joint_poses(path)
        steps = cache(partial(_steps, joints))
        joint_rates = cache(lambda joint: rates(joints[joint]))

        @cache
        def watch(index: int, seen_from: int, to_obstacle: bool) -> Watch:
            piece = self.pieces[index]
            travel = _travel(piece.corners, steps(piece.joint, seen_from))
            least = under if to_obstacle or self_under is None else self_under
            if not (to_obstacle and headway):
                return Watch(np.full(len(path), least), travel)
            speed = np.linalg.norm(placed(piece.corners, joint_rates(piece.joint)), axis=2).max(axis=1)
            more = np.maximum(headway * speed - least, 0)
            return Watch(least + more, travel + np.abs(np.diff(more, prepend=more[0])).cumsum())

        moving = [index for index, piece in enumerate(self.pieces) if self.carrier(piece)]
        farthest = {index: watch(index, 0, True).under.max() if headway else under for index in moving}
        found = self._convex_gaps(*self._among(obstacles, joints, farthest), path, watch)
        for (number, obstacle), index in product(enumerate(obstacles), moving):
            if isinstance(obstacle, MeshOrCloud):
                piece, shape = self.pieces[index], self.shapes.geometryObjects[index]
                poses = joints[piece.joint] @ shape.placement.homogeneous
                near = obstacle.gaps(shape.geometry, piece.planes, poses, *watch(index, 0, True))
                found += [
                    Gap(metres, sample, piece.link, obstacle.name, True, (number, item), point)
                    for metres, sample, item, point in near
                ]
        return found

    def _convex_gaps(
        self,
        shapes: pin.GeometryModel,
        numbers: list[int],
        path: np.ndarray,
        watch: Callable[[int, int, bool], Watch],
    ) -> list[Gap]:
        """A pair is not measured again until one has moved enough, as the other sees it, for so small a gap."""
        names = [piece.link for piece in self.pieces] + [one.name for one in shapes.geometryObjects][len(self.pieces) :]
        parts = [()] * len(self.pieces) + [(number,) for number in numbers]
        carriers = [self.carriers[shape.parentJoint] for shape in shapes.geometryObjects]
        pairs = [sorted((pair.first, pair.second), key=carriers.__getitem__) for pair in shapes.collisionPairs]
        data, state, found = self.model.createData(), pin.GeometryData(shapes), []
        due, sample = [(0, index) for index in range(len(pairs))], -1
        while due:
            if due[0][0] > sample:
                sample = due[0][0]
                pin.updateGeometryPlacements(self.model, data, shapes, state, path[sample])
            index = heappop(due)[1]
            inner, outer = pairs[index]
            to_obstacle = bool(parts[inner]) or names[inner] in self.fixtures
            under, moved = watch(outer, carriers[inner], to_obstacle)
            nearest = pin.computeDistance(shapes, state, index)
            metres = nearest.min_distance
            if metres < under[sample] and frozenset((names[inner], names[outer])) in self.nested:
                metres = self._mesh_gap(state, inner, outer)
            if metres < under[sample]:
                is_first = shapes.collisionPairs[index].first == outer
                point = tuple(nearest.getNearestPoint1() if is_first else nearest.getNearestPoint2())
                found.append(Gap(metres, sample, names[outer], names[inner], to_obstacle, parts[inner], point))
            if (later := max(sample + 1, int(moved.searchsorted(moved[sample] + metres - under[sample])))) < len(path):
                heappush(due, (later, index))
        return found

    def _mesh_gap(self, state: pin.GeometryData, *pair: int) -> float:
        ends = [(self._meshes[i], coal.Transform3s(state.oMg[i].rotation, state.oMg[i].translation)) for i in pair]
        return coal.distance(*ends[0], *ends[1], coal.DistanceRequest(), coal.DistanceResult())

    def _among(
        self, obstacles: list[Obstacle | MeshOrCloud], joints: list[np.ndarray], under: dict[int, float]
    ) -> tuple[pin.GeometryModel, list[int]]:
        """The arm's shapes and then the primitives, and which of the obstacles those are.

        Each piece in `under` is paired with a primitive unless the ball around it stays so far from that one's box.
        """
        shapes, numbers = self.shapes.copy(), []
        corners = np.array([self.pieces[index].corners for index in under])
        balls = zip((self.pieces[i].joint for i in under), np.insert(corners.mean(axis=1), 3, 1, axis=1), strict=True)
        middles = np.array([(joints[joint].reshape(-1, 4) @ ball).reshape(-1, 4).T for joint, ball in balls])
        reach = np.linalg.norm(corners[:, 0] - corners[:, -1], axis=1) / 2 + list(under.values())
        for number, obstacle in enumerate(obstacles):
            if isinstance(obstacle, MeshOrCloud):
                continue
            pose, shape = transform(obstacle.placement), solid(obstacle)
            added = shapes.addGeometryObject(pin.GeometryObject(obstacle.name, 0, pose, shape))
            shape.computeLocalAABB()
            beyond = np.abs(pose.inverse().homogeneous[:3] @ middles) - shape.aabb_local.max_[:, None]
            for index in compress(under, (beyond.max(axis=1).min(axis=1) < reach).tolist()):
                shapes.addCollisionPair(pin.CollisionPair(index, added))
            numbers.append(number)
        return shapes, numbers

    def joint_poses(self, path: np.ndarray) -> list[np.ndarray]:
        """Each joint's (samples, 4, 4) matrices, after the base's. pinocchio would take a call for each sample."""
        poses = [np.broadcast_to(np.eye(4), (len(path), 4, 4))]
        for joint, (q, terms) in enumerate(zip(path.T, self._joint_terms, strict=True), 1):
            weights = np.column_stack([np.ones(len(q)), q, np.sin(q), 1 - np.cos(q)])
            poses.append(poses[self.model.parents[joint]] @ (weights @ terms).reshape(-1, 4, 4))
        return poses

    @cached_property
    def _joint_terms(self) -> list[np.ndarray]:
        """A joint's pose in its parent's frame is the sum of four matrices times 1, q, sin q and 1 - cos q."""
        model, data, terms, none = self.model, self.model.createData(), [], np.zeros((4, 4))
        for joint in range(1, model.njoints):
            twist = pin.computeJointJacobian(model, data, pin.neutral(model), joint).reshape(6, -1)[:, joint - 1]
            rate = none.copy()
            rate[:3, :3], rate[:3, 3] = pin.skew(twist[3:]), twist[:3]
            moves = (none, rate, rate @ rate) if twist[3:].any() else (rate, none, none)
            terms.append((model.jointPlacements[joint].homogeneous @ [np.eye(4), *moves]).reshape(4, 16))
        return terms


def _travel(corners: np.ndarray, steps: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """No point in a box moves farther between two samples than this rises between them."""
    changes, turns = steps
    middle = (changes.reshape(-1, 4) @ np.append(corners.mean(axis=0), 1)).reshape(-1, 3)
    radius = np.linalg.norm(corners[0] - corners[-1]) / 2
    return np.append(0.0, (np.sqrt(np.einsum("ni,ni->n", middle, middle)) + radius * turns).cumsum())


def _steps(joints: list[np.ndarray], joint: int, seen_from: int) -> tuple[np.ndarray, np.ndarray]:
    """The changes in a joint's matrix, in another's frame, and the most that each moves a unit vector."""
    poses = joints[joint][:, :3]
    if seen_from:
        viewer = joints[seen_from][:, :3]
        poses = np.ascontiguousarray(viewer[..., :3].transpose(0, 2, 1)) @ (poses - viewer * (0, 0, 0, 1))
    changes = poses[1:] - poses[:-1]
    return changes, np.sqrt(np.einsum("nij,nij->n", changes[..., :3], changes[..., :3]) / 2)
