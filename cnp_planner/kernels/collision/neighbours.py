"""Nearest-neighbour search in a point cloud's tree, and counting its points by voxel."""

import math

from cnp_planner.kernels.scene import COUNT, EXACT, FIRST, KIND, POINT_PATCH
from cnp_planner.kernels.simd.arguments import FloatMatrix, IndexMatrix, Indices, Matrix, Vector
from cnp_planner.kernels.simd.compile import inline, kernel
from cnp_planner.kernels.simd.records import Array
from cnp_planner.kernels.simd.vectors import Vec, read_vec


@inline
def voxel_hash(point: Vec, side: float) -> int:
    x, y, z = math.floor(point.x / side), math.floor(point.y / side), math.floor(point.z / side)
    return x * 0x2545F4914F6CDD1D + y * 0x1B873593CC9E2D51 + z * 0x5851F42D4C957F2D


@kernel
def count_by_voxel(points: Matrix, side: float, table: Indices, counts: Indices) -> None:
    """Fill `counts` with how many points share each point's voxel.

    `table` is zeros, and its length a power of two. Voxels that hash to one entry are counted together.
    """
    for index in range(len(points)):
        entry = voxel_hash(read_vec(points, index), side) >> 32 & len(table) - 1
        table[entry] += 1
        counts[index] = entry
    for index in range(len(points)):
        counts[index] = table[counts[index]]


@inline
def squared_distance(bounds: Array, node: int, point: Vec) -> float:
    x = max(bounds[node, 0] - point.x, point.x - bounds[node, 3], 0.0)
    y = max(bounds[node, 1] - point.y, point.y - bounds[node, 4], 0.0)
    z = max(bounds[node, 2] - point.z, point.z - bounds[node, 5], 0.0)
    return x * x + y * y + z * z


@inline
def longest_side(bounds: Array, node: int) -> float:
    return max(bounds[node, 3] - bounds[node, 0], bounds[node, 4] - bounds[node, 1], bounds[node, 5] - bounds[node, 2])


@inline
def keep_if_new(index: int, square: float, voxel: int, found: Array, squares: Array, voxels: Array) -> None:
    """Put a point in the sorted lists in place of the farthest, unless they have one from its voxel."""
    same = 0
    for at in range(len(voxels)):
        same += voxels[at] == voxel
    if same:
        return
    at = len(found) - 1
    while at > 0 and squares[at - 1] > square:
        found[at], squares[at], voxels[at] = found[at - 1], squares[at - 1], voxels[at - 1]
        at -= 1
    found[at], squares[at], voxels[at] = index, square, voxel


@inline
def push(node: int, square: float, stack: Array, stack_squares: Array, bottom: int, top: int) -> None:
    """Add a node to those from `bottom` to `top`, of which the nearest stays on top."""
    while top > bottom and stack_squares[top - 1] < square:
        stack[top], stack_squares[top] = stack[top - 1], stack_squares[top - 1]
        top -= 1
    stack[top], stack_squares[top] = node, square


@kernel
def find_nearest(
    bounds: FloatMatrix,
    nodes: IndexMatrix,
    points: Matrix,
    queries: Matrix,
    side: float,
    found: IndexMatrix,
    squares: Matrix,
    voxels: IndexMatrix,
    stack: Indices,
    stack_squares: Vector,
) -> None:
    """Fill a row of `found` with the points nearest to each query, in order, taking one from each voxel of this side.

    `squares` comes as infinities and gets their squared distances. `voxels` is scratch of the same shape, and comes
    as -1. The stacks are scratch, with room for every node.
    """
    for row in range(len(queries)):
        query = read_vec(queries, row)
        stack[0], stack_squares[0] = 0, 0.0
        top = 1
        while top:
            top -= 1
            node = stack[top]
            if stack_squares[top] >= squares[row, -1]:
                continue
            first = nodes[node, FIRST]
            count = 1 if longest_side(bounds, node) < side / 2 else nodes[node, COUNT]  # One stands for a tiny node.
            if nodes[node, KIND] == EXACT or nodes[node, KIND] == POINT_PATCH:
                for index in range(first, first + count):
                    point = read_vec(points, index)
                    square = (point - query) @ (point - query)
                    if square < squares[row, -1]:
                        keep_if_new(index, square, voxel_hash(point, side), found[row], squares[row], voxels[row])
            else:
                bottom = top
                for child in range(first, first + count):
                    square = squared_distance(bounds, child, query)
                    if square < squares[row, -1]:
                        push(child, square, stack, stack_squares, bottom, top)
                        top += 1
