"""What each tool holds, from the forms in which callers give it."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from cnp_planner.world.checks import number, refusal
from cnp_planner.world.loading import load_robot
from cnp_planner.world.pose import Pose, as_pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.shapes import Shape

MOST_SHAPES = 256  # In one tool's load.
UNNAMED = "the held object"

Holding: TypeAlias = Shape | tuple[Shape, ...] | Mapping[str, Shape | tuple[Shape, ...]] | None
Payload: TypeAlias = float | Mapping[str, float]


class Load(NamedTuple):
    """What one tool holds: shapes that are posed in its frame, and their mass in kilograms."""

    shapes: tuple[Shape, ...] = ()
    payload: float = 0.0

    @property
    def name(self) -> str:
        """That of its first shape to have one."""
        return next((shape.name for shape in self.shapes if shape.name), UNNAMED)


class Hands(NamedTuple):
    """What is on the ends of a robot."""

    loads: tuple[Load, ...] = ()  # One for each tool, or none at all.
    offset: Pose | None = None  # Of the tool that is in use, in the frame of the robot's.


EMPTY_HANDED = Hands()


def checked_hands(robot: Any, tool: Any, holding: Any, payload: Any) -> tuple[Robot, Hands]:
    """The robot, with its tool if that is a frame's name, and what is on its ends. A `payload` of None is not given."""
    robot = load_robot(robot)
    if tool is None and holding is None and payload is None:
        return robot, EMPTY_HANDED
    offset = None
    if isinstance(tool, str):
        robot = robot.with_tool(tool)
    elif tool is not None and robot.other_tools:
        raise refusal("tool", tool, "a frame's name, for a robot with several tools", "Use robot.with_tool(pose, on=).")
    elif tool is not None:
        offset = as_pose(tool, "tool")
    loads = loads_of(robot, holding, payload)
    return robot, Hands(loads if any(load != Load() for load in loads) else (), offset)


def loads_of(robot: Robot, holding: Any, payload: Any) -> tuple[Load, ...]:
    """A load for each tool."""
    held, masses = _by_tool(robot, holding, "holding"), _by_tool(robot, payload, "payload")
    return tuple(_load(held.get(tool), masses.get(tool), tool if robot.other_tools else None) for tool in robot.tools)


def as_arguments(robot: Robot, loads: tuple[Load, ...]) -> tuple[Holding, Payload]:
    """The `holding` and `payload` that give these loads."""
    held = {tool: load.shapes for tool, load in zip(robot.tools, loads, strict=False) if load.shapes}
    holding = {tool: shapes[0] if len(shapes) == 1 else shapes for tool, shapes in held.items()}
    if not robot.other_tools or not loads:
        return holding.get(robot.tool), loads[0].payload if loads else 0.0
    masses = {tool: load.payload for tool, load in zip(robot.tools, loads, strict=True) if load != Load()}
    return holding or None, masses


def _by_tool(robot: Robot, value: Any, name: str) -> Mapping[str, Any]:
    if isinstance(value, Mapping):
        if unknown := [tool for tool in value if tool not in robot.tools]:
            raise refusal(f"each key of {name}", unknown[0], f"one of the tools {', '.join(robot.tools)}")
        return value
    is_nothing = value is None or (isinstance(value, int | float) and value == 0)
    if robot.other_tools and not is_nothing:
        raise refusal(name, value, f"a dict by tool, since the robot has {', '.join(robot.tools)}")
    return dict.fromkeys(robot.tools, value)


def _load(holding: Any, payload: Any, tool: str | None) -> Load:
    key = "" if tool is None else f"[{tool!r}]"
    shapes = () if holding is None else tuple(holding) if isinstance(holding, list | tuple) else (holding,)
    if len(shapes) > MOST_SHAPES or not all(isinstance(shape, Shape) for shape in shapes):
        valid = (
            f"a shape posed in the tool frame, such as Box(size=(0.04, 0.04, 0.04)), or a list of up to {MOST_SHAPES}"
        )
        raise refusal(f"holding{key}", holding, valid)
    if payload is None and shapes:
        raise ValueError(f"holding{key} needs payload{key}, its mass in kilograms, for the torque limits. It may be 0")
    if (mass := 0.0 if payload is None else number(payload, f"payload{key}")) < 0:
        raise refusal(f"payload{key}", payload, "a mass in kilograms, of at least 0")
    return Load(shapes, mass)
