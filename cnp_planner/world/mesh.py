"""A triangle mesh as an obstacle."""

import os
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cnp_planner.formats.mesh_file import read_mesh
from cnp_planner.world.bvh import BvhShape, as_triples, checked_points
from cnp_planner.world.checks import number, numbers, plain, refusal
from cnp_planner.world.pose import Pose
from cnp_planner.world.shapes import ORIGIN
from cnp_planner.world.winding import solid_faces

MAX_UNSCALED = 5.0
"""Metres. A mesh as wide as this, or as far from its origin, is more likely a small part in millimetres."""


class Mesh(BvhShape):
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
        self._vertices = vertices
        self._faces, self._closed = solid_faces(vertices, faces)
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
        return checked_points(vertices * factors, name, hint)
    checked_points(vertices, name, hint)
    width = (vertices.max(axis=0, initial=-np.inf) - vertices.min(axis=0, initial=np.inf)).max()
    farthest = np.abs(vertices).max(initial=0.0)
    if max(width, farthest) >= MAX_UNSCALED:
        raise ValueError(
            f"{name} span {width:.3g} m and reach {farthest:.3g} m from their origin, and with no scale both must be "
            f"under {MAX_UNSCALED:g} m. {hint} If they are in metres, give scale=1."
        )
    return vertices
