"""A scene: obstacles, and the arrays that the kernels read them from."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from cnp_planner.world.checks import refusal
from cnp_planner.world.shapes import BOUNDS, Shape

MAX_OBSTACLES = 1_000_000

_LANES = 16
_NOWHERE = BOUNDS.pack(1e30, 1e30, 1e30, -1e30, -1e30, -1e30)


class Scene:
    """Obstacles, in the robot's base frame. Immutable."""

    __slots__ = ("_bounds", "_obstacles", "_solids")

    def __init__(self, obstacles: Iterable[Shape] = ()) -> None:
        self._obstacles = shapes = _shapes(obstacles)
        count = len(shapes)
        padding = _NOWHERE * (-count % _LANES if count else _LANES)
        solids = b"".join([shape._solid for shape in shapes])
        bounds = b"".join([shape._bounds for shape in shapes]) + padding
        self._solids = np.frombuffer(solids, np.float64).reshape(count, 17).copy()
        self._bounds = np.frombuffer(bounds, np.float32).reshape(-1, 6).T.copy()

    @property
    def obstacles(self) -> tuple[Shape, ...]:
        return self._obstacles

    @property
    def names(self) -> tuple[str, ...]:
        """A name for each obstacle. An unnamed one is called by its kind and index, such as "box 3"."""
        return tuple(shape.name or f"{type(shape).__name__.lower()} {index}" for index, shape in enumerate(self))

    @property
    def solids(self) -> np.ndarray:
        """float64 (n, 17), a row an obstacle, laid out as `shapes.SOLID`."""
        return self._solids

    @property
    def bounds(self) -> np.ndarray:
        """float32 (6, m), a column an obstacle: a world-axis box that encloses it, laid out as `shapes.BOUNDS`.

        m is a positive multiple of 16. The spare columns run from 1e30 down to -1e30, so they overlap nothing.
        """
        return self._bounds

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON file that `load` reads. An earlier file stays whole if this fails."""
        from cnp_planner.world.scene_file import write_obstacles

        write_obstacles(path, self)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Scene":
        """Read a scene file. A ValueError names the file and what is wrong with it."""
        from cnp_planner.world.scene_file import read_obstacles

        return Scene(read_obstacles(path, MAX_OBSTACLES))

    def __iter__(self) -> Iterator[Shape]:
        return iter(self._obstacles)

    def __len__(self) -> int:
        return len(self._obstacles)

    def __repr__(self) -> str:
        return f"<Scene of {len(self)} obstacle{'' if len(self) == 1 else 's'}>"


def _shapes(obstacles: Iterable[Shape]) -> tuple[Shape, ...]:
    try:
        items = iter(obstacles)
    except TypeError:
        raise refusal("obstacles", obstacles, "a list of shapes, such as [Box(size=(0.4, 0.8, 0.04))]") from None
    shapes = tuple(islice(items, MAX_OBSTACLES + 1))
    if len(shapes) > MAX_OBSTACLES:
        raise ValueError(f"obstacles must be at most {MAX_OBSTACLES:,} shapes, got more")
    for index, shape in enumerate(shapes):
        if not isinstance(shape, Shape):
            raise refusal(f"obstacles[{index}]", shape, "a Box, Sphere, Cylinder or Capsule")
    return shapes
