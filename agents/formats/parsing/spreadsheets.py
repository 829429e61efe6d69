"""From delimited text or a workbook to grids of text."""

import csv
import datetime
import io
import itertools
import re
import unicodedata
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ....core.errors import InputError
from ....core.files import MEGABYTE, zip_names

CHART_LIMIT = 10 * MEGABYTE
CHART_ROWS, TABLE_ROWS, MAX_COLUMNS = 5000, 100_000, 200
"""A Q-table of the full game with a row for each state and action has about 90,000 rows."""
SHEET_SUFFIXES, DOCUMENT_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx"), (".json", ".jsonl", ".npy")
SUFFIXES = SHEET_SUFFIXES + DOCUMENT_SUFFIXES
_SEPARATORS = ",;\t|"
_SAMPLE_LINES, _SAMPLE_WIDTH = 40, 1000
_BRACKETED = re.compile(r"[(\[{](?:[^()\[\]{}\n]|[(\[{][^()\[\]{}\n]*[)\]}])*[)\]}]")
_STRAY = "'\"*` :;!\u2018\u2019\u201c\u201d\u2020\u2021"
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-") | {"\u200b": None})


@dataclass(frozen=True)
class Sheet:
    """A grid of text, without the rows and columns that are blank."""

    source: str
    title: str
    """The name of its file in a folder, or of its tab in a workbook, which may say what hands it has."""
    written: list[list[str]]
    """The cells as the file has them."""
    numbers: tuple[list[int], list[int]]
    """What the file numbers each row and each column."""
    turned: bool = False

    @cached_property
    def rows(self) -> list[list[str]]:
        """The cells, tidied, with a spare column for a row whose label has an unquoted comma."""
        tidied = {cell: tidy(cell) for cell in set(itertools.chain(*self.written))}
        return [[*(tidied[cell] for cell in row), ""] for row in self.written]

    @property
    def opening(self) -> str:
        """Its first row, for a message."""
        return ",".join(self.rows[0]).strip(",")[:80]

    def transposed(self) -> "Sheet":
        return replace(self, written=[list(row) for row in zip(*self.written, strict=True)], turned=not self.turned)

    def with_columns(self, kept: list[int]) -> "Sheet":
        rows, columns = self.numbers
        numbers = ([rows[at] for at in kept], columns) if self.turned else (rows, [columns[at] for at in kept])
        return replace(self, written=[[row[at] for at in kept] for row in self.written], numbers=numbers)

    def place(self, row: int, column: int) -> str:
        row, column = (column, row) if self.turned else (row, column)
        return f"{self.source}, row {_numbered(self.numbers[0], row)}, column {_numbered(self.numbers[1], column)}"


def _numbered(numbers: list[int], index: int) -> int:
    return numbers[index] if index < len(numbers) else numbers[-1] + 1


def _as_text(value: Any) -> str:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()[:10]
    return "" if value is None else str(value).strip()


def tidy(value: Any) -> str:
    """Lower-case text, with plain spaces and dashes, and no quotes or stray punctuation around it."""
    text = unicodedata.normalize("NFKC", _as_text(value)).translate(_DASHES)
    text = " ".join(text.lower().split())
    text = re.sub(r'^="(.*)"$', r"\1", text)  # how spreadsheets are told to keep text as it is
    text = text.lstrip(_STRAY).rstrip(f"{_STRAY},.")  # in front, these two may be decimal marks
    if re.fullmatch(r"\d(\.\d+)?e\+0[01]", text):  # as np.savetxt writes a total
        text = str(float(text))
    return re.sub(r"^(\d+)[.]0+$", r"\1", text)


def too_large(source: str) -> InputError:
    limits = f"{CHART_ROWS} rows for a chart, {TABLE_ROWS:,} rows for a Q-table, and {MAX_COLUMNS} columns"
    return InputError(f"{source} is past a limit: {limits}")


def sheet_of(source: str, title: str, rows: Sequence[Sequence[Any]], first_row: int = 1) -> Sheet:
    if any(any(row[MAX_COLUMNS:]) for row in rows):
        raise too_large(source)
    texts = {number: [_as_text(cell) for cell in row[:MAX_COLUMNS]] for number, row in enumerate(rows, first_row)}
    texts = {number: row for number, row in texts.items() if any(row)}
    if max(texts, default=0) > TABLE_ROWS:
        raise too_large(source)
    columns = sorted({column for row in texts.values() for column, cell in enumerate(row) if cell})
    cells = [[row[column] if column < len(row) else "" for column in columns] for row in texts.values()]
    return Sheet(source, title, cells, (list(texts), [column + 1 for column in columns]))


