"""The fallback: searching for a route of straight legs, and making a curve of it."""

from collections.abc import Iterator
from itertools import pairwise
from time import perf_counter
from typing import NamedTuple

import numpy as np

from cnp_planner.kernels import stages
from cnp_planner.kernels.optimise.polygons import PROGRESS
from cnp_planner.kernels.search.connect import Search
from cnp_planner.planning.goals import Configuration
from cnp_planner.planning.packing import record_of
from cnp_planner.planning.problem import Certificate, Curve, Problem
from cnp_planner.planning.ranges import continuous_joints
from cnp_planner.planning.request import Request
from cnp_planner.world.robot import Robot

TRIES = 24  # Between looks at the clock.
POLISH, BUDGET = 8, 32  # Steps of optimisation.
LEG_STEPS = 200  # Of time, at most, in a leg of a motion that begins moving.


class Route(NamedTuple):
    problem: Problem
    goal: int
    corners: np.ndarray


def find_routes(problem: Problem, slices: int, deadline: float) -> Iterator[Route]:
    search = np.empty(1, Search.dtype)
    search["tree"]["nodes"] = 0
    for _ in range(slices):
        if perf_counter() > deadline:
            return
        if stages.search(problem.world, problem.workspace, search, TRIES):
            route = search["route"][0]
            yield Route(problem, int(route["goal"]), route["corner"][: route["corners"], : problem.joints].copy())


def either_way_round(request: Request, robot: Robot, seed: int) -> Request:
    """The same request, but half the time with a continuous joint of each joint goal sent round the other way.

    That joint is likelier the farther it has to go.
    """
    joints, rng = continuous_joints(robot), np.random.default_rng(seed)
    if not joints or rng.random() < 0.5:
        return request
    goals = list(request.goals)
    for index, goal in enumerate(goals):
        if isinstance(goal, Configuration) and (travel := goal.q[joints] - request.start[joints]).any():
            chosen, q = rng.choice(len(joints), p=travel**2 / (travel @ travel)), goal.q.copy()
            q[joints[chosen]] -= np.copysign(2 * np.pi, travel[chosen])
            goals[index] = Configuration(q)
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
    record, corners = record_of(route.problem.world), [route.corners[:1]]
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
        if not (
            curve := route.problem.leg(route.goal, *pairs[index], is_first=index == 0, is_last=not legs, step=step)
        ):
            return None
        legs.insert(0, curve)
    points = np.hstack([legs[0].points, *(leg.points[:, 3:] for leg in legs[1:])])
    least = Certificate(*np.min([leg.certificate for leg in legs], axis=0).tolist())
    return legs[0]._replace(points=points, certificate=least)
