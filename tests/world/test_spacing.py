"""With no radius given, a cloud's balls cover the surface that its points came from, or it is refused."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import cnp_planner as cnp
from cnp_planner.world.spacing import PointTree

POSE = cnp.Pose((0.5, -0.2, 0.1), rpy=(0.4, -0.3, 2.0))


def grid(along, across, side=0.4, z=0.0):
    axes = np.arange(0, side + 1e-9, along), np.arange(0, side + 1e-9, across), [z]
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3)


def square(rng, count, z=0.0):
    return rng.uniform((0, 0, z), (0.4, 0.4, z), (count, 3))


def slanted_image(rng):
    """A camera's view of the square, low and from one side, with dropouts."""
    eye = np.array([-0.5, 0.2, 0.2])
    v, u = np.mgrid[-0.45:-0.2:0.004, -0.45:0.45:0.004]
    image = eye + np.stack([np.ones_like(u), u, v], axis=-1) * (-eye[2] / v)[..., None]
    image[rng.random(u.shape) < 0.02] = np.nan
    return image


TABLE = grid(0.002, 0.002, z=-0.04)
WIRE = np.outer(np.arange(0, 0.4, 0.001), (1, 0, 0))
SAMPLED_SQUARES = {
    "grid": lambda rng: grid(0.01, 0.01),
    "random": lambda rng: square(rng, 1500),
    "dense random": lambda rng: square(rng, 30_000),
    "repeated": lambda rng: np.repeat(grid(0.02, 0.02), 50, axis=0),
    "close scan lines": lambda rng: grid(0.0005, 0.01),
    "wide scan lines": lambda rng: grid(0.0005, 0.04),
    "noisy scan lines": lambda rng: (lines := grid(0.001, 0.04)) + rng.normal(0, 0.001, lines.shape),
    "depth image": slanted_image,
    "beside a dense part": lambda rng: np.vstack([grid(0.02, 0.02), TABLE + np.array([0.41, 0, 0.04])]),
    "above a dense part": lambda rng: np.vstack([grid(0.02, 0.02), TABLE]),
}


@pytest.mark.parametrize("kind", SAMPLED_SQUARES)
def test_the_balls_cover_the_surface_and_are_not_much_larger(kind):
    rng = np.random.default_rng(0)
    cloud = cnp.PointCloud(SAMPLED_SQUARES[kind](rng), pose=POSE)
    needed = KDTree(cloud.points).query(rng.uniform((0.02, 0.02, 0), (0.38, 0.38, 0), (20_000, 3)))[0]
    assert np.quantile(needed, 0.999) <= cloud.radius <= 1.6 * needed.max()


@pytest.mark.parametrize(
    "points",
    [
        grid(0.05, 0.05),
        grid(0.001, 0.1),
        np.vstack([TABLE, grid(0.05, 0.05, z=0.3)]),
        np.indices((2, 2, 2)).reshape(3, -1).T * 0.2,
        [(0, 0, 0), (0.3, 0, 0)],
    ],
    ids=["grid", "scan lines", "one part", "corners", "two"],
)
def test_a_sparse_cloud_needs_a_radius(points):
    with pytest.raises(ValueError, match=r"too sparse.*radius="):
        cnp.PointCloud(points)
    assert cnp.PointCloud(points, radius=0.001).radius == 0.001


@pytest.mark.parametrize(
    "points",
    [
        [],
        [(1, 0, 0)],
        np.ones((1000, 3)),
        grid(0.0005, 0.0005, side=0.1),
        WIRE,
        np.vstack([WIRE, WIRE + np.array([0, 0.2, 0])]),
        np.vstack([TABLE, WIRE + np.array([0, 0.2, -0.02])]),
        np.vstack([TABLE, grid(0.002, 0.002)]),
        TABLE[np.abs(TABLE[:, :2] - 0.2).max(axis=1) > 0.03],
    ],
    ids=["none", "one", "identical", "fine", "wire", "two wires", "wire over a table", "depth edge", "window"],
)
def test_what_is_densely_sampled_keeps_the_least_radius(points):
    assert cnp.PointCloud(points).radius == 0.002


def test_the_balls_of_a_sparse_wire_touch():
    assert 0.005 <= cnp.PointCloud(WIRE[::10]).radius < 0.006


@pytest.mark.parametrize("count", [1, 10, 50, 300])
def test_strays_change_nothing(count):
    strays = np.random.default_rng(count).uniform(-0.3, 0.7, (count, 3))
    assert cnp.PointCloud(np.vstack([TABLE, strays])).radius == 0.002


def test_a_chosen_radius_is_repeatable_and_acts_as_if_given():
    points = square(np.random.default_rng(0), 3000)
    chosen = cnp.PointCloud(points, pose=POSE)
    assert cnp.PointCloud(points, pose=POSE).radius == chosen.radius
    given = cnp.PointCloud(points, chosen.radius, pose=POSE)
    for ours, theirs in zip(chosen._tree, given._tree, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("count", [5, 2000])
def test_the_nearest_points_are_those_of_a_kd_tree(count):
    rng = np.random.default_rng(0)
    points, queries = rng.normal(0, 0.1, (count, 3)), rng.normal(0, 0.2, (50, 3))
    tree = cnp.PointCloud(np.repeat(points, 3, axis=0), 0.0)._tree
    offsets = PointTree(tree.bounds, tree.nodes, tree.points).nearest(queries, 8, voxel=1e-5)
    expected = np.nan_to_num(KDTree(points).query(queries, 8)[0], posinf=0.0)
    np.testing.assert_allclose(np.linalg.norm(offsets, axis=2), expected, atol=1e-12)
