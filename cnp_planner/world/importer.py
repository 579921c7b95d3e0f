"""Make a robot folder from a URDF."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from cnp_planner.formats.documents import within
from cnp_planner.world.importing.contents import Extras, folder_files
from cnp_planner.world.importing.installing import install
from cnp_planner.world.importing.options import Location, Options, Tools, absolute, checked_options, checked_tools
from cnp_planner.world.importing.urdf import read_urdf
from cnp_planner.world.loading import read_robot
from cnp_planner.world.robot import Robot


def import_robot(
    urdf: Location,
    folder: Location,
    *,
    tool: Tools = None,
    shell_urdf: Location | None = None,
    shell_links: Sequence[tuple[str, str]] = (),
    cut: bool = True,
    entries: Mapping[str, Any] | None = None,
    **options: Unpack[Options],
) -> Robot:
    """Write the robot into `folder`, and return it as read from there. `tool` and the options are `load_robot`'s.

    A new folder appears whole or not at all. In one that exists, only the importer's own files are replaced.

    `shell_urdf` has the same links, with the controller's self-collision capsules as their collision geometry. Those
    are kept apart for the pairs of links that the SRDF leaves enabled, and for the pairs in `shell_links`.
    `cut=False` leaves each mesh one hull, and `entries` are added to `robot.json`.
    """
    urdf = absolute(urdf, "urdf")
    folder = absolute(folder, "folder").resolve()
    tools = checked_tools(tool)
    checked = checked_options(options)
    extras = Extras(absolute(shell_urdf, "shell_urdf") if shell_urdf else None, shell_links, cut, entries)
    tree = read_urdf(urdf, checked.get("package_dirs", ()), checked.get("unchecked_links", ()))
    with within(f"cannot import {urdf}"):
        files = folder_files(tree, tools, checked, extras)
    install(folder, files)
    return read_robot(folder)
