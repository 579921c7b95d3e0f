"""Distances from a moving convex shape to many triangles or balls. Cheap bounds leave few for coal to measure."""

from collections.abc import Iterator
from functools import cache

import coal
import numpy as np
from scipy.spatial import cKDTree

_STRIDE = 0.02  # Metres that the shape moves in each of the stretches that the search begins with.


class MeshOrCloud:
    """Triangles (n, 3, 3), or balls of a radius at points (n, 1, 3). A mesh is only its surface."""

    def __init__(self, name: str, items: np.ndarray, radius: float = 0.0) -> None:
        self.name = name
        self._items = items
        self._radius = radius
        self._centres = np.einsum("nci->ni", items) / items.shape[1]
        spokes = items - self._centres[:, None]
        self._size = float(np.sqrt(np.einsum("nci,nci->nc", spokes, spokes).max())) + radius
        self._tree = cKDTree(self._centres, 64, compact_nodes=False, balanced_tree=False)

    def gaps(
        self, shape: coal.ShapeBase, planes: np.ndarray, poses: np.ndarray, under: np.ndarray, travel: np.ndarray
    ) -> Iterator[tuple[float, int, int, tuple[float, ...]]]:
        """Each item's gap where it is below that sample's `under`: metres, sample, item and the shape's nearest point.

        `planes` enclose the shape, and `poses` are its (samples, 4, 4) matrices. `travel` bounds how far it has moved
        and `under` has changed. Each stretch of samples is halved for as long as an item could be that close in it.
        """
        first = np.flatnonzero(np.diff(travel // _STRIDE, prepend=-1))
        last = np.append(first[1:], len(travel)) - 1
        middle = (first + last) // 2
        stretch, item = self._around(shape, poses[middle], under[middle] + _reach(travel, first, middle, last))
        first, last = first[stretch], last[stretch]
        geometry = cache(self._geometry)
        while len(item):
            middle = (first + last) // 2
            spare = self._bound(planes, poses[middle], item) - under[middle]
            for at in np.flatnonzero(spare < 0).tolist():
                sample, index = int(middle[at]), int(item[at])
                metres, point = _nearest(shape, poses[sample], *geometry(index))
                spare[at] = metres - under[sample]
                if spare[at] < 0:
                    yield metres, sample, index, point
            near = spare < _reach(travel, first, middle, last)
            before, after = near & (first < middle), near & (middle < last)
            first, last = np.append(first[before], middle[after] + 1), np.append(middle[before] - 1, last[after])
            item = np.append(item[before], item[after])

    def _around(self, shape: coal.ShapeBase, poses: np.ndarray, within: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The poses and items, in pairs, for which the item may be within that pose's distance of the shape's box."""
        box, within = shape.aabb_local, within + self._size
        half, centres = (box.max_ - box.min_) / 2, poses[:, :3] @ np.append(box.center(), 1)
        ball = np.linalg.norm(half) + within.max()
        pairs = cKDTree(centres, 1).sparse_distance_matrix(self._tree, ball, output_type="ndarray")
        pose, item = pairs["i"], pairs["j"]
        local = np.einsum("ni,nij->nj", self._centres[item] - centres[pose], poses[:, :3, :3].take(pose, axis=0))
        outside = np.maximum(np.abs(local) - half, 0)
        near = np.einsum("ni,ni->n", outside, outside) < within[pose] ** 2
        return pose[near], item[near]

    def _bound(self, planes: np.ndarray, poses: np.ndarray, item: np.ndarray) -> np.ndarray:
        """No more than each item's distance: how far all of it is beyond the plane that its centre is farthest from."""
        local = (self._items[item] - poses[:, None, :3, 3]) @ poses[:, :3, :3]
        centres = np.column_stack([np.einsum("nci->ni", local) / local.shape[1], np.ones(len(item))])
        blocks = np.array_split(centres, len(item) // 256 + 1)
        plane = planes[np.concatenate([(block @ planes.T).argmax(axis=1) for block in blocks])]
        return np.einsum("nci,ni->nc", local, plane[:, :3]).min(axis=1) + plane[:, 3] - self._radius

    def _geometry(self, index: int) -> tuple[coal.ShapeBase, coal.Transform3s]:
        corners = self._items[index]
        item = _triangle(corners - corners[0]) if len(corners) == 3 else coal.Sphere(self._radius)
        return item, coal.Transform3s(np.eye(3), corners[0])


def _reach(travel: np.ndarray, first: np.ndarray, middle: np.ndarray, last: np.ndarray) -> np.ndarray:
    """How far each stretch goes from its middle."""
    return np.maximum(travel[last] - travel[middle], travel[middle] - travel[first])


def _nearest(
    shape: coal.ShapeBase, pose: np.ndarray, item: coal.ShapeBase, there: coal.Transform3s
) -> tuple[float, tuple[float, ...]]:
    here, result = coal.Transform3s(pose[:3, :3], pose[:3, 3]), coal.DistanceResult()
    metres = coal.distance(shape, here, item, there, coal.DistanceRequest(), result)
    return metres, tuple(result.getNearestPoint1())


def _triangle(corners: np.ndarray) -> coal.Convex:
    """coal has no distances to its own triangle type."""
    points, faces = coal.StdVec_Vec3s(), coal.StdVec_Triangle()
    points.extend(list(corners))
    faces.append(coal.Triangle(0, 1, 2))
    return coal.Convex(points, faces)
