"""One planning problem, as the kernels hold it."""

from typing import NamedTuple

import numpy as np

from cnp_planner.kernels import steps
from cnp_planner.kernels.features import STATE
from cnp_planner.kernels.lanes import WIDTH
from cnp_planner.kernels.records import TASK
from cnp_planner.planning.packing import packed
from cnp_planner.planning.request import Request
from cnp_planner.world.robot import Robot

NAMES = dict(
    look=0.007,
    opening=0.1,
    square=0.06,
    accel=0.15,
    compl=1e-4,
    force=0.05,
    sweeps=16,
    lenient=0.5,
    damp=1.0,
    aw=0.2,
    trust=0.35,
    around=0.75,
    arange=2.0,
    bump=0.002,
    stride=0.3,
    wover=1.0,
    wstep=0.02,
    decay=0.85,
    opb=50,
)
TUNE = np.zeros(32)
TUNE[: len(NAMES)] = list(NAMES.values())


class Curve(NamedTuple):
    """A uniform cubic B-spline that is proved free, and within the limits at this step of time or any longer one."""

    points: np.ndarray
    step: float

    @property
    def duration(self) -> float:
        return self.step * (self.points.shape[1] - 3)


class Problem:
    """A request with its ends found. `outcome` says whether they were, and `goals` has a row for each configuration."""

    __slots__ = ("arguments", "goals", "joints", "outcome", "request", "task")

    def __init__(self, request: Request, robot: Robot, clearance: float, seed: int, roam: bool = False) -> None:
        self.request, self.joints, self.task = request, len(request.start), np.empty(1, TASK)
        self.arguments = packed(robot, request.fingers), request.scene.solids, request.scene.bounds, self.task
        self.outcome = steps.find_ends(*self.arguments, request.start, request.goal, clearance, seed, roam, TUNE)
        self.goals = self.task["goal"]["q"][0, : self.task["goals"].item(), : self.joints].copy()

    def straight(self, goal: int, leg: tuple[np.ndarray, np.ndarray] | None = None) -> Curve | None:
        """The straight move to a goal, or along one leg of a route to it, if that is free."""
        a, b = leg or (self.request.start, self.goals[goal])
        return self._curve() if steps.move_straight(*self.arguments, goal, a, b) else None

    def features(self, probes: np.ndarray, start: np.ndarray, goals: np.ndarray) -> np.ndarray:
        features = np.empty((len(goals), STATE + WIDTH * len(probes)), np.float32)
        steps.describe_moves(*self.arguments[:3], start, goals, probes, features)
        return features

    def refined(self, detours: np.ndarray, goals: np.ndarray, least: int, budget: int) -> Curve | None:
        """The first of the detours to be proved after `least` steps of refinement, within `budget` steps in all."""
        return self._curve() if steps.refine(*self.arguments, detours, goals, least, budget) >= 0 else None

    def _curve(self) -> Curve:
        points = self.task["curve"][0, : self.joints, : self.task["points"].item()]
        return Curve(points.copy(), self.task["step"].item())
