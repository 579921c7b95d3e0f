"""Robot folders that were moved, edited or damaged."""

import json
import shutil

import pytest

from cnp_planner import load_robot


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
        (lambda robot: robot.update(format=2, torque_rate=[True] * 7), "free of true and false"),
        (lambda robot: robot.update(format=2, max_tool_speed=1700), "mm/s"),
        (lambda robot: robot.update(assumed={"jerk": ["wing"]}), "assumed.jerk must be a list of some of"),
        (lambda robot: robot.update(format="one"), '"format" must be a whole number'),
        (lambda robot: robot.pop("format"), 'no "format"'),
        (lambda robot: robot.pop("pairs"), "lacks the key 'pairs'"),
        (lambda robot: robot.update(payload=1), "unknown key 'payload'; valid keys: format, name"),
        (lambda robot: robot.update(home=[0] * 6), "home must be 7 finite numbers"),
        (lambda robot: robot.update(home=[0] * 7), "home must be within the joint limits"),
        (lambda robot: robot.update(fingers=[0.04]), "fingers must be 2 finite numbers"),
        (lambda robot: robot.update(tool="tip"), "tool 'tip'.*valid tools"),
        (lambda robot: robot.update(name=3), "name: expected a name"),
        (lambda robot: robot.update(limits=[]), "limits must be an object"),
        (lambda robot: robot.update(bodies=[]), "bodies is empty"),
        (lambda robot: robot.update(pairs="all"), "pairs must be a list"),
        (lambda robot: robot["pairs"].append([3, 11]), "indices i < j of the 11 bodies"),
        (lambda robot: robot["shells"][0].update(link="wing"), "no link 'wing'"),
        (lambda robot: robot["shells"][0].update(radius=0), r"shells\[0\].radius must be positive"),
        (lambda robot: robot["shells"][2].update(ends=[[0, 0, 0]]), r"shells\[2\].ends must be 2 by 3"),
        (lambda robot: robot.pop("shells"), "each of shell_pairs must be indices i < j of the 0 shells"),
        (lambda robot: robot["joint_names"].reverse(), "its movable joints are"),
        (lambda robot: robot["limits"].update(jerk=[0] * 7), "limits.jerk must be positive"),
        (lambda robot: robot["limits"].update(jerk=[float("nan")] * 7), "limits.jerk must be 7 finite numbers"),
        (lambda robot: robot["limits"].update(lower=[9] * 7), "limits.lower must be below"),
        (lambda robot: robot["bodies"][1].update(name="wing"), "no link 'wing'"),
        (lambda robot: robot["bodies"][1].update(hulls=[]), r"bodies\[1\].hulls is empty"),
        (lambda robot: robot["bodies"][1]["hulls"][0].append([0, 0]), r"bodies\[1\].hulls must be n by 3"),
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
