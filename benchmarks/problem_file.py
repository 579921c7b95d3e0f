"""Panda problems, and the file that holds them: UTF-8 text with one JSON object a line.

    {"id": "shelf/1", "q_start": [7 radians], "q_goal": [7 radians], "finger_opening": 0.04,
     "goal": {"position": [x, y, z], "quat_xyzw": [x, y, z, w]},
     "obstacles": [{"name": "top", "type": "box", "size": [x, y, z], "position": [...], "quat_xyzw": [...]}]}

The goal is a pose of `panda_hand_tcp`, and `q_goal` a configuration there. `q_goal` and `finger_opening` may be left
out. A sphere has a "radius", and a cylinder or capsule a "radius" and a "height". Other fields are ignored.
"""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DIMENSIONS = {
    "box": ("size",),
    "sphere": ("radius",),
    "cylinder": ("radius", "height"),
    "capsule": ("radius", "height"),
}
OPEN_FINGER = 0.04
MAX_METRES = 100.0

Numbers = tuple[float, ...]


@dataclass(frozen=True)
class Placement:
    position: Numbers
    quat_xyzw: Numbers


@dataclass(frozen=True)
class Obstacle:
    name: str
    kind: str
    dimensions: dict[str, Any]  # As `DIMENSIONS` names them for the kind.
    placement: Placement

    @property
    def lengths(self) -> Numbers:
        """A box's three sides, or the radius and then any height."""
        return self.dimensions.get("size") or tuple(self.dimensions[key] for key in DIMENSIONS[self.kind])


@dataclass(frozen=True)
class Problem:
    id: str
    q_start: Numbers
    goal: Placement
    obstacles: tuple[Obstacle, ...]
    q_goal: Numbers | None = None
    finger_opening: float = OPEN_FINGER

    @property
    def family(self) -> str:
        return self.id.partition("/")[0]


def read_problems(path: Path) -> list[Problem]:
    """A ValueError names the file, the line and the cause."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError(f"cannot read {path}: it is not UTF-8 text") from None
    problems = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                problems.append(_problem(_decoded(line)))
        except ValueError as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
    if not problems:
        raise ValueError(f"{path} holds no problems")
    return problems


def write_problems(path: Path, problems: Iterable[Problem]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(_fields(problem)) + "\n" for problem in problems), encoding="utf-8")


def _fields(problem: Problem) -> dict[str, Any]:
    obstacles = [{"name": o.name, "type": o.kind, **o.dimensions, **vars(o.placement)} for o in problem.obstacles]
    return vars(problem) | {"goal": vars(problem.goal), "obstacles": obstacles}


def _decoded(line: str) -> Any:
    try:
        return json.loads(line, parse_int=float)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not one JSON object: {error.msg}, column {error.colno}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _problem(fields: Any) -> Problem:
    owner = "the problem"
    obstacles = _field(fields, "obstacles", owner, list)
    return Problem(
        id=_field(fields, "id", owner, str),
        q_start=_numbers(fields, "q_start", owner, 7),
        goal=_placement(_field(fields, "goal", owner, dict), "the goal"),
        obstacles=tuple(_obstacle(entry, f"obstacle {number}") for number, entry in enumerate(obstacles, 1)),
        q_goal=None if fields.get("q_goal") is None else _numbers(fields, "q_goal", owner, 7),
        finger_opening=_length({"finger_opening": OPEN_FINGER} | fields, "finger_opening", owner),
    )


def _obstacle(fields: Any, owner: str) -> Obstacle:
    if (kind := _field(fields, "type", owner, str)) not in DIMENSIONS:
        raise _refusal("type", owner, f"one of {', '.join(DIMENSIONS)}", kind)
    dimensions = {
        key: _numbers(fields, key, owner, 3, 0, MAX_METRES) if key == "size" else _length(fields, key, owner)
        for key in DIMENSIONS[kind]
    }
    return Obstacle(_field(fields, "name", owner, str), kind, dimensions, _placement(fields, owner))


def _placement(fields: Any, owner: str) -> Placement:
    quaternion = _numbers(fields, "quat_xyzw", owner, 4)
    if abs(math.hypot(*quaternion) - 1) > 0.02:
        raise _refusal("quat_xyzw", owner, "a unit quaternion", list(quaternion))
    return Placement(_numbers(fields, "position", owner, 3, -MAX_METRES, MAX_METRES), quaternion)


def _length(fields: Any, key: str, owner: str) -> float:
    if not 0 <= (metres := _field(fields, key, owner, float)) <= MAX_METRES:
        raise _refusal(key, owner, f"from 0 to {MAX_METRES:g} metres", metres)
    return metres


def _numbers(fields: Any, key: str, owner: str, count: int, low: float = -math.tau, high: float = math.tau) -> Numbers:
    values = _field(fields, key, owner, list)
    if len(values) != count or not all(type(value) is float and low <= value <= high for value in values):
        raise _refusal(key, owner, f"{count} numbers from {low:.3g} to {high:.3g}", values)
    return tuple(values)


def _field(fields: Any, key: str, owner: str, kind: type) -> Any:
    if not isinstance(fields, dict):
        raise ValueError(f"{owner} must be a JSON object, got {fields!r:.80}")
    if key not in fields:
        raise ValueError(f'{owner} lacks "{key}"')
    if not isinstance(fields[key], kind):
        valid = {str: "a string", float: "a number", list: "a list", dict: "an object"}[kind]
        raise _refusal(key, owner, valid, fields[key])
    return fields[key]


def _refusal(key: str, owner: str, valid: str, value: Any) -> ValueError:
    return ValueError(f'"{key}" of {owner} must be {valid}, got {value!r:.80}')
