"""Robot folders that were moved, edited or damaged."""

import json
import shutil
from pathlib import Path

import pytest

from cnp_planner import load_robot
from cnp_planner.formats.robot_file import format_description, parse_description

TOY = Path(__file__).with_name("format_1") / "toy"
ROUND = {"hull": 0, "kind": "capsule", "ends": [[0, 0, 0], [0, 0, 0.01]], "radius": 0.005}
ROD = {"joint": "rod", "driver": "elbow", "multiplier": -1, "offset": 0.5}


@pytest.fixture
def folder(tmp_path):
    only_description = shutil.ignore_patterns("*.onnx", "*.safetensors")
    return shutil.copytree(load_robot().folder, tmp_path / "bras articulé", ignore=only_description)


def edit(folder, change):
    document = json.loads((folder / "robot.json").read_text())
    change(document)
    (folder / "robot.json").write_text(json.dumps(document))


def test_an_edited_copy_loads_by_a_relative_path(folder, monkeypatch):
    edit(folder, lambda robot: robot["limits"].update(velocity=[1] * 7))
    monkeypatch.chdir(folder.parent)
    robot = load_robot(folder.name)
    assert robot.folder == folder.resolve()
    assert robot.limits.velocity.tolist() == [1.0] * 7


def test_shells_are_optional(folder):
    edit(folder, lambda robot: (robot.pop("shells"), robot.pop("shell_pairs")))
    assert (load_robot(folder).shells, load_robot(folder).shell_pairs) == ((), ())


def test_files_saved_on_windows(folder):
    for path in (folder / "robot.json", folder / "robot.urdf"):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert load_robot(folder).pairs == load_robot().pairs


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda robot: robot.update(format=3), "format 3 is newer"),
        (lambda robot: robot.update(format=1, torque_rate=[1] * 7), "is not an entry of format 1"),
        (lambda robot: robot.update(format=2, torque_rate=[True] * 7), r"torque_rate\[0\] must be a number or null"),
        (lambda robot: robot.update(format=2, max_tool_speed=1700), "mm/s"),
        (lambda robot: robot.update(assumed={"jerk": ["wing"]}), "assumed.jerk must be a list of some of"),
        (lambda robot: robot.update(format="one"), '"format" must be a whole number'),
        (lambda robot: robot.pop("format"), 'no "format"'),
        (lambda robot: robot.pop("pairs"), "lacks the key 'pairs'"),
        (lambda robot: robot.update(payload=1), "unknown key 'payload'; valid keys: format, name"),
        (lambda robot: robot.update(home=[0] * 6), "home must be 7 numbers"),
        (lambda robot: robot.update(home=[0] * 7), "home must be within the joint limits"),
        (lambda robot: robot.update(fingers=[0.04]), "fingers must be 2 finite numbers"),
        (lambda robot: robot.update(tool="tip"), "tool 'tip'.*valid tools"),
        (lambda robot: robot.update(name=3), "name must be a name"),
        (lambda robot: robot.update(limits=[]), "limits must be an object"),
        (lambda robot: robot.update(bodies=[]), "bodies must be a list of length >= 1"),
        (lambda robot: robot.update(pairs="all"), "pairs must be a list"),
        (lambda robot: robot["pairs"].append([3, 11]), "indices i < j of the 11 bodies"),
        (lambda robot: robot["shells"][0].update(link="wing"), "no link 'wing'"),
        (lambda robot: robot["shells"][0].update(radius=0), r"shells\[0\].radius must be in metres, above 0"),
        (lambda robot: robot["shells"][2].update(ends=[[0, 0, 0]]), r"shells\[2\].ends must be two points"),
        (lambda robot: robot.pop("shells"), "each of shell_pairs must be indices i < j of the 0 shells"),
        (lambda robot: robot["joint_names"].reverse(), "before the one that carries it"),
        (lambda robot: robot["limits"].update(jerk=[0] * 7), r"limits.jerk\[0\] must be a positive"),
        (
            lambda robot: robot["limits"].update(jerk=[float("nan")] * 7),
            r"jerk\[0\] must be a positive number, got nan",
        ),
        (lambda robot: robot["limits"].update(lower=[9] * 7), "limits.lower must be below"),
        (lambda robot: robot["bodies"][1].update(name="wing"), "no link 'wing'"),
        (lambda robot: robot["bodies"][1].update(hulls=[]), r"bodies\[1\].hulls must be a list of length >= 1"),
        (
            lambda robot: robot["bodies"][1]["hulls"][0].append([0, 0]),
            r"bodies\[1\].hulls\[0\]\[\d+\] must be x, y and z",
        ),
        (lambda robot: robot["bodies"][1]["hulls"][0].append([0, 0, 1]), "enclose the hulls"),
    ],
)
def test_a_wrong_entry_is_named(folder, change, message):
    edit(folder, change)
    with pytest.raises(ValueError, match=message) as error:
        load_robot(folder)
    assert "robot.json" in str(error.value)


