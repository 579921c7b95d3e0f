"""The two settings: what a model is told, what it generates, and how a proposal is judged."""

from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from cnp_planner import flow, load_robot
from cnp_planner.kernels.values import FOUND
from cnp_planner.learning.cell import Cell
from cnp_planner.learning.coding import fit_coding
from cnp_planner.learning.fitting import CODING_ROWS, Examples, load_examples
from cnp_planner.learning.probes import probes_for
from cnp_planner.learning.problems import problems
from cnp_planner.learning.scenes import generate
from cnp_planner.learning.shards import Shard
from cnp_planner.planning.goals import Targets
from cnp_planner.planning.model import describe
from cnp_planner.planning.problem import Curve, Problem
from cnp_planner.planning.routes import straight_path

SHELF_SEED = 3  # Boards on posts, with a back and cans.
_HELD_OUT = 2**32  # No shard's seed holds this.


class Verdict(NamedTuple):
    curve: Curve | None  # Where the proposal is free.
    metres: float = 0.0  # From the goal pose.
    radians: float = 0.0


class Unseen:
    """Generated scenes, seen through probes. IK gives the goal configuration, so a detour cannot miss the goal."""

    share_of_problems = 1.0

    def __init__(self) -> None:
        self.cell = Cell(load_robot())
        self.probes = probes_for(self.cell.robot)

    def examples(self, shards: Iterable[Shard], size: int) -> Examples:
        return load_examples(self.cell.robot, shards, self.probes, size)

    def conditions(self, problem: Problem) -> np.ndarray:
        return describe(problem.world, problem.request.start[None], problem.goals, self.probes)

    def judge(self, problem: Problem, detour: np.ndarray, goal: int) -> Verdict:
        return Verdict(problem.unrefined(detour, goal))


class Paper:
    """One shelf. The condition is the start and the goal pose; the sample is the whole path, less the start."""

    share_of_problems = 0.4  # Free goals in a fixed scene are slow to draw.

    def __init__(self) -> None:
        self.cell = Cell(load_robot(), (generate(np.random.default_rng(SHELF_SEED), "shelf").scene,))

    def examples(self, shards: Iterable[Shard], size: int) -> Examples:
        """Each path is also learned backwards, as in the other setting."""
        robot = self.cell.robot
        ends, detours = map(np.concatenate, zip(*((shard.ends, shard.detours) for shard in shards), strict=True))
        ends, detours = np.concatenate([ends, ends[:, ::-1]]), np.concatenate([detours, detours[..., ::-1]])
        paths = detours + straight_path(ends[:, 1] - ends[:, 0])
        conditions = np.array([_condition(start, robot.tool_pose(goal)) for start, goal in ends])
        coding = fit_coding(robot, paths[:CODING_ROWS], size)
        return Examples(flow.Pairs(coding.encode(paths), conditions), coding)

    def conditions(self, problem: Problem) -> np.ndarray:
        return _condition(problem.request.start, goal_pose(problem))[None]

    def judge(self, problem: Problem, path: np.ndarray, goal: int) -> Verdict:
        """A path is free if it is free to wherever it ends."""
        robot, start = self.cell.robot, problem.request.start
        end = np.clip(start + path[:, -1], robot.limits.lower, robot.limits.upper)
        posed = problem.towards(end, 0)
        detour = (path - straight_path(end - start)).astype(np.float32)
        reached, wanted = robot.tool_pose(end), goal_pose(problem)
        return Verdict(
            posed.unrefined(detour, 0) if posed.outcome == FOUND else None,
            float(np.linalg.norm(reached[:3, 3] - wanted[:3, 3])),
            np.arccos(np.clip((np.vdot(reached[:3, :3], wanted[:3, :3]) - 1) / 2, -1, 1)),
        )


Setting = Unseen | Paper


@cache
def setting_named(name: str) -> Setting:
    return Paper() if name == "paper" else Unseen()


@cache
def held_out(setting: Setting, seed: int, count: int) -> list[Problem]:
    """Problems that no shard holds and that no straight move solves. Some may have no path at all."""
    posed = problems(setting.cell.robot, np.random.default_rng((seed, _HELD_OUT)), setting.cell.layout, 1)
    firsts = (found[0][1] for _, found in posed)
    needing_detours = (problem for problem in firsts if not any(map(problem.straight, range(len(problem.goals)))))
    return list(islice(needing_detours, max(round(setting.share_of_problems * count), 1)))


def goal_pose(problem: Problem) -> np.ndarray:
    [goal] = problem.request.goals
    assert isinstance(goal, Targets) and goal.by_tool[0]
    return goal.by_tool[0].pose.matrix


def _condition(start: np.ndarray, pose: np.ndarray) -> np.ndarray:
    return np.concatenate([start, pose[:3].ravel()], dtype=np.float32)
