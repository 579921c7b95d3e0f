"""Obstacles of many small parts: triangle meshes and point clouds. Each builds its tree of boxes when it is made."""

import os
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from cnp_planner.world.checks import MAX_LENGTH, length, number, numbers, plain, refusal
from cnp_planner.world.mesh_file import read_mesh
from cnp_planner.world.pose import Pose
from cnp_planner.world.shapes import ORIGIN, Shape
from cnp_planner.world.winding import solid_faces

MAX_ITEMS = 5_000_000
MAX_UNSCALED = 5.0
"""Metres. A mesh as wide as this, or as far from its origin, is more likely a small part in millimetres."""
MIN_RADIUS, MAX_RADIUS = 0.002, 0.03
"""Metres: the range of a radius that a cloud chooses. Beyond it, whole objects could lie between the points."""


class Tree(NamedTuple):
    """A row of the first three for each node, from the root, in the base frame. See `kernels.records`."""

    solids: np.ndarray
    bounds: np.ndarray
    links: np.ndarray
    points: np.ndarray


class Soup(Shape):
    __slots__ = ("_tree",)

    def _build(self, items: np.ndarray, closed: np.ndarray, ball: float) -> None:
        """`items` are (n, corners, 3), in the shape's own frame."""
        from cnp_planner.kernels.trees import build_tree

        pose, rows = self._pose, 2 * len(items) + 1
        items = (items.reshape(-1, 3) @ pose.rotation.T + pose.position).reshape(items.shape)
        solids, bounds, links = np.empty((rows, 17)), np.empty((rows, 6), np.float32), np.empty((rows, 4), np.int64)
        if len(items):
            solids[0, :12] = pose.flat
            nodes = build_tree(items, np.empty_like(items), closed.astype(np.int64), ball, solids, bounds, links)
        else:
            solids[0], bounds[0], links[0], nodes = (*pose.flat, 0, 0, 0, 0, 0), np.repeat((1e30, -1e30), 3), 0, 1
        points = items[:, 0] if items.shape[1] == 1 else np.empty((0, 3))
        self._keep(Tree(solids[:nodes].copy(), bounds[:nodes].copy(), links[:nodes].copy(), points))

    def _keep(self, tree: Tree) -> None:
        self._tree, self._solid, self._bounds = tree, tree.solids[0].tobytes(), tree.bounds[0].tobytes()

    def _settle(self, pose: Any, name: str | None) -> None:
        """Move the tree, which is many times quicker than building it again."""
        from cnp_planner.kernels.trees import move_tree

        old, before = self._tree, self._pose
        shift = self._label(pose, name) @ before.inverse()
        solids, bounds = np.empty_like(old.solids), np.empty_like(old.bounds)
        move_tree(np.array([shift.flat]), old.solids, solids, bounds)
        if old.bounds[0, 0] > old.bounds[0, 3]:  # An empty cloud is nowhere.
            bounds = old.bounds
        self._keep(Tree(solids, bounds, old.links, old.points @ shift.rotation.T + shift.position))


class Mesh(Soup):
    """The triangles of an STL, OBJ, PLY, OFF or GLB file, concave or not. Where they are closed, they are solid.

    With no `scale` they are in metres, and are refused if that makes them too large for a robot's cell.
    """

    __slots__ = ("_closed", "_faces", "_vertices")

    def __init__(
        self,
        path: str | os.PathLike[str],
        scale: float | ArrayLike | None = None,
        *,
        pose: Pose | ArrayLike = ORIGIN,
        name: str | None = None,
    ) -> None:
        factors = _scale_factors(scale)
        vertices, faces = read_mesh(path)
        self._take(_in_metres(vertices, factors, f"the vertices of {path}"), faces, pose, name)

    @classmethod
    def from_triangles(
        cls,
        vertices: ArrayLike,
        faces: ArrayLike,
        *,
        scale: float | ArrayLike | None = None,
        pose: Pose | ArrayLike = ORIGIN,
        name: str | None = None,
    ) -> Self:
        """A mesh of (n, 3) vertices and (m, 3) indices into them."""
        corners = _in_metres(as_triples(vertices, "vertices"), _scale_factors(scale), "vertices")
        indices = as_triples(faces, "faces")
        if not len(indices) or not ((indices >= 0) & (indices < len(corners)) & (indices % 1 == 0)).all():
            raise refusal("faces", faces, f"at least one row of three indices from 0 to {len(corners) - 1}")
        mesh = cls.__new__(cls)
        mesh._take(corners, indices.astype(np.int64), pose, name)
        return mesh

    def _take(self, vertices: np.ndarray, faces: np.ndarray, pose: Any, name: str | None) -> None:
        self._vertices, (self._faces, self._closed) = vertices, solid_faces(vertices, faces)
        self._vertices.flags.writeable = self._faces.flags.writeable = False
        self._label(pose, name)
        self._build(self._vertices[self._faces], self._closed, 0.0)

    @property
    def vertices(self) -> np.ndarray:
        """(n, 3), scaled, in the mesh's own frame."""
        return self._vertices

    @property
    def faces(self) -> np.ndarray:
        return self._faces

    def __repr__(self) -> str:
        return f"<Mesh {self._name or ''!r} of {len(self._faces):,} triangles>"


