"""Joint positions as a function of time, and samples of them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cnp_planner.kernels.kinematics.splines import sample_curve
from cnp_planner.world.checks import number, refusal

MAX_SAMPLES = 20_000_000


class Samples(NamedTuple):
    """Times (n,) in seconds, and the arm's positions, velocities and accelerations (n, joints) at them."""

    t: np.ndarray
    q: np.ndarray
    qd: np.ndarray
    qdd: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class TimedSpline:
    """A motion that ends at rest: a uniform cubic B-spline in time, so its acceleration is continuous."""

    control_points: np.ndarray  # (joints, n). The spline has n - 3 spans of equal length.
    duration: float

    def sample(self, dt: float = 0.001) -> Samples:
        """The states at 0, dt, 2 dt... and at the end, which may be less than `dt` after the one before."""
        if not (dt := number(dt, "dt")) * MAX_SAMPLES >= self.duration:
            raise refusal("dt", dt, f"a positive number of seconds that gives at most {MAX_SAMPLES:,} samples")
        t = np.arange(max(math.ceil(self.duration / dt - 1e-6), 1) + 1, dtype=float)
        t *= dt
        t[-1] = self.duration
        return self._states(t)

    def at(self, t: float) -> Samples:
        """The state at one time, with `q`, `qd` and `qdd` of shape (joints,). After the end, the arm rests there."""
        return Samples(*(values[0] for values in self._states(np.array([self._checked_time(t, "t")]))))

    def _checked_time(self, value: float, name: str) -> float:
        if (time := number(value, name)) < 0:
            raise refusal(name, value, "a number of seconds from the start, at least 0")
        return min(time, self.duration)

    def _states(self, t: np.ndarray) -> Samples:
        points = np.require(self.control_points, float, ["C", "W"])
        q, qd, qdd = (np.empty((len(t), len(points))) for _ in range(3))
        sample_curve(points, self.duration / (points.shape[1] - 3), t, q, qd, qdd)
        if t[0] == 0:
            q[0] = points[:, 1]
        if t[-1] == self.duration:
            q[-1], qd[-1], qdd[-1] = points[:, -1], 0.0, 0.0
        return Samples(t, q, qd, qdd)
