"""A folder whose robot.json no longer covers its URDF and meshes is refused."""

import json
import shutil
from itertools import product

import numpy as np
import pytest
import trimesh

import cnp_planner as cnp
from cnp_planner.world.description import Round
from cnp_planner.world.importer import import_robot
from cnp_planner.world.importing.covering import beyond_spheres, faces_around, point_outside, round_in_round
from cnp_planner.world.importing.folder_check import check_folder
from cnp_planner.world.importing.hulls import CORNERS, spread_directions
from cnp_planner.world.robot import SHIPPED

pytestmark = pytest.mark.filterwarnings("ignore::cnp_planner.world.importing.report.AssumptionWarning")

BAR = '<collision><origin xyz="0.2 0 0"/><geometry><box size="0.3 0.04 0.04"/></geometry></collision>'
URDF = f"""<robot name="toy">
  <link name="base"><collision><origin xyz="1 0 0"/><geometry><box size="0.1 2 2"/></geometry></collision></link>
  <link name="bar">{BAR}</link>
  <link name="yoke"><collision><geometry><mesh filename="yoke.stl"/></geometry></collision></link>
  <link name="tip"/>
  <link name="knob">
    <collision><origin xyz="0 0 0.2"/><geometry><cylinder radius="0.03" length="0.1"/></geometry></collision>
    <collision><origin xyz="0.1 0 0.2"/><geometry><capsule radius="0.02" length="0.06"/></geometry></collision>
  </link>
  <joint name="twist" type="continuous"><parent link="bar"/><child link="knob"/><mimic joint="turn"/></joint>
  <joint name="turn" type="revolute"><parent link="base"/><child link="bar"/><axis xyz="0 0 1"/>
    <limit lower="-2" upper="2" velocity="1.5" effort="30"/></joint>
  <joint name="spin" type="continuous"><parent link="bar"/><child link="yoke"/><origin xyz="0.4 0 0"/></joint>
  <joint name="end" type="fixed"><parent link="yoke"/><child link="tip"/></joint>
</robot>"""
YOKE = [[0, -0.1, 0, 0.02, 0.1, 0.04], [0, -0.1, 0, 0.2, -0.095, 0.04], [0, 0.095, 0, 0.2, 0.1, 0.04]]


def boxes(*bounds):
    return trimesh.util.concatenate([trimesh.creation.box(bounds=np.reshape(ends, (2, 3))) for ends in bounds])


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    (source / "toy.urdf").write_text(URDF)
    boxes(*YOKE).export(source / "yoke.stl")
    robot = import_robot(source / "toy.urdf", source / "out", tool="tip")
    assert len(robot.bodies[1].hulls) > 1 and robot.fixtures
    return robot.folder


@pytest.fixture
def folder(original, tmp_path):
    copy = shutil.copytree(original, tmp_path / "arm")
    cnp.load_robot(copy)  # Having passed before must not let an edit through.
    return copy


def edit_json(folder, change):
    document = json.loads((folder / "robot.json").read_text())
    change(document)
    (folder / "robot.json").write_text(json.dumps(document))


def edit_urdf(folder, old, new):
    text = (folder / "robot.urdf").read_text()
    assert old in text
    (folder / "robot.urdf").write_text(text.replace(old, new))


@pytest.mark.parametrize("name", sorted(file.parent.name for file in SHIPPED.glob("*/robot.json")))
def test_the_shipped_folders_pass_what_loading_spares_them(name):
    robot = cnp.load_robot(name)
    check_folder(robot.folder, robot, robot.model)


def test_spheres_on_the_corners_alone(folder):
    def shrink(robot):
        robot["bodies"][0]["spheres"] = [[*corner, 0.005] for corner in robot["bodies"][0]["hulls"][0]]

    edit_json(folder, shrink)
    with pytest.raises(ValueError, match=r"robot\.json: the spheres of 'bar' must enclose its solid hulls"):
        cnp.load_robot(folder)


def test_a_filled_body_needs_spheres_in_its_concavity(folder):
    edit_json(folder, lambda robot: robot["bodies"][1].update(filled=1))
    with pytest.raises(ValueError, match="the spheres of 'yoke'"):
        cnp.load_robot(folder)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.3 0.04 0.04", "0.3002 0.04 0.04", "a box of link 'bar' reaches out"),
        ('xyz="0.2 0.0 0.0"', 'xyz="0.2 0.001 0.0"', "a box of link 'bar' reaches out"),
        ('yoke.stl"', 'yoke.stl" scale="1.1 1 1"', "of link 'yoke' reaches out"),
        ('<link name="tip">', f'<link name="tip">{BAR}', "'tip' has geometry, but no body"),
        ('<link name="tip">', f'<link name="tip">{BAR}'.replace("collision", "visual"), "'tip' has geometry"),
        ('<link name="base">', f'<link name="base">{BAR}', "'base' has geometry"),
        ('<link name="tip">', f'<link name="tip">{BAR}'.replace("collision", "colision"), "<colision>"),
        ('xyz="0.4 0.0 0.0" rpy="0.0 0.0 0.0"', 'quat_xyzw="0 0 1 0"', "must have rpy"),
        ('"spin" type="continuous">', '"spin" type="continuous"><mimic joint="turn"/>', "'spin' has a <mimic>"),
        ('multiplier="1.0"', 'multiplier="2.0"', "'twist' has a <mimic>"),
        ('radius="0.03"', 'radius="0.0301"', "a cylinder of link 'knob' reaches out"),
        ('sphere radius="0.02"', 'sphere radius="0.0201"', "a sphere of link 'knob' reaches out"),
    ],
)
def test_a_urdf_that_says_more_than_robot_json(folder, old, new, message):
    edit_urdf(folder, old, new)
    with pytest.raises(ValueError, match=rf"robot\.urdf.*{message}"):
        cnp.load_robot(folder)


