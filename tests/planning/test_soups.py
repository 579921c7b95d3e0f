"""Plans among meshes and clouds, which coal checks against the primitives that those were made from."""

import numpy as np
import pytest
import trimesh

import cnp_planner as cnp

BIN = [
    cnp.Box((0.36, 0.36, 0.01), pose=cnp.Pose((0.5, 0, 0.005))),
    *(cnp.Box((0.01, 0.36, 0.2), pose=cnp.Pose((0.5 + side, 0, 0.1))) for side in (-0.175, 0.175)),
    *(cnp.Box((0.36, 0.01, 0.2), pose=cnp.Pose((0.5, side, 0.1))) for side in (-0.175, 0.175)),
]


def surface(boxes):
    return trimesh.util.concatenate([trimesh.creation.box(box.size, box.pose.matrix) for box in boxes])


def as_mesh(boxes, name="bin"):
    mesh = surface(boxes).subdivide().subdivide()
    return cnp.Mesh.from_triangles(mesh.vertices, mesh.faces, name=name)


def as_cloud(boxes):
    """Balls on a grid, which together cover the boxes."""
    grids = [np.meshgrid(*(np.linspace(-s / 2, s / 2, int(s / 0.008) + 2) for s in box.size)) for box in boxes]
    points = [np.reshape(grid, (3, -1)).T + box.pose.position for grid, box in zip(grids, boxes, strict=True)]
    return cnp.PointCloud(np.vstack(points), 0.007, name="bin")


@pytest.mark.parametrize("soup", [as_mesh, as_cloud])
def test_the_opening_of_a_bin_can_be_used(ready, down, gap_along, pose_at, soup):
    scene = cnp.Scene([soup(BIN)])
    beside = cnp.inverse_kinematics(down(0.45, 0.36, 0.06), near=ready, scene=scene)
    trajectory = cnp.plan(beside, down(0.5, 0, 0.06), scene=scene, timeout=30)
    assert trajectory.origin != "direct" and trajectory.is_free(scene)
    assert gap_along(trajectory, BIN) >= 0.002
    np.testing.assert_allclose(pose_at(trajectory.sample().q[-1]).translation, (0.5, 0, 0.06), atol=1e-4)
    with pytest.raises(cnp.GoalInCollision, match="'bin'"):
        cnp.plan(ready, down(0.5, 0.175, 0.15), scene=scene)


@pytest.mark.parametrize("seed", range(3))
def test_no_finger_slips_between_the_points_of_a_surface(ready, down, gap_along, seed):
    table = [cnp.Box((0.6, 0.8, 0.0), pose=cnp.Pose((0.55, 0, 0.1)))]
    points = np.random.default_rng(seed).uniform((0.25, -0.4, 0.1), (0.85, 0.4, 0.1), (2500, 3))
    scenes = {radius: cnp.Scene([cnp.PointCloud(points, radius)]) for radius in (None, 0.002)}
    slipped = dict.fromkeys(scenes, 0)
    for y in np.linspace(-0.3, 0.3, 40):
        q = cnp.inverse_kinematics(cnp.Pose((0.5, y, 0.13), rpy=(np.pi - 0.4, 0.4, 0)), near=ready)
        assert cnp.nearest(q, cnp.Scene(table))[2] <= 0  # A corner of one fingertip is through the table.
        for radius, scene in scenes.items():
            slipped[radius] += cnp.nearest(q, scene)[2] > 0.002
    assert slipped[None] == 0 < slipped[0.002]
    trajectory = cnp.plan(ready, down(0.5, 0.2, 0.16), scene=scenes[None], timeout=30)
    assert gap_along(trajectory, table) >= 0.002


