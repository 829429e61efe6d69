"""`Sheet`, the grid of text that CSV, xlsx and JSON records are all read into, and the limits on a file's size."""

import datetime
import itertools
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from ....core.errors import InputError
from ....core.files import MEGABYTE

T = TypeVar("T")
CHART_LIMIT = 10 * MEGABYTE
CHART_ROWS, TABLE_ROWS, MAX_COLUMNS = 5000, 100_000, 200
"""Limits on a file's size. The full game's Q-table, with a row for each state and action, has about 90,000 rows."""
MAX_QUOTED = 40
SHEET_SUFFIXES, DOCUMENT_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx"), (".json", ".jsonl", ".npy")
_STRAY = "'\"*` :;!\u2018\u2019\u201c\u201d\u2020\u2021"
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-") | {"\u200b": None})


@dataclass(frozen=True)
class Sheet:
    """A grid of text from a file, without its blank rows and columns."""

    source: str
    """The file, and the tab or JSON key, for messages."""
    title: str
    """The name of the sheet's file in a folder, or of its tab in a workbook, which may name a section of a chart."""
    written: list[list[str]]
    """The cells as the file has them."""
    numbers: tuple[list[int], list[int]]
    """The file's own number for each row and each column."""
    is_transposed: bool = False

    @cached_property
    def rows(self) -> list[list[str]]:
        """The cells, trimmed and lower-case, with a spare last column for a row whose label has an unquoted comma."""
        tidied = {cell: tidy(cell) for cell in set(itertools.chain(*self.written))}
        return [[*(tidied[cell] for cell in row), ""] for row in self.written]

    @property
    def opening(self) -> str:
        """The start of the first row, for a message."""
        return ",".join(self.rows[0]).strip(",")[:80]

    def transposed(self) -> "Sheet":
        columns = [list(column) for column in zip(*self.written, strict=True)]
        return replace(self, written=columns, is_transposed=not self.is_transposed)

    def with_columns(self, kept: list[int]) -> "Sheet":
        rows, columns = self.numbers
        numbers = ([rows[at] for at in kept], columns) if self.is_transposed else (rows, [columns[at] for at in kept])
        return replace(self, written=[[row[at] for at in kept] for row in self.written], numbers=numbers)

    def column(self, index: int, below: int = -1) -> list[str]:
        """Return a column's tidied cells, or only those under the row `below`."""
        return [row[index] for row in self.rows[below + 1 :]]

    def error(self, row: int, column: int, problem: str) -> InputError:
        return InputError(f"{self.place(row, column)}: {problem}")

    def parsed(self, row: int, column: int, parse: Callable[[str], T | None], wanted: str) -> T:
        """Return what `parse` makes of a cell, or refuse the cell as not being `wanted`, such as "a number"."""
        value = parse(self.rows[row][column])
        if value is None:
            raise self.error(row, column, f"{quoted(self.written[row][column])} is not {wanted}")
        return value

    def place(self, row: int, column: int) -> str:
        """Return where a cell is, by the file's own row and column numbers, for a message."""
        row, column = (column, row) if self.is_transposed else (row, column)
        return f"{self.source}, row {_numbered(self.numbers[0], row)}, column {_numbered(self.numbers[1], column)}"


def _numbered(numbers: list[int], index: int) -> int:
    return numbers[index] if index < len(numbers) else numbers[-1] + 1


def _as_text(value: Any) -> str:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()[:10]
    return "" if value is None else str(value).strip()


def tidy(value: Any) -> str:
    """Return a value as lower-case text, with plain spaces and dashes, and no quotes or stray punctuation around it."""
    text = unicodedata.normalize("NFKC", _as_text(value)).translate(_DASHES)
    text = " ".join(text.lower().split())
    text = re.sub(r'^="(.*)"$', r"\1", text)  # how spreadsheets are told to keep text as it is
    text = text.lstrip(_STRAY).rstrip(f"{_STRAY},.")  # in front, these two may be decimal marks
    if re.fullmatch(r"\d(\.\d+)?e\+0[01]", text):  # as np.savetxt writes a total
        text = str(float(text))
    return re.sub(r"^(\d+)[.]0+$", r"\1", text)


def quoted(text: str) -> str:
    """Quote a file's text for a message, and cut it short if it is long."""
    return repr(text[:MAX_QUOTED])


def too_large(source: str) -> InputError:
    limits = f"{CHART_ROWS} rows for a chart, {TABLE_ROWS:,} rows for a Q-table, and {MAX_COLUMNS} columns"
    return InputError(f"{source} is past a limit: {limits}")


def sheet_of(source: str, title: str, rows: Sequence[Sequence[Any]], first_row: int = 1) -> Sheet:
    """Return rows of any values as a `Sheet`, or refuse too many. Messages number the rows from `first_row`."""
    if any(any(row[MAX_COLUMNS:]) for row in rows):
        raise too_large(source)
    texts = {number: [_as_text(cell) for cell in row[:MAX_COLUMNS]] for number, row in enumerate(rows, first_row)}
    texts = {number: row for number, row in texts.items() if any(row)}
    if max(texts, default=0) > TABLE_ROWS:
        raise too_large(source)
    columns = sorted({column for row in texts.values() for column, cell in enumerate(row) if cell})
    cells = [[row[column] if column < len(row) else "" for column in columns] for row in texts.values()]
    return Sheet(source, title, cells, (list(texts), [column + 1 for column in columns]))
