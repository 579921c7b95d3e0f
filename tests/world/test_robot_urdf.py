"""`load_robot` on URDFs: joints, limits, tools, meshes, fixtures, the cache and the command."""

import json
import os
import pickle
import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest
import trimesh
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

import cnp_planner as cnp
from cnp_planner.cli import main
from cnp_planner.world import importer
from cnp_planner.world.importing import bodies, budget, cache, contents
from cnp_planner.world.importing.cutting import cut
from cnp_planner.world.importing.hulls import hull_around, spread_directions
from cnp_planner.world.importing.meshes import read_meshes
from cnp_planner.world.importing.portable_urdf import portable_urdf
from cnp_planner.world.importing.report import AssumptionWarning
from cnp_planner.world.importing.tool import evident_tool
from cnp_planner.world.importing.urdf import read_urdf
from cnp_planner.world.robot import Mimic

pytestmark = pytest.mark.filterwarnings("ignore::cnp_planner.world.importing.report.AssumptionWarning")

LIMIT = '<limit lower="-2" upper="2" velocity="1.5" effort="30"/>'
BALL = '<sphere radius="0.03"/>'
DAE = Path(__file__).with_name("part.dae").read_text()


def shape(geometry=BALL, at="0 0 0", tag="collision"):
    return f'<{tag}><origin xyz="{at}"/><geometry>{geometry}</geometry></{tag}>'


def limb(name, parent, kind="revolute", at="0.2 0 0", axis="0 0 1", inside=None, limit=LIMIT):
    """A link, and the joint `to_<name>` that carries it."""
    return (
        f'<link name="{name}">{shape() if inside is None else inside}</link><joint name="to_{name}" type="{kind}">'
        f'<parent link="{parent}"/><child link="{name}"/><origin xyz="{at}"/><axis xyz="{axis}"/>{limit}</joint>'
    )


def mimic(driver, multiplier=1, offset=0):
    return f'{LIMIT}<mimic joint="to_{driver}" multiplier="{multiplier}" offset="{offset}"/>'


def chain(parent, prefix, count):
    return "".join(limb(f"{prefix}{i}", f"{prefix}{i - 1}" if i else parent) for i in range(count))


def mesh(filename, scale="1 1 1"):
    return shape(f'<mesh filename="{filename}" scale="{scale}"/>')


ARM = limb("a", "base", at="0 0 0.1") + limb("b", "a") + limb("c", "b")


@pytest.fixture(autouse=True)
def _few_trials(monkeypatch):
    monkeypatch.setattr(bodies, "TRIALS", 0)


@pytest.fixture
def urdf(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path / "cache"))

    def write(limbs=ARM, base=None):
        path = tmp_path / "mon bras é/urdf/arm.urdf"
        path.parent.mkdir(parents=True, exist_ok=True)
        base = shape() if base is None else base
        path.write_text(f'<robot name="toy"><link name="base">{base}</link>{limbs}</robot>', encoding="utf-8")
        return path

    return write


def pair_names(robot):
    return {(robot.bodies[i].name, robot.bodies[j].name) for i, j in robot.pairs}


def inside(points, hulls):
    planes = [ConvexHull(hull).equations for hull in hulls]
    return np.any([(points @ own[:, :3].T + own[:, 3]).max(axis=1) < 1e-8 for own in planes], axis=0)


def enclosed(points, body):
    return inside(points, body.hulls).all() and (cdist(points, body.spheres[:, :3]) <= body.spheres[:, 3]).any(1).all()


def surface(triangles):
    weights = np.vstack([np.eye(3), np.random.default_rng(0).dirichlet([0.5] * 3, 60)])
    return np.einsum("wv,tvx->twx", weights, triangles).reshape(-1, 3)


def boxes(*bounds):
    return trimesh.util.concatenate([trimesh.creation.box(bounds=np.reshape(ends, (2, 3))) for ends in bounds])


