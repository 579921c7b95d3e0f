"""One planning problem, as the kernels hold it."""

from typing import NamedTuple

import numpy as np

from cnp_planner.kernels import steps
from cnp_planner.kernels.records import TASK
from cnp_planner.planning.packing import packed
from cnp_planner.planning.request import Request
from cnp_planner.world.robot import Robot

NAMES = dict(
    look=0.007,
    opening=0.1,
    square=.08,
    accel=0.15,
    compl=1e-4,
    force=0.05,
    sweeps=16,
    lenient=.75,
    damp=.8,
    aw=.1,
    trust=0.35,
    around=0.75,
    arange=4.0,
    bump=0.002,
    stride=.4,
    wover=.5,
    wstep=0.02,
    decay=0.85,
    opb=50,back=1,shrink=.8,floor=.15,minfree=2,keep=.6,bal=.9,recent=.4,iklen=.07,crowd=3,wanted=4,batches=4,pulls=1,first=10,eps=.2,distinct=.5,sellen=.1,fresh=.03,lam=.03,pull=.3,step=.9,block=.999,locals=2,
)
TUNE = np.zeros(48)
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

    def unrefined(self, detour: np.ndarray, goal: int) -> Curve | None:
        """A detour from the straight move to a goal, if it is free as it stands."""
        return self._curve() if steps.follow(*self.arguments, detour, goal) else None

    def refined(self, detours: np.ndarray, goals: np.ndarray, least: int, budget: int) -> Curve | None:
        """The first of the detours to be proved after `least` steps of refinement, within `budget` steps in all."""
        return self._curve() if steps.refine(*self.arguments, detours, goals, least, budget) >= 0 else None

    def _curve(self) -> Curve:
        points = self.task["curve"][0, : self.joints, : self.task["points"].item()]
        return Curve(points.copy(), self.task["step"].item())
