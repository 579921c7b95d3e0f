"""How close a pair may get near a start or a goal at which it lacks its clearance.

A pair is a link or the load, and one primitive, triangle or point, or another link. Nothing else is excused with it.
Two links on different branches of a tree must both be near that end.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

import numpy as np
from gaps import Arm, Gap, placed

NEAR, NEAR_GROWTH = 0.05, 3.0  # Near an end, no point of the link is over NEAR + NEAR_GROWTH * clearance from there.
CAPSULES_NEAR = 0.2
RESTING = (-5e-4, 1.5e-4)  # The gaps at an end with which a load rests on an obstacle.
SINKING = 1e-4  # How much deeper a resting load may get, and capsules that overlap at the start.
COAL_PRECISION = 2e-6
_END_SLACK = 1e-4  # The planner reads the gap at an end up to this much too small.


class Allowance:
    def __init__(self, arm: Arm, path: np.ndarray, at_ends: Iterable[Gap]) -> None:
        self._supports = arm.model.supports
        self._carriers = arm.carriers
        self._outline = cache(arm.outline)
        self._joints = cache(lambda: arm.joint_poses(path))
        self._moved = cache(self._farthest_move)
        self._ends: dict[tuple, dict[int, float]] = defaultdict(dict)  # Each pair's least gap, by the end's sample.
        for gap in sorted(at_ends):
            self._ends[_pair(gap)].setdefault(gap.sample, gap.metres)

    def keeps_half(self, gap: Gap, clearance: float) -> bool:
        ends = self._ends_within(gap, NEAR + NEAR_GROWTH * clearance)
        return any(end < clearance + _END_SLACK and gap.metres > (end - _END_SLACK) / 2 for end in ends)

    def rests(self, gap: Gap, clearance: float) -> bool:
        """For a gap between the load and an obstacle."""
        ends = self._ends_within(gap, NEAR + NEAR_GROWTH * clearance)
        return any(RESTING[0] <= end <= RESTING[1] and _is_no_deeper(gap, end) for end in ends)

    def is_parting(self, gap: Gap) -> bool:
        """For a gap between two capsules."""
        return any(_is_no_deeper(gap, end) for end in self._ends_within(gap, CAPSULES_NEAR))

    def _ends_within(self, gap: Gap, reach: float) -> list[float]:
        """The pair's own gap at each end from which no point of its links has moved farther than `reach`."""
        ends = self._ends.get(_pair(gap), {})
        links = [gap.link] if gap.to_obstacle or self._is_below(gap.other, gap.link) else [gap.link, gap.other]
        near = (end for end in ends if all(self._moved(link, gap.sample, end) <= reach for link in links))
        return [ends[end] for end in near]

    def _is_below(self, link: str, other: str) -> bool:
        """Whether each joint that moves a link also moves the other."""
        return self._carriers[self._outline(link)[0]] in self._supports[self._outline(other)[0]]

    def _farthest_move(self, link: str, sample: int, end: int) -> float:
        joint, points = self._outline(link)
        poses = self._joints()[joint]
        return float(np.linalg.norm(placed(points, poses[sample] - poses[end]), axis=1).max())


def _pair(gap: Gap) -> tuple:
    return gap.link, gap.other, gap.part


def _is_no_deeper(gap: Gap, end: float) -> bool:
    return gap.metres > end - SINKING - COAL_PRECISION
