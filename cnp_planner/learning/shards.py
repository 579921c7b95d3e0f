"""Expert data, a shard at a time. A shard holds scenes and paths, and so serves any design of model."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from cnp_planner.learning import expert
from cnp_planner.learning.files import write_whole
from cnp_planner.learning.problems import Layouts, problems
from cnp_planner.planning.model import Model, describe
from cnp_planner.planning.packing import packed
from cnp_planner.world.robot import Robot

LAYOUTS = 250  # In a shard.
PROBLEMS = 3  # In a layout, at most.
DIRECT_SHARE = 0.1  # Of the problems that a straight move solves. The planner does not ask the model about those.


@dataclass(frozen=True)
class Shard:
    """Layout i has the solids, the columns of bounds and the paths from `first[i]` up to `first[i + 1]`."""

    first: np.ndarray  # (layouts + 1, 3)
    solids: np.ndarray
    bounds: np.ndarray  # Transposed.
    ends: np.ndarray  # (paths, 2, joints)
    detours: np.ndarray  # (paths, joints, POINTS)

    def save(self, path: Path) -> None:
        write_whole(path, save(vars(self)))

    @staticmethod
    def load(path: Path) -> "Shard":
        return Shard(**load_file(path))

    def examples(self, robot: Robot, probes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The features and the detour of each path, and then of each path run backwards."""
        features, record = [], packed(robot, robot.fingers)
        for ends in (self.ends, self.ends[:, ::-1]):
            starts, goals = (np.array(ends[:, end], float) for end in range(2))
            for solids, bounds, paths in (map(slice, *pair) for pair in zip(self.first, self.first[1:], strict=False)):
                world = record, self.solids[solids].astype(float), self.bounds[bounds].T.copy()
                features.append(describe(world, starts[paths], goals[paths], probes))
        return np.concatenate(features, dtype=np.float16), np.concatenate([self.detours, self.detours[..., ::-1]])


def make_shard(robot: Robot, layouts: Layouts, teacher: Model | None, seed: tuple[int, ...]) -> Shard:
    rng, first = np.random.default_rng(seed), [(0, 0, 0)]
    solids, bounds, ends, detours = [], [], [], []
    for layout, found in islice(problems(robot, rng, layouts, PROBLEMS), LAYOUTS):
        for _, problem in found:
            if problem.straight(0) and rng.random() > DIRECT_SHARE:
                continue
            for goal in range(len(problem.goals)):
                if solution := expert.solve(problem, goal, robot, teacher, int(rng.integers(2**62))):
                    ends.append((problem.request.start, problem.goals[goal]))
                    detours.append(solution.detour)
        solids.append(layout.scene.solids)
        bounds.append(layout.scene.bounds.T)
        first.append((first[-1][0] + len(solids[-1]), first[-1][1] + len(bounds[-1]), len(ends)))
    return Shard(
        np.array(first),
        np.concatenate(solids, dtype=np.float32),
        np.ascontiguousarray(np.concatenate(bounds)),
        np.array(ends, np.float32),
        np.array(detours, np.float16),
    )
