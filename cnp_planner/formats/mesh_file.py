"""Triangle meshes from files, through trimesh.

Of a damaged text file trimesh returns what it can, in silence. So the triangles that such a file declares are counted
here, and it is refused unless all of them arrive.
"""

import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any

import numpy as np

from cnp_planner.formats.reading import NOT_UTF8, reading_bytes

MAX_TRIANGLES = 5_000_000
FILE_TYPES = ("stl", "obj", "ply", "off", "glb")

_CUT_SHORT = "it is cut short or damaged"
_OBJ_STATEMENT = re.compile("[A-Za-z_]+|curv2")


def read_mesh(path: str | os.PathLike[str]) -> tuple[np.ndarray, np.ndarray]:
    """The vertices, float64 (n, 3), and faces, int64 (m, 3), of all the file's parts in place, in the file's units.

    No other file is opened, whatever this one refers to. A ValueError names the file and what is wrong with it.
    """
    with reading_bytes(path) as content:
        if (kind := Path(path).suffix[1:].lower()) not in FILE_TYPES:
            raise ValueError(f"its name must end in one of .{', .'.join(FILE_TYPES)}")
        if not content:
            raise ValueError("it is empty")
        if kind == "glb":
            _check_glb(content)
        declared = None
        if not _is_binary(content, kind):
            content, declared = _checked_text(content, kind)
        parts = _parts(content, kind)
        count = sum(len(part.faces) for _, part in parts)
        if declared not in (None, count):
            raise ValueError(f"{_CUT_SHORT}: it has {declared:,} triangles, but {count:,} were read")
        if not 0 < count <= MAX_TRIANGLES:
            raise ValueError(f"it must have from 1 to {MAX_TRIANGLES:,} triangles, and has {count:,}")
        vertices, faces = zip(*(_placed(*part) for part in parts), strict=True)
        starts = np.cumsum([0, *map(len, vertices)])
        return np.concatenate(vertices), np.concatenate([part + starts[i] for i, part in enumerate(faces)])


def _parts(content: bytes, kind: str) -> list[tuple[np.ndarray, Any]]:
    """Each part's 4x4 transform and mesh."""
    import trimesh

    try:
        with np.errstate(all="ignore"):
            scene = trimesh.load_scene(BytesIO(content), file_type=kind, process=False, skip_materials=True)
        parts = [(matrix, scene.geometry[name]) for matrix, name in map(scene.graph.get, scene.graph.nodes_geometry)]
    except Exception as error:  # trimesh's parsers raise whatever the damage leads them to.
        raise ValueError(f"it is not a valid {kind.upper()} file: {error!r:.200}") from None
    if not all(isinstance(part, trimesh.Trimesh) for _, part in parts):
        raise ValueError("it holds points or lines without triangles; give points as a PointCloud")
    return parts


def _placed(matrix: np.ndarray, part: Any) -> tuple[np.ndarray, np.ndarray]:
    vertices = np.asarray(part.vertices, np.float64)
    faces = np.asarray(part.faces, np.int64)
    if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,) or ((faces < 0) | (faces >= len(vertices))).any():
        raise ValueError(f"{_CUT_SHORT}: a face lacks its vertices")
    if not (np.isfinite(vertices).all() and np.isfinite(matrix).all()):
        raise ValueError("it has a vertex that is NaN or infinite")
    mirrored = np.linalg.det(matrix) < 0
    return vertices @ matrix[:3, :3].T + matrix[:3, 3], faces[:, ::-1] if mirrored else faces


def _is_binary(content: bytes, kind: str) -> bool:
    if kind == "stl":
        return len(content) == 84 + 50 * int.from_bytes(content[80:84], "little")
    return kind == "glb" or (kind == "ply" and b"format binary" in content[:200])


def _check_glb(content: bytes) -> None:
    """Refuse the kinds of geometry that trimesh would leave out."""
    header = content[20 : 20 + int.from_bytes(content[12:16], "little")]
    if found := re.search(rb'"(KHR_draco_mesh_compression|EXT_meshopt_compression|EXT_mesh_gpu_instancing)"', header):
        raise ValueError(f"it uses {found[1].decode()}; export it without")
    if re.search(rb'"mode"\s*:\s*[236]\b', header):
        raise ValueError("it has triangle fans or line strips; export it as triangles")


def _checked_text(content: bytes, kind: str) -> tuple[bytes, int]:
    """The text with single spaces and no comments, as trimesh expects it, and how many triangles it declares."""
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise ValueError(NOT_UTF8)
    text = TextIOWrapper(BytesIO(content), encoding="utf-8-sig", errors="replace")
    statements = text if kind == "stl" else (line.partition("#")[0] for line in text)
    lines = [" ".join(words) for words in map(str.split, statements) if words]
    if kind == "obj":
        lines = _plain_obj(lines)
    count = {"obj": _obj_triangles, "stl": _stl_triangles, "ply": _ply_triangles, "off": _off_triangles}[kind](lines)
    if count is None:
        raise ValueError(f"{_CUT_SHORT}, or is not {kind.upper()}")
    return "\n".join([*lines, ""]).encode(), count


def _plain_obj(lines: list[str]) -> list[str]:
    """Only the vertices and faces, indexed from the start: trimesh counts negative indices from the file's end."""
    kept = []
    vertices = 0
    for line in "\n".join(lines).replace("\\\n", " ").splitlines():
        key, *values = line.split()
        if not _OBJ_STATEMENT.fullmatch(key) or (key in ("v", "f") and len(values) < 3):
            raise ValueError(f"{_CUT_SHORT}, at the line {line!r:.80}")
        if key == "v":
            kept.append(" ".join([key, *values[:3]]))
            vertices += 1
        elif key == "f":
            written = [int(value.partition("/")[0]) for value in values]
            indices = [index + vertices + 1 if index < 0 else index for index in written]
            if min(indices) < 1:
                raise ValueError(f"{_CUT_SHORT}, at the line {line!r:.80}")
            kept.append(" ".join([key, *map(str, indices)]))
        elif key == "surf":
            raise ValueError("it has a free-form surface; export it as polygons")
    return kept


def _obj_triangles(lines: list[str]) -> int:
    return sum(line.count(" ") - 2 for line in lines if line.startswith("f"))


def _stl_triangles(lines: list[str]) -> int | None:
    words = [line.partition(" ")[0].lower() for line in lines]
    return words.count("facet") if words[-1:] == ["endsolid"] else None


def _ply_triangles(lines: list[str]) -> int | None:
    header, _, body = "\n".join(lines).partition("\nend_header\n")
    rows = body.splitlines()
    start = 0
    faces = []
    for name, count, before in re.findall(r"^element (\S+) (\d+)((?:\nproperty (?!list).*)*)", header, re.MULTILINE):
        if name == "face":
            faces = [row.split(" ", before.count("\n"))[-1] for row in rows[start : start + int(count)]]
        start += int(count)
    return _polygon_triangles(faces) if rows and len(rows) == start else None


def _off_triangles(lines: list[str]) -> int | None:
    if not (header := re.match(r"C?OFF\s*(\d+) (\d+)", "\n".join(lines[:2]))):
        return None
    start = 1 + header[0].count("\n") + int(header[1])
    return _polygon_triangles(lines[start:]) if len(lines) == start + int(header[2]) else None


def _polygon_triangles(faces: list[str]) -> int | None:
    """Each face is its number of corners, and then their indices."""
    count = 0
    for face in faces:
        corners = face.partition(" ")[0]
        if not (corners.isdecimal() and 3 <= int(corners) <= face.count(" ")):
            return None
        count += int(corners) - 2
    return count
