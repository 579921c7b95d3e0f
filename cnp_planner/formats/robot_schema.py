"""The schema of `robot.json`, as docs/robots.md defines it. `robot_file` checks its entries against each other."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType, field

from cnp_planner.formats.schema import Entry, Finite, NotNegative, Positive
from cnp_planner.formats.shape_entries import PoseEntry, SceneEntry
from cnp_planner.world.checks import MAX_LENGTH

MAX_JOINTS = 32  # That move in a plan: the planned ones and the linkages.
MAX_TOOLS = 4
MAX_BODIES = 64  # With a held one for each tool.
MAX_CAPSULES = 64
MAX_HULLS = 1024
MAX_SPHERES = 1024
MAX_BODY_SPHERES = 512
MAX_BODY_VERTICES = 16384

Name = Annotated[str, Meta(min_length=1, description="a name")]
Names = tuple[Name, ...]
Index = Annotated[int, Meta(ge=0, description="an index, from 0")]
Pairs = tuple[Annotated[tuple[Index, Index], Meta(description="two indices")], ...]
Metres = Annotated[float, Meta(ge=-MAX_LENGTH, le=MAX_LENGTH, description=f"in metres, within {MAX_LENGTH:g}")]
Radius = Annotated[float, Meta(gt=0, le=MAX_LENGTH, description=f"in metres, above 0 and at most {MAX_LENGTH:g}")]
Point = Annotated[tuple[Metres, Metres, Metres], Meta(description="x, y and z")]
Segment = Annotated[tuple[Point, Point], Meta(description="two points")]
Hull = Annotated[list[Point], Meta(min_length=1)]
Ball = Annotated[tuple[Metres, Metres, Metres, Radius], Meta(description="x, y, z and a radius")]


class LimitsEntry(Entry):
    """A null is no limit."""

    lower: list[Finite | None]
    upper: list[Finite | None]
    velocity: list[Positive]
    acceleration: list[Positive]
    jerk: list[Positive]
    effort: list[Positive | None]


class RampsEntry(Entry):
    lower: list[Finite]
    upper: list[Finite]
    deceleration: list[Positive]
    offset: list[NotNegative]


class MimicEntry(Entry):
    joint: Name
    driver: Name
    multiplier: Finite
    offset: Finite


class RoundEntry(Entry):
    hull: Index
    kind: Literal["capsule", "cylinder"]
    ends: Segment
    radius: Radius


class BodyEntry(Entry):
    name: Name
    hulls: Annotated[list[Hull], Meta(min_length=1)]
    spheres: Annotated[list[Ball], Meta(min_length=1, max_length=MAX_BODY_SPHERES)]
    overshoot: Finite
    excess: Finite = 0.0
    filled: Literal[0, 1] = 0
    rounds: tuple[RoundEntry, ...] = ()


class CapsuleEntry(Entry):
    link: Name
    ends: Segment
    radius: Radius


class AssumedEntry(Entry):
    lower: Names = ()
    upper: Names = ()
    velocity: Names = ()
    acceleration: Names = ()
    jerk: Names = ()
    effort: Names = ()


class MountEntry(Entry):
    link: Name
    pose: PoseEntry


class RobotFile(Entry):
    format: float
    name: Name
    tool: Name
    joint_names: Annotated[Names, Meta(min_length=1)]
    finger_names: Names
    fingers: list[Finite]
    home: list[Finite]
    limits: LimitsEntry
    bodies: Annotated[list[BodyEntry], Meta(min_length=1)]
    pairs: Pairs
    shells: Annotated[tuple[CapsuleEntry, ...], Meta(max_length=MAX_CAPSULES)] = ()
    shell_pairs: Pairs = ()
    snug_pairs: tuple[Annotated[tuple[Index, Index, Finite], Meta(description="two indices and a gap")], ...] = ()
    ramps: RampsEntry | UnsetType = UNSET
    mimics: tuple[MimicEntry, ...] = ()
    fixtures: SceneEntry = field(default_factory=lambda: SceneEntry(obstacles=[]))
    assumed: AssumedEntry = field(default_factory=AssumedEntry)
    notes: Names = ()
    # Since format 2:
    max_tool_speed: float = float("inf")
    torque_rate: list[Positive | None] | UnsetType = UNSET
    other_tools: Names = ()
    own_tools: Names = ()
    mount: MountEntry | UnsetType = UNSET
    base: Name | UnsetType = UNSET
    linkage_names: Names = ()
    locked: dict[Name, Finite] = field(default_factory=dict)
