"""`cnp-planner plan`."""

from __future__ import annotations

import argparse
import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

import cnp_planner as cnp
from cnp_planner.commands import add_command
from cnp_planner.commands._arguments import (
    Joints,
    Numbers,
    Once,
    add_robot_and_scene,
    joints_from,
    robot_from,
    scene_from,
)
from cnp_planner.commands._failures import FAILURES
from cnp_planner.commands._outputs import Outputs

if TYPE_CHECKING:
    from cnp_planner.world.robot import Robot

_USAGE = """%(prog)s --start Q... --goal-position X Y Z [ORIENTATION] [options]
       %(prog)s --start Q... --goal-joints Q... [options]
       %(prog)s --request FILE [options]"""
_NOTES = """Units are metres, radians and seconds, in the robot's base frame.
Lists of numbers may have spaces or commas between them.

examples:
  cnp-planner plan --start home --goal-position 0.5 0.1 0.4 --quat-xyzw 1 0 0 0 --out reach.json
  cnp-planner plan --scene cell.json --start 0,-0.785,0,-2.356,0,1.571,0.785 \\
      --goal-joints 1,-0.5,0,-2,0,1.5,0.785 --speed 0.5 --out move.csv --plot move.png
  cnp-planner plan --scene scene.yaml --request request.yaml --out motion.json --json

exit codes:
    0  a trajectory was proved
""" + "\n".join(f"{failure.code:5}  {failure.name}: {failure.meaning}" for failure in FAILURES)
_ORIENTATIONS = ("quat_xyzw", "quat_wxyz", "rpy")
_FOR_ONE_TOOL = ("goal_position", "tool_offset", "holding", "payload")


def add_to(commands: Any) -> None:
    about = "plan a motion that is proved free of collision"
    layout = argparse.RawDescriptionHelpFormatter
    add = add_command(commands, "plan", _run, about, usage=_USAGE, epilog=_NOTES, formatter_class=layout)
    text = partial(add, action=Once)
    real = partial(add, action=Once, type=float)
    reals = partial(add, action=Numbers)
    goal = commands.choices["plan"].add_mutually_exclusive_group(required=True).add_argument
    orientation = partial(commands.choices["plan"].add_mutually_exclusive_group().add_argument, action=Numbers)
    add_robot_and_scene(add)
    add("--start", action=Joints, metavar="Q", help="the arm's joint positions and then perhaps the fingers'; or home")
    reals("--qd0", metavar="V", help="the joints' velocities at the start (default: at rest)")
    goal("--goal-joints", action=Joints, metavar="Q", help="a goal as joint positions, or home")
    goal("--goal-position", action=Numbers, metavar="M", help="a goal as the tool's x y z; alone, in any orientation")
    goal("--request", action=Once, metavar="FILE", help="a MoveIt request (.yaml), in place of the start and the goal")
    orientation("--quat-xyzw", metavar="N", help="the goal's orientation, as a quaternion with w last")
    orientation("--quat-wxyz", metavar="N", help="or with w first")
    orientation("--rpy", metavar="RAD", help="or as roll, pitch and yaw about the fixed axes, as in URDF")
    text("--out", metavar="FILE", help="write the trajectory (.json) or its samples (.csv)")
    real("--dt", metavar="S", help="the time between the rows of a .csv (default: 0.001)")
    text("--plot", metavar="FILE", help="draw the motion and its limits (.png, .svg or .pdf)")
    add("--json", action="store_true", dest="as_json", help="print the result or the failure as one JSON object")
    real("--speed", metavar="SHARE", help="run the path at this share of full speed (default: 1, or the request's)")
    real("--clearance", metavar="M", help="the gap to prove to obstacles (default: 0.002)")
    real("--self-clearance", metavar="M", help="the gap to prove between the robot's links (default: 0.002)")
    real("--headway", metavar="S", help="the seconds of travel to keep from obstacles; 0 for none (default: 0.01)")
    real("--max-tool-speed", metavar="M/S", help="the tool's top speed (default: the robot's)")
    text("--configuration", metavar="keep|any", help="keep the start's shoulder, elbow and wrist (default), or not")
    real("--timeout", metavar="S", help="when to give up (default: 1, or the request's)")
    text("--seed", type=int, metavar="N", help="the same seed gives the same plan (default: 0)")
    text("--proposals", type=int, metavar="N", help="paths to draw from the model at a time; 0 for none (default: 8)")
    text("--model", metavar="FOLDER", help="a model from cnp-planner train (default: the robot's own)")
    reals("--tool-offset", metavar="N", help="another tool, as x y z and perhaps roll pitch yaw in the tool frame")
    text("--holding", metavar="FILE", help="a scene file of the shapes that the hand holds, posed in the tool frame")
    real("--payload", metavar="KG", help="the mass that the hand holds; needed with --holding")
    real("--approach", metavar="M", help="end with a straight move along the tool's z axis")
    real("--retreat", metavar="M", help="begin with a straight move against the tool's z axis")
    real("--max-tilt", metavar="RAD", help="how far the tool's z axis may turn from its direction at the start")


