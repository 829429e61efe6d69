"""Finding a chart's entries in wide form: a grid with a column for each upcard, or its transpose."""

import re
from collections.abc import Iterator

from ....core.errors import InputError
from ..parsing.cells import Cells
from ..parsing.labels import CARDS, heading_kind, is_label, title_kind
from ..parsing.literals import number_of
from ..parsing.sheets import Sheet, quoted
from .entries import BLANKS, Axis, ChartEntry

_NEARLY_ALL = 0.7
"""A row that names this share of the upcards is a header, though it may be a mistyped one."""
WideHeader = tuple[int, range]
"""A row, and the run of adjacent cells in it that names every upcard."""


class WideReader:
    """Reads wide charts. A sheet may have several sections, above or beside each other, each with its own header."""

    def __init__(self, axis: Axis, cells: Cells) -> None:
        self.axis, self.cells = axis, cells

    def entries(self, sheets: list[Sheet]) -> list[ChartEntry]:
        """Return the entries of all the sheets. A sheet with no header is skipped, or refused if it has moves."""
        both_ways = [
            (self._without_blank_columns(sheet), self._without_blank_columns(sheet.transposed())) for sheet in sheets
        ]
        ways = [(bool(self._headers(sheet)), bool(self._headers(transposed))) for sheet, transposed in both_ways]
        # A sheet of pairs has cards along both sides, so it is read the same way round as the other sheets.
        is_transposed = (False, True) in ways and (True, False) not in ways
        entries: list[ChartEntry] = []
        for (sheet, transposed), (upright, sideways) in zip(both_ways, ways, strict=True):
            if sideways and (is_transposed or not upright):
                entries += self._sheet(transposed)
            elif upright:
                entries += self._sheet(sheet)
            elif self._has_moves(sheet):
                raise self.refusal(sheet)
        return entries

    def refusal(self, sheet: Sheet) -> InputError:
        """Return the error that says why no chart is found in a sheet."""
        ways = (sheet, sheet.transposed())
        if self.is_numeric(sheet):
            advice = "a Q-table needs a column for each action, like player_sum,dealer_card,usable_ace,q_stand,q_hit"
            return InputError(f"{sheet.source} has numbers and no moves, and begins {sheet.opening!r}: {advice}")
        if any(self._headers(way) for way in ways):
            return InputError(f"{sheet.source} has a header and no rows of moves; is it cut off?")
        for way in ways:
            for number, row in enumerate(way.rows):
                if self._is_nearly_a_header(row):
                    return self._faulty_header(way, number)
        name, example = self.axis.name, self.axis.example
        if self._is_mostly_moves(sheet.rows[0]):
            return InputError(f"{sheet.source} has no header that names {name}: add one like {example}")
        problem = f"begins {sheet.opening!r}, and nothing in it is known to name {name}"
        return InputError(f"{sheet.source} {problem}: head the columns like {example}")

    def _without_blank_columns(self, sheet: Sheet) -> Sheet:
        """Drop the columns that are blank in every row of moves, unless that leaves no header."""
        of_moves = [row for row in sheet.rows if self._is_mostly_moves(row)]
        kept = [
            column
            for column in range(len(sheet.rows[0]) - 1)
            if any(row[column] not in BLANKS for row in of_moves)
            or any(heading_kind(row[column]) is not None for row in sheet.rows)
        ]
        narrower = sheet.with_columns(kept)
        return narrower if self._headers(narrower) else sheet

    def _is_mostly_moves(self, cells: list[str]) -> bool:
        return sum(self.cells.moves(cell) is not None for cell in cells) > len(self.axis.values) / 2

    def _has_moves(self, sheet: Sheet) -> bool:
        return any(self._is_mostly_moves(row) for row in sheet.rows)

    def is_numeric(self, sheet: Sheet) -> bool:
        """Return whether a sheet has numbers and no moves. Small whole numbers may be codes or labels."""
        cells = {cell for row in sheet.rows for cell in row}
        words = {cell for cell in cells if number_of(cell) is None} - {"true", "false"}
        if any(self.cells.moves(word) is not None for word in words) or self._has_moves(sheet):
            return False
        figures = {cell for cell in cells if number_of(cell) is not None and not re.fullmatch(r"\d\d?(,\d\d?)?", cell)}
        return len(figures - {"1010", "1111"}) > len(self.axis.values)  # those two are labels of pairs

    def _is_nearly_a_header(self, row: list[str]) -> bool:
        named = {self.axis.read(cell) for cell in row} - {None}
        is_totals = sum(cell.isdigit() and self.axis.read(cell) is None for cell in row) > 2
        return len(named) >= _NEARLY_ALL * len(self.axis.values) and not is_totals and not self._is_mostly_moves(row)

    def _faulty_header(self, sheet: Sheet, number: int) -> InputError:
        """Return the error that names the mistyped or missing cell of the header in row `number`."""
        row = sheet.rows[number]
        values = [self.axis.read(cell) for cell in row]
        named = [index for index, value in enumerate(values) if value is not None]
        # The fault is among the cells that were understood, or else just after or just before them.
        for index in (*range(named[0], named[-1] + 2), named[0] - 1):
            if index > 0 and row[index] and values[index] is None:
                cell = quoted(sheet.written[number][index])
                return sheet.error(number, index, f"{cell} in the header is not {self.axis.name}")
        missing = ", ".join(str(value) for value in sorted(self.axis.values.difference(values)))
        fault = f"has no column for {missing}" if missing else "has a gap, or does not line up with the one above"
        return sheet.error(number, named[0], f"the header {fault}; write it like {self.axis.example}")

    def _headers(self, sheet: Sheet) -> list[WideHeader]:
        found = []
        for number, row in enumerate(sheet.rows):
            values, start = [self.axis.read(cell) if cell else None for cell in row], 0
            for end in (index for index, value in enumerate([*values, None]) if value is None):
                # Numbers that count on past the axis are no header: totals pass 11, and upcards pass 4 cards.
                counts_on = end < len(row) and row[end].isdigit()
                if set(values[start:end]) == self.axis.values and not counts_on:
                    found.append((number, range(start, end)))
                start = end + 1
        return found

    def _sheet(self, sheet: Sheet) -> Iterator[ChartEntry]:
        """Yield the entries under each of a sheet's headers, keeping track of the section headings."""
        headers = self._headers(sheet)
        for top, run in headers:
            overlapping = [row for row, other in headers if other.start < run.stop and run.start < other.stop]
            last = min((row for row in overlapping if row > top), default=len(sheet.rows))
            # Rows above the first header count too: a sorted file has its header anywhere.
            is_first = top == min(overlapping)
            beside = [other.stop for row, other in headers if row == top and other.stop <= run.start]
            left, section = max(beside, default=0), title_kind(sheet.title)
            for number in range(0 if is_first else top - 1, last):
                row = sheet.rows[number]
                is_banner = len(set(row[left : run.stop]) - {""}) == 1 and heading_kind(row[run.start]) is not None
                is_data = self._is_mostly_moves(row[run.start : run.stop + 1]) and not is_banner
                for cell in row[left : max(run.start, 1) if is_data or number == top else run.stop]:
                    section = section if heading_kind(cell) is None else heading_kind(cell)
                if not is_banner and (number > top or (number < top and is_first and is_data)):
                    yield from self._row(sheet, number, top, run, section)

    def _label(self, row: list[str], run: range) -> tuple[str, int]:
        """Return a row's hand label, and the column at which its moves start. `run` is the header's upcard columns."""
        start = max(run.start, 1)  # the header may have no cell above the labels
        label, first = row[start - 1], row[start]
        last = row[start + len(run)] if start + len(run) < len(row) else ""
        if re.sub(r"\+$| ?\(.*\)$", "", first) in CARDS:
            is_too_long = self.cells.moves(last) is not None
            if is_too_long or (self.cells.moves(first) is None and self._is_mostly_moves(row)):
                return f"{label},{first}", start + 1  # the label's comma was not quoted
        if start > 1 and heading_kind(label) is not None and is_label(row[start - 2], heading_kind(label)):
            return row[start - 2], start  # the kind of hand stands between the label and the moves
        return label, start

    def _row(self, sheet: Sheet, number: int, top: int, run: range, section: int | None) -> Iterator[ChartEntry]:
        """Yield the entries in row `number`, by the header in row `top`. A title or a note has none."""
        row, names = sheet.rows[number], sheet.rows[top]
        if run.start == 0 and not row[run.stop] and self._is_mostly_moves(row) and self.cells.moves(row[0]) is not None:
            raise sheet.error(number, 0, "the rows have no labels, so the hands are unknown")
        label, start = self._label(row, run)
        end, columns = start + len(run), [self.axis.read(names[index]) for index in run]
        cells = (row[start:] + [""] * len(run))[: len(run)]
        if not self._is_mostly_moves(cells) and not is_label(label, section):
            # This is a title, a note or a blank, unless it is a mistyped header that puts the columns in a new order.
            is_reordered = any(self.axis.read(a) not in (None, b) for a, b in zip(cells, columns, strict=True))
            if is_reordered and self._is_nearly_a_header(cells):
                raise self._faulty_header(sheet, number)
            return
        if not label:
            raise sheet.error(number, start - 1, "the row has no label, so the hand is unknown")
        if end < len(row) and not names[run.stop] and self.cells.moves(row[end]) is not None:
            raise sheet.error(number, end, "the row has more moves than the header has columns")
        label_place = sheet.place(number, max(run.start, 1) - 1)
        for index, (column, cell) in enumerate(zip(columns, cells, strict=True), start):
            assert column is not None
            yield ChartEntry(section, label, column, cell, label_place, sheet.place(number, index))
