"""Robots made from others, held against the originals and against pinocchio's reading of the saved URDF."""

import gc
import json
import pickle
import subprocess
import sys
import weakref
from dataclasses import fields, is_dataclass, replace
from itertools import permutations

import coal
import numpy as np
import pinocchio as pin
import pybullet
import pytest
from scipy.spatial import ConvexHull

import cnp_planner as cnp
from cnp_planner.world.description import Description
from cnp_planner.world.joint_values import positions, velocities

pytestmark = pytest.mark.filterwarnings("ignore::cnp_planner.world.importing.report.AssumptionWarning")

PANDA, FR3, UR5 = map(cnp.load_robot, ("panda", "fr3", "ur5"))
WALL = cnp.Pose((0.3, -0.8, 1.1), rpy=(1.2, -0.5, 0.7))
FACING = cnp.Pose((1.2, 0, 0), rpy=(0, 0, np.pi))
TCP = cnp.Pose((0.02, 0, 0.2), rpy=(0.3, 0, 0))
TABLE = cnp.Box((1, 1, 0.1), pose=cnp.Pose((0, 0, -0.06)), name="table")
WEDGE = [(0, 0, 0), (0.05, 0, 0), (0, 0.05, 0), (0, 0, 0.05)], [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
SHAPES = [
    cnp.Cylinder(0.04, 0.1, pose=cnp.Pose((0, 0, 0.05))),
    cnp.Box((0.1, 0.02, 0.04), pose=cnp.Pose((0, 0, 0.12), rpy=(0, 0.2, 0.4))),
    cnp.Capsule(0.01, 0.06, pose=cnp.Pose((0.02, 0, 0.17), rpy=(0.3, 0, 0))),
    cnp.Sphere(0.02, pose=cnp.Pose((0.06, 0, 0.05))),
    cnp.Mesh.from_triangles(*WEDGE, pose=cnp.Pose((-0.09, 0, 0.05))),
]
PAIR = cnp.combine({"left": PANDA, "right": PANDA.mounted(FACING)})

# A continuous turret, a mimic on the arm, a linkage, a finger and a head.
CRANE = """<robot name="crane">{links}
<joint name="turn" type="continuous"><parent link="foot"/><child link="mast"/><origin xyz="0 0 .2"/>
  <axis xyz="0 0 1"/></joint>
<joint name="lift" type="revolute"><parent link="mast"/><child link="boom"/><origin xyz=".2 0 .2"/>
  <axis xyz="0 1 0"/><limit lower="-1" upper="1" velocity="1" effort="0"/></joint>
<joint name="level" type="revolute"><parent link="boom"/><child link="palm"/><origin xyz=".3 0 0"/>
  <axis xyz="0 1 0"/><limit lower="-1" upper="1" velocity="1" effort="0"/><mimic joint="lift" multiplier="-1"/></joint>
<joint name="balance" type="revolute"><parent link="mast"/><child link="rod"/><origin xyz="-.2 0 .2"/>
  <axis xyz="0 1 0"/><limit lower="-1" upper="1" velocity="1" effort="0"/><mimic joint="lift" multiplier=".5"/></joint>
<joint name="grip" type="prismatic"><parent link="palm"/><child link="jaw"/><origin xyz=".1 0 0"/>
  <axis xyz="0 1 0"/><limit lower="0" upper=".04" velocity="1" effort="0"/></joint>
<joint name="nod" type="revolute"><parent link="mast"/><child link="head"/><origin xyz="0 .3 .4"/>
  <axis xyz="1 0 0"/><limit lower="-1" upper="1" velocity="1" effort="0"/></joint></robot>"""


@pytest.fixture(scope="module")
def crane(tmp_path_factory):
    ball = '<collision><geometry><sphere radius=".03"/></geometry></collision>'
    links = (f'<link name="{name}">{ball}</link>' for name in ("foot", "mast", "boom", "palm", "rod", "jaw", "head"))
    (urdf := tmp_path_factory.mktemp("crane") / "crane.urdf").write_text(CRANE.format(links="".join(links)))
    return cnp.load_robot(urdf, tool="palm")


def assert_close(actual, expected, tolerance=1e-9):
    actual, expected = (getattr(value, "matrix", value) for value in (actual, expected))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def assert_same(a, b):
    """Of any part of a description."""
    if isinstance(a, cnp.Scene):
        assert (a.names, a.allowed) == (b.names, b.allowed)
        assert_same([shape.pose for shape in a], [shape.pose for shape in b])
    elif is_dataclass(a):
        assert_same(list(vars(a).values()), list(vars(b).values()))
    elif isinstance(a, list | tuple):
        for first, second in zip(a, b, strict=True):
            assert_same(first, second)
    elif isinstance(a, np.ndarray | cnp.Pose):
        assert_close(a, b)
    else:
        assert a == b


def assert_same_robot(a, b):
    for field in fields(Description):
        assert_same(getattr(a, field.name), getattr(b, field.name))
    assert_close(a.root, b.root)
    assert_close(weight(a, somewhere(a)), weight(b, somewhere(a)))
    for link in (*a.tools, *(body.name for body in a.bodies)):
        assert_close(a.link_pose(a.home, link), b.link_pose(a.home, link))


def somewhere(robot):
    return np.random.default_rng(0).uniform(*np.clip([robot.limits.lower, robot.limits.upper], -3, 3))


def weight(robot, q):
    """The effort that holds each planned joint still."""
    return pin.computeGeneralizedGravity(robot.model, robot.model.createData(), robot.configuration(q))[: len(q)]


def named_pairs(robot):
    return {(robot.bodies[i].name, robot.bodies[j].name) for i, j in robot.pairs}


def cell():
    left = replace(UR5, fixtures=cnp.Scene([TABLE], [("table", "shoulder_link")]))
    left = left.with_base("base").mounted(WALL).with_tool(TCP, shapes=SHAPES, mass=1.2)
    right = FR3.locked({"fr3_joint3": 0.2}).with_limits(velocity=1.0).mounted(FACING)
    return cnp.combine({"left": left, "right": right})


COMPOSED = {
    "mounted": lambda: UR5.with_base("base").mounted(WALL),
    "seen from its base": lambda: replace(UR5, fixtures=cnp.Scene([TABLE])).mounted(WALL).with_base("base"),
    "another frame": lambda: PANDA.with_tool("panda_link8"),
    "with a tool": lambda: UR5.with_tool(TCP, shapes=SHAPES, mass=1.2, com=(0, 0.01, 0.08)),
    "limited": lambda: FR3.with_limits(lower={"fr3_joint1": 0.5}, torque_rate=np.inf, max_tool_speed=0.25),
    "locked": lambda: PANDA.locked({"panda_joint3": 0.3, "panda_finger_joint1": 0.01}),
    "cell": lambda: cell().mounted(WALL),
}


def test_mounting_moves_every_link_and_fixture():
    robot = replace(PANDA, fixtures=cnp.Scene([TABLE])).mounted(WALL)
    for link in ("panda_link0", "panda_link4", "panda_leftfinger"):
        assert_close(robot.link_pose(PANDA.home, link), WALL @ PANDA.link_pose(PANDA.home, link))
    assert_close(robot.fixtures["table"].pose, WALL @ TABLE.pose)
    assert_close(robot.model.gravity.linear, (0, 0, -9.81))
    assert_close(weight(PANDA.mounted(cnp.Pose(rpy=(np.pi, 0, 0))), PANDA.home), -weight(PANDA, PANDA.home))


def test_mounting_places_the_base_link_however_often_it_is_done():
    once = UR5.with_base("base").mounted(WALL)
    assert_close(once.link_pose(UR5.home, "base"), WALL)
    assert_same_robot(UR5.with_base("base").mounted(FACING).mounted(WALL), once)


def test_a_base_after_mounting_changes_only_the_frame():
    mounted = UR5.mounted(WALL)
    seen = mounted.with_base("base")
    assert_close(seen.tool_pose(UR5.home), UR5.with_base("base").tool_pose(UR5.home))
    assert_close(weight(seen, UR5.home), weight(mounted, UR5.home))
    assert seen.with_base(None) is mounted


def test_a_moveit_scene_at_the_root_is_refused_for_a_mounted_robot(tmp_path):
    (path := tmp_path / "cell.yaml").write_text("world: {collision_objects: []}")
    with pytest.raises(ValueError, match=r"URDF's root.*mounted"):
        PANDA.mounted(WALL).among(cnp.Scene.load(path))


@pytest.mark.parametrize("frame", ["tool0", "wrist_3_joint"])
def test_a_tool_is_posed_in_the_present_one_and_weighs_at_its_centre_of_mass(frame):
    bare, q, com = UR5.with_tool(frame), somewhere(UR5), (0.03, -0.02, 0.1)
    robot = bare.with_tool(TCP, shapes=SHAPES, mass=2.0, com=com)
    assert_close(robot.tool_pose(q), bare.tool_pose(q) @ TCP.matrix)
    heights = [[(bare.tool_pose(q + h * step) @ (*com, 1))[2] for step in np.eye(6)] for h in (-1e-6, 1e-6)]
    assert_close(weight(robot, q) - weight(bare, q), 2.0 * 9.81 * np.diff(heights, axis=0)[0] / 2e-6, 1e-6)
    sphere = [shape for shape in robot.as_obstacles(q) if isinstance(shape, cnp.Sphere)]
    assert_close(sphere[0].pose.position, (bare.tool_pose(q) @ SHAPES[3].pose.matrix)[:3, 3])


def test_a_tool_is_checked_against_all_that_moves_against_it():
    robot = PAIR.with_tool(TCP, shapes=SHAPES[0], mass=0, on="right/panda_hand_tcp", name="probe")
    assert robot.tools == ("left/panda_hand_tcp", "probe")
    rigid = {f"right/panda_{link}" for link in ("link7", "hand", "leftfinger", "rightfinger")}
    expected = {(body.name, "probe") for body in PAIR.bodies if body.name not in rigid}
    assert named_pairs(robot) - named_pairs(PAIR) == expected


def test_a_tool_can_carry_another():
    robot = UR5.with_tool(TCP).with_tool(TCP, shapes=SHAPES[0], mass=0.1)
    assert_close(robot.tool_pose(UR5.home), UR5.tool_pose(UR5.home) @ (TCP @ TCP).matrix)
    assert (robot.tool, robot.with_tool("tcp").tool, robot.own_tools) == ("tcp_2", "tcp", ("tool0",))


def test_limits_change_only_where_given():
    robot = PANDA.with_limits(velocity={"panda_joint2": 0.5}, jerk=900, lower={"panda_joint1": 0.4}, max_tool_speed=0.2)
    assert robot.limits.velocity.tolist() == [2.175, 0.5, 2.175, 2.175, 2.61, 2.61, 2.61]
    assert (robot.limits.jerk.tolist(), robot.max_tool_speed) == ([900] * 7, 0.2)
    assert robot.home.tolist() == [0.4, *PANDA.home[1:]]
    assert_close(robot.torque_rate, PANDA.torque_rate)
    assert robot.with_limits(lower=PANDA.limits.lower).limits.lower[0] == PANDA.limits.lower[0]
    assert set(UR5.assumed) - set(UR5.with_limits(acceleration=3).assumed) == {"acceleration"}


def test_limits_of_mimics_and_continuous_joints(crane):
    robot = crane.with_limits(lower={"turn": -1, "level": 0.6}, upper={"turn": 1})
    assert robot.home[1] == -robot.home[2] <= -0.6
    with pytest.raises(ValueError, match="both 'lift' and its mimic 'level'"):
        robot.with_limits(lower={"lift": 0})
    with pytest.raises(ValueError, match="both given"):
        crane.with_limits(lower={"turn": -1})


@pytest.mark.parametrize("joint", [0, 2, 6])
def test_a_locked_robot_is_the_free_one_at_that_position(joint):
    q = somewhere(FR3)
    robot, rest = FR3.locked({FR3.joint_names[joint]: q[joint]}), np.delete(q, joint)
    assert robot.locked == {FR3.joint_names[joint]: q[joint]}
    assert_close(robot.tool_pose(rest), FR3.tool_pose(q))
    assert_close(weight(robot, rest), np.delete(weight(FR3, q), joint))
    assert_close(robot.ramps.offset, np.delete(FR3.ramps.offset, joint))
    assert named_pairs(robot) == named_pairs(FR3)


@pytest.mark.parametrize("given", [{"lift": 0.4}, {"level": -0.4}, {"balance": 0.2}])
def test_mimics_are_locked_with_their_driver(crane, given):
    robot = crane.locked(given)
    assert robot.locked == {"lift": 0.4, "level": -0.4, "balance": 0.2}
    assert (robot.joint_names, robot.linkage_names, robot.mimics) == (("turn",), (), ())
    for link in ("rod", "jaw"):
        assert_close(robot.link_pose([7.0], link), crane.link_pose([7.0, 0.4], link))


@pytest.mark.parametrize("free", [PANDA, FR3], ids=repr)
def test_the_fingers_of_a_pair_are_locked_together(free):
    robot = free.locked({free.finger_names[1]: 0.01})
    assert (robot.finger_names, robot.locked) == ((), dict.fromkeys(free.finger_names, 0.01))
    assert robot.model_folder == free.model_folder
    for link in (body.name for body in free.bodies):
        assert_close(robot.link_pose(free.home, link), free.link_pose([*free.home, 0.01], link))


def test_a_start_may_name_a_locked_joint_only_where_it_is():
    robot, start = PANDA.locked({"panda_joint3": 0.0}), dict(zip(PANDA.joint_names, PANDA.home, strict=True))
    assert positions(start, "q0", robot)[0] == robot.home.tolist()
    with pytest.raises(ValueError, match="panda_joint3 in q0 must be 0, where it is locked"):
        positions(start | {"panda_joint3": 0.005}, "q0", robot)
    with pytest.raises(ValueError, match="panda_joint3 in qd0 must be 0"):
        velocities(dict.fromkeys(start, 0.1), "qd0", robot)
    for ambiguous in ([*PANDA.home[:6], 0.0], [*PANDA.home[:6], 0.0, 0.04]):  # Seven joints, or six?
        with pytest.raises(ValueError, match="could have the locked joints in it"):
            positions(ambiguous, "q0", robot)
    assert positions([*robot.home, 0.02, 0.02], "q0", robot) == (robot.home.tolist(), (0.02, 0.02))


def test_a_locked_arm_loses_its_tool_and_is_still_avoided():
    robot = PAIR.locked(dict(zip(PAIR.joint_names[:7], PANDA.home, strict=True)))
    assert robot.tools == robot.own_tools == ("right/panda_hand_tcp",)
    assert [name.split("/")[0] for name in robot.finger_names] == ["right", "right", "left", "left"]
    assert ("left/panda_hand", "right/panda_hand") in named_pairs(robot)
    assert ("left/panda_hand", "right/panda_link0") not in named_pairs(robot)


def test_a_combined_robot_is_its_parts():
    left, right = UR5.with_base("base").mounted(WALL), FR3.with_base("fr3_link0")
    robot = cnp.combine({"left": left, "right": right})
    assert robot.joint_names == (*(f"left/{j}" for j in left.joint_names), *(f"right/{j}" for j in right.joint_names))
    q = somewhere(robot)
    assert_close(robot.tool_pose(q), left.tool_pose(q[:6]))
    assert_close(robot.tool_pose(q, "right/fr3_hand_tcp"), right.tool_pose(q[6:]))
    assert_close(weight(robot, q), [*weight(left, q[:6]), *weight(right, q[6:])])
    assert (robot.max_tool_speed, robot.torque_rate.tolist()) == (3.0, [np.inf] * 6 + [1000] * 7)
    assert_close(robot.ramps.deceleration[6:], FR3.ramps.deceleration)
    room = robot.ramps.upper[:6] - UR5.limits.upper
    assert (np.sqrt(2 * robot.ramps.deceleration[:6] * room) - robot.ramps.offset[:6] > UR5.limits.velocity).all()


def test_every_pair_across_robots_is_checked_unless_both_stand_still():
    across = {(f"left/{a.name}", f"right/{b.name}") for a in PANDA.bodies for b in PANDA.bodies}
    within = {(f"{key}/{a}", f"{key}/{b}") for key in ("left", "right") for a, b in named_pairs(PANDA)}
    assert named_pairs(PAIR) == within | across - {("left/panda_link0", "right/panda_link0")}
    links = [[PAIR.shells[index].link.split("/")[0] for index in pair] for pair in PAIR.shell_pairs]
    assert links == [[key, key] for key in ("left", "right") for _ in PANDA.shell_pairs]


def test_fixtures_are_renamed_with_what_may_touch_them():
    fixtures = cell().fixtures
    assert (fixtures.names, fixtures.allowed) == (("left/table",), (("left/table", "left/shoulder_link"),))
    assert_close(fixtures["left/table"].pose, WALL @ UR5.with_base("base").root @ TABLE.pose)


def test_the_forms_of_a_start_with_two_hands_and_a_head(crane):
    robot = cnp.combine({"a": crane, "b": PANDA.mounted(FACING)})
    assert robot.finger_names == ("a/grip", "b/panda_finger_joint1", "b/panda_finger_joint2", "a/nod")
    home = robot.home.tolist()
    by_name = dict(zip(robot.joint_names, home, strict=True))
    for start, fingers in (
        (home, robot.fingers),
        ([*home, 0.01], (0.01, 0.01, 0.01, 0)),
        ([*home, 0.01, 0.02, 0.03], (0.01, 0.02, 0.03, 0)),
        ([*home, 0.01, 0.02, 0.03, 0.5], (0.01, 0.02, 0.03, 0.5)),
        (by_name | {"a/nod": 0.5, "b/panda_finger_joint2": 0.01}, (0.04, 0.01, 0.01, 0.5)),
        (by_name | {"a/balance": home[1] / 2}, robot.fingers),
    ):
        assert positions(start, "q0", robot) == (home, fingers)
    with pytest.raises(ValueError, match=r"a/balance in q0 .* since it mimics a/lift"):
        positions(by_name | {"a/balance": home[1] / 2 + 0.1}, "q0", robot)
    with pytest.raises(ValueError, match="11 or 13 or 14, with the fingers"):
        positions([*home, 0.01, 0.01], "q0", robot)
    assert positions([*PAIR.home, 0.01, 0.02, 0.03, 0.04], "q0", PAIR)[1] == (0.01, 0.02, 0.03, 0.04)


def test_the_order_of_composing_does_not_matter():
    steps = (
        lambda robot: robot.mounted(WALL),
        lambda robot: robot.with_tool(TCP, shapes=SHAPES[:2], mass=0.7),
        lambda robot: robot.with_limits(velocity={"panda_joint2": 1.0}, effort={"panda_joint7": 5}),
        lambda robot: robot.locked({"panda_joint7": 0.3}),
    )
    robots = [a(b(c(d(PANDA)))) for a, b, c, d in permutations(steps)]
    for robot in robots[1:]:
        assert_same_robot(robot, robots[0])


def test_obstacles_enclose_the_links_of_the_urdf():
    robot = cell()
    q = dict(zip(robot.joint_names, somewhere(robot), strict=True)) | {"right/fr3_finger_joint1": 0.013}
    shapes = robot.as_obstacles(q, "other")
    assert {shape.name for shape in shapes} == {
        f"{name} of other" for name in (*(body.name for body in robot.bodies), "left/table")
    }
    geometry = pin.buildGeomFromUrdf(robot.model, str(robot.urdf), pin.COLLISION, package_dirs=[str(robot.folder)])
    placements = geometry.createData()
    configuration = robot.configuration(*positions(q, "q", robot))
    pin.updateGeometryPlacements(robot.model, robot.model.createData(), geometry, placements, configuration)
    for piece, pose in zip(geometry.geometryObjects, placements.oMg, strict=True):
        if isinstance(piece.geometry, coal.BVHModelBase):
            points = piece.geometry.vertices() @ pose.rotation.T + pose.translation
            link = robot.model.frames[piece.parentFrame].name
            meshes = [shape for shape in shapes if shape.name == f"{link} of other" and isinstance(shape, cnp.Mesh)]
            planes = [ConvexHull(m.vertices @ m.pose.rotation.T + m.pose.position).equations for m in meshes]
            assert np.min([(points @ p[:, :3].T + p[:, 3]).max(axis=1) for p in planes], axis=0).max() < 1e-5
            assert all(mesh._closed.all() for mesh in meshes)


@pytest.mark.parametrize("kind", COMPOSED)
def test_saving_and_pickling_keep_the_meaning(kind, tmp_path):
    robot = COMPOSED[kind]()
    robot.save(tmp_path / "first")
    loaded = cnp.load_robot((tmp_path / "first").rename(tmp_path / "moved"))
    assert_same_robot(loaded, robot)
    assert (loaded.model_folder is None) == (robot.model_folder is None) == (kind in ("locked", "cell"))
    assert (loaded.folder / "LICENSE").is_file()
    assert pickle.loads(pickle.dumps(loaded.with_base(None))) is loaded.with_base(None)
    pickled = pickle.dumps(robot)
    assert pickle.loads(pickled) is robot
    del robot
    gc.collect()
    assert_same_robot(pickle.loads(pickled), loaded)


@pytest.mark.parametrize(
    "shape",
    [
        cnp.Box((0.1, 0.2, 0)),
        cnp.Box((0, 0, 0.2)),
        cnp.Cylinder(0.05, 0),
        cnp.Cylinder(0, 0.1),
        cnp.Capsule(0.05, 0),
        cnp.Capsule(0, 0.1),
        cnp.Sphere(0),
        cnp.Mesh.from_triangles(WEDGE[0][:3], [(0, 1, 2)]),
        cnp.PointCloud(np.random.default_rng(0).uniform(0, 0.1, (50, 3)), 0.01),
    ],
)
def test_a_flat_or_scanned_tool_can_be_saved_and_be_an_obstacle(shape, tmp_path):
    robot = PANDA.with_tool(TCP, shapes=shape, mass=0.1)
    robot.save(tmp_path)
    assert_same_robot(cnp.load_robot(tmp_path), robot)
    assert robot.as_obstacles(robot.home)[-1].name == "tcp of panda"


def test_a_tree_with_linkages_survives_saving(crane, tmp_path):
    robot = cnp.combine({"a": crane, "b": crane.locked({"lift": 0.2, "nod": 0.1}).mounted(FACING)})
    robot.save(tmp_path)
    assert_same_robot(cnp.load_robot(tmp_path), robot)


def test_another_process_unpickles_the_same_robot():
    code = "import pickle, sys; r = pickle.load(sys.stdin.buffer); print(r.tool_pose(r.home, r.tools[1]).tolist())"
    robot = cell()
    printed = subprocess.run([sys.executable, "-c", code], input=pickle.dumps(robot), capture_output=True, check=True)
    assert_close(json.loads(printed.stdout), robot.tool_pose(robot.home, robot.tools[1]))


def test_saving_takes_the_lowest_format_and_never_overwrites(tmp_path):
    UR5.with_limits(velocity=1).save(tmp_path / "slow")
    UR5.mounted(WALL).save(tmp_path / "mounted")
    assert [json.loads((tmp_path / n / "robot.json").read_text())["format"] for n in ("slow", "mounted")] == [1, 2]
    for taken in (tmp_path, tmp_path / "slow/robot.json"):
        with pytest.raises(ValueError, match="not an empty folder"):
            PANDA.save(taken)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mounted", "slow"]


def test_a_save_that_fails_leaves_nothing(tmp_path):
    UR5.save(tmp_path / "source")
    robot = cnp.load_robot(tmp_path / "source").mounted(WALL)
    (tmp_path / "source/meshes/0_base_link.stl").unlink()
    with pytest.raises(ValueError, match=r"0_base_link\.stl"):
        robot.save(tmp_path / "copy")
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


def test_a_folder_with_several_tools_takes_other_frames_on_their_joints(tmp_path):
    PAIR.save(tmp_path)
    flanges = ["left/panda_link8", "right/panda_link8"]
    robot = cnp.load_robot(tmp_path, tool=flanges)
    assert (robot.tools, robot.own_tools) == (tuple(flanges), PAIR.tools)
    assert robot is cnp.load_robot(tmp_path).with_tool(flanges[1]).with_tool(flanges[0])
    for wrong in (flanges[0], flanges[::-1]):
        with pytest.raises(ValueError, match="tool"):
            cnp.load_robot(tmp_path, tool=wrong)


def test_the_urdf_is_written_only_when_asked_for_and_is_in_the_roots_frame(tmp_path, monkeypatch):
    monkeypatch.setenv("CNP_PLANNER_CACHE", str(tmp_path))
    robot = cell().mounted(WALL)
    assert not any(tmp_path.iterdir())
    assert robot.folder == cell().mounted(WALL).folder
    q, client = somewhere(robot), {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
    try:
        body = pybullet.loadURDF(
            str(robot.urdf), robot.root.position, robot.root.quat_xyzw, useFixedBase=True, **client
        )
        joints = [pybullet.getJointInfo(body, i, **client) for i in range(pybullet.getNumJoints(body, **client))]
        by_joint, by_link = ({joint[name].decode(): joint[0] for joint in joints} for name in (1, 12))
        for name, position in zip(robot.joint_names, q, strict=True):
            pybullet.resetJointState(body, by_joint[name], position, **client)
        for tool in robot.tools:
            position = pybullet.getLinkState(body, by_link[tool], computeForwardKinematics=True, **client)[4]
            assert_close(position, robot.tool_pose(q, tool)[:3, 3], 1e-5)
    finally:
        pybullet.disconnect(**client)


def test_composing_in_a_loop_keeps_no_earlier_robot():
    robot, earlier = PANDA, []
    for step in range(50):
        robot = robot.mounted(cnp.Pose((step / 10, 0, 0))).with_tool("panda_link8").with_base("panda_link0")
        robot.link_pose(robot.home, "panda_hand")
        earlier.append(weakref.ref(robot))
    gc.collect()
    assert sum(reference() is not None for reference in earlier) <= 32


@pytest.mark.parametrize(
    ("compose", "message"),
    [
        (lambda: PANDA.mounted([0, 0, 1]), "pose must be a Pose"),
        (lambda: PANDA.with_tool(TCP, shapes=SHAPES), "needs mass"),
        (lambda: PANDA.with_tool(TCP, com=(0, 0, 0.1)), "needs mass"),
        (lambda: PANDA.with_tool(TCP, mass=-1), "at least 0"),
        (lambda: PANDA.with_tool(TCP, mass=1, com=(0, 0, 80)), "com .* millimetres"),
        (lambda: PANDA.with_tool(cnp.Pose((0, 0, 80))), "tcp .* millimetres"),
        (lambda: PANDA.with_tool(TCP, shapes=cnp.Box((40, 40, 80)), mass=1), "shapes .* millimetres"),
        (lambda: PANDA.with_tool(TCP, shapes=[TCP], mass=1), "shapes must be a shape"),
        (lambda: PANDA.with_tool(TCP, name="panda_hand"), "no link, joint or fixture has"),
        (lambda: PANDA.with_tool("panda_link8", shapes=SHAPES, mass=1), "a pose in the present tool's frame"),
        (lambda: PAIR.with_tool(TCP), "on= one of left/panda_hand_tcp"),
        (lambda: PAIR.with_tool("left/panda_link3"), "on the same joint"),
        (lambda: PANDA.with_limits(velocity=0), "positive"),
        (lambda: PANDA.with_limits(acceleration=np.inf), "finite"),
        (lambda: PANDA.with_limits(velocity={"joint2": 1}), "valid joints: panda_joint1"),
        (lambda: PANDA.with_limits(upper={"panda_joint1": 90}), "degrees"),
        (lambda: PANDA.with_limits(lower=0, upper=0), "use locked"),
        (lambda: PANDA.with_limits(max_tool_speed=250), "mm/s"),
        (lambda: PANDA.locked({"joint3": 0}), "The joints are panda_joint1"),
        (lambda: PANDA.locked({"panda_joint4": 0}), "within -3.0718 to -0.0698"),
        (lambda: PANDA.locked(["panda_joint3"]), "a dict"),
        (lambda: PANDA.locked({"panda_joint3": 0}).locked({"panda_joint3": 1}), "locked already"),
        (lambda: FR3.locked({"fr3_finger_joint1": 0, "fr3_finger_joint2": 0.04}), "mimic"),
        (lambda: UR5.locked(dict.fromkeys(UR5.joint_names, 0)), "none is left"),
        (lambda: cnp.combine([PANDA, FR3]), "a dict of robots"),
        (lambda: cnp.combine({"a/b": PANDA}), "each key"),
        (lambda: cnp.combine({"a": "panda"}), "a Robot"),
        (lambda: cnp.combine(dict.fromkeys("abcde", PANDA)), "35 joints .* at most 32"),
        (lambda: cnp.combine(dict.fromkeys("abcde", UR5)), "5 tools"),
        (lambda: cnp.combine({"a": UR5.mounted(WALL).with_base("base")}), "gravity"),
        (lambda: PANDA.link_pose(PANDA.home, "hand"), "one of panda_link0"),
        (lambda: PANDA.tool_pose(PANDA.home, "panda_leftfinger"), "link_pose"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(compose, message):
    with pytest.raises(ValueError, match=message):
        compose()
