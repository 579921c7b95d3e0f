"""From a path to a proved curve. Nothing is returned to the user that has not passed through here."""

from cnp_planner.kernels.braking import launch
from cnp_planner.kernels.compile import routine
from cnp_planner.kernels.lines import keeps_line
from cnp_planner.kernels.memory import local
from cnp_planner.kernels.proof import prove
from cnp_planner.kernels.records import POINTS, Record, World
from cnp_planner.kernels.timing import POLYGON, time_polygon
from cnp_planner.kernels.vectors import Array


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
    if not time_polygon(robot, polygon, task):
        return False
    task.step, task.reached = max(task.step, step), goal.which
    for end, points, length, backwards in ((start, head, task.retreat, False), (goal, tail, task.approach, True)):
        if points and not keeps_line(robot, task, end, length, backwards, 1.0):
            return False
    if first and task.moving:
        return launch(world, task, goal, tail > 0)
    return prove(world, task, goal, task.curve[:], task.points)
