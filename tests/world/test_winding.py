"""Closed surfaces, held against winding numbers from solid angles."""

import numpy as np
import pytest
import trimesh

from cnp_planner.world.winding import solid_faces


def box(low=(0, 0, 0), high=(1, 1, 1)):
    return np.array(trimesh.creation.box(bounds=[low, high]).triangles)


def scrambled(triangles, share):
    turned = np.random.default_rng(0).permutation(len(triangles)) < share * len(triangles)
    return np.where(turned[:, None, None], triangles[:, ::-1], triangles)


def windings(parts, points):
    """The winding numbers of the closed faces, and how many faces are open."""
    vertices = np.concatenate(parts).reshape(-1, 3).astype(float)
    given = np.arange(len(vertices)).reshape(-1, 3)
    faces, closed = solid_faces(vertices, given)
    assert np.array_equal(np.sort(faces), given)
    rays = vertices[faces[closed].T][:, None] - np.array(points)[:, None]
    a, b, c = rays / np.linalg.norm(rays, axis=-1, keepdims=True)
    angles = np.arctan2(np.vecdot(a, np.cross(b, c)), 1 + np.vecdot(a, b) + np.vecdot(b, c) + np.vecdot(c, a))
    return np.round(angles.sum(axis=1) / (2 * np.pi), 6).tolist(), int((~closed).sum())


NEXT = box((1, 0, 0), (2, 1, 1))
FIN = np.array([[[0, 0, 0], [1, 0, 0], [0, -9, -9]]])
CASES = {
    "box": ([box()], [1, 0], 0),
    "inside out": ([box()[:, ::-1]], [-1, 0], 0),
    "some faces reversed": ([scrambled(box(), 0.3)], [1, 0], 0),
    "open": ([box()[1:]], [0, 0], 11),
    "open beside closed": ([box()[2:] - 3, NEXT], [0, 1], 10),
    "cavity": ([scrambled(box((-1, -1, -1), (3, 3, 3)), 0.2), scrambled(box()[:, ::-1], 0.2)], [0, 1], 0),
    "overlap": ([box(), box((0.2, 0.1, 0.1), (2, 2, 2))], [2, 1], 0),
    "shared edge": ([scrambled(box(), 0.2), box((1, 1, 0), (2, 2, 1))], [1, 0], 0),
    "shared face": ([box(), NEXT], [1, 1], 0),
    "shared face, some reversed": ([scrambled(box(), 0.2), scrambled(NEXT, 0.2)], [1, 1], 0),
    "shared end": ([box(), box(high=(2, 1, 1))], [2, 1], 0),
    "divider": ([box(), NEXT[(NEXT[:, :, 0] > 1).any(axis=1)]], [1, 1], 2),
    "fin": ([box(), FIN], [1, 0], 1),
    "repeated triangle": ([box(), box()[:1]], [1, 0], 1),
    "double-sided": ([box(), box()[:, ::-1]], [1, 0], 12),
    "collapsed triangle": ([box(), box()[:1, [0, 0, 1]]], [1, 0], 0),
    "rounded seams": ([box() + np.random.default_rng(0).normal(0, 1e-12, (12, 3, 3))], [1, 0], 0),
    "one point": ([np.ones((1, 3, 3))], [0, 0], 1),
}


@pytest.mark.parametrize(("parts", "numbers", "open_faces"), CASES.values(), ids=CASES)
def test_winding_numbers(parts, numbers, open_faces):
    assert windings(parts, [(0.4, 0.5, 0.6), (1.4, 0.5, 0.6)]) == (numbers, open_faces)


def test_a_scrambled_ring_keeps_its_hole():
    ring = scrambled(np.array(trimesh.creation.torus(1.0, 0.3).triangles), 0.4)
    assert windings([ring], [(1, 0, 0), (0, 0, 0)]) == ([1, 0], 0)


def test_random_stacks_of_blocks():
    cells = np.array(list(np.ndindex(4, 4, 4)))
    for filled in np.random.default_rng(0).random((10, len(cells))) < 0.6:
        assert windings([box() + cell for cell in cells[filled]], cells + 0.5) == (filled.tolist(), 0)
