"""Finding a chart's entries in a grid: wide or long, transposed or not, in sections or whole."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ...games.blackjack.chart import HARD, PAIR, SOFT
from ...games.errors import InputError
from .cells import Cells
from .labels import CARDS, LabelError, heading_kind, rows_of, title_kind
from .sheets import Sheet


@dataclass(frozen=True)
class Axis:
    """What a chart sets against the player's hand: the upcard, or the number of cards held."""

    name: str
    values: frozenset[int]
    read: Callable[[str], int | None]
    long_names: str
    example: str
    needs_every_cell: bool


@dataclass(frozen=True)
class Entry:
    kind: int
    row: int
    column: int
    moves: tuple[int, ...]
    place: str


_LONG_COLUMNS = {
    "hand": r"(player'?s?|your|my)? ?(hand|total|sum|value|hand total|hand value)?",
    "action": r"(best |optimal )?(action|move|play|decision|strategy)",
    "kind": r"(hand )?(type|kind|category|section)",
    "soft": r"(is )?soft|(has )?usable( ace)?",
    "pair": r"(is )?pair",
}
_FLAGS = dict.fromkeys(("1", "true", "yes", "y", "t"), True) | dict.fromkeys(("0", "false", "no", "n", "f", ""), False)


class Reader:
    def __init__(self, axis: Axis, cells: Cells) -> None:
        self.axis, self.cells = axis, cells

    def entries(self, sheets: list[Sheet]) -> list[Entry]:
        """Sheets with no header are passed over, unless they look like part of a chart."""
        long = [self._long_header(sheet) for sheet in sheets]
        wide = [sheet for sheet, header in zip(sheets, long, strict=True) if not header]
        ways = [(bool(self._headers(sheet)), bool(self._headers(sheet.transposed()))) for sheet in wide]
        # A table of pairs has cards along both sides, so it takes its cue from the others.
        turned = (False, True) in ways and (True, False) not in ways
        entries = [e for sheet, header in zip(sheets, long, strict=True) if header for e in self._long(sheet, *header)]
        for sheet, (upright, on_its_side) in zip(wide, ways, strict=True):
            if on_its_side and (turned or not upright):
                entries += self._wide(sheet.transposed())
            elif upright:
                entries += self._wide(sheet)
            elif len(sheets) == 1 or any(self._is_mostly_moves(row) for row in sheet.rows):
                raise InputError(
                    f"{sheet.source} has no header that names {self.axis.name}: add one like {self.axis.example}"
                )
        return entries

    def _is_mostly_moves(self, cells: list[str]) -> bool:
        return sum(self.cells.moves(cell) is not None for cell in cells) > len(self.axis.values) / 2

    def _headers(self, sheet: Sheet) -> list[tuple[int, range]]:
        """The runs of cells that name every column, each with its row."""
        found = []
        for number, row in enumerate(sheet.rows):
            values, start = [self.axis.read(cell) if cell else None for cell in row], 0
            for end in (index for index, value in enumerate([*values, None]) if value is None):
                # A line of totals counts on past these, and so do upcards past the numbers of cards.
                counts_on = end < len(row) and row[end].isdigit()
                if set(values[start:end]) == self.axis.values and not counts_on:
                    found.append((number, range(start, end)))
                start = end + 1
        return found

    def _wide(self, sheet: Sheet) -> Iterator[Entry]:
        headers = self._headers(sheet)
        for top, run in headers:
            rivals = [row for row, other in headers if other.start < run.stop and run.start < other.stop]
            last = min((row for row in rivals if row > top), default=len(sheet.rows))
            # Rows above the first header count too: a sorted file has its header anywhere.
            first = 0 if top == min(rivals) else top - 1
            left = max((other.stop for row, other in headers if row == top and other.stop <= run.start), default=0)
            section = title_kind(sheet.title)
            for number in range(first, last):
                row = sheet.rows[number]
                is_data = self._is_mostly_moves(row[run.start : run.stop + 1])
                for cell in row[left : max(run.start, 1) if is_data or number == top else run.stop]:
                    section = section if heading_kind(cell) is None else heading_kind(cell)
                if number > top or (number < top == min(rivals) and is_data):
                    yield from self._wide_row(sheet, number, top, run, section)

    def _wide_row(self, sheet: Sheet, number: int, top: int, run: range, section: int | None) -> Iterator[Entry]:
        row, start = sheet.rows[number], run.start
        if start == 0 and not row[run.stop] and self._is_mostly_moves(row) and self.cells.moves(row[0]) is not None:
            raise InputError(f"{sheet.place(number, 0)}: the rows have no labels, so the hands are unknown")
        start = max(start, 1)  # the header may have no cell above the labels
        label, after = row[start - 1], row[start + len(run) :][:1]
        if row[start].rstrip("+") in CARDS and after and self.cells.moves(after[0]) is not None:
            label, start = f"{label},{row[start]}", start + 1  # the label's comma was not quoted
        elif row[start] in CARDS and self.cells.moves(row[start]) is None and self._is_mostly_moves(row):
            label, start = f"{label},{row[start]}", start + 1  # and the row is cut short too
        cells = (row[start:] + [""] * len(run))[: len(run)]
        if not self._is_mostly_moves(cells) and not _is_label(label, section):
            return  # a title, a note or a blank
        if not label:
            raise InputError(f"{sheet.place(number, start - 1)}: the row has no label, so the hand is unknown")
        extra = row[start + len(run) :][:1]
        if extra and not sheet.rows[top][run.stop] and self.cells.moves(extra[0]) is not None:
            raise InputError(
                f"{sheet.place(number, start + len(run))}: the row has more moves than the header has columns"
            )
        for offset, cell in enumerate(cells):
            places = sheet.place(number, max(run.start, 1) - 1), sheet.place(number, start + offset)
            yield from self._read(label, section, self.axis.read(sheet.rows[top][run[offset]]), cell, *places)

    def _long_header(self, sheet: Sheet) -> tuple[int, dict[str, int]] | None:
        patterns = {"against": self.axis.long_names, **_LONG_COLUMNS}
        for number, row in enumerate(sheet.rows):
            names = {index: re.sub("[_-]", " ", cell) for index, cell in enumerate(row) if cell}
            columns = {
                role: index
                for role, pattern in patterns.items()
                for index, name in names.items()
                if re.fullmatch(pattern, name)
            }
            if {"hand", "against", "action"} <= set(columns):
                return number, columns
        return None

    def _long(self, sheet: Sheet, top: int, columns: dict[str, int]) -> Iterator[Entry]:
        for number, row in enumerate(sheet.rows):
            hand = columns["hand"]
            if len(row) > (end := max(columns.values()) + 1) and row[end] and not sheet.rows[top][end]:
                row = [*row[:hand], f"{row[hand]},{row[hand + 1]}", *row[hand + 2 :], ""]  # an unquoted comma
            cell = {role: row[index] for role, index in columns.items()}
            place = {role: sheet.place(number, index) for role, index in columns.items()}
            against = self.axis.read(cell["against"])
            if number == top or (against is None and self.cells.moves(cell["action"]) is None):
                continue
            if against is None:
                raise InputError(f"{place['against']}: {cell['against']!r} is not {self.axis.name}")
            section = title_kind(sheet.title)
            if "kind" in cell:
                section = {"h": HARD, "s": SOFT, "p": PAIR}.get(cell["kind"], heading_kind(cell["kind"]))
                if section is None:
                    raise InputError(f"{place['kind']}: {cell['kind']!r} is not hard, soft or pair")
            for role, kind in (("soft", SOFT), ("pair", PAIR)):
                flag = _FLAGS | {"hard": False, role: True}
                if cell.get(role, "") not in flag:
                    raise InputError(f"{place[role]}: {cell[role]!r} is not true or false")
                section = kind if flag[cell.get(role, "")] else section
            yield from self._read(cell["hand"], section, against, cell["action"], place["hand"], place["action"])

    def _read(
        self, label: str, section: int | None, column: int | None, cell: str, label_place: str, place: str
    ) -> Iterator[Entry]:
        try:
            rows = rows_of(label, section)
        except LabelError as error:
            raise InputError(f"{label_place}: {label!r} {error}") from error
        if rows is None:
            raise InputError(f"{label_place}: {label!r} is not a hand, such as 16, A7 or 8,8")
        moves = self.cells.moves(cell)
        if cell in ("", "-") and not self.axis.needs_every_cell:
            return
        if not cell:
            raise InputError(f"{place}: the cell for {label!r} is empty; is the file cut off?")
        if moves is None:
            hint = f"say what it means with --legend {cell}=hit,..." if len(cell) <= 2 else "use H, S, D, P or R"
            raise InputError(f"{place}: {cell[:40]!r} is not a known move: {hint}")
        assert column is not None
        for row in rows[1]:
            yield Entry(rows[0], row, column, moves, place)


def _is_label(text: str, section: int | None) -> bool:
    try:
        return rows_of(text, section) is not None
    except LabelError:
        return False
