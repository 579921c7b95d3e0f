"""Checking a start or goal configuration, and noting what it is close to."""

import math

from cnp_planner.kernels.allowance import TOUCHING, least_end_gap
from cnp_planner.kernels.branches import note_branch
from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.contacts import SWEEP, clearance_of, find_pair, next_contact, scan_at
from cnp_planner.kernels.dynamics import TORQUES, holding_torques
from cnp_planner.kernels.exact import exact_gap
from cnp_planner.kernels.interiors import enclosing_mesh
from cnp_planner.kernels.kinematics import tool_frame
from cnp_planner.kernels.lanes import pick
from cnp_planner.kernels.lines import lay_line
from cnp_planner.kernels.memory import local
from cnp_planner.kernels.mimics import couple
from cnp_planner.kernels.outcomes import BLOCKED, FOUND, TILTED, TOO_HEAVY
from cnp_planner.kernels.records import NEIGHBOURS, Record, World
from cnp_planner.kernels.vectors import lane_frame, read_vec, write_frame

MARGIN = 0.004  # What refinement asks of the spheres beyond the clearance.
GUIDE_SPEED = 0.5  # m/s. What lacks the headway for this at an end is not asked for it there.
TILT_ROOM = 3e-4


@inline
def clear(robot: Record, sweep: Record, near: Record) -> None:
    near.count = 0
    for body in range(robot.bodies):
        for axis in range(3):
            near.centre[body, axis] = sweep.centre[body, axis, 0]


@routine
def note(near: Record, sweep: Record, gap: float) -> None:
    """Keep the least gap of each pair. A pair for which there is no room gets no allowance, which is the safe side."""
    at = find_pair(near, sweep)
    if at >= 0:
        near.gap[at] = min(near.gap[at], gap)
    elif near.count < NEIGHBOURS:
        near.body[near.count], near.other[near.count], near.gap[near.count] = sweep.body, sweep.owner, gap
        near.count += 1


@inline
def scan_end(robot: Record, task: Record, end: Record, sweep: Record) -> None:
    """Begin a scan at an end's `q`, and empty its `guide`."""
    scan_at(robot, sweep, end.q[:], task.clearance + MARGIN + GUIDE_SPEED * task.headway, task.self_clearance + MARGIN)
    clear(robot, sweep, end.guide)


@routine
def survey(world: World, task: Record, end: Record, sweep: Record) -> None:
    """Fill an end's `guide`, at its `q`."""
    scan_end(world.robot, task, end, sweep)
    while next_contact(world, sweep):
        note(end.guide, sweep, sweep.gap[0] + 0.0)


@inline
def fault(robot: Record, task: Record, end: Record, body: int, other: int, outcome: int) -> int:
    task.fault_body, task.fault_other = body, other
    for joint in range(robot.joints):
        task.fault_q[joint] = end.outer[joint]
    return outcome


@inline
def touches(world: World, task: Record, end: Record, sweep: Record, is_start: bool) -> bool:
    """Fill an end's `tight`, `guide` and `shortfall` from a scan of it, up to any contact that rules it out."""
    robot = world.robot
    while next_contact(world, sweep):
        note(end.guide, sweep, sweep.gap[0] + 0.0)
        ample = clearance_of(robot, task, sweep) + TOUCHING
        if sweep.gap[0] >= ample:
            continue
        least = least_end_gap(robot, sweep, is_start)
        gap = exact_gap(world, sweep, sweep, (0, 0), 0, least, ample)
        if not gap >= least:
            return True
        if gap < ample:
            end.tight = True
            if robot.frame[sweep.body] < robot.joints or sweep.other < 0:
                end.shortfall += ample - gap
    return False


@routine
def inspect(world: World, task: Record, end: Record, is_start: bool) -> int:
    """Fill an end from its `outer`, and return the outcome. The task gets the pair, or the joint, that is at fault."""
    robot, sweep, torques = world.robot, local(SWEEP), local(TORQUES)
    end.line_points, end.shortfall, end.tight = 0, 0.0, False
    couple(robot, end.outer)
    for joint in range(robot.joints):
        end.q[joint], end.lead[joint] = end.outer[joint], 0.0
    scan_end(robot, task, end, sweep)
    for frame in range(robot.joints + 1):
        write_frame(end.frame[frame], lane_frame(sweep.begin.frame, (frame, 0, 0)))
    axis = tool_frame(robot, sweep.begin).z
    if is_start:
        task.upright[0], task.upright[1], task.upright[2] = pick(axis.x, 0), pick(axis.y, 0), pick(axis.z, 0)
        note_branch(robot, sweep.begin, task)
    offset = axis - read_vec(task.upright, 0)
    if math.sqrt(pick(offset @ offset, 0)) > task.tilt - TILT_ROOM:
        return TILTED
    if touches(world, task, end, sweep, is_start):
        return fault(robot, task, end, sweep.body, sweep.owner, BLOCKED)
    body, mesh = enclosing_mesh(world, sweep.begin)
    if mesh >= 0:
        return fault(robot, task, end, body, mesh, BLOCKED)
    holding_torques(robot, sweep.begin, torques)
    for joint in range(robot.joints):
        if not abs(torques.holding[joint, 0]) < 0.99 * robot.effort[joint]:
            return fault(robot, task, end, joint, joint, TOO_HEAVY)
    length = task.retreat if is_start else task.approach
    if length == 0:
        return FOUND
    outcome = lay_line(world, task, end, length)
    if outcome == FOUND:
        survey(world, task, end, sweep)
    return outcome
