"""The model's proposals as paths, to look at. They are neither refined nor proved."""

from typing import Any

import numpy as np

from cnp_planner.kernels.optimise.polygons import basis
from cnp_planner.kernels.values import FOUND
from cnp_planner.planning.model import PROPOSALS, model_for
from cnp_planner.planning.problem import Problem
from cnp_planner.planning.ranges import planned_range
from cnp_planner.planning.request import Needs, checked_request
from cnp_planner.planning.routes import straight_path
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene

PLACES = 32
_BASIS = basis(np.linspace(0, 1, PLACES)).T


def proposed_paths(q0: Any, goal: Any, scene: Scene, robot: Robot) -> np.ndarray:
    """The (paths, PLACES, joints) that `plan` draws first by default. Empty without a model or free ends."""
    problem = Problem(checked_request(q0, goal, scene, robot, Needs(keeps_branch=True)), robot)
    if (model := model_for(robot, None)) is None or problem.outcome != FOUND:
        return np.empty((0, PLACES, problem.joints))
    detours, goals = model.propose_for(problem.world, problem.start, problem.goals, PROPOSALS, 0)
    detours[..., [0, -1]] = 0
    points = problem.start[:, None] + straight_path(problem.goals[goals] - problem.start) + detours
    return _BASIS @ points.mT.clip(*planned_range(robot))
