"""A plan depends on its arguments alone."""

import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numba.core import event

import cnp_planner as cnp

PLAN_FROM_STDIN = """
import pickle, sys, cnp_planner as cnp
pickle.dump(cnp.plan(**pickle.load(sys.stdin.buffer)).sample().q, sys.stdout.buffer)
"""


@pytest.fixture
def a(detour, pose_at):
    """Needs inverse kinematics and a detour."""
    return detour | {"goal_pose": pose_at(detour["goal_pose"].q).homogeneous}


@pytest.fixture
def b(a, goal):
    return a | {"q0": [*a["q0"], 0.01], "goal_pose": goal @ cnp.Pose((0.1, -0.2, 0)), "seed": 5}


def motion(arguments):
    return cnp.plan(**arguments).sample().q


def test_another_plan_in_between_changes_nothing(a, b):
    first, _, again = map(motion, (a, b, a))
    np.testing.assert_array_equal(again, first)


def test_a_new_process_gives_the_same_plan(a):
    expected = motion(a)
    child = subprocess.run(
        [sys.executable, "-c", PLAN_FROM_STDIN], input=pickle.dumps(a), capture_output=True, check=True
    )
    np.testing.assert_array_equal(pickle.loads(child.stdout), expected)


def test_eight_threads_give_the_same_plans(a, b):
    expected = [motion(a), motion(b)] * 32
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_equal(list(pool.map(motion, [a, b] * 32)), expected)


def test_global_random_state_and_the_arguments_are_untouched(a):
    def state():
        return random.getstate(), np.random.get_state(), a["q0"].copy(), a["scene"]._layout.solids.copy()  # noqa: NPY002

    before = state()
    motion(a)
    np.testing.assert_equal(state(), before)


def test_the_number_of_obstacles_compiles_nothing(a):
    motion(a)
    with event.install_recorder("numba:compile") as recorder:
        for count in (1, 50, 0):
            beads = [cnp.Sphere(0.02, pose=cnp.Pose((0.35, 0, 0.55 - 0.01 * index))) for index in range(count)]
            motion(a | {"scene": cnp.Scene(beads)})
    assert recorder.buffer == []