class PointCloud(Soup):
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
        self._points = _within_range(seen, "points")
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
        radius = covering_radius(PointTree(tree.bounds, tree.links, tree.points), self._points, self._pose)
        if radius > MAX_RADIUS:
            raise ValueError(
                f"the points are too sparse to choose a radius for: closing the gaps between them takes balls of "
                f"{radius:.3f} m, and the most that is chosen is {MAX_RADIUS:g} m. Give more points, crop those that "
                f"are out of reach, or give radius= in metres"
            )
        return max(radius, MIN_RADIUS)

    def _inflate(self, radius: float) -> None:
        """Give the new tree's balls this radius. Moving it nowhere fits its bounds to them."""
        from cnp_planner.kernels.records import BALL
        from cnp_planner.kernels.trees import move_tree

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


def as_triples(value: Any, name: str) -> np.ndarray:
    """A new float64 (n, 3) array. An image of points, (height, width, 3), is flattened."""
    try:
        array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
        if array.dtype.kind in "fiu" and (array.shape == (0,) or (array.ndim in (2, 3) and array.shape[-1] == 3)):
            if array.size > 3 * MAX_ITEMS:
                raise OverflowError
            return array.astype(float, order="C").reshape(-1, 3)
        came = f"an array of shape {array.shape} and type {array.dtype}"
    except (ValueError, TypeError, RuntimeError):
        came = f"a {type(value).__name__} that is not an array of numbers"
    except OverflowError:
        came = f"more than {MAX_ITEMS:,} rows"
    raise ValueError(f"{name} must be an (n, 3) array of numbers with n at most {MAX_ITEMS:,}, got {came}")


def _scale_factors(scale: Any) -> list[float] | None:
    if scale is None:
        return None
    factors = numbers(scale, 3, "scale") if isinstance(plain(scale), list | tuple) else [number(scale, "scale")]
    if 0.0 in factors:
        raise refusal("scale", scale, "a number or three that are not zero")
    return factors


def _in_metres(vertices: np.ndarray, factors: list[float] | None, name: str) -> np.ndarray:
    """The vertices, scaled. A part in millimetres that is read as metres lies beyond the arm, and stops nothing."""
    hint = "If they are in millimetres, give scale=0.001."
    if factors is not None:
        return _within_range(vertices * factors, name, hint)
    _within_range(vertices, name, hint)
    width = (vertices.max(axis=0, initial=-np.inf) - vertices.min(axis=0, initial=np.inf)).max()
    farthest = np.abs(vertices).max(initial=0.0)
    if max(width, farthest) >= MAX_UNSCALED:
        raise ValueError(
            f"{name} span {width:.3g} m and reach {farthest:.3g} m from their origin, and with no scale both must be "
            f"under {MAX_UNSCALED:g} m. {hint} If they are in metres, give scale=1."
        )
    return vertices


def _within_range(
    points: np.ndarray, name: str, hint: str = "If they are in millimetres, divide by 1000."
) -> np.ndarray:
    if not (largest := max(points.max(initial=0.0), -points.min(initial=0.0))) <= MAX_LENGTH:
        raise refusal(name, largest, f"finite and in metres, from {-MAX_LENGTH:g} to {MAX_LENGTH:g}", hint)
    return points
