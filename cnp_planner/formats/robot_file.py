"""The text of `robot.json`, as docs/robots.md defines it."""

import json
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from cnp_planner.formats.documents import check_keys, parse_document, within
from cnp_planner.formats.shape_entries import parse_pose, parse_shape
from cnp_planner.world.checks import MAX_LENGTH, refusal, whole
from cnp_planner.world.description import Body, Description, Limits, Mimic, Mount, Ramps, Round, Shell, tool_speed_limit
from cnp_planner.world.scene import Scene

FORMAT = 2
MOST_VERTICES, MOST_SPHERES = 16384, 512  # Of one body. The kernels have room for no more in all.

_SINCE_FORMAT_2 = (
    "max_tool_speed",
    "torque_rate",
    "other_tools",
    "linkage_names",
    "locked",
    "own_tools",
    "mount",
    "base",
)
_OPTIONAL = ("shells", "shell_pairs", "snug_pairs", "ramps", "mimics", "fixtures", "assumed", "notes", *_SINCE_FORMAT_2)
_UNLIMITED = {"lower": -np.inf, "upper": np.inf, "effort": np.inf}  # What null stands for.


def format_description(document: dict[str, Any]) -> str:
    """The text of `robot.json`, with each innermost list on one line."""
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
    required = [key for key in _field_names(Description) if key not in _OPTIONAL]
    nullable = dict.fromkeys(document.keys() & {"torque_rate"}, 0)
    check_keys(document | nullable, "the file", ["format", *required], _OPTIONAL)
    if document["format"] < 2 and (newer := [key for key in _SINCE_FORMAT_2 if key in document]):
        raise ValueError(f'{newer[0]} is not an entry of format 1; write "format": 2')
    joint_names, finger_names = (_names(document[key], key) for key in ("joint_names", "finger_names"))
    limits = _limits(document["limits"], len(joint_names))
    bodies = tuple(_body(body, f"bodies[{i}]") for i, body in enumerate(_list(document["bodies"], "bodies")))
    if not bodies:
        raise ValueError("bodies is empty: no link has collision geometry")
    shells = tuple(_shell(shell, f"shells[{i}]") for i, shell in enumerate(_list(document.get("shells", []), "shells")))
    linkage_names = _names(document.get("linkage_names", []), "linkage_names")
    mimics = _mimics(document.get("mimics", []), joint_names + linkage_names, finger_names)
    home = _home(document["home"], limits)
    fingers = _numbers(document["fingers"], "fingers", len(finger_names))
    _check_coupling(mimics, dict(zip((*joint_names, *finger_names), (*home, *fingers), strict=True)))
    return Description(
        name=_name(document["name"], "name"),
        tool=_name(document["tool"], "tool"),
        joint_names=joint_names,
        finger_names=finger_names,
        fingers=tuple(fingers.tolist()),
        home=home,
        limits=limits,
        bodies=bodies,
        pairs=_pairs(document["pairs"], "pairs", len(bodies), "bodies"),
        shells=shells,
        shell_pairs=_pairs(document.get("shell_pairs", []), "shell_pairs", len(shells), "shells"),
        snug_pairs=_snug_pairs(document.get("snug_pairs", []), len(bodies)),
        ramps=_ramps(document["ramps"], limits) if "ramps" in document else None,
        max_tool_speed=tool_speed_limit(document.get("max_tool_speed", np.inf)),
        torque_rate=_torque_rate(document["torque_rate"], len(joint_names)) if "torque_rate" in document else None,
        other_tools=_names(document.get("other_tools", []), "other_tools"),
        own_tools=_names(document.get("own_tools", []), "own_tools"),
        mount=_mount(document["mount"]) if "mount" in document else None,
        base=_name(document["base"], "base") if "base" in document else None,
        linkage_names=linkage_names,
        locked={name: float(_numbers(q, "locked")) for name, q in dict(document.get("locked", {})).items()},
        mimics=mimics,
        fixtures=_fixtures(document["fixtures"], folder) if "fixtures" in document else Scene(),
        assumed=_assumed(document.get("assumed", {}), joint_names),
        notes=_names(document.get("notes", []), "notes"),
    )


def _mount(entries: Any) -> Mount:
    check_keys(entries, "mount", _field_names(Mount))
    with within("mount"):
        return Mount(_name(entries["link"], "link"), parse_pose(entries["pose"]))


