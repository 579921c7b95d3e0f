"""Keep each imported URDF as a robot folder in the user's cache, named by a hash of all that went into it."""

import json
import os
import threading
from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from cnp_planner.files import write_files
from cnp_planner.formats.documents import within
from cnp_planner.formats.reading import reading_bytes
from cnp_planner.formats.robot_folder import DESCRIPTION_FILE
from cnp_planner.world.importing.options import Location, Tools, absolute, checked_options, checked_tools
from cnp_planner.world.importing.tree import Tree
from cnp_planner.world.importing.urdf import read_urdf

VARIABLE = "CNP_PLANNER_CACHE"
MANIFEST = "checksums.json"

Stamps = dict[str, tuple[int, ...] | None]
_known: dict[str, tuple[Path, Stamps]] = {}  # By arguments: the folder, and how the files stood when it was found.
_IMPORTING = threading.Lock()


def cached_folder(urdf: Location, tool: Tools, options: Mapping[str, Any]) -> Path:
    """The robot's folder, which is made unless it is there and whole. A repeated call reads no file."""
    urdf = absolute(urdf, "robot")
    tools = checked_tools(tool)
    options = checked_options(options)
    arguments = repr((urdf, tools, options, os.getenv(VARIABLE)))
    folder, stamps = _known.get(arguments, (None, {}))
    if folder is None or stamps != _stamps(stamps):
        with _IMPORTING:
            folder, _ = _known[arguments] = _find_or_import(urdf, tools, options)
    return folder


def _find_or_import(urdf: Path, tools: tuple[str, ...], options: dict[str, Any]) -> tuple[Path, Stamps]:
    sources = [urdf, *([options["srdf"]] if "srdf" in options else [])]
    stamps = _stamps(sources)
    tree = read_urdf(urdf, options.get("package_dirs", ()), options.get("unchecked_links", ()))
    meshes = [piece.file for link in tree.links.values() for piece in link.pieces if piece.file]
    stamps |= _stamps(meshes)
    folder = cache_root() / "robots" / _key(tree, [*sources, *meshes], tools, options)
    if not _is_whole(folder):
        from cnp_planner.world.importing.contents import folder_files

        with within(f"cannot import {urdf}"):
            files = folder_files(tree, tools, options)
        if stamps != _stamps(stamps):
            raise ValueError(f"{urdf} or one of its files changed while it was being imported; load it again")
        # Processes that race here write the same bytes, and replace each file whole.
        files[MANIFEST] = json.dumps({path: sha256(content).hexdigest() for path, content in files.items()}).encode()
        try:
            write_files(folder, files)
        except OSError as error:
            raise ValueError(f"cannot write in {folder}: {error.strerror}; set {VARIABLE} to another folder") from None
    return folder, stamps | _stamps([folder / DESCRIPTION_FILE])


def cache_root() -> Path:
    return Path(os.getenv(VARIABLE) or user_cache_path("cnp_planner")).expanduser().resolve()


def content_key(files: list[Path], *others: object) -> str:
    """A name for the files' contents and the other values, with this importer."""
    digests = {path: _digest(path) for path in dict.fromkeys(files)}
    inputs = _version(), [digests[path] for path in files], others
    return sha256(repr(inputs).encode()).hexdigest()[:32]


def _key(tree: Tree, sources: list[Path], tools: tuple[str, ...], options: dict[str, Any]) -> str:
    values = {key: value for key, value in options.items() if key not in ("srdf", "package_dirs")}
    return content_key(sources, tree.name, tree.notes, tools, values)


@cache
def _version() -> list[str]:
    """The importer's own source, so that no change to it can leave a stale robot."""
    package = Path(__file__).parents[2]
    return [_digest(path) for folder in ("world", "formats") for path in sorted((package / folder).rglob("*.py"))]


def _is_whole(folder: Path) -> bool:
    try:
        checksums = dict(json.loads((folder / MANIFEST).read_bytes()))
        return DESCRIPTION_FILE in checksums and all(_digest(folder / path) == own for path, own in checksums.items())
    except (OSError, ValueError, TypeError):
        return False


def _digest(path: Path) -> str:
    with reading_bytes(path) as content:
        return sha256(content).hexdigest()


def _stamps(paths: Iterable[Path | str]) -> Stamps:
    stamps: Stamps = {}
    for path in map(str, paths):
        try:
            status = os.stat(path)
            stamps[path] = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
        except OSError:
            stamps[path] = None
    return stamps
