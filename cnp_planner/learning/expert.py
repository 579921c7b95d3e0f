"""The expert: the planner itself, given time to try several ways to each goal and to polish them."""

import math
from typing import NamedTuple

import numpy as np

from cnp_planner.kernels.paths import PROGRESS
from cnp_planner.kernels.records import POINTS
from cnp_planner.planning.model import Model, describe
from cnp_planner.planning.planner import CLEARANCE
from cnp_planner.planning.problem import Problem
from cnp_planner.planning.routes import as_detour, find_routes
from cnp_planner.world.robot import Robot

POLISH, BUDGET = 10, 22
LENGTH_COST = 0.05  # Seconds that a radian of path is worth.
GOOD_ENOUGH = 0.12  # Seconds over the straight move's cost, beyond which it pays to look for another way.
SEARCH_SLICES, ROUTES = 10, 2
_ONLY_GOAL = np.zeros(1, np.int64)


class Solution(NamedTuple):
    cost: float
    detour: np.ndarray  # (joints, POINTS), from the straight move.


def solve(problem: Problem, goal: int, robot: Robot, teacher: Model | None, seed: int) -> Solution | None:
    """The best path found to one of a problem's goal configurations.

    The straight move and the teacher's proposals come first, so that like problems get like answers.
    """
    start, end = problem.request.start, problem.goals[goal].copy()
    single = Problem(problem.request._replace(goal=end), robot, CLEARANCE, seed)
    line = start[:, None] + np.outer(end - start, PROGRESS)
    first = np.zeros((1, len(start), POINTS), np.float32)
    if teacher:
        first = teacher.propose(describe(single.arguments[:3], start[None], end[None], teacher.probes), 1, seed)[0]
    best = _polished(single, first, line)
    if best is None or best.cost > _least_cost(robot, end - start) + GOOD_ENOUGH:
        for _, route in zip(range(ROUTES), find_routes(single, SEARCH_SLICES, math.inf), strict=False):
            if (found := _polished(single, as_detour(route.corners), line)) and (not best or found.cost < best.cost - 0.03):
                best = found
    return best


def _polished(problem: Problem, detour: np.ndarray, line: np.ndarray) -> Solution | None:
    if not (curve := problem.refined(detour, _ONLY_GOAL, POLISH, BUDGET)):
        return None
    path = problem.task["path"][0, : problem.joints]
    length = np.linalg.norm(np.diff(path), axis=0).sum()
    return Solution(curve.duration + LENGTH_COST * length, path - line)


def _least_cost(robot: Robot, travel: np.ndarray) -> float:
    velocity, acceleration = robot.limits.velocity, robot.limits.acceleration
    return (abs(travel) / velocity + velocity / acceleration).max() + 0.06 + LENGTH_COST * np.linalg.norm(travel)
