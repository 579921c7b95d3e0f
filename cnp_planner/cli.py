"""The `cnp-planner` command."""

import argparse
from time import perf_counter

import cnp_planner
from cnp_planner.extras import needs_extra


def main(argv: list[str] | None = None) -> None:
    parser = _parser()
    options = vars(parser.parse_args(argv))
    try:
        options.pop("command")(**options)
    except (ValueError, OSError, ModuleNotFoundError) as error:
        parser.exit(2, f"cnp-planner: error: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "\ncnp-planner: interrupted.\n")


def _warmup() -> None:
    began, robot = perf_counter(), cnp_planner.load_robot()
    cnp_planner.plan(robot.home, robot.tool_pose(robot.home + 0.1)).sample()
    cnp_planner.nearest(robot.home, cnp_planner.Scene([cnp_planner.PointCloud([(1.0, 0.0, 0.0)])]))
    print(f"Ready to plan, after {perf_counter() - began:.1f} s.")


def _train(out: str, **options: object) -> None:
    with needs_extra("train"):
        from cnp_planner.learning.report import as_table
        from cnp_planner.learning.training import train

    report = train(out, **options)  # type: ignore[arg-type]
    print(f"On problems that it was not trained on:\n{as_table(report)}\nUse it with plan(..., model={out!r}).")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cnp-planner", description="Fast, proved motion planning for robot arms.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    about = "compile the kernels now, and not at the first plan"
    commands.add_parser("warmup", help=about, description=about).set_defaults(command=_warmup)

    about = "train a proposal model, for generated scenes or for your own; run it again to resume"
    train = commands.add_parser("train", help=about, description=about, argument_default=argparse.SUPPRESS)
    train.set_defaults(command=_train)
    add = train.add_argument
    add("--out", required=True, metavar="FOLDER", help="the new model folder")
    add("--robot", help="a shipped robot's name or a robot folder (default: panda)")
    add("--scenes", nargs="+", metavar="FILE", help="scene files of your cell (default: generated scenes)")
    add("--trajectories", nargs="+", metavar="FILE", help="recorded motions, as saved trajectories or CSV")
    add("--minutes", type=float, help="about how long to take (default: 10)")
    add("--seed", type=int, help="(default: 0)")
    add("--cores", type=int, help="local cores to use (default: all)")
    add("--processes", type=int, help="processes that train together, one for each GPU (default: 1)")
    add("--ray", metavar="ADDRESS", help="make the expert data on this Ray cluster, and not on local cores")
    return parser
