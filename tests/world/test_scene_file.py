"""Scene files, and what all JSON files share."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import trimesh

from cnp_planner import Box, Capsule, Cylinder, Mesh, PointCloud, Pose, Scene, Sphere
from cnp_planner.formats.reading import MAX_BYTES

EXAMPLE = re.findall(r"```json\n(.*?)```", (Path(__file__).parents[2] / "docs/formats.md").read_text(), re.S)[0]
FORMAT_1 = """{"format": 1, "obstacles": [
{"type": "box", "size": [1, 2, 3], "position": [1e-3, 0, 0], "rpy": [0, 0, 1.5707963267948966], "name": "étagère"},
{"type": "sphere", "radius": 0.5, "position": [0, 1, 0]},
{"type": "cylinder", "radius": 0.1, "height": 2, "position": [0, 0, 1], "quat_xyzw": [1, 0, 0, 0]},
{"type": "capsule", "radius": 0.1, "height": 2, "position": [0, 0, 1], "quat_wxyz": [0, 0, 1, 0]}]}"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ma scène.json"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_format_1_keeps_its_meaning(path, encoding, newline):
    path.write_text(FORMAT_1, encoding, newline=newline)
    scene = Scene.load(str(path))
    assert scene.names == ("étagère", "sphere 1", "cylinder 2", "capsule 3")
    box, ball, *rods = scene
    assert (box.size, ball.radius, [(rod.radius, rod.height) for rod in rods]) == ((1, 2, 3), 0.5, [(0.1, 2)] * 2)
    expected = [
        (0, 1, 0, -1, 0, 0, 0, 0, 1, 0.001, 0, 0),
        (1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 0),
        (1, 0, 0, 0, -1, 0, 0, 0, -1, 0, 0, 1),
        (-1, 0, 0, 0, 1, 0, 0, 0, -1, 0, 0, 1),
    ]
    np.testing.assert_allclose([shape.pose.flat for shape in scene], expected, rtol=0, atol=1e-15)


def test_the_documented_example_loads(path):
    path.write_text(EXAMPLE)
    with pytest.raises(ValueError, match=r"obstacles\[4\] \('bin'\): .*bin\.stl: No such file"):
        Scene.load(path)
    (path.parent / "parts").mkdir()
    trimesh.creation.box((200, 200, 100)).export(path.parent / "parts/bin.stl")
    scene = Scene.load(path)
    assert [type(shape) for shape in scene] == [Box, Cylinder, Capsule, Sphere, Mesh, PointCloud]
    assert scene.obstacles[4].vertices.max(axis=0) == pytest.approx([0.1, 0.1, 0.05])
    assert {frozenset(pair) for pair in scene.allowed} == {frozenset(pair) for pair in json.loads(EXAMPLE)["allowed"]}


def test_stored_meshes_are_in_metres_however_large_and_clouds_keep_their_radius(path):
    trimesh.creation.box((20, 20, 1)).export(path.parent / "hall.stl")
    entries = [{"type": "mesh", "path": "hall.stl"}, {"type": "cloud", "radius": 0.002, "points": np.eye(3).tolist()}]
    path.write_text(json.dumps({"format": 1, "obstacles": [entry | {"position": [0, 0, 0]} for entry in entries]}))
    for _ in ("as written", "as saved"):
        hall, cloud = scene = Scene.load(path)
        assert (hall.vertices.max(), cloud.radius) == (10, 0.002)
        scene.save(path)


def test_a_moveit_mesh_is_in_metres_however_large(tmp_path):
    floor = {"vertices": (20 * np.eye(3)).tolist(), "triangles": [[0, 1, 2]]}
    message = {"id": "floor", "meshes": [floor], "mesh_poses": [{"position": [0, 0, 0]}]}
    (tmp_path / "scene.yaml").write_text(json.dumps({"world": {"collision_objects": [message]}}))
    assert Scene.load(tmp_path / "scene.yaml")["floor"].vertices.max() == 20


def test_meshes_clouds_and_pairs_come_back_without_their_files(path):
    trimesh.creation.icosphere(1).export(file := path.parent / "ball.ply")
    pose, points = Pose((0.1, 0.2, 0.3), rpy=(1, 2, 3)), np.random.default_rng(0).normal(size=(50, 3))
    points[3, 1] = np.nan
    mesh = Mesh(file, scale=(0.1, 0.2, 1 / 3), pose=pose, name="ball")
    clouds = [PointCloud(points, radius=0.01, pose=pose, name="seen"), PointCloud(points[3:4])]
    (scene := Scene([mesh, *clouds], allowed=[("ball", "panda_hand")])).save(path)
    file.unlink()
    loaded = Scene.load(path)
    assert loaded.allowed == scene.allowed
    for new, old in zip(loaded, scene, strict=True):
        for field in ("name", "pose", *(("vertices", "faces") if old is mesh else ("points", "radius"))):
            assert np.array_equal(getattr(new, field), getattr(old, field))


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"type": "mesh"}, "lacks the key 'path'"),
        ({"type": "mesh", "path": 3}, "path must be"),
        ({"type": "mesh", "path": "a.stl", "vertices": [], "faces": []}, "unknown key 'path'"),
        ({"type": "mesh", "vertices": np.eye(3).tolist(), "faces": [[0, 1, 3]]}, "faces"),
        ({"type": "mesh", "vertices": np.eye(3).tolist(), "faces": [[0, 1, 1.5]]}, "faces"),
        ({"type": "cloud", "radius": 0.01, "points": [[0, 0, 0], [0, 0]]}, "points must be"),
        ({"type": "cloud", "radius": 0.01, "points": [[0, 0, "1"]]}, r"points\[0\]\[2\] must be a number"),
        ({"type": "sphere", "radius": 1, "rotation": (2 * np.eye(3)).tolist()}, "rotation"),
        ({"type": "sphere", "radius": 1, "rotation": [0, 0, 0, 1]}, "rotation must be the 3 rows"),
    ],
)
def test_a_wrong_mesh_cloud_or_matrix_is_named(path, entry, message):
    path.write_text(json.dumps({"format": 1, "obstacles": [entry | {"position": [0, 0, 0]}]}))
    with pytest.raises(ValueError, match=rf"obstacles\[0\]: .*{message}"):
        Scene.load(path)


