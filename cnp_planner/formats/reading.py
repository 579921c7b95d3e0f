"""The one way that a file is read: its size limit, its encoding, and errors that name it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO, TextIOWrapper
from stat import S_ISFIFO

MAX_BYTES = 256 * 2**20
NOT_UTF8 = "it is not UTF-8 text; save it as UTF-8"


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[str]:
    """Give a file's text, and turn a failure to read or parse it into a ValueError that names the file."""
    with reading_bytes(path) as content:
        yield TextIOWrapper(BytesIO(content), encoding="utf-8-sig").read()


@contextmanager
def reading_bytes(path: str | os.PathLike[str], limit: int = MAX_BYTES) -> Iterator[bytes]:
    """As `reading`, for a file that need not be text."""
    try:
        yield _content(os.path.expanduser(path), limit)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError(f"cannot read {path}: {NOT_UTF8}") from None
    except RecursionError:
        raise ValueError(f"cannot read {path}: it is nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"cannot read {path}: {error}") from None


def is_yaml(path: str | os.PathLike[str]) -> bool:
    return os.path.splitext(path)[1].lower() in (".yaml", ".yml")


def check_size(size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise ValueError(f"the file is larger than the limit of {limit // 2**20} MiB")


def _content(path: str | os.PathLike[str], limit: int) -> bytes:
    status = os.stat(path)
    check_size(status.st_size, limit)
    # Opened in the usual way, a named pipe would wait for ever for a program to write to it.
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
        os.set_blocking(file.fileno(), True)
        content = file.read(limit + 1)
    check_size(len(content), limit)  # A pipe has no size until it is read.
    if not content and S_ISFIFO(status.st_mode):
        raise ValueError("it is a pipe, and nothing writes to it")
    return content
