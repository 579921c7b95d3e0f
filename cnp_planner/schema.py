"""Checks of arguments and of versioned JSON files, by msgspec, for the packages that know nothing of robots."""

import json
import reprlib
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from cnp_planner.formats.reading import reading

Document = TypeVar("Document", bound=msgspec.Struct)


def integer(value: Any, name: str, least: int = 1, most: int | None = None) -> int:
    valid = f"of at least {least}" if most is None else f"from {least} to {most}"
    return _checked(value, name, Annotated[int, Meta(ge=least, le=most)], f"an integer {valid}")


def random_seed(value: Any) -> int:
    return integer(value, "seed", 0, 2**63 - 1)


def positive(value: Any, name: str) -> float:
    return _checked(value, name, Annotated[float, Meta(gt=0, le=sys.float_info.max)], "a finite number above 0")


def non_negative(value: Any, name: str) -> float:
    return _checked(value, name, Annotated[float, Meta(ge=0, le=sys.float_info.max)], "a finite number of at least 0")


def one_of(value: Any, name: str, *choices: str) -> str:
    return _checked(value, name, Literal[choices], f"one of {', '.join(choices)}")


def _checked(value: Any, name: str, kind: Any, valid: str) -> Any:
    """The value as a plain Python one, or a ValueError that names the argument, what is valid and what came."""
    if hasattr(value, "tolist"):  # A scalar of numpy or torch.
        value = value.tolist()
    elif isinstance(value, Fraction | Decimal):
        value = float(value)
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise ValueError(f"{name} must be {valid}, got {reprlib.repr(value)}") from None


class _Versioned(msgspec.Struct):
    format: Annotated[float, Meta(ge=1, multiple_of=1)]


def read_document(path: Path, schema: type[Document], newest: int) -> Document:
    """A JSON object whose "format" is from 1 to `newest`, and whose other keys fit the schema."""
    with reading(path) as text:
        try:
            fields = json.loads(text)
            version = msgspec.convert(fields, _Versioned).format
            if version > newest:
                known = f"format {newest}, which this version reads"
                raise ValueError(f"its format {version:g} is newer than {known}; upgrade")
            del fields["format"]
            return msgspec.convert(fields, schema)
        except json.JSONDecodeError as error:
            raise ValueError(f"it is not valid JSON: {error}") from None
        except msgspec.ValidationError as error:
            raise ValueError(str(error)) from None