@pytest.mark.parametrize("allowed", ["ab", ["ab"], {"a": "b"}, [["a"]], [["a", 1]], [["a", "b", "c"]]])
def test_wrong_pairs_are_refused(path, allowed):
    path.write_text(json.dumps(json.loads(FORMAT_1) | {"allowed": allowed}))
    with pytest.raises(ValueError, match=f"{path.name}: .*allowed"):
        Scene.load(path)


def test_random_scenes_come_back(path):
    rng, names = np.random.default_rng(0), [None, "", 'a "b"\n\\', "棚", "\udc80"]
    for count in range(20):
        shapes = []
        for _ in range(count):
            a, b, c = rng.uniform(0, 2, 3)
            kind, sizes = [(Box, [(a, b, c)]), (Sphere, [a]), (Cylinder, [a, b]), (Capsule, [a, b])][rng.integers(4)]
            rpy = rng.uniform(-3, 3, 3) if rng.random() < 0.5 else rng.integers(-2, 3, 3) * np.pi / 2
            shapes.append(kind(*sizes, pose=Pose(rng.uniform(-9, 9, 3), rpy=rpy), name=names[rng.integers(5)]))
        Scene(shapes).save(path)
        assert [(repr(shape), shape.pose) for shape in Scene.load(path)] == [(repr(old), old.pose) for old in shapes]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2, "allowed": true', "format 2 is newer"),
        ('"format": 1', '"format": true', '"format" must be a whole number'),
        ('"format": 1', '"format": 0', '"format" must be a whole number'),
        ('"format": 1,', "", 'no "format"'),
        ('"format": 1', '"format": 1, "units": "mm"', "unknown key 'units'"),
        ('"sphere"', '"torus"', r"obstacles\[1\]: type must be one of box, sphere, .*, mesh, cloud, got 'torus'"),
        ('"rpy"', '"quat"', r"obstacles\[0\] \('étagère'\): the box has the unknown key 'quat'.*quat_xyzw"),
        ('"radius": 0.5', '"radius": 0.5, "height": 1', "the sphere has the unknown key 'height'"),
        ('"radius": 0.5', '"radius": 0.5, "radius": 1', "'radius' is repeated"),
        ('"radius": 0.5', '"radius": NaN', "radius must be a finite number"),
        ('"radius": 0.5', '"radius": 500', "millimetres"),
        (', "position": [0, 1, 0]', "", "lacks the key 'position'"),
        ("[1, 2, 3]", "[true, 2, 3]", r"size\[0\] must be a number, got True"),
        ("[1, 0, 0, 0]", "null", "quat_xyzw must be 4 numbers, got None"),
        ("[1, 0, 0, 0]", '[1, 0, 0, 0], "rpy": [0, 0, 0]', "one of quat_xyzw, quat_wxyz, rpy, rotation"),
        pytest.param("[1, 2, 3]", "[" * 200_000 + "]" * 200_000, "nested too deeply", id="deep"),
    ],
)
def test_a_fault_is_named(path, old, new, message):
    path.write_text(FORMAT_1.replace(old, new), "utf-8")
    with pytest.raises(ValueError, match=f"{path.name}: .*{message}"):
        Scene.load(path)


def test_any_cut_is_refused(path):
    content = FORMAT_1.encode()
    for end in range(len(content)):
        path.write_bytes(content[:end])
        with pytest.raises(ValueError, match=path.name):
            Scene.load(path)


@pytest.mark.parametrize("value", [None, True, "x", [], {}, [[]], [1, "2", 3], -1, 10**400])
def test_any_wrong_value_is_refused(path, value):
    for index, entry in enumerate(json.loads(FORMAT_1)["obstacles"]):
        for key in entry.keys() - {"name"}:
            document = json.loads(FORMAT_1)
            document["obstacles"][index][key] = value
            path.write_text(json.dumps(document))
            with pytest.raises(ValueError, match=rf"{path.name}: obstacles\[{index}\].*{key}"):
                Scene.load(path)


def test_a_missing_or_huge_file_is_refused(path):
    with pytest.raises(ValueError, match=f"{path.name}: No such file"):
        Scene.load(path)
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(ValueError, match=f"{path.name}: .*limit of 256 MiB"):
        Scene.load(path)


def test_what_would_not_load_is_not_saved(path):
    path.write_text("earlier")
    with pytest.raises(ValueError, match="position must be in metres"):
        Scene([Sphere(1, pose=Pose((99, 0, 0)) @ Pose((99, 0, 0)))]).save(path)
    assert path.read_text() == "earlier"


def test_an_stl_is_saved_with_each_vertex_once(tmp_path):
    trimesh.creation.icosphere(2, 0.1).export(tmp_path / "ball.stl")
    Scene([mesh := Mesh(tmp_path / "ball.stl")]).save(tmp_path / "scene.json")
    [loaded] = Scene.load(tmp_path / "scene.json")
    assert len(loaded.vertices) == 162
    np.testing.assert_array_equal(loaded.vertices[loaded.faces], mesh.vertices[mesh.faces])
