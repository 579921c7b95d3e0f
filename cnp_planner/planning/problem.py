"""One planning problem, as the kernels hold it."""

from typing import NamedTuple

import numpy as np

from cnp_planner.kernels import steps
from cnp_planner.kernels.records import TASK
from cnp_planner.planning.packing import packed
from cnp_planner.planning.request import Request
from cnp_planner.world.robot import Robot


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
        self.outcome = steps.find_ends(*self.arguments, request.start, request.goal, clearance, seed, roam)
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
        return self._curve() if steps.refine(*self.arguments, detours, goals, least, budget) else None

    def _curve(self) -> Curve:
        points = self.task["curve"][0, : self.joints, : self.task["points"].item()]
        return Curve(points.copy(), self.task["step"].item())
