"""Putting a robot folder's files in place, so that it is never found half written."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from cnp_planner.files import write_files
from cnp_planner.formats.robot_folder import UNFINISHED_FILE, read_folder
from cnp_planner.world.importing.folder_check import check_folder


def install(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write the files once they are seen to load. A folder that exists is kept: a shell may be in it, or a mount."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{folder.name}.", dir=None if folder.is_dir() else folder.parent) as scratch:
        staged = Path(scratch, folder.name)
        write_files(staged, files)
        description, _, model = read_folder(staged)
        check_folder(staged, description, model)
        if not folder.is_dir():
            staged.replace(folder)
            return
    write_files(folder, {UNFINISHED_FILE: b"", **files})
    (folder / UNFINISHED_FILE).unlink()
