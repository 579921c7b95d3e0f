"""From a path to a proved curve. Nothing is returned to the user that has not passed through here."""

import math

from cnp_planner.kernels.braking import launch
from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.lanes import bits, where
from cnp_planner.kernels.lines import keeps_line
from cnp_planner.kernels.memory import load, local
from cnp_planner.kernels.proof import prove
from cnp_planner.kernels.records import POINTS, Record, World
from cnp_planner.kernels.timing import POLYGON, PROFILE, begin_timing, slow_span, subdivide, time_polygon
from cnp_planner.kernels.vectors import Array

RETIMINGS = 5
CAUTION = 1.04  # A span that lacks its headway is slowed by this much more, since the next timing has other spans.
SPARE = 1.001  # So that proving the curve again, with gaps that round otherwise, passes it too.
NEGLIGIBLE = 0.005  # Seconds that are not worth timing again for.


@inline
def time_with_headway(world: World, task: Record, goal: Record, polygon: Record, least_step: float) -> bool:
    """Time a polygon and prove the curve, slowing it where it lacks its headway. What is left slows all of it."""
    profile, quickest = local(PROFILE), math.inf
    begin_timing(world.robot, task, polygon, profile)
    for attempt in range(RETIMINGS + 1):
        if not time_polygon(world.robot, polygon, profile, task):
            return False
        task.step = max(task.step, least_step)
        spans = task.points - 3
        quickest = min(quickest, task.step * spans)
        slowdown = prove(world, task, goal, task.curve[:], task.points, task.step)
        if slowdown == math.inf:
            return False
        if (slowdown - 1) * task.step * spans < NEGLIGIBLE or attempt == RETIMINGS:
            task.step *= slowdown * (SPARE if slowdown > 1 else 1)
            break
        if attempt == 0:
            subdivide(world.robot, task, polygon, profile)
        for span in range(spans):
            factors = load(task.slowdown, span)
            if bits(factors > 1):
                slow_span(profile, span, where(factors > 1, factors * CAUTION, 1))
    task.least_headway = task.headway
    task.delay = task.step * (task.points - 3) - quickest
    return True


@routine
def settle(world: World, task: Record, goal: Record, a: Array, b: Array, first: bool, last: bool, step: float) -> bool:
    """Time and prove the task's path, which runs from exactly `a` to `b`, with at least this step.

    It is all or part of the way to a goal. The `first` part has the start's line or velocity, the `last` the goal's.
    """
    robot, start, polygon = world.robot, task.start, local(POLYGON)
    head, tail = start.line_points if first else 0, goal.line_points if last else 0
    polygon.count = head + POINTS + tail
    for joint in range(robot.joints):
        points = polygon.point[joint]
        for point in range(head):
            points[1 + point] = start.line[joint, point]
        for point in range(POINTS):
            points[1 + head + point] = task.path[joint, point]
        for point in range(tail):
            points[polygon.count - point] = goal.line[joint, point]
        points[1], points[polygon.count] = (
            start.outer[joint] if head else a[joint],
            goal.outer[joint] if tail else b[joint],
        )
    if not time_with_headway(world, task, goal, polygon, step):
        return False
    task.reached = goal.which
    for end, points, length, backwards in ((start, head, task.retreat, False), (goal, tail, task.approach, True)):
        if points and not keeps_line(robot, task, end, length, backwards, 1.0):
            return False
    return launch(world, task, goal, tail > 0) if first and task.moving else True
