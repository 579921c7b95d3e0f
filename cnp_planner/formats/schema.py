"""Checking a parsed JSON or YAML document against a msgspec schema, with errors that say where and what is valid."""

import re
import sys
from collections.abc import Callable, Iterable
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, inspect

from cnp_planner.world.checks import refusal

T = TypeVar("T")

Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max, description="a finite number")]
Positive = Annotated[float, Meta(gt=0, le=sys.float_info.max, description="a positive number")]
NotNegative = Annotated[float, Meta(ge=0, le=sys.float_info.max, description="a finite number, from 0 up")]
Index = Annotated[float, Meta(ge=0, lt=sys.maxsize, multiple_of=1, description="a whole number, from 0")]

_OBJECTS = (inspect.StructType, inspect.DictType)
_LISTS = (inspect.CollectionType, inspect.TupleType)
_WORDS = {"float": "a number", "int": "a whole number", "str": "a string", "array": "a list", "object": "an object"}


class Entry(msgspec.Struct, forbid_unknown_fields=True):
    """An object in a file. Nothing in one is ever ignored."""


def convert(
    document: Any, schema: type[T], name: str, *, strict: bool = True, hook: Callable[[type, Any], Any] | None = None
) -> T:
    """The document as its schema's type. `name` is what an error calls the whole of it."""
    try:
        return msgspec.convert(document, schema, strict=strict, dec_hook=hook)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$")
        path = path.removesuffix("`")
        kind, value = _follow(path, inspect.type_info(schema), document)
        raise _explained(cause, path.removeprefix(".") or name, kind, value) from None


def check_format(version: float, newer_keys: Iterable[str]) -> None:
    """Refuse a file of format 1 that has any of format 2's keys."""
    if version < 2 and (keys := list(newer_keys)):
        raise ValueError(f'{keys[0]} is not an entry of format 1; write "format": 2')


def _follow(path: str, kind: Any, value: Any) -> tuple[Any, Any]:
    """The type and the value at a path such as ".bodies[2].name". For a dict's value, it is the whole dict.

    msgspec does not say which of those is wrong, so a schema's dicts hold only numbers or Any.
    """
    for key, index in re.findall(r"\.(\w+)|\[(\d+|\.\.\.)\]", path):
        kind = _container(kind, value)
        if index == "...":
            return kind.value_type, value
        if key:
            kind = next(field.type for field in kind.fields if field.encode_name == key)
            value = value[key]
        else:
            kind = kind.item_types[int(index)] if isinstance(kind, inspect.TupleType) else kind.item_type
            value = value[int(index)]
    return kind, value


def _container(kind: Any, value: Any) -> Any:
    """The struct or the list that describes `value`, out of a union or an annotated type."""
    if isinstance(kind, inspect.Metadata):
        return _container(kind.type, value)
    if isinstance(kind, inspect.UnionType):
        members = (_container(member, value) for member in kind.types)
        wanted = _OBJECTS if isinstance(value, dict) else _LISTS
        return next(member for member in members if isinstance(member, wanted))
    return kind


def _explained(cause: str, place: str, kind: Any, value: Any) -> ValueError:
    if found := re.fullmatch("Object contains unknown field `(.*)`", cause, re.DOTALL):
        valid = ", ".join(field.encode_name for field in _container(kind, value).fields)
        return ValueError(f"{place} has the unknown key {found[1]!r:.80}; valid keys: {valid}")
    if found := re.fullmatch("Object missing required field `(.*)`", cause):
        return ValueError(f"{place} lacks the key {found[1]!r}")
    if isinstance(kind, inspect.Metadata) and kind.extra_json_schema:
        return refusal(place, value, kind.extra_json_schema["description"])
    if isinstance(kind, inspect.LiteralType):
        return refusal(place, value, f"one of {', '.join(map(str, kind.values))}")
    if found := re.match("Expected (.*?)(, got |$)", cause):
        valid = re.sub(r"\w+", lambda word: _WORDS.get(word[0], word[0]), found[1])
        return refusal(place, value, valid.replace("`", "").replace("|", "or"))
    return ValueError(f"{place}: {cause:.200}")
