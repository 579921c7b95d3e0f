"""Scene files, and what all JSON files share."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from cnp_planner import Box, Capsule, Cylinder, Pose, Scene, Sphere
from cnp_planner.world.reading import MAX_BYTES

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
    expected = [
        (0, 1, 0, -1, 0, 0, 0, 0, 1, 0.001, 0, 0, 0.5, 1, 1.5, 0, 0),
        (1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0.5),
        (1, 0, 0, 0, -1, 0, 0, 0, -1, 0, 0, 1, 0, 0, 1, 0.1, 0),
        (-1, 0, 0, 0, 1, 0, 0, 0, -1, 0, 0, 1, 0, 0, 1, 0, 0.1),
    ]
    np.testing.assert_allclose(scene.solids, expected, rtol=0, atol=1e-15)


def test_the_documented_example_loads(path):
    path.write_text(EXAMPLE)
    assert Scene.load(path).names == ("table", "can", "capsule 2", "sphere 3")


def test_random_scenes_come_back(path):
    rng, names = np.random.default_rng(0), [None, "", 'a "b"\n\\', "棚", "\udc80"]
    for count in range(20):
        shapes = []
        for _ in range(count):
            a, b, c = rng.uniform(0, 2, 3)
            kind, sizes = [(Box, [(a, b, c)]), (Sphere, [a]), (Cylinder, [a, b]), (Capsule, [a, b])][rng.integers(4)]
            rpy = rng.uniform(-3, 3, 3) if rng.random() < 0.5 else rng.integers(-2, 3, 3) * np.pi / 2
            shapes.append(kind(*sizes, pose=Pose(rng.uniform(-9, 9, 3), rpy=rpy), name=names[rng.integers(5)]))
        (scene := Scene(shapes)).save(path)
        loaded = Scene.load(path)
        assert [(type(shape), shape.name) for shape in loaded] == [(type(shape), shape.name) for shape in scene]
        np.testing.assert_array_equal(loaded.solids[:, 9:], scene.solids[:, 9:])
        np.testing.assert_allclose(loaded.solids, scene.solids, rtol=0, atol=1e-14)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2, "allowed": true', "format 2 is newer"),
        ('"format": 1', '"format": true', '"format" must be a whole number'),
        ('"format": 1', '"format": 0', '"format" must be a whole number'),
        ('"format": 1,', "", 'no "format"'),
        ('"format": 1', '"format": 1, "units": "mm"', "unknown key 'units'"),
        ('"sphere"', '"mesh"', r"obstacles\[1\]: type must be one of box, sphere, cylinder, capsule, got 'mesh'"),
        ('"rpy"', '"quat"', r"obstacles\[0\] \('étagère'\): the box has the unknown key 'quat'.*quat_xyzw"),
        ('"radius": 0.5', '"radius": 0.5, "height": 1', "the sphere has the unknown key 'height'"),
        ('"radius": 0.5', '"radius": 0.5, "radius": 1', "'radius' is repeated"),
        ('"radius": 0.5', '"radius": NaN', "radius must be a finite number"),
        ('"radius": 0.5', '"radius": 500', "millimetres"),
        (', "position": [0, 1, 0]', "", "lacks the key 'position'"),
        ("[1, 2, 3]", "[true, 2, 3]", "size must be free of null, true and false"),
        ("[1, 0, 0, 0]", "null", "quat_xyzw must be free of null"),
        ("[1, 0, 0, 0]", '[1, 0, 0, 0], "rpy": [0, 0, 0]', "one of quat_xyzw, quat_wxyz and rpy"),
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
