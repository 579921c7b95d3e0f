"""What a task asks of the tools along the way: that they stay upright, and keep to a straight line at an end."""

import math

from cnp_planner.kernels.kinematics.forward import tool_frame
from cnp_planner.kernels.kinematics.splines import Spans, set_sixteenths, set_spans
from cnp_planner.kernels.kinematics.sweeps import Sweep, sweep_spans
from cnp_planner.kernels.robot import Robot
from cnp_planner.kernels.simd.compile import inline, routine
from cnp_planner.kernels.simd.lanes import WIDTH, bits, first_bit
from cnp_planner.kernels.simd.memory import load, local
from cnp_planner.kernels.simd.vectors import Frame, compose, read_frame, unrotate
from cnp_planner.kernels.task import Task
from cnp_planner.kernels.values import Curve, End

ASTRAY, ASKEW = 9e-4, 0.01  # The most metres from a line, and radians from the orientation at its end.


@inline
def tool_at(robot: Robot, end: End, tool: int) -> Frame:
    return compose(read_frame(end.frame, robot.tool[tool].frame), read_frame(robot.tool[tool].pose, 0))


@routine
def tilted(robot: Robot, task: Task, start: End, sweep: Sweep) -> int:
    """A bit for each lane where a tool may tilt too far. Its axis's distance from upright is convex, like a gap."""
    lanes = 0
    for tool in range(robot.tools):
        upright = tool_at(robot, start, tool).z
        a, b = tool_frame(robot, sweep.begin, tool).z - upright, tool_frame(robot, sweep.end, tool).z - upright
        most = math.sqrt(max(a @ a, b @ b)) + load(sweep.turn_sag, robot.tool[tool].frame)
        lanes |= bits(most > task.tilt - 1e-5)
    return lanes


@inline
def upright_spans(robot: Robot, task: Task, start: End, spans: Spans, sweep: Sweep) -> int:
    """How many spans, from the first lane on, are proved upright."""
    sixteenths, pieces = local(Spans), local(Sweep)
    doubts = tilted(robot, task, start, sweep)
    while doubts:
        set_sixteenths(robot, spans, first_bit(doubts), sixteenths)
        sweep_spans(robot, sixteenths, pieces)
        if tilted(robot, task, start, pieces):
            return first_bit(doubts)
        doubts &= doubts - 1
    return WIDTH


@inline
def tool_keeps_line(
    robot: Robot, tool: int, line: Frame, length: float, curve: Curve, at_goal: bool, share: float
) -> bool:
    """At sixteen places in each span, going away from the end until the tool is `length` behind it."""
    spans, sixteenths, pieces = local(Spans), local(Spans), local(Sweep)
    count, loaded = curve.points - 3, -WIDTH - 1
    for index in range(count):
        span = count - 1 - index if at_goal else index
        if not loaded <= span < loaded + WIDTH:
            loaded = span - WIDTH + 1 if at_goal else span
            set_spans(robot, curve.point[:], loaded, count, spans)
        set_sixteenths(robot, spans, span - loaded, sixteenths)
        sweep_spans(robot, sixteenths, pieces)
        pose = tool_frame(robot, pieces.begin, tool)
        offset, x, z = unrotate(line, pose.origin - line.origin), pose.x - line.x, pose.z - line.z
        astray = offset.x * offset.x + offset.y * offset.y > (share * ASTRAY) ** 2
        askew = x @ x + z @ z > (share * ASKEW) ** 2
        beyond, alongside = offset.z > ASTRAY, offset.z > -length - ASTRAY
        if bits((astray | askew | beyond) & alongside):
            return False
        if bits(offset.z < -length):
            return True
    return False


@routine
def keeps_line(robot: Robot, task: Task, end: End, length: float, curve: Curve, at_goal: bool, share: float) -> bool:
    """Whether a curve's first or last part takes each guided tool along its z axis, to a share of the tolerances."""
    for tool in range(robot.tools):
        is_guided = task.guided >> tool & 1
        if is_guided and not tool_keeps_line(robot, tool, tool_at(robot, end, tool), length, curve, at_goal, share):
            return False
    return True