@pytest.mark.parametrize(
    ("index", "change", "message"),
    [
        (0, {"radius": 0.0299}, "a cylinder of link 'knob' reaches out"),
        (0, {"ends": [[0, 0, 0.15], [0, 0, 0.2499]]}, "a cylinder of link 'knob' reaches out"),
        (1, {"kind": "cylinder"}, "a sphere of link 'knob' reaches out"),
        (1, {"ends": [[0.1, 0, 0.1701], [0.1, 0, 0.23]]}, "of link 'knob' reaches out"),
        (0, {"radius": 0.04}, "a cylinder of 'knob' must be inside hull 0"),
        (0, {"kind": "capsule"}, "a capsule of 'knob' must be inside hull 0"),
        (1, {"hull": 0}, "rounds"),
    ],
)
def test_a_round_must_cover_its_shape_and_stay_in_its_hull(folder, index, change, message):
    edit_json(folder, lambda robot: robot["bodies"][2]["rounds"][index].update(change))
    with pytest.raises(ValueError, match=message):
        cnp.load_robot(folder)


def test_without_its_rounds_a_body_has_its_hulls(folder):
    edit_json(folder, lambda robot: robot["bodies"][2].pop("rounds"))
    assert cnp.load_robot(folder).bodies[2].rounds == ()


@pytest.mark.parametrize("kinds", list(product(("capsule", "cylinder"), repeat=2)))
def test_a_round_that_passes_as_inside_another_has_no_point_outside(kinds):
    rng = np.random.default_rng(0)
    outer = Round(0, kinds[1], np.array([[0, 0, -1.0], [0, 0, 1]]), 0.7)
    inners = [Round(0, kinds[0], rng.uniform(-1, 1, (2, 3)) * [0.5, 0.5, 1.3], rng.uniform(0, 0.5)) for _ in range(500)]
    passed = [inner for inner in inners if round_in_round(inner, outer)]
    assert len(passed) > 50
    for inner in passed:
        offsets = spread_directions(200)
        if inner.kind == "cylinder":
            offsets = np.cross(offsets, inner.ends[1] - inner.ends[0])
        x, y, z = np.vstack(inner.ends[:, None] + inner.radius * offsets / np.linalg.norm(offsets, axis=1)[:, None]).T
        beyond_ends = np.maximum(np.abs(z) - 1, 0)
        assert np.linalg.norm([x, y, beyond_ends], axis=0).max() < 0.7 + 2e-5
        assert outer.kind == "capsule" or beyond_ends.max() < 2e-5


def test_a_mesh_that_fills_the_gap_between_its_hulls(folder):
    boxes([0, -0.1, 0, 0.2, 0.1, 0.04]).export(folder / "meshes/0_yoke.stl")  # Each corner is in a hull.
    with pytest.raises(ValueError, match=r"0_yoke\.stl of link 'yoke' reaches out"):
        cnp.load_robot(folder)


def test_harmless_edits_load_even_with_no_cache(folder, monkeypatch):
    monkeypatch.setenv("CNP_PLANNER_CACHE", str(folder / "robot.json"))
    edit_urdf(folder, "0.3 0.04 0.04", "0.2 0.04 0.04")
    edit_json(folder, lambda robot: robot["limits"].update(velocity=[3, 2]))  # These count, and not the URDF's.
    edit_json(folder, lambda robot: robot.pop("fixtures"))
    assert cnp.load_robot(folder).limits.velocity.tolist() == [3, 2]


def test_spheres_that_cover_a_surface_and_miss_the_middle():
    spheres = np.array([[*(2 * side * axis), 1.9] for axis in np.eye(3) for side in (-1, 1)])
    assert beyond_spheres(CORNERS, spheres) == pytest.approx(0.1, abs=1e-5)
    assert beyond_spheres(CORNERS, np.vstack([spheres, [0, 0, 0, 0.5]])) == 0


@pytest.mark.parametrize("gap", [0, 1e-4])
def test_a_triangle_across_two_hulls_is_outside_only_if_they_are_apart(gap):
    hulls = [faces_around(CORNERS + np.array([x, 0, 0])) for x in (-1, 1 + gap)]
    point = point_outside(np.array([[[-1.5, 0, 0], [1.5, 0.5, 0], [1.5, -0.5, 0.3]]]), hulls)
    assert point is None if gap == 0 else 0 < point[0] < gap
