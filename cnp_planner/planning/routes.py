"""The fallback: searching for a route of straight legs, and making a curve of it."""

from collections.abc import Iterator
from itertools import pairwise
from time import perf_counter
from typing import NamedTuple

import numpy as np

from cnp_planner.kernels import steps
from cnp_planner.kernels.paths import PROGRESS
from cnp_planner.kernels.records import GOAL_KIND, JOINT_GOAL, SEARCH
from cnp_planner.planning.problem import Curve, Problem
from cnp_planner.planning.ranges import continuous_joints
from cnp_planner.planning.request import Request
from cnp_planner.world.robot import Robot

TRIES = 24  # Between looks at the clock.
POLISH, BUDGET = 8, 32  # Steps of refinement.
LEG_STEPS = 200  # Of time, at most, in a leg of a motion that begins moving.


class Route(NamedTuple):
    problem: Problem
    goal: int
    corners: np.ndarray


def find_routes(problem: Problem, slices: int, deadline: float) -> Iterator[Route]:
    state = np.empty(1, SEARCH)
    state["nodes"] = 0
    for _ in range(slices):
        if perf_counter() > deadline:
            return
        if steps.search(*problem.world, problem.task, state, TRIES):
            corners = state["corner"][0, : state["corners"].item(), : problem.joints].copy()
            yield Route(problem, state["reached"].item(), corners)


def either_way_round(request: Request, robot: Robot, seed: int) -> Request:
    """The same request, but half the time with a continuous joint of each joint goal sent round the other way.

    That joint is likelier the farther it has to go.
    """
    goals, joints, rng = request.goals.copy(), continuous_joints(robot), np.random.default_rng(seed)
    for goal in goals if joints and rng.random() < 0.5 else ():
        travel = goal[joints] - request.start[joints]
        if goal[GOAL_KIND] == JOINT_GOAL and travel.any():
            chosen = rng.choice(len(joints), p=travel**2 / (travel @ travel))
            goal[joints[chosen]] -= np.copysign(2 * np.pi, travel[chosen])
    return request._replace(goals=goals)


def straight_path(travel: np.ndarray) -> np.ndarray:
    """The control points (..., joints, POINTS) of straight moves from zero. A detour is a path less this."""
    return travel[..., None] * PROGRESS


def as_detour(corners: np.ndarray) -> np.ndarray:
    """A route as one detour from the straight move."""
    along = np.append(0.0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
    points = np.array([np.interp(PROGRESS * along[-1], along, joint - joint[0]) for joint in corners.T])
    return (points - straight_path(corners[-1] - corners[0])).astype(np.float32)[None]


def smoothed(route: Route) -> Curve | None:
    """Refine a route. If that pulls it into a place too tight for the spheres to guide it, keep nearer to it."""
    detour, goal = as_detour(route.corners), np.array([route.goal])
    return route.problem.refined(detour, goal, POLISH, BUDGET) or route.problem.refined(detour, goal, 0, BUDGET)


def _shortened(route: Route) -> np.ndarray:
    """The corners, and more between them: a long leg needs a longer step than a moving start can have."""
    record, corners = route.problem.world[0][0], [route.corners[:1]]
    for a, b in pairwise(route.corners):
        length = (np.abs(b - a) / record["velocity"][: len(a)]).max() / record["step"]
        corners.append(np.linspace(a, b, int(length // LEG_STEPS) + 2)[1:])
    return np.vstack(corners)


def halting(route: Route) -> Curve | None:
    """A route run leg by leg, with a stop at each corner."""
    pairs = list(pairwise(_shortened(route) if len(route.problem.request.needs.velocity) else route.corners))
    legs: list[Curve] = []
    for index in reversed(range(len(pairs))):  # The first leg may begin in motion, so it must have the final step.
        step = max((leg.step for leg in legs), default=0.0)
        if not (curve := route.problem.leg(route.goal, *pairs[index], index == 0, not legs, step)):
            return None
        legs.insert(0, curve)
    return legs[0]._replace(
        points=np.hstack([legs[0].points, *(leg.points[:, 3:] for leg in legs[1:])]),
        least_gap=min(leg.least_gap for leg in legs),
        least_self_gap=min(leg.least_self_gap for leg in legs),
    )
