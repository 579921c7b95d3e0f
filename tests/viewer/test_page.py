import asyncio
import html
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy.spatial import ConvexHull

import cnp_planner as cnp
from cnp_planner.viewer import session as sessions
from cnp_planner.viewer.arm import meshes_by_joint
from cnp_planner.viewer.solids import parts_of, pose_of, unit_mesh


def dragged(gizmo, position):
    """As viser does on a message from the browser."""
    gizmo.position = position
    asyncio.run(gizmo._impl.api._fire_transform_controls_callbacks(0, gizmo, "update"))


@pytest.fixture
def settled(until):
    return lambda page: until(lambda: page.answer is page.session.question.answer and page.answer, page.refresh)


def test_a_plan_does_not_outlive_its_question(served, settled, until, monkeypatch):
    page, _ = served()
    assert settled(page).trajectory
    assert len(page.path.points)
    assert len(page.proposals.points)
    monkeypatch.setattr(sessions.Session, "_try_hastily", lambda *_: None)
    dragged(page.goals[page.session.robot.tool], (0.4, 0.0, 0.3))
    until(lambda: "Planning" in page.panel.status.content, page.refresh)
    assert len(page.path.points) == len(page.proposals.points) == 0
    assert page.panel.save_trajectory.disabled
    assert page.panel.restart.disabled
    assert [pose_of(node) for node in page.arm.nodes.values()] == [pose_of(node) for node in page.start.nodes.values()]


def test_the_slider_stops_playback_and_poses_the_arm(served, settled, until):
    page, _ = served()
    trajectory, robot = settled(page).trajectory, page.session.robot
    assert page.panel.time.max == trajectory.duration
    until(lambda: page.panel.time.value < trajectory.duration, page.refresh)
    page.panel.time.value = 0.4321
    page.refresh()
    assert not page.panel.playing.value
    tool = pose_of(page.arm.nodes[7]) @ robot.model.frames[robot.model.getFrameId(robot.tool)].placement
    assert tool.matrix == pytest.approx(robot.tool_pose(trajectory.at(0.4321).q), abs=1e-4)


def test_every_kind_of_obstacle_follows_its_gizmo(served, settled):
    ring, turned = trimesh.creation.torus(0.1, 0.02), cnp.Pose((2, 0, 0), rpy=(0.3, 0.2, 0.1))
    scene = cnp.Scene([
        cnp.Box((0.1, 0.2, 0), pose=turned, name="pair"),
        cnp.Capsule(0.05, 0.2, pose=cnp.Pose((2, 1, 0)), name="pair"),
        cnp.Mesh.from_triangles(ring.vertices + 1, ring.faces, pose=turned),
        cnp.PointCloud(ring.vertices - 0.5, pose=turned),
        cnp.PointCloud([]),
        cnp.Sphere(0, pose=turned),
    ])  # fmt: skip
    page, _ = served(scene)
    for number in range(1, len(scene)):
        asyncio.run(page.obstacles.select(number))
        dragged(page.obstacles.gizmo, page.obstacles.gizmo.position + np.array((0.1, 0.2, 0.3)))
        assert settled(page).trajectory
    asyncio.run(page.obstacles.select(None))
    assert page.obstacles.gizmo is None
    moved = page.session.question.arrangement.scene
    for before, after in zip(scene, moved, strict=True):
        assert after.pose.matrix == pytest.approx((cnp.Pose((0.1, 0.2, 0.3)) @ before.pose).matrix, abs=1e-6)
    nodes = page.server.scene._handle_from_node_name
    assert nodes["/obstacles/3/3"].position == pytest.approx(moved.obstacles[3].pose.position)
    assert nodes["/obstacles/primitives/box"].batched_positions[0] == pytest.approx(moved["pair"].pose.position)
    box = cnp.Pose(quat_wxyz=nodes["/obstacles/primitives/box"].batched_wxyzs[0])
    assert box.rotation == pytest.approx(turned.rotation, abs=1e-6)
    assert not any(name.startswith("/selected") for name in nodes)


def test_fixtures_are_shown_and_heeded_and_a_wound_start_is_kept(served, settled, tmp_path):
    folder = shutil.copytree(cnp.load_robot("ur5").folder, tmp_path / "arm", ignore=shutil.ignore_patterns("model"))
    wall = {"type": "box", "name": "wall", "size": [0.3, 2, 2], "position": [-0.6, 0, 0]}
    description = json.loads((folder / "robot.json").read_text()) | {"fixtures": {"obstacles": [wall]}}
    (folder / "robot.json").write_text(json.dumps(description))
    start = [6.0, *cnp.load_robot(folder).home[1:]]
    page, _ = served(cnp.Scene(), folder, start=start)
    assert list(settled(page).trajectory.at(0).q) == start
    assert page.server.scene._handle_from_node_name["/fixtures/box"].batched_scales[0] == pytest.approx(wall["size"])
    dragged(page.goals[page.session.robot.tool], (-0.6, 0, 0.3))
    assert "'wall'" in str(settled(page).error)
    assert len(page.session.question.arrangement.scene) == 0


