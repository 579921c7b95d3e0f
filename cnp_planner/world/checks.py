"""Argument checks. Each returns plain numbers, or raises a ValueError: the argument, what came and what is valid."""

import reprlib
from array import array
from collections.abc import Sequence
from math import isfinite
from typing import Any

MAX_LENGTH = 100.0
"""The largest coordinate or size, in metres. Anything larger was almost surely given in millimetres."""
MAX_SEED = 2**63 - 1

_BRIEF = reprlib.Repr()
_BRIEF.maxlist = _BRIEF.maxtuple = 12
_BRIEF.maxlevel = 2
_BRIEF.maxstring = _BRIEF.maxother = 80


def refusal(name: str, value: Any, valid: str, hint: str = "") -> ValueError:
    """The error "<name> must be <valid>, got <value>. <hint>", with a long value cut short."""
    message = f"{name} must be {valid}, got {_BRIEF.repr(plain(value))}"
    return ValueError(f"{message}. {hint}" if hint else message)


def plain(value: Any) -> Any:
    """An array or tensor as Python numbers and lists; anything else as it is."""
    return value.tolist() if hasattr(value, "tolist") else value


def number(value: Any, name: str) -> float:
    """One finite number."""
    try:
        if isfinite(value):
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise refusal(name, value, "a finite number")


def whole(value: Any, name: str, least: int, most: int) -> int:
    """One integer in a range."""
    if type(integer := plain(value)) is not int or not least <= integer <= most:
        raise refusal(name, value, f"a whole number from {least} to {most}")
    return integer


def numbers(value: Any, count: int, name: str) -> list[float]:
    """Exactly `count` finite numbers, from a sequence, array or tensor."""
    items = value
    if type(items) is not tuple and type(items) is not list:
        items = plain(value)
        if type(items) is not list and (isinstance(items, bytes | bytearray) or not isinstance(items, Sequence)):
            items = ()
    try:
        floats = array("d", items).tolist()
        if len(floats) == count and isfinite(sum(floats)):
            return floats
    except (TypeError, ValueError, OverflowError):
        pass
    raise refusal(name, value, f"{count} finite numbers")


def length(value: Any, name: str) -> float:
    """One size in metres, from 0 to MAX_LENGTH."""
    size = number(value, name)
    if 0.0 <= size <= MAX_LENGTH:
        return size
    raise _out_of_range(name, value, 0.0, size)


def lengths(value: Any, name: str) -> list[float]:
    """Three sizes in metres, each from 0 to MAX_LENGTH."""
    x, y, z = sizes = numbers(value, 3, name)
    if 0.0 <= x <= MAX_LENGTH and 0.0 <= y <= MAX_LENGTH and 0.0 <= z <= MAX_LENGTH:
        return sizes
    raise _out_of_range(name, value, 0.0, max(sizes))


def coordinates(value: Any, name: str) -> list[float]:
    """A point in metres, each coordinate within MAX_LENGTH of zero."""
    x, y, z = point = numbers(value, 3, name)
    if abs(x) <= MAX_LENGTH and abs(y) <= MAX_LENGTH and abs(z) <= MAX_LENGTH:
        return point
    raise _out_of_range(name, value, -MAX_LENGTH, max(map(abs, point)))


def _out_of_range(name: str, value: Any, lowest: float, largest: float) -> ValueError:
    hint = "If that is in millimetres, divide by 1000." if largest > MAX_LENGTH else ""
    return refusal(name, value, f"in metres, from {lowest:g} to {MAX_LENGTH:g}", hint)
