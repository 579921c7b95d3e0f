"""How a new model does on problems that it was not trained on, beside the planner's other choices."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from tqdm import tqdm

from cnp_planner.learning.cell import Cell
from cnp_planner.learning.problems import problems
from cnp_planner.planning.errors import NoPathFound, PlanningError
from cnp_planner.planning.model import model_for
from cnp_planner.planning.planner import plan

Report = dict[str, dict[str, float]]

PROBLEMS = 1000
SECONDS = 15.0  # After which no further problem is begun.
TIMEOUT = 0.05
_STREAM = 2**32  # No shard has this index, so none draws these problems.


def held_out_report(cell: Cell, model: Path, seed: int) -> Report:
    """Times and motions are over the problems that every choice solves, and that no straight move does."""
    posed = problems(cell.robot, np.random.default_rng((seed, _STREAM)), cell.layout, 1)
    tasks = [(found[0][1].request.start, found[0][0], layout.scene) for layout, found in islice(posed, PROBLEMS)]
    choices: dict[str, dict[str, Any]] = {"this model": {"model": model}, "no model": {"proposals": 0}}
    with suppress(ValueError):  # The robot's own model may be the one that is being rebuilt.
        if model_for(cell.robot, None):
            choices["the robot's own"] = {}
    deadline = perf_counter() + SECONDS
    attempts = []
    for q0, goal, scene in tqdm(tasks, desc="report", mininterval=1):
        attempts.append([attempt(cell, q0, goal, scene, options) for options in choices.values()])
        if perf_counter() > deadline:
            break
    results = dict(zip(choices, np.array(attempts).swapaxes(0, 1), strict=True))
    solved = np.all([np.isfinite(rows[:, 1]) for rows in results.values()], axis=0)
    detour = solved & ~np.all([rows[:, 3] for rows in results.values()], axis=0)
    common = detour if detour.any() else solved
    return {
        name: {
            "problems": len(rows),
            "solved": int(np.isfinite(rows[:, 1]).sum()),
            "searched": int(rows[:, 2].sum()),
            **(_averages(rows[common]) if common.any() else {}),
        }
        for name, rows in results.items()
    }


def _averages(rows: np.ndarray) -> dict[str, float]:
    return {"median_ms": np.median(rows[:, 0]), "mean_ms": rows[:, 0].mean(), "motion_s": rows[:, 1].mean()}


def as_table(report: Report) -> str:
    columns = next(iter(report.values()))
    lines = [f"{name:16}" + "".join(f"{value:11.4g}" for value in row.values()) for name, row in report.items()]
    return "\n".join([" " * 16 + "".join(f"{column:>11}" for column in columns), *lines])


def attempt(
    cell: Cell, q0: Any, goal: Any, scene: Any, options: dict[str, Any], clock: Callable[[], float] = perf_counter
) -> tuple[float, float, bool, bool]:
    """Milliseconds, the motion's seconds, whether a search ran, and whether the move was straight."""
    if options.get("proposals") != 0:
        model_for(cell.robot, options.get("model"))  # Loading is not planning.
    began = clock()
    try:
        trajectory = plan(q0, goal, scene=scene, robot=cell.robot, timeout=TIMEOUT, **options)
    except PlanningError as error:
        return np.nan, np.nan, isinstance(error, NoPathFound), False
    milliseconds = 1000 * (clock() - began)
    return milliseconds, trajectory.duration, trajectory.origin == "search", trajectory.origin == "direct"
