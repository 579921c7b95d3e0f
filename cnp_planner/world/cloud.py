"""A point cloud as an obstacle."""

import numpy as np
from numpy.typing import ArrayLike

from cnp_planner.world.bvh import BvhShape, as_triples, checked_points
from cnp_planner.world.checks import length
from cnp_planner.world.pose import Pose
from cnp_planner.world.shapes import ORIGIN

MIN_RADIUS, MAX_RADIUS = 0.002, 0.03
"""Metres: the range of a radius that a cloud chooses. Beyond it, whole objects could lie between the points."""


class PointCloud(BvhShape):
    """A ball of `radius` metres at each of (n, 3) points. Points that are not finite are dropped.

    With no `radius` the balls close the gaps between neighbouring points, and a cloud too sparse for that is refused.
    """

    __slots__ = ("_points", "_radius")

    def __init__(
        self,
        points: ArrayLike,
        radius: float | None = None,
        *,
        pose: Pose | ArrayLike = ORIGIN,
        name: str | None = None,
    ) -> None:
        given = as_triples(points, "points")
        seen = given if np.isfinite(given).all() else given[np.isfinite(given).all(axis=1)]
        self._points = checked_points(seen, "points")
        self._radius = 0.0 if radius is None else length(radius, "radius")
        self._label(pose, name)
        self._build(self._points[:, None], np.zeros(len(self._points), bool), self._radius)
        if radius is None:
            self._inflate(self._closing_radius())
        self._points.flags.writeable = False

    def _closing_radius(self) -> float:
        from cnp_planner.world.spacing import PointTree, covering_radius

        if len(self._points) < 2:
            return MIN_RADIUS
        tree = self._tree
        radius = covering_radius(PointTree(tree.bounds, tree.nodes, tree.points), self._points, self._pose)
        if radius > MAX_RADIUS:
            raise ValueError(
                f"the points are too sparse to choose a radius for: closing the gaps between them takes balls of "
                f"{radius:.3f} m, and the most that is chosen is {MAX_RADIUS:g} m. Give more points, crop those that "
                f"are out of reach, or give radius= in metres"
            )
        return max(radius, MIN_RADIUS)

    def _inflate(self, radius: float) -> None:
        """Give the new tree's balls this radius. Moving it nowhere fits its bounds to them."""
        from cnp_planner.kernels.collision.bvh import move_tree
        from cnp_planner.kernels.scene import BALL

        tree = self._tree
        self._radius = tree.solids[:, BALL] = radius
        if len(self._points):
            move_tree(np.array([ORIGIN.flat]), tree.solids, tree.solids, tree.bounds)
        self._keep(tree)

    @property
    def points(self) -> np.ndarray:
        """(n, 3), in the cloud's own frame."""
        return self._points

    @property
    def radius(self) -> float:
        """As given, or as chosen."""
        return self._radius

    def __repr__(self) -> str:
        return f"<PointCloud {self._name or ''!r} of {len(self._points):,} points>"
