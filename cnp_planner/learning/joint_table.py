"""Joint positions from the text of a CSV file, as robots and spreadsheets write them."""

import csv
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

HEADER_LINES = 100
"""A header is looked for in this many lines."""

_DELIMITERS = "\t;,"  # The comma is last, because beside either of the others it is a decimal mark.
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


class _Layout(NamedTuple):
    delimiter: str
    skipped: int  # Lines above the first row of positions.
    width: int  # Columns, without empty ones at the end.
    columns: list[int]  # For each joint.


class _Cell(NamedTuple):
    line: int
    joint: str
    text: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.joint} is {self.text!r:.40}"


def parse_joint_table(text: str, joints: Sequence[str]) -> tuple[np.ndarray, Sequence[int]]:
    """The positions (rows, joints), and the line number of each row. A ValueError names the line and the cause."""
    lines = text.split("\n")
    layout = _layout(lines[:HEADER_LINES], joints)
    values = array("d")
    line_numbers = array("q")
    marks: dict[str, _Cell] = {}  # The first cell with each kind of decimal mark.
    for line, row in _position_rows(lines, layout):
        line_numbers.append(line)
        for joint, column in zip(joints, layout.columns, strict=True):
            cell = row[column].strip()
            if not _NUMBER.fullmatch(cell):
                raise ValueError(f"{_Cell(line, joint, cell)}, which is not a finite number")
            if (mark := _mark(cell)) not in marks:
                marks[mark] = _Cell(line, joint, cell)
            values.append(float(cell.replace(",", ".")))
    _check_marks(marks)
    return np.array(values).reshape(-1, len(joints)), line_numbers


def _layout(lines: list[str], joints: Sequence[str]) -> _Layout:
    """From the first line that names every joint, if there is one. The lines above it are titles."""
    wanted = [joint.casefold() for joint in joints]
    nearest = 1
    lacking = list(joints)
    for line, text in enumerate(lines, 1):
        for delimiter in _DELIMITERS:
            cells = _trimmed(next(_rows([text], delimiter, line - 1, strict=False))[1])
            names = [cell.lstrip("# ").casefold() for cell in cells]
            missing = [joint for joint, name in zip(joints, wanted, strict=True) if name not in names]
            if not missing:
                if repeated := [joint for joint, name in zip(joints, wanted, strict=True) if names.count(name) > 1]:
                    raise ValueError(f"line {line}: more than one column is named {repeated[0]}")
                return _Layout(delimiter, line, len(cells), [names.index(name) for name in wanted])
            if len(missing) < len(lacking):
                nearest = line
                lacking = missing
    if len(lacking) == len(joints) and (layout := _layout_without_header(lines, len(joints))):
        return layout
    raise ValueError(f"line {nearest}: expected a header that names every arm joint; missing: {', '.join(lacking)}")


def _layout_without_header(lines: list[str], joints: int) -> _Layout | None:
    """None if the first row holds no number, and so is a header of other names."""
    skipped, first = next(((i, text) for i, text in enumerate(lines) if text.strip(_DELIMITERS + " ")), (0, ""))
    delimiter = next((delimiter for delimiter in _DELIMITERS if delimiter in first.strip()), ",")
    cells = _trimmed(next(_rows([first], delimiter, skipped, strict=False))[1])
    if cells and not any(map(_NUMBER.fullmatch, cells)):
        return None
    return _Layout(delimiter, skipped, joints, list(range(joints)))


def _position_rows(lines: list[str], layout: _Layout) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank. All have one width, so that no value can slip into another joint's column."""
    width = None
    for line, row in _rows(islice(lines, layout.skipped, None), layout.delimiter, layout.skipped, strict=True):
        if not (used := len(_trimmed(row))):
            continue
        width = width or max(len(row), layout.width)
        if len(row) != width or used > layout.width:
            found, expected = (used, layout.width) if used > layout.width else (len(row), width)
            raise ValueError(
                f"line {line}: it has {found} columns, not {expected}. A row needs one for each column of the header "
                "or, with no header, for each arm joint. Is it cut short, or split at decimal commas?"
            )
        yield line, row


def _rows(lines: Iterable[str], delimiter: str, skipped: int, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        for row in reader:
            yield skipped + reader.line_num, row
    except csv.Error as error:
        raise ValueError(f"line {skipped + reader.line_num}: it is not valid CSV: {error}") from None


def _trimmed(row: list[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _mark(cell: str) -> str:
    if "," in cell:
        return "comma or thousands" if _THOUSANDS.fullmatch(cell) else "comma"
    return "point" if "." in cell else "none"


def _check_marks(marks: dict[str, _Cell]) -> None:
    comma = marks.get("comma") or marks.get("comma or thousands")
    if comma and "point" in marks:
        earlier, later = sorted((comma, marks["point"]))
        raise ValueError(f"{later}, but on {earlier}. That is ambiguous: use one decimal mark throughout")
    if comma and "comma" not in marks:
        raise ValueError(f"{comma}, which is ambiguous: the comma could mark thousands. Use a decimal point")