def _limits(entries: Any, joints: int) -> Limits:
    check_keys(dict.fromkeys(entries, 0) if isinstance(entries, dict) else entries, "limits", _field_names(Limits))
    arrays = {key: _limit(value, f"limits.{key}", joints, _UNLIMITED.get(key)) for key, value in entries.items()}
    if (np.isinf(arrays["lower"]) != np.isinf(arrays["upper"])).any():
        raise ValueError("limits.lower and limits.upper must be null for the same joints, the continuous ones")
    if (arrays["lower"] >= arrays["upper"]).any():
        raise ValueError(f"limits.lower must be below limits.upper, got {entries['lower']} and {entries['upper']}")
    for key in ("velocity", "acceleration", "jerk", "effort"):
        if (arrays[key] <= 0).any():
            raise ValueError(f"limits.{key} must be positive, got {entries[key]}")
    return Limits(**arrays)


def _limit(value: Any, where: str, joints: int, null: float | None) -> np.ndarray:
    """`null` is what a null stands for, if it may be there."""
    entries = _list(value, where)
    unlimited = [entry is None and null is not None for entry in entries]
    if any(isinstance(entry, bool) for entry in entries):
        raise refusal(where, value, "free of true and false")
    given = _numbers([0 if absent else entry for entry, absent in zip(entries, unlimited, strict=True)], where, joints)
    array = np.where(unlimited, null or 0, given)
    array.flags.writeable = False
    return array


def _torque_rate(value: Any, joints: int) -> np.ndarray:
    if ((rates := _limit(value, "torque_rate", joints, np.inf)) <= 0).any():
        raise refusal("torque_rate", value, "positive")
    return rates


def _ramps(entries: Any, limits: Limits) -> Ramps:
    check_keys(entries, "ramps", _field_names(Ramps))
    ramps = Ramps(**{key: _numbers(value, f"ramps.{key}", len(limits.lower)) for key, value in entries.items()})
    if (ramps.deceleration <= 0).any() or (ramps.offset < 0).any():
        raise ValueError("ramps.deceleration must be positive, and ramps.offset must not be negative")
    if (ramps.lower > limits.lower).any() or (ramps.upper < limits.upper).any():
        raise ValueError("limits.lower and limits.upper must be within ramps.lower and ramps.upper")
    return ramps


def _mimics(value: Any, *groups: tuple[str, ...]) -> tuple[Mimic, ...]:
    mimics = []
    for entry in _list(value, "mimics"):
        check_keys(entry, "each of mimics", _field_names(Mimic))
        factors = (float(_numbers(entry[key], f"a mimic's {key}")) for key in ("multiplier", "offset"))
        mimics.append(Mimic(_name(entry["joint"], "mimics"), _name(entry["driver"], "mimics"), *factors))
    followers = [mimic.joint for mimic in mimics]
    for mimic in mimics:
        if not any({mimic.joint, mimic.driver} <= set(group) for group in groups):
            raise ValueError(f"the mimic {mimic.joint!r} and its driver must both be arm joints, or both be fingers")
        if mimic.driver in followers or followers.count(mimic.joint) > 1:
            raise ValueError(f"the mimic {mimic.joint!r} must have one driver, which is not a mimic")
    return tuple(mimics)


def _check_coupling(mimics: tuple[Mimic, ...], positions: dict[str, float]) -> None:
    for mimic in mimics:
        if mimic.joint in positions and abs(mimic.position(positions[mimic.driver]) - positions[mimic.joint]) > 1e-9:
            raise ValueError(f"in home and fingers, the mimic {mimic.joint!r} must follow {mimic.driver!r}")


def _fixtures(entries: Any, folder: Path) -> Scene:
    check_keys(entries, "fixtures", ("obstacles",), ("allowed",))
    with within("fixtures"):
        shapes = [parse_shape(entry, folder) for entry in _list(entries["obstacles"], "obstacles")]
        return Scene(shapes, _list(entries.get("allowed", []), "allowed"))


