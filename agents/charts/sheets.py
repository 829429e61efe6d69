"""From a file or a folder to grids of text."""

import csv
import datetime
import io
import re
import unicodedata
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ...games.errors import InputError
from ...games.files import MEGABYTE, decode_text, read_bytes, zip_names

CHART_LIMIT = 10 * MEGABYTE
MAX_ROWS, MAX_COLUMNS = 5000, 200
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
_DELIMITERS = "\t;|,"
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-") | {"\u200b": None})


@dataclass(frozen=True)
class Sheet:
    """Tidied, lower-case text, without the rows and columns that are blank."""

    source: str
    title: str
    """The name of its file in a folder, or of its tab in a workbook, which may say what hands it has."""
    cells: list[list[str]]
    numbers: tuple[list[int], list[int]]
    """What the file numbers each row and each column."""
    turned: bool = False

    @cached_property
    def rows(self) -> list[list[str]]:
        """The cells with a spare column, for a row whose label has an unquoted comma."""
        return [[*row, ""] for row in self.cells]

    def transposed(self) -> "Sheet":
        return replace(self, cells=[list(row) for row in zip(*self.cells, strict=True)], turned=not self.turned)

    def place(self, row: int, column: int) -> str:
        row, column = (column, row) if self.turned else (row, column)
        rows, columns = ([*numbers, numbers[-1] + 1] for numbers in self.numbers)
        return f"{self.source}, row {rows[row]}, column {columns[min(column, len(columns) - 1)]}"


def tidy(value: Any) -> str:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()[:10]
    text = "" if value is None else unicodedata.normalize("NFKC", str(value)).translate(_DASHES)
    text = " ".join(text.lower().split())
    text = re.sub(r'^="(.*)"$', r"\1", text).strip("'\"*` ")  # how spreadsheets are told to keep text as it is
    return re.sub(r"^(\d+)\.0+$", r"\1", text)


def _sheet(source: str, title: str, rows: list[list[Any]]) -> Sheet:
    while rows and not any(cell not in (None, "") for cell in rows[-1]):
        rows.pop()
    if len(rows) > MAX_ROWS or any(any(row[MAX_COLUMNS:]) for row in rows):
        raise InputError(f"{source} is past a chart's limit of {MAX_ROWS} rows and {MAX_COLUMNS} columns")
    texts = {number: [tidy(cell) for cell in row[:MAX_COLUMNS]] for number, row in enumerate(rows, start=1)}
    texts = {number: row for number, row in texts.items() if any(row)}
    columns = sorted({column for row in texts.values() for column, cell in enumerate(row) if cell})
    cells = [[row[column] if column < len(row) else "" for column in columns] for row in texts.values()]
    return Sheet(source, title, cells, (list(texts), [column + 1 for column in columns]))


def _text_rows(text: str, path: Path) -> list[list[str]]:
    lines = text.rstrip().split("\n")
    filled = [line for line in lines[:MAX_ROWS] if line.strip()]
    scores = {mark: sum(line.count(mark) >= 2 for line in filled) for mark in _DELIMITERS}
    delimiter = max(scores, key=scores.__getitem__)
    while len(lines) > MAX_ROWS and not lines[-1].strip(_DELIMITERS + " "):
        lines.pop()
    lines = lines[: MAX_ROWS + 1] if len(lines) <= MAX_ROWS else [*lines[:MAX_ROWS], "past the limit"]
    if 4 * scores[delimiter] < sum(len(line.split()) > 3 for line in filled) and scores[delimiter] < 10:
        return [re.sub(r"(?i)\b(hard|soft|pair) +(?=\d+ +\D)", r"\1", line).split() for line in lines]
    with suppress(csv.Error):  # a stray quote would swallow the rest, so then each line is read apart
        whole = io.StringIO("\n".join(lines))
        return list(csv.reader(whole, delimiter=delimiter, skipinitialspace=True, strict=True))
    try:
        return [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []) for line in lines]
    except csv.Error as error:
        raise InputError(f"{path} is not a table: {error}") from error


def _workbook(data: bytes, path: Path) -> list[Sheet]:
    import openpyxl  # slow to import

    if "xl/workbook.xml" not in zip_names(data, path, CHART_LIMIT):
        raise InputError(f"{path} is a zip archive, but not an xlsx chart, a policy file or an SB3 model")
    try:
        with warnings.catch_warnings(action="ignore"):
            tabs = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
            grids = {}
            for tab in (tab for tab in tabs if tab.sheet_state == "visible"):
                tab.reset_dimensions()  # some programs record them wrongly
                rows = zip(range(MAX_ROWS + 1), tab.iter_rows(values_only=True), strict=False)
                grids[tab.title] = [list(row) for _, row in rows]
    except Exception as error:  # openpyxl has no error type of its own
        raise InputError(f"{path} is cut off or damaged: {error}") from error
    return [_sheet(f"{path}, sheet {title}", title, rows) for title, rows in grids.items()]


def _read_file(path: Path, title: str) -> list[Sheet]:
    data = read_bytes(path, CHART_LIMIT)
    if data.startswith(b"PK\x03\x04"):
        sheets = _workbook(data, path)
        return [replace(sheet, title=title) for sheet in sheets] if len(sheets) == 1 else sheets
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or encrypted Excel file: save it as xlsx or CSV")
    return [_sheet(str(path), title, _text_rows(decode_text(data, path), path))]


def read_sheets(path: Path) -> list[Sheet]:
    if not path.is_dir():
        return _read_file(path, "")
    files = [one for one in sorted(path.iterdir()) if one.suffix.lower() in SUFFIXES and one.name[0] not in ".~"]
    if not 1 <= len(files) <= 20:
        raise InputError(f"{path} is neither a run folder nor a folder with a chart's hard, soft and pair files")
    return [sheet for file in files for sheet in _read_file(file, file.stem)]
