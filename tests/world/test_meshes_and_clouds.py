"""The trees of meshes and clouds hold every triangle and point, whatever those are like."""

import pickle
from functools import partial

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

import cnp_planner as cnp
from cnp_planner.kernels.collision.traversal import DEPTH
from cnp_planner.kernels.scene import BALL, DISC, EXACT, HALF, POINT_PATCH

POSE = cnp.Pose((0.5, -0.2, 0.1), rpy=(0.4, -0.3, 2.0))
POINTS = {
    "scattered": lambda rng: rng.normal(0, 0.3, (900, 3)),
    "flat": lambda rng: rng.uniform(-0.1, 0.1, (900, 3)) * (1, 1, 0),
    "collinear": lambda rng: np.outer(rng.random(300), (0.3, 0.2, -0.1)),
    "identical": lambda rng: np.full((300, 3), 0.25),
    "duplicates": lambda rng: rng.normal(0, 0.1, (4, 3))[rng.integers(0, 4, 300)],
    "outliers": lambda rng: np.vstack([rng.normal(0, 0.01, (297, 3)), 99 * np.eye(3)]),
    "ever closer": lambda rng: np.outer(0.5 ** np.arange(300), (90, 0, 0)),
    "three": lambda rng: rng.normal(0, 0.1, (3, 3)),
}


def contents(layout, node, owner, depth=0):
    """The (items, corners, 3) under a node, once each box on the way is found to hold those under it."""
    (own, kind, first, count), solid = layout.nodes[node], layout.solids[node]
    axes, origin, half = solid[:9].reshape(3, 3), solid[9:12], solid[HALF:DISC]
    assert own == owner and depth < DEPTH
    np.testing.assert_allclose(axes @ axes.T, np.eye(3), atol=1e-9)
    if kind == EXACT:
        corners = [(0, 0, 0), (half[0], 0, 0), (*half[1:], 0)] if solid[DISC] < 0 else [(0, 0, 0)]
        items = (corners @ axes + origin)[None]
    else:
        assert 1 < count <= 16
        if kind == POINT_PATCH:
            items = layout.points[first : first + count, None]
        else:
            items = np.concatenate([contents(layout, child, owner, depth + 1) for child in range(first, first + count)])
        assert (np.abs((items - origin) @ axes.T) <= half + 1e-9).all()
    low, high = layout.bounds[:, node].reshape(2, 3)
    assert ((low < items - solid[BALL]) & (items + solid[BALL] < high)).all()
    return items


def assert_same_items(found, expected):
    """In any order, and from any corner on."""
    assert found.shape == expected.shape
    for some, others in ((found, expected), (expected, found)):
        turns = np.concatenate([np.roll(others, turn, axis=1) for turn in range(3)])
        turns = np.concatenate([turns, turns[:, ::-1]]).reshape(6 * len(others), -1)
        assert KDTree(turns).query(some.reshape(len(some), -1))[0].max() < 1e-8


@pytest.mark.parametrize("kind", POINTS)
def test_the_trees_of_a_scene_enclose_every_item(kind):
    points = POINTS[kind](np.random.default_rng(0))
    faces, placed = np.arange(len(points)).reshape(-1, 3), points @ POSE.rotation.T + POSE.position
    shapes = [
        cnp.PointCloud(points[:1], pose=POSE),
        cnp.Mesh.from_triangles(points, faces, scale=1, pose=POSE),
        cnp.PointCloud(points[::2], 0.0, pose=POSE),
        cnp.PointCloud(points, 0.01).moved(POSE),
        cnp.Mesh.from_triangles(points, faces, scale=1, pose=POSE.inverse()).moved(POSE),
    ]
    layout = cnp.Scene([cnp.Sphere(0.1), cnp.PointCloud([]).moved(POSE), *shapes])._layout
    for obstacle, items in enumerate(
        [placed[:1, None], placed[faces], placed[::2, None], placed[:, None], placed[faces]], 2
    ):
        assert_same_items(contents(layout, obstacle, obstacle), items)
    assert set(layout.solids[layout.nodes[:, 0] == 5, BALL]) == {0.01}


