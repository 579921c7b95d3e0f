"""The proof never passes a curve that coal finds too close, and it passes those with a little to spare."""

import numpy as np
import pytest
from generated import obstacles_of
from scipy.interpolate import BSpline
from scipy.spatial.transform import Rotation

import cnp_planner as cnp
from cnp_planner.kernels.arguments import Robots, Table, Tables
from cnp_planner.kernels.compile import kernel
from cnp_planner.kernels.contacts import SWEEP
from cnp_planner.kernels.lanes import WIDTH
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.records import TASK
from cnp_planner.kernels.spans import CUBICS, split, sweep_spans
from cnp_planner.kernels.steps import recheck

SAMPLES = 241
HAIR = 3e-6  # Just more than coal's own error.
SPARE = 5e-4
ROOMY = 0.025


@kernel
def find_sags(robots: Robots, cubics: Tables, lane: int, sags: Table):
    robot, spans, sweep = robots[0], local(CUBICS), local(SWEEP)
    for joint in range(robot.joints):
        for power in range(4):
            store(spans.cubic, (joint, power), load(cubics, (joint, power)))
    if lane < 0:
        sweep_spans(robot, spans, sweep)
    else:
        split(robot, spans, lane, local(CUBICS), sweep)
    for body in range(robot.first_shell):
        store(sags, body, load(sweep.sag, robot.frame[body]))


def proved(rig, points, shapes, clearance):
    """For the links alone. The last point stands for both ends, so it must have the clearance for that to be asked."""
    record, layout = rig.with_pairs(len(rig.robot.pairs)), cnp.Scene(shapes)._layout
    margins = np.array([clearance, clearance, 0.0, np.inf])
    return recheck(record, *layout, np.zeros(1, TASK), points.T.copy(), points[-1].copy(), 1.0, margins)


def any_curve(rig, rng):
    """Control points, from a few that are far apart to more than the lanes hold, and samples of their spline."""
    count, limits = rng.choice([4, 6, 12, 25, 40]), rig.robot.limits
    steps = rng.normal(0, 0.4 / count, (count, len(limits.lower))) + rng.normal(0, 0.6 / count, len(limits.lower))
    points = np.clip(rig.anywhere(rng, 1) + steps.cumsum(axis=0), limits.lower, limits.upper)
    return points, BSpline(np.arange(-3, count + 1), points, 3)(np.linspace(0, count - 3, SAMPLES))


def least_gap(rig, path, shapes, under):
    gaps = rig.arm.gaps(obstacles_of(cnp.Scene(shapes)), rig.with_fingers(path), under)
    return min(gaps).metres if gaps else under


def grazes(rig, rng, count):
    """Free curves, each with a plane that the links just reach on the way: the frame at that point, and its q."""
    while count:
        points, path = any_curve(rig, rng)
        with_end = np.vstack([path, points[-1]])
        if least_gap(rig, with_end, [], ROOMY) < ROOMY:
            continue
        moving = np.concatenate(rig.vertices(with_end)[1:], axis=1)
        for turn in Rotation.random(8, rng=rng):
            height = moving @ turn.apply([0.0, 0.0, 1.0])
            sample, vertex = np.unravel_index(height.argmax(), height.shape)
            if count and 0 < sample < SAMPLES - 1 and height[-1].max() < height.max() - SPARE:
                count -= 1
                yield points, cnp.Pose(moving[sample, vertex], quat_xyzw=turn.as_quat()), path[sample]


def resting_on(frame):
    """Shapes that touch a frame's xy plane from above, at its origin."""
    on_side, tilt = (np.pi / 2, 0, 0), 0.6
    on_corner = Rotation.align_vectors([0, 0, 1], [1, 1, 1])[0].as_quat()
    rim = Rotation.from_euler("y", tilt).apply([-0.05, 0, 0.05])
    return [
        cnp.Box((0.2, 0.001, 0.2), pose=frame @ cnp.Pose((0, 0, 0.1)), name="edge of a plate"),
        cnp.Box((0.2, 0.0, 0.2), pose=frame @ cnp.Pose((0, 0, 0.1)), name="edge of a foil"),
        cnp.Box((0.5, 0.5, 0.0), pose=frame, name="face of a foil"),
        cnp.Box((0.1, 0.1, 0.1), pose=frame @ cnp.Pose((0, 0, 0.05 * 3**0.5), quat_xyzw=on_corner), name="corner"),
        cnp.Box((100, 100, 100), pose=frame @ cnp.Pose((20, -30, 50)), name="huge box"),
        cnp.Cylinder(0.0005, 1.0, pose=frame @ cnp.Pose((0, 0, 0.0005), rpy=on_side), name="wire"),
        cnp.Cylinder(0.05, 0.1, pose=frame @ cnp.Pose(rim, rpy=(0, tilt, 0)), name="rim"),
        cnp.Capsule(0.0005, 0.2, pose=frame @ cnp.Pose((0, 0, 0.1005)), name="needle"),
        cnp.Sphere(0.0, pose=frame, name="point"),
        cnp.Sphere(40.0, pose=frame @ cnp.Pose((0, 0, 40)), name="huge sphere"),
    ]


