"""Distances between an arm's links and what is around them, by pinocchio and coal alone."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import NamedTuple

import coal
import numpy as np
import pinocchio as pin
from problem_file import Obstacle, Placement


class Gap(NamedTuple):
    """How far `link` is from an obstacle, or from a link nearer the base, at one sample. Negative is overlap."""

    metres: float
    sample: int
    link: str
    other: str


def transform(placement: Placement) -> pin.SE3:
    quaternion = np.array(placement.quat_xyzw) / np.linalg.norm(placement.quat_xyzw)
    return pin.XYZQUATToSE3(np.append(placement.position, quaternion))


def solid(obstacle: Obstacle) -> coal.CollisionGeometry:
    return getattr(coal, obstacle.kind.title())(*obstacle.lengths)


class Arm:
    """A URDF's kinematics and collision shapes, each mesh as its convex hull. Configurations include the fingers."""

    def __init__(self, urdf: Path, srdf: Path, packages: Path) -> None:
        self.model = pin.buildModelFromUrdf(str(urdf))
        self.shapes = pin.buildGeomFromUrdf(self.model, str(urdf), pin.COLLISION, package_dirs=[str(packages)])
        self._corners: dict[str, list[np.ndarray]] = {}  # Of the boxes around a link's shapes, in its frame.
        self._links, levers = [], []
        for shape in self.shapes.geometryObjects:
            if isinstance(shape.geometry, coal.BVHModelBase):
                shape.geometry.buildConvexHull(True, "Qt")
                shape.geometry = shape.geometry.convex
            frame, corners = self.model.frames[shape.parentFrame], _corners(shape)
            self._links.append(frame.name)
            self._corners.setdefault(frame.name, []).extend(frame.placement.actInv(corner) for corner in corners)
            levers.append(self._lever(shape.parentJoint, np.linalg.norm(corners, axis=1).max()))
        self._levers = np.array(levers)
        self.shapes.addAllCollisionPairs()
        pin.removeCollisionPairs(self.model, self.shapes, str(srdf))

    def pose(self, frame: str, q: np.ndarray) -> pin.SE3:
        data = self.model.createData()
        pin.framesForwardKinematics(self.model, data, q)
        return data.oMf[self.model.getFrameId(frame)].copy()

    def middle(self, link: str, q: np.ndarray) -> np.ndarray:
        corners = np.array(self._corners[link])
        return self.pose(link, q).act((corners.min(axis=0) + corners.max(axis=0)) / 2)

    def gaps(self, obstacles: Iterable[Obstacle], path: np.ndarray, under: float) -> list[Gap]:
        """Every gap below `under` at any row of `path`. Links that are fixed to the base may touch obstacles.

        A pair is not measured again until the joints have moved enough for its gap to be that small.
        """
        shapes, names = self._among(obstacles)
        pairs = [(pair.first, pair.second) for pair in shapes.collisionPairs]
        levers = np.pad(self._levers, ((0, len(names) - len(self._levers)), (0, 0)))
        travel = levers[pairs].sum(axis=1) @ np.abs(np.diff(path, axis=0, prepend=path[:1])).cumsum(axis=0).T
        data, placed, due, found = self.model.createData(), pin.GeometryData(shapes), np.zeros(len(pairs), int), []
        while (sample := int(due.min())) < len(path):
            pin.updateGeometryPlacements(self.model, data, shapes, placed, path[sample])
            for index in np.flatnonzero(due == sample).tolist():
                metres = pin.computeDistance(shapes, placed, index).min_distance
                if metres < under:
                    inner, outer = sorted(pairs[index], key=lambda i: shapes.geometryObjects[i].parentJoint)
                    found.append(Gap(metres, sample, names[outer], names[inner]))
                due[index] = max(sample + 1, travel[index].searchsorted(travel[index, sample] + metres - under))
        return found

    def _among(self, obstacles: Iterable[Obstacle]) -> tuple[pin.GeometryModel, list[str]]:
        shapes, names = self.shapes.copy(), self._links.copy()
        moving = [index for index, shape in enumerate(shapes.geometryObjects) if shape.parentJoint]
        for obstacle in obstacles:
            shapes.addGeometryObject(
                pin.GeometryObject(obstacle.name, 0, transform(obstacle.placement), solid(obstacle))
            )
            for index in moving:
                shapes.addCollisionPair(pin.CollisionPair(index, len(names)))
            names.append(obstacle.name)
        return shapes, names

    def _lever(self, carrier: int, radius: float) -> np.ndarray:
        """The most that a point within `radius` of a joint's origin moves per unit of each joint."""
        model, lever = self.model, np.zeros(self.model.nq)
        for joint in reversed(list(model.supports[carrier])[1:]):
            slides = model.joints[joint].shortname().startswith("JointModelP")
            lever[joint - 1] = 1.0 if slides else radius
            stroke = model.upperPositionLimit[joint - 1] - model.lowerPositionLimit[joint - 1]
            radius += np.linalg.norm(model.jointPlacements[joint].translation) + (2 * stroke if slides else 0.0)
        return lever


def _corners(shape: pin.GeometryObject) -> list[np.ndarray]:
    """Of a box around a shape, in the frame of its joint."""
    shape.geometry.computeLocalAABB()
    box = shape.geometry.aabb_local
    return [shape.placement.act(np.array(corner)) for corner in product(*zip(box.min_, box.max_, strict=True))]