@pytest.mark.parametrize("name", ["robot.json", "robot.urdf"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "No such file"),
        (lambda path: path.write_bytes(b""), "not valid"),
        (lambda path: path.write_bytes(path.read_bytes()[:3000]), "not valid"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"panda", b"p\xe2nda")), "UTF-8"),
    ],
)
def test_a_damaged_file_is_named(folder, name, damage, message):
    damage(folder / name)
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        load_robot(folder)


def test_a_missing_mesh_is_named(folder):
    (folder / "meshes/3_panda_link3.stl").unlink()
    with pytest.raises(ValueError, match=r"3_panda_link3\.stl is missing"):
        load_robot(folder)


def parse(rounds=(), **changes):
    document = json.loads((TOY / "robot.json").read_text()) | {"format": 2} | changes
    if rounds:
        document["bodies"][0]["rounds"] = rounds
    return parse_description(json.dumps(document), TOY)


def bodies(count, hulls=1, spheres=1):
    return [
        {"name": "base", "hulls": [[[0, 0, 0]]] * hulls, "spheres": [[0, 0, 0, 1]] * spheres, "overshoot": 1}
    ] * count


def rods(count):
    names = [f"rod{index}" for index in range(count)]
    return {"linkage_names": names, "mimics": [ROD | {"joint": name} for name in names]}


def test_the_keys_of_format_2_are_read():
    robot = parse([ROUND], other_tools=["tip"], linkage_names=["rod"], mimics=[ROD], locked={"lift": 0.2})
    assert (robot.tools, robot.linkage_names, robot.locked) == (("tcp", "tip"), ("rod",), {"lift": 0.2})
    [exact] = robot.bodies[0].rounds
    assert (exact.kind, exact.ends.tolist(), exact.radius) == ("capsule", ROUND["ends"], 0.005)
    assert robot.mimics[0].position(2) == -1.5


def test_a_robot_may_be_at_every_limit_at_once():
    robot = parse(other_tools=["a", "b", "c"], bodies=bodies(59, 16, 16) + bodies(1, 80, 80), **rods(30))
    assert sum(len(body.spheres) for body in robot.bodies) == sum(len(body.hulls) for body in robot.bodies) == 1024


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 1, "locked": {"lift": 0}}, "locked is not an entry of format 1"),
        ({"format": 1, "rounds": [ROUND]}, "rounds is not an entry of format 1"),
        ({"other_tools": ["tcp"]}, "'tcp' must be only once"),
        ({"other_tools": "tip"}, "other_tools must be a list"),
        ({"other_tools": list("abcd")}, "5 tools, and the limit is 4"),
        ({"linkage_names": ["rod"]}, "linkage 'rod' must be in mimics"),
        ({"linkage_names": ["rod"], "mimics": [ROD | {"driver": "left_slide"}]}, "must both move in a plan"),
        (rods(31), "33 joints .* the limit is 32"),
        ({"locked": {"elbow": 0}}, "'elbow' must be only once"),
        ({"locked": {"lift": float("nan")}}, r"locked\[\.\.\.\] must be a finite number"),
        ({"locked": [["lift", 0]]}, "locked must be an object"),
        ({"bodies": bodies(64)}, "65 bodies, counting a held one"),
        ({"bodies": bodies(5, hulls=205)}, "1,025 hulls"),
        ({"bodies": bodies(5, spheres=205)}, "1,025 spheres"),
        ({"rounds": [ROUND | {"kind": "cone"}]}, r"rounds\[0\].kind must be one of capsule, cylinder"),
        ({"rounds": [ROUND | {"radius": -1}]}, r"rounds\[0\].radius must be in metres, above 0"),
        ({"rounds": [ROUND | {"hull": 1}]}, "different indices, from 0 to 0"),
        ({"rounds": [ROUND, ROUND]}, "different indices"),
        ({"rounds": [ROUND | {"kind": "cylinder", "ends": [[0, 0, 0]] * 2}]}, "two different ends"),
    ],
)
def test_a_wrong_entry_of_format_2_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        parse(**changes)


def test_empty_keys_of_a_tree_do_not_take_format_2():
    assert json.loads(format_description({"other_tools": (), "linkage_names": [], "locked": {}})) == {"format": 1}
    assert json.loads(format_description({"locked": {"lift": 0.0}}))["format"] == 2