def test_a_urdf_plans_pickles_and_saves_trajectories(urdf, tmp_path):
    robot = cnp.load_robot(path := urdf())
    assert (robot.tool, robot.joint_names) == ("c", ("to_a", "to_b", "to_c"))
    assert pair_names(robot) == {("base", "b"), ("base", "c"), ("a", "c")}  # Though none of them can meet.
    assert pickle.loads(pickle.dumps(robot)) is robot is cnp.load_robot(str(path))
    cnp.plan(robot.home, cnp.JointGoal([1, 1, 1]), robot=path).save(tmp_path / "move.json")
    loaded = cnp.Trajectory.load(tmp_path / "move.json", robot=path)
    np.testing.assert_allclose(loaded.sample(0.01).q[-1], 1)


def test_assumed_limits_are_reported_once_and_can_be_set(urdf):
    blank = '<limit lower="0" upper="0" velocity="0" effort="0"/>'
    path = urdf(limb("a", "base", "continuous", limit="") + limb("b", "a", limit=blank) + limb("c", "b", "prismatic"))
    with pytest.warns(AssumptionWarning, match="Assumed velocity: 1 for to_a, to_b"):
        robot = cnp.load_robot(path)
    with warnings.catch_warnings(action="error"):
        cnp.load_robot(path)
    assert robot.model.nq == robot.model.nv == 3
    assert (robot.limits.upper.tolist(), robot.limits.effort.tolist()) == ([np.inf, np.pi, 2], [np.inf, np.inf, 30])
    assert (robot.assumed["upper"], robot.assumed["jerk"]) == (("to_b",), robot.joint_names)
    given = {"velocity": 2, "acceleration": np.array([4, 5, 6]), "jerk": 99, "effort": {"to_a": 7}}
    robot = cnp.load_robot(path, lower={"to_b": -1}, upper={"to_b": 1}, home={"to_b": 0.5}, **given)
    assert robot.assumed == {"effort": ("to_b",)}
    assert (robot.limits.acceleration.tolist(), robot.limits.lower[1], robot.home[1]) == ([4, 5, 6], -1, 0.5)


def test_a_continuous_joint_turns_without_limit_in_pybullet(urdf):
    bullet = pytest.importorskip("pybullet_utils.bullet_client").BulletClient()
    robot = cnp.load_robot(urdf(limb("a", "base", "continuous")))
    arm = bullet.loadURDF(str(robot.urdf), useFixedBase=True)
    bullet.setJointMotorControl2(arm, 0, bullet.VELOCITY_CONTROL, targetVelocity=10, force=100)
    for _ in range(240):
        bullet.stepSimulation()
    assert bullet.getJointState(arm, 0)[0] > 9
    bullet.disconnect()


def test_a_locked_joint_junk_inertia_and_a_feeble_motor(urdf):
    def mass(value):
        return f'{shape()}<inertial><origin xyz="0.2 0 0"/><mass value="{value}"/><inertia ixx="-1"/></inertial>'

    locked = '<limit lower="0.5" upper="0.5" velocity="1" effort="1"/>'
    path = urdf(
        limb("a", "base", axis="0 1 0", inside=mass(500))
        + limb("b", "a", limit=locked, inside=mass("nan"))
        + limb("c", "b")
    )
    with pytest.raises(ValueError, match=r"cannot hold the arm up.*'to_a' has 30.*effort=, with inf for none"):
        cnp.load_robot(path)
    robot = cnp.load_robot(path, effort={"to_a": np.inf})
    assert (robot.joint_names, robot.limits.effort.tolist()) == (("to_a", "to_c"), [np.inf, 30])
    np.testing.assert_allclose(robot.tool_pose([0, 0])[:2, 3], [0.4 + 0.2 * np.cos(0.5), 0.2 * np.sin(0.5)])
    assert np.linalg.eigvalsh(robot.model.inertias[1].inertia).min() >= 0
    assert re.search("not valid: b.*Locked.*to_b", " ".join(robot.notes))
    weak = cnp.load_robot(path, effort=200)
    assert abs(pin.computeGeneralizedGravity(weak.model, weak.model.createData(), weak.home)[0]) < 200


