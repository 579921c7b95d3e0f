"""The proof never passes a curve that coal finds too close, and it passes those with a little to spare."""

import numpy as np
import pytest
from generated import obstacles_of
from scipy.interpolate import BSpline
from scipy.spatial.transform import Rotation

import cnp_planner as cnp
from cnp_planner.kernels.arguments import Matrix, Robots, Table, Tables, Tasks
from cnp_planner.kernels.compile import kernel
from cnp_planner.kernels.contacts import SWEEP
from cnp_planner.kernels.lanes import WIDTH, spread
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.proof import CUBICS, prove, sweep_spans
from cnp_planner.kernels.records import TASK, World

SAMPLES = 241
HAIR = 3e-6  # Just more than coal's own error.
SPARE = 5e-4


@kernel
def run_proof(robots: Robots, solids: Matrix, bounds: Table, tasks: Tasks):
    return prove(World(robots[0], solids, bounds), tasks[0], tasks[0].goal[0])


@kernel
def find_sags(robots: Robots, cubics: Tables, first: float, width: float, sags: Table):
    robot, spans, sweep = robots[0], local(CUBICS), local(SWEEP)
    for joint in range(robot.joints):
        for power in range(4):
            store(spans.cubic, (joint, power), load(cubics, (joint, power)))
    sweep_spans(robot, spans, spread(first), width, sweep)
    for body in range(robot.bodies):
        store(sags, body, load(sweep.sag, robot.frame[body]))


def proved(rig, points, shapes, clearance):
    """With the whole clearance asked for at the ends too."""
    task, scene = np.zeros(1, TASK), cnp.Scene(shapes)
    task["clearance"] = task["start"]["need"] = task["goal"]["need"] = clearance
    task["points"], task["curve"][0, : points.shape[1], : len(points)] = len(points), points.T
    return run_proof(rig.record, scene._layout.solids, scene._layout.bounds, task)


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
        if least_gap(rig, path, [], 0.025) < 0.025:
            continue
        moving = np.concatenate(rig.vertices(path)[1:], axis=1)
        for turn in Rotation.random(8, rng=rng):
            height = moving @ turn.apply([0.0, 0.0, 1.0])
            sample, vertex = np.unravel_index(height.argmax(), height.shape)
            if count and 0 < sample < SAMPLES - 1:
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
        if gap < 0.04:
            assert not proved(rig, points, [], max(gap + HAIR, 0.0))
        if SPARE < gap < 0.04:
            passed.append(proved(rig, points, [], gap - SPARE))
        touching += gap <= 0
    assert touching > 3
    assert np.mean(passed) > 0.8


@pytest.mark.parametrize(("first", "width"), [(0.0, 1.0), (0.25, 0.5), (0.9375, 0.0625)])
def test_no_point_strays_from_its_chord_by_more_than_the_sag(rig, first, width, rng):
    joints, along, closest = len(rig.robot.joint_names), np.linspace(0, 1, 17), 0.0
    sags = np.empty((len(rig.robot.bodies), WIDTH), np.float32)
    for _ in range(8):
        cubics = rng.normal(0, 0.1, (joints, 4, WIDTH)) * (rng.random((joints, 4, WIDTH)) < rng.uniform(0.1, 1))
        cubics[:, 0] = 0.5 * rig.anywhere(rng, WIDTH).T
        find_sags(rig.record, cubics.astype(np.float32), first, width, sags)
        for lane in range(WIDTH):
            path = np.polynomial.polynomial.polyval(first + width * along, cubics[..., lane].T).T
            for sag, points in zip(sags[:, lane], rig.vertices(path), strict=True):
                chords = points[0] + along[:, None, None] * (points[-1] - points[0])
                stray = np.linalg.norm(points - chords, axis=2).max()
                assert stray <= sag * (1 + 1e-5) + 1e-12
                closest = max(closest, stray / (sag + 1e-12))
    assert closest > 0.5
