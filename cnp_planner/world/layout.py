"""Obstacles as the arrays that the kernels read. `kernels.scene` says what the columns are."""

from typing import NamedTuple

import numpy as np

from cnp_planner.world.shapes import BOUNDS, SOLID, Shape

_LANES = 16
# As in `kernels.scene`, which a scene of primitives should not have to load numba for.
_OWNER, _KIND, _FIRST, _COUNT = range(4)
_GROUP, _POINT_PATCH = 1, 3
_NOWHERE = BOUNDS.pack(1e30, 1e30, 1e30, -1e30, -1e30, -1e30)
_NO_LINKS, _NO_POINTS = np.empty((0, 4), np.int64), np.empty((0, 3))


class Layout(NamedTuple):
    """The obstacles come first, filled up to whole lanes. The nodes of the meshes' and clouds' trees follow."""

    solids: np.ndarray  # (n, 17)
    bounds: np.ndarray  # (6, at least n): world-axis boxes. Spare columns overlap nothing.
    nodes: np.ndarray  # (n, 4), or no rows if there is no tree.
    points: np.ndarray
    ignored: np.ndarray  # Zeros, one for each obstacle.

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        """The solids and the (n, 6) bounds that guide a path: each tree gives way to its topmost patches."""
        rows = np.arange(len(self.ignored))
        if len(self.nodes):
            groups = self.nodes[self.nodes[:, _KIND] == _GROUP]
            rows = np.concatenate([rows, *(np.arange(first, first + count) for _, _, first, count in groups)])
            rows = rows[self.nodes[rows, _KIND] != _GROUP]
        rows = rows[self.bounds[0, rows] <= self.bounds[3, rows]]  # An empty cloud is nowhere.
        return self.solids[rows], self.bounds.T[rows]


def lay_out(shapes: tuple[Shape, ...]) -> Layout:
    solids = b"".join([shape._solid for shape in shapes])
    bounds = b"".join([shape._bounds for shape in shapes])
    flat = flat_layout(np.frombuffer(solids, np.float64).reshape(-1, SOLID.size // 8).copy(), bounds)
    trees = [(index, shape._tree) for index, shape in enumerate(shapes) if shape._tree]
    return _with_trees(flat, trees) if trees else flat


def flat_layout(solids: np.ndarray, bounds: bytes) -> Layout:
    columns = np.frombuffer(bounds + _NOWHERE * (-len(solids) % _LANES), np.float32).reshape(-1, 6).T.copy()
    return Layout(solids, columns, _NO_LINKS, _NO_POINTS, np.zeros(len(solids), np.int64))


def _with_trees(flat: Layout, trees: list) -> Layout:
    """Append each tree's nodes but its root, which is the obstacle's own row, and renumber what they point to."""
    rows = flat.bounds.shape[1]
    points = 0
    top = np.zeros((rows, 4), np.int64)
    top[:, _OWNER] = range(rows)
    solids = [np.resize(flat.solids, (rows, flat.solids.shape[1]))]
    bounds = [flat.bounds]
    nodes = [top]
    for index, tree in trees:
        own = tree.nodes.copy()
        own[:, _OWNER] = index
        own[:, _FIRST] += np.where(own[:, _KIND] == _POINT_PATCH, points, rows - 1)
        top[index] = own[0]
        solids.append(tree.solids[1:])
        bounds.append(tree.bounds[1:].T)
        nodes.append(own[1:])
        rows += len(own) - 1
        points += len(tree.points)
    spare = np.frombuffer(_NOWHERE * _LANES, np.float32).reshape(-1, 6).T
    clouds = [tree.points for _, tree in trees]
    return Layout(
        np.concatenate(solids),
        np.concatenate([*bounds, spare], axis=1, out=np.empty((6, rows + _LANES), np.float32)),
        np.concatenate(nodes),
        np.concatenate(clouds) if len(clouds) > 1 else np.require(clouds[0], requirements=["C", "W"]),
        flat.ignored,
    )