def test_mimics_on_the_arm_and_in_the_hand(urdf):
    arm = limb("a", "base") + limb("b", "a", limit=mimic("a", 2, 0.5)) + limb("c", "b", limit=mimic("b", -1))
    hand = limb("left", "d", at="0.1 0.1 0") + limb("right", "d", at="0.1 -0.1 0", limit=mimic("left", -1))
    robot = cnp.load_robot(urdf(arm + limb("d", "c") + hand), fingers=0.3)
    assert set(robot.mimics) == {
        Mimic("to_b", "to_a", 2, 0.5),
        Mimic("to_c", "to_a", -2, -0.5),
        Mimic("to_right", "to_left", -1, 0),
    }
    assert (robot.tool, robot.finger_names, robot.fingers) == ("d", ("to_left", "to_right"), (0.3, -0.3))
    assert (robot.limits.lower.tolist(), robot.limits.upper.tolist()) == ([-1.25, -2, -2, -2], [0.75, 2, 2, 2])


def test_a_crank_that_drives_the_arm_follows_it_instead(urdf):
    crank = limb("crank", "a", at="0 0 0.2", inside=shape(at="0.1 0 0"), limit=LIMIT.replace("2", "0.7"))
    robot = cnp.load_robot(urdf(limb("a", "base") + crank + limb("b", "a", limit=mimic("crank", -1))), tool="b")
    assert (robot.joint_names, robot.finger_names, robot.linkage_names) == (("to_a", "to_b"), (), ("to_crank",))
    assert robot.mimics == (Mimic("to_crank", "to_b", -1, 0),)
    assert robot.limits.upper[1] == 0.7


def test_a_list_of_fingers_is_in_pinocchios_order_and_may_include_a_head(urdf):
    hand = (
        limb("z", "c") + limb("mount", "c", "fixed", inside="") + limb("y", "mount") + limb("B", "c") + limb("A", "z")
    )
    robot = cnp.load_robot(urdf(ARM + hand), tool="c", fingers=[0.1, 0.2, 0.3, 0.4])
    assert (robot.finger_names, robot.fingers) == (("to_B", "to_y", "to_z", "to_A"), (0.1, 0.2, 0.3, 0.4))
    path = urdf(limb("a", "base") + limb("0head", "base", at="0 0 1") + limb("b", "a"))
    for given, hand_and_head in [([0.1], (0.1, 0)), (0.1, (0.1, 0)), ([0.2, 0.1], (0.1, 0.2))]:
        robot = cnp.load_robot(path, tool="a", fingers=given)
        assert (robot.finger_names, robot.fingers) == (("to_b", "to_0head"), hand_and_head)
    assert "to_0head at 0.2, to_b at 0.1" in " ".join(robot.notes)


def test_branches_stay_movable_and_an_earlier_tool_shortens_the_arm(urdf):
    path = urdf(limb("0head", "a", at="0 0 0.3", inside=shape(at="0.1 0 0")) + ARM)
    robot = cnp.load_robot(path, tool="b", fingers={"to_0head": 1.5})
    assert robot.joint_names == ("to_a", "to_b")
    assert (robot.finger_names, robot.fingers) == (("to_c", "to_0head"), (0, 1.5))
    assert {("base", "0head"), ("b", "0head")} <= pair_names(robot)


def test_only_what_is_new_needs_format_2(urdf):
    def version(limbs, **options):
        cube = shape('<box size="0.05 0.05 0.05"/>')
        robot = cnp.load_robot(urdf(limbs.replace(shape(), cube), base=cube), **options)
        return json.loads((robot.folder / "robot.json").read_text())["format"]

    assert version(ARM) == version(ARM + limb("head", "base", at="0 0 1"), tool=["c"]) == 1
    assert version(ARM, tool=["b", "c"]) == version(ARM + limb("rod", "a", limit=mimic("b")), tool="c") == 2


@pytest.mark.parametrize(
    ("limbs", "tool"),
    [
        (ARM + limb("tool0", "c", "fixed") + limb("camera", "c", "fixed", at="1 0 0"), "tool0"),
        (ARM + limb("gripper", "c"), "c"),
        (ARM + chain("c", "x", 2) + chain("c", "y", 2), "c"),
        (chain("base", "head", 2) + chain("base", "arm", 6) + limb("wheel", "base"), "arm5"),
        (ARM + limb("slide", "c", "prismatic", limit=mimic("c")), "slide"),
    ],
)
def test_the_evident_tool(urdf, limbs, tool):
    assert evident_tool(read_urdf(urdf(limbs))) == tool


