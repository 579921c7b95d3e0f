"""What an action means: the joints' velocities at the end of a step, as shares of their limits."""

import numpy as np

from cnp_planner.planning.ranges import arm_mimics
from cnp_planner.sim.simulator import STEP
from cnp_planner.world.robot import Robot

TICKS = 20  # Of the simulator, in a step of the environment.
PERIOD = TICKS * STEP

_RAMP = np.arange(1, TICKS + 1)[:, None] / TICKS
_OUTWARDS = np.array([[-1.0], [1.0]])


class Drive:
    """A velocity controller for the joints that have motors. Those that mimic them follow."""

    def __init__(self, robot: Robot) -> None:
        limits = robot.limits
        gears = np.eye(len(robot.joint_names))
        self._shifts = np.zeros(len(robot.joint_names))
        for joint, driver, multiplier, offset in arm_mimics(robot):
            gears[:, joint] = multiplier * gears[:, driver]
            self._shifts[joint] = offset
        self.joints = np.flatnonzero(gears.diagonal())
        self._gears = gears[self.joints]  # From the driven joints' motion to that of them all.
        self.velocity, self._change = (
            1 / (abs(self._gears) / limit).max(axis=1) for limit in (limits.velocity, PERIOD * limits.acceleration)
        )
        self._range = np.array([limits.lower, limits.upper])[:, self.joints]

    def ticks(self, q: np.ndarray, qd: np.ndarray, action: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each tick's position and velocity, (TICKS, joints), on a steady ramp from the state to the action."""
        q, qd, change = q[self.joints], qd[self.joints], self._change
        backwards, forwards = self._fastest(q, qd)
        wanted = (action.clip(-1.0, 1.0) * self.velocity).clip(-backwards, forwards)
        velocities = qd + _RAMP * (wanted - qd).clip(-change, change)
        positions = q + STEP * (velocities.cumsum(axis=0) - velocities)
        return positions @ self._gears + self._shifts, velocities @ self._gears

    def _fastest(self, q: np.ndarray, qd: np.ndarray) -> np.ndarray:
        """The speeds v towards the lower and the upper limits from which the joints can still stop.

        Losing c a step, a joint that stops in n steps covers PERIOD (n v - c n (n - 1) / 2).
        """
        room = ((self._range - q - qd * (PERIOD - STEP) / 2) * _OUTWARDS).clip(1e-12, 1e6) / PERIOD
        n = np.ceil(np.sqrt(0.25 + 2 * room / self._change) - 0.5)
        return room / n + self._change * (n - 1) / 2
