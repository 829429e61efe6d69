"""Finding a chart's entries in long form: a grid with a row for each hand and upcard."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ....core.errors import InputError
from ....games.chart import HARD, PAIR, SOFT
from ..parsing.cells import Cells
from ..parsing.headers import join_names, name_of, role_of
from ..parsing.labels import heading_kind, is_label, title_kind
from ..parsing.literals import FLAGS
from ..parsing.sheets import Sheet, quoted
from .entries import BLANKS, Axis, ChartEntry

_KIND_LETTERS = {"h": HARD, "s": SOFT, "p": PAIR}
_TITLE_ROWS, _FEWEST_ROWS, _WIDEST = 10, 50, 9
"""A chart in long form is tall and narrow, and has its header near the top."""


@dataclass(frozen=True)
class LongHeader:
    row: int
    columns: dict[str, int]
    """The index of the column that holds each thing, by keys such as "total", "dealer_upcard" and "action"."""


def _is_mostly(cells: list[str], read: Callable[[str], object]) -> bool:
    return sum(read(cell) is not None for cell in cells) > len(cells) / 2


def _chosen(sheet: Sheet, top: int, role: str, columns: list[int]) -> int:
    """Return the most informative of several `columns` headed as `role`. Refuse columns of moves that differ."""
    cells = {column: sheet.column(column, top) for column in columns}
    if role == "action" and any(cells[column] != cells[columns[0]] for column in columns):
        names = " and ".join(repr(sheet.written[top][column]) for column in columns)
        raise sheet.error(top, columns[1], f"the columns {names} name different moves; keep one")
    if role == "total":  # `A,7` says more than 18 does
        return max(columns, key=lambda column: sum(is_label(cell, None) for cell in set(cells[column])))
    return max(columns, key=lambda column: len(set(cells[column])))  # a pair's card says more than a flag does


def _roles(row: list[str]) -> list[str | None]:
    return [role_of(name_of(cell)) if len(cell) > 1 and not cell[0].isdigit() else None for cell in row]


def _header(sheet: Sheet, top: int, roles: list[str | None]) -> LongHeader:
    """Return the header in row `top`. A column of hard, soft and pair gives the type of hand, whatever its name."""
    found: dict[str, list[int]] = {}
    for column, role in enumerate(roles):
        is_needed = role == "action" or (role == "total" and roles.count(role) == 1)
        if not is_needed and _is_mostly(sheet.column(column, top), heading_kind):
            role = "kind"
        if role is not None:
            found.setdefault(role, []).append(column)
    return LongHeader(top, {role: _chosen(sheet, top, role, columns) for role, columns in found.items()})


def long_header(sheet: Sheet, axis: Axis) -> LongHeader | None:
    """Return the first row that names columns for the hand, the upcard and the move, or None."""
    for top, row in enumerate(sheet.written):
        if {"total", axis.field, "action"} <= set(roles := _roles(row)):
            return _header(sheet, top, roles)
    return None


def can_only_be_long(sheet: Sheet, axis: Axis) -> bool:
    """Return whether a sheet is tall, and too narrow to have a column for each upcard."""
    return len(sheet.written) >= _FEWEST_ROWS and len(sheet.written[0]) < len(axis.values)


def partial_header(sheet: Sheet, axis: Axis) -> tuple[int, str] | None:
    """Find a header that names only two of hand, upcard and move. Return its index and the missing one, or None."""
    if len(sheet.written) < _FEWEST_ROWS or len(sheet.written[0]) > _WIDEST:
        return None
    for top, row in enumerate(sheet.written[:_TITLE_ROWS]):
        missing = {"total", axis.field, "action"}.difference(_roles(row))
        if len(missing) == 1 and not any(map(axis.read, sheet.rows[top])):
            return top, missing.pop()
    return None


def _no_column_for(role: str, sheet: Sheet, top: int, axis: Axis) -> InputError:
    """Return the error for a header, in row `top`, that lacks the hand, the upcard or the move."""
    what = {"total": "the hand", axis.field: axis.name, "action": "the move"}[role]
    names = join_names([quoted(name) for name in sheet.written[top] if name])
    return sheet.error(top, 0, f"none of the columns {names} is known to hold {what}")


def completed_header(sheet: Sheet, axis: Axis, cells: Cells) -> LongHeader | None:
    """If a header names only two of hand, upcard and move, find the third column by its contents, or refuse it."""
    partial = partial_header(sheet, axis)
    if partial is None:
        return None
    top, missing = partial
    readers: dict[str, Callable[[str], object]] = {
        "total": lambda cell: is_label(cell, None) or None,
        axis.field: axis.read,
        "action": cells.moves,
    }
    read, roles = readers[missing], _roles(sheet.written[top])
    fitting = [at for at, role in enumerate(roles) if role is None and _is_mostly(sheet.column(at, top), read)]
    if len(fitting) != 1:
        raise _no_column_for(missing, sheet, top, axis)
    roles[fitting[0]] = missing
    return _header(sheet, top, roles)


def _flag(text: str, yes: int, place: str) -> bool:
    """Read a cell of a yes-or-no column such as `is_soft`, where `yes` is the kind of hand that means true.

    The cell may hold true or false, or the name of a kind of hand: hard, soft or pair.
    """
    if (kind := heading_kind(text)) is not None:
        return kind == yes
    if text and text not in FLAGS:
        raise InputError(f"{place}: {text!r} is not true or false")
    return FLAGS.get(text, False)


def _section(cell: dict[str, str], place: dict[str, str], section: int | None) -> int | None:
    """Return HARD, SOFT or PAIR, as a row's "kind", "hard" and "usable_ace" cells say, or else `section`."""
    if "kind" in cell:
        section = _KIND_LETTERS.get(cell["kind"], heading_kind(cell["kind"]))
        if section is None:
            raise InputError(f"{place['kind']}: {cell['kind']!r} is not hard, soft or pair")
    if "hard" in cell and section != PAIR:
        section = HARD if _flag(cell["hard"], HARD, place["hard"]) else SOFT
    if "usable_ace" in cell and section != PAIR:
        is_soft = _flag(cell["usable_ace"], SOFT, place["usable_ace"])
        section = SOFT if is_soft else section or HARD
    return section


