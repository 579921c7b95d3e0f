"""Find the file that a URDF means by a mesh's filename, without ROS."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

MOST_LISTED = 24
_OPTIONS = "package_dirs, or name the link in unchecked_links to plan as if it were not there"


def find_mesh(filename: str, urdf: Path, package_dirs: Sequence[Path]) -> Path:
    """The first file that exists. Failing that, one whose name differs only in case, as on Windows it would do."""
    text = filename.strip().replace("\\", "/")
    tried = list(dict.fromkeys(path for name in (text, unquote(text)) for path in _places(name, urdf, package_dirs)))
    for path in tried:
        if os.path.isfile(path):
            return path
    for path in tried:
        names = sorted(os.listdir(path.parent)) if os.access(f"{path.parent}/", os.R_OK) else []
        if alike := [name for name in names if name.lower() == path.name.lower() and (path.parent / name).is_file()]:
            return path.parent / alike[0]
    listed = "".join(f"\n  {path}" for path in tried[:MOST_LISTED])
    raise ValueError(f"the mesh {filename!r} was not found; give its package's folder in {_OPTIONS}. Tried:{listed}")


def _places(name: str, urdf: Path, package_dirs: Sequence[Path]) -> Iterator[Path]:
    scheme, _, rest = name.rpartition("://")
    near = [urdf.parent, *urdf.resolve().parents]
    if scheme in ("", "file"):
        yield from (folder / rest for folder in (urdf.parent, *package_dirs, *near[1:3]))
        return
    if scheme not in ("package", "model"):
        fault = f"the mesh {name!r} is not a file on this computer"
        raise ValueError(f"{fault}; use a relative or package:// path, with its folder in {_OPTIONS}")
    package, _, inside = (rest := rest.lstrip("/")).partition("/")
    for folder in package_dirs:
        yield from (folder / rest, *([folder / inside] if folder.name == package else []))
    yield from (folder / rest for folder in (*near, *_ros_folders()))
    # The package's folder may have been renamed, as a download's often is.
    yield from (folder / inside for folder in (*package_dirs, *near[:4]))


def _ros_folders() -> Iterator[Path]:
    for variable, below in (("ROS_PACKAGE_PATH", ""), ("AMENT_PREFIX_PATH", "share")):
        yield from (Path(folder, below).absolute() for folder in os.getenv(variable, "").split(os.pathsep) if folder)
