"""`CnpReach-v0`: bring the tool to a pose among obstacles, touching nothing."""

import os
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from cnp_planner.learning.problems import Case
from cnp_planner.learning.scenes import FAMILIES, HELD_OUT
from cnp_planner.sim import observations
from cnp_planner.sim.camera import Camera
from cnp_planner.sim.drive import PERIOD, Drive
from cnp_planner.sim.episodes import episode
from cnp_planner.sim.observations import COLLIDED, Observation, as_goals, goal_errors, goal_of, one_tool_robot
from cnp_planner.sim.simulator import Simulator
from cnp_planner.world.checks import MAX_SEED, number, numbers, refusal
from cnp_planner.world.pose import Pose
from cnp_planner.world.robot import Robot

Info = dict[str, Any]

CAMERA = Camera(eye=(1.5, -1.7, 1.7), target=(0.0, 0.0, 0.35), width=256, height=256, fov_degrees=45.0)


class ReachEnv(gymnasium.Env[Any, np.ndarray]):
    """An episode ends with a reward of 1 at the goal, or of -1 at the first contact. Other steps give 0.

    Args:
        robot: As in `plan`, with one tool.
        family: The generator's kind of scene, such as "shelf". By default, the mix that the model is trained on.
        position_tolerance: Metres from the goal at which the tool has reached it,
        rotation_tolerance: and radians.
        render_mode: "rgb_array", or None.
        camera: What `render` sees. The default looks at the robot, wherever that is in the base frame.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": round(1 / PERIOD)}  # noqa: RUF012

    def __init__(
        self,
        robot: Robot | str | os.PathLike[str] = "panda",
        family: str | None = None,
        position_tolerance: float = 0.001,
        rotation_tolerance: float = 0.01,
        render_mode: str | None = None,
        camera: Camera = CAMERA,
    ) -> None:
        if family not in (None, *FAMILIES, *HELD_OUT):
            raise refusal("family", family, f"None or one of {', '.join([*FAMILIES, *HELD_OUT])}")
        if render_mode not in (None, "rgb_array"):
            raise refusal("render_mode", render_mode, "'rgb_array' or None")
        if not isinstance(camera, Camera):
            raise refusal("camera", camera, "a Camera")
        self.position_tolerance = _positive(position_tolerance, "position_tolerance")
        self.rotation_tolerance = _positive(rotation_tolerance, "rotation_tolerance")
        self.robot = one_tool_robot(robot)
        self.family = family
        self.render_mode = render_mode
        self.camera = _facing(self.robot) if camera is CAMERA else camera
        self._drive = Drive(self.robot)
        self.action_space = gymnasium.spaces.Box(-1.0, 1.0, self._drive.joints.shape, np.float32)
        self.observation_space = space = observations.observation_space(self.robot)
        self._states: Any = space["observation"]
        self.simulator = Simulator(self.robot)
        self.case: Case | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        if options:
            raise refusal("options", options, "empty", "Give the robot and the family to gymnasium.make.")
        super().reset(seed=seed)
        self.case = case = episode(self.robot, int(self.np_random.integers(MAX_SEED)), self.family)
        self.simulator.reset(case.scene)
        self.simulator.place(case.q0, self.robot.fingers)
        self.simulator.mark(case.goal.position)
        self._goal = goal_of(case.goal)
        self._obstacles = observations.rows_of(case.scene)
        self._collided = False
        return self._observe()

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, Info]:
        if self.case is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        shares = np.array(numbers(action, len(self._drive.joints), "action"))
        positions, velocities = self._drive.ticks(self._q, self._qd, shares)
        for q, qd in zip(positions.tolist(), velocities.tolist(), strict=True):
            self.simulator.step(q, qd)
            self._collided = self._collided or bool(self.simulator.touching())
        observation, info = self._observe()
        reward = float(self.compute_reward(observation["achieved_goal"], self._goal, info))
        return observation, reward, reward != 0, False, info

    def render(self) -> Any:
        return self.simulator.render(self.camera) if self.render_mode else None

    def close(self) -> None:
        self.simulator.close()

    def compute_reward(self, achieved_goal: ArrayLike, desired_goal: ArrayLike, info: Any = None) -> np.ndarray:
        """For goals (..., 13). A contact is part of the achieved goal, so relabelled steps need no `info`."""
        achieved, desired = as_goals(achieved_goal, "achieved_goal"), as_goals(desired_goal, "desired_goal")
        return np.where(achieved[..., COLLIDED] > 0.5, -1.0, self._near(*goal_errors(achieved, desired)))[()]

    def compute_terminated(self, achieved_goal: ArrayLike, desired_goal: ArrayLike, info: Any = None) -> np.ndarray:
        return self.compute_reward(achieved_goal, desired_goal) != 0

    def compute_truncated(self, achieved_goal: ArrayLike, desired_goal: ArrayLike, info: Any = None) -> np.ndarray:
        """Never: the time limit is a wrapper's."""
        return np.zeros_like(self.compute_reward(achieved_goal, desired_goal), bool)[()]

    def _near(self, metres: Any, radians: Any) -> Any:
        return (metres <= self.position_tolerance) & (radians <= self.rotation_tolerance)

    def _observe(self) -> tuple[Observation, Info]:
        self._q, self._qd, _ = self.simulator.state()
        state = np.concatenate([observations.wrapped(self._q, self.robot), self._qd], dtype=np.float32)
        achieved = goal_of(self.simulator.tool_pose(), self._collided)
        metres, radians = map(float, goal_errors(achieved.astype(float), self._goal))
        observation = {
            "observation": state.clip(self._states.low, self._states.high),
            "achieved_goal": achieved,
            "desired_goal": self._goal.copy(),
            "obstacles": self._obstacles.copy(),
        }
        outcome = {"is_success": self._near(metres, radians) and not self._collided, "collided": self._collided}
        return observation, outcome | {"position_error": metres, "rotation_error": radians}


def _facing(robot: Robot) -> Camera:
    eye, target = (tuple((robot.root @ Pose(point)).position.tolist()) for point in (CAMERA.eye, CAMERA.target))
    return replace(CAMERA, eye=eye, target=target)


def _positive(value: Any, name: str) -> float:
    if (tolerance := number(value, name)) <= 0:
        raise refusal(name, value, "positive")
    return tolerance
