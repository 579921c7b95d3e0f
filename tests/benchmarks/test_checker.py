"""The checker finds each kind of fault in motions that are made to have it."""

from dataclasses import replace

import franka
import numpy as np
import pinocchio as pin
import pytest
from checker import check, check_motion, panda
from problem_file import Obstacle, Placement, Problem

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
        (swing()[:1000], ["acceleration", "jerk"], ["acceleration", "jerk"]),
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
