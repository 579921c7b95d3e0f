"""Straight motions of the tool along its z axis, at the ends of a plan."""

import math

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.contacts import SWEEP
from cnp_planner.kernels.ik import SOLVER, aim_from, draw_back, ik_step
from cnp_planner.kernels.kinematics import tool_frame
from cnp_planner.kernels.lanes import WIDTH, bits, following, preceding, ramp, where
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.outcomes import FOUND, LINE_BLOCKED, LINE_UNREACHABLE, TILTED
from cnp_planner.kernels.proof import UNTIMED, prove
from cnp_planner.kernels.records import Record, World
from cnp_planner.kernels.spans import CUBICS, set_cubics, split
from cnp_planner.kernels.vectors import load_frame, unrotate

SPACINGS = 0.02, 0.004  # Metres between control points, to try. The line runs one more, for the join to bend in.
LEAD = 0.04  # Metres that the tool should move in a step of the path, where that meets the line.
ASTRAY, ASKEW = 9e-4, 0.01  # The most metres from the line, and radians from the end's orientation.
EXACTLY = 1 - 1e-9  # Keeps a whole number of spacings from rounding up.


@routine
def keeps_line(robot: Record, task: Record, end: Record, length: float, backwards: bool, share: float) -> bool:
    """Whether the task's curve keeps to an end's line, within a share of the tolerances, at sixteen places a span."""
    solver, spans, pieces, count = local(SOLVER), local(CUBICS), local(SWEEP), task.points - 3
    aim_from(robot, solver, end.outer[:])
    line, loaded = load_frame(solver.target, 0), -WIDTH - 1
    for index in range(count):
        span = count - 1 - index if backwards else index
        if not loaded <= span < loaded + WIDTH:
            loaded = min(span - WIDTH + 1 if backwards else span, count - WIDTH)
            set_cubics(robot, task.curve[:], loaded, count, spans)
        split(robot, spans, span - loaded, local(CUBICS), pieces)
        tool = tool_frame(robot, pieces.begin)
        offset, x, z = unrotate(line, tool.origin - line.origin), tool.x - line.x, tool.z - line.z
        stray = (offset.x * offset.x + offset.y * offset.y > (share * ASTRAY) ** 2) | (
            x @ x + z @ z > (share * ASKEW) ** 2
        )
        if bits((stray | (offset.z > ASTRAY)) & (offset.z > -length - ASTRAY)):
            return False
        if bits(offset.z < -length):
            return True
    return False


@inline
def follow_line(robot: Record, task: Record, end: Record, length: float, spacing: float) -> bool:
    """Set an end's line, and the task's curve to it. False if the tool cannot keep to it with points so far apart."""
    solver, arrived = local(SOLVER), 0
    spacing = max(length / min(math.ceil(length / spacing * EXACTLY), WIDTH - 2), spacing / 2)
    count = end.line_points = min(math.ceil(length / spacing * EXACTLY) + 1, WIDTH - 1)
    aim_from(robot, solver, end.outer[:])
    for point in range(count):  # Each lane sets out from the one before, so that all keep to the same branch.
        draw_back(solver, where(ramp() > point, spacing, 0))
        for _ in range(8):
            arrived = ik_step(robot, solver, end.outer, False)
            if arrived == (1 << WIDTH) - 1:
                break
    task.points = count + 5
    for joint in range(robot.joints):
        q = load(solver.chain.q, joint)
        bend = where((ramp() > 0) & (ramp() < count), preceding(q) - 2 * q + following(q), 0)
        store(end.line, joint, q - bend * (1 / 6))  # A B-spline passes that much inside its control points.
        end.q[joint] = min(max(end.line[joint, count], robot.lower[joint]), robot.upper[joint])
        end.lead[joint] = min(max((end.line[joint, count - 1] - end.q[joint]) * (LEAD / spacing), -0.15), 0.15)
        for point in range(task.points):
            task.curve[joint, point] = end.line[joint, min(max(point - 2, 0), count)]
    return arrived == (1 << WIDTH) - 1 and keeps_line(robot, task, end, length, False, 0.5)


@routine
def lay_line(world: World, task: Record, end: Record, length: float) -> int:
    """Give an end a line of this length back from `outer`, and move its `q` to the far end of that."""
    for spacing in SPACINGS:
        if follow_line(world.robot, task, end, length, spacing):
            task.fault_body = -1
            if prove(world, task, end, task.curve[:], task.points, UNTIMED) < math.inf:
                return FOUND
            return LINE_BLOCKED if task.fault_body >= 0 else TILTED
    return LINE_UNREACHABLE
