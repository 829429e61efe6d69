"""Reading an Excel workbook as a `Sheet` for each tab."""

import io
import itertools
import re
import warnings
from pathlib import Path
from typing import Any

from ....core.errors import InputError
from ....core.files import zip_names
from ..parsing.sheets import CHART_LIMIT, MAX_COLUMNS, TABLE_ROWS, Sheet, sheet_of


def _fill_merged(rows: list[list[Any]], xml: bytes) -> None:
    """Copy each merged cell to every cell that it covers. In read-only mode openpyxl does not list merged cells."""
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
    """Return a sheet for each visible tab, titled with the tab's name. A lone tab gets `title` instead."""
    if "xl/workbook.xml" not in zip_names(data, path, CHART_LIMIT):
        raise InputError(f"{path} is a zip archive, but not an xlsx chart, a policy file or an SB3 model")
    try:
        with warnings.catch_warnings(action="ignore"):
            grids = _visible_tabs(data)
    except Exception as error:  # openpyxl has no error type of its own
        raise InputError(f"{path} is cut off or damaged: {error}") from error
    return [sheet_of(f"{path}, sheet {tab}", tab if len(grids) > 1 else title, rows) for tab, rows in grids.items()]
