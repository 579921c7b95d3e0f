"""Headway: a point of the arm that moves at a speed v, above a crawl, keeps headway * v from obstacles."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from gaps import Arm, Gap, placed, rates, solid, transform
from mesh_or_cloud import MeshOrCloud
from outlines import distances
from problem_file import Obstacle

CRAWL = 0.2  # m/s
_SPEED_PRECISION = 5e-4  # m/s, of differences of positions.
_GAP_PRECISION = 1e-5


def headway_lapse(
    arm: Arm, path: np.ndarray, obstacles: Sequence[Obstacle | MeshOrCloud], gaps: list[Gap], headway: float
) -> str | None:
    """The worst, if any. `gaps` are all those to obstacles that some point of a link could cover within the headway.

    Each pair is checked at its nearest point and, against a primitive, at all of the link's outermost points.
    """
    if not (headway and gaps):
        return None
    joints, by_pair = arm.joint_poses(path), defaultdict(list)
    for gap in gaps:
        by_pair[gap.link, gap.part[:1]].append(gap)
    worst, note = _GAP_PRECISION, None
    for (link, part), own in by_pair.items():
        joint, outline = arm.outline(link)
        for metres, speeds in _measured(own, joints[joint], outline, obstacles[part[0]] if part else None):
            lack = np.where(speeds > CRAWL + _SPEED_PRECISION, headway * speeds - metres, 0)
            at = np.unravel_index(lack.argmax(), lack.shape)
            if lack[at] > worst:
                worst = lack[at]
                note = f"a point of {own[at[0]]._replace(metres=metres[at])}, and moves at {speeds[at]:.3f} m/s"
    return note


def _measured(
    gaps: list[Gap], poses: np.ndarray, outline: np.ndarray, obstacle: Obstacle | MeshOrCloud | None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The gaps and the speeds of points of one link, with a row for each of `gaps`. `poses` are those of its joint."""
    samples = [gap.sample for gap in gaps]
    poses, velocities = poses[samples], rates(poses)[samples]
    nearest = placed(np.array([[gap.point] for gap in gaps]), np.linalg.inv(poses))
    yield np.array([[gap.metres] for gap in gaps]), np.linalg.norm(placed(nearest, velocities), axis=2)
    if isinstance(obstacle, Obstacle):
        points = placed(outline, transform(obstacle.placement).inverse().homogeneous @ poses)
        yield distances(solid(obstacle), points), np.linalg.norm(placed(outline, velocities), axis=2)
