"""Every reader, on files that were saved in other ways, damaged, or are no files at all."""

import os
import re
import shutil
from codecs import BOM_UTF8
from pathlib import Path

import numpy as np
import pytest
import trimesh

from cnp_planner import Scene
from cnp_planner.world.importing.meshes import _triangles
from cnp_planner.world.importing.portable_urdf import portable_urdf
from cnp_planner.world.importing.srdf import read_srdf
from cnp_planner.world.importing.urdf import read_urdf
from cnp_planner.world.loading import read_robot

TOY = Path(__file__).with_name("format_1") / "toy"
BOX = trimesh.creation.box(bounds=[(0, 0, 0), (0.25, 0.5, 2)])
JSON = """{"format": 1, "obstacles": [
  {"type": "box", "size": [1, 2, 3], "position": [1e-3, 0, 0], "rpy": [0, 0, 1.5], "name": "étagère"},
  {"type": "sphere", "radius": 0.5, "position": [0, 1, 0]}]}"""
YAML = """# étagère
world:
  collision_objects:
    - {id: shelf, primitives: [{type: 1, dimensions: [1, 2, 3]}], pose: {position: [1e-3, 0, 1E1]}}
"""
URDF = """<?xml version="1.0"?>
<robot name="bras"><!-- étagère -->
  <link name="base"/>
  <link name="arm">
    <inertial><mass value="2"/><inertia ixx="1e-3" ixy="0" ixz="0" iyy="1E-3" iyz="0" izz=".001"/></inertial>
    <collision><origin xyz="0.1 0 0"/><geometry><box size="0.2 0.1 0.1"/></geometry></collision>
  </link>
  <joint name="turn" type="revolute">
    <parent link="base"/><child link="arm"/><axis xyz="0 0 1"/><limit lower="-2" upper="2" velocity="1" effort="9"/>
  </joint>
</robot>"""
SRDF = """<robot name="toy"><!-- étagère -->
  <disable_collisions link1="base" link2="upper"/>
  <group_state name="home"><joint name="elbow" value="5e-1"/></group_state>
</robot>"""
DAE = Path(__file__).with_name("part.dae").read_text()


def scene(path):
    return [repr(shape) for shape in Scene.load(path)]


def mesh(path):
    return _triangles(path).tolist()


def urdf(path):
    tree = read_urdf(path)
    return portable_urdf(tree)[0], tree.notes


def folder(path):
    robot = read_robot(path.parent)
    return robot.pairs, robot.tool_pose(robot.home).tolist(), [part.matrix().tolist() for part in robot.model.inertias]


TEXTS = {
    "scene.JSON": (scene, JSON),
    "scene.Yaml": (scene, YAML),
    "arm.URDF": (urdf, URDF),
    "arm.srdf": (lambda path: read_srdf(path, read_urdf(TOY / "robot.urdf")), SRDF),
    "robot.json": (folder, (TOY / "robot.json").read_text()),
    "robot.urdf": (folder, (TOY / "robot.urdf").read_text()),
    "part.DAE": (mesh, DAE),
    "part.OBJ": (mesh, "# étagère\n" + BOX.export(file_type="obj")),
    "part.Stl": (mesh, BOX.export(file_type="stl_ascii")),
    "part.off": (mesh, BOX.export(file_type="off")),
    "part.ply": (mesh, BOX.export(file_type="ply", encoding="ascii").decode()),
}
FILES = {name: (reader, text.encode()) for name, (reader, text) in TEXTS.items()}
FILES |= {f"binary.{kind}": (mesh, BOX.export(file_type=kind)) for kind in ("stl", "ply", "glb")}


@pytest.fixture
def place(tmp_path):
    return shutil.copytree(TOY, tmp_path / "mon bras é 100%20")


