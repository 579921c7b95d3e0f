"""Checking a Panda motion as its controller would receive it, a position every millisecond.

Nothing here uses the planner's code or its robot files.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import franka
import numpy as np
import pinocchio as pin
from gaps import Arm, Gap, transform
from problem_file import Obstacle, Problem

GOAL_METRES, GOAL_RADIANS = 1e-4, 1e-3
HARD_RATES = {"velocity": franka.VELOCITY, "acceleration": franka.ACCELERATION, "jerk": franka.JERK}
PROMISED_RATES = {"velocity": 0.97 * franka.VELOCITY, "acceleration": 0.97 * franka.ACCELERATION, "jerk": 500.0}
CLEARANCE = 0.002
SIGHT = 0.003  # Gaps are measured up to this far beyond the clearance.
# A link that lacks the clearance at an end keeps half its gap while within NEAR + NEAR_GROWTH * clearance of there.
NEAR, NEAR_GROWTH = 0.05, 3.0
_MIDDLE_SLACK = 0.02  # The planner may take another point as a link's middle.
_END_SLACK = 1e-4  # It reads the gap at an end up to this much too small.
_COAL_PRECISION = 2e-6


class Verdict(NamedTuple):
    """Each fault and lapse reads "kind: detail"."""

    faults: list[str]  # What makes the motion unsafe or wrong on the real robot.
    lapses: list[str]  # Where it does not keep cnp_planner's margins.
    least_gap: float  # Metres, and at most the clearance plus SIGHT.
    motion_time: float
    path_length: float


@cache
def panda() -> Arm:
    return Arm(franka.URDF, franka.SRDF, franka.PACKAGES)


def check(problem: Problem, q: np.ndarray) -> Verdict:
    """Check that positions `q` (samples, 7) solve a problem."""
    verdict = check_motion(q, problem.obstacles, [problem.finger_opening] * 2)
    if not np.isfinite(q).all():
        return verdict
    return verdict._replace(faults=[*_missed_ends(problem, q), *verdict.faults])


def check_motion(
    q: np.ndarray, obstacles: Sequence[Obstacle], fingers: Sequence[float], clearance: float = CLEARANCE
) -> Verdict:
    """Check the limits and the gaps of a motion from rest to rest, wherever it goes."""
    if not np.isfinite(q).all():
        return Verdict(["position: not finite"], [], np.nan, np.nan, np.nan)
    path = np.column_stack([q, np.tile(fingers, (len(q), 1))])
    gaps = panda().gaps(obstacles, path, clearance + SIGHT)
    faults, lapses = list(_too_quick(q, HARD_RATES)), list(_too_quick(q, PROMISED_RATES))
    if (q < np.minimum(franka.LOWER, q[0]) - 1e-9).any() or (q > np.maximum(franka.UPPER, q[0]) + 1e-9).any():
        faults.append("position: a joint passes its limit")
    if gaps and min(gaps).metres <= 0:
        faults.append(f"collision: {_told(min(gaps))}")
    if short := next(_too_close(gaps, path, clearance), None):
        lapses.append(f"clearance: {_told(short)}")
    return Verdict(
        faults,
        lapses,
        least_gap=min(gaps).metres if gaps else clearance + SIGHT,
        motion_time=(len(q) - 1) * franka.CYCLE,
        path_length=float(np.linalg.norm(np.diff(q, axis=0), axis=1).sum()),
    )


def pose_error(q: np.ndarray, goal: pin.SE3, tool: str = franka.TOOL) -> tuple[float, float]:
    """Metres and radians from the tool at arm positions `q` to a pose."""
    error = goal.actInv(panda().pose(tool, np.append(q, (0.0, 0.0))))
    return float(np.linalg.norm(error.translation)), float(np.linalg.norm(pin.log3(error.rotation)))


def _missed_ends(problem: Problem, q: np.ndarray) -> Iterator[str]:
    if (offset := np.abs(q[0] - problem.q_start).max()) > 1e-6:
        yield f"start: {offset:.2g} rad off"
    metres, radians = pose_error(q[-1], transform(problem.goal))
    if metres > GOAL_METRES or radians > GOAL_RADIANS:
        yield f"goal: {metres:.2g} m and {radians:.2g} rad off"


def _too_quick(q: np.ndarray, limits: dict) -> Iterator[str]:
    at_rest_outside = np.vstack([q[[0, 0, 0]], q, q[[-1, -1, -1]]])
    for order, (name, limit) in enumerate(limits.items(), 1):
        share = np.max(np.abs(np.diff(at_rest_outside, order, axis=0)) / franka.CYCLE**order / limit)
        if share > 1 + 1e-6:
            yield f"{name}: {share:.1%} of its limit"


def _too_close(gaps: list[Gap], path: np.ndarray, clearance: float) -> Iterator[Gap]:
    tight_ends = [gap for gap in gaps if gap.sample in (0, len(path) - 1) and gap.metres < clearance + _END_SLACK]
    near = NEAR + NEAR_GROWTH * clearance + _MIDDLE_SLACK

    @cache
    def middle(link: str, sample: int) -> np.ndarray:
        return panda().middle(link, path[sample])

    for gap in sorted(gaps):
        if gap.metres < clearance - _COAL_PRECISION and not any(
            end.link == gap.link
            and gap.metres > (end.metres - _END_SLACK) / 2
            and np.linalg.norm(middle(gap.link, gap.sample) - middle(gap.link, end.sample)) < near
            for end in tight_ends
        ):
            yield gap


def _told(gap: Gap) -> str:
    return f"{gap.link} is {1000 * gap.metres:.3f} mm from {gap.other} at {gap.sample * franka.CYCLE:.3f} s"
