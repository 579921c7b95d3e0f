"""The active-set solver, against scipy's SLSQP."""

from typing import Annotated

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.optimize import LinearConstraint, minimize

from cnp_planner.kernels.optimise.polygons import POINTS, basis
from cnp_planner.kernels.optimise.qp import PIVOTS, ROWS, SLACK, QuadraticProgram, project
from cnp_planner.kernels.simd.compile import array_of, kernel


@kernel
def solve(programs: Annotated[np.ndarray, array_of(QuadraticProgram.dtype)], joints: int):
    project(joints, programs[0], PIVOTS)


def solution(inverses, move, gradients, weights, lack):
    programs, joints, rows = np.zeros(1, QuadraticProgram.dtype), len(move), len(lack)
    qp = programs[0]
    qp["inverse"][:joints] = inverses
    qp["move"][:joints] = move
    qp["rows"] = rows
    qp["gradient"][:rows, :joints] = gradients
    qp["weights"][:rows] = weights
    qp["lack"][:rows] = lack
    solve(programs, joints)
    return qp["move"][:joints].ravel().astype(float)


def scipy_solution(inverses, move, matrix, lack):
    """With x = move + root y, the cost is |y|^2 / 2, which SLSQP solves at once."""
    root = block_diag(*np.linalg.cholesky(inverses))
    constraint = LinearConstraint(matrix @ root, lack - matrix @ move)
    result = minimize(lambda y: (y @ y / 2, y), 0 * move, jac=True, method="SLSQP", constraints=constraint, tol=1e-10)
    assert result.success
    return move + root @ result.x


@pytest.mark.parametrize(("joints", "rows", "near"), [(1, 1, 1), (1, 10, 10), (2, 16, 16), (7, 20, 20), (3, ROWS, 15)])
def test_the_solution_is_that_of_scipy(joints, rows, near, rng):
    """The `near` constraints pass close to a point that meets them all, and the others are far off."""
    moved = 0
    for _ in range(20):
        roots = rng.normal(0, 0.3, (joints, POINTS, POINTS))
        inverses = roots @ roots.transpose(0, 2, 1) + np.eye(POINTS)
        move, feasible = rng.normal(0, 0.3, (2, joints, POINTS))
        gradients = rng.choice([-1, 1], (rows, joints)) * rng.uniform(0.5, 1.5, (rows, joints))
        weights = basis(np.append(rng.random(rows), 1)).T[:rows].clip(0)
        matrix = np.einsum("ij,ik->ijk", gradients, weights).reshape(rows, -1)
        lack = matrix @ feasible.ravel() - rng.uniform(0, 0.1, rows) - 3 * (rng.permutation(rows) >= near)
        found = solution(inverses, move, gradients, weights, lack)
        expected = scipy_solution(inverses, move.ravel(), matrix, lack)
        assert (matrix @ found >= lack - 2 * SLACK).all()
        np.testing.assert_allclose(found, expected, atol=5e-3)
        moved += np.abs(expected - move.ravel()).max() > 0.05
    assert moved >= 5


def test_constraints_that_contradict_share_the_miss():
    on_one_point = np.eye(POINTS)[[5, 5]]
    found = solution(np.eye(POINTS), np.zeros((1, POINTS)), [[1], [-1]], on_one_point, [0.3, -0.1])
    np.testing.assert_allclose(found, 0.2 * on_one_point[0], atol=1e-3)
