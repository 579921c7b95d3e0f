"""Writing files that are never seen half-written."""

import os
from pathlib import Path


def write_whole(path: str | Path, content: bytes) -> None:
    """Write beside the path and then replace it, so that a kill leaves the old file or the new. Makes the folder."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