@pytest.mark.parametrize("points", [[], np.empty((0, 3)), np.full((4, 5, 3), np.nan)])
def test_an_empty_cloud_is_no_obstacle(points):
    q = cnp.load_robot().home
    cloud = cnp.PointCloud(points, 0.1, pose=cnp.forward_kinematics(q))
    assert cloud.points.shape == (0, 3)
    assert cnp.nearest(q, cnp.Scene([cloud])) == cnp.nearest(q)


def test_a_cloud_keeps_its_own_copy_of_the_finite_points():
    image = np.random.default_rng(0).random((4, 5, 3))
    image[0, 0, 1], image[0, 1, 2] = np.nan, np.inf
    given, cloud = image.copy(), cnp.PointCloud(image, 0.01)
    np.testing.assert_array_equal(image, given)
    image[:] = 0
    for kept in (cloud, pickle.loads(pickle.dumps(cloud))):
        np.testing.assert_array_equal(kept.points, given.reshape(-1, 3)[2:])
        assert_same_items(contents(cnp.Scene([kept])._layout, 0, 0), kept.points[:, None])


@pytest.mark.parametrize("bounds", [(5, 25), (-5, 5), (-3, 3), (0, 8), (-31, -30), (0, 400)])
def test_a_mesh_in_millimetres_needs_its_scale(tmp_path, bounds):
    cube = trimesh.creation.box(bounds=np.outer(bounds, (1, 1, 1)))
    cube.export(tmp_path / "cube.stl")
    for build in (
        partial(cnp.Mesh, tmp_path / "cube.stl"),
        partial(cnp.Mesh.from_triangles, cube.vertices, cube.faces),
    ):
        with pytest.raises(ValueError, match=r"millimetres, give scale=0\.001"):
            build()
        assert build(scale=0.001).vertices.max() == pytest.approx(bounds[1] / 1000)


def test_a_mesh_the_size_of_a_cell_needs_no_scale_and_a_hall_needs_scale_1(tmp_path):
    trimesh.creation.box(bounds=[(0, 0, -1), (4, 3, 2)]).export(tmp_path / "cell.stl")
    trimesh.creation.box((20, 20, 0.1)).export(tmp_path / "hall.stl")
    assert cnp.Mesh(tmp_path / "cell.stl", pose=cnp.Pose((30, 0, 0))).vertices.max() == 4
    with pytest.raises(ValueError, match=r"hall\.stl span 20 m .*scale=1\."):
        cnp.Mesh(tmp_path / "hall.stl")
    assert cnp.Mesh(tmp_path / "hall.stl", scale=1).vertices.max() == 10


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: cnp.PointCloud(np.zeros((5, 2))), r"points must be an \(n, 3\).*shape \(5, 2\)"),
        (lambda: cnp.PointCloud([(0, 0, 0), (0, 0)]), "points must be.*not an array"),
        (lambda: cnp.PointCloud([(400, 0, 0)]), "points.*millimetres"),
        (lambda: cnp.PointCloud([(0, 0, 0)], -0.01), "radius"),
        (lambda: cnp.Mesh.from_triangles(np.full((3, 3), np.nan), [(0, 1, 2)]), "vertices must be finite"),
        (lambda: cnp.Mesh.from_triangles(np.eye(3), [(0, 1, 3)]), "faces.*from 0 to 2"),
        (lambda: cnp.Mesh.from_triangles(np.eye(3), [(0, 1, -1)]), "faces.*from 0 to 2"),
        (lambda: cnp.Mesh.from_triangles(np.eye(3), [(0, 1, 1.5)]), "faces.*from 0 to 2"),
        (lambda: cnp.Mesh.from_triangles(np.eye(3), []), "faces.*at least one"),
        (lambda: cnp.Mesh("bin.stl", (1, 0, 1)), "scale"),
    ],
)
def test_bad_arguments_are_explained(build, message):
    with pytest.raises(ValueError, match=message):
        build()
