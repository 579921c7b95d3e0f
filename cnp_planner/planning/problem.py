"""One planning problem, as the kernels hold it."""

import math
from time import perf_counter
from typing import NamedTuple

import numpy as np

from cnp_planner.kernels import steps
from cnp_planner.kernels.outcomes import QUICKEST
from cnp_planner.kernels.records import TASK
from cnp_planner.planning import floor
from cnp_planner.planning.arrays import world_of
from cnp_planner.planning.goals import joint_row
from cnp_planner.planning.margins import DEFAULT_MARGINS, Margins
from cnp_planner.planning.request import Request
from cnp_planner.world.robot import Robot

_RESULT = TASK[["points", "step", "reached", "delay", "least_gap", "least_self_gap", "least_headway"]]


class Curve(NamedTuple):
    """A uniform cubic B-spline that is proved free, and within the limits at this step of time or any longer one."""

    points: np.ndarray
    step: float
    reached: int  # Which of the request's goals it ends at.
    delay: float  # The seconds that it loses by slowing down for its headway.
    least_gap: float  # What was proved, which is less than was asked only near a tight end or a fast start.
    least_self_gap: float
    headway: float

    @property
    def duration(self) -> float:
        return self.step * (self.points.shape[1] - 3)


class Problem:
    """A request with its ends found, if `outcome` says so. Paths run from `start` to a row of `goals`."""

    __slots__ = ("goals", "joints", "margins", "outcome", "request", "start", "task", "world")

    def __init__(
        self,
        request: Request,
        robot: Robot,
        margins: Margins = DEFAULT_MARGINS,
        seed: int = 0,
        mode: int = QUICKEST,
        deadline: float = math.inf,
    ) -> None:
        """After the `deadline` on `perf_counter`, each step fails at once."""
        start, fingers, goals, scene, needs, _, has_floor = request
        load, velocity, retreat, approach, max_tilt, keeps_branch = needs
        self.request, self.margins = request, margins
        self.world, self.joints = world, joints = world_of(robot, fingers, scene, load), len(start)
        self.task = task = np.empty(1, TASK)
        seconds = deadline - perf_counter()
        self.outcome = steps.find_ends(
            *world, task, start, velocity, goals, margins.row(robot), floor.INDEX if has_floor else -1,
            retreat, approach, max_tilt, keeps_branch, seed, mode, seconds,
        )  # fmt: skip
        self.start = task["start"]["q"][0, :joints] if retreat or len(velocity) else start
        self.goals = task["goal"]["q"][0, : task["goals"].item(), :joints].copy()

    def towards(self, q: np.ndarray, robot: Robot, seed: int) -> "Problem":
        """The same request with this configuration as its only goal."""
        return Problem(self.request._replace(goals=np.array([joint_row(q)])), robot, self.margins, seed)

    def straight(self, goal: int) -> Curve | None:
        """The straight move to a goal, if it is free."""
        return self.leg(goal, self.start, self.goals[goal], True, True, 0.0)

    def leg(self, goal: int, a: np.ndarray, b: np.ndarray, first: bool, last: bool, step: float) -> Curve | None:
        """A straight part of the way to a goal, with at least this step, if it is free."""
        return self._curve() if steps.move_straight(*self.world, self.task, goal, a, b, first, last, step) else None

    def unrefined(self, detour: np.ndarray, goal: int) -> Curve | None:
        """A detour from the straight move to a goal, if it is free as it stands."""
        return self.refined(detour[None], np.array([goal]), 0, 0)

    def refined(self, detours: np.ndarray, goals: np.ndarray, least: int, budget: int) -> Curve | None:
        """The first of the detours to be proved after `least` steps of refinement, within `budget` steps in all."""
        return self._curve() if steps.refine(*self.world, self.task, detours, goals, least, budget) else None

    def _curve(self) -> Curve:
        points, *facts = np.frombuffer(self.task, _RESULT).item()
        return Curve(self.task["curve"][0, : self.joints, :points].copy(), *facts)