def long_entries(sheet: Sheet, header: LongHeader, axis: Axis, cells: Cells) -> Iterator[ChartEntry]:
    """Yield an entry for each row of the sheet, except for headers, titles and notes."""
    columns, names = header.columns, sheet.rows[header.row]
    for role in ("total", axis.field):
        if role not in columns:  # the column of that name holds hard, soft and pair
            raise _no_column_for(role, sheet, header.row, axis)
    hand, end = columns["total"], max(index for index, name in enumerate(names) if name) + 1
    pair_cells = set(sheet.column(columns["pair"], header.row)) if "pair" in columns else set()
    pairs_by_card = any(cell not in FLAGS and is_label(cell, PAIR) for cell in pair_cells)
    for number, row in enumerate(sheet.rows):
        if number == header.row:
            continue
        if row[end] and max(columns.values()) == end - 1:
            row = [*row[:hand], f"{row[hand]},{row[hand + 1]}", *row[hand + 2 :]]  # an unquoted comma
        cell = {role: row[index] for role, index in columns.items()}
        place = {role: sheet.place(number, index) for role, index in columns.items()}
        against = axis.read(cell[axis.field])
        if against is None and cells.moves(cell["action"]) is None:
            continue  # a title, a note or the header again
        if against is None:
            raise InputError(f"{place[axis.field]}: {cell[axis.field]!r} is not {axis.name}")
        label, section = cell["total"], _section(cell, place, title_kind(sheet.title))
        if pairs_by_card and cell["pair"] not in (*BLANKS, "0"):
            label, section = cell["pair"], PAIR
        elif not pairs_by_card and "pair" in cell and _flag(cell["pair"], PAIR, place["pair"]):
            label, section = "a,a" if (section, label) == (SOFT, "12") else label, PAIR
        yield ChartEntry(section, label, against, cell["action"], place["total"], place["action"])
