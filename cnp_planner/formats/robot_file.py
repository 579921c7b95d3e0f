"""The text of `robot.json`, to and from a `Description`."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import UNSET
from msgspec.structs import asdict

from cnp_planner.formats import robot_schema as schema
from cnp_planner.formats.documents import parse_document, within
from cnp_planner.formats.schema import check_format, convert
from cnp_planner.world.checks import numbers, refusal
from cnp_planner.world.description import Body, Description, Limits, Mimic, Mount, Ramps, Round, Shell, tool_speed_limit

FORMAT = 2

_OF_TREES = ("other_tools", "linkage_names", "locked")
_SINCE_FORMAT_2 = ("max_tool_speed", "torque_rate", "own_tools", "mount", "base", *_OF_TREES)


def format_description(document: dict[str, Any]) -> str:
    """The text of `robot.json` in the lowest format that holds it, with each innermost list on one line."""
    document = {key: value for key, value in document.items() if key not in _OF_TREES or value}
    has_rounds = any(body.rounds for body in document.get("bodies", ()))
    version = 2 if has_rounds or document.keys() & set(_SINCE_FORMAT_2) else 1
    text = json.dumps({"format": version, **document}, indent=1, default=_plain)
    return re.sub(r"\[\n[^\[\]{}\"]*\]", lambda row: json.dumps(json.loads(row[0])), text) + "\n"


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return np.where(np.isinf(value), np.array(None), value).tolist()
    return {key: entry for key, entry in vars(value).items() if key != "rounds" or entry}


def parse_description(text: str, folder: Path) -> Description:
    """Read and check the text of `robot.json`. A ValueError names the entry that is wrong."""
    document = parse_document(text, FORMAT)
    file = convert(document, schema.RobotFile, "the file", strict=False)  # A number may be quoted, or end in ".0".
    check_format(file.format, (key for key in _SINCE_FORMAT_2 if key in document))
    check_format(file.format, ("rounds" for body in file.bodies if body.rounds))
    _check_counts(file)
    _check_names(file)
    _check_pairs(file)
    joints = len(file.joint_names)
    limits = _limits(file.limits, joints)
    home = _per_joint(file.home, "home", joints)
    if (home < limits.lower).any() or (home > limits.upper).any():
        raise refusal("home", home, "within the joint limits")
    fingers = tuple(numbers(file.fingers, len(file.finger_names), "fingers"))
    with within("fixtures"):
        fixtures = file.fixtures.scene(folder)
    return Description(
        name=file.name,
        tool=file.tool,
        other_tools=file.other_tools,
        own_tools=file.own_tools,
        mount=None if file.mount is UNSET else Mount(file.mount.link, file.mount.pose.pose()),
        base=None if file.base is UNSET else file.base,
        joint_names=file.joint_names,
        finger_names=file.finger_names,
        linkage_names=file.linkage_names,
        locked=file.locked,
        mimics=_mimics(file),
        fingers=fingers,
        home=home,
        limits=limits,
        ramps=None if file.ramps is UNSET else _ramps(file.ramps, limits),
        max_tool_speed=tool_speed_limit(file.max_tool_speed),
        torque_rate=None if file.torque_rate is UNSET else _per_joint(file.torque_rate, "torque_rate", joints),
        bodies=tuple(_body(body, f"bodies[{index}]") for index, body in enumerate(file.bodies)),
        pairs=file.pairs,
        snug_pairs=tuple((i, j, max(gap, 0.0)) for i, j, gap in file.snug_pairs),
        shells=tuple(Shell(capsule.link, _read_only(capsule.ends), capsule.radius) for capsule in file.shells),
        shell_pairs=file.shell_pairs,
        fixtures=fixtures,
        assumed={limit: names for limit, names in asdict(file.assumed).items() if names},
        notes=file.notes,
    )


def _check_counts(file: schema.RobotFile) -> None:
    tools = 1 + len(file.other_tools)
    for things, count, most in (
        ("joints in joint_names and linkage_names", len(file.joint_names + file.linkage_names), schema.MAX_JOINTS),
        ("tools", tools, schema.MAX_TOOLS),
        ("bodies, counting a held one for each tool", len(file.bodies) + tools, schema.MAX_BODIES),
        ("hulls", sum(len(body.hulls) for body in file.bodies), schema.MAX_HULLS),
        ("spheres", sum(len(body.spheres) for body in file.bodies), schema.MAX_SPHERES),
    ):
        if count > most:
            raise ValueError(f"it has {count:,} {things}, and the limit is {most:,}")


def _check_names(file: schema.RobotFile) -> None:
    joints = (*file.joint_names, *file.finger_names, *file.linkage_names, *file.locked)
    for keys, names in (
        ("joint_names, finger_names, linkage_names and locked", joints),
        ("tool and other_tools", (file.tool, *file.other_tools)),
    ):
        [(name, count)] = Counter(names).most_common(1)
        if count > 1:
            raise ValueError(f"{name!r:.80} must be only once in {keys}")
    for limit, names in asdict(file.assumed).items():
        if not set(names) <= set(file.joint_names):
            raise refusal(f"assumed.{limit}", names, "a list of some of joint_names")


def _check_pairs(file: schema.RobotFile) -> None:
    for key, things in (("pairs", "bodies"), ("snug_pairs", "bodies"), ("shell_pairs", "shells")):
        count = len(getattr(file, things))
        for i, j, *_ in getattr(file, key):
            if not i < j < count:
                raise refusal(f"each of {key}", [i, j], f"indices i < j of the {count} {things}")


def _limits(entry: schema.LimitsEntry, joints: int) -> Limits:
    arrays = {
        key: _per_joint(values, f"limits.{key}", joints, null=-np.inf if key == "lower" else np.inf)
        for key, values in asdict(entry).items()
    }
    limits = Limits(**arrays)
    if (np.isinf(limits.lower) != np.isinf(limits.upper)).any():
        raise ValueError("limits.lower and limits.upper must be null for the same joints, the continuous ones")
    if (limits.lower >= limits.upper).any():
        raise ValueError(f"limits.lower must be below limits.upper, got {entry.lower} and {entry.upper}")
    return limits


def _ramps(entry: schema.RampsEntry, limits: Limits) -> Ramps:
    joints = len(limits.lower)
    ramps = Ramps(**{key: _per_joint(values, f"ramps.{key}", joints) for key, values in asdict(entry).items()})
    if (ramps.lower > limits.lower).any() or (ramps.upper < limits.upper).any():
        raise ValueError("limits.lower and limits.upper must be within ramps.lower and ramps.upper")
    return ramps


def _mimics(file: schema.RobotFile) -> tuple[Mimic, ...]:
    mimics = tuple(Mimic(**asdict(entry)) for entry in file.mimics)
    followers = [mimic.joint for mimic in mimics]
    if undriven := [name for name in file.linkage_names if name not in followers]:
        raise ValueError(f"the linkage {undriven[0]!r:.80} must be in mimics, with a planned joint as its driver")
    positions = dict(zip((*file.joint_names, *file.finger_names), (*file.home, *file.fingers), strict=True))
    groups = ({*file.joint_names, *file.linkage_names}, set(file.finger_names))
    for mimic in mimics:
        if not any({mimic.joint, mimic.driver} <= group for group in groups):
            raise ValueError(f"the mimic {mimic.joint!r} and its driver must both move in a plan, or both be fingers")
        if mimic.driver in followers or followers.count(mimic.joint) > 1:
            raise ValueError(f"the mimic {mimic.joint!r} must have one driver, which is not a mimic")
        if mimic.joint in positions and abs(mimic.position(positions[mimic.driver]) - positions[mimic.joint]) > 1e-9:
            raise ValueError(f"in home and fingers, the mimic {mimic.joint!r} must follow {mimic.driver!r}")
    return mimics


def _body(entry: schema.BodyEntry, place: str) -> Body:
    hulls = tuple(map(_read_only, entry.hulls))
    spheres = _read_only(entry.spheres)
    vertices = np.concatenate(hulls)
    if len(vertices) > schema.MAX_BODY_VERTICES:
        raise ValueError(f"{place} must have at most {schema.MAX_BODY_VERTICES:,} vertices, and has {len(vertices):,}")
    gaps = np.linalg.norm(vertices[:, None] - spheres[:, :3], axis=2) - spheres[:, 3]
    if gaps.min(axis=1).max() > 0:
        raise ValueError(f"{place}.spheres must enclose the hulls; import the robot again")
    rounds = _rounds(entry, f"{place}.rounds")
    return Body(entry.name, hulls, spheres, entry.overshoot, entry.excess, entry.filled, rounds)


def _rounds(body: schema.BodyEntry, place: str) -> tuple[Round, ...]:
    indices = [entry.hull for entry in body.rounds]
    if len(set(indices)) < len(indices) or max(indices, default=0) >= len(body.hulls):
        raise refusal(f"the hulls of {place}", indices, f"different indices, from 0 to {len(body.hulls) - 1}")
    if any(entry.kind == "cylinder" and entry.ends[0] == entry.ends[1] for entry in body.rounds):
        raise ValueError(f"a cylinder in {place} must have two different ends, which give its axis")
    return tuple(Round(entry.hull, entry.kind, _read_only(entry.ends), entry.radius) for entry in body.rounds)


def _per_joint(values: Sequence[float | None], place: str, joints: int, null: float = np.inf) -> np.ndarray:
    if len(values) != joints:
        raise refusal(place, values, f"{joints} numbers, one for each of joint_names")
    return _read_only([null if value is None else value for value in values])


def _read_only(values: Any) -> np.ndarray:
    array = np.array(values, np.float64)
    array.flags.writeable = False
    return array
