"""The surfaces of primitives as a chosen number of triangles or points, which keep within the primitives."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil

import numpy as np
from gaps import transform
from problem_file import Obstacle

SHOULDER, REACH = np.array([0.0, 0.0, 0.333]), 1.15  # The Panda touches nothing outside this ball.
_SIDES = 16  # The fewest around anything round.


def triangles(obstacles: Sequence[Obstacle], count: int) -> tuple[np.ndarray, np.ndarray]:
    """Vertices and about `count` faces of one size, closed around each obstacle."""
    area = _areas(np.take(*_tiled(obstacles, np.inf, 0.0), axis=0)).sum()
    return _tiled(obstacles, np.sqrt(2 * area / count), 0.0)


def points(obstacles: Sequence[Obstacle], count: int, radius: float, rng: np.random.Generator) -> np.ndarray:
    """Centres for balls of a radius, spread evenly over the surfaces in reach, or over all if there are none."""
    corners = np.take(*_tiled(obstacles, 0.08, radius), axis=0)
    weights = (_areas(corners) + 1e-12) * np.where(np.linalg.norm(corners[:, 0] - SHOULDER, axis=1) < REACH, 1, 1e-12)
    chosen = np.repeat(corners, rng.multinomial(count, weights / weights.sum()), axis=0)
    return np.einsum("nc,nci->ni", rng.dirichlet(np.ones(3), count), chosen)


def _areas(corners: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) / 2


def _tiled(obstacles: Sequence[Obstacle], step: float, inset: float) -> tuple[np.ndarray, np.ndarray]:
    vertices, faces, count = [], [], 0
    for obstacle in obstacles:
        pose = transform(obstacle.placement)
        for grid, index in (_box if obstacle.kind == "box" else _round)(obstacle, step, inset):
            a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
            own = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
            faces.append(count + own[(own[:, 0] != own[:, 1]) & (own[:, 1] != own[:, 2]) & (own[:, 2] != own[:, 0])])
            vertices.append(grid.reshape(-1, 3) @ pose.rotation.T + pose.translation)
            count += len(vertices[-1])
    return np.vstack(vertices), np.vstack(faces)


def _box(obstacle: Obstacle, step: float, inset: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Grids of vertices, each with the grid of their indices that faces outwards."""
    halves = [max(side / 2 - inset, 0.0) for side in obstacle.lengths]
    ticks = [np.linspace(-half, half, max(round(2 * half / step), 1) + 1) for half in halves]
    for axis in range(3):
        u, v = np.meshgrid(ticks[(axis + 1) % 3], ticks[(axis + 2) % 3], indexing="ij")
        for sign in (-1, 1):
            grid = np.roll(np.stack([np.full_like(u, sign * halves[axis]), u, v], axis=-1), axis, axis=-1)
            yield grid, np.arange(u.size).reshape(u.shape)[::sign]


def _round(obstacle: Obstacle, step: float, inset: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """As `_box`. The outline, from pole to pole, holds radius + i z."""
    radius, half = max(obstacle.lengths[0] - inset, 0.0), sum(obstacle.lengths[1:]) / 2
    sides = max(ceil(2 * np.pi * radius / step), _SIDES)
    if obstacle.kind == "cylinder":
        top = np.array([0, radius]) + 1j * max(half - inset, 0.0)
    else:
        top = radius * np.exp(1j * np.linspace(np.pi / 2, 0, sides // 4 + 1)) + 1j * half
    bends = np.append(top, top[::-1].conj()[0 if half else 1 :])
    pieces = [np.linspace(a, b, max(round(abs(b - a) / step), 1), endpoint=False) for a, b in pairwise(bends)]
    outline = np.concatenate([*pieces, bends[-1:]])[:, None]
    rings = outline.real * np.exp(2j * np.pi * np.arange(sides) / sides)
    index = np.arange(rings.size).reshape(rings.shape)[:, [*range(sides), 0]]
    index[[0, -1]] = index[[0, -1], :1]
    yield np.stack([rings.real, rings.imag, np.broadcast_to(outline.imag, rings.shape)], axis=-1), index