@pytest.fixture
def read(place):
    def read(name, content):
        (place / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return FILES[name][0](place / name)

    return read


@pytest.mark.parametrize("name", TEXTS)
def test_line_ends_marks_and_blank_lines_change_nothing(read, name):
    content = FILES[name][1]
    clean, windows = read(name, content), content.replace(b"\n", b"\r\n")
    for saved in (windows, content.replace(b"\n", b"\r"), b"\n" + content + b"\n\n", BOM_UTF8 + b"\r\n" + windows):
        assert read(name, saved) == clean


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_another_encoding_is_read_or_named(read, name, encoding):
    clean = read(name, TEXTS[name][1])
    try:
        assert read(name, TEXTS[name][1].encode(encoding)) == clean
    except ValueError as error:
        assert re.search(f"{name}.* as UTF-8", str(error))


@pytest.mark.parametrize("name", [name for name in FILES if name not in ("scene.Yaml", "part.OBJ")])
def test_a_file_that_is_cut_short_is_refused(read, name):
    """YAML and OBJ have no end mark."""
    content = FILES[name][1]
    for size in np.random.default_rng(0).integers(len(content) - 12, size=40):
        with pytest.raises(ValueError, match=name):
            read(name, content[:size])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", FILES)
def test_any_damage_is_read_or_refused_by_name(read, name):
    content, rng, refused = FILES[name][1], np.random.default_rng(0), 0
    numbers = [found.span() for found in re.finditer(rb"\d+", content)]
    for start, size in zip(rng.integers(len(content), size=20), rng.integers(1, 30, size=20), strict=True):
        end, number = start + size, rng.choice([b"-1", b"1e308", b"1e-320", b"70000", b"x"])
        edits = [(start, end, b""), (start, end, bytes(int(size))), (start, start + 1, rng.bytes(1))]
        edits += [(start, start, content[start:end]), (*(rng.choice(numbers) if numbers else (0, 0)), number)]
        for first, last, new in edits:
            try:
                read(name, content[:first] + new + content[last:])
            except ValueError as error:
                assert name in str(error)
                refused += 1
    assert refused >= 30


@pytest.mark.parametrize("name", FILES)
def test_a_folder_an_idle_pipe_and_a_huge_file_are_refused(place, name):
    reader, path = FILES[name][0], place / name
    with path.open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(ValueError, match=f"{name}.*limit of {16 if name.lower().endswith('rdf') else 256} MiB"):
        reader(path)
    path.unlink()
    os.mkfifo(path)
    with pytest.raises(ValueError, match=f"{name}.*nothing writes to it"):
        reader(path)
    path.unlink()
    path.mkdir()
    with pytest.raises(ValueError, match=f"{name}.*directory"):
        reader(path)


def test_a_pipe_is_read_to_its_end():
    ours, theirs = os.pipe()
    os.write(theirs, JSON.encode())
    os.close(theirs)
    assert len(Scene.load(f"/dev/fd/{ours}")) == 2
    os.close(ours)


DOUBLING = "".join(f'<node id="n{i}">' + 2 * f'<instance_node url="#n{i + 1}"/>' + "</node>" for i in range(40))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("scene.Yaml", "    - ", "\t- ", "spaces, not tabs"),
        ("scene.Yaml", "1E1", "1E3", "millimetres"),
        ("arm.URDF", "<!--", "<a>" * 100_000 + "</a>" * 100_000 + "<!--", "nested more than 100"),
        ("arm.URDF", "<!--", 501 * "<joint/>" + "<!--", "no more joints"),
        ("arm.URDF", '"base"/>', '"base">' + 5000 * "<visual/>" + "</link>", "at most 5,000 shapes"),
        ("arm.URDF", 'upper="2"', 'upper="${infeed}"', "xacro"),
        ("arm.URDF", '<parent link="base"/>', "", "'turn': <joint> needs a <parent>"),
        ("robot.urdf", '<mass value="1"', '<mass value="1,5"', "'upper': <mass>'s value must be a finite number"),
        ("robot.urdf", "iyy=", "iy=", "'upper': <inertia> needs a iyy"),
        ("robot.json", "[1.5, 1.5]", "[1.5, true]", r"limits.velocity\[1\] must be a positive number, got True"),
        (
            "robot.json",
            '"spheres": [',
            '"spheres": [' + 600 * "[0, 0, 0, 1],",
            "spheres must be a list of length <= 512",
        ),
        ("robot.json", '"spheres": [', '"spheres": [[0, 0, 0, 1e308],', "must be in metres"),
        ("part.OBJ", "\nf ", "\n\0\0", "damaged, at the line"),
        ("part.ply", "\n3 ", "\n2 ", "damaged"),
        ("part.DAE", "0 2 1 0", "0 2 1.5 0", "indices in a <p> have the character '.'"),
        ("part.DAE", "0 2 1 0", "0 2 -1 0", "indices in a <p> have the character '-'"),
        ("part.DAE", "0 2 1 0", "0 2 9 0", "not a valid DAE file: Invalid data index"),
        ("part.DAE", "0 0 0 1", "0 0 0 nan", "NaN"),
        ("part.DAE", 'meter="0.01"', 'meter="0"', "meter must be positive"),
        ("part.DAE", "<node>", '<node><instance_geometry url="#lost"/>', "'#lost', which is not in the file"),
        ("part.DAE", "<node>", '<node id="n"><instance_node url="#n"/>', "instance of itself"),
        ("part.DAE", "<node>", DOUBLING + '<node id="n40">', "over 100,000 nodes"),
    ],
    ids=lambda value: value[:20].replace("\0", ""),
)
def test_the_cause_is_named(read, name, old, new, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(name, TEXTS[name][1].replace(old, new, 1))


def test_a_dae_may_lack_some_normals(read):
    normals = '<input semantic="NORMAL" source="#p" offset="1"/><p>0 -1 2 -1 1 0 0 0 1 0 3 0 0 0 3 0 2 0 1 0 2 0 3 -1<'
    assert read("part.DAE", re.sub("<p>.*?<", normals, DAE)) == read("part.DAE", DAE)


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        ("</robot>", '<camera fov="60"/></robot>', "<camera> in the robot"),
        ("<joint ", '<joint author="Ann" ', "<joint>'s author in joint 'turn'"),
    ],
)
def test_what_a_urdf_says_in_vain_is_noted(read, old, new, note):
    assert read("arm.URDF", URDF.replace(old, new))[1] == [f"Not read, being unknown: {note}"]


