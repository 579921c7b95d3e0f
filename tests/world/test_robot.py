"""The shipped Panda and FR3, held against Franka's original description and limits."""

import json
import pickle
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError
from importlib.metadata import distribution
from pathlib import Path

import coal
import franka
import numpy as np
import pinocchio as pin
import pybullet
import pytest
from scipy.spatial import ConvexHull, Delaunay
from scipy.spatial.distance import cdist

from cnp_planner import load_robot
from cnp_planner.formats.robot_file import format_description

SHARE = Path(distribution("example-robot-data").locate_file("cmeel.prefix/share"))
SOURCE = SHARE / "example-robot-data/robots/panda_description"
PANDA = load_robot()


@pytest.fixture(scope="module")
def original():
    urdf = str(SOURCE / "urdf/panda.urdf")
    model = pin.buildModelFromUrdf(urdf)
    return model, pin.buildGeomFromUrdf(model, urdf, pin.COLLISION, package_dirs=[str(SHARE)])


def configurations(count):
    return np.random.default_rng(0).uniform(PANDA.limits.lower, PANDA.limits.upper, (count, 7))


def points_by_link(model, geometry):
    """The corners of each collision shape, in its link's frame."""
    links = {}
    for piece in geometry.geometryObjects:
        link, shape = model.frames[piece.parentFrame], piece.geometry
        if isinstance(shape, coal.Box):
            corners = (2 * np.array(list(np.ndindex(2, 2, 2))) - 1) * shape.halfSide
        else:
            corners = shape.vertices()
        pose = link.placement.inverse() * piece.placement
        links.setdefault(link.name, []).append(np.array([pose.act(corner) for corner in corners]))
    return links


def test_limits_are_frankas():
    limits = PANDA.limits
    assert limits.lower.tolist() == [-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973]
    assert limits.upper.tolist() == [2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973]
    assert limits.velocity.tolist() == [2.175] * 4 + [2.61] * 3
    assert limits.acceleration.tolist() == [15, 7.5, 10, 12.5, 15, 20, 20]
    assert limits.jerk.tolist() == [7500, 3750, 5000, 6250, 7500, 10000, 10000]
    assert limits.effort.tolist() == [87] * 4 + [12] * 3


def test_names_and_defaults():
    assert (PANDA.name, PANDA.tool, PANDA.fingers) == ("panda", "panda_hand_tcp", (0.04, 0.04))
    assert PANDA.joint_names == tuple(f"panda_joint{i}" for i in range(1, 8))
    assert PANDA.finger_names == ("panda_finger_joint1", "panda_finger_joint2")
    assert PANDA.home.tolist() == [0, -0.785, 0, -2.356, 0, 1.571, 0.785]
    links = [*(f"link{i}" for i in range(8)), "hand", "leftfinger", "rightfinger"]
    assert [body.name for body in PANDA.bodies] == [f"panda_{link}" for link in links]


@pytest.mark.parametrize("tool", ["panda_hand_tcp", "panda_link8", "panda_hand", "panda_joint7"])
def test_tool_pose_equals_the_originals(original, tool):
    model, data = original[0], original[0].createData()
    for q in configurations(20):
        pin.framesForwardKinematics(model, data, np.append(q, PANDA.fingers))
        expected = data.oMf[model.getFrameId(tool)].homogeneous
        np.testing.assert_allclose(load_robot(tool=tool).tool_pose(q), expected, atol=1e-14)


def test_model_equals_the_original(original):
    assert PANDA.model == original[0]


def test_tool_pose_from_many_threads():
    batch = configurations(4000)
    expected = [PANDA.tool_pose(q) for q in batch]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(lambda part: [PANDA.tool_pose(q) for q in part], np.split(batch, 8)))
    finally:
        sys.setswitchinterval(interval)
    np.testing.assert_array_equal(np.concatenate(results), expected)


