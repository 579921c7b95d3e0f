"""A piece of collision geometry as coal's shape, as points around it, as an exact round, and as a scene's obstacle."""

from typing import Any

import coal
import numpy as np

from cnp_planner.world.description import Round
from cnp_planner.world.importing.hulls import primitive_hull
from cnp_planner.world.importing.tree import Piece, moved


def primitive(piece: Piece) -> coal.CollisionGeometry:
    shape = {"box": coal.Box, "sphere": coal.Sphere, "cylinder": coal.Cylinder, "capsule": coal.Capsule}[piece.kind]
    return shape(*_sizes(piece))


def outer_points(piece: Piece) -> np.ndarray:
    """Points in its own frame whose convex hull encloses it."""
    return piece.triangles.reshape(-1, 3) if piece.kind == "mesh" else primitive_hull(piece.kind, *_sizes(piece))


def round_of(piece: Piece, hull: int = 0) -> Round | None:
    """A sphere, capsule or cylinder that has a volume, in its link's frame."""
    if piece.kind in ("box", "mesh"):
        return None
    [radius] = piece.size["radius"]
    [length] = piece.size.get("length", [0.0])
    if not radius or (piece.kind == "cylinder" and not length):
        return None
    ends = moved(np.outer([-length / 2, length / 2], [0, 0, 1]), piece.pose)
    return Round(hull, "cylinder" if piece.kind == "cylinder" else "capsule", ends, radius)


def diagonal(piece: Piece) -> float:
    return float(np.linalg.norm(np.ptp(outer_points(piece), axis=0)))


def obstacle_entry(piece: Piece) -> dict[str, Any]:
    """A primitive's type and size, as in a scene file."""
    size = {"height" if key == "length" else key: values for key, values in piece.size.items()}
    return {"type": piece.kind} | {key: values if key == "size" else values[0] for key, values in size.items()}


def _sizes(piece: Piece) -> list[float]:
    return [value for values in piece.size.values() for value in values]
