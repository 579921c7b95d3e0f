"""Versioned JSON documents, read strictly: nothing in one is ever ignored."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cnp_planner.files import write_whole
from cnp_planner.formats.reading import check_size
from cnp_planner.world.checks import refusal


def write_document(path: str | os.PathLike[str], version: int, document: dict[str, Any], table: str) -> None:
    """Write a line for each key, and last a line for each item of the list `document[table]`."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    head = "".join(f"  {encode(key)}: {encode(value)},\n" for key, value in document.items() if key != table)
    rows = ",".join(f"\n    {encode(row)}" for row in document[table])
    text = f'{{\n  "format": {version},\n{head}  {encode(table)}: [{rows}\n  ]\n}}\n'
    content = text.encode(errors="backslashreplace")  # A lone surrogate becomes its JSON escape.
    check_size(len(content))
    write_whole(Path(path), content)


def parse_document(text: str, newest: int) -> dict[str, Any]:
    """The object in `text`, whose "format" is from 1 to `newest`."""
    try:
        document = json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON: {error}") from None
    if not isinstance(document, dict) or "format" not in document:
        raise ValueError(f'it has no "format" version; expected an object with "format": {newest}')
    version = document["format"]
    if type(version) not in (int, float) or not version >= 1 or version % 1:
        raise refusal('"format"', version, f"a whole number such as {newest}")
    if version > newest:
        raise ValueError(f"its format {version} is newer than format {newest}, which this version reads; upgrade")
    return document


@contextmanager
def within(place: str) -> Iterator[None]:
    """Start the message of any ValueError with the place in the document that it is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r:.80} is repeated within one object")
    return entries
