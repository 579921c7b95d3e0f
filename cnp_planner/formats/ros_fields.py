"""The schemas of ROS's common messages, over the strings that `parse_yaml` gives."""

from typing import Annotated, Any, TypeVar

from msgspec import Meta, field
from msgspec.structs import astuple

from cnp_planner.formats.schema import Entry, convert
from cnp_planner.formats.yaml_file import parse_yaml
from cnp_planner.world.checks import number, refusal
from cnp_planner.world.pose import Pose

T = TypeVar("T")

_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


class Real(float):
    """A finite number as Python spells it. msgspec's own conversion would refuse .5 and +1."""


class Flag(int):
    """True or false, in any of YAML's spellings."""


ZERO = Real()


def parse_message(text: str, schema: type[T], name: str) -> T:
    return convert(parse_yaml(text), schema, name, hook=_scalar)


def _scalar(kind: type, text: Any) -> Real | Flag:
    try:
        return Real(number(float(text), "it")) if kind is Real else Flag(_FLAGS[str(text).lower()])
    except (KeyError, TypeError, ValueError):
        raise ValueError("Expected a finite number" if kind is Real else "Expected true or false") from None


class Header(Entry):
    seq: Any = None
    stamp: Any = None
    frame_id: str = ""

    @property
    def frame(self) -> str:
        return self.frame_id.lstrip("/")

    def pose(self, frames: dict[str, Pose]) -> Pose:
        if self.frame not in frames:
            valid = f"one of {', '.join(filter(None, frames))}"
            raise refusal("frame_id", self.frame, valid, "Give its pose in the scene's fixed_frame_transforms.")
        return frames[self.frame]


class Stamped(Entry, kw_only=True):
    header: Header = field(default_factory=Header)


class _Xyz(Entry):
    x: Real = ZERO
    y: Real = ZERO
    z: Real = ZERO


class _Xyzw(_Xyz):
    w: Real = ZERO


Vector = Annotated[_Xyz | tuple[Real, Real, Real], Meta(description="3 numbers, or a mapping of x, y and z")]
Quaternion = Annotated[_Xyzw | tuple[Real, Real, Real, Real], Meta(description="4 numbers, or a mapping of x, y, z, w")]


def components(vector: Vector | Quaternion) -> tuple[float, ...]:
    return vector if isinstance(vector, tuple) else astuple(vector)


class PoseMessage(Entry):
    position: Vector = (ZERO, ZERO, ZERO)
    orientation: Quaternion = (ZERO, ZERO, ZERO, ZERO)

    def pose(self) -> Pose:
        """As in MoveIt, a quaternion of zeros was never set."""
        quaternion = components(self.orientation)
        return Pose(components(self.position), quat_xyzw=quaternion if any(quaternion) else None)


class Transform(Entry):
    translation: Vector = (ZERO, ZERO, ZERO)
    rotation: Quaternion = (ZERO, ZERO, ZERO, ZERO)

    def pose(self) -> Pose:
        return PoseMessage(self.translation, self.rotation).pose()


class TransformStamped(Stamped):
    child_frame_id: str
    transform: Transform


class JointState(Stamped):
    name: tuple[str, ...] = ()
    position: tuple[Real, ...] = ()
    velocity: tuple[Real, ...] = ()
    effort: Any = None


class MultiDofJointState(Stamped):
    joint_names: Any = None
    transforms: tuple[Transform, ...] = ()
    twist: Any = None
    wrench: Any = None