def test_pairs_from_an_srdf_and_those_that_always_touch(urdf, tmp_path):
    path = urdf(limb("a", "base", at="0 0 0.1") + limb("b", "a", at="0 0 0.03") + limb("c", "b", at="0 0 0.031"))
    assert pair_names(cnp.load_robot(path)) == {("base", "b"), ("base", "c")}
    (srdf := tmp_path / "arm.srdf").write_text(
        '<robot><disable_collisions link1="c" link2="base"/>'
        '<group_state name="home"><joint name="to_b" value="0.25"/></group_state></robot>'
    )
    robot = cnp.load_robot(path, srdf=srdf)
    assert (pair_names(robot), robot.home.tolist()) == ({("base", "a"), ("base", "b")}, [0, 0.25, 0])
    assert "always within 2 mm: a and b, a and c, b and c" in " ".join(robot.notes)


@pytest.mark.parametrize("size", ["0.02 4 4", "0.02 0.2 0.2"])
@pytest.mark.parametrize("own_link", [False, True])
def test_a_wall_is_honoured(urdf, size, own_link):
    wall, floor = shape(f'<box size="{size}"/>', "0.2 0 0.1"), shape('<box size="3 3 0.1"/>', "0 0 0.02")
    arm = limb("a", "base", at="0 0 0.1", inside=shape(at="0.2 0 0"))
    path = (
        urdf(arm + limb("wall", "base", "fixed", "0 0 0", inside=wall), floor) if own_link else urdf(arm, floor + wall)
    )
    robot = cnp.load_robot(path)
    assert cnp.plan([1.5], cnp.JointGoal([1.0]), robot=robot).duration > 0
    assert abs(robot.home[0]) > 0.3
    with pytest.raises(cnp.GoalInCollision):
        cnp.plan([1.5], cnp.JointGoal([0.5 if size == "0.02 4 4" else 0.0]), robot=robot)


def test_standing_on_the_floor_of_a_cell_mesh_does_not_allow_touching_its_wall(urdf):
    path = urdf(limb("a", "base", at="0 0 0.03", inside=shape(at="0.2 0 0")), mesh("cell.stl"))
    boxes([-2, -2, -0.1, 2, 2, 0], [0.2, -2, 0.01, 0.3, 2, 2]).export(path.with_name("cell.stl"))
    assert cnp.plan([1.5], cnp.JointGoal([1.0]), robot=path).duration > 0
    with pytest.raises(cnp.GoalInCollision):
        cnp.plan([1.5], cnp.JointGoal([0.0]), robot=path)


def test_an_obstacle_that_shares_a_fixtures_name_may_not_be_touched(urdf):
    robot = cnp.load_robot(urdf(base=shape('<box size="3 3 0.1"/>', "0 0 0.02")))
    assert ("base", "a") in robot.fixtures.allowed
    scene = robot.among(own := cnp.Scene([cnp.Sphere(0.1, name="base")]))
    assert scene.names == ("base", "base (of the robot)")
    assert not any("base" in pair for pair in scene.allowed)
    assert robot.among(own) is scene
    assert cnp.load_robot().among(own) is own


def test_a_concave_link_is_enclosed_and_its_concavity_is_free(urdf):
    yoke = boxes([0, -0.1, 0, 0.02, 0.1, 0.04], [0, -0.1, 0, 0.2, -0.095, 0.04], [0, 0.095, 0, 0.2, 0.1, 0.04])
    path = urdf(limb("a", "base", inside=mesh("yoke.stl")))
    yoke.export(path.with_name("yoke.stl"))
    body = cnp.load_robot(path).bodies[1]
    assert enclosed(surface(trimesh.load(path.with_name("yoke.stl")).triangles), body)
    assert not inside(np.array([[0.04, 0, 0.02], [0.1, 0.08, 0.02], [0.1, -0.08, 0.02]]), body.hulls).any()


@pytest.mark.parametrize("seed", range(4))
def test_any_triangles_are_inside_their_parts(seed):
    rng = np.random.default_rng(seed)
    triangles = 0.1 * rng.normal(size=(12, 1, 3)) + 0.04 * rng.normal(size=(12, 3, 3))
    triangles[..., 2] *= seed > 0
    parts, _ = cut(triangles, 0.005, 5)
    assert inside(surface(triangles), [hull_around(points, 16) for points in parts]).all()


