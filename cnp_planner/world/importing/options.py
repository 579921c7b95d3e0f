"""What a user may say about a robot beyond its URDF."""

import os
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from cnp_planner.world.checks import plain, refusal
from cnp_planner.world.description import tool_speed_limit
from cnp_planner.world.importing.budget import TOOLS

PerJoint: TypeAlias = ArrayLike | Mapping[str, float] | None
Location: TypeAlias = str | os.PathLike[str]
Tools: TypeAlias = str | Sequence[str] | None


class LimitOptions(TypedDict, total=False):
    """A `PerJoint` is one number for all joints, a list, or a dict of some joints by name."""

    lower: PerJoint
    upper: PerJoint
    velocity: PerJoint
    acceleration: PerJoint
    jerk: PerJoint
    effort: PerJoint
    torque_rate: PerJoint
    max_tool_speed: float | None


class Options(LimitOptions, total=False):
    package_dirs: Location | Sequence[Location] | None
    srdf: Location | None
    unchecked_links: str | Sequence[str] | None
    home: PerJoint
    fingers: PerJoint


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are given, as absolute paths, link names, and floats alone or in lists and dicts."""
    checked: dict[str, Any] = {}
    for key, value in sorted(options.items()):
        if key not in Options.__annotations__:
            raise TypeError(f"unknown option {key!r}; valid options: tool, {', '.join(Options.__annotations__)}")
        if value is None:
            continue
        if key == "package_dirs":
            several = isinstance(value, Sequence) and not isinstance(value, str)
            checked[key] = [absolute(folder, key) for folder in (value if several else [value])]
        elif key == "unchecked_links":
            checked[key] = _link_names(value, key)
        elif key == "max_tool_speed":
            checked[key] = tool_speed_limit(value)
        else:
            checked[key] = absolute(value, key) if key == "srdf" else _floats(plain(value), key)
    return {key: value for key, value in checked.items() if value != []}


def checked_tools(tool: Tools) -> tuple[str, ...]:
    """Empty where the importer is to find the tool."""
    if tool is None:
        return ()
    names = [tool] if isinstance(tool, str) else plain(tool)
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise refusal("tool", tool, "the name of a frame, or a list of them")
    if not 0 < len(set(names)) == len(names) <= TOOLS:
        raise refusal("tool", tool, f"1 to {TOOLS} different frames")
    return tuple(names)


def absolute(path: Any, name: str) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise refusal(name, path, "a path")
    return Path(os.path.expanduser(path)).absolute()


def by_joint(options: Mapping[str, Any], key: str, names: Sequence[str]) -> dict[str, float]:
    """What a checked option says of the joints `names`."""
    value = options.get(key, {})
    if isinstance(value, dict):
        if unknown := [name for name in value if name not in names]:
            raise ValueError(f"{key} names {unknown[0]!r}; valid joints: {', '.join(names) or 'none'}")
        return value
    if isinstance(value, list) and len(value) != len(names):
        raise refusal(key, value, f"one number, a dict or {len(names)} numbers, for {', '.join(names) or 'no joints'}")
    return dict(zip(names, value, strict=True)) if isinstance(value, list) else dict.fromkeys(names, value)


def _link_names(value: Any, key: str) -> list[str]:
    names = [value] if isinstance(value, str) else plain(value)
    if not isinstance(names, list | tuple | set | frozenset) or not all(isinstance(name, str) for name in names):
        raise refusal(key, value, "a link's name, or a list of them")
    return sorted(set(names))


def _floats(value: Any, key: str) -> Any:
    def one(entry: Any) -> float:
        if not isinstance(entry := plain(entry), Real) or isinstance(entry, bool) or entry != entry:
            raise refusal(key, value, "one number, a list of numbers, or a dict of numbers by joint")
        return float(entry)

    if isinstance(value, Mapping):
        return {str(name): one(value[name]) for name in sorted(value, key=str)}
    return [one(entry) for entry in value] if isinstance(value, list | tuple) else one(value)
