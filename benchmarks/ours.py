"""cnp_planner with its default settings, and where its time goes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from time import perf_counter
from typing import Any
from unittest.mock import patch

import franka
import numpy as np
from attempts import Attempt
from problem_file import Placement, Problem

import cnp_planner as cnp
from cnp_planner.kernels import stages
from cnp_planner.kernels.optimise.polygons import POINTS
from cnp_planner.planning.model import Model, model_for


@contextmanager
def proposing(source: str) -> Iterator[dict[str, Any]]:
    """The options of `plan` for proposals from the "model", or "straight" moves to each goal, or "none"."""

    def straight(model: Model, features: np.ndarray, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros((len(features), len(model.joint_names), POINTS), np.float32), np.arange(len(features))

    model_for(cnp.load_robot(), None)  # Loading checks the real proposals, so it comes first.
    with patch.object(Model, "propose", straight) if source == "straight" else nullcontext():
        yield {"proposals": 0} if source == "none" else {}


def attempt(problem: Problem, **options: Any) -> Attempt:
    q0, goal = [*problem.q_start, problem.finger_opening], _pose(problem.goal)
    began = perf_counter()
    scene = cnp.Scene(
        getattr(cnp, obstacle.kind.title())(**obstacle.dimensions, pose=_pose(obstacle.placement), name=obstacle.name)
        for obstacle in problem.obstacles
    )
    ready = perf_counter()
    try:
        trajectory = cnp.plan(q0, goal, scene=scene, **options)
    except cnp.PlanningError as error:
        ended = perf_counter()
        return Attempt(None, type(error).__name__, ended - ready, ended - began)
    except ValueError as error:
        raise ValueError(f"problem {problem.id}: {error}") from None
    planned = perf_counter()
    q = trajectory.sample(franka.CYCLE).q
    return Attempt(q, trajectory.origin, planned - ready, perf_counter() - began)


def step_seconds(problems: Sequence[Problem], **options: Any) -> dict[str, list[float]]:
    """For each step that ran, its time in each problem. "Python" is the rest of `plan`, with the timers' own cost."""
    spent: dict[str, list[float]] = defaultdict(lambda: [0.0] * len(problems))
    index = 0

    def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            began = perf_counter()
            result = function(*arguments, **keywords)
            spent[name][index] += perf_counter() - began
            return result

        return call

    kernels = "find_ends", "move_straight", "describe_moves", "refine", "search"
    python = []
    with ExitStack() as patches:
        for owner, name in [*((stages, name) for name in kernels), (Model, "propose")]:
            patches.enter_context(patch.object(owner, name, timed(name, getattr(owner, name))))
        for index, problem in enumerate(problems):
            python.append(attempt(problem, **options).plan_seconds - sum(times[index] for times in spent.values()))
    return {**spent, "Python": python}


def _pose(placement: Placement) -> cnp.Pose:
    return cnp.Pose(placement.position, quat_xyzw=placement.quat_xyzw)
