"""Writing files that are never seen half-written."""

import errno
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path

STDOUT = 1
PARTIAL = ".partial"


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace the file that a path leads to in one step, so that a kill leaves the old or the new. Makes the folder.

    The file keeps its permissions, and a read-only one is refused. A pipe or a device is written to, and not replaced.
    """
    path = os.path.expanduser(path)
    try:
        if is_stream(path):
            with open(os.dup(STDOUT) if is_stdout(path) else path, "wb") as stream:
                stream.write(content)
        else:
            with replacing(Path(os.path.realpath(path))) as partial:
                partial.write_bytes(content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None  # Not the name of the partial file.


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[BytesIO]:
    """`write_whole`, for a library that writes to an open file."""
    file = BytesIO()
    yield file
    write_whole(path, file.getvalue())


def is_stream(path: str | os.PathLike[str]) -> bool:
    return is_stdout(path) or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))


def is_stdout(path: str | os.PathLike[str]) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.fstat(STDOUT))
    except OSError:
        return False


@contextmanager
def replacing(path: Path, *, folder: bool = False) -> Iterator[Path]:
    """An empty hidden file or folder beside a resolved path, which takes that path's place once it has been written."""
    with suppress(FileExistsError):  # Making the partial gives the clearer "Not a directory".
        path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:32]}.{os.urandom(4).hex()}{PARTIAL}")
    if folder:
        partial.mkdir()
    else:
        partial.touch(exist_ok=False)
    try:
        if path.is_file():
            _inherit_permissions(partial, path)
        yield partial
        if not folder:
            with partial.open("ab") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        if folder:
            shutil.rmtree(partial, ignore_errors=True)
        else:
            partial.unlink(missing_ok=True)


def _inherit_permissions(new: Path, old: Path) -> None:
    if not os.access(old, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    status = old.stat()
    for owner in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError, AttributeError):  # Only root can give a file away, and Windows has no such call.
            os.chown(new, *owner)
    with suppress(OSError):  # Some mounts have no permissions to set.
        shutil.copymode(old, new)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """By relative path. One that is already right is left alone."""
    for name, content in files.items():
        path = folder / name
        if not path.is_file() or path.read_bytes() != content:
            write_whole(path, content)