@pytest.mark.parametrize("clearance", [0.0, 0.002, 0.02])
def test_a_graze_is_never_passed(rig, clearance, rng):
    passed = []
    for points, frame, q in grazes(rig, rng, 40):
        for shape in resting_on(frame @ cnp.Pose((0, 0, clearance - HAIR))):
            assert least_gap(rig, q[None], [shape], 1.0) < clearance + HAIR, shape.name
            assert not proved(rig, points, [shape], clearance), shape.name
        passed.append(proved(rig, points, resting_on(frame @ cnp.Pose((0, 0, clearance + SPARE))), clearance))
    assert np.mean(passed) > 0.8


def soups_resting_on(frame, rng):
    """Meshes and clouds that touch a frame's xy plane from above at its origin, each with its radius there."""
    x, y = np.meshgrid(*[np.linspace(-0.1, 0.1, 11)] * 2)
    cell = (11 * np.arange(10)[:, None] + np.arange(10)).reshape(-1, 1)
    faces = np.vstack([np.add(cell, (0, 1, 12)), np.add(cell, (0, 12, 11))])
    for heights in (0 * x, x * x + y * y, np.where(x * x + y * y < 1e-9, 0, rng.uniform(0.01, 0.3, x.shape))):
        grid = np.column_stack([x.ravel(), y.ravel(), heights.ravel()])
        yield cnp.Mesh.from_triangles(grid, faces, pose=frame), 0.0
    yield cnp.Mesh.from_triangles(grid, [(60, 60, 61)], pose=frame), 0.0
    for radius, count, depth in [(0.0, 0, 0.0), (0.0, 400, 0.0), (0.002, 400, 0.004), (0.01, 60, 0.5)]:
        points = np.vstack([rng.uniform((-0.1, -0.1, 0), (0.1, 0.1, depth), (count, 3)), np.zeros(3)])
        yield cnp.PointCloud(np.add(points, (0, 0, radius)), radius, pose=frame), radius


@pytest.mark.parametrize("clearance", [0.0, 0.002])
def test_a_graze_of_a_mesh_or_a_cloud_is_never_passed(rig, clearance, rng):
    passed, far = [], cnp.PointCloud(rng.normal(5, 0.02, (40, 3)))
    for points, frame, q in grazes(rig, rng, 15):
        touching, above = (frame @ cnp.Pose((0, 0, clearance + gap)) for gap in (-HAIR, SPARE))
        for soup, radius in soups_resting_on(touching, rng):
            lowest = cnp.Sphere(radius, pose=touching @ cnp.Pose((0, 0, radius)))
            assert least_gap(rig, q[None], [lowest], 1.0) < clearance + HAIR
            assert not proved(rig, points, [far, soup], clearance), soup
            passed.append(proved(rig, points, [far, soup.moved(above)], clearance))
    assert np.mean(passed) > 0.8


def test_one_grazed_obstacle_is_found_at_any_place_among_many(panda, rng):
    for place, (points, frame, _) in enumerate(grazes(panda, rng, 3 * WIDTH)):
        shapes = resting_on(frame @ cnp.Pose((0, 0, 0.02))) * 5
        assert proved(panda, points, shapes, 0.002)
        shapes[place] = cnp.Sphere(0.0, pose=frame)
        assert not proved(panda, points, shapes, 0.002)


def test_a_link_that_nears_another_is_never_passed(rig, rng):
    passed, touching = [], 0
    while len(passed) < 40:
        points, path = any_curve(rig, rng)
        gap = least_gap(rig, path, [], 0.04)
        if least_gap(rig, points[-1:], [], 0.05) < max(gap, 0.0) + SPARE:
            continue
        if gap < 0.04:
            assert not proved(rig, points, [], max(gap + HAIR, 0.0))
        if SPARE < gap < 0.04:
            passed.append(proved(rig, points, [], gap - SPARE))
        touching += gap <= 0
    assert touching > 3
    assert np.mean(passed) > 0.8


@pytest.mark.parametrize("split_lane", [-1, 0, 9])
def test_no_point_strays_from_its_chord_by_more_than_the_sag(rig, split_lane, rng):
    joints, along, closest = len(rig.robot.joint_names), np.linspace(0, 1, 17), 0.0
    sags = np.empty((len(rig.robot.bodies), WIDTH), np.float32)
    for _ in range(8):
        cubics = rng.normal(0, 0.1, (joints, 4, WIDTH)) * (rng.random((joints, 4, WIDTH)) < rng.uniform(0.1, 1))
        cubics[:, 0] = 0.5 * rig.anywhere(rng, WIDTH).T
        find_sags(rig.record, cubics.astype(np.float32), split_lane, sags)
        for lane in range(WIDTH):
            places, span = (along, lane) if split_lane < 0 else ((lane + along) / WIDTH, split_lane)
            path = np.polynomial.polynomial.polyval(places, cubics[..., span].T).T
            for sag, points in zip(sags[:, lane], rig.vertices(path), strict=True):
                chords = points[0] + along[:, None, None] * (points[-1] - points[0])
                stray = np.linalg.norm(points - chords, axis=2).max()
                assert stray <= sag * (1 + 1e-5) + 1e-12
                closest = max(closest, stray / (sag + 1e-12))
    assert closest > (0.5 if split_lane < 0 else 0.3)