def test_a_ring_is_opened():
    parts, excess = cut(trimesh.creation.annulus(0.08, 0.1, 0.03).triangles, 0.01, 6)
    assert not inside(np.zeros((1, 3)), [hull_around(points, 64) for points in parts]).any()
    assert excess < 0.03


@pytest.mark.parametrize("count", [2000, 60_000])
def test_a_dense_hull_is_simplified_outwards(count):
    points = spread_directions(count) * [0.05, 0.05, 0.2]
    hull = hull_around(points, 128)
    assert len(hull) <= 128
    assert inside(points, [hull]).all()
    assert ConvexHull(hull).volume < 1.2 * ConvexHull(points[::7]).volume


def test_too_many_links_and_shapes_are_merged(urdf):
    studs = "".join(
        limb(f"stud{i}", "c", "fixed", f"0.05 0 {i / 500}", inside=shape('<box size=".002 .002 .002"/>'))
        for i in range(50)
    )
    comb = "".join(shape('<box size=".004 .004 .004"/>', f"0 0 {i / 5000}") for i in range(230))
    tree = read_urdf(urdf(ARM + studs + limb("comb", "b", "fixed", inside=comb)))
    bodies.limit_bodies(tree, 47)
    links = [link for link in tree.links.values() if link.pieces]
    bodies.enclose(links, len(links))
    parts = bodies.limit_hulls(links, 255)
    assert len(parts) == 47
    assert sum(len(own.hulls) for own in parts.values()) <= 255
    assert inside(np.array([[0.05, 0, 0], [0.05, 0, 0.002]]), parts["c"].hulls).all()
    assert inside(np.outer(np.arange(230) / 5000, [0, 0, 1]) + 0.0019, parts["comb"].hulls).all()


@pytest.mark.parametrize(("count", "room", "rounds"), [(5, 5, 5), (5, 4, 0), (130, 130, 130)])
def test_spheres_are_exact_unless_their_hulls_are_merged(urdf, count, room, rounds):
    beads = "".join(shape(at=f"0 0 {i / 100}") for i in range(count))
    link = read_urdf(urdf(limb("a", "base", inside=beads))).links["a"]
    bodies.enclose([link], 1)
    parts = bodies.limit_hulls([link], room)["a"]
    assert len(parts.rounds) == rounds
    assert sum(map(len, parts.hulls)) <= budget.BODY_VERTICES
    assert inside(0.03 * spread_directions(500), parts.hulls).all()


def test_the_sizes_are_the_kernels():
    from cnp_planner.kernels import robot as room

    ours = budget.MOVING_JOINTS, budget.TOOLS, budget.BODIES, budget.CONTROLLER_CAPSULES, budget.HULLS, budget.SPHERES
    assert ours == (room.JOINTS, room.TOOLS, room.LINKS, room.CAPSULES, room.HULLS, room.SPHERES)


@pytest.mark.parametrize(
    "filename",
    [
        "package://mon bras é/meshes/part.STL",
        "package://renamed/meshes/part.STL",
        "..\\meshes\\part.STL",
        "../meshes/Part.stl",
        "file://{}",
        "{}",
        "meshes/part.STL",
    ],
)
def test_a_mesh_is_found_and_scaled(urdf, filename):
    (file := urdf().parents[1] / "meshes/part.STL").parent.mkdir()
    boxes([0, 0, 0, 10, 20, 30]).export(file, "stl")
    tree = read_urdf(urdf(limb("a", "base", inside=mesh(filename.format(file), "-0.001 0.001 0.002"))))
    read_meshes(tree)
    triangles = tree.links["a"].pieces[0].triangles
    np.testing.assert_allclose([triangles.min((0, 1)), triangles.max((0, 1))], [[-0.01, 0, 0], [0, 0.02, 0.06]])
    assert np.linalg.det(triangles).sum() > 0
    assert len(tree.notes) == ("renamed" in filename)