def _assumed(entries: Any, joint_names: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    check_keys(entries, "assumed", (), _field_names(Limits))
    assumed = {key: _names(joints, f"assumed.{key}") for key, joints in entries.items()}
    for key, joints in assumed.items():
        if not set(joints) <= set(joint_names):
            raise refusal(f"assumed.{key}", joints, "a list of some of joint_names")
    return assumed


def _home(value: Any, limits: Limits) -> np.ndarray:
    home = _numbers(value, "home", len(limits.lower))
    if (home < limits.lower).any() or (home > limits.upper).any():
        raise ValueError(f"home must be within the joint limits, got {value}")
    return home


def _body(entries: Any, where: str) -> Body:
    check_keys(entries, where, _field_names(Body)[:-3], _field_names(Body)[-3:])
    hulls = tuple(_numbers(hull, f"{where}.hulls", None, 3) for hull in _list(entries["hulls"], f"{where}.hulls"))
    if not hulls:
        raise ValueError(f"{where}.hulls is empty")
    spheres = _numbers(entries["spheres"], f"{where}.spheres", None, 4)
    if sum(map(len, hulls)) > MOST_VERTICES or len(spheres) > MOST_SPHERES:
        raise ValueError(f"{where} must have at most {MOST_VERTICES:,} vertices and {MOST_SPHERES} spheres")
    if max(np.abs(rows).max(initial=0) for rows in (*hulls, spheres)) > MAX_LENGTH:
        raise ValueError(f"{where}.hulls and {where}.spheres must be in metres, within {MAX_LENGTH:g}")
    gaps = np.linalg.norm(np.concatenate(hulls)[:, None] - spheres[:, :3], axis=2) - spheres[:, 3]
    if (spheres[:, 3] <= 0).any() or gaps.min(axis=1).max() > 0:
        raise ValueError(f"{where}.spheres must have positive radii and enclose the hulls; import the robot again")
    overshoot, excess = (float(_numbers(entries.get(key, 0), f"{where}.{key}")) for key in ("overshoot", "excess"))
    filled = whole(entries.get("filled", 0), f"{where}.filled", 0, 1)
    rounds = tuple(_round(entry, f"{where}.rounds", len(hulls)) for entry in entries.get("rounds", []))
    return Body(_name(entries["name"], f"{where}.name"), hulls, spheres, overshoot, excess, filled, rounds)


def _round(entries: Any, where: str, hulls: int) -> Round:
    check_keys(entries, where, _field_names(Round))
    ends, radius = _numbers(entries["ends"], where, 2, 3), float(_numbers(entries["radius"], where))
    return Round(whole(entries["hull"], where, 0, hulls - 1), entries["kind"], ends, radius)


def _shell(entries: Any, where: str) -> Shell:
    check_keys(entries, where, _field_names(Shell))
    if (radius := float(_numbers(entries["radius"], f"{where}.radius"))) <= 0:
        raise refusal(f"{where}.radius", radius, "positive")
    return Shell(_name(entries["link"], f"{where}.link"), _numbers(entries["ends"], f"{where}.ends", 2, 3), radius)


def _pairs(value: Any, where: str, count: int, things: str) -> tuple[tuple[int, int], ...]:
    pairs = [_numbers(pair, f"each of {where}", 2) for pair in _list(value, where)]
    for i, j in pairs:
        if i % 1 or j % 1 or not 0 <= i < j < count:
            raise ValueError(f"each of {where} must be indices i < j of the {count} {things}, got [{i:g}, {j:g}]")
    return tuple((int(i), int(j)) for i, j in pairs)


def _snug_pairs(value: Any, count: int) -> tuple[tuple[int, int, float], ...]:
    rows = [_numbers(row, "each of snug_pairs", 3).tolist() for row in _list(value, "snug_pairs")]
    pairs = _pairs([row[:2] for row in rows], "snug_pairs", count, "bodies")
    return tuple((*pair, max(row[2], 0.0)) for pair, row in zip(pairs, rows, strict=True))


def _field_names(record: type) -> list[str]:
    return [field.name for field in fields(record)]


def _list(value: Any, where: str) -> list[Any]:
    if not isinstance(value, list):
        raise refusal(where, value, "a list")
    return value


def _name(value: Any, where: str) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError(f"{where}: expected a name, got {value!r:.80}")
    return value


def _names(value: Any, where: str) -> tuple[str, ...]:
    return tuple(_name(name, where) for name in _list(value, where))


def _numbers(value: Any, where: str, *shape: int | None) -> np.ndarray:
    """A read-only array of finite numbers. None in `shape` stands for any length."""
    try:
        array = np.array(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        array = np.array(np.nan)
    fits = array.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, array.shape, strict=True))
    if not fits or not np.isfinite(array).all():
        sizes = " by ".join("n" if size is None else str(size) for size in shape)
        expected = f"{sizes} finite numbers" if shape else "a finite number"
        raise refusal(where, value, expected)
    array.flags.writeable = False
    return array
