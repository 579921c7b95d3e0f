"""From a path to a certified motion. Nothing is returned to the user that has not passed through here."""

import math

from cnp_planner.kernels.certify.braking import start_moving
from cnp_planner.kernels.certify.proof import NOT_PROVED, prove
from cnp_planner.kernels.certify.tools import keeps_line
from cnp_planner.kernels.robot import Robot
from cnp_planner.kernels.scene import World
from cnp_planner.kernels.simd.compile import inline, routine
from cnp_planner.kernels.simd.lanes import bits, where
from cnp_planner.kernels.simd.memory import load, local
from cnp_planner.kernels.timing.profile import COARSE, FINE, set_limits
from cnp_planner.kernels.timing.sampling import Timing, slow_span, time_path
from cnp_planner.kernels.values import Curve, Motion, Move, Path

RETIMINGS = 5
CAUTION = 1.04  # A span that lacks its headway is slowed by this much more, since the next timing has other spans.
SPARE = 1.001  # So that proving the curve again, with gaps that round otherwise, passes it too.
NEGLIGIBLE = 0.005  # Seconds that are not worth timing again for.


@inline
def duration(curve: Curve) -> float:
    return curve.step * (curve.points - 3)


@inline
def slow_for_headway(motion: Motion, timing: Timing) -> None:
    for span in range(motion.curve.points - 3):
        factors = load(motion.certificate.slowdown, span)
        if bits(factors > 1):
            slow_span(timing, span, where(factors > 1, factors * CAUTION, 1))


@inline
def time_with_headway(world: World, move: Move, path: Path, least_step: float, motion: Motion) -> bool:
    """Time a path and prove the curve, slowing it where it lacks its headway. What is left slows all of it."""
    robot, task, curve = world.robot, move.task, motion.curve
    timing, quickest = local(Timing), math.inf
    set_limits(robot, task, path, COARSE, timing.profile)
    for attempt in range(RETIMINGS + 1):
        if not time_path(robot, task, path, timing, curve):
            return False
        curve.step = max(curve.step, least_step)
        quickest = min(quickest, duration(curve))
        slowdown = prove(world, move, curve.point[:], curve.points, curve.step, motion.certificate)
        if slowdown == NOT_PROVED:
            return False
        if slowdown == 1:
            break
        if (slowdown - 1) * duration(curve) < NEGLIGIBLE or attempt == RETIMINGS:
            curve.step *= slowdown * SPARE
            break
        if attempt == 0:
            set_limits(robot, task, path, FINE, timing.profile)
        slow_for_headway(motion, timing)
    motion.certificate.headway = task.headway
    motion.delay = duration(curve) - quickest
    return True


@inline
def keeps_lines(robot: Robot, move: Move, path: Path, curve: Curve) -> bool:
    task = move.task
    if path.is_from_start and task.retreat and not keeps_line(robot, task, move.start, task.retreat, curve, False, 1.0):
        return False
    return not (path.is_to_goal and task.approach) or keeps_line(
        robot, task, move.goal, task.approach, curve, True, 1.0
    )


@routine
def time_and_certify(world: World, move: Move, path: Path, least_step: float, motion: Motion) -> bool:
    """Set a motion along a path, with at least this step. False if none is proved."""
    if not time_with_headway(world, move, path, least_step, motion):
        return False
    if not keeps_lines(world.robot, move, path, motion.curve):
        return False
    if path.is_from_start and move.task.is_moving:
        return start_moving(world, move, path.is_to_goal and move.task.approach > 0, motion)
    return True