@pytest.mark.parametrize("up", ["Y_UP", "Z_UP"])
def test_a_visual_stands_in_and_a_dae_has_units(urdf, up):
    visual = mesh("part.dae").replace("collision", "visual")
    lost = mesh("lost.dae").replace("collision", "visual")
    path = urdf(limb("a", "base", inside=visual) + limb("b", "a", inside=lost), base=shape() + lost)
    path.with_name("part.dae").write_text(DAE.replace("Z_UP", up))
    robot = cnp.load_robot(path, unchecked_links=["b"])
    np.testing.assert_allclose(robot.bodies[1].hulls[0].max(axis=0), [0.01, 0.02, 0.03])
    assert re.search("<visual> is used: a NOT CHECKED.*: b", " ".join(robot.notes))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("><", ">\r\n<").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: f'\n<?xml version="1.0" encoding="ISO-8859-1"?><!-- é -->{text}'.encode("latin-1"),
        lambda text: text.replace("</robot>", "<gazebo><sensor:camera/></gazebo></robot>").encode(),
        lambda text: text.replace("0.2 0 0", " 2e-1\t0  0 ").replace('xyz="0 0 1"', 'xyz="0 0 5"').encode(),
    ],
)
def test_files_as_people_save_them(urdf, save):
    clean = portable_urdf(read_urdf(path := urdf()))[0]
    path.write_bytes(save(path.read_text(encoding="utf-8")))
    assert portable_urdf(read_urdf(path))[0] == clean


