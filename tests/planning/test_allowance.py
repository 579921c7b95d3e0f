"""What a tight start or goal excuses, and what it does not."""

from contextlib import suppress

import numpy as np
import pytest
import trimesh

import cnp_planner as cnp
from cnp_planner.kernels.collision.allowance import RESTING

BAR = cnp.Box((0.4, 0.02, 0.02), pose=cnp.Pose((0, 0, 0.03)), name="bar")


def one_mesh(*boxes):
    mesh = trimesh.util.concatenate([trimesh.creation.box(box.size, box.pose.matrix) for box in boxes])
    return cnp.Mesh.from_triangles(mesh.vertices, mesh.faces, name="stand")


def one_cloud(*boxes):
    """Balls that just fill each box's outline."""
    grids = [
        np.meshgrid(*(np.linspace(0.002 - side / 2, side / 2 - 0.002, int(side / 0.004)) for side in box.size))
        for box in boxes
    ]
    points = [np.stack(grid, -1).reshape(-1, 3) + box.pose.position for grid, box in zip(grids, boxes, strict=True)]
    return cnp.PointCloud(np.vstack(points), 0.002, name="stand")


def gaps_along(trajectory, scene, dt=0.002):
    q = trajectory.sample(dt).q
    return q, np.array([cnp.nearest(row, scene, holding=trajectory.holding).distance for row in q])


@pytest.mark.parametrize("joined", [one_mesh, one_cloud])
@pytest.mark.parametrize("turn", [0.25, 1.2])
def test_a_bar_that_rests_on_a_stand_does_not_swing_into_its_post(down, joined, turn):
    start = cnp.inverse_kinematics(down(0.5, 0, 0.24))
    top = cnp.forward_kinematics(start).position[2] - 0.04
    stand = cnp.Box((0.04, 0.04, 0.012), pose=cnp.Pose((0.5, 0, top - 0.006)))
    beside = (0.5 + 0.18 * np.cos(turn / 2), -0.18 * np.sin(turn / 2), top)
    post = cnp.Box((0.008, 0.008, 0.03), pose=cnp.Pose(beside))
    end = start + turn * np.eye(7)[6]
    through = cnp.plan(start, cnp.JointGoal(end), holding=BAR, payload=0)
    assert gaps_along(through, cnp.Scene([post]))[1].min() < 0
    scene = cnp.Scene([joined(stand, post)])
    assert not through.is_free(scene)
    around = cnp.plan(start, cnp.JointGoal(end), scene=scene, holding=BAR, payload=0, timeout=30)
    assert gaps_along(around, cnp.Scene([joined(post)]))[1].min() >= 0.002
    assert RESTING < around.least_gap < 0


def test_a_bar_that_turns_in_place_is_not_near_where_it_was(down):
    start = cnp.inverse_kinematics(down(0.5, 0, 0.24))
    table = cnp.Scene([cnp.Box((0.6, 0.6, 0.02), pose=cnp.Pose((0.5, 0, 0.189)))])
    turn = cnp.plan(start, cnp.JointGoal(start + 1.5 * np.eye(7)[6]), scene=table, holding=BAR, payload=0, timeout=30)
    q, gaps = gaps_along(turn, table)
    assert gaps[0] < 0.0011 and gaps[np.abs(q[:, 6] - start[6] - 0.75) < 0.3].min() >= 0.002


def over_a_plate(q, gap):
    plate = cnp.Scene([cnp.Box((0.6, 0.6, 0.02), pose=cnp.Pose((0.5, 0, 0.27)), name="plate")])
    return plate.move("plate", cnp.Pose((0.5, 0, 0.27 + cnp.nearest(q, plate).distance - gap)))


@pytest.mark.parametrize("seed", range(3))
def test_no_chain_of_replans_wears_a_gap_away(down, seed):
    """Each plan is sent a little way along the plate, as steeply towards it as is still proved."""
    rng, q = np.random.default_rng(seed), cnp.inverse_kinematics(down(0.5, 0, 0.3))
    scene, least = over_a_plate(q, 0.0015), 0.0015
    for _ in range(30):
        sideways, tries = rng.normal(0, 0.06, 7), []
        for lift in np.linspace(0.0021, 0.004, 8):
            pose = cnp.forward_kinematics(q + sideways)
            pose = cnp.Pose((0, 0, lift - cnp.nearest(q + sideways, scene).distance)) @ pose
            with suppress(cnp.PlanningError):
                trajectory = cnp.plan(q, pose, scene=scene, proposals=0, headway=0, timeout=0.02)
                path, gaps = gaps_along(trajectory, scene, 0.008)
                assert trajectory.least_gap <= gaps.min() and trajectory.clearance == 0.002
                if gaps[-1] > 0.00205:  # A tight goal has an allowance of its own.
                    tries.append((gaps.min(), path[gaps.argmin()].tolist()))
        least, q = min(tries, default=(least, q))
    assert 0.0011 < least < 0.00145


def test_a_start_at_any_gap_can_be_left(down):
    q = cnp.inverse_kinematics(down(0.5, 0, 0.3))
    for gap in (*np.linspace(0.000075, 0.002075, 101), *np.linspace(0.001103, 0.001203, 21)):
        trajectory = cnp.plan(q, down(0.4, 0.2, 0.4), scene=over_a_plate(q, gap), timeout=30)
        assert (gap - 2e-5) / 2 < trajectory.least_gap <= gap
