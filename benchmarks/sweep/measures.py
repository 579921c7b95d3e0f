"""Measuring a trained arm: its proposals as they are drawn, and then the planner that refines them."""

import math
from collections.abc import Sequence
from time import thread_time
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cnp_planner import flow
from cnp_planner.learning.cell import Cell
from cnp_planner.learning.export import Proposer
from cnp_planner.learning.report import attempt
from cnp_planner.planning.planner import PROPOSALS
from cnp_planner.planning.problem import Problem
from sweep.settings import Setting, goal_pose

NEAR = 0.1  # Metres from the goal.
TIMED = 30  # Problems on which sampling is timed, one at a time.


class Exam:
    """Held-out problems, with the same noise for every arm. As in the planner, a problem's goals take turns."""

    def __init__(self, setting: Setting, problems: Sequence[Problem], size: int, seed: int) -> None:
        self.setting, self.problems = setting, problems
        self.conditions = [torch.from_numpy(setting.conditions(problem)) for problem in problems]
        self.goals = torch.stack([torch.arange(PROPOSALS) % len(rows) for rows in self.conditions])
        self.noise = torch.randn(len(problems), PROPOSALS, size, generator=torch.Generator().manual_seed(seed))

    def proposals(self, proposer: Proposer) -> dict[str, float]:
        samples = self._draw(proposer)
        verdicts = [
            self.setting.judge(problem, sample, goal)
            for problem, drawn, goals in zip(self.problems, samples, self.goals.tolist(), strict=True)
            for sample, goal in zip(drawn, goals, strict=True)
        ]
        free = np.array([verdict.curve is not None for verdict in verdicts]).reshape(-1, PROPOSALS)
        metres = np.reshape([verdict.metres for verdict in verdicts], free.shape)
        return {
            "free_percent": 100 * float(free.mean()),
            "any_free_percent": 100 * float(free.any(1).mean()),
            "any_near_percent": 100 * float((free & (metres < NEAR)).any(1).mean()),
            "goal_mm": 1000 * float(np.median(metres)),
            "goal_degrees": math.degrees(np.median([verdict.radians for verdict in verdicts])),
            "motion_s": _mean([verdict.curve.duration for verdict in verdicts if verdict.curve]),
            "diversity_rad": diversity(samples, self.goals.numpy()),
            "sampling_ms": self._sampling_ms(proposer),
        }

    @torch.no_grad()
    def source(self, source: nn.Module) -> dict[str, float]:
        """How far a source is from N(0, I)."""
        if isinstance(source, flow.GaussianSource):
            return {"source_mean_rms": 0.0, "source_variance": source.variance}
        assert isinstance(source, flow.NoisePredictor)
        mean, log_variance = source.moments(torch.cat(self.conditions))
        return {"source_mean_rms": _rms(mean), "source_variance": log_variance.exp().mean().item()}

    @torch.no_grad()
    def _draw(self, proposer: Proposer) -> np.ndarray:
        """An array of (problems, proposals, joints, points)."""
        first_rows = torch.tensor([0, *map(len, self.conditions[:-1])]).cumsum(0)
        rows = (first_rows[:, None] + self.goals).flatten()
        return (
            proposer(self.noise.flatten(0, 1), torch.cat(self.conditions), rows).unflatten(0, (-1, PROPOSALS)).numpy()
        )

    @torch.no_grad()
    def _sampling_ms(self, proposer: Proposer) -> float:
        seconds = []
        for arguments in zip(self.noise[:TIMED], self.conditions, self.goals, strict=False):
            began = thread_time()
            proposer(*arguments)
            seconds.append(thread_time() - began)
        return 1000 * float(np.median(seconds))


def diversity(samples: np.ndarray, goals: np.ndarray) -> float:
    """The mean, over pairs of a problem's proposals for one goal, of their root mean square difference."""
    problem, first, second = np.nonzero(np.triu(goals[:, :, None] == goals[:, None, :], 1))
    return _mean(np.sqrt(np.square(samples[problem, first] - samples[problem, second]).mean((1, 2))))


def planning(cell: Cell, problems: Sequence[Problem], **options: Any) -> dict[str, float]:
    """`plan` from end to end. Times and motions are over the problems that it solves."""
    tasks = [(problem.request.start, goal_pose(problem), problem.request.scene) for problem in problems]
    warmed = [attempt(cell, *task, options, thread_time) for task in [tasks[0], *tasks]][1:]
    milliseconds, seconds, searched, _ = np.array(warmed).T
    solved = np.isfinite(seconds)
    return {
        "plan_mean_ms": _mean(milliseconds[solved]),
        "plan_median_ms": float(np.median(milliseconds[solved])) if solved.any() else math.nan,
        "plan_search_percent": 100 * _mean(searched),
        "plan_solved_percent": 100 * _mean(solved),
        "plan_motion_s": _mean(seconds[solved]),
    }


def _mean(values: Any) -> float:
    return float(np.mean(values)) if len(values) else math.nan


def _rms(values: Tensor) -> float:
    return values.square().mean().sqrt().item()
