"""Time what surrounds a plan, through Python, the command, the simulator, the environment and the viewer.

Each row is the median in milliseconds on a small input, a usual one and one of ten times that size.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import gymnasium
import numpy as np
import trimesh

import cnp_planner as cnp
from cnp_planner import sim
from cnp_planner.viewer.serving import serve
from cnp_planner.viewer.session import Arrangement

OBSTACLES, ITEMS, SECONDS, PIXELS = (10, 100, 1000), (1000, 100_000, 1_000_000), (0.2, 1.5, 15.0), (64, 256, 810)
PATIENCE = 0.5  # Seconds for which a call is repeated.
GOAL = cnp.Pose((0.45, 0.45, 0.2), quat_xyzw=(1, 0, 0, 0))
SCREEN = cnp.Box((0.35, 0.02, 0.42), pose=cnp.Pose((0.5, 0.23, 0.21)), name="screen")  # It blocks the straight move.
HOME = cnp.load_robot().home

Call = Callable[[], Any]
Rows = Iterator[tuple[str, Call]]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", choices=list(GROUPS), help="repeatable; default: all")
    with TemporaryDirectory() as folder:
        for name in parser.parse_args(argv).only or GROUPS:
            rows, sizes = GROUPS[name]
            columns = [{label: _median(call) for label, call in rows(size, Path(folder))} for size in sizes]
            print(f"\n{name:34}" + "".join(f"{size:>12}" for size in sizes))
            for label in columns[0]:
                print(f"{label:34}" + "".join(f"{column.get(label, np.nan):12.3f}" for column in columns), flush=True)


def _median(call: Call) -> float:
    times: list[float] = []
    while len(times) < 2 or sum(times[1:]) < PATIENCE:  # The first call may load something.
        began = perf_counter()
        call()
        times.append(perf_counter() - began)
    return 1000 * median(times[1:])


def _around(number: int) -> np.ndarray:
    """Points on a round wall just within the arm's reach."""
    angle, height = np.random.default_rng(0).uniform((0, 0), (2 * np.pi, 1), (number, 2)).T
    return np.column_stack([0.9 * np.cos(angle), 0.9 * np.sin(angle), height])


def _boxes(number: int) -> cnp.Scene:
    return cnp.Scene([SCREEN, *(cnp.Box((0.04,) * 3, pose=cnp.Pose(at)) for at in _around(number - 1).tolist())])


def _command(*arguments: object) -> Call:
    goal = ["--start", "home", "--goal-position", "0.45", "0.45", "0.2", "--quat-xyzw", "1", "0", "0", "0"]
    command = [sys.executable, "-m", "cnp_planner", "plan", *goal, *map(str, arguments)]
    return partial(subprocess.run, command, check=True, capture_output=True)


def _in_scene(scene: cnp.Scene, moved: str, folder: Path) -> Rows:
    shift, plan = scene[moved].pose @ cnp.Pose((0, 0, 0.001)), partial(cnp.plan, HOME, GOAL, scene=scene)
    yield "move one obstacle", partial(scene.move, moved, shift)
    yield "plan", plan
    yield "is_free", partial(plan().is_free, scene)
    yield "nearest", partial(cnp.nearest, HOME, scene)
    yield "save the scene", partial(scene.save, folder / "scene.json")
    yield "load it", partial(cnp.Scene.load, folder / "scene.json")
    yield "cnp-planner plan", _command("--scene", folder / "scene.json", "--out", folder / "motion.json")
    with serve(cnp.load_robot(), scene, port=0) as (page, _):

        def drag(**change: Any) -> None:
            page.session.ask(**change)
            while not page.session.question.answer:
                page.session.answered.wait()
                page.session.answered.clear()
            page.refresh()

        yield "viewer: drag the goal", partial(drag, goal=GOAL)
        yield "viewer: drag an obstacle", lambda: drag(arrangement=Arrangement(scene, (moved, shift)))


def _obstacles(number: int, folder: Path) -> Rows:
    yield "make the shapes and the scene", partial(_boxes, number)
    yield from _in_scene(scene := _boxes(number), "screen", folder)
    yield "sim.check", partial(sim.check, trajectory := cnp.plan(HOME, GOAL, scene=scene), scene)
    yield "sim.rollout", partial(sim.rollout, trajectory, scene)


def _points(number: int, folder: Path) -> Rows:
    points = _around(number)
    yield "without_robot", partial(cnp.without_robot, points, HOME)
    yield "make the scene", (make := lambda: cnp.Scene([SCREEN, cnp.PointCloud(points, 0.002, name="cloud")]))
    yield from _in_scene(make(), "cloud", folder)


def _triangles(number: int, folder: Path) -> Rows:
    rings = int(np.sqrt(number / 20))
    trimesh.creation.torus(0.95, 0.05, 10 * rings, rings).export(folder / "ring.stl")
    yield (
        "read an STL and make the scene",
        (make := lambda: cnp.Scene([SCREEN, cnp.Mesh(folder / "ring.stl", name="ring")])),
    )
    yield from _in_scene(make(), "ring", folder)


def _seconds(duration: float, folder: Path) -> Rows:
    goal = cnp.JointGoal(HOME + 0.03) if duration < 1 else GOAL
    plan = partial(cnp.plan, HOME, goal, scene=(scene := _boxes(OBSTACLES[0])))
    trajectory = plan(speed=min(plan().duration / duration, 1.0))
    yield "at", partial(trajectory.at, 0.1)
    yield "sample at 1 kHz", trajectory.sample
    yield "save", partial(trajectory.save, folder / "motion.json")
    yield "load", partial(cnp.Trajectory.load, folder / "motion.json")
    yield "to_csv", partial(trajectory.to_csv, folder / "motion.csv")
    yield "to_ros at 1 kHz", partial(trajectory.to_ros, 0.001)
    yield "plot", partial(trajectory.plot, folder / "motion.png")
    yield "sim.check", partial(sim.check, trajectory, scene)
    yield "sim.rollout", partial(sim.rollout, trajectory, scene)


def _robots(name: str, folder: Path) -> Rows:
    robot, python = cnp.load_robot(name), partial(subprocess.run, check=True, capture_output=True)
    load = "import sys, cnp_planner; cnp_planner.load_robot(sys.argv[1])"
    yield "load, with Python's start", partial(python, [sys.executable, "-c", load, name])
    yield "the same from its URDF, cached", partial(python, [sys.executable, "-c", load, robot.urdf])
    yield "forward_kinematics", partial(cnp.forward_kinematics, robot.home, robot=robot)
    yield "inverse_kinematics", partial(cnp.inverse_kinematics, GOAL, robot=robot)
    with gymnasium.make("CnpReach-v0", robot=name) as env:
        seeds = count()
        yield "environment: reset", lambda: env.reset(seed=next(seeds))
        yield "environment: step", partial(env.unwrapped.step, np.zeros(len(robot.home), np.float32))


def _pixels(side: int, folder: Path) -> Rows:
    with gymnasium.make("CnpReach-v0", render_mode="rgb_array", camera=sim.Camera(width=side, height=side)) as env:
        env.reset(seed=0)
        yield "environment: render", env.render


GROUPS: dict[str, tuple[Callable[[Any, Path], Rows], tuple[Any, ...]]] = {
    "obstacles": (_obstacles, OBSTACLES),
    "points": (_points, ITEMS),
    "triangles": (_triangles, ITEMS),
    "seconds": (_seconds, SECONDS),
    "robots": (_robots, ("panda", "fr3", "ur5")),
    "pixels": (_pixels, PIXELS),
}

if __name__ == "__main__":
    main()
