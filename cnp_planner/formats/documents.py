"""Versioned JSON documents, read strictly: nothing in one is ever ignored."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from types import NoneType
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


def check_keys(value: Any, name: str, required: Sequence[str], optional: Sequence[str] = ()) -> None:
    """Refuse all but an object with these keys, each of which has a value that Python could not mistake."""
    valid = (*required, *optional)
    if not isinstance(value, dict):
        raise refusal(name, value, f"an object with the keys {', '.join(valid)}")
    for key, entry in value.items():
        if key not in valid:
            raise ValueError(f"{name} has the unknown key {key!r:.80}; valid keys: {', '.join(valid)}")
        if _has_literal(entry):
            raise refusal(key, entry, "free of null, true and false")
    if missing := [key for key in required if key not in value]:
        raise ValueError(f"{name} lacks the key {missing[0]!r}")


@contextmanager
def within(place: str) -> Iterator[None]:
    """Start the message of any ValueError with the place in the document that it is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def _has_literal(value: Any) -> bool:
    """True would pass for 1, and None for an argument left out."""
    level = [value]
    while not (kinds := set(map(type, level))) & {bool, NoneType} and list in kinds:
        level = list(chain.from_iterable(level if kinds == {list} else (one for one in level if type(one) is list)))
    return bool(kinds & {bool, NoneType})


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r:.80} is repeated within one object")
    return entries
