"""The sweep as jobs, each of which leaves one file: a shard of data, or the rows of one study with one seed."""

import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from pathlib import Path
from time import process_time
from typing import Any

from cnp_planner.files import write_whole
from cnp_planner.learning.export import Proposer, export
from cnp_planner.learning.fitting import Examples
from cnp_planner.learning.shards import Shard
from sweep.experts import shard_of
from sweep.measures import Exam, planning
from sweep.settings import Setting, Unseen, held_out, setting_named
from sweep.studies import BATCH, EVALUATIONS, LEARNING_RATE, MAIN, PLANNER_EVALUATIONS, Arm, Data, Row, Size, Study
from sweep.trainer import Trainer, parameters

Job = tuple[Path, Callable[[], None]]
Map = Callable[[Callable[[Job], float], list[Job]], Iterable[float]]

FALLBACK_REPEATS = 5  # How often each fallback is added to the optimised data. They then make about a fifth of it.


@dataclass(frozen=True)
class Sweep:
    folder: Path
    studies: tuple[Study, ...]
    size: Size

    def shards(self, data: Data) -> list[Path]:
        return [self.folder / "shards" / f"{data}-{index:05}.safetensors" for index in range(self.size.shards(data))]

    def result(self, study: Study, seed: int) -> Path:
        return self.folder / "results" / f"{study.setting}-{study.name.replace(' ', '-')}-{seed}.json"

    def model(self, arm: Arm, seed: int, evaluations: int) -> Path:
        return self.folder / "models" / f"{arm.name}-{seed}-{evaluations}"


def begin(folder: Path, studies: tuple[Study, ...], size: Size) -> Sweep:
    """A new sweep in the folder, or the one that it holds if that has the same settings."""
    plan = studies, size.steps, BATCH, LEARNING_RATE, EVALUATIONS, [size.shards(study.data) for study in studies]
    settings = json.dumps({**asdict(size), "studies": hashlib.sha256(repr(plan).encode()).hexdigest()[:12]})
    path = folder / "settings.json"
    if path.exists() and (found := path.read_text()) != settings:
        raise ValueError(f"{folder} holds a sweep with {found}, not {settings}: repeat those, or use another folder")
    write_whole(path, settings.encode())
    return Sweep(folder, studies, size)


def finish(sweep: Sweep, each: Map) -> list[Row]:
    """Run the jobs whose files are missing, and return all rows. Fallbacks wait for the main study's models."""
    late = [study for study in sweep.studies if study.data == "fallbacks"]
    early, seeds = [study for study in sweep.studies if study not in late], range(sweep.size.seeds)
    for studies in (early, late):
        pending = [(study, seed) for study in studies for seed in seeds if not sweep.result(study, seed).exists()]
        shards: dict[Path, Callable[[], None]] = {
            path: partial(_make_shard, sweep, study, index)
            for study, _ in pending
            for index, path in enumerate(sweep.shards(study.data))
        }
        _run(each, [job for job in shards.items() if not job[0].exists()])
        _run(each, [(sweep.result(*job), partial(_run_study, sweep, *job)) for job in pending])
    results = (sweep.result(study, seed) for study in sweep.studies for seed in seeds)
    return [row for path in results for row in json.loads(path.read_text())]


def _run(each: Map, jobs: list[Job]) -> None:
    for done, ((path, _), seconds) in enumerate(zip(jobs, each(_timed, jobs), strict=True), 1):
        print(f"{done}/{len(jobs)} {path.stem}: {seconds:.1f} CPU-seconds", file=sys.stderr, flush=True)


def _timed(job: Job) -> float:
    began = process_time()
    job[1]()
    return process_time() - began


def _make_shard(sweep: Sweep, study: Study, index: int) -> None:
    models = [sweep.model(arm, 0, PLANNER_EVALUATIONS[-1]) for arm in MAIN.planned]
    shard_of(study.data, setting_named(study.setting).cell, index, models).save(sweep.shards(study.data)[index])


def _run_study(sweep: Sweep, study: Study, seed: int) -> None:
    labels = {"setting": study.setting, "study": study.name, "seed": seed}
    write_whole(sweep.result(study, seed), json.dumps([labels | row for row in _rows(sweep, study, seed)]).encode())


def _rows(sweep: Sweep, study: Study, seed: int) -> Iterator[Row]:
    setting = setting_named(study.setting)
    data, coding = _examples(sweep, setting, study.data, study.design.size)
    exam = Exam(setting, held_out(setting, seed, sweep.size.problems), study.design.size, seed)
    trainer = Trainer(study.design, data, sweep.size.steps, seed)
    for arm in study.arms:
        field, source, seconds = trainer.train(arm)
        facts: dict[str, Any] = {"examples": len(data), "parameters": parameters(field, source), "training_s": seconds}
        facts |= exam.source(source)
        for evaluations in EVALUATIONS:
            proposer = Proposer(field, source, coding, evaluations)
            row = {"arm": arm.name, "evaluations": evaluations, **exam.proposals(proposer), **facts}
            if arm in study.planned and evaluations in PLANNER_EVALUATIONS:
                assert isinstance(setting, Unseen)
                model = sweep.model(arm, seed, evaluations)
                export(deepcopy(proposer), setting.cell.robot, setting.probes, model, facts)  # It rounds the weights.
                row |= planning(setting.cell, exam.problems, model=model)
            yield row
    if study.planned:
        yield {"arm": "No model", "evaluations": 0, **planning(setting.cell, exam.problems, proposals=0)}


@lru_cache(maxsize=1)
def _examples(sweep: Sweep, setting: Setting, data: Data, size: int) -> Examples:
    paths = sweep.shards(data)
    if data == "fallbacks":
        paths = sweep.shards("optimised") + FALLBACK_REPEATS * paths
    return setting.examples(map(Shard.load, paths), size)
