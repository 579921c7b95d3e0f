"""The checker finds each kind of fault in motions that are made to have it."""

from dataclasses import replace

import franka
import numpy as np
import pinocchio as pin
import pytest
import surfaces
from checker import capsules, check, check_motion, loaded, missed_ends, panda
from demands import Demands, broken_constraints
from problem_file import Obstacle, Placement, Problem
from soups import Soup

READY = np.array([0, -0.785, 0, -2.356, 0, 1.571, 0.785])
FINGERS = (0.04, 0.04)


def swing(seconds=2.0):
    """Joint 1 from -1 to 1 rad on a quintic, whose peak speed is 3.75 / seconds."""
    u = np.linspace(0, 1, round(seconds / franka.CYCLE) + 1)
    return READY + np.outer(2 * u**3 * (10 - 15 * u + 6 * u**2) - 1, np.eye(7)[0])


def with_fingers(q):
    return np.column_stack([q, np.tile(FINGERS, (len(q), 1))])


def plate_below(q, gap):
    def plate(position):
        return Obstacle("plate", "box", {"size": (0.001, 0.001, 0.1)}, Placement(tuple(position), (0, 0, 0, 1)))

    position = panda().pose("panda_leftfinger", np.append(q, FINGERS)).act(np.array([0, 0.007, 0.12]))
    position[2] += min(panda().gaps([plate(position)], with_fingers(q[None]), 1)).metres - gap
    return plate(position)


def kinds(notes):
    return [note.partition(":")[0] for note in notes]


def test_ends():
    q = swing()
    pose = pin.SE3ToXYZQUAT(panda().pose(franka.TOOL, np.append(q[-1], FINGERS)))
    problem = Problem("swing", tuple(q[0]), Placement(tuple(pose[:3]), tuple(pose[3:])), ())
    assert check(problem, q) == ([], [], 0.005, 2.0, pytest.approx(2.0))
    assert kinds(check(problem, q + 2e-3 * np.eye(7)[6]).faults) == ["start", "goal"]
    assert kinds(check(replace(problem, goal=Placement(tuple(pose[:3] + 1e-4), tuple(pose[3:]))), q).faults) == ["goal"]
    assert kinds(check(problem, q * np.nan).faults) == ["position"]


@pytest.mark.parametrize(
    ("q", "faults", "lapses"),
    [
        (swing(1.75), [], ["velocity"]),
        (swing(1.7), ["velocity"], ["velocity"]),
        (swing()[:1000], ["acceleration", "jerk", "torque"], ["acceleration", "jerk"]),
        (swing() + 1.9 * np.eye(7)[0], ["position"], []),
    ],
)
def test_limits_and_margins(q, faults, lapses):
    verdict = check_motion(q, [], FINGERS)
    assert (kinds(verdict.faults), kinds(verdict.lapses)) == (faults, lapses)


@pytest.mark.parametrize(
    ("gaps", "faults", "lapses"),
    [
        ({1000: 0.0021}, [], []),
        ({1000: 0.0019}, [], ["clearance"]),
        ({1000: -0.0002}, ["collision"], ["clearance"]),
        ({0: 0.001, 300: 0.0007}, [], []),
        ({0: 0.001, 300: 0.0003}, [], ["clearance"]),
        ({0: 0.001, 1000: 0.001}, [], ["clearance"]),
    ],
)
def test_gaps_and_the_exception_near_an_end(gaps, faults, lapses):
    q = swing()
    verdict = check_motion(q, [plate_below(q[sample], gap) for sample, gap in gaps.items()], FINGERS)
    assert (kinds(verdict.faults), kinds(verdict.lapses)) == (faults, lapses)
    assert verdict.least_gap == pytest.approx(min(gaps.values()), abs=1e-5)


def test_skipping_distant_pairs_loses_no_gap():
    rng = np.random.default_rng(0)
    path = with_fingers(np.linspace(*rng.uniform(franka.LOWER, franka.UPPER, (2, 7)), 300))
    balls = [
        Obstacle(str(index), "sphere", {"radius": 0.05}, Placement(tuple(position), (0, 0, 0, 1)))
        for index, position in enumerate(rng.normal((0, 0, 0.5), 0.25, (8, 3)))
    ]
    every = [gap[1:] for gap in panda().gaps(balls, path, np.inf) if gap.metres < 0.1]
    assert [gap[1:] for gap in panda().gaps(balls, path, 0.1)] == every != []


def box(name, size, position=(0, 0, 0)):
    return Obstacle(name, "box", {"size": size}, Placement(tuple(position), (0, 0, 0, 1)))


def faults_of(q, obstacles=(), **demands):
    return kinds(check_motion(q, obstacles, FINGERS, demands=Demands(**demands)).faults)


def between(start, end):
    return start + np.outer((swing(4.0)[:, 0] + 1) / 2, np.subtract(end, start))


def test_poses_of_a_path_are_those_of_pinocchio():
    path = np.random.default_rng(0).uniform(-2, 2, (5, 9))
    for frame in (franka.TOOL, "panda_rightfinger"):
        assert np.allclose(panda().poses(frame, path), [panda().pose(frame, q).homogeneous for q in path])


