"""Straight motions of the tool along its z axis, at the ends of a plan."""

import math

from cnp_planner.kernels.compile import routine
from cnp_planner.kernels.contacts import SWEEP
from cnp_planner.kernels.ik import SOLVER, aim_from, draw_back, ik_step
from cnp_planner.kernels.kinematics import tool_frame
from cnp_planner.kernels.lanes import WIDTH, bits, following, preceding, ramp, where
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.outcomes import FOUND, LINE_BLOCKED, LINE_UNREACHABLE, TILTED
from cnp_planner.kernels.proof import CUBICS, prove, set_cubics, split
from cnp_planner.kernels.records import JOINTS, Record, World, record
from cnp_planner.kernels.vectors import load_frame, unrotate

SPACING, LEAST_SPACING = 0.02, 0.01  # Metres between control points. The line runs one more, for the join to bend in.
LEAD = 0.04  # Metres that the tool should move in a step of the path, where that meets the line.
ASTRAY, ASKEW = 9e-4, 0.01  # The most metres from the line, and radians from the end's orientation.
EXACTLY = 1 - 1e-9  # Keeps a whole number of spacings from rounding up.

_CURVE = record(point=("f8", JOINTS, WIDTH + 4))


@routine
def lay_line(world: World, task: Record, end: Record, length: float) -> int:
    """Give an end a line of this length back from `outer`, and move its `q` to the far end of that."""
    robot, solver, curve = world.robot, local(SOLVER), local(_CURVE)
    spacing = max(length / min(math.ceil(length / SPACING * EXACTLY), WIDTH - 2), LEAST_SPACING)
    count = end.line_points = min(math.ceil(length / spacing * EXACTLY) + 1, WIDTH - 1)
    aim_from(robot, solver, end.outer[:])
    arrived = 0
    for iteration in range(16):
        if iteration < 4:  # By degrees, so that every lane keeps to the same branch.
            draw_back(solver, min(ramp(), count) * (spacing / 4))
        arrived = ik_step(robot, solver, end.outer, False)
        if iteration >= 4 and arrived == (1 << WIDTH) - 1:
            break
    if arrived != (1 << WIDTH) - 1:
        return LINE_UNREACHABLE
    for joint in range(robot.joints):
        q = load(solver.chain.q, joint)
        bend = where((ramp() > 0) & (ramp() < count), preceding(q) - 2 * q + following(q), 0)
        store(end.line, joint, q - bend * (1 / 6))  # A B-spline passes that much inside its control points.
        end.q[joint] = min(max(end.line[joint, count], robot.lower[joint]), robot.upper[joint])
        end.lead[joint] = (end.line[joint, count - 1] - end.q[joint]) * (LEAD / spacing)
        for point in range(count + 5):
            curve.point[joint, point] = end.line[joint, min(max(point - 2, 0), count)]
    task.fault_body = -1
    if prove(world, task, end, curve.point[:], count + 5):
        return FOUND
    return LINE_BLOCKED if task.fault_body >= 0 else TILTED


@routine
def keeps_line(robot: Record, task: Record, end: Record, length: float, backwards: bool) -> bool:
    """Whether the task's curve keeps to an end's line for this length, at sixteen places in each span."""
    solver, spans, pieces, count = local(SOLVER), local(CUBICS), local(SWEEP), task.points - 3
    aim_from(robot, solver, end.outer[:])
    line, loaded = load_frame(solver.target, 0), -WIDTH - 1
    for index in range(count):
        span = count - 1 - index if backwards else index
        if not loaded <= span < loaded + WIDTH:
            loaded = min(span - WIDTH + 1 if backwards else span, count - WIDTH)
            set_cubics(robot, task.curve[:], loaded, spans)
        split(robot, spans, span - loaded, pieces)
        tool = tool_frame(robot, pieces.begin)
        offset, x, z = unrotate(line, tool.origin - line.origin), tool.x - line.x, tool.z - line.z
        stray = (offset.x * offset.x + offset.y * offset.y > ASTRAY * ASTRAY) | (x @ x + z @ z > ASKEW * ASKEW)
        if bits((stray | (offset.z > ASTRAY)) & (offset.z > -length - ASTRAY)):
            return False
        if bits(offset.z < -length):
            return True
    return False