def _separator(lines: list[str]) -> str | None:
    """What separates the cells, or None if spaces do."""
    import clevercsv  # slow to import

    # A line with no digit and no separator is prose, which would pass for cells between spaces.
    filled = [line for line in lines if re.search(rf"[\d{_SEPARATORS}]", line)]
    sample = "\n".join(line[:_SAMPLE_WIDTH] for line in filled[:_SAMPLE_LINES])
    # The commas in a state such as (14, 10, False) separate no cells, and nor does padding.
    sample = re.sub(rf" *([{_SEPARATORS}]) *", r"\1", _BRACKETED.sub("0", sample).replace("\xa0", " "))
    sample = sample.replace("\0", "")  # CleverCSV stops at one
    dialect = clevercsv.Sniffer().sniff(re.sub(" +", " ", sample), delimiters=f"{_SEPARATORS} ")
    if dialect is None or dialect.delimiter in ("", " "):
        return None
    return dialect.delimiter


def _split_at_spaces(line: str) -> list[str]:
    line = re.sub(r"(?i)\b(hard|soft|pair) +(?=\d+ +\D)", r"\1", line)
    return re.findall(rf"(?:{_BRACKETED.pattern}|\S)+", line)


def _rejoined(row: list[str], separator: str) -> list[str]:
    """The row with each tuple or list that was not quoted made one cell again."""
    cells: list[str] = []
    depth = 0
    for cell in row:
        if depth > 0:
            cells[-1] += separator + cell
        else:
            cells.append(cell)
        depth = max(0, depth + sum(map(cell.count, "([{")) - sum(map(cell.count, ")]}")))
    return cells if depth == 0 else row


def _split_at(separator: str, lines: list[str]) -> list[list[str]]:
    with suppress(csv.Error):  # a stray quote would swallow the rest, so then each line is read apart
        whole = io.StringIO("\n".join(lines))
        return list(csv.reader(whole, delimiter=separator, skipinitialspace=True, strict=True))
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]


def text_sheet(text: str, path: Path, title: str) -> Sheet:
    lines = text.rstrip().split("\n")
    while lines and not lines[-1].strip(f"{_SEPARATORS} "):
        lines.pop()
    if len(lines) > TABLE_ROWS:
        raise too_large(str(path))
    separator = _separator(lines)
    if separator is None:
        return sheet_of(str(path), title, [_split_at_spaces(line) for line in lines])
    try:
        rows = _split_at(separator, lines)
    except csv.Error as error:
        raise InputError(f"{path} is not a table: {error}") from error
    if _BRACKETED.search(text):
        rows = [_rejoined(row, separator) for row in rows]
    return sheet_of(str(path), title, rows)


def _fill_merged(rows: list[list[Any]], xml: bytes) -> None:
    """Copy each merged cell to every cell that it covers. openpyxl lists none when it only reads."""
    from openpyxl.utils import range_boundaries

    for reference in re.findall(rb"""<(?:\w+:)?mergeCell\s+ref=["']([\w:]+)""", xml):
        left, top, right, bottom = range_boundaries(reference.decode())
        covered, right = rows[top - 1 : bottom], min(right, MAX_COLUMNS)
        if covered and left <= len(covered[0]):
            value = covered[0][left - 1]
            for row in covered:
                row += [None] * (right - len(row))
                row[left - 1 : right] = [value] * (right - left + 1)


def _visible_tabs(data: bytes) -> dict[str, list[list[Any]]]:
    from openpyxl.reader.excel import ExcelReader  # slow to import

    reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True)
    reader.read()
    members = {tab.name: relation.target for tab, relation in reader.parser.find_sheets()}
    grids = {}
    for tab in reader.wb.worksheets:
        if tab.sheet_state == "visible":
            tab.reset_dimensions()  # some programs record them wrongly
            rows = [list(row) for row in itertools.islice(tab.iter_rows(values_only=True), TABLE_ROWS + 1)]
            _fill_merged(rows, reader.archive.read(members[tab.title]))
            grids[tab.title] = rows
    return grids


def workbook_sheets(data: bytes, path: Path, title: str) -> list[Sheet]:
    """A sheet for each tab. A lone tab goes by the `title` of its file."""
    if "xl/workbook.xml" not in zip_names(data, path, CHART_LIMIT):
        raise InputError(f"{path} is a zip archive, but not an xlsx chart, a policy file or an SB3 model")
    try:
        with warnings.catch_warnings(action="ignore"):
            grids = _visible_tabs(data)
    except Exception as error:  # openpyxl has no error type of its own
        raise InputError(f"{path} is cut off or damaged: {error}") from error
    return [sheet_of(f"{path}, sheet {tab}", tab if len(grids) > 1 else title, rows) for tab, rows in grids.items()]
