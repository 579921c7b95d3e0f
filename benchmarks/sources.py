"""Sweep CNP-Flow against Gaussian sources, in one fixed scene and in unseen ones.

It writes sources.csv, summary.md and plots. The same command carries on after a kill, and redraws a finished sweep.
"""

import argparse
import math
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from sweep import jobs, plots, summary
from sweep.studies import STUDIES, Size

from cnp_planner.files import write_whole
from cnp_planner.learning.workers import local_pool

QUICK = Size(scale=0.04, problems=100)
ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.jobs < 1 or not 0 < options.scale < math.inf:
        parser.error("--jobs and --scale must be positive")
    out = options.out or Path("out/sources-quick" if options.quick else "out/sources")
    try:
        sweep = jobs.begin(out / "work", STUDIES, QUICK if options.quick else Size(options.scale))
    except (ValueError, OSError) as error:
        parser.error(str(error))
    os.environ.update(ONE_THREAD)
    pool = local_pool(options.jobs)
    try:
        rows = jobs.finish(sweep, pool.map)
    finally:
        pool.shutdown(cancel_futures=True)
    text = summary.markdown(rows)
    write_whole(out / "sources.csv", summary.as_csv(rows).encode())
    write_whole(out / "summary.md", text.encode())
    plots.draw(rows, out)
    print(f"{text}\nThe table of every run, this summary and the plots are in {out}")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, help="default out/sources, or out/sources-quick with --quick")
    parser.add_argument("--jobs", type=int, default=1, help="single-threaded processes (default %(default)s)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--scale", type=float, default=1.0, help="multiplies the data and the steps; 1 takes about 30 CPU-minutes")
    add("--quick", action="store_true", help="a few minutes, to see the sweep work; its models learn little")
    return parser


if __name__ == "__main__":
    sys.exit(main())
