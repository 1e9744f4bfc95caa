"""Rows of a label file, however its editor or spreadsheet saved them."""

from __future__ import annotations

import csv
import math
import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from crowd_nodes.common.errors import InputError

MAX_LABEL_BYTES = 1 << 30
# A row that starts with a spreadsheet's error, or with the hashes of too narrow a column, is a person lost.
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?]|#+[,;\t])")
_QUOTED = re.compile(r'(?<![^,;|\s])"[^"]*(?:""[^"]*)*"(?![^,;|\s])')
_RECORD = re.compile(rf"(#.*|(?:{_QUOTED.pattern}|.)*)\n?")
_TWO_VALUES = re.compile(r"(^|[,;|\s])([-\d.]+|[xy])[,;|\s]+([-\d.]+|[xy])($|[,;|\s])", re.IGNORECASE)
# Thousands marks that cannot be decimal marks: 1,208.5 and 1.208,5 and 1 208.
_GROUPED = re.compile(r"-?\d{1,3}(?:(,)\d{3}\.\d+|(\.)\d{3},\d+|([\xa0\u202f'])\d{3}(?:[.,]\d+)?)")
_SAMPLED_ROWS = 200


def within_limit(path: Path) -> Path:
    if path.stat().st_size > MAX_LABEL_BYTES:
        raise InputError(f"{path}: past the limit of {MAX_LABEL_BYTES >> 20} MB for a label file")
    return path


def read_text(path: Path) -> str:
    try:
        return within_limit(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error


def read_names(path: Path) -> list[str]:
    """One on each line."""
    return list(filter(None, map(str.strip, read_text(path).splitlines())))


def number(cell: str) -> float:
    """NaN if the cell holds none. A comma that is still inside a cell is a decimal comma, unless a point follows."""
    if len(cell) > 4 and (grouped := _GROUPED.fullmatch(cell)):
        cell = cell.replace(grouped[1] or grouped[2] or grouped[3], "")
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: list[str]

    def fault(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {cause}")

    def numbers(self, *columns: int) -> list[float]:
        if max(columns) >= len(self.cells):
            raise self.fault(f"{len(self.cells)} values where at least {max(columns) + 1} are needed")
        values = [number(self.cells[column]) for column in columns]
        for column, value in zip(columns, values, strict=True):
            if not abs(value) < 1e9:
                raise self.fault(f"{self.cells[column]!r} is not a usable number")
        return values

    @property
    def has_numbers(self) -> bool:
        return sum(not math.isnan(number(cell)) for cell in self.cells) >= min(2, len(self.cells))


@dataclass(frozen=True)
class Table:
    """`headings` are the rows above the first one with numbers: a title, a header, or both."""

    headings: list[Row]
    rows: list[Row]


def read_table(path: Path) -> Table:
    """Split at semicolons, tabs, bars, commas or spaces: whichever most rows of numbers have."""
    lines = [
        (line, text.strip(" "))
        for line, text in _records(read_text(path))
        if text.strip(' \t,;|"') and not _COMMENT.match(text)
    ]
    last = [_QUOTED.sub("0", text).strip() for _, text in lines[:-_SAMPLED_ROWS:-1]]
    telling = [text for text in last if _TWO_VALUES.search(text)] or last
    separator = statistics.mode(map(_separator, telling)) if telling else " "
    rows = [Row(path, line, _cells(path, text, separator)) for line, text in lines]
    first = next((index for index, row in enumerate(rows) if row.has_numbers), len(rows))
    _refuse_thousands_marks(rows[first:], ",")
    if separator == ";":  # where the comma is the decimal mark, the point may mark thousands
        _refuse_thousands_marks(rows[first:], ".")
    return Table(rows[:first], rows[first:])


def _records(text: str) -> Iterator[tuple[int, str]]:
    """Each row and the line on which it starts. A line break inside a quoted cell does not end its row."""
    line = 1
    for record in _RECORD.findall(text) if '"' in text else text.split("\n"):
        yield line, record
        line += 1 + record.count("\n")


def _separator(text: str) -> str:
    separator = next((mark for mark in ";\t|," if mark in text), " ")
    if separator == "," and len(text.split()) >= 4 and ", " not in text and text.split()[0].isdigit():
        return " "  # YOLO rows with decimal commas
    return separator


def _refuse_thousands_marks(rows: list[Row], mark: str) -> None:
    """1,040 may be a pixel or one and a bit. Only another number's comma, as in 12,5, tells which."""
    marked = [(row, cell) for row in rows for cell in row.cells if mark in cell and not math.isnan(number(cell))]
    unsure = [(row, cell) for row, cell in marked if re.fullmatch(r"-?[1-9][.,]\d{3}", cell)]
    if unsure and len(unsure) == sum(not _GROUPED.fullmatch(cell) for _, cell in marked):
        (row, cell), kind = unsure[0], "comma" if mark == "," else "point"
        raise row.fault(f"{cell} may have a decimal {kind} or a thousands mark; save the table without either")


def _cells(path: Path, text: str, separator: str) -> list[str]:
    try:
        cells = [cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True))]
    except csv.Error as error:
        raise InputError(f"{path}: not a table: {error}") from error
    while cells and not cells[-1]:
        cells.pop()
    return cells
