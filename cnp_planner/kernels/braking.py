"""Starting from a moving arm.

First a way to brake is found, and the path is planned from rest where that ends. The two motions are then added
together, the second beginning as early as the limits and the proof allow.
"""

import math

from cnp_planner.kernels.chance import uniform
from cnp_planner.kernels.clock import is_late
from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.lanes import highest
from cnp_planner.kernels.limits import DEMAND, shortest_step
from cnp_planner.kernels.lines import keeps_line
from cnp_planner.kernels.memory import load, local
from cnp_planner.kernels.mimics import couple
from cnp_planner.kernels.proof import prove
from cnp_planner.kernels.records import CURVE_POINTS, JOINTS, Record, World, record
from cnp_planner.kernels.timing import usable_acceleration

BRAKING_SHARE = 0.98  # Of the acceleration limits.
STEP_ROOM = 1.03  # The timing may lengthen the step a little.
ATTEMPTS = 200  # At a way to brake. The first is straight, and in the second each joint stops as soon as it can.
HEADWAY_ATTEMPTS = 24  # Of those, before the arm is taken to be too fast already for its headway.

_CURVE = record(point=("f8", JOINTS, CURVE_POINTS))


@inline
def braking_way(robot: Record, braking: float) -> float:
    """How far a joint goes from the start, in seconds of its first velocity, if that falls to 0 in `braking` seconds.

    Its control points keep that velocity for one step, and then lose the same share of it at each.
    """
    step = STEP_ROOM * robot.step
    return step + (braking - step / 2) ** 2 / (2 * braking)


@inline
def longest_braking(robot: Record, task: Record) -> float:
    longest = 0.0
    for joint in range(robot.joints):
        longest = max(longest, task.braking[joint])
    return longest


@inline
def add_braking(robot: Record, task: Record, rest: Record, points: int, delay: int) -> bool:
    """Set the task's curve to the braking plus a delayed motion from rest. False if that passes a joint limit."""
    start, step, longest, within = task.start, task.step, longest_braking(robot, task), True
    task.points = max(points + delay, math.ceil(longest / step) + 7)
    for joint in range(robot.joints):
        velocity, first = task.velocity[joint], start.outer[joint]
        lower, upper = min(robot.lower[joint], first), max(robot.upper[joint], first)
        way = braking_way(robot, task.braking[joint]) - step  # The stop is fixed, so another step brakes otherwise.
        seconds = way + math.sqrt(max(way * (way + step), 1e-12))
        for point in range(task.points):
            time = (point - 2) * step
            u, w = min(max(time / max(seconds, 1e-6), 0.0), 1.0), min(max(time / longest, 0.0), 1.0)
            left = velocity * way * (1 - u) ** 2 + task.swerve[joint] * (1 - w * w * (3 - 2 * w))
            q = rest.point[joint, min(max(point - delay, 0), points - 1)] - left
            q = first + velocity * (point - 1) * step if point < 3 else q
            task.curve[joint, point], within = q, within and (point == 0 or lower <= q <= upper)
    return within


@inline
def has_headway(task: Record, braking_spans: int) -> bool:
    """Whether the curve that was just proved has its headway, or lacks no more than the braking alone must."""
    for span in range(task.points - 3):
        if highest(load(task.slowdown, span)) > (task.braking_slowdown if span < braking_spans else 1):
            return False
    return True


@routine
def launch(world: World, task: Record, goal: Record, has_line: bool) -> bool:
    """Turn the task's curve, which starts at rest from the stop, into a proved one from the moving start."""
    robot, rest, demand, points = world.robot, local(_CURVE), local(DEMAND), task.points
    task.step = max(task.step * 1.002, robot.step)
    stopped = math.ceil(longest_braking(robot, task) / task.step) + 2
    if points + stopped + 7 > CURVE_POINTS:
        return False
    for joint in range(robot.joints):
        for point in range(points):
            rest.point[joint, point] = task.curve[joint, point]
    for delay in range(stopped + 1 if points > 3 else 1):
        fits = add_braking(robot, task, rest, points, delay) and shortest_step(robot, task, demand) <= task.step
        fits = fits and (not has_line or keeps_line(robot, task, goal, task.approach, True, 1.0))
        fits = fits and prove(world, task, goal, task.curve[:], task.points, task.step) < math.inf
        if fits and has_headway(task, stopped + 2):
            return True
    return False


@routine
def try_braking(world: World, task: Record, attempts: int) -> bool:
    robot, start = world.robot, task.start
    for attempt in range(attempts):
        for joint in range(robot.joints):
            hardest = BRAKING_SHARE * usable_acceleration(robot, joint)
            task.braking[joint] = max(abs(task.velocity[joint]) / hardest, 2 * robot.step)
        boldness = min(max(attempt - 1, 0) / 20, 1.0)
        longest = longest_braking(robot, task) * (1 + boldness * uniform(task) ** 2 * (1 + attempt / 50))
        for joint in range(robot.joints):
            velocity = task.velocity[joint]
            room = (robot.upper[joint] if velocity > 0 else robot.lower[joint]) - start.outer[joint]
            if attempt == 0 or (
                attempt > 1 and uniform(task) < 0.7 and abs(velocity) * braking_way(robot, longest) < abs(room)
            ):
                task.braking[joint] = longest
        longest = longest_braking(robot, task)
        for joint in range(robot.joints):
            spare = BRAKING_SHARE * usable_acceleration(robot, joint) - abs(task.velocity[joint]) / task.braking[joint]
            q = start.outer[joint] + task.velocity[joint] * braking_way(robot, task.braking[joint])
            swerve = boldness * spare * longest**2 / 6 * min(max(3 * uniform(task) - 1.5, -1), 1)
            task.swerve[joint] = swerve if robot.lower[joint] < q + swerve < robot.upper[joint] else 0.0
            start.q[joint] = q + task.swerve[joint]
            for point in range(3):
                task.curve[joint, point] = start.q[joint]
        couple(robot, start.q)
        task.points, task.step = 3, STEP_ROOM * robot.step
        if launch(world, task, start, False):
            return True
        if is_late(task):
            break
    return False


@inline
def find_stop(world: World, task: Record) -> bool:
    """Find a proved way to brake, and move the start's `q` to where it ends.

    An obstacle may have come nearer than the headway. Braking is then still better than no plan.
    """
    task.braking_slowdown = 1.0
    if try_braking(world, task, HEADWAY_ATTEMPTS):
        return True
    task.braking_slowdown = math.inf
    if not try_braking(world, task, ATTEMPTS):
        return False
    worst = 1.0
    for span in range(task.points - 3):
        worst = max(worst, highest(load(task.slowdown, span)))
    task.braking_slowdown = worst * STEP_ROOM**2
    return True
