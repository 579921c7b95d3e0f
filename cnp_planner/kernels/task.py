"""What a plan is asked for. No stage changes it."""

from typing import Annotated, NamedTuple, TypeAlias

from cnp_planner.kernels.robot import JOINTS, TOOLS
from cnp_planner.kernels.simd.arguments import Vector
from cnp_planner.kernels.simd.clock import now
from cnp_planner.kernels.simd.compile import array_of, inline
from cnp_planner.kernels.simd.records import Array, Record, array, doubles

ANYWHERE, POSITION, POSE = range(3)  # What a goal asks of a tool.
MOST_GOALS = 4096


class Goal(Record):
    """A configuration, or else a target for each tool."""

    is_configuration: bool
    q: Array = doubles(JOINTS)
    kind: Array = array(int, TOOLS)
    target: Array = doubles(TOOLS, 12)  # A frame, of which a POSITION has only the origin.


Goals: TypeAlias = Annotated[list[Goal], array_of(Goal.dtype)]


class TaskArguments(NamedTuple):
    """A `Task` as Python passes it."""

    clearance: float
    self_clearance: float
    headway: float
    tool_speed: float
    floor: int
    retreat: float
    approach: float
    guided: int
    max_tilt: float  # In radians.
    velocity: Vector  # Empty at rest.
    seconds: float  # Until the deadline.


class Task(Record):
    deadline: float  # On the kernels' clock. After it nothing more is proved.
    clearance: float  # Metres to keep from obstacles,
    self_clearance: float  # and between links.
    headway: float  # Seconds. A point that moves at v keeps headway * v from obstacles.
    tool_speed: float  # The limit, in m/s.
    floor: int  # The obstacle that stands for the base's plane, or -1.
    retreat: float  # Metres that a tool moves straight along its z axis: back from the start,
    approach: float  # and on to the goal.
    guided: int  # A bit for each tool that does so.
    tilt: float  # How far each tool's unit z axis may get from where it starts, in a straight line.
    is_moving: bool  # At the start,
    velocity: Array = doubles(JOINTS)  # with these joint velocities.


@inline
def is_late(task: Task) -> bool:
    return now() > task.deadline
