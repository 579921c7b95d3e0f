"""How the time and the memory to make a scene grow with its triangles or points: at most 12 times for 10."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from time import perf_counter

import numpy as np
import surfaces
from generated import obstacles_of
from trials import BALL, ITEMS

import cnp_planner as cnp

FACTOR, REPEATS = 10, 3


def print_growth(kind: str, scene: cnp.Scene) -> None:
    """`kind` is "mesh" or "cloud"."""
    obstacles, costs = obstacles_of(scene), []
    for count in (ITEMS, FACTOR * ITEMS):
        if kind == "mesh":
            vertices, faces = surfaces.triangles(obstacles, count)
            costs.append((len(faces), *_cost(partial(cnp.Mesh.from_triangles, vertices, faces))))
        else:
            points = surfaces.points(obstacles, count, BALL, np.random.default_rng(0))
            costs.append((count, *_cost(partial(cnp.PointCloud, points, BALL))))
    for count, seconds, kept, peak in costs:
        print(f"    {count:>9,}: {1000 * seconds:.1f} ms, {kept / 1e6:.1f} MB kept, {peak / 1e6:.1f} MB at the peak")
    size, seconds, kept, peak = np.divide(costs[1], costs[0])
    print(f"    {size:.1f} x the size: {seconds:.1f} x the time, {kept:.1f} x and {peak:.1f} x the memory")


def _cost(shape: Callable[[], cnp.Mesh | cnp.PointCloud]) -> tuple[float, int, int]:
    """The least seconds, the bytes that the scene keeps, and the most in use while it is made."""
    seconds = []
    for _ in range(REPEATS):
        began = perf_counter()
        cnp.Scene([shape()])
        seconds.append(perf_counter() - began)
    tracemalloc.start()
    _scene = cnp.Scene([shape()])
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return min(seconds), kept, peak
