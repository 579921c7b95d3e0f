"""Plan generated problems for the shipped robots, alone and composed, and check each motion with pinocchio and coal.

Each problem gets a timeout of 1 to 250 ms, and is "late" if it takes over 10% and 5 ms more. "lapses" are safe motions
that miss one of cnp_planner's margins. Results are kept in --out batch by batch, so the same command carries on after
an interruption. The exit status is 1 if any motion is unsafe or any plan is late. A crash or a hang ends the run.
"""

import argparse
import faulthandler
import gc
import json
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import count, islice, product
from pathlib import Path
from time import thread_time
from typing import Any

import numpy as np
from cells import CELLS
from hazards import HAZARDS
from specs import SHIPPED
from trials import FEATURES, Trial, judged, timed

import cnp_planner as cnp
from cnp_planner.learning.problems import cases
from cnp_planner.learning.scenes import FAMILIES, HELD_OUT

KINDS = FEATURES | HAZARDS | CELLS
SIZES = {"mesh": 5, "cloud": 5, "tilt": 25, "plain": 200, "grazing": 200}  # Of a batch: some are slow to make or check.
SIZE = 50
TIMEOUTS = (0.001, 0.01, 0.05, 0.05, 0.25)
STDERR = 2
HANG = 300  # Seconds for one batch.
_COUNTS = ("problems", "solved", "unsafe", "lapses", "late")

Batch = tuple[str, str, int, int]  # The robot, the kind, a seed and a size.


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=100_000, help="problems in all (default %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="default 0")
    parser.add_argument("--processes", type=int, default=1, help="default 1")
    parser.add_argument("--out", type=Path, default=Path("out/soak.jsonl"), help="default %(default)s")
    options = parser.parse_args(argv)
    options.out.parent.mkdir(parents=True, exist_ok=True)
    wanted = list(_batches(options.count, options.seed))
    with options.out.open("a+", encoding="utf-8") as file, ProcessPoolExecutor(options.processes) as pool:
        file.seek(0)
        results = {tuple(entry["batch"]): entry for entry in map(json.loads, file)}
        for result in pool.map(_watched, [batch for batch in wanted if batch not in results]):
            results[result["batch"]] = result
            print(json.dumps(result), file=file, flush=True)
    return _report([results[batch] for batch in wanted])


def _batches(problems: int, seed: int) -> Iterator[Batch]:
    for lap in count():
        for number, (robot, kind) in enumerate(product(SHIPPED, KINDS)):
            if problems <= 0:
                return
            yield robot, kind, (seed * 10**6 + lap) * 1000 + number, min(SIZES.get(kind, SIZE), problems)
            problems -= SIZES.get(kind, SIZE)


def _watched(batch: Batch) -> dict[str, Any]:
    faulthandler.dump_traceback_later(HANG, file=STDERR, exit=True)
    _warm_up(batch[0])
    gc.freeze()  # Or the checker's own objects would be collected in the planner's time.
    return run(batch)


@cache
def _warm_up(name: str) -> None:
    """Load all that is loaded on first use."""
    for case, proposals in product(islice(cases(cnp.load_robot(name), 0), 8), (1, 8, 32)):
        timed(Trial(case, case.goal, {"proposals": proposals}), 0.01)


def run(batch: Batch) -> dict[str, Any]:
    """The counts, and a note on each problem that went wrong."""
    robot, kind, seed, size = batch
    rng, totals, notes = np.random.default_rng(seed), dict.fromkeys(_COUNTS, 0), []
    family = (None, None, None, *HELD_OUT)[rng.integers(3 + len(HELD_OUT))] if kind != "tilt" else next(iter(FAMILIES))
    made = (KINDS[kind](case, rng) for case in cases(cnp.load_robot(robot), seed, family))
    for number, trial in enumerate(islice(filter(None, made), size)):
        timeout, began = TIMEOUTS[number % len(TIMEOUTS)], thread_time()
        result, seconds = timed(trial, timeout)
        seconds = min(seconds, thread_time() - began)  # Time in which the system ran something else is not the plan's.
        faults, lapses = ([], []) if isinstance(result, str) else judged(trial, result)
        late = [f"late: {1000 * seconds:.1f} ms for a timeout of {timeout:g} s"] * (seconds > 1.1 * timeout + 0.005)
        for name, happened in zip(_COUNTS, (True, not isinstance(result, str), faults, lapses, late), strict=True):
            totals[name] += bool(happened)
        notes += [f"problem {number}: {note}" for note in faults + lapses + late]
    return {"batch": batch, **totals, "notes": notes}


def _report(results: list[dict[str, Any]]) -> int:
    for result in results:
        for note in result["notes"]:
            print(*result["batch"], note)
    print(" " * 12 + "".join(f"{name:>10}" for name in _COUNTS))
    for group in (*SHIPPED, *KINDS, "all"):
        chosen = [result for result in results if group in (*result["batch"], "all")]
        print(f"{group:12}" + "".join(f"{sum(result[name] for result in chosen):10}" for name in _COUNTS))
    return int(any(result["unsafe"] or result["late"] for result in results))


if __name__ == "__main__":
    sys.exit(main())
