"""Making shards of expert data on local cores or on a Ray cluster."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice

from cnp_planner.extras import needs_extra
from cnp_planner.learning.cell import Cell
from cnp_planner.learning.shards import Shard, make_shard
from cnp_planner.processes import end_with_parent

Seed = tuple[int, ...]
Submit = Callable[[Cell, Seed], Future[Shard]]


def make_shards(cell: Cell, seeds: Iterable[Seed], cores: int, ray_address: str | None) -> Iterator[tuple[Seed, Shard]]:
    """A shard for each seed, as it is done. A shard depends on its seed alone, and not on where it was made."""
    waiting = iter(seeds)
    with _on_ray(ray_address) if ray_address else _on_cores(cores) as (submit, width):
        running: dict[Future[Shard], Seed] = {}
        while True:
            for seed in islice(waiting, width - len(running)):
                running[submit(cell, seed)] = seed
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


def local_pool(cores: int) -> ProcessPoolExecutor:
    """Fresh processes that end when this one does."""
    return ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), initializer=end_with_parent)


@contextmanager
def _on_cores(cores: int) -> Iterator[tuple[Submit, int]]:
    with local_pool(cores) as pool:
        yield lambda cell, seed: pool.submit(make_shard, cell, seed), cores


@contextmanager
def _on_ray(address: str) -> Iterator[tuple[Submit, int]]:
    with needs_extra("ray"):
        import ray
    with ray.init(address):
        task = ray.remote(make_shard)
        cores = max(int(ray.cluster_resources().get("CPU", 1)), 1)
        yield lambda cell, seed: task.remote(cell, seed).future(), cores
