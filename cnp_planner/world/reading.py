"""The one way that a file is read: its size limit, its encoding, and errors that name it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO, TextIOWrapper
from xml.etree import ElementTree

MAX_BYTES = 256 * 2**20


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[str]:
    """Give a file's text, and turn a failure to read or parse it into a ValueError that names the file."""
    with reading_bytes(path) as content:
        yield TextIOWrapper(BytesIO(content), encoding="utf-8-sig").read()


@contextmanager
def reading_bytes(path: str | os.PathLike[str]) -> Iterator[bytes]:
    """As `reading`, for a file that need not be text."""
    try:
        check_size(os.stat(path).st_size)
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
        check_size(len(content))  # A pipe has no size until it is read.
        yield content
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError(f"cannot read {path}: it is not UTF-8 text") from None
    except ElementTree.ParseError as error:
        raise ValueError(f"cannot read {path}: it is not valid XML: {error}") from None
    except RecursionError:
        raise ValueError(f"cannot read {path}: it is nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"cannot read {path}: {error}") from None


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"the file is larger than the limit of {MAX_BYTES // 2**20} MiB")
