"""Writing a robot as a folder that stands alone."""

from copy import deepcopy
from dataclasses import fields
from hashlib import sha256
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import trimesh

from cnp_planner.files import write_files
from cnp_planner.formats.reading import reading_bytes
from cnp_planner.formats.robot_file import format_description
from cnp_planner.formats.robot_folder import DESCRIPTION_FILE, URDF_FILE
from cnp_planner.formats.shape_entries import pose_entry, shape_entry
from cnp_planner.world.composing.assembly import Assembly
from cnp_planner.world.description import Description
from cnp_planner.world.importing.cache import VARIABLE, cache_root
from cnp_planner.world.importing.hulls import faces_of
from cnp_planner.world.importing.installing import install
from cnp_planner.world.placing import shifted_scene

_REQUIRED = ("finger_names", "fingers", "pairs")  # Entries of robot.json that are written even when empty.

Files = dict[str, bytes]


def save_folder(robot: Assembly, folder: Path, model_folder: Path | None) -> None:
    """A new folder appears whole. An empty one is kept, as a shell may be in it, and loads only once it is full."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"cannot save the robot in {folder}, which is not an empty folder; choose a new one")
    files = _folder_files(robot)
    if model_folder:
        files |= {f"model/{path.name}": _content(path) for path in model_folder.iterdir() if path.is_file()}
    install(folder, files)


def folder_in_cache(robot: Assembly) -> Path:
    """It is named by its contents, so processes that race here write the same bytes. It has no proposal model."""
    files = _folder_files(robot)
    digests = [(path, sha256(content).hexdigest()) for path, content in files.items()]
    folder = cache_root() / "composed" / sha256(repr(digests).encode()).hexdigest()[:32]
    try:
        write_files(folder, files)
    except OSError as error:
        raise ValueError(f"cannot write in {folder}: {error.strerror}; set {VARIABLE} to another folder") from None
    return folder


def _folder_files(robot: Assembly) -> Files:
    """By relative path, with `robot.json` last."""
    files = _urdf_and_meshes(robot)
    for name in dict.fromkeys(path.name for path in robot.licences):
        texts = [_content(path) for path in robot.licences if path.name == name]
        files[name] = b"\n\n".join(dict.fromkeys(texts))
    return files | {DESCRIPTION_FILE: format_description(_document(robot)).encode()}


def _urdf_and_meshes(robot: Assembly) -> Files:
    """A mesh keeps the name of its file, with a number before it if another has that name."""
    tree = deepcopy(robot.tree)
    files: Files = {}
    paths = {}
    for key, source in robot.meshes.items():
        name = Path(key).name
        while f"meshes/{name}" in files:
            name = f"{len(files)}_{name}"
        paths[key] = f"meshes/{name}"
        files[paths[key]] = _content(source) if isinstance(source, Path) else _stl(source)
    for mesh in tree.iter("mesh"):
        mesh.set("filename", paths[mesh.attrib["filename"]])
    tree.insert(0, ElementTree.Comment(" Written by cnp_planner. robot.json says where the root link is mounted. "))
    ElementTree.indent(tree)
    return files | {URDF_FILE: (ElementTree.tostring(tree, encoding="unicode") + "\n").encode()}


def _content(path: Path) -> bytes:
    with reading_bytes(path) as content:
        return content


def _stl(hull: np.ndarray) -> bytes:
    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(faces_of(hull)), process=False)
    return trimesh.exchange.stl.export_stl(mesh)


def _document(robot: Assembly) -> dict[str, Any]:
    """The entries of `robot.json`, without those that say nothing, so that it has the lowest format it can."""
    document = {field.name: getattr(robot, field.name) for field in fields(Description)}
    if robot.own_tools == robot.tools:
        del document["own_tools"]
    if robot.max_tool_speed == np.inf:
        del document["max_tool_speed"]
    if robot.mount:
        document["mount"] = {"link": robot.mount.link, "pose": pose_entry(robot.mount.pose)}
    if robot.fixtures or robot.fixtures.allowed:
        at_root = shifted_scene(robot.fixtures, robot.root.inverse())
        document["fixtures"] = {"obstacles": list(map(shape_entry, at_root)), "allowed": at_root.allowed}
    return {key: value for key, value in document.items() if key in _REQUIRED or isinstance(value, np.ndarray) or value}
