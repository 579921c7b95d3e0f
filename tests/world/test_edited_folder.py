"""A folder whose robot.json no longer covers its URDF and meshes is refused."""

import json
import shutil

import numpy as np
import pytest
import trimesh

import cnp_planner as cnp
from cnp_planner.world.importer import import_robot
from cnp_planner.world.importing.covering import beyond_spheres, faces_around, point_outside
from cnp_planner.world.importing.folder_check import check_folder
from cnp_planner.world.importing.hulls import CORNERS
from cnp_planner.world.robot import SHIPPED

pytestmark = pytest.mark.filterwarnings("ignore::cnp_planner.world.importing.report.AssumptionWarning")

BAR = '<collision><origin xyz="0.2 0 0"/><geometry><box size="0.3 0.04 0.04"/></geometry></collision>'
URDF = f"""<robot name="toy">
  <link name="base"><collision><origin xyz="1 0 0"/><geometry><box size="0.1 2 2"/></geometry></collision></link>
  <link name="bar">{BAR}</link>
  <link name="yoke"><collision><geometry><mesh filename="yoke.stl"/></geometry></collision></link>
  <link name="tip"/>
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
    robot = import_robot(source / "toy.urdf", source / "out")
    assert len(robot.bodies[1].hulls) > 1 and robot.fixtures
    return robot.folder


@pytest.fixture
def folder(original, tmp_path):
    copy = shutil.copytree(original, tmp_path / "arm")
    cnp.load_robot(copy)  # Having passed before must not excuse an edit.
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


def test_a_filled_body_needs_spheres_in_its_hollow(folder):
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
        ('type="continuous">', 'type="continuous"><mimic joint="turn"/>', "'spin' has a <mimic>"),
    ],
)
def test_a_urdf_that_says_more_than_robot_json(folder, old, new, message):
    edit_urdf(folder, old, new)
    with pytest.raises(ValueError, match=rf"robot\.urdf.*{message}"):
        cnp.load_robot(folder)


def test_a_mesh_that_fills_the_hollow_between_its_hulls(folder):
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
