"""What a robot folder says beyond its URDF."""

from dataclasses import KW_ONLY, dataclass, field
from math import inf
from numbers import Real
from typing import Any, Literal

import numpy as np

from cnp_planner.world.checks import plain, refusal
from cnp_planner.world.pose import Pose
from cnp_planner.world.scene import Scene

FASTEST_TOOL = 20.0  # m/s. A larger limit was almost surely given in mm/s.


def tool_speed_limit(value: Any) -> float:
    """A robot's `max_tool_speed`, checked. Infinity stands for none."""
    speed = plain(value)
    if not isinstance(speed, Real) or isinstance(speed, bool) or not float(speed) > 0:
        raise refusal("max_tool_speed", value, "one positive number, in m/s")
    if FASTEST_TOOL < float(speed) < inf:
        hint = "If that is in mm/s, divide by 1000."
        raise refusal("max_tool_speed", value, f"in m/s, at most {FASTEST_TOOL:g}", hint)
    return float(speed)


@dataclass(frozen=True, eq=False)
class Limits:
    """The arm joints' hard limits, in radians or metres, seconds, and newton metres or newtons.

    A continuous joint's `lower` and `upper` are infinite, and so is an `effort` that is not known.
    """

    lower: np.ndarray
    upper: np.ndarray
    velocity: np.ndarray
    acceleration: np.ndarray
    jerk: np.ndarray
    effort: np.ndarray


@dataclass(frozen=True, eq=False)
class Ramps:
    """At distance d from `lower` or `upper`, speed towards it is at most max(0, sqrt(2 deceleration d) - offset)."""

    lower: np.ndarray
    upper: np.ndarray
    deceleration: np.ndarray
    offset: np.ndarray


@dataclass(frozen=True)
class Mimic:
    """`joint` is always at multiplier * `driver` + offset. Both are fingers, or the driver is a planned joint."""

    joint: str
    driver: str  # never a mimic itself
    multiplier: float
    offset: float

    def position(self, driver: Any) -> Any:
        """Where `joint` is, for a position of the driver or an array of them."""
        return self.multiplier * driver + self.offset


@dataclass(frozen=True, eq=False)
class Round:
    """The exact capsule or cylinder that one of a body's hulls encloses. A sphere is a capsule whose ends coincide."""

    hull: int
    kind: Literal["capsule", "cylinder"]
    ends: np.ndarray  # (2, 3): its axis, in the link's frame
    radius: float


@dataclass(frozen=True, eq=False)
class Body:
    """A link's collision model, in metres in the link's frame."""

    name: str
    hulls: tuple[np.ndarray, ...]  # (vertices, 3) each: convex pieces whose union encloses the link
    spheres: np.ndarray  # (spheres, 4): centres and radii, whose union encloses the solid hulls
    overshoot: float  # no point of a sphere is farther than this from the hulls
    excess: float = 0.0  # about how far the hulls stand out of the link's hollows, where that was measured
    filled: int = 0  # 1 if it counts as the convex hull of its hulls, except in `snug_pairs`
    rounds: tuple[Round, ...] = ()  # these count in place of their hulls


@dataclass(frozen=True, eq=False)
class Shell:
    """A capsule by which the robot's controller watches for self-collision, in metres in the link's frame."""

    link: str
    ends: np.ndarray  # (2, 3): the segment that the capsule surrounds
    radius: float


@dataclass(frozen=True)
class Mount:
    """A link that no joint moves is at this pose in the world, where gravity is along -z."""

    link: str
    pose: Pose


@dataclass(frozen=True, eq=False)
class Description:
    """The contents of `robot.json`."""

    name: str
    tool: str
    joint_names: tuple[str, ...]  # the planned joints: those between the root and a tool, each after its parent
    finger_names: tuple[str, ...]  # the joints that stand still during a plan: in a hand, and then the others
    fingers: tuple[float, ...]  # their default positions
    home: np.ndarray
    limits: Limits
    bodies: tuple[Body, ...]  # base to tip
    pairs: tuple[tuple[int, int], ...]  # indices i < j of the bodies that must be checked against each other
    shells: tuple[Shell, ...]  # the controller's capsules, base to tip
    shell_pairs: tuple[tuple[int, int], ...]  # indices i < j of the capsules that must be kept apart
    _: KW_ONLY
    other_tools: tuple[str, ...] = ()
    own_tools: tuple[str, ...] = ()  # those that its controller and its model know, one for each of `tools`
    mount: Mount | None = None  # without one, the world's frame is that of the URDF's root link
    base: str | None = None  # the link whose frame poses are in, in place of the world's
    linkage_names: tuple[str, ...] = ()  # the joints that lead to no tool, but mimic a planned one
    locked: dict[str, float] = field(default_factory=dict)  # joints that were made fixed, and at what positions
    snug_pairs: tuple[tuple[int, int, float], ...] = ()  # pairs whose spheres overlap when free, and by how much
    ramps: Ramps | None = None
    max_tool_speed: float = inf  # m/s
    torque_rate: np.ndarray | None = None  # how quickly each arm joint's effort may change, per second
    mimics: tuple[Mimic, ...] = ()
    fixtures: Scene = field(default_factory=Scene)  # what the URDF fixes to the base, such as a wall
    assumed: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by limit, the joints where it is a guess
    notes: tuple[str, ...] = ()  # what else the importer decided

    @property
    def tools(self) -> tuple[str, ...]:
        return self.tool, *self.other_tools

    @property
    def movable_names(self) -> tuple[str, ...]:
        """Every joint that is not fixed, in the order of the robot's pinocchio model."""
        return *self.joint_names, *self.finger_names, *self.linkage_names
