"""Distances at one configuration."""

import math

from cnp_planner.kernels.arguments import Indices, Links, Matrix, Robots, Table, Vector
from cnp_planner.kernels.compile import kernel
from cnp_planner.kernels.contacts import SWEEP, next_contact, scan_at, set_horizons
from cnp_planner.kernels.convex import ROUNDING, Pair
from cnp_planner.kernels.exact import body_gap, exact_gap
from cnp_planner.kernels.interiors import enclosing_mesh
from cnp_planner.kernels.memory import local
from cnp_planner.kernels.records import World
from cnp_planner.kernels.vectors import lane_frame, lane_vec, read_vec, vec


@kernel
def frames_at(robots: Robots, q: Vector, frames: Matrix) -> None:
    sweep = local(SWEEP)
    scan_at(robots[0], sweep, q, 0.0, 0.0)
    for frame in range(len(q) + 1):
        for row in range(12):
            frames[frame, row] = sweep.begin.frame[frame, row, 0]


@kernel
def nearest_pair(
    robots: Robots, solids: Matrix, bounds: Table, links: Links, points: Matrix, ignored: Indices, q: Vector
) -> tuple[int, int, float]:
    """A body, an obstacle or -1 - body, and their distance, which is 0 if they overlap. The body is -1 if none."""
    world, sweep = World(robots[0], solids, bounds, links, points, ignored), local(SWEEP)
    body, other, within, least = -1, 0, 0.01, math.inf
    while body < 0 and within < 1e3:
        within *= 4
        scan_at(world.robot, sweep, q, within, within)
        while next_contact(world, sweep):
            if sweep.body < world.robot.first_shell:
                gap = exact_gap(world, sweep, sweep, (0, 0), 0, 0.0, within)
                if gap < within:
                    body, other, least = sweep.body, sweep.owner, gap
                    within = max(gap, 0.0)
                    set_horizons(world.robot, sweep, within, within)
    inner, mesh = enclosing_mesh(world, sweep.begin)
    return (inner, mesh, 0.0) if mesh >= 0 else (body, other, least + ROUNDING if least > 0 else 0.0)


@kernel
def mark_own_points(
    robots: Robots, solids: Matrix, bounds: Table, links: Links, points: Matrix, own: Indices, q: Vector, margin: float
) -> None:
    """Set `own` for each of the points that is within `margin` of a link, or of what the hand holds."""
    world, robot, sweep = World(robots[0], solids, bounds, links, points, own), robots[0], local(SWEEP)
    scan_at(robot, sweep, q, margin, margin)
    for body in range(robot.first_shell):
        frame, centre = lane_frame(sweep.begin.frame, (robot.frame[body], 0, 0)), lane_vec(sweep.centre, (body, 0, 0))
        near, none = robot.bound[body, 3] + margin, (body, body)
        for point in range(len(points)):
            away = centre - read_vec(points, point)
            if away @ away < near * near and not own[point]:
                guess = away * (1 / math.sqrt(away @ away)) if away @ away > 1e-12 else vec(0.0, 0.0, 1.0)
                pair = Pair(none, frame, frame, point, -1, none, robot.pad[body] + 0.0)
                own[point] = body_gap(world, body, pair, guess, margin, margin, False) < margin