def test_pairs_are_those_of_the_srdf(original):
    model, geometry = original[0], original[1].copy()
    geometry.addAllCollisionPairs()
    pin.removeCollisionPairs(model, geometry, str(SOURCE / "srdf/panda.srdf"))
    links = [model.frames[piece.parentFrame].name for piece in geometry.geometryObjects]
    expected = {frozenset((links[pair.first], links[pair.second])) for pair in geometry.collisionPairs}
    assert {frozenset(PANDA.bodies[i].name for i in pair) for pair in PANDA.pairs} == expected
    assert len(PANDA.pairs) == len(expected)
    assert all(i < j for i, j in PANDA.pairs)


@pytest.mark.parametrize("body", PANDA.bodies, ids=lambda body: body.name)
def test_hulls_are_the_originals_and_the_spheres_enclose_them(original, body):
    rng = np.random.default_rng(0)
    for hull, corners in zip(body.hulls, points_by_link(*original)[body.name], strict=True):
        planes = ConvexHull(hull).equations
        assert (corners @ planes[:, :3].T + planes[:, 3]).max() < 1e-12
        assert cdist(hull, corners).min(axis=1).max() < 1e-15
        surface, solid = corners[ConvexHull(corners).simplices], corners[Delaunay(corners).simplices]
        for simplices in (surface, solid):
            weights = rng.dirichlet([0.7] * simplices.shape[1], 40_000 // len(simplices))
            points = np.concatenate([corners, *(weights @ simplices)])
            assert (cdist(points, body.spheres[:, :3]) <= body.spheres[:, 3]).any(axis=1).all()


@pytest.mark.parametrize("body", PANDA.bodies, ids=lambda body: body.name)
def test_overshoot_is_how_far_the_spheres_stick_out(body):
    planes = [ConvexHull(hull).equations for hull in body.hulls]
    heights = [(body.spheres[:, :3] @ faces[:, :3].T + faces[:, 3]).max(axis=1) for faces in planes]
    assert np.min(heights, axis=0).max() < 1e-6
    assert (np.min(heights, axis=0) + body.spheres[:, 3]).max() == pytest.approx(body.overshoot)


def distances_to_segment(points, ends):
    along = ends[1] - ends[0]
    shares = np.clip((points - ends[0]) @ along / (along @ along), 0, 1)
    return np.linalg.norm(points - ends[0] - shares[:, None] * along, axis=1)


@pytest.mark.parametrize("arm", ["panda", "fr3"])
def test_shells_are_frankas_capsules(arm):
    robot = load_robot(arm)
    for shell, capsule in zip(robot.shells, franka.CAPSULES, strict=True):
        ends = [capsule.pose.act(np.array([0, 0, side * capsule.length / 2])) for side in (-1, 1)]
        assert (shell.link, shell.radius) == (f"{arm}_{capsule.link}", pytest.approx(capsule.radius))
        np.testing.assert_allclose(shell.ends, ends, atol=1e-12)
    assert sorted(robot.shell_pairs) == sorted(franka.CAPSULE_PAIRS)


def test_shells_are_apart_at_home():
    data = PANDA.model.createData()
    pin.framesForwardKinematics(PANDA.model, data, np.array([*PANDA.home, *PANDA.fingers]))
    for pair in [(PANDA.shells[i], PANDA.shells[j]) for i, j in PANDA.shell_pairs]:
        a, b = (np.array([data.oMf[PANDA.model.getBodyId(s.link)].act(end.copy()) for end in s.ends]) for s in pair)
        assert distances_to_segment(np.linspace(*a, 200), b).min() > pair[0].radius + pair[1].radius + 0.01


@pytest.mark.parametrize("direction", [-1, 1])
def test_the_fr3s_ramps_are_just_under_both_firmwares(direction):
    robot = load_robot("fr3")
    q = np.linspace(robot.limits.lower, robot.limits.upper, 100_000)

    def top_speeds(lower, upper, deceleration, offset):
        room = upper - q if direction > 0 else q - lower
        return np.clip(np.sqrt(2 * deceleration * room) - offset, 0, robot.limits.velocity)

    allowed = np.min([top_speeds(*table) for table in franka.FR3_RAMPS], axis=0)
    ours = top_speeds(**vars(robot.ramps))
    assert (ours <= allowed + 1e-9).all()
    assert (allowed - ours < 0.03 * robot.limits.velocity).all()
    assert (ours[allowed > 1e-6] > 0).all()


@pytest.mark.parametrize("arm", ["panda", "fr3"])
def test_the_import_tool_gives_the_shipped_entries(arm):
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools/import_robots.py"))
    entries = json.loads(format_description(tool["controller_entries"](arm)))
    shipped = json.loads((load_robot(arm).folder / "robot.json").read_text(encoding="utf-8"))
    assert entries == {key: shipped[key] for key in entries}


def test_spheres_are_few_and_tight():
    assert sum(len(body.spheres) for body in PANDA.bodies) <= 100
    most = [0.030] * 5 + [0.015] * 2 + [0.013] * 2 + [0.006] * 2
    assert all(body.overshoot <= limit for body, limit in zip(PANDA.bodies, most, strict=True))


def test_urdf_holds_the_original_geometry_from_any_directory(original, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    geometry = pin.buildGeomFromUrdf(PANDA.model, str(PANDA.urdf), pin.COLLISION, package_dirs=[str(PANDA.folder)])
    ours = points_by_link(PANDA.model, geometry)
    for link, pieces in points_by_link(*original).items():
        for mine, theirs in zip(ours[link], pieces, strict=True):
            np.testing.assert_array_equal(np.unique(mine, axis=0), np.unique(theirs, axis=0))


def test_pybullet_agrees_on_the_tool_pose():
    client = {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
    try:
        arm = pybullet.loadURDF(str(PANDA.urdf), useFixedBase=True, **client)
        joints = [pybullet.getJointInfo(arm, i, **client) for i in range(pybullet.getNumJoints(arm, **client))]
        by_joint, by_link = ({joint[name].decode(): joint[0] for joint in joints} for name in (1, 12))
        for name, position in zip(PANDA.joint_names, PANDA.home, strict=True):
            pybullet.resetJointState(arm, by_joint[name], position, **client)
        position = pybullet.getLinkState(arm, by_link[PANDA.tool], computeForwardKinematics=True, **client)[4]
    finally:
        pybullet.disconnect(**client)
    np.testing.assert_allclose(position, PANDA.tool_pose(PANDA.home)[:3, 3], atol=1e-6)


def test_one_object_for_one_robot():
    assert load_robot("panda") is load_robot(tool=PANDA.tool) is load_robot(str(PANDA.folder)) is PANDA
    flange = load_robot(tool="panda_link8")
    assert flange is load_robot(PANDA.folder, "panda_link8") is pickle.loads(pickle.dumps(flange))
    assert len({PANDA, flange, load_robot()}) == 2


def test_a_robot_cannot_be_changed():
    with pytest.raises(FrozenInstanceError):
        PANDA.tool = "panda_hand"
    shapes = [array for body in PANDA.bodies for array in (body.spheres, *body.hulls)]
    for array in (PANDA.home, *vars(PANDA.limits).values(), *shapes):
        assert array.dtype == np.float64
        assert not array.flags.writeable


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"robot": "pnada"}, "'pnada'.*one of.*panda"),
        ({"robot": 7}, "one of.*panda.*got 7"),
        ({"tool": "hand_tcp"}, "'hand_tcp'.*valid tools.*panda_link8.*panda_hand_tcp"),
        ({"tool": "panda_link6"}, "not a frame fixed to the last arm joint"),
        ({"tool": "panda_leftfinger"}, "not a frame fixed to the last arm joint"),
        ({"tool": [0, 0, 0.1]}, "tool must be the name of a frame"),
        ({"tool": ["panda_hand", "panda_link8"]}, "a different frame for each of its tools"),
    ],
)
def test_wrong_names_list_the_valid_ones(arguments, message):
    with pytest.raises(ValueError, match=message):
        load_robot(**arguments)


def test_loading_does_not_import_scipy():
    code = "import sys, cnp_planner; cnp_planner.load_robot(); sys.exit('scipy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
