"""From a robot, and optionally a user's scenes and recorded motions, to a model folder."""

import json
import os
from collections.abc import Sequence
from itertools import count, islice, takewhile
from pathlib import Path
from time import perf_counter
from typing import Any

from cnp_planner.cores import usable_cores
from cnp_planner.extras import needs_extra
from cnp_planner.files import write_whole
from cnp_planner.formats.moveit_scene import read_cell
from cnp_planner.kernels.records import POINTS
from cnp_planner.world.checks import MAX_SEED, number, refusal, whole
from cnp_planner.world.loading import load_robot
from cnp_planner.world.robot import Robot

with needs_extra("train"):
    import onnxscript  # noqa: F401  torch would miss it only at the export, after all the training.
    import torch
    from tqdm import tqdm

    from cnp_planner import flow
    from cnp_planner.learning import fitting
    from cnp_planner.learning.cell import Cell
    from cnp_planner.learning.export import Proposer, export
    from cnp_planner.learning.networks import Design
    from cnp_planner.learning.probes import probes_for
    from cnp_planner.learning.recordings import read_recording
    from cnp_planner.learning.report import Report, held_out_report
    from cnp_planner.learning.run import Run
    from cnp_planner.learning.shards import Shard
    from cnp_planner.learning.workers import make_shards

PathLike = str | os.PathLike[str]

DATA_SHARE, FITTING_SHARE = 0.42, 0.54  # Of the budget. Exporting and the report take the rest.
MAX_SHARDS = 1000  # About four million examples, which take 5 GB in each training process.
EVALUATIONS = 2  # Of the field, for one proposal.
REPORT_FILE = "report.json"


def train(
    out: PathLike,
    *,
    robot: Robot | PathLike = "panda",
    scenes: PathLike | Sequence[PathLike] = (),
    trajectories: PathLike | Sequence[PathLike] = (),
    minutes: float = 10.0,
    seed: int = 0,
    cores: int | None = None,
    processes: int = 1,
    ray: str | None = None,
) -> Report:
    """Train a model into the new folder `out`, in about `minutes`, and return its report on held-out problems.

    Work is kept in a folder beside `out` until the end, so the same call carries on after a kill. Expert data is made
    on `cores` local cores (all by default), or on the Ray cluster at the address `ray`. `processes` train together.
    """
    robot = load_robot(robot)
    obstacles = tuple(read_cell(path, robot).scene for path in _paths(scenes))
    cell = Cell(robot, obstacles, tuple(read_recording(path, robot) for path in _paths(trajectories))).at_root()
    if not (minutes := number(minutes, "minutes")) > 0:
        raise refusal("minutes", minutes, "a positive number")
    cores = whole(usable_cores() if cores is None else cores, "cores", 1, 1024)
    processes, seed = whole(processes, "processes", 1, 1024), whole(seed, "seed", 0, MAX_SEED)

    run = Run(Path(out).expanduser().resolve(), cell, minutes, seed)
    if not run.state["report"]:
        _make_data(run, cores, ray)
        flow.spawn(_fit_and_export, processes, run, max(cores // processes, 1))
        report = held_out_report(cell, run.model, seed)
        write_whole(run.model / REPORT_FILE, json.dumps(report, indent=1).encode())
        run.note(report=report)
    run.deliver()
    return run.state["report"]


def _paths(given: PathLike | Sequence[PathLike]) -> Sequence[PathLike]:
    return [given] if isinstance(given, str | os.PathLike) else given


def _make_data(run: Run, cores: int, ray: str | None) -> None:
    budget, began, made = DATA_SHARE * run.seconds, perf_counter() - run.state["data_seconds"], len(run.shards())
    if run.state["steps"]:
        return
    missing = islice((index for index in count() if not run.shard(index).exists()), max(MAX_SHARDS - made, 0))
    seeds = ((run.seed, index) for index in takewhile(lambda _: not made or perf_counter() - began < budget, missing))
    with tqdm(desc="expert data", total=round(budget), bar_format="{l_bar}{bar}| {n} of {total} s") as bar:
        for (_, index), shard in make_shards(run.cell, seeds, cores, ray):
            shard.save(run.shard(index))
            made += 1
            run.note(data_seconds=perf_counter() - began)
            bar.update(min(round(run.state["data_seconds"]), bar.total) - bar.n)


def _fit_and_export(run: Run, threads: int) -> None:
    torch.set_num_threads(threads)
    robot, probes = run.cell.robot, probes_for(run.cell.robot)
    design = Design(min(Design.size, POINTS * len(robot.joint_names)))
    data, coding = fitting.load_examples(robot, map(Shard.load, run.shards()), probes, design.size)
    if not run.state["steps"]:
        seconds = (DATA_SHARE + FITTING_SHARE) * run.seconds - min(run.state["data_seconds"], DATA_SHARE * run.seconds)
        run.state["steps"] = fitting.affordable_steps(fitting.networks(design, probes, 0)[0], data, seconds)
        if flow.is_leader():
            run.note()
    field, predictor = fitting.networks(design, probes, run.seed)
    fitting.fit(field, predictor, data, run.state["steps"], run.seed, run.folder / "checkpoints", _Bars().show)
    if flow.is_leader():
        facts = {"examples": len(data), "steps": run.state["steps"], "design": vars(design)}
        export(Proposer(field, predictor, coding, EVALUATIONS), robot, probes, run.model, facts)


class _Bars:
    """A progress bar for each stage in turn."""

    bar: Any = None

    def show(self, progress: flow.Progress) -> None:
        self.bar = self.bar or tqdm(desc=progress.stage, total=progress.total, initial=progress.done, mininterval=1)
        self.bar.set_postfix({} if progress.loss is None else {"loss": progress.loss}, refresh=False)
        self.bar.update(progress.done - self.bar.n)
        if progress.done == progress.total:
            self.bar.close()
            self.bar = None
