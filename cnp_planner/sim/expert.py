"""The planner as a policy for `CnpReach-v0`."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from cnp_planner.planning.planner import plan
from cnp_planner.planning.ranges import within_range
from cnp_planner.sim.drive import PERIOD, TICKS, Drive
from cnp_planner.sim.observations import Observation, one_tool_robot, pose_of, scene_of, wrapped
from cnp_planner.sim.simulator import STEP
from cnp_planner.world.checks import refusal
from cnp_planner.world.robot import Robot

SPEED = 0.95  # Leaves a tenth of the acceleration for corrections.
TIMEOUT = 10.0
GAIN = 0.7  # The share of the error in position that a step corrects.


class Expert:
    """Plans from an episode's first observation, and is then called with each observation in turn for its action.

    It sees nothing but observations. `options` go to `plan`, whose errors it raises.
    """

    def __init__(
        self, observation: Observation, robot: Robot | str | os.PathLike[str] = "panda", **options: Any
    ) -> None:
        self._robot = robot = one_tool_robot(robot)
        self._drive = Drive(robot)
        self._steps = 0
        start = within_range(robot, self._state(observation)[0])
        goal = pose_of(observation["desired_goal"])
        scene = scene_of(observation["obstacles"])
        self.trajectory = plan(start, goal, scene=scene, robot=robot, **{"speed": SPEED, "timeout": TIMEOUT, **options})
        q = np.pad(self.trajectory.sample(STEP).q, ((1, 2 * TICKS), (0, 0)), "edge")
        self._q = q[1::TICKS]  # At each step,
        self._qd = np.diff(q, axis=0)[::TICKS] / STEP  # and in the tick before.

    def __call__(self, observation: Observation) -> np.ndarray:
        q, qd = self._state(observation)
        now, then = (min(step, len(self._q) - 1) for step in (self._steps, self._steps + 1))
        self._steps += 1
        ahead = wrapped(q - self._q[now], self._robot) + (qd - self._qd[now]) * PERIOD / 2
        velocity = self._qd[then] - GAIN * ahead / PERIOD
        return (velocity[self._drive.joints] / self._drive.velocity).clip(-1.0, 1.0).astype(np.float32)

    def _state(self, observation: Observation) -> np.ndarray:
        """The positions and the velocities."""
        if not isinstance(observation, Mapping):
            raise refusal("observation", observation, "the dict that is the first result of reset or step")
        state = np.asarray(observation["observation"], float)
        joints = len(self._robot.joint_names)
        if state.shape != (2 * joints,):
            hint = "Give the environment's robot, and the observation of one environment."
            raise refusal("the observation's shape", state.shape, f"({2 * joints},) for {self._robot.name}", hint)
        return state.reshape(2, joints)
