"""Prove of a folder what every plan relies on: the hulls enclose the links, and the spheres enclose the hulls."""

from pathlib import Path

import numpy as np
from scipy.spatial import QhullError

from cnp_planner.formats.documents import within
from cnp_planner.formats.robot_folder import DESCRIPTION_FILE, URDF_FILE
from cnp_planner.world.description import Body
from cnp_planner.world.importing.covering import beyond_spheres, faces_around, point_outside
from cnp_planner.world.importing.hulls import faces_of
from cnp_planner.world.importing.meshes import read_meshes
from cnp_planner.world.importing.pieces import outer_points
from cnp_planner.world.importing.tree import Link, Tree, moved

_REMEDY = "undo the edit, or make it in the robot's own URDF and import that again with `cnp-planner add-robot`"


def check_enclosure(folder: Path, bodies: tuple[Body, ...], tree: Tree) -> None:
    with within(f"cannot read {folder / DESCRIPTION_FILE}"):
        for body in bodies:
            _check_spheres(body)
    with within(f"cannot read {folder / URDF_FILE}"):
        read_meshes(tree)
        for link in tree.links.values():
            _check_hulls(link, [hull for body in bodies if body.name == link.name for hull in body.hulls])


def _check_spheres(body: Body) -> None:
    solids = [np.vstack(body.hulls)] if body.filled else body.hulls
    try:
        beyond = max(beyond_spheres(solid, body.spheres) for solid in solids)
    except QhullError:
        raise ValueError(f"the hulls or the spheres of {body.name!r} are degenerate; {_REMEDY}") from None
    if beyond:
        fault = f"the spheres of {body.name!r} must enclose its solid hulls, which reach {1000 * beyond:.3g} mm out"
        raise ValueError(f"{fault}; {_REMEDY}")


def _check_hulls(link: Link, hulls: list[np.ndarray]) -> None:
    if link.pieces and not hulls:
        raise ValueError(f"link {link.name!r} has geometry, but no body in {DESCRIPTION_FILE}; {_REMEDY}")
    faces = [faces_around(hull) for hull in hulls]
    for piece in link.pieces:
        triangles = piece.triangles if piece.kind == "mesh" else faces_of(outer_points(piece))
        if (point := point_outside(moved(triangles, piece.pose), faces)) is not None:
            shape = f"the mesh {piece.file.name}" if piece.file else f"a {piece.kind}"
            fault = f"{shape} of link {link.name!r} reaches out of its hulls in {DESCRIPTION_FILE}"
            raise ValueError(f"{fault}, at {point.round(4).tolist()}; {_REMEDY}")
