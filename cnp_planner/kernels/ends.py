"""Checking a start or goal configuration, and noting what it is close to."""

from cnp_planner.kernels.compile import routine
from cnp_planner.kernels.contacts import SWEEP, begin_scan, drop_sag, next_contact
from cnp_planner.kernels.convex import ROUNDING
from cnp_planner.kernels.memory import local, store
from cnp_planner.kernels.proof import exact_gap
from cnp_planner.kernels.records import NEIGHBOURS, Record, World

TOUCHING = 4 * ROUNDING  # From a smaller gap, no motion could be proved.
MARGIN = 0.004  # What refinement asks of the spheres beyond the clearance.


@routine
def inspect(world: World, task: Record, end: Record) -> bool:
    """Fill an end from its `q`. If something touches there, name it in the task and return False."""
    robot, sweep, ample = world.robot, local(SWEEP), task.clearance + TOUCHING
    for joint in range(robot.joints):
        store(sweep.begin.q, joint, end.q[joint])
        store(sweep.end.q, joint, end.q[joint])
    drop_sag(robot, sweep)
    begin_scan(robot, sweep, task.clearance + MARGIN)
    for body in range(robot.bodies):
        end.need[body] = task.clearance
        for axis in range(3):
            end.centre[body, axis] = sweep.centre[body, axis, 0]
    end.neighbours, end.shortfall = 0, 0.0
    while next_contact(world, sweep):
        if sweep.gap[0] < ample:
            gap = exact_gap(world, sweep, sweep, (0, 0), 0, TOUCHING, ample)
            if not gap >= TOUCHING:
                task.fault_body, task.fault_other = sweep.body, sweep.other
                for joint in range(robot.joints):
                    task.fault_q[joint] = end.q[joint]
                return False
            if gap < ample:
                end.need[sweep.body] = min(end.need[sweep.body], gap / 2)
                end.shortfall += ample - gap
        if end.neighbours < NEIGHBOURS:
            at = end.neighbours
            end.body[at], end.other[at], end.gap[at] = sweep.body, sweep.other, sweep.gap[0]
            end.neighbours += 1
    return True
