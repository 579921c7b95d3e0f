"""Mesh files of every type: whole, in parts, and damaged."""

import subprocess
import sys

import numpy as np
import pytest
import trimesh

from cnp_planner.formats import mesh_file
from cnp_planner.formats.mesh_file import read_mesh

BOX = trimesh.creation.box(bounds=[(0, 0, 0), (250, 0.5, 2)])
FILES = {
    "binary.STL": BOX.export(file_type="stl"),
    "text.stl": BOX.export(file_type="stl_ascii").encode(),
    "text.obj": BOX.export(file_type="obj").encode(),
    "binary.ply": BOX.export(file_type="ply"),
    "text.ply": BOX.export(file_type="ply", encoding="ascii"),
    "text.off": BOX.export(file_type="off").encode(),
    "binary.glb": BOX.export(file_type="glb"),
}
SQUARE = b"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content)
        return read_mesh(tmp_path / name)

    return read


@pytest.mark.parametrize("name", FILES)
def test_each_type_in_its_own_units(read, name):
    vertices, faces = read(name, FILES[name])
    assert (vertices.dtype, faces.dtype) == (np.float64, np.int64)
    assert np.array_equal(vertices[faces], BOX.triangles)


@pytest.mark.parametrize("name", [name for name in FILES if name.startswith("text")])
def test_text_from_other_editors(read, name):
    vertices, faces = read(name, b"\xef\xbb\xbf" + FILES[name].replace(b"\n", b" \r\n  ").replace(b" ", b"\t"))
    assert np.array_equal(vertices[faces], BOX.triangles)


def test_parts_are_placed_and_a_mirrored_one_stays_outward(read):
    scene = trimesh.Scene(BOX)
    scene.add_geometry(BOX, transform=trimesh.transformations.scale_and_translate([1, 1, -2], [0, 0, -1]))
    mesh = trimesh.Trimesh(*read("parts.glb", scene.export(file_type="glb")))
    assert (mesh.bounds[:, 2].tolist(), mesh.volume) == ([-5, 2], pytest.approx(3 * BOX.volume))


def test_several_solids_and_polygons(read):
    assert len(read("two.stl", 2 * (FILES["text.stl"] + b"\n"))[1]) == 24
    parts = b"# pi\xe8ce\no a\nusemtl a\nf 1 2 3 4\no b\nusemtl b\nv 0 0 1\nf -1 -4 -5\n"
    assert trimesh.Trimesh(*read("two.obj", SQUARE + parts)).area == 1.5
    assert len(read("mixed.off", b"OFF\n4 2 0\n" + SQUARE.replace(b"v ", b"") + b"4 0 1 2 3\n3 0 1 2\n")[1]) == 3


@pytest.mark.parametrize("kind", ["stl", "obj", "ply", "off"])
def test_no_garbled_line_loses_triangles_in_silence(read, kind):
    lines = FILES[f"text.{kind}"].splitlines()
    for index, line in enumerate(lines):
        first, _, rest = line.partition(b" ")
        for garbled in (first, first + b" x " + rest, line[:-2], line + b" " + line, b"\0" + line):
            try:
                _, faces = read(f"a.{kind}", b"\n".join([*lines[:index], garbled, *lines[index + 1 :]]))
            except ValueError:
                continue
            assert len(faces) == 12


def test_a_ply_is_checked_wherever_its_faces_are(read):
    vertices = "element vertex 4\n" + "".join(f"property float {axis}\n" for axis in "xyz")
    faces = "element face 2\nproperty uchar flags\nproperty list uchar int vertex_indices\n"
    header = f"ply\nformat ascii 1.0\n{vertices}{faces}element note 1\nproperty int n\nend_header\n".encode()
    content = header + SQUARE.replace(b"v ", b"") + b"0 3 0 1 2\n0 4 0 1 2 3\n7\n"
    assert len(read("a.ply", content)[1]) == 3
    with pytest.raises(ValueError, match="damaged"):
        read("a.ply", content.replace(b"0 4 0", b"0 2 0"))


def test_negative_indices_count_back_from_their_own_line(read):
    vertices, faces = read("a.obj", SQUARE + b"f -4//1 -3//1 \\\n-2//1\nv 0 0 9\nf -1 1 2\n")
    assert vertices[faces].sum(axis=1).tolist() == [[2, 1, 0], [1, 0, 9]]


def test_textures_need_neither_their_files_nor_pillow(tmp_path):
    (tmp_path / "a.obj").write_bytes(b"mtllib a.mtl\nusemtl a\n" + SQUARE + b"vt 0 0\nvt 1 1\nf 1/1 2/2 3/1\n")
    code = "import sys; sys.modules['PIL'] = None; import cnp_planner.formats.mesh_file as m; m.read_mesh(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.obj"], check=True)


@pytest.mark.parametrize("name", [name for name in FILES if name != "text.obj"])
def test_a_file_cut_anywhere_is_refused(read, name):
    content = FILES[name].rstrip() if name.startswith("text") else FILES[name]
    for size in [*range(0, len(content), 4), len(content) - 1]:
        with pytest.raises(ValueError, match=name):
            read(name, content[:size])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.stl", b"", "empty"),
        ("a.stl", bytes(84), "from 1 to 5,000,000 triangles"),
        ("a.stl", FILES["text.stl"] + b"\n" + FILES["text.stl"][:300], "cut short"),
        ("a.obj", SQUARE + b"f 1 2 3\nf 1 2", "cut short"),
        ("a.obj", SQUARE + b"f 1 2 9\n", "not a valid OBJ"),
        ("a.obj", SQUARE + b"v nan 0 0\nf 1 2 5\n", "NaN"),
        ("a.obj", SQUARE + b"f 0 1 2\n", "'f 0 1 2'"),
        ("a.obj", SQUARE + b"f 1 2 3\nsurf 0 1 0 1 1 2 3 4\n", "free-form"),
        ("a.glb", FILES["binary.glb"].replace(b'"mode":4', b'"mode":6'), "triangle fans"),
        ("a.obj", SQUARE, "PointCloud"),
        ("a.ply", FILES["text.ply"].rstrip() + b"99\n", "lacks its vertices"),
        ("a.pickle", FILES["binary.STL"], r"must end in one of \.stl"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(read, name, content, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(name, content)


def test_a_missing_file_and_too_many_triangles(read, tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"lost\.stl: No such file"):
        read_mesh(tmp_path / "lost.stl")
    monkeypatch.setattr(mesh_file, "MAX_TRIANGLES", 11)
    with pytest.raises(ValueError, match="from 1 to 11 triangles, and has 12"):
        read("a.stl", FILES["binary.STL"])