def _run(**options: Any) -> None:
    outputs = Outputs(**{key: options.pop(key) for key in Outputs._fields if key in options})
    _check_choices(options)
    outputs.check_names()
    with redirect_stdout(sys.stderr), _seldom_collecting():
        inputs = [options[key] for key in ("robot", "srdf", "scene", "request", "holding") if key in options]
        robot = robot_from(options)
        outputs.check_spared([*map(Path, inputs), *_own_files(robot, options.get("model"))])
        arguments = _arguments(options, robot)
        plan = cnp.plan  # Imports the planner, which is no part of the planning time.
        began = perf_counter()
        trajectory = plan(**arguments)
        seconds = perf_counter() - began
        outputs.write(trajectory)
    outputs.report(trajectory, seconds)


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Python would spend a quarter of the run looking for garbage among numba's objects, most of it as it exits."""
    atexit.register(gc.freeze)
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _check_choices(options: dict[str, Any]) -> None:
    """Those that argparse's groups cannot express."""
    if "goal_position" not in options and options.keys() & set(_ORIENTATIONS):
        raise ValueError("give --quat-xyzw, --quat-wxyz or --rpy only with --goal-position")
    if "request" not in options and "start" not in options:
        raise ValueError("give --start with --goal-position or --goal-joints. See --help")
    for key in ("start", "qd0", "tool_offset"):
        if "request" in options and key in options:
            raise ValueError(f"--request gives the start and the goal, so leave out --{key.replace('_', '-')}")


def _own_files(robot: Robot, model: str | None) -> list[Path]:
    """Those of the robot's and the model's folders that are named as an output could be."""
    models = (robot.model_folder or robot.folder / "model") if model is None else Path(model).expanduser()
    return [robot.folder / "robot.json", models / "model.json", models / "report.json"]


def _arguments(options: dict[str, Any], robot: Robot) -> dict[str, Any]:
    """For `plan`. The options that are left at the end have its own names, and override a request's."""
    scene = options.pop("scene", None)
    for key in _FOR_ONE_TOOL:
        if robot.other_tools and key in options:
            ways = "With several, give --goal-joints or --request, and plan from Python to hold things"
            raise ValueError(f"--{key.replace('_', '-')} is for a robot with one tool. {ways}")
    if "holding" in options:
        held = cnp.Scene.load(options["holding"]).obstacles
        if not held:
            raise ValueError(f"--holding must be a scene of at least one shape, but {options['holding']} has none")
        options["holding"] = held[0] if len(held) == 1 else held
    if "request" in options:
        return cnp.read_moveit_request(options.pop("request"), scene, robot) | options
    if offset := options.pop("tool_offset", None):
        if len(offset) not in (3, 6):
            raise ValueError(f"--tool-offset must be x y z, or x y z roll pitch yaw, got {len(offset)} numbers")
        options["tool"] = cnp.Pose(offset[:3], rpy=offset[3:] or None)
    world = {
        "robot": robot,
        "scene": None if scene is None else scene_from(scene, robot),
        "goal_pose": _goal(options, robot),
    }
    return world | {"q0": joints_from(options.pop("start"), "--start", robot)} | options


def _goal(options: dict[str, Any], robot: Robot) -> Any:
    if "goal_joints" in options:
        return cnp.JointGoal(joints_from(options.pop("goal_joints"), "--goal-joints", robot))
    if len(position := options.pop("goal_position")) != 3:
        ways = "An orientation goes after --quat-xyzw, --quat-wxyz or --rpy, and joints after --goal-joints"
        raise ValueError(f"--goal-position must be x, y and z, got {len(position)} numbers. {ways}")
    orientation = {key: options.pop(key) for key in _ORIENTATIONS if key in options}
    return cnp.Pose(position, **orientation) if orientation else cnp.PositionGoal(position)
