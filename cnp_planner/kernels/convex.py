"""Exact distance between convex shapes, by the GJK algorithm.

The result is the width of a gap that was measured along one direction. So it is a lower bound on the distance
however the iteration fares, and rounding in the simplex can cost only tightness.
"""

import math
from typing import NamedTuple

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.lanes import WIDTH, bits, first_bit, highest, pick, spread, where
from cnp_planner.kernels.memory import load
from cnp_planner.kernels.records import Record, World
from cnp_planner.kernels.solids import core_support
from cnp_planner.kernels.vectors import Frame, Vec, cross, place, read_vec, unrotate, vec

ROUNDING = 1e-5  # Metres taken off each distance, to cover float32 kinematics and vertices.
PRECISION = 2e-7
ITERATIONS = 32


class Pair(NamedTuple):
    """The hull of some of the robot's vertices at two poses together, and a shape at rest.

    The resting shape is the row `point` of the world's points; or, if that is negative, the solid `solid`; or, if that
    is too, the hull of other vertices of the robot. `skin` is the sum of the radii of the balls swept over the two.
    """

    vertices: tuple[int, int]
    begin: Frame
    end: Frame
    point: int
    solid: int
    resting_vertices: tuple[int, int]
    skin: float


@inline
def hull_support(robot: Record, vertices: tuple[int, int], direction: Vec) -> Vec:
    best, where_best = spread(-math.inf), spread(vertices[0])
    for first in range(vertices[0], vertices[1], WIDTH):
        along = (
            vec(load(robot.vertex, (0, first)), load(robot.vertex, (1, first)), load(robot.vertex, (2, first)))
            @ direction
        )
        where_best = where(along > best, first, where_best)
        best = max(along, best)
    lane = first_bit(~bits(best < highest(best)))
    index = int(pick(where_best, lane)) + lane
    return vec(robot.vertex[0, index], robot.vertex[1, index], robot.vertex[2, index]) * 1.0


@inline
def support(world: World, pair: Pair, direction: Vec) -> Vec:
    """The point of (moving - resting) that lies least far along a direction."""
    back = direction * -1.0
    a = place(pair.begin, hull_support(world.robot, pair.vertices, unrotate(pair.begin, back)))
    b = place(pair.end, hull_support(world.robot, pair.vertices, unrotate(pair.end, back)))
    moving = a if a @ direction < b @ direction else b
    if pair.point >= 0:
        return moving - read_vec(world.points, pair.point)
    if pair.solid < 0:
        return moving - hull_support(world.robot, pair.resting_vertices, direction)
    return moving - core_support(world.solids, pair.solid, direction)


@inline
def on_segment(w: Vec, a: Vec) -> Vec:
    """The point of a segment nearest the origin."""
    edge = a - w
    return w + edge * min(max(-(w @ edge) / (edge @ edge + 1e-300), 0.0), 1.0)


@inline
def on_triangle(w: Vec, a: Vec, b: Vec) -> Vec:
    """The point of a triangle nearest the origin, leaving out the edge opposite its newest corner `w`."""
    normal = cross(a - w, b - w)
    area = normal @ normal
    if area > 1e-28 and min(normal @ cross(w, a), normal @ cross(a, b), normal @ cross(b, w)) >= 0:
        return normal * ((normal @ w) / area)
    p, q = on_segment(w, a), on_segment(w, b)
    return p if p @ p < q @ q else q


@inline
def holds_origin(w: Vec, a: Vec, b: Vec, c: Vec) -> bool:
    volumes = -(a @ cross(b, c)), w @ cross(b, c), w @ cross(c, a), w @ cross(a, b)
    return min(volumes) > 1e-18 or max(volumes) < -1e-18


@routine
def distance(world: World, pair: Pair, guess: Vec, too_close: float, enough: float) -> float:
    """A lower bound on the distance of a pair, which is tight if it lies between `too_close` and `enough`.

    `guess` is a unit vector from the resting shape towards the moving one.
    """
    skin = ROUNDING + pair.skin
    a = b = c = nearest = guess
    direction, lower, upper = guess, -math.inf, math.inf
    for iteration in range(ITERATIONS):
        w = support(world, pair, direction)
        lower = max(lower, w @ direction)
        if lower - skin >= enough or upper - lower < PRECISION:
            break
        if iteration == 0:
            a = b = c = nearest = w
        elif iteration < 3:
            nearest, a, b, c = on_triangle(w, a, b), w, a, b
        elif holds_origin(w, a, b, c):
            break
        else:
            nearest, keep, also = on_triangle(w, a, b), a, b
            for first, second in ((a, c), (b, c)):
                point = on_triangle(w, first, second)
                if point @ point < nearest @ nearest:
                    nearest, keep, also = point, first, second
            a, b, c = w, keep, also
        upper = math.sqrt(nearest @ nearest)
        if upper - skin < too_close or upper < PRECISION:
            break
        direction = nearest * (1 / upper)
    if lower - skin < too_close < 0 and pair.solid >= 0:  # A slight overlap is allowed: try the faces' normals.
        for face in range(6):
            direction = read_vec(world.solids, (pair.solid, face // 2 * 3)) * (1.0 - face % 2 * 2)
            lower = max(lower, support(world, pair, direction) @ direction)
    return lower - skin