def test_names_stay_text(served, settled, hostile):
    name = hostile + "\ud800"
    page, _ = served(cnp.Scene([cnp.Sphere(0.1, pose=cnp.Pose((0, 0, 0.3)), name=name)]))
    assert isinstance(settled(page).error, cnp.InvalidStart)
    asyncio.run(page.obstacles.select(0))
    for content in (page.panel.status.content, page.panel.selection.content):
        tags, parser = set(), HTMLParser()
        parser.handle_starttag = lambda tag, _, tags=tags: tags.add(tag)
        parser.feed(content.encode().decode())
        assert tags <= {"div", "p"}
        assert repr(name) in html.unescape(content)


@pytest.mark.parametrize("seed", range(5))
def test_primitives_are_drawn_where_the_planner_has_them(seed):
    random = np.random.default_rng(seed)
    pose, (a, b, c) = cnp.Pose(random.normal(size=3), rpy=random.normal(size=3)), random.uniform(0.01, 0.5, 3)
    kinds = {cnp.Box: [(a, b, c)], cnp.Sphere: [a], cnp.Cylinder: [a, b], cnp.Capsule: [a, b]}
    for shape in (kind(*sizes, pose=pose) for kind, sizes in kinds.items()):
        points = np.vstack([unit_mesh(k).vertices * s @ p.rotation.T + p.position for k, p, s in parts_of(shape)])
        bounds = np.frombuffer(shape._bounds, np.float32)
        assert [*points.min(axis=0), *points.max(axis=0)] == pytest.approx(bounds, abs=0.02 * a)


def test_the_arm_is_drawn_as_what_the_planner_keeps_clear():
    robot = cnp.load_robot()
    meshes = meshes_by_joint(robot)
    assert sorted(meshes) == list(range(10))
    for joint in range(1, 7):
        [body] = (body for body in robot.bodies if body.name == f"panda_link{joint}")
        assert meshes[joint].convex_hull.volume == pytest.approx(ConvexHull(np.vstack(body.hulls)).volume, rel=0.05)


def test_it_listens_on_loopback_and_opens_no_tunnel(served, monkeypatch):
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *_: pytest.fail("a tunnel was opened"))
    page, url = served()
    assert url == f"http://{page.server.get_host()}:{page.server.get_port()}"
    assert page.server.get_host() == "127.0.0.1"
    assert page.server.request_share_url() is None


def test_each_tool_has_its_own_goal(served, settled):
    panda = cnp.load_robot()
    robot = cnp.combine({"left": panda, "right": panda.mounted(cnp.Pose((0, -1.2, 0)))})
    page, _ = served(cnp.Scene(), robot)
    left, right = (page.goals[tool] for tool in robot.tools)
    assert settled(page).trajectory
    before = left.position.copy()
    dragged(right, right.position + np.array((0, 0, -0.02)))
    assert settled(page).path[:, -1] == pytest.approx(np.array([before, right.position]), abs=1e-3)


def test_a_mounted_arm_is_drawn_in_place_with_its_tool_and_the_world_upright(served):
    mount = cnp.Pose((1, 2, 1), rpy=(np.pi / 2, 0, 0))
    tip = cnp.Sphere(0.01, pose=cnp.Pose((0, 0, 0.29)))
    robot = cnp.load_robot("ur5").mounted(mount).with_tool(cnp.Pose((0, 0, 0.3)), shapes=[tip], mass=0.1)
    page, _ = served(cnp.Scene(), robot)
    page.start.show(robot.home)
    drawn = meshes_by_joint(robot)[6].apply_transform(pose_of(page.start.nodes[6]).matrix)
    assert np.linalg.norm(drawn.vertices - robot.tool_pose(robot.home)[:3, 3], axis=1).min() < 0.002
    assert pose_of(page.server.scene._handle_from_node_name["/grid"]).rotation[:, 2] == pytest.approx(
        (0, 0, 1), abs=1e-6
    )


@pytest.mark.filterwarnings("ignore:In loading")
def test_a_linkage_and_a_head_are_drawn_where_they_are(served):
    robot = cnp.load_robot(Path(__file__).parents[1] / "sim/tree.urdf", tool=["left", "right"])
    start = dict.fromkeys(robot.joint_names, 0.0) | {"left_elbow": 0.8, "neck": 1.0}
    page, _ = served(cnp.Scene(), robot, start=start)
    page.start.show(page.session.question.start)
    for joint, rpy in (("lever", (0, -0.3, 0)), ("neck", (0, 0, 1.0))):
        drawn = pose_of(page.start.nodes[robot.model.getJointId(joint)])
        assert drawn.rotation == pytest.approx(cnp.Pose(rpy=rpy).rotation, abs=1e-6)
