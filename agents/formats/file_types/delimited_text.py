"""Reading CSV, TSV and other delimited text as a `Sheet`."""

import csv
import io
import re
from contextlib import suppress
from pathlib import Path

from ....core.errors import InputError
from ..parsing.sheets import TABLE_ROWS, Sheet, sheet_of, too_large

_SEPARATORS = ",;\t|"
_SAMPLE_LINES, _SAMPLE_WIDTH = 40, 1000
_BRACKETED = re.compile(r"[(\[{](?:[^()\[\]{}\n]|[(\[{][^()\[\]{}\n]*[)\]}])*[)\]}]")


def _separator(lines: list[str]) -> str | None:
    """Return the character that separates the cells, or None if spaces do."""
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
    """Split a line at its spaces, except in brackets and in a label such as `hard 16`."""
    line = re.sub(r"(?i)\b(hard|soft|pair) +(?=\d+ +\D)", r"\1", line)
    return re.findall(rf"(?:{_BRACKETED.pattern}|\S)+", line)


def _rejoined(row: list[str], separator: str) -> list[str]:
    """Return the row with each unquoted tuple or list, such as (14, 10, False), joined into one cell again."""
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
