"""What a task asks of a motion beyond its ends, and checking its straight lines and its tilt."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pinocchio as pin
from gaps import Pairs
from problem_file import Obstacle
from specs import PANDA, Spec

ASTRAY = 0.001
JOIN = 0.05  # Metres beyond a line in which the arm must not stop.
STOPPED = 0.02  # As a share of the speeds before and after.
STOPS = "it stops"  # Which is slow, but not unsafe.
_GLANCE = 100  # Samples over which a direction is taken.


Held = Obstacle | Sequence[Obstacle] | None


class Load(NamedTuple):
    """What one tool carries. Its shapes are placed in the tool's frame, and count as one link."""

    tool: str
    name: str
    shapes: Sequence[Obstacle]
    payload: float


class Demands(NamedTuple):
    held: Held | Mapping[str, Held] = None  # Primitives. Like `payload`, it is by tool where there are several.
    payload: float | Mapping[str, float] = 0.0
    tool: pin.SE3 = pin.SE3.Identity()  # In the frame of the arm's own tool.
    approach: float = 0.0
    retreat: float = 0.0
    max_tilt: float = np.pi
    qd0: np.ndarray | float = 0.0
    spec: Spec = PANDA
    self_clearance: float = 0.002  # Between links, and between them and what is held.
    headway: float = 0.01  # Seconds. 0 turns it off.
    max_tool_speed: float | None = None  # In place of the arm's own.
    allowed: Pairs = frozenset()  # Links and obstacles that may touch.
    least_gap: float = -np.inf  # What the planner says that it proved: to obstacles,
    least_self_gap: float = -np.inf  # and between links.
    guided: Sequence[str] | None = None  # The tools that the lines and the tilt bind. By default, all.

    @property
    def loads(self) -> list[Load]:
        """One for each tool, named after its first shape."""
        held = self.held if isinstance(self.held, Mapping) else {self.spec.tool: self.held}
        payloads = self.payload if isinstance(self.payload, Mapping) else {self.spec.tool: self.payload}
        if unknown := {*held, *payloads} - {*self.spec.tools}:
            raise ValueError(f"{self.spec.name} has no tool {min(unknown)!r} to load")
        loads: list[Load] = []
        for tool in self.spec.tools:
            own = held.get(tool) or ()
            shapes = [own] if isinstance(own, Obstacle) else own
            name = shapes[0].name if shapes else ""
            if name and name in (load.name for load in loads):
                name = f"{name} in {tool}"
            loads.append(Load(tool, name, shapes, payloads.get(tool, 0.0)))
        return loads


PLAIN = Demands()


def broken_constraints(q: np.ndarray, tool: np.ndarray, demands: Demands) -> Iterator[str]:
    """`tool` has the tool's 4x4 matrix at each row of `q`."""
    if demands.retreat:
        yield from (f"retreat: {fault}" for fault in _off_line(q, tool, demands.retreat))
    if demands.approach:
        yield from (f"approach: {fault}" for fault in _off_line(q[::-1], tool[::-1], demands.approach))
    if (tilt := np.arccos(np.clip(tool[:, :3, 2] @ tool[0, :3, 2], -1, 1)).max()) > demands.max_tilt:
        yield f"tilt: {tilt:.4f} rad"


def _off_line(q: np.ndarray, tool: np.ndarray, length: float) -> Iterator[str]:
    """For a motion that should begin by going straight against the tool's z axis."""
    offset = (tool[:, :3, 3] - tool[0, :3, 3]) @ tool[0, :3, :3]
    if not (beyond := offset[:, 2] <= -length).any():
        yield f"it is only {-1000 * offset[:, 2].min():.1f} mm long"
        return
    join = int(beyond.argmax())
    if (astray := np.linalg.norm(np.maximum(offset[:join], (-np.inf, -np.inf, 0)), axis=1).max()) > ASTRAY:
        yield f"{1000 * astray:.2f} mm from the line"
    speed = np.linalg.norm(np.diff(q, axis=0), axis=1)
    around = np.minimum(np.maximum.accumulate(speed), np.maximum.accumulate(speed[::-1])[::-1])
    joining = np.logical_and.accumulate(np.linalg.norm(offset[:-1], axis=1) < length + JOIN)
    if not all(_turns_back(q, sample) for sample in np.flatnonzero(joining & (speed < STOPPED * around)).tolist()):
        yield STOPS


def _turns_back(q: np.ndarray, sample: int) -> bool:
    """An arm that has to go back the way that it came cannot help stopping."""
    before, after = q[sample] - q[max(sample - _GLANCE, 0)], q[min(sample + _GLANCE, len(q) - 1)] - q[sample]
    return bool(before @ after < -0.5 * np.linalg.norm(before) * np.linalg.norm(after))