def test_an_infinite_limit_is_not_taken_for_zero(place):
    (place / "arm.urdf").write_text(URDF.replace('lower="-2"', 'lower="-INF"'), encoding="utf-8")
    joint = read_urdf(place / "arm.urdf").joints["turn"]
    assert np.isnan(joint.lower) and joint.upper == 2


VENDOR = """<material name="grey"><color rgba=".5 .5 .5 1"/></material>
<transmission name="gear"><joint name="turn"><hardwareInterface>Effort</hardwareInterface></joint></transmission>
<gazebo reference="arm"><collision><surface/></collision><sensor:camera/><plugin>$(find kit)/a.yaml</plugin></gazebo>
<ros2_control name="drive" type="system"><joint name="turn"><command_interface name="position"/></joint></ros2_control>
</robot>"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("</robot>", VENDOR),
        ("<robot ", '<robot xmlns="http://www.ros.org" xmlns:xacro="http://www.ros.org/wiki/xacro" version="1.0" '),
        ("<robot ", "<!DOCTYPE robot>\n<robot "),
        ("<limit ", '<safety_controller k_velocity="40"/><calibration rising="0"/><limit drake:acceleration="9" '),
        ("<collision>", '<visual><geometry><mesh filename="C:\\CAD\\a.STL"/></geometry></visual><collision name="">'),
        ('" ', '"\r\n\t'),
    ],
)
def test_what_exporters_and_vendors_add_changes_nothing(read, old, new):
    assert read("arm.URDF", URDF.replace(old, new)) == read("arm.URDF", URDF)


@pytest.mark.parametrize(
    "filename",
    [
        "package://mon%20bras%20%C3%A9%20100%2520/meshes/0_lower.stl",
        "package://mon bras é 100%20\\meshes\\0_lower.STL",
        "package:///meshes/0_lower.stl",
        "package://meshes/0_lower.stl",
        ".\\meshes\\0_lower.stl",
    ],
)
def test_mesh_paths_as_exporters_write_them(place, filename):
    (place / "arm.urdf").write_text(re.sub("<box .*?>", lambda _: f'<mesh filename="{filename}"/>', URDF), "utf-8")
    assert read_urdf(place / "arm.urdf").links["arm"].pieces[0].file.samefile(place / "meshes/0_lower.stl")
