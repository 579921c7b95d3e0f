"""Make a robot folder from a URDF."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Unpack

import numpy as np

from cnp_planner.files import write_whole
from cnp_planner.formats.documents import within
from cnp_planner.formats.robot_file import format_description
from cnp_planner.formats.robot_folder import DESCRIPTION_FILE, UNFINISHED_FILE, URDF_FILE
from cnp_planner.world.importing.arm import Arm, build_arm
from cnp_planner.world.importing.collision import fit_collision_model
from cnp_planner.world.importing.fixtures import fixture_entries
from cnp_planner.world.importing.home import choose_home
from cnp_planner.world.importing.limits import torque_rates
from cnp_planner.world.importing.meshes import read_meshes
from cnp_planner.world.importing.options import Location, Options, absolute, checked_options
from cnp_planner.world.importing.pairs import neighbours, shell_pairs
from cnp_planner.world.importing.portable_urdf import portable_urdf
from cnp_planner.world.importing.shells import read_shells
from cnp_planner.world.importing.srdf import read_srdf
from cnp_planner.world.importing.tool import evident_tool
from cnp_planner.world.importing.tree import Tree
from cnp_planner.world.importing.urdf import read_urdf
from cnp_planner.world.loading import read_robot
from cnp_planner.world.robot import Robot


class Extras(NamedTuple):
    """What `import_robot` takes and `load_robot` does not."""

    shell_urdf: Path | None = None
    shell_links: Sequence[tuple[str, str]] = ()
    cut: bool = True
    entries: Mapping[str, Any] | None = None


_NO_EXTRAS = Extras()


def import_robot(
    urdf: Location,
    folder: Location,
    *,
    tool: str | None = None,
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
    urdf, folder, checked = absolute(urdf, "urdf"), absolute(folder, "folder").resolve(), checked_options(options)
    extras = Extras(absolute(shell_urdf, "shell_urdf") if shell_urdf else None, shell_links, cut, entries)
    tree = read_urdf(urdf, checked.get("package_dirs", ()), checked.get("unchecked_links", ()))
    with within(f"cannot import {urdf}"):
        files = folder_files(tree, tool, checked, extras)
    _install(folder, files)
    return read_robot(folder)


def folder_files(
    tree: Tree, tool: str | None, options: Mapping[str, Any], extras: Extras = _NO_EXTRAS
) -> dict[str, bytes]:
    """The contents of the robot's folder by relative path, with `robot.json` last. Each step edits the tree."""
    tool = evident_tool(tree) if tool is None else tool
    srdf = read_srdf(options.get("srdf"), tree)
    read_meshes(tree)
    arm = build_arm(tree, tool, options)
    shells = read_shells(extras.shell_urdf, arm.survey.model) if extras.shell_urdf else []
    shells_apart = shell_pairs(arm.survey, shells, srdf.disabled or neighbours(tree), extras.shell_links)
    collision = fit_collision_model(tree, arm, srdf.disabled, len(shells), extras.cut)
    home = choose_home(tree, arm, collision.apart, srdf.states, options)
    urdf, meshes, paths = portable_urdf(tree)
    description = {
        "name": tree.name,
        "tool": tool,
        "joint_names": [joint.name for joint in arm.joints],
        "finger_names": list(arm.fingers),
        "fingers": list(arm.fingers.values()),
        "home": home,
        "limits": arm.limits,
        **_format_2_limits(arm, options),
        "assumed": tree.assumed,
        "notes": tree.notes,
        "mimics": [joint.mimic for joint in tree.joints.values() if joint.mimic],
        "fixtures": fixture_entries(tree, collision.fixtures, paths),
        "pairs": collision.pairs,
        "snug_pairs": collision.snug_pairs,
        "bodies": collision.bodies,
        "shells": shells,
        "shell_pairs": shells_apart,
        **(extras.entries or {}),
    }
    return {**meshes, URDF_FILE: urdf.encode(), DESCRIPTION_FILE: format_description(description).encode()}


def _format_2_limits(arm: Arm, options: Mapping[str, Any]) -> dict[str, Any]:
    """Only those that limit something, so that any other robot is written in format 1."""
    limits = {"max_tool_speed": options.get("max_tool_speed", np.inf), "torque_rate": torque_rates(arm.joints, options)}
    return {key: value for key, value in limits.items() if np.isfinite(value).any()}


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for path, content in files.items():
        write_whole(folder / path, content)


def _install(folder: Path, files: dict[str, bytes]) -> None:
    """Write the files once they are seen to load. A folder that exists is kept: a shell may be in it, or a mount."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{folder.name}.", dir=None if folder.is_dir() else folder.parent) as scratch:
        write_files(staged := Path(scratch, folder.name), files)
        read_robot(staged)
        if not folder.is_dir():
            staged.replace(folder)
            return
    write_files(folder, {UNFINISHED_FILE: b"", **files})
    (folder / UNFINISHED_FILE).unlink()
