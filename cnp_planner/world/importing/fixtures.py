"""Geometry on the base that is better an obstacle than a body: a wall, a table, a cell."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cnp_planner.formats.shape_entries import pose_entry
from cnp_planner.world.importing.hulls import hull_around
from cnp_planner.world.importing.pairs import neighbours
from cnp_planner.world.importing.pieces import diagonal, obstacle_entry, outer_points
from cnp_planner.world.importing.srdf import Pair
from cnp_planner.world.importing.survey import NEAR, Solid, Survey, hulls_solid, piece_solid
from cnp_planner.world.importing.tree import Link, Piece, Tree, moved
from cnp_planner.world.pose import as_pose

LARGE, LARGEST_MOUNT = 0.6, 1.5  # metres of diagonal
MOST_COMPONENTS = 32
STEADY = np.arange(0.002, NEAR, 0.002)  # A link that is always on the same side of each of these gaps rides on a rail.


class Fixture(NamedTuple):
    name: str
    piece: Piece
    solid: Solid
    allowed: list[str]  # the links that may touch it


def mark_fixtures(tree: Tree, survey: Survey, disabled: set[Pair]) -> None:
    """Mark the large pieces on the base, and those that a link would ignore although it does not stay beside them.

    A link's only piece, or one whose pair an SRDF disables, is marked only if the other is seen to swing into it.
    """
    ignorable = disabled or neighbours(tree)
    moving = [link for link in tree.links.values() if link.pieces and survey.carrier(link.name)]
    for link in tree.below(tree.root, rigid=True):
        others = [other for other in moving if Pair((link.name, other.name)) in ignorable]
        solids = [_outline(other.name, other.pieces) for other in others]
        for piece in link.pieces:
            piece.fixture = diagonal(piece) > LARGE
            if not piece.fixture and solids:
                outline = _outline(link.name, [piece])
                leaving = [solid for solid in solids if not survey.close(outline, solid, NEAR).all()]
                doubtful = not disabled and len(link.pieces) > 1
                piece.fixture = any(doubtful or survey.close(outline, solid).any() for solid in leaving)


def collect_fixtures(tree: Tree, survey: Survey, moving: list[Solid], disabled: set[Pair]) -> list[Fixture]:
    """A link may touch one if it always does, or is mounted on it. An SRDF counts for a link of one piece."""
    fixtures: list[Fixture] = []
    adjacent = neighbours(tree)

    def may_touch(link: Link, piece: Piece, solid: Solid, other: Solid) -> bool:
        pair = Pair((link.name, other.link))
        if (pair in disabled and len(link.pieces) == 1) or survey.always_close(solid, other):
            return True
        if pair not in adjacent:
            return False
        beside = survey.close(solid, other, NEAR)
        small = diagonal(piece) < LARGEST_MOUNT
        if beside.all():
            return small or all(len(set(survey.close(solid, other, gap))) == 1 for gap in STEADY)
        return small and not beside.any() and _is_inside(piece, survey.place(other, solid))

    for link in tree.links.values():
        names: dict[tuple[str, ...], str] = {}
        link.pieces = [part for piece in link.pieces for part in (_components(piece) if piece.fixture else [piece])]
        for piece in [piece for piece in link.pieces if piece.fixture]:
            solid = piece_solid(link.name, piece)
            allowed = [other.link for other in moving if may_touch(link, piece, solid, other)]
            # Pieces share a name only if they share what may touch them, and a body of that name keeps it to itself.
            number = len(names) + 1 + bool(link.own_pieces)
            name = names.setdefault(tuple(allowed), link.name if number == 1 else f"{link.name} ({number})")
            fixtures.append(Fixture(name, piece, solid, allowed))
    tree.note([fixture.name for fixture in fixtures], "Fixed to the base, and added to every scene as obstacles")
    tree.note([f"{link} and {f.name}" for f in fixtures for link in f.allowed], "Allowed to touch")
    return fixtures


def fixture_entries(tree: Tree, fixtures: list[Fixture], files: dict[Piece, str]) -> dict[str, Any]:
    """As in `robot.json`. `files` has the path of each mesh in the folder."""
    obstacles = []
    for name, piece, solid, _ in fixtures:
        shape = {"type": "mesh", "path": files[piece]} if piece.kind == "mesh" else obstacle_entry(piece)
        obstacles.append({"name": name} | shape | pose_entry(as_pose(tree.pose(solid.link) * piece.pose, "origin")))
    return {"obstacles": obstacles, "allowed": [(f.name, link) for f in fixtures for link in f.allowed]}


def _outline(link: str, pieces: list[Piece]) -> Solid:
    points = np.vstack([moved(outer_points(piece), piece.pose) for piece in pieces])
    return hulls_solid(link, [hull_around(points, 64)])


def _is_inside(piece: Piece, point: np.ndarray) -> bool:
    """Of a mesh, by the solid angle that its triangles cover. coal sees only its surface."""
    rays = piece.triangles - point
    a, b, c = (rays / np.linalg.norm(rays, axis=2, keepdims=True)).swapaxes(0, 1)
    halves = np.arctan2(np.vecdot(a, np.cross(b, c)), 1 + np.vecdot(a, b) + np.vecdot(b, c) + np.vecdot(c, a))
    return bool(abs(halves.sum()) > np.pi)


def _components(piece: Piece) -> list[Piece]:
    """A mesh's separate solids, so that a link on its floor may not touch its wall. A cavity keeps it whole."""
    if piece.kind != "mesh":
        return [piece]
    corners = np.unique(piece.triangles.reshape(-1, 3), axis=0, return_inverse=True)[1].reshape(-1, 3)
    edges = corners.ravel(), np.roll(corners, 1, axis=1).ravel()
    count, labels = connected_components(coo_array((np.ones(corners.size), edges)), directed=False)
    if count > MOST_COMPONENTS:
        return [piece]
    parts = [piece.triangles[labels[corners[:, 0]] == label] for label in range(count)]
    boxes = np.array([[*part.min(axis=(0, 1)), *-part.max(axis=(0, 1))] for part in parts])
    nested = (boxes[:, None] < boxes).all(axis=2).any()
    return [piece] if nested else [replace(piece, triangles=part) for part in parts]
