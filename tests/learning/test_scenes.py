import random
from collections import Counter
from importlib.metadata import distribution
from pathlib import Path

import coal
import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cnp_planner.learning.scene_probe import distances
from cnp_planner.learning.scenes import FAMILIES, HELD_OUT, generate
from cnp_planner.world.shapes import Box, Capsule, Cylinder, Sphere

EVERY_FAMILY = [*FAMILIES, *HELD_OUT]
READY = np.array([0, -0.785, 0, -2.356, 0, 1.571, 0.785, 0.04, 0.04])


def layouts(family, count):
    rng = np.random.default_rng(0)
    return [generate(rng, family) for _ in range(count)]


def in_coal(shape):
    if isinstance(shape, Box):
        solid = coal.Box(*shape.size)
    elif isinstance(shape, Sphere):
        solid = coal.Sphere(shape.radius)
    else:
        solid = {Cylinder: coal.Cylinder, Capsule: coal.Capsule}[type(shape)](shape.radius, shape.height)
    return solid, coal.Transform3s(shape.pose.rotation, shape.pose.position)


def gap(first, second):
    return coal.distance(*first, *second, coal.DistanceRequest(), coal.DistanceResult())


class Panda:
    def __init__(self):
        share = Path(distribution("example-robot-data").locate_file("cmeel.prefix/share"))
        urdf = str(share / "example-robot-data/robots/panda_description/urdf/panda.urdf")
        self.model = pin.buildModelFromUrdf(urdf)
        self.links = pin.buildGeomFromUrdf(self.model, urdf, pin.COLLISION, package_dirs=[str(share)])
        for link in self.links.geometryObjects:
            if isinstance(link.geometry, coal.BVHModelBase):
                link.geometry.buildConvexHull(True, "Qt")
                link.geometry = link.geometry.convex
        self.data, self.placed = self.model.createData(), pin.GeometryData(self.links)
        self.tool = self.model.getFrameId("panda_hand_tcp")

    def clearance(self, q, scene):
        pin.updateGeometryPlacements(self.model, self.data, self.links, self.placed, q)
        links = [
            (link.geometry, coal.Transform3s(pose.rotation, pose.translation))
            for link, pose in zip(self.links.geometryObjects, self.placed.oMg, strict=True)
            if link.parentJoint > 0
        ]
        return min((gap(link, body) for body in map(in_coal, scene) for link in links), default=np.inf)

    def clearance_at(self, target, scene, rng):
        """The clearance of the first free IK solution, or 0 if none is found."""
        lower, upper, goal = self.model.lowerPositionLimit, self.model.upperPositionLimit, pin.SE3(target.matrix)
        for _ in range(12):
            q = np.append(rng.uniform(lower, upper)[:7], READY[7:])
            for _ in range(30):
                jacobian = pin.computeFrameJacobian(self.model, self.data, q, self.tool)
                pin.framesForwardKinematics(self.model, self.data, q)
                error = pin.log6(self.data.oMf[self.tool].actInv(goal)).vector
                if error @ error < 1e-9:
                    if (clearance := self.clearance(q, scene)) > 0:
                        return clearance
                    break
                damped = jacobian @ jacobian.T + (1e-4 + 0.05 * error @ error) * np.eye(6)
                q = np.clip(q + jacobian.T @ np.linalg.solve(damped, error), lower, upper)
        return 0.0


@pytest.fixture(scope="module")
def panda():
    return Panda()


@pytest.mark.parametrize("family", EVERY_FAMILY)
def test_layouts_hold_rigid_poses_on_every_side_of_the_robot(family):
    quadrants = set()
    for layout in layouts(family, 100):
        assert layout.family == family
        assert 3 <= len(layout.targets) <= 6
        poses = layout.targets + [shape.pose for shape in layout.scene]
        rotations = np.array([pose.rotation for pose in poses])
        assert abs(rotations @ rotations.mT - np.eye(3)).max() < 1e-12
        assert_allclose(np.linalg.det(rotations), 1)
        quadrants.add(tuple(layout.targets[0].position[:2] > 0))
    assert len(quadrants) == 4


@pytest.mark.parametrize("family", EVERY_FAMILY)
def test_most_targets_are_reachable_free_and_tight(family, panda):
    rng, sample = np.random.default_rng(1), layouts(family, 24)
    clearances = np.array([panda.clearance_at(layout.targets[0], layout.scene, rng) for layout in sample])
    free = clearances[clearances > 0]
    assert len(free) >= len(sample) / 2
    assert family == "empty" or np.mean(free < 0.016) > 0.33


def test_the_home_pose_is_usually_free(panda):
    assert np.mean([panda.clearance(READY, layout.scene) > 0 for layout in layouts(None, 150)]) > 0.9


def test_the_seed_alone_decides_a_layout():
    state = random.getstate()
    for first, second in zip(layouts(None, 50), layouts(None, 50), strict=True):
        assert first.targets == second.targets
        assert_array_equal(first.scene._layout.solids, second.scene._layout.solids)
    assert random.getstate() == state


def test_training_favours_hard_families_and_never_draws_held_out_ones():
    counts = Counter(layout.family for layout in layouts(None, 1000))
    assert set(counts) == set(FAMILIES)
    assert len(HELD_OUT) == 3 and not set(HELD_OUT) & set(FAMILIES)
    assert min(counts["shelf"], counts["cage"]) > 3 * counts["empty"]


def test_a_misspelt_family_lists_the_valid_ones():
    with pytest.raises(ValueError, match=r"family must be one of table, shelf.*tunnel, got 'shelves'"):
        generate(np.random.default_rng(0), "shelves")


def test_probe_distances_match_coal():
    points = np.random.default_rng(2).uniform(-0.8, 0.8, (20, 3))
    balls = [(coal.Sphere(0.0), coal.Transform3s(np.eye(3), point)) for point in points]
    for layout in layouts("clutter", 5):
        expected = np.array([[gap(in_coal(shape), ball) for ball in balls] for shape in layout.scene])
        assert_allclose(distances(layout.scene, points).clip(0), expected.clip(0), atol=1e-5)
