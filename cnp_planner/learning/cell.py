"""What a model is trained for: generated scenes, or a user's own scenes and recorded motions."""

from dataclasses import dataclass
from math import atan2, pi

import numpy as np

from cnp_planner.kernels.values import FOUND
from cnp_planner.learning.expert import polished
from cnp_planner.learning.scenes import Layout
from cnp_planner.learning.sizing import any_pose, layout_for
from cnp_planner.planning.goals import Configuration
from cnp_planner.planning.problem import Problem
from cnp_planner.planning.ranges import free_joints, planned_range, within_range
from cnp_planner.planning.request import Request
from cnp_planner.planning.routes import as_detour
from cnp_planner.world.placing import shifted_scene
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene

TARGETS = 12  # Drawn for each layout of a user's scene. Many are not free.
RECORDED_SHARE = 0.7  # Of those, near where a recorded motion begins or ends.
JITTER = 0.05  # Radians, on each joint of a recorded motion's ends.
AROUND = 0.12  # Metres from an obstacle, within which a target lies.
REACH = 1.0  # Metres from the base.


@dataclass(frozen=True)
class Cell:
    """With no scenes, it stands for the generated ones. A recording is an array of configurations in order."""

    robot: Robot
    scenes: tuple[Scene, ...] = ()
    recordings: tuple[np.ndarray, ...] = ()

    def at_root(self) -> "Cell":
        """The same cell in the frame of the URDF's root. Models are trained there, and so serve any `base`."""
        robot = self.robot.with_base(None)
        shift = robot.root @ self.robot.root.inverse()
        return Cell(robot, tuple(shifted_scene(scene, shift) for scene in self.scenes), self.recordings)

    def layout(self, rng: np.random.Generator) -> Layout:
        if not self.scenes:
            return layout_for(self.robot, rng)
        scene = self.scenes[rng.integers(len(self.scenes))]
        recorded = rng.binomial(TARGETS, RECORDED_SHARE) if self.recordings else 0
        targets = [self._recorded_pose(rng) for _ in range(recorded)]
        if free_joints(self.robot) < 6:  # It could not take the orientations of `_beside`.
            targets += [any_pose(self.robot, rng) for _ in range(TARGETS - recorded)]
        else:
            targets += _beside(scene, TARGETS - recorded, rng)
        return Layout("cell", scene, [targets[index] for index in rng.permutation(TARGETS)])

    def demonstration(self, scene: Scene, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray] | None:
        """The ends and the detour of a recorded motion, moved a little. In a user's scene it is refined as well."""
        if not self.recordings:
            return None
        recording = self.recordings[rng.integers(len(self.recordings))]
        ends, detour = self._jittered(recording[[0, -1]], rng), as_detour(recording)
        if not self.scenes:
            return ends, detour[0]
        request = Request(ends[0], self.robot.fingers, [Configuration(ends[1])], self.robot.among(scene))
        problem = Problem(request, self.robot)
        solution = polished(problem, detour) if problem.outcome == FOUND else None
        return (ends, solution.detour) if solution else None

    def _jittered(self, q: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.clip(rng.normal(q, JITTER * rng.random()), *planned_range(self.robot))

    def _recorded_pose(self, rng: np.random.Generator) -> Pose:
        end = self.recordings[rng.integers(len(self.recordings))][rng.choice((0, -1))]
        return as_pose(self.robot.tool_pose(within_range(self.robot, self._jittered(end, rng))), "a recorded pose")


def _beside(scene: Scene, count: int, rng: np.random.Generator) -> list[Pose]:
    """Poses around the obstacles, with the tool pointing down, or level and away from the base, or in between."""
    low, high = np.full((count, 3), -REACH), np.full((count, 3), REACH)
    if len(boxes := scene._layout.outline()[1]):
        boxes = boxes[rng.integers(len(boxes), size=count)]
        low, high = np.clip(boxes[:, :3] - AROUND, low, high), np.clip(boxes[:, 3:] + AROUND, low, high)
    poses = []
    for x, y, z in rng.uniform(low, high).tolist():
        pitch = (pi / 2, pi, rng.uniform(0.4 * pi, pi))[rng.integers(3)]
        spin = rng.uniform(-pi, pi) if pitch == pi else pi * rng.integers(2)
        aim = Pose((x, y, z), rpy=(0.0, pitch, atan2(y, x) + rng.uniform(-0.8, 0.8)))
        poses.append(aim @ Pose(rpy=(0.0, 0.0, spin)))
    return poses
