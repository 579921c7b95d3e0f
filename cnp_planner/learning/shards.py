"""Expert data, a shard at a time. A shard holds scenes and paths, and so serves any design of model."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from cnp_planner.files import write_whole
from cnp_planner.kernels.optimise.polygons import POINTS
from cnp_planner.kernels.scene import WorldArrays
from cnp_planner.learning import expert
from cnp_planner.learning.cell import Cell
from cnp_planner.learning.problems import problems
from cnp_planner.planning.model import describe
from cnp_planner.planning.packing import packed
from cnp_planner.planning.problem import Problem
from cnp_planner.world.layout import flat_layout
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene

LAYOUTS = 250  # In a shard.
PROBLEMS = 3  # In a layout, at most.
DIRECT_SHARE = 0.1  # Of the problems that a straight move solves. The planner does not ask the model about those.


@dataclass(frozen=True)
class Shard:
    """Layout i has the rows `ranges[i, 0]` of `solids` and `bounds`, and the rows `ranges[i, 1]` of the others."""

    ranges: np.ndarray  # (layouts, 2, 2)
    solids: np.ndarray  # The outline of each scene.
    bounds: np.ndarray
    ends: np.ndarray  # (paths, 2, joints)
    detours: np.ndarray  # (paths, joints, POINTS)

    def save(self, path: Path) -> None:
        write_whole(path, save(vars(self)))

    @staticmethod
    def load(path: Path) -> "Shard":
        return Shard(**load_file(path))

    def examples(self, robot: Robot, probes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The features and the detour of each path, and then of each path run backwards."""
        features = []
        robots, vertices = packed(robot, robot.fingers)
        for ends in (self.ends, self.ends[:, ::-1]):
            starts, goals = (np.array(ends[:, end], float) for end in range(2))
            for solids, paths in ((slice(*solids), slice(*paths)) for solids, paths in self.ranges):
                obstacles = flat_layout(self.solids[solids].astype(float), self.bounds[solids].tobytes())
                world = WorldArrays(robots, vertices, *obstacles)
                features.append(describe(world, starts[paths], goals[paths], probes))
        return np.concatenate(features, dtype=np.float16), np.concatenate([self.detours, self.detours[..., ::-1]])


def make_shard(
    cell: Cell,
    seed: tuple[int, ...],
    wanted: Callable[[Problem], bool] | None = None,
    solve: Callable[[Problem, int, Robot, int], expert.Solution | None] = expert.solve,
) -> Shard:
    """Expert paths for the problems that are `wanted`: by default, mostly those that no straight move solves."""
    robot, rng, stored = cell.robot, np.random.default_rng(seed), 0
    rows_of: dict[Scene, tuple[int, int]] = {}
    ends: list[np.ndarray] = []
    ranges, outlines, detours = [], [], []
    for layout, found in islice(problems(robot, rng, cell.layout, PROBLEMS), LAYOUTS):
        first = len(ends)
        for _, problem in found:
            if not (wanted(problem) if wanted else not problem.straight(0) or rng.random() < DIRECT_SHARE):
                continue
            for goal in range(len(problem.goals)):
                if solution := solve(problem, goal, robot, int(rng.integers(2**62))):
                    ends.append(np.stack([problem.request.start, problem.goals[goal]]))
                    detours.append(solution.detour)
        if shown := cell.demonstration(layout.scene, rng):
            ends.append(shown[0])
            detours.append(shown[1])
        if layout.scene not in rows_of:
            outlines.append(robot.among(layout.scene)._layout.outline())
            rows_of[layout.scene] = stored, stored + len(outlines[-1][0])
            stored = rows_of[layout.scene][1]
        ranges.append((rows_of[layout.scene], (first, len(ends))))
    return Shard(
        np.array(ranges),
        np.concatenate([solids for solids, _ in outlines], dtype=np.float32),
        np.concatenate([bounds for _, bounds in outlines]).copy(),
        np.array(ends, np.float32).reshape(-1, 2, len(robot.joint_names)),
        np.array(detours, np.float16).reshape(-1, len(robot.joint_names), POINTS),
    )
