"""Random planning problems: a generated scene, with a start and a goal that are both free."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from cnp_planner.kernels.values import FOUND
from cnp_planner.learning.scenes import Layout
from cnp_planner.learning.sizing import layout_for
from cnp_planner.planning.goals import pose_goal
from cnp_planner.planning.problem import Problem
from cnp_planner.planning.ranges import any_configuration, within_range
from cnp_planner.planning.request import Request
from cnp_planner.world.pose import Pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene

Layouts = Callable[[np.random.Generator], Layout]

HOME_SHARE, RANDOM_SHARE = 0.35, 0.2  # Of the starts. The rest hold another of the scene's targets.
BARREN = 1000  # Layouts in a row without a problem, before giving up.


class Case(NamedTuple):
    """`q_goal` is one free configuration at `goal`. Nothing says that a path exists."""

    family: str
    scene: Scene
    q0: np.ndarray
    goal: Pose
    q_goal: np.ndarray
    robot: Robot


def cases(robot: Robot, seed: int, family: str | None = None, *, random_starts: bool = False) -> Iterator[Case]:
    """Endless problems, each in a new scene of one family or of the training mix."""
    rng = np.random.default_rng(seed)
    for layout, found in problems(robot, rng, partial(layout_for, robot, family=family), 1, random_starts):
        goal, problem = found[0]
        yield Case(layout.family, layout.scene, problem.request.start, goal, problem.goals[0], robot)


def problems(
    robot: Robot, rng: np.random.Generator, layouts: Layouts, most: int, random_starts: bool = False
) -> Iterator[tuple[Layout, list[tuple[Pose, Problem]]]]:
    """Endless layouts, each with from 1 to `most` of its targets posed as problems."""
    barren = 0
    while barren < BARREN:
        layout, found = layouts(rng), []
        for index, target in enumerate(layout.targets):
            start = any_configuration(robot, rng) if random_starts else _start(robot, rng, layout, index)
            if (problem := _posed(robot, rng, layout.scene, start, target)).outcome == FOUND:
                found.append((target, problem))
            if len(found) == most:
                break
        barren = 0 if found else barren + 1
        if found:
            yield layout, found
    raise ValueError(f"found no free start and goal for robot {robot.name!r} in {BARREN} tries: is it walled in?")


def _posed(robot: Robot, rng: np.random.Generator, scene: Scene, start: np.ndarray, goal: Pose) -> Problem:
    request = Request(within_range(robot, start), robot.fingers, [pose_goal(goal)], robot.among(scene))
    return Problem(request, robot, seed=int(rng.integers(2**62)))


def _start(robot: Robot, rng: np.random.Generator, layout: Layout, goal: int) -> np.ndarray:
    kind = rng.random()
    if kind < RANDOM_SHARE:
        return any_configuration(robot, rng)
    home = within_range(robot, rng.normal(robot.home, rng.choice((0.0, 0.1, 0.4))))
    if kind < RANDOM_SHARE + HOME_SHARE:
        return home
    other = layout.targets[(goal + rng.integers(1, len(layout.targets))) % len(layout.targets)]
    holding = _posed(robot, rng, layout.scene, home, other).goals
    return holding[rng.integers(len(holding))].copy() if len(holding) else home
