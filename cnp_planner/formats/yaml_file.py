"""YAML as dicts, lists and strings, within limits.

Scalars stay strings, for the schema to convert by what it expects. YAML's own guesses would make a string of 1e-3, and
a boolean of an object named "no". Nothing is built from a tag.
"""

import re
from collections.abc import Iterable
from typing import Any, ClassVar

import yaml

from cnp_planner.formats.documents import without_repeats

MAX_DEPTH = 32
MAX_VALUES = 5_000_000  # with each alias counted as what it stands for

_NULL, _MERGE, _STRING = (f"tag:yaml.org,2002:{kind}" for kind in ("null", "merge", "str"))
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_SafeLoader):
    yaml_implicit_resolvers: ClassVar = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag in (_NULL, _MERGE)]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """Refuse a repeated key, where PyYAML would keep the last, and leave out those without a value."""
        if any(key.tag not in (_STRING, _MERGE) for key, _ in node.value):
            raise _fault(node, "a key is not a name")
        without_repeats([(key.value, value) for key, value in node.value])
        super().flatten_mapping(node)
        merged = {key.value: (key, value) for key, value in node.value}
        node.value = [(key, value) for key, value in merged.values() if value.tag != _NULL]


def parse_yaml(text: str) -> Any:
    """The one document in `text`. Keys without a value are left out, and so are empty documents."""
    try:
        _check_limits(yaml.parse(text, _Loader))
        documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.YAMLError as error:
        hint = "; indent with spaces, not tabs" if re.search(r"^ *\t", text, re.MULTILINE) else ""
        raise ValueError(f"it is not valid YAML: {' '.join(str(error).split())}{hint}") from None
    if len(documents) != 1:
        raise ValueError(f"it must hold one YAML document, and holds {len(documents)}")
    return documents[0]


def _check_limits(events: Iterable[Any]) -> None:
    """PyYAML has none: deep nesting overflows its C stack, and a few aliases can stand for billions of values."""
    count = 0
    sizes: dict[str | None, int] = {}  # By anchor.
    unclosed = []  # Each collection's anchor, and the count before it.
    for event in events:
        if getattr(event, "tag", None) is not None:
            raise _fault(event, f"tags are not read, got {event.tag!r:.80}")
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1
            count += 1
        elif isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, count))
            count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = unclosed.pop()
            sizes[anchor] = count - before
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in sizes:
                raise _fault(event, f"the alias *{event.anchor} does not follow a complete value of that name")
            count += sizes[event.anchor]
        if len(unclosed) > MAX_DEPTH:
            raise _fault(event, f"it is nested more than {MAX_DEPTH} levels deep")
        if count > MAX_VALUES:
            raise ValueError(f"it holds more than {MAX_VALUES:,} values, with its aliases written out")


def _fault(event_or_node: Any, cause: str) -> ValueError:
    return ValueError(f"line {event_or_node.start_mark.line + 1}: {cause}")
