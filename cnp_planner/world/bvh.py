"""What a mesh and a cloud share: a bounding volume hierarchy, which is built when the shape is made."""

from typing import Any, NamedTuple

import numpy as np

from cnp_planner.world.checks import MAX_LENGTH, refusal
from cnp_planner.world.shapes import Shape

MAX_ITEMS = 5_000_000


class Bvh(NamedTuple):
    """A row of the first three for each node, from the root, in the base frame. See `kernels.scene`."""

    solids: np.ndarray
    bounds: np.ndarray
    nodes: np.ndarray
    points: np.ndarray


class BvhShape(Shape):
    __slots__ = ("_tree",)

    def _build(self, items: np.ndarray, closed: np.ndarray, ball: float) -> None:
        """`items` are (n, corners, 3), in the shape's own frame."""
        from cnp_planner.kernels.collision.bvh import build_tree

        pose = self._pose
        rows = 2 * len(items) + 1
        items = (items.reshape(-1, 3) @ pose.rotation.T + pose.position).reshape(items.shape)
        solids = np.empty((rows, 17))
        bounds = np.empty((rows, 6), np.float32)
        nodes = np.empty((rows, 4), np.int64)
        if len(items):
            solids[0, :12] = pose.flat
            count = build_tree(items, np.empty_like(items), closed.astype(np.int64), ball, solids, bounds, nodes)
        else:
            solids[0] = (*pose.flat, 0, 0, 0, 0, 0)
            bounds[0] = np.repeat((1e30, -1e30), 3)  # They overlap nothing.
            nodes[0] = 0
            count = 1
        points = items[:, 0] if items.shape[1] == 1 else np.empty((0, 3))
        self._keep(Bvh(solids[:count].copy(), bounds[:count].copy(), nodes[:count].copy(), points))

    def _keep(self, tree: Bvh) -> None:
        self._tree = tree
        self._solid = tree.solids[0].tobytes()
        self._bounds = tree.bounds[0].tobytes()

    def _move_to(self, pose: Any, name: str | None) -> None:
        """Move the tree, which is many times quicker than building it again."""
        from cnp_planner.kernels.collision.bvh import move_tree

        old = self._tree
        before = self._pose
        shift = self._label(pose, name) @ before.inverse()
        solids, bounds = np.empty_like(old.solids), np.empty_like(old.bounds)
        move_tree(np.array([shift.flat]), old.solids, solids, bounds)
        if old.bounds[0, 0] > old.bounds[0, 3]:  # An empty cloud is nowhere.
            bounds = old.bounds
        self._keep(Bvh(solids, bounds, old.nodes, old.points @ shift.rotation.T + shift.position))


def as_triples(value: Any, name: str) -> np.ndarray:
    """A new float64 (n, 3) array. An image of points, (height, width, 3), is flattened."""
    try:
        array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
        if array.dtype.kind in "fiu" and (array.shape == (0,) or (array.ndim in (2, 3) and array.shape[-1] == 3)):
            if array.size > 3 * MAX_ITEMS:
                raise OverflowError
            return array.astype(float, order="C").reshape(-1, 3)
        came = f"an array of shape {array.shape} and type {array.dtype}"
    except (ValueError, TypeError, RuntimeError):
        came = f"a {type(value).__name__} that is not an array of numbers"
    except OverflowError:
        came = f"more than {MAX_ITEMS:,} rows"
    raise ValueError(f"{name} must be an (n, 3) array of numbers with n at most {MAX_ITEMS:,}, got {came}")


def checked_points(
    points: np.ndarray, name: str, hint: str = "If they are in millimetres, divide by 1000."
) -> np.ndarray:
    largest = max(points.max(initial=0.0), -points.min(initial=0.0))
    if not largest <= MAX_LENGTH:
        raise refusal(name, largest, f"finite and in metres, from {-MAX_LENGTH:g} to {MAX_LENGTH:g}", hint)
    return points
