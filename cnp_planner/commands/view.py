"""`cnp-planner view`."""

from contextlib import suppress
from typing import Any

from cnp_planner.commands import add_command
from cnp_planner.commands._arguments import HOME, Joints, Once, add_robot_and_scene, joints_from, robot_from, scene_from
from cnp_planner.extras import needs_extra


def add_to(commands: Any) -> None:
    add = add_command(commands, "view", _run, "drag a goal or an obstacle in the browser, and see the plan")
    add("scene", action=Once, nargs="?", metavar="SCENE", help="the same as --scene (default: a small example)")
    add_robot_and_scene(add, several_tools=False)  # A second word after --tool is the scene.
    add("--start", action=Joints, metavar="Q", help="joint positions, perhaps with the fingers' (default: home)")
    add("--host", action=Once, help="where to listen; anyone who reaches it can use the page (default: 127.0.0.1)")
    add("--port", action=Once, type=int, metavar="N", help="0 takes any free one (default: 8080)")


def _run(scene: str | None = None, start: Any = HOME, **options: Any) -> None:
    with needs_extra("sim"):
        from cnp_planner.viewer.serving import serve

    robot = robot_from(options)
    obstacles = None if scene is None else scene_from(scene, robot)
    q0 = joints_from(start, "--start", robot)
    with serve(robot, obstacles, q0, **options) as (page, url), suppress(KeyboardInterrupt):
        print(f"Open {url} in a browser. Ctrl-C stops the viewer.", flush=True)
        page.run()
