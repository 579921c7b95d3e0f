"""Read the triangles of a robot's meshes."""

from functools import cache
from pathlib import Path

import numpy as np

from cnp_planner.formats.documents import within
from cnp_planner.formats.mesh_file import FILE_TYPES, MAX_TRIANGLES, read_mesh
from cnp_planner.world.checks import MAX_LENGTH, refusal
from cnp_planner.world.importing.collada import read_collada
from cnp_planner.world.importing.tree import Tree


def read_meshes(tree: Tree) -> None:
    """Give each mesh its triangles, scaled and facing outwards."""
    read, total = cache(_triangles), 0
    for link in tree.links.values():
        for piece in link.pieces:
            if piece.file is None:
                continue
            with within(f"link {link.name!r}"):
                triangles = read(piece.file) * piece.size["scale"]
                if not (largest := np.abs(triangles).max()) <= MAX_LENGTH / 5:
                    hint = 'If the file is in millimetres, give its <mesh> scale="0.001 0.001 0.001".'
                    raise refusal(f"the vertices of {piece.file}", largest, f"within {MAX_LENGTH / 5:g} m", hint)
            if (total := total + len(triangles)) > MAX_TRIANGLES:
                raise ValueError(f"its collision meshes have over {MAX_TRIANGLES:,} triangles in all")
            piece.triangles = triangles[:, ::-1] if np.prod(piece.size["scale"]) < 0 else triangles


def _triangles(path: Path) -> np.ndarray:
    if (kind := path.suffix[1:].lower()) == "dae":
        return read_collada(path)
    if kind not in FILE_TYPES:
        raise ValueError(f"cannot read {path}: its name must end in one of .{', .'.join(FILE_TYPES)}, .dae")
    vertices, faces = read_mesh(path)
    return vertices[faces]
