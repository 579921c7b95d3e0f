"""Whether a body is wholly inside a closed mesh, where it touches no triangle."""

import math

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.memory import local
from cnp_planner.kernels.records import CLOSED_TRIANGLE, DISC, EXACT, HALF, POINT_PATCH, Record, World
from cnp_planner.kernels.vectors import Vec, lane_frame, place, read_frame, read_vec, vec
from cnp_planner.kernels.walks import WALK, begin_walk, descend, kind_of, next_solid


@inline
def crossing(world: World, solid: int, point: Vec) -> int:
    """1 or -1 if the ray up from a point leaves or enters through a triangle, and otherwise 0."""
    frame, corners = read_frame(world.solids, solid), read_vec(world.solids, (solid, HALF))
    a = frame.origin - point
    b, c = a + frame.x * corners.x, a + frame.x * corners.y + frame.y * corners.z
    sides = a.x * b.y - a.y * b.x, b.x * c.y - b.y * c.x, c.x * a.y - c.y * a.x
    if (min(sides) > 0 or max(sides) < 0) and (a @ frame.z) * frame.z.z > 0:
        return 1 if frame.z.z > 0 else -1
    return 0


@inline
def winding(world: World, obstacle: int, point: Vec) -> int:
    walk, count = local(WALK), 0
    begin_walk(walk, obstacle, 1)
    solid = next_solid(walk)
    while solid >= 0:
        if kind_of(world, solid) == EXACT:
            count += crossing(world, solid, point) if world.solids[solid, DISC] == CLOSED_TRIANGLE else 0
        elif kind_of(world, solid) != POINT_PATCH:
            descend(world, walk, solid, point, vec(point.x, point.y, math.inf))
        solid = next_solid(walk)
    return count


@routine
def enclosing_mesh(world: World, chain: Record) -> tuple[int, int]:
    """A body and a mesh that holds it, at the chain's first lane; or -1 twice."""
    robot, nudge = world.robot, vec(1.4142e-6, 2.7183e-6, 0.0)  # Keeps the ray off the edges of a tidy mesh.
    for obstacle in range(len(world.ignored) if len(world.links) else 0):
        for body in range(robot.first_shell if kind_of(world, obstacle) != EXACT else 0):
            if robot.frame[body] == 0 or world.ignored[obstacle] >> body & 1:
                continue
            first, last = robot.first_vertex[robot.first_hull[body]], robot.first_vertex[robot.first_hull[body] + 1]
            inner = vec(0.0, 0.0, 0.0)  # Of its first hull, whose surface may rest on the mesh.
            for index in range(first, last):
                inner += vec(robot.vertex[0, index], robot.vertex[1, index], robot.vertex[2, index])
            point = place(lane_frame(chain.frame, (robot.frame[body], 0, 0)), inner * (1 / (last - first)))
            if winding(world, obstacle, point + nudge):
                return body, obstacle
    return -1, -1
