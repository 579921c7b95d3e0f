"""No point of a link strays from its chord by more than the sag, in the world or as another link sees it."""

import numpy as np
import pytest
from gaps import placed

from cnp_planner.kernels.certify.gaps import Doubt, split
from cnp_planner.kernels.collision.allowance import Allowance
from cnp_planner.kernels.collision.contacts import Scan, begin_scan, next_pair, place_bodies
from cnp_planner.kernels.kinematics.splines import Spans, set_sixteenths
from cnp_planner.kernels.kinematics.sweeps import Sweep, sweep_spans
from cnp_planner.kernels.robot import Robots
from cnp_planner.kernels.simd.arguments import FloatMatrices, FloatMatrix
from cnp_planner.kernels.simd.compile import kernel
from cnp_planner.kernels.simd.lanes import WIDTH
from cnp_planner.kernels.simd.memory import load, local, store

ALONG = np.linspace(0, 1, 17)
WHOLE = -1  # As the lane to split into sixteenths.


@kernel
def find_sags(robots: Robots, cubics: FloatMatrices, lane: int, of_links: FloatMatrix, of_pairs: FloatMatrix):
    robot, spans, sweep, scan = robots[0], local(Spans), local(Sweep), local(Scan)
    sixteenths, pieces = local(Spans), local(Sweep)
    for joint in range(robot.joints):
        for power in range(4):
            store(spans.cubic, (joint, power), load(cubics, (joint, power)))
    sweep_spans(robot, spans, sweep)
    place_bodies(robot, sweep, 0.0, 1e3, scan)  # So that every pair is a contact.
    begin_scan(robot, scan)
    while next_pair(robot, sweep, scan):
        sag = load(scan.contact.sag, 0)
        if lane != WHOLE:
            sag = split(robot, Doubt(scan.contact, lane, local(Allowance)), spans, lane, sixteenths, pieces)
        store(of_pairs, scan.pair - 1, sag)
    if lane != WHOLE:
        set_sixteenths(robot, spans, lane, sixteenths)
        sweep_spans(robot, sixteenths, sweep)
    for body in range(robot.first_link, robot.bodies):
        store(of_links, body - robot.first_link, load(sweep.sag, robot.body[body].frame))


def motions(rig, split_lane, rng):
    """For random spans: the poses of the URDF's joints along each, and the sags of the links and of the pairs."""
    joints = len(rig.robot.joint_names)
    of_links = np.empty((len(rig.robot.bodies), WIDTH), np.float32)
    of_pairs = np.full((rig.record["pairs"].item(), WIDTH), np.nan, np.float32)
    for trial in range(12):
        rates = rng.normal(0, 0.1, (3, WIDTH, joints)) * (rng.random((3, WIDTH, joints)) < rng.uniform(0.1, 1))
        if trial % 3 == 0:  # At steady speeds that differ widely, the Coriolis terms stand out.
            rates[0] *= 10 ** rng.uniform(-2, 0, (WIDTH, joints))
            rates[1:] = 0
        cubics = np.array([0.5 * rig.anywhere(rng, WIDTH), *map(rig.coupled, rates)])
        rows = [rig.for_kernels(terms, np.float32, as_rates=power > 0) for power, terms in enumerate(cubics)]
        find_sags(rig.record, np.stack(rows, axis=1), split_lane, of_links, of_pairs)
        for lane in range(WIDTH):
            places, span = (ALONG, lane) if split_lane == WHOLE else ((lane + ALONG) / WIDTH, split_lane)
            path = np.polynomial.polynomial.polyval(places, cubics[:, span]).T
            yield rig.arm.joint_poses(rig.whole(path)), of_links[:, lane], of_pairs[:, lane]


def share_of_sag(points, poses, sag):
    """How much of the sag the points use, which must be no more than all of it."""
    chords = poses[0] + ALONG[:, None, None] * (poses[-1] - poses[0])
    stray = np.linalg.norm(placed(points, poses - chords), axis=2).max()
    assert stray <= sag * (1 + 1e-5) + 1e-12
    return stray / (sag + 1e-12)


@pytest.mark.parametrize("split_lane", [WHOLE, 0, 9])
def test_no_point_strays_from_its_chord_by_more_than_the_sag(rig, split_lane, rng):
    outlines, closest = [rig.arm.outline(body.name) for body in rig.robot.bodies], 0.0
    for poses, sags, _ in motions(rig, split_lane, rng):
        for (joint, points), sag in zip(outlines, sags, strict=True):
            closest = max(closest, share_of_sag(points, poses[joint], sag))
    assert closest > (0.5 if split_lane == WHOLE else 0.3)


@pytest.mark.parametrize("split_lane", [WHOLE, 9])
def test_nor_by_more_than_the_relative_sag_as_another_link_sees_it(rig, split_lane, rng):
    record, outlines = rig.record[0], [rig.arm.outline(body.name) for body in rig.robot.bodies]
    pairs = record["pair"][: record["pairs"]]
    bodies, others = pairs["body"] - record["first_link"], pairs["other"] - record["first_link"]
    closest = {}  # By whether the other link carries the body, or is on another branch.
    for poses, _, sags in motions(rig, split_lane, rng):
        inverses = np.linalg.inv(poses)
        for body, other, sag in zip(bodies, others, sags, strict=True):
            (joint, points), viewer = outlines[body], outlines[other][0]
            is_carried = viewer in rig.arm.model.supports[joint]
            share = share_of_sag(points, inverses[viewer] @ poses[joint], sag)
            closest[is_carried] = max(closest.get(is_carried, 0.0), share)
    assert (False in closest) == record["is_tree"]
    assert min(closest.values()) > 0.3
