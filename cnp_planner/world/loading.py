"""`load_robot`: a robot from a shipped name, a folder or a URDF."""

import os
import threading
from functools import cache
from pathlib import Path
from typing import Any, Unpack

from cnp_planner.formats.robot_folder import DESCRIPTION_FILE, URDF_FILE, read_folder
from cnp_planner.world.importing.options import Options
from cnp_planner.world.robot import SHIPPED, Robot, links_on

_LOADING = threading.Lock()
AnyRobot = Robot | str | os.PathLike[str]


def load_robot(
    robot: AnyRobot = "panda", tool: str | None = None, base: str | None = None, **options: Unpack[Options]
) -> Robot:
    """Load a shipped robot by name, or any robot from its folder or URDF. The same arguments give the same object.

    A `Robot`, given alone, is returned as it is.

    `tool` names the frame that goals refer to. In a folder it is any frame fixed to the last arm joint, and by default
    the folder's own. In a URDF it is any frame: the arm is the joints that lead to it.

    `base` names the link whose frame all poses and scenes are in, such as a UR controller's "base". It is any link that
    no joint moves, and by default the URDF's root. Gravity stays along the root's -z.

    A URDF is imported once and then cached. Its `options` are `package_dirs`, where meshes are looked for; `srdf`,
    which names the links that may touch; `unchecked_links`, whose geometry is left out; the limits `lower`, `upper`,
    `velocity`, `acceleration`, `jerk`, `effort`, `torque_rate` and `max_tool_speed`; `home`; and `fingers`.
    A warning lists whatever had to be assumed, for a URDF and for a folder that was made from one.
    """
    if isinstance(robot, Robot) and tool is None and base is None and not options:
        return robot
    if not isinstance(robot, str | os.PathLike):
        raise ValueError(f"robot must be a URDF file, a folder or one of {', '.join(_shipped())}; got {robot!r}")
    if not isinstance(tool, str | None):
        raise ValueError(f"tool must be the name of a frame, got {tool!r}")
    if robot not in _shipped() and os.path.isfile(os.path.expanduser(robot)):
        from cnp_planner.world.importing.cache import cached_folder
        from cnp_planner.world.importing.report import warn_once

        folder = cached_folder(robot, tool, options)
        with _LOADING:
            loaded = _read_current(folder)
        warn_once(loaded, Path(robot).name)
        return loaded.with_base(base)
    with _LOADING:
        loaded = _read_once(_shipped()[robot], ()) if robot in _shipped() else _read_current(_existing_folder(robot))
    if given := [key for key, value in options.items() if value is not None]:
        raise ValueError(f"{given[0]} is an option for a URDF; the robot {loaded.name!r} has its {DESCRIPTION_FILE}")
    if loaded.folder.parent != SHIPPED:
        from cnp_planner.world.importing.report import warn_once

        warn_once(loaded, loaded.folder.name)
    return loaded.with_tool(loaded.tool if tool is None else tool).with_base(base)


def read_robot(folder: Path) -> Robot:
    """Read and check a robot folder, with no caching."""
    description, model = read_folder(folder)
    if folder.parent != SHIPPED:  # The tests check those.
        from cnp_planner.world.importing.folder_check import check_folder

        check_folder(folder, description, model)
    return Robot(**vars(description), folder=folder, model=model, own_tools=description.tools)


def shipped_base_links() -> list[str]:
    """The name of each shipped robot's root link."""
    return [next(iter(links_on(load_robot(name), 0))) for name in _shipped()]


@cache
def _shipped() -> dict[Any, Path]:
    return {file.parent.name: file.parent for file in sorted(SHIPPED.glob(f"*/{DESCRIPTION_FILE}"))}


def _existing_folder(robot: str | os.PathLike[str]) -> Path:
    folder = os.path.expanduser(robot)
    if not os.path.isdir(folder):
        names = ", ".join(_shipped())
        raise ValueError(f"unknown robot {str(robot)!r}: it is not a URDF file, a folder or one of {names}")
    return Path(folder).resolve()


def _read_current(folder: Path) -> Robot:
    """A user's folder is read again once it has been edited."""
    files = (
        [] if folder.parent == SHIPPED else [folder / DESCRIPTION_FILE, folder / URDF_FILE, *folder.glob("meshes/*")]
    )
    stamp = tuple((status.st_mtime_ns, status.st_size) for status in map(os.stat, filter(os.path.exists, files)))
    return _read_once(folder, stamp)


@cache
def _read_once(folder: Path, stamp: tuple[tuple[int, int], ...]) -> Robot:
    return read_robot(folder)
