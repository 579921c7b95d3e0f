"""The ways to a certified curve once a problem has its ends, from the cheapest to the dearest."""

from time import perf_counter
from typing import NamedTuple

import numpy as np

from cnp_planner.kernels.optimise.polygons import POINTS
from cnp_planner.kernels.values import FOUND
from cnp_planner.planning.problem import Curve, Problem
from cnp_planner.planning.request import Options
from cnp_planner.planning.routes import either_way_round, find_routes, halting, smoothed
from cnp_planner.planning.trajectory import Origin

POLISH, BUDGET = 4, 90  # Steps of optimisation: the least for a proposal, and the most for them all.
WORTH_BENDING = 0.02  # The share of a straight move's time that headway may cost before a bend is tried.
BENDING_BUDGET = 8
PATIENCE = 16  # Slices of search, each of `routes.TRIES` tries, before the first restart.
BRANCH_SLICES = 200  # Of search on the start's branch, before any other will do.
ROUTES = 3  # That optimisation may fail on, before a motion that stops at each corner is accepted.
GRACE = 0.003  # Seconds past the timeout in which a step that is under way may finish.


class Found(NamedTuple):
    curve: Curve
    origin: Origin


def direct(problem: Problem, goals: range) -> Found | None:
    """The straight move to the first of these goals to which it is free. It is bent if that beats slowing it."""
    for goal in goals:
        if not (curve := problem.straight(goal)):
            continue
        if curve.delay > WORTH_BENDING * curve.duration:
            no_detour = np.zeros((1, problem.joints, POINTS), np.float32)
            bent = problem.refined(no_detour, np.array([goal]), POLISH, BENDING_BUDGET)
            curve = bent if bent and bent.duration < curve.duration else curve
        return Found(curve, "direct")
    return None


def proposed(problem: Problem, options: Options, seed: int) -> Found | None:
    """The best of the flow model's proposals, once optimised."""
    if options.model is None:
        return None
    detours, goals = options.model.propose_for(problem.world, problem.start, problem.goals, options.proposals, seed)
    curve = problem.refined(detours, goals, POLISH, BUDGET)
    return Found(curve, "flow") if curve else None


def searched(problem: Problem, options: Options, deadline: float) -> Found | None:
    """The quickest goal configurations may all be walled in, so a search that lasts starts again with others."""
    request, halfway = problem.request, deadline - options.timeout / 2
    slices, spent, unsmoothed = PATIENCE, 0, 0
    last_resort = None
    while True:
        for route in find_routes(problem, slices, halfway if request.needs.keeps_branch else deadline):
            if curve := smoothed(route):
                return Found(curve, "search")
            unsmoothed += 1
            if not last_resort and (curve := halting(route)):
                last_resort = Found(curve, "search")
            if last_resort and unsmoothed >= ROUTES:
                return last_resort
        if perf_counter() > deadline:
            return last_resort
        spent += slices
        if spent > BRANCH_SLICES or perf_counter() > halfway:
            request = request._replace(needs=request.needs._replace(keeps_branch=False))
        slices = slices * 3 // 2
        seed = problem.next_seed()
        turned = either_way_round(request, options.robot, seed)
        fresh = Problem(turned, options.robot, options.margins, seed, deadline + GRACE, roam=True)
        if fresh.outcome == FOUND:
            problem = fresh
        if found := proposed(problem, options, seed):
            return Found(found.curve, "search")
