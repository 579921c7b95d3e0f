"""The XML of a URDF or an SRDF, and the numbers in its attributes."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from math import isfinite
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from cnp_planner.formats.reading import reading_bytes
from cnp_planner.world.checks import refusal

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 100
_HARMLESS = ("xacro:property", "xacro:arg")  # Unless they are used, which `word` notices.
_XACRO = "it is a xacro file; expand it first, with `pip install xacro` and `xacro robot.xacro > robot.urdf`"


@contextmanager
def reading_robot(path: Path) -> Iterator[Element]:
    """Give the file's <robot> element. A ValueError, from here or from the block, names the file."""
    with reading_bytes(path, MAX_BYTES) as content:
        root = parse_xml(content)
        if root.tag != "robot":
            raise ValueError(f"its top element must be <robot>, got <{root.tag:.80}>")
        if any(part.tag.startswith("xacro:") and part.tag not in _HARMLESS for part in root.iter()):
            raise ValueError(_XACRO)
        yield root


def parse_xml(content: bytes) -> Element:
    """As ROS reads it: a prefix needs no declaration, which ElementTree's own parser would ask for."""
    builder = TreeBuilder()
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = _refuse_entity
    try:
        parser.Parse(content.removeprefix(BOM_UTF8).lstrip(), True)
    except (expat.ExpatError, LookupError) as error:
        in_doubt = not content.isascii() and ("invalid token" in str(error) or "encoding" in str(error))
        hint = "; check that it is saved as UTF-8, or in the encoding that it declares" if in_doubt else ""
        raise ValueError(f"it is not valid XML: {error}{hint}") from None
    root = builder.close()
    if root.find("/".join("*" * MAX_DEPTH)) is not None:
        raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")
    return root


def _refuse_entity(*_: object) -> None:
    raise ValueError("it declares XML entities, which are not supported")


def child(element: Element, tag: str) -> Element:
    """A child that must be there."""
    if (found := element.find(tag)) is None:
        raise ValueError(f"<{element.tag}> needs a <{tag}>")
    return found


def word(element: Element, key: str) -> str:
    """An attribute that must be there."""
    if not (value := element.get(key)):
        raise ValueError(f"<{element.tag}> needs a {key}")
    if "${" in value or "$(" in value:
        raise ValueError(f"<{element.tag}> has {key}={value!r:.80}: {_XACRO}")
    return value


def floats(element: Element | None, key: str, count: int, default: str | None = None) -> list[float]:
    """The `count` finite numbers in an attribute, which must be there unless there is a default."""
    if default is not None and (element is None or not element.get(key, "").strip()):
        return [float(part) for part in default.split()]
    assert element is not None
    text = word(element, key)
    try:
        values = [float(part) for part in text.split()]
    except ValueError:
        values = []
    if len(values) != count or not all(map(isfinite, values)):
        valid = "a finite number" if count == 1 else f"{count} finite numbers with spaces between"
        raise refusal(f"<{element.tag}>'s {key}", text, valid)
    return values
