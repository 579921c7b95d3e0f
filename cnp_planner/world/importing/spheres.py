"""Enclose a union of convex hulls in a few spheres.

A sphere of radius r, whose centre c lies at depth d(c) inside a hull, sticks out of that hull by r - d(c). To hold
a point p, it must therefore stick out by the cost |p - c| - d(c). The centres are placed to minimise the largest
cost that a sample of the solid pays at its cheapest sphere. The radii then come from the hulls, not the samples.
"""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from cnp_planner.world.importing.covering import heights, power_cells
from cnp_planner.world.importing.hulls import normals

SAMPLES = 1200
MOST_SPHERES = 48
SOFTNESS = (0.2, 0.05, 0.015, 0.005)  # of the smoothed max and min in each round, as a share of the tolerance
ATTEMPTS = 3  # at doing without one more sphere
MICROMETRE = 1e-6


class Solid:
    """A union of convex hulls, each held as the planes (n, b) of its faces, with n.p + b <= 0 inside."""

    def __init__(self, hulls: tuple[np.ndarray, ...]) -> None:
        self.hulls = [ConvexHull(vertices) for vertices in hulls]
        self.planes = [np.unique(hull.equations, axis=0) for hull in self.hulls]
        self.middles = np.array([vertices.mean(axis=0) for vertices in hulls])

    def depth(self, points: np.ndarray) -> np.ndarray:
        return self._depth_in_each(points).max(axis=0)

    def soft_depth(self, points: np.ndarray, softness: float) -> tuple[np.ndarray, np.ndarray]:
        """The depth, smoothed across the faces of a hull, and its gradient."""
        depths, gradients = [], []
        for planes in self.planes:
            height, weights = _soft_max(heights(points, planes).T, softness)
            depths.append(-height)
            gradients.append(-weights.T @ planes[:, :3])
        deepest = np.argmax(depths, axis=0), np.arange(len(points))
        return np.array(depths)[deepest], np.array(gradients)[deepest]

    def pull_inside(self, points: np.ndarray) -> np.ndarray:
        """Move each point that is outside towards the middle of the closest hull, until it is in."""
        depths = self._depth_in_each(points)
        middles = self.middles[depths.argmax(axis=0)]
        outside = np.maximum(-depths.max(axis=0), 0)
        middle_depths = self._depth_in_each(self.middles).diagonal()[depths.argmax(axis=0)]
        return points + (outside / (outside + middle_depths))[:, None] * (middles - points)

    def sample(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Points on the hulls' surfaces, with every vertex among them, and points inside."""
        triangles = np.concatenate([hull.points[hull.simplices] for hull in self.hulls])
        middles = np.repeat(self.middles, [len(hull.simplices) for hull in self.hulls], axis=0)
        areas = np.linalg.norm(normals(triangles), axis=1)
        chosen = rng.choice(len(triangles), SAMPLES, p=areas / areas.sum())
        surface = np.einsum("sv,svx->sx", rng.dirichlet([0.5] * 3, SAMPLES), triangles[chosen])
        inside = surface + rng.uniform(size=(SAMPLES, 1)) * (middles[chosen] - surface)
        return np.concatenate([*(hull.points for hull in self.hulls), surface[: SAMPLES // 2]]), inside

    def _depth_in_each(self, points: np.ndarray) -> np.ndarray:
        return np.array([-heights(points, planes).max(axis=1) for planes in self.planes])


def fit_spheres(
    hulls: tuple[np.ndarray, ...], tolerance: float, most: int = MOST_SPHERES, trials: int = 1000
) -> tuple[np.ndarray, float]:
    """Few spheres (n, 4) that enclose the solid hulls and stick out by about `tolerance`, and how far at most.

    There are never more than `most`, and at most `trials` are spent on doing with fewer.
    """
    solid = Solid(hulls)
    samples, candidates = solid.sample(np.random.default_rng(0))
    spheres = _refine(solid, samples, _greedy_cover(solid, samples, candidates, tolerance)[:most], tolerance)
    allowance = iter(range(trials))
    while len(spheres) > 1:
        starts = zip(_fewer(solid, samples, spheres, tolerance), allowance, strict=False)
        tried = (_refine(solid, samples, centres, tolerance) for centres, _ in starts)
        fewer = next((trial for trial in tried if _overshoot(solid, trial) <= tolerance), None)
        if fewer is None:
            break
        spheres = fewer
    return spheres, _overshoot(solid, spheres)


def _overshoot(solid: Solid, spheres: np.ndarray) -> float:
    return float((spheres[:, 3] - solid.depth(spheres[:, :3])).max())


def _costs(solid: Solid, points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return cdist(points, centres) - solid.depth(centres)


def _greedy_cover(solid: Solid, samples: np.ndarray, candidates: np.ndarray, tolerance: float) -> np.ndarray:
    holds = _costs(solid, samples, candidates) <= tolerance
    holds = holds[holds.any(axis=1)]
    chosen: list[int] = []
    while len(holds) and len(chosen) < MOST_SPHERES:
        chosen.append(holds.sum(axis=0).argmax())
        holds = holds[~holds[:, chosen[-1]]]
    return candidates[chosen or [0]]


def _fewer(solid: Solid, samples: np.ndarray, spheres: np.ndarray, tolerance: float) -> Iterator[np.ndarray]:
    """Sets of fewer centres to try: with several left out if there is tolerance to spare, and then with one."""
    if (several := int(0.7 * len(spheres) * (1 - _overshoot(solid, spheres) / tolerance))) > 1:
        centres = spheres[:, :3]
        for _ in range(several):
            centres = _one_fewer(solid, samples, centres)[0]
        yield centres
    yield from _one_fewer(solid, samples, spheres[:, :3])


def _one_fewer(solid: Solid, samples: np.ndarray, centres: np.ndarray) -> list[np.ndarray]:
    """The centres without one of them, leaving out the least needed first."""
    costs = _costs(solid, samples, centres)
    losses = np.zeros(len(centres))
    np.maximum.at(losses, costs.argmin(axis=1), np.partition(costs, 1, axis=1)[:, 1])
    return [np.delete(centres, i, axis=0) for i in np.argsort(losses)[:ATTEMPTS]]


def _refine(solid: Solid, samples: np.ndarray, centres: np.ndarray, tolerance: float) -> np.ndarray:
    """Enclosing spheres at locally best centres. Each round adds the corners of the cells to the samples."""
    for softness in SOFTNESS:
        arguments = solid, samples.T.astype(np.float32, order="C"), softness * tolerance
        best = minimize(_soft_worst_cost, centres.ravel(), arguments, "L-BFGS-B", jac=True, options={"maxiter": 40})
        centres = solid.pull_inside(best.x.reshape(-1, 3)).round(6)
        radii = solid.depth(centres) + _costs(solid, samples, centres).min(axis=1).max()
        corners, cells = _cell_corners(solid, centres, radii)
        samples = np.concatenate([samples, corners[cells.sum(axis=1) > 1]])
    radii = solid.depth(centres) + _costs(solid, corners, centres).min(axis=1).max()
    corners, cells = _cell_corners(solid, centres, radii)
    radii = (np.where(cells, cdist(corners, centres), 0).max(axis=0) + 2 * MICROMETRE).round(6)
    return np.column_stack([centres, radii])[cells.any(axis=0)]


def _soft_worst_cost(flat: np.ndarray, solid: Solid, samples: np.ndarray, softness: float) -> tuple[float, np.ndarray]:
    """The smoothed max over samples of the min over centres of the cost, and its gradient. `samples` are (3, n)."""
    centres = flat.reshape(-1, 3)
    depths, depth_gradients = solid.soft_depth(centres, softness)
    offsets = centres.T.astype(np.float32)[:, :, None] - samples[:, None]
    distances = np.sqrt(np.einsum("xcs,xcs->cs", offsets, offsets)) + MICROMETRE
    savings, shares = _soft_max(depths.astype(np.float32)[:, None] - distances, softness)
    worst, urgency = _soft_max(-savings, softness)
    weights = urgency * shares
    gradient = np.einsum("cs,xcs->cx", weights / distances, offsets) - weights.sum(axis=1)[:, None] * depth_gradients
    return float(worst), gradient.ravel()


def _cell_corners(solid: Solid, centres: np.ndarray, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `power_cells` of all the hulls."""
    hulls = zip(solid.hulls, solid.planes, strict=True)
    corners, cells = zip(*(power_cells(hull.points, planes, centres, radii) for hull, planes in hulls), strict=True)
    return np.concatenate(corners), np.concatenate(cells)


def _soft_max(values: np.ndarray, softness: float) -> tuple[np.ndarray, np.ndarray]:
    """A smooth maximum along the first axis, and its gradient."""
    top = values.max(axis=0)
    weights = np.exp(np.maximum((values - top) / softness, -30))
    total = weights.sum(axis=0)
    return top + softness * np.log(total), weights / total