@pytest.mark.parametrize("scale", [1, -1])
def test_an_arm_inside_a_closed_mesh_collides_but_not_inside_an_open_one(ready, goal, scale):
    room = surface([cnp.Box((3, 3, 3))])
    closed = cnp.Scene([cnp.Mesh.from_triangles(scale * room.vertices, room.faces, name="room")])
    with pytest.raises(cnp.InvalidStart, match="inside 'room'"):
        cnp.plan(ready, goal, scene=closed)
    with pytest.raises(cnp.GoalInCollision, match="inside 'room'"):
        cnp.inverse_kinematics(goal, scene=closed)
    assert cnp.nearest(ready, closed)[1:] == ("room", 0)
    opened = cnp.Scene([cnp.Mesh.from_triangles(scale * room.vertices, room.faces[1:])])
    trajectory = cnp.plan(ready, goal, scene=opened, timeout=30)
    assert trajectory.is_free(opened) and not trajectory.is_free(closed)


def test_a_cloud_with_nans_that_shows_the_arm(ready, goal, pose_at, gap_along):
    rng, camera = np.random.default_rng(0), cnp.Pose((1, 0.2, 1), rpy=(2.5, 0.1, 1))
    arm = []
    for body in cnp.load_robot().bodies:
        pose = pose_at(ready, body.name)
        arm.extend(np.vstack(body.hulls)[::3] @ pose.rotation.T + pose.translation)
    table = rng.uniform((0.3, -0.4, 0), (0.8, 0.4, 0), (2000, 3))
    seen = np.vstack([arm + rng.uniform(-0.005, 0.005, (len(arm), 3)), table, np.full((50, 3), np.nan)])
    seen = (seen - camera.position) @ camera.rotation
    with pytest.raises(cnp.InvalidStart, match="'depth'"):
        cnp.plan(ready, goal, scene=cnp.Scene([cnp.PointCloud(seen, 0.002, pose=camera, name="depth")]))
    kept = cnp.without_robot(seen, ready, pose=camera)
    np.testing.assert_array_equal(kept, seen[len(arm) : -50])
    trajectory = cnp.plan(ready, goal, scene=cnp.Scene([cnp.PointCloud(kept, pose=camera)]), timeout=30)
    assert gap_along(trajectory, [cnp.Box((0.5, 0.8, 0.004), pose=cnp.Pose((0.55, 0, 0)))]) >= 0.002


@pytest.mark.parametrize("soup", [as_mesh, lambda boxes: boxes[0]])
@pytest.mark.parametrize("lines", [0.0, 0.05])
@pytest.mark.parametrize("sunk", [0.0, 3e-4])
def test_a_cube_that_rests_on_the_table_is_lifted_and_put_down(down, gap_along, tool_path, soup, lines, sunk):
    table = [cnp.Box((0.6, 1.0, 0.04), pose=cnp.Pose((0.55, 0, sunk - 0.02)))]
    scene, cube = cnp.Scene([soup(table)]), cnp.Box((0.04, 0.04, 0.04), name="cube")
    q = [*cnp.inverse_kinematics(down(0.5, -0.2, 0.02)), 0.02]
    corners = 0.04 * np.indices((2, 2, 2)).reshape(3, -1) - 0.02
    for target in (down(0.45, 0, 0.3), down(0.5, 0.2, 0.02), down(0.5, -0.2, 0.02)):
        trajectory = cnp.plan(
            q, target, scene=scene, holding=cube, payload=0, retreat=lines, approach=lines, timeout=30
        )
        poses, q = tool_path(trajectory), [*trajectory.sample().q[-1], 0.02]
        height = (poses[:, 2, :3] @ corners).min(axis=1) + poses[:, 2, 3] - sunk
        from_ends = np.linalg.norm(poses[:, None, :3, 3] - poses[[0, -1], :3, 3], axis=2).min(axis=1)
        assert height.min() > -sunk - 1.5e-4 and height[from_ends > 0.057].min() >= 0.002
        assert gap_along(trajectory, table) >= 0.002 and trajectory.is_free(scene)
        np.testing.assert_allclose(poses[-1], target.matrix, atol=1e-4)
