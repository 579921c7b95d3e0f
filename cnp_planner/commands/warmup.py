"""`cnp-planner warmup`."""

from time import perf_counter
from typing import Any

import cnp_planner
from cnp_planner.commands import add_command


def add_to(commands: Any) -> None:
    add_command(commands, "warmup", _run, "compile the kernels now, and not at the first plan")


def _run() -> None:
    began = perf_counter()
    robot = cnp_planner.load_robot()
    cnp_planner.plan(robot.home, robot.tool_pose(robot.home + 0.1)).sample()
    cnp_planner.nearest(robot.home, cnp_planner.Scene([cnp_planner.PointCloud([(1.0, 0.0, 0.0)])]))
    print(f"Ready to plan, after {perf_counter() - began:.1f} s.")
