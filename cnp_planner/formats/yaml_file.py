"""YAML as dicts, lists and strings, within limits.

Scalars stay strings, for the reader to convert by what it expects. YAML's own guesses would make a string of 1e-3, and
a boolean of an object named "no". Nothing is built from a tag.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from cnp_planner.formats.documents import without_repeats

MAX_DEPTH = 32
MAX_VALUES = 5_000_000  # with each alias counted as what it stands for

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")


def parse_yaml(text: str) -> Any:
    """The one document in `text`. Keys without a value are left out, and so are empty documents."""
    try:
        events = yaml.parse(text, _LOADER)
        builder = _Builder(events)
        trees = [builder.value(next(events), 0) for event in events if isinstance(event, yaml.DocumentStartEvent)]
    except yaml.YAMLError as error:
        hint = "; indent with spaces, not tabs" if re.search(r"^ *\t", text, re.MULTILINE) else ""
        raise ValueError(f"it is not valid YAML: {' '.join(str(error).split())}{hint}") from None
    if len(trees := [tree for tree in trees if tree is not None]) != 1:
        raise ValueError(f"it must hold one YAML document, and holds {len(trees)}")
    return trees[0]


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0

    def value(self, event: Any, depth: int) -> Any:
        """The value that starts with `event`."""
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _fault(event, f"the alias *{event.anchor} does not follow a complete value of that name")
            value, size = self._anchors[event.anchor]
            self._add(size)
            return value
        if event.tag is not None:
            raise _fault(event, f"tags are not read, got {event.tag!r:.80}")
        before = self._count
        self._add(1)
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in _NULLS else event.value
        else:
            value = self._collection(event, depth + 1)
        if event.anchor is not None:
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _collection(self, start: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise _fault(start, f"it is nested more than {MAX_DEPTH} levels deep")
        items = []
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            items.append(self.value(event, depth))
        if isinstance(start, yaml.SequenceStartEvent):
            return items
        if not all(isinstance(key, str) for key in items[::2]):
            raise _fault(start, "a key is not a name")
        entries = without_repeats(list(zip(items[::2], items[1::2], strict=True)))
        merged = entries.pop("<<", [])
        for inherited in merged if isinstance(merged, list) else [merged]:
            if not isinstance(inherited, dict):
                raise _fault(start, "only mappings can be merged with <<")
            entries = inherited | entries
        return {key: value for key, value in entries.items() if value is not None}

    def _add(self, values: int) -> None:
        self._count += values
        if self._count > MAX_VALUES:
            raise ValueError(f"it holds more than {MAX_VALUES:,} values, with its aliases written out")


def _fault(event: Any, cause: str) -> ValueError:
    return ValueError(f"line {event.start_mark.line + 1}: {cause}")