@pytest.mark.parametrize(
    ("limbs", "options", "message"),
    [
        (ARM[:200], {}, "not valid XML"),
        (limb("a", "base", "floating"), {}, "'to_a'.*floating.*make this joint fixed"),
        (ARM + '<xacro:include filename="hand.xacro"/>', {}, "xacro file; expand it"),
        (limb("a", "base", at="${x} 0 0"), {}, "xacro file; expand it"),
        (limb("a", "base", at="0,2 0 0"), {}, "xyz must be 3 finite numbers"),
        (limb("a", "base", at="0 0 330"), {}, "millimetres"),
        (limb("a", "base", axis="0 0 0"), {}, "axis is zero"),
        (limb("a", "nowhere"), {}, "'nowhere', which does not exist"),
        (limb("a", "b") + limb("b", "a"), {}, "form a loop"),
        (ARM + limb("a", "c"), {}, "two links are named 'a'"),
        (ARM + '<link name="spare"/>', {}, "base, spare have no parent"),
        (limb("a", "base", limit=mimic("b")) + limb("b", "a", limit=mimic("a")), {}, "loop of mimics"),
        (limb("a", "base", "prismatic", limit=""), {}, "has no range"),
        (limb("a", "base", inside=""), {}, "no link that moves has a <collision>"),
        (limb("a", "base", inside=mesh("package://kit/lost.stl")), {}, r"Tried:\n.*kit.lost\.stl"),
        (limb("a", "base", "fixed"), {}, "no movable joint"),
        (chain("base", "a", 33), {}, "33 joints would move"),
        (chain("base", "a", 32) + limb("rod", "a0", limit=mimic("a1")), {"tool": "a31"}, "33 joints would move"),
        (limb("a", "base", "continuous") + limb("b", "a", "prismatic", limit=mimic("a")), {"tool": "a"}, "without end"),
        (ARM, {"tool": []}, "1 to 4 different frames"),
        (ARM, {"tool": ["c", "c"]}, "1 to 4 different frames"),
        (ARM, {"tool": ["a", "b", "c", "to_a", "to_b"]}, "1 to 4 different frames"),
        (ARM, {"tool": ["c", "base"]}, "tool 'base' is not a frame that a joint moves"),
        (ARM + limb("head", "base"), {"tool": "b", "fingers": [0, 0, 0]}, "for to_c; or for to_c, to_head"),
        (chain("base", "a", 501), {}, "1 to 500 links"),
        (chain("base", "l", 4) + chain("base", "r", 4), {}, "several arms.*l3, r3"),
        (ARM, {"tool": "base"}, "valid tools: a, b, c"),
        (ARM, {"velocity": {"to_z": 1}}, "valid joints: to_a, to_b, to_c"),
        (ARM, {"jerk": 0}, "must be positive"),
        (ARM, {"jerk": "high"}, "jerk must be one number"),
        (ARM, {"lower": 3}, "no position is within the limits"),
        (ARM, {"home": 3}, "home must be within"),
        (ARM, {"srdf": "lost.srdf"}, r"lost\.srdf"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_what_is_wrong_is_named(urdf, limbs, options, message):
    with pytest.raises(ValueError, match=message):
        cnp.load_robot(urdf(limbs), **options)


def test_entities_and_options_for_a_folder_are_refused(urdf):
    (path := urdf()).write_text('<!DOCTYPE robot [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><robot name="&b;"/>')
    with pytest.raises(ValueError, match="entities"):
        cnp.load_robot(path)
    with pytest.raises(ValueError, match="velocity is an option for a URDF"):
        cnp.load_robot("panda", velocity=1)


def test_edits_are_noticed_and_a_damaged_cache_is_rebuilt(urdf, monkeypatch):
    path = urdf(limb("a", "base", inside=mesh("part.stl")))
    boxes([0, 0, 0, 0.01, 0.01, 0.01]).export(part := path.with_name("part.stl"))
    first, before = cnp.load_robot(path), part.stat()
    boxes([0, 0, 0, 0.01, 0.01, 0.02]).export(part)
    os.utime(part, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cnp.load_robot(path).bodies[1].hulls[0].max() == pytest.approx(2 * first.bodies[1].hulls[0].max())
    path.write_text(path.read_text().replace("1.5", "1.6"))
    robot = cnp.load_robot(path)
    assert robot.limits.velocity.tolist() == [1.6]
    for file in ("robot.json", "robot.urdf", cache.MANIFEST):
        whole = (robot.folder / file).read_bytes()
        (robot.folder / file).write_bytes(whole.replace(b"1.6", b"9.6")[:-1])
        cache._known.clear()
        cnp.load_robot(path)
        assert (robot.folder / file).read_bytes() == whole
    cache._known.clear()
    monkeypatch.delattr(contents, "folder_files")
    assert cnp.load_robot(path).folder == robot.folder


def test_processes_that_import_at_once_agree(urdf):
    program = "import sys, cnp_planner; print(cnp_planner.load_robot(sys.argv[1]).folder)"
    command = [sys.executable, "-W", "ignore", "-c", program, urdf()]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    [folder] = {process.communicate()[0].strip() for process in processes}
    assert sorted(os.listdir(folder)) == [cache.MANIFEST, "robot.json", "robot.urdf"]
    assert cache._is_whole(Path(folder))


def test_the_command_writes_the_same_robot_and_replaces_nothing(urdf, tmp_path, capsys):
    arguments = ["add-robot", str(urdf()), "--out", str(out := tmp_path / "new/arm"), "--velocity", "to_b=0.5"]
    main([*arguments, "--lower", "-1", "-1", "-1.5"])
    assert re.search(r"\nc +1 +0 mm +1 +[\d.]+ mm\n.*Assumed acceleration: 3 for every", capsys.readouterr().out, re.S)
    same = cnp.load_robot(urdf(), velocity={"to_b": 0.5}, lower=[-1, -1, -1.5]).folder / "robot.json"
    assert json.loads((out / "robot.json").read_text()) == json.loads(same.read_text())
    with pytest.raises(SystemExit):
        main(arguments)
    assert "already exists" in capsys.readouterr().err
    assert cnp.load_robot(out).limits.lower.tolist() == [-1, -1, -1.5]
    assert os.listdir(out.parent) == ["arm"]


@pytest.mark.parametrize("name", ["fr3", "ur5"])
def test_a_shipped_robot_points_down_at_home_and_plans(name):
    robot = cnp.load_robot(name)
    pose = robot.tool_pose(robot.home)
    assert robot.name == name
    assert pose[0, 3] > 0.25
    assert pose[2, 2] < -0.999
    assert cnp.plan(robot.home, cnp.JointGoal(robot.home + 0.2), robot=robot, proposals=0).origin == "direct"


def slide(name, parent, axis, upper, inside=""):
    limit = f'<limit lower="0" upper="{upper}" velocity="0.25" effort="900"/>'
    return limb(name, parent, "prismatic", "0 0 0", axis, inside, limit)


def test_a_post_on_the_base_counts_although_no_sample_meets_it(urdf):
    gantry = slide("x", "base", "1 0 0", 1) + slide("y", "x", "0 1 0", 1) + slide("z", "y", "0 0 1", 3, shape())
    robot = cnp.load_robot(urdf(gantry, shape('<box size="0.02 0.02 0.1"/>', "0.5 0.5 0")))
    with pytest.raises(cnp.GoalInCollision):
        cnp.plan([0.2, 0.5, 0], cnp.JointGoal([0.5, 0.5, 0]), robot=robot)


@pytest.mark.parametrize(("at", "pairs"), [("0.2 0 0", 1), ("0 0 0", 0)])
def test_links_with_only_frames_between_them_are_checked_unless_they_meet_there(urdf, at, pairs):
    frames = limb("b", "a", at="0.07 0 0", inside="") + limb("c", "b", at=at, inside="")
    ball = '<sphere radius="0.035"/>'
    path = urdf(limb("a", "base") + frames + limb("d", "c", at="0 0 0", inside=shape(ball if pairs else BALL)), "")
    assert len(cnp.load_robot(path).pairs) == pairs


def test_one_value_is_refused_for_mirrored_fingers(urdf):
    right = limb("right", "c", "prismatic", limit='<limit lower="-0.04" upper="0" velocity="1" effort="9"/>')
    robot = cnp.load_robot(urdf(ARM + slide("left", "c", "0 0 1", 0.04, shape()) + right), tool="c")
    assert any("to_right at -0.04" in note for note in robot.notes)
    with pytest.raises(ValueError, match="fingers that differ"):
        cnp.plan([0, 0, 0, 0.04], cnp.JointGoal([1, 0, 0]), robot=robot)


def test_a_mesh_that_turns_up_later_is_used(urdf):
    path = urdf(ARM + limb("d", "c", "fixed", inside=shape('<mesh filename="late.stl"/>', tag="visual")))
    with pytest.raises(ValueError, match="was not found"):
        cnp.load_robot(path)
    trimesh.creation.box((0.1, 0.1, 0.1)).export(path.with_name("late.stl"))
    assert cnp.load_robot(path).bodies[-1].name == "d"


def test_a_folder_that_is_made_again_has_its_new_limits(urdf, tmp_path):
    importer.import_robot(urdf(), tmp_path / "arm")
    cnp.load_robot(tmp_path / "arm")
    for robot in (importer.import_robot(urdf(), tmp_path / "arm", velocity=0.1), tmp_path / "arm"):
        assert np.abs(cnp.plan([0, 0, 0], cnp.JointGoal([1, 0, 0]), robot=robot, tool="to_c").sample().qd).max() < 0.1


def test_home_is_clear_of_every_fixture_of_a_link(urdf):
    cell = shape('<box size="2 2 0.02"/>', "0 0 0.5") + shape('<box size="2 2 0.02"/>', "0 0 -0.5")
    mast = limb("a", "base", at="0 0 0", axis="0 1 0", inside=shape('<box size="0.05 0.05 0.5"/>', "0 0 0.35"))
    robot = cnp.load_robot(urdf(mast + limb("cell", "base", "fixed", "0 0 0", inside=cell)))
    assert cnp.nearest(robot.home, robot=robot).distance > 0.002


def test_a_rotor_may_turn_inside_its_housing(urdf):
    path = urdf(limb("a", "base", at="0 0 0") + limb("b", "a", at="0 0 0.4"), mesh("housing.stl"))
    trimesh.creation.box((0.5, 0.5, 0.3)).export(path.with_name("housing.stl"))
    assert cnp.plan([0, 0], cnp.JointGoal([1, 1]), robot=path).duration > 0


@pytest.mark.parametrize("options", [{"clearance": 0.01}, {"qd0": [-0.2]}])
def test_a_carriage_runs_the_length_of_its_rail(urdf, options):
    path = urdf(slide("car", "base", "1 0 0", 6, shape(at="0 0 0.085")), shape('<box size="6 0.2 0.1"/>', "3 0 0"))
    samples = cnp.plan([1.0], cnp.JointGoal([5.5]), robot=path, timeout=10, **options).sample(0.01)
    assert samples.q[-1, 0] == 5.5 and np.abs(samples.qd).max() < 0.25
