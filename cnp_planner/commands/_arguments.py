"""Options that subcommands share: the robot, the scene, and numbers as people type them."""

from __future__ import annotations

import argparse
import re
import sys
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cnp_planner.world.robot import Robot
    from cnp_planner.world.scene import Scene

_DECIMAL_COMMA = re.compile(r"(?<!\S)[+-]?\d+,\d+[,;]?(?!\S)")
HOME = "home"


class Once(argparse.Action):
    """Refuses an option that is repeated, where argparse would drop the earlier value."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option: str | None = None) -> None:
        if hasattr(namespace, self.dest):
            raise argparse.ArgumentError(self, "it may be given only once")
        try:
            setattr(namespace, self.dest, self.convert(values))
        except ValueError as error:
            raise argparse.ArgumentError(self, str(error)) from None

    def convert(self, values: Any) -> Any:
        return values


class Numbers(Once):
    """A list of numbers, with spaces or commas between them, and perhaps quotes or brackets around them."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(nargs="+", **settings)

    def convert(self, values: list[str]) -> Any:
        text = " ".join(values).replace("\N{MINUS SIGN}", "-").strip("[]() \t\r\n").removesuffix(",")
        if comma := _DECIMAL_COMMA.search(text):
            raise ValueError(f"{comma[0]!r:.40} could be one number or two: write decimals with a point")
        try:
            return [float(word) for word in re.split(r"\s*[,;]\s*|\s+", text)]
        except ValueError:
            raise ValueError(f"expected numbers with spaces or commas between them, got {text!r:.80}") from None


class Joints(Numbers):
    """Joint positions, or the word for the robot's home. `joints_from` checks them."""

    def convert(self, values: list[str]) -> Any:
        return HOME if values == [HOME] else super().convert(values)


def add_robot(add: Callable[..., Any], several_tools: bool = True) -> None:
    add("--robot", action=Once, help="a shipped robot's name, a robot folder or a URDF file (default: panda)")
    about = "the frame that goals refer to (default: the robot's own)"
    add("--tool", action=Once, nargs="+" if several_tools else 1, metavar="FRAME", help=about)
    add("--base", action=Once, metavar="LINK", help="the frame that poses and scenes are in (default: the URDF's root)")
    add("--srdf", action=Once, metavar="FILE", help="for a URDF: the link pairs that need no checking")
    add("--package-dirs", action="extend", nargs="+", metavar="FOLDER", help="for a URDF: where its packages are")


def add_robot_and_scene(add: Callable[..., Any], several_tools: bool = True) -> None:
    add_robot(add, several_tools)
    add("--scene", action=Once, metavar="FILE", help="the obstacles: a scene (.json) or a MoveIt scene (.yaml)")


def robot_from(options: dict[str, Any]) -> Robot:
    """Take the robot's options out of `options`, and load it."""
    from cnp_planner.world.loading import load_robot

    given = {key: options.pop(key) for key in ("robot", "tool", "base", "srdf", "package_dirs") if key in options}
    if len(given.get("tool", ())) == 1:
        [given["tool"]] = given["tool"]
    with warnings.catch_warnings(record=True) as caught:
        robot = load_robot(**given)
    for warning in caught:  # Without Python's file name and line of source.
        print(f"cnp-planner: warning: {warning.message}", file=sys.stderr)
    return robot


def scene_from(path: str | None, robot: Robot) -> Scene:
    """The scene in a file, or an empty one. A MoveIt scene may use any frame that is fixed to this robot's base."""
    from cnp_planner.formats.moveit_scene import read_cell

    return read_cell(path, robot).scene


def joints_from(value: Any, option: str, robot: Robot) -> dict[str, float]:
    """The positions of the planned joints and the fingers, from a `Joints` option."""
    from cnp_planner.world.joint_values import by_joint, positions

    joints, fingers = positions(robot.home if value == HOME else value, option, robot)
    return by_joint(joints, fingers, robot)
