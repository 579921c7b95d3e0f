"""The fields of ROS messages, from the strings that `parse_yaml` gives."""

from typing import Any

from cnp_planner.formats.documents import check_keys
from cnp_planner.world.checks import number, refusal
from cnp_planner.world.pose import Pose

_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def part(message: dict[str, Any], key: str, fields: str) -> dict[str, Any]:
    """The message under `key`, which may be left out, and may have only the `fields` named."""
    check_keys(value := message.get(key, {}), key, (), fields.split())
    return value


def items(message: dict[str, Any], key: str) -> list[Any]:
    """The list under `key`, which may be left out."""
    if not isinstance(value := message.get(key, []), list):
        raise refusal(key, value, "a list")
    return value


def unwrapped(value: Any, key: str) -> list[Any]:
    """A list that may be written bare, or as the one field `key` of a message."""
    check_keys(message := value if isinstance(value, dict) else {key: value}, f"an entry with {key}", (key,))
    return items(message, key)


def word(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise refusal(name, value, "a name")
    return value


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, str) or value.lower() not in _FLAGS:
        raise refusal(name, value, "true or false")
    return _FLAGS[value.lower()]


def real(value: Any, name: str) -> float:
    try:
        return number(float(value), name)
    except (TypeError, ValueError):
        raise refusal(name, value, "a finite number") from None


def reals(value: Any, name: str, count: int) -> list[float]:
    if not isinstance(value, list) or len(value) != count:
        raise refusal(name, value, f"a list of {count} number{'s' * (count > 1)}")
    return [real(item, f"each of {name}") for item in value]


def vector(value: Any, name: str, axes: str = "xyz") -> list[float]:
    """A list in the order of `axes`, or a mapping by axis in which those left out are zero."""
    if isinstance(value, dict):
        check_keys(value, name, (), axes)
        value = [value.get(axis, "0") for axis in axes]
    return reals(value, name, len(axes))


def pose(message: Any, position: str = "position", orientation: str = "orientation") -> Pose:
    """A geometry_msgs/Pose or, with its keys, a Transform. As in MoveIt, a quaternion of zeros was never set."""
    check_keys(message, "a pose", (), (position, orientation))
    quaternion = vector(message.get(orientation, {}), orientation, "xyzw")
    return Pose(vector(message.get(position, {}), position), quat_xyzw=quaternion if any(quaternion) else None)


def transform(message: Any) -> Pose:
    return pose(message, "translation", "rotation")


def frame_id(message: dict[str, Any]) -> str:
    """The frame in a message's header, or "" without one."""
    return word(part(message, "header", "seq stamp frame_id").get("frame_id", ""), "frame_id").lstrip("/")


def frame_pose(message: dict[str, Any], frames: dict[str, Pose]) -> Pose:
    """The pose of the frame in a message's header."""
    if (frame := frame_id(message)) not in frames:
        valid = f"one of {', '.join(filter(None, frames))}"
        raise refusal("frame_id", frame, valid, "Give its pose in the scene's fixed_frame_transforms.")
    return frames[frame]
