"""Find the closed surfaces among a mesh's triangles, and wind each one consistently.

Side 3f + k runs from corner k of face f to the next corner. An edge is the set of sides between the same two vertices.
"""

import numpy as np

_GRID = 2**20  # vertices coincide if they round to the same point, with this many steps across the mesh


def solid_faces(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same triangles with some reversed, and for each whether it is part of a closed surface.

    The closed faces together have no boundary, so their winding number is whole, and zero outside. Each surface keeps
    the winding of most of its area: a cavity stays one, and a mesh that is inside out has a winding number of -1.
    """
    corners = _merged(vertices)[faces]
    collapsed = (corners == np.roll(corners, 1, axis=1)).any(axis=1)
    flip, closed = np.zeros((2, len(faces)), bool)
    if not collapsed.all():
        flip[~collapsed], closed[~collapsed] = _orient(corners[~collapsed], vertices, faces[~collapsed])
    if collapsed.any():
        closed[collapsed] = np.isin(corners[collapsed], corners[closed]).all(axis=1)
    return np.where((flip & closed)[:, None], faces[:, ::-1], faces), closed


def _merged(vertices: np.ndarray) -> np.ndarray:
    """An index for each vertex, the same for those that coincide."""
    offsets = vertices - vertices[0]
    x, y, z = np.rint(offsets / (np.abs(offsets).max() or 1.0) * (_GRID - 1) + _GRID).astype(np.int64).T
    return _numbered((x << 42) | (y << 21) | z)[1]


def _numbered(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys, and each key's index among them."""
    # Asking for first indices selects a merge sort, which is nearly linear on the long runs that meshes have.
    distinct, _, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return distinct, numbers


def _orient(corners: np.ndarray, vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each face: whether to reverse it, and whether it is closed."""
    tail = corners.ravel()
    head = np.roll(corners, -1, axis=1).ravel()
    edge = _numbered(np.minimum(tail, head) << 32 | np.maximum(tail, head))[1]
    sign = np.where(tail < head, 1, -1)
    valence = np.bincount(edge)[edge]  # How many sides share each side's edge.
    if (valence == 2).all() and not np.bincount(edge, sign).any():
        return np.zeros(len(faces), bool), np.ones(len(faces), bool)
    a, b, c = vertices[faces.T]
    area = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    manifold = np.flatnonzero(valence == 2)
    pairs = manifold[np.argsort(edge[manifold], kind="stable")].reshape(-1, 2)
    flip, patch, closed = _surfaces(pairs, edge, sign, area)
    undecided = ~closed & ~np.isin(patch, patch[np.flatnonzero(valence == 1) // 3])
    if undecided.any():
        sign = np.where(np.repeat(flip, 3), -sign, sign)
        sides = np.flatnonzero(np.repeat(undecided & ~_duplicate_faces(corners), 3))
        owner = patch[sides // 3]
        owner_area = np.bincount(patch, area)[owner]
        sides = sides[np.lexsort((owner, -owner_area, edge[sides]))]  # By edge, and then the largest patch first.
        turn, _, joined = _surfaces(_pair_up(sides, edge, sign), edge, sign, area)
        flip = flip ^ turn
        closed = closed | joined
    return flip, closed


def _surfaces(
    pairs: np.ndarray, edge: np.ndarray, sign: np.ndarray, area: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Join faces along pairs of sides. For each face: whether to reverse it, its surface, and whether that is closed.

    In a graph with each face as it is and reversed, every surface that can be oriented is two components.
    """
    count = len(area)
    first, second = (pairs // 3).T
    same_direction = sign[pairs[:, 0]] == sign[pairs[:, 1]]  # Then a face agrees with its neighbour reversed.
    second = np.where(same_direction, second + count, second)
    starts = np.concatenate([first, first + count])
    ends = np.concatenate([second, (second + count) % (2 * count)])
    kept, turned = _components(starts, ends, 2 * count).reshape(2, count)
    votes = np.bincount(kept, area, 2 * count)
    flip = np.where(votes[kept] == votes[turned], turned < kept, votes[turned] > votes[kept])
    surface = np.minimum(kept, turned)
    borders, border = _numbered(np.repeat(surface, 3) << 32 | edge)
    uncancelled = np.bincount(border, np.where(np.repeat(flip, 3), -sign, sign)) != 0
    return flip, surface, ~np.isin(surface, borders[uncancelled] >> 32)


def _pair_up(sides: np.ndarray, edge: np.ndarray, sign: np.ndarray) -> np.ndarray:
    """Pair the sides of each edge, opposite ones where possible. They come by edge, and an odd last one is left out."""
    rank, count = _ranks(edge[sides])
    sides = sides[rank < count - count % 2]
    sides = sides[np.lexsort((sign[sides], edge[sides]))]
    rank, count = _ranks(edge[sides])
    return np.column_stack([sides[rank < count // 2], sides[rank >= count // 2]])


def _ranks(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's place among its equals, and how many those are."""
    counts = np.bincount(ordered)
    return np.arange(len(ordered)) - (np.cumsum(counts) - counts)[ordered], counts[ordered]


def _duplicate_faces(corners: np.ndarray) -> np.ndarray:
    """The repeats in any piece that has every triangle twice, as a double-sided export does. They would cancel it."""
    a, b, c = np.sort(corners, axis=1).T
    keys = _numbered(a << 32 | b)[1] << 32 | c
    _, first, triangle, copies = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    piece = _components(corners[:, :2].ravel(), corners[:, 1:].ravel(), corners.max() + 1)[corners[:, 0]]
    return (first[triangle] != np.arange(len(corners))) & ~np.isin(piece, piece[copies[triangle] == 1])


def _components(starts: np.ndarray, ends: np.ndarray, nodes: int) -> np.ndarray:
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(starts), bool), (starts, ends)), shape=(nodes, nodes))
    return csgraph.connected_components(graph, directed=False)[1].astype(np.int64)
