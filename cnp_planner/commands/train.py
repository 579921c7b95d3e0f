"""`cnp-planner train`."""

from functools import partial
from typing import Any

from cnp_planner.commands import add_command
from cnp_planner.commands._arguments import Once, add_robot, robot_from
from cnp_planner.extras import needs_extra


def add_to(commands: Any) -> None:
    about = "train a proposal model, for generated scenes or for your own; run it again to resume"
    add = add_command(commands, "train", _run, about)
    once = partial(add, action=Once)
    files = partial(add, action="extend", nargs="+", metavar="FILE")
    once("--out", required=True, metavar="FOLDER", help="the new model folder")
    add_robot(add)
    files("--scenes", help="scene files of your cell (default: generated scenes)")
    files("--trajectories", help="recorded motions, as saved trajectories or CSV")
    once("--minutes", type=float, help="about how long to take (default: 10)")
    once("--steps", type=int, help="train for this many steps in place of --minutes; a seed then repeats the model")
    once("--seed", type=int, help="(default: 0)")
    once("--cores", type=int, help="local cores to use (default: all)")
    once("--processes", type=int, help="processes that train together, one for each GPU (default: 1)")
    once("--ray", metavar="ADDRESS", help="make the expert data on this Ray cluster, and not on local cores")


def _run(out: str, **options: Any) -> None:
    with needs_extra("train"):
        from cnp_planner.learning.report import as_table
        from cnp_planner.learning.training import train

    robot = robot_from(options)
    report = train(out, robot=robot, **options)
    print(f"On problems that it was not trained on:\n{as_table(report)}\nUse it with plan(..., model={out!r}).")
