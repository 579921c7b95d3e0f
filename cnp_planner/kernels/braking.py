"""Starting from a moving arm.

First a way to brake is found, and the path is planned from rest where that ends. The two motions are then added
together, the second beginning as early as the limits and the proof allow.
"""

import math

from cnp_planner.kernels.chance import uniform
from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.limits import DEMAND, shortest_step
from cnp_planner.kernels.lines import keeps_line
from cnp_planner.kernels.memory import local
from cnp_planner.kernels.proof import prove
from cnp_planner.kernels.records import CURVE_POINTS, JOINTS, Record, World, record
from cnp_planner.kernels.timing import usable_acceleration

BRAKING_SHARE = 0.93  # Of the acceleration limits.
STEP_ROOM = 1.03  # The timing may lengthen the step a little.
ATTEMPTS = 200  # At a way to brake. The first is straight and as short as may be.

_CURVE = record(point=("f8", JOINTS, CURVE_POINTS))


@inline
def braking_way(robot: Record, task: Record) -> float:
    """How far the arm goes as it coasts for a step and brakes, in seconds of its first velocity."""
    return STEP_ROOM * robot.step + task.braking / 2


@inline
def add_braking(robot: Record, task: Record, rest: Record, points: int, delay: int) -> bool:
    """Set the task's curve to the braking plus a delayed motion from rest. False if that passes a joint limit."""
    start, step, within = task.start, task.step, True
    braking = max(2 * (braking_way(robot, task) - step), 1e-3)  # A longer step coasts farther, so it brakes harder.
    task.points = max(points + delay, math.ceil(braking / step) + 5)
    for joint in range(robot.joints):
        velocity, first = task.velocity[joint], start.outer[joint]
        lower, upper = min(robot.lower[joint], first), max(robot.upper[joint], first)
        for point in range(task.points):
            u = min(max((point - 2) * step / braking, 0.0), 1.0)
            left = velocity * braking / 2 * (1 - u) ** 2 + task.swerve[joint] * (1 - u * u * (3 - 2 * u))
            q = rest.point[joint, min(max(point - delay, 0), points - 1)] - left
            q = first + velocity * (point - 1) * step if point < 3 else q
            task.curve[joint, point], within = q, within and (point == 0 or lower <= q <= upper)
    return within


@routine
def launch(world: World, task: Record, goal: Record, has_line: bool) -> bool:
    """Turn the task's curve, which starts at rest from the stop, into a proved one from the moving start."""
    robot, rest, demand, points = world.robot, local(_CURVE), local(DEMAND), task.points
    task.step = max(task.step * 1.002, robot.step)
    stopped = math.ceil(task.braking / task.step) + 2
    if points + stopped + 5 > CURVE_POINTS:
        return False
    for joint in range(robot.joints):
        for point in range(points):
            rest.point[joint, point] = task.curve[joint, point]
    for delay in range(stopped + 1 if points > 3 else 1):
        fits = add_braking(robot, task, rest, points, delay) and shortest_step(robot, task, demand) <= task.step
        fits = fits and (not has_line or keeps_line(robot, task, goal, task.approach, True))
        if fits and prove(world, task, goal, task.curve[:], task.points):
            return True
    return False


@inline
def find_stop(world: World, task: Record) -> bool:
    """Find a proved way to brake, and move the start's `q` to where it ends."""
    robot, start, least = world.robot, task.start, 2 * world.robot.step
    for joint in range(robot.joints):
        least = max(least, abs(task.velocity[joint]) / (BRAKING_SHARE * usable_acceleration(robot, joint)))
    for attempt in range(ATTEMPTS):
        boldness = min(attempt / 20, 1.0)
        task.braking = least * (1 + boldness * uniform(task) ** 2 * (1 + attempt / 50))
        for joint in range(robot.joints):
            spare = BRAKING_SHARE * usable_acceleration(robot, joint) - abs(task.velocity[joint]) / task.braking
            task.swerve[joint] = boldness * spare * task.braking**2 / 6 * min(max(3 * uniform(task) - 1.5, -1), 1)
            start.q[joint] = start.outer[joint] + task.velocity[joint] * braking_way(robot, task) + task.swerve[joint]
            for point in range(3):
                task.curve[joint, point] = start.q[joint]
        task.points, task.step = 3, STEP_ROOM * robot.step
        if launch(world, task, start, False):
            return True
    return False