@pytest.mark.parametrize(("gap", "faults"), [(0.001, []), (-0.0002, ["collision"])])
def test_a_mesh_has_the_gaps_of_its_primitive(gap, faults):
    q = swing()
    plate = plate_below(q[1000], gap)
    mesh = Soup("plate", np.take(*surfaces.triangles([plate], 2000), axis=0))
    assert faults_of(q, [mesh]) == faults
    assert max(check_motion(q, [mesh], FINGERS).least_gap, 0) == pytest.approx(max(gap, 0), abs=1e-5)


def test_a_cloud_has_the_gaps_of_its_balls():
    path, points = with_fingers(swing()[::10]), np.random.default_rng(0).normal((0.3, 0, 0.6), 0.2, (60, 3))
    balls = [Obstacle("ball", "sphere", {"radius": 0.004}, Placement(tuple(point), (0, 0, 0, 1))) for point in points]

    def least(obstacles):
        gaps = sorted(panda().gaps(obstacles, path, 0.01), reverse=True)
        return {(gap.sample, gap.link): max(gap.metres, 0) for gap in gaps}

    assert len(expected := least(balls)) > 50
    assert least([Soup("cloud", points[:, None], 0.004)]) == pytest.approx(expected, abs=1e-5)


def test_what_is_held_meets_obstacles_and_the_arm():
    q, rod = swing(), box("rod", (0.02, 0.02, 0.3))
    post = box("post", (0.02, 0.02, 0.7), (0.307, 0, 0))
    assert (faults_of(q, [post]), faults_of(q, held=rod), faults_of(q, [post], held=rod)) == ([], [], ["collision"])
    assert faults_of(q, held=box("plank", (0.8, 0.02, 0.02))) == ["collision"]


@pytest.mark.parametrize(
    ("depth", "rise", "faults"), [(1e-5, 1, []), (1e-5, -0.003, ["collision"]), (1e-3, 1, ["collision"])]
)
def test_what_is_held_may_rest_at_an_end_but_not_sink(depth, rise, faults):
    ball, table = Obstacle("ball", "sphere", {"radius": 0.03}, Placement((0, 0, 0), (0, 0, 0, 1))), (0.1, 0.1, 0.02)
    middle = loaded(Demands(ball)).middle("ball", np.append(READY, FINGERS))
    q = between(READY, READY + 0.2 * rise * np.eye(7)[3])
    q = np.vstack([q, q[::-1]])
    assert faults_of(q, [box("table", table, middle - (0, 0, 0.04 - depth))], held=ball) == faults


def test_torque():
    assert (faults_of(swing(), payload=3.0), faults_of(swing(), payload=15.0)) == ([], ["torque"])


def test_capsules_may_part_but_not_meet():
    draws = with_fingers(np.random.default_rng(0).uniform(franka.LOWER, franka.UPPER, (300, 7)))
    touching = {gap.sample for gap in panda().gaps([], draws, 0.01)}
    folded = next(draws[gap.sample, :7] for gap in capsules().gaps([], draws, -0.005) if gap.sample not in touching)
    assert "capsules" in faults_of(between(READY, folded))
    assert faults_of(np.tile(folded, (5, 1))) == []


def test_a_moving_start():
    q = swing()[700:]
    qd0 = (swing()[701] - swing()[699]) / (2 * franka.CYCLE)
    assert faults_of(q, qd0=qd0) == []
    assert "acceleration" in faults_of(q, qd0=0.97 * qd0)


def test_tilt():
    q = between(READY, READY + 0.2 * np.eye(7)[5])
    assert (faults_of(q, max_tilt=0.201), faults_of(q, max_tilt=0.199)) == ([], ["tilt"])


@pytest.mark.parametrize(
    ("back", "slope", "fault"),
    [
        (np.linspace(0, 0.2, 99), 0.009, None),
        (np.linspace(0, 0.2, 99), 0.011, "from the line"),
        (np.linspace(0, 0.09, 99), 0, "long"),
        (np.linspace(-1, 1, 99) ** 3 * 0.11 + 0.11, 0, "stops"),
        (0.11 - np.linspace(-1, 1, 99) ** 2 * 0.11, 0, None),
    ],
)
def test_lines(back, slope, fault):
    tool = np.tile(np.eye(4), (len(back), 1, 1))
    tool[:, :3, 3] = np.outer(back, (slope, 0, -1))
    for poses, demands in ((tool, Demands(retreat=0.1)), (tool[::-1], Demands(approach=0.1))):
        found = list(broken_constraints(poses[:, :3, 3], poses, demands))
        assert [fault in note for note in found] == ([True] if fault else [])


def test_goals_of_another_tool():
    q, demands = swing(), Demands(tool=pin.SE3(np.eye(3), np.array([0, 0, 0.1])))
    own = panda().pose(franka.TOOL, np.append(q[-1], FINGERS))
    for goal, faults in ((own * demands.tool, []), (own, ["goal"])):
        assert kinds(missed_ends(q, q[0], goal, demands)) == faults
        assert kinds(missed_ends(q, q[0], goal.translation, demands)) == faults
