"""Reading a Q-table in a grid, row by row, once it is known which columns hold its states, actions and values."""

import itertools
import re
from collections.abc import Iterator
from functools import partial

from ....core.errors import InputError
from ....games.fields import FIRST_FIELDS
from ....games.game import Game
from ..charts.entries import Axis
from ..charts.long import long_header, partial_header
from ..parsing.cells import Cells
from ..parsing.headers import PROBABILITIES, join_names, name_of
from ..parsing.literals import A_STATE, State, field_value_of, number_of, state_of, values_of
from ..parsing.sheets import Sheet
from .columns import ColumnFinder, ColumnLayout
from .saved_table import Answer, SavedTable, StateEntry, action_of, content_of

_HIT_OR_STAND = ("stand", "hit", 0, 1)


def sheet_table(sheet: Sheet, game: Game, axis: Axis, cells: Cells) -> SavedTable | None:
    """Return the Q-table in a sheet, or None if the sheet holds none."""
    layout = ColumnFinder(sheet, game, cells).find()
    if layout is None or _is_long_chart(sheet, layout, game, axis, cells):
        return None
    evidence, hint = "", ""
    if not layout.keys and sheet.rows[0][:2] == ["0", "1"]:
        raise sheet.error(0, 0, "0,1 may be a header or a state's values; head the columns stand,hit")
    if layout.top is not None:
        names = {column: name for column, name in enumerate(sheet.written[layout.top]) if name}
        read = [name for column, name in names.items() if column in (*layout.keys, *layout.answers)]
        unread = [name for name in names.values() if name not in read]
        hint = f" (not read: {join_names(unread)})" if unread else ""
        evidence = f"its columns are headed {join_names(read)}{hint}"
    content = content_of(_entries(sheet, layout, cells), cells, hint)
    if not content:
        raise InputError(f"{sheet.source} has a header and no rows; is it cut off?")
    return SavedTable(content, layout.fields, layout.gives, evidence)


def _is_long_chart(sheet: Sheet, layout: ColumnLayout, game: Game, axis: Axis, cells: Cells) -> bool:
    """Return whether a sheet is a chart in long form, whose rows are hands, and not a Q-table of observations."""
    header = long_header(sheet, axis)
    if header is None:
        return not layout.has_values and layout.fields is None and partial_header(sheet, axis) is not None
    if layout.action is not None and layout.value is not None:
        return False
    if layout.action is None or layout.fields is None:
        return True
    if len(layout.fields) == len(game.fields) > len(FIRST_FIELDS):
        return False
    ace = header.columns.get("usable_ace")
    names_the_ace = ace is not None and re.search("ace|usable", name_of(sheet.written[header.row][ace]))
    if header.columns.keys() & {"kind", "hard", "pair", "cards"} or not (names_the_ace or layout.has_values):
        return True
    rows = [row for row in sheet.rows if axis.read(row[header.columns[axis.field]]) is not None]
    is_by_total = all(field_value_of(row[header.columns["total"]], "total") is not None for row in rows)
    return not is_by_total or any(action_of(row[layout.action], cells) not in _HIT_OR_STAND for row in rows)


def _is_note(row: list[str], layout: ColumnLayout) -> bool:
    """Return whether a row is a title, a footer or a line of totals. A row with a mistyped state is none of these."""
    keys, answers = [row[column] for column in layout.keys], [row[column] for column in layout.answers]
    opening = next((cell for cell in row if cell), "")
    if not any(keys) and not any(answers):
        return True
    if not re.match(r"[^\W\d]|[#=/-]\D", opening) or state_of(opening) or number_of(opening) is not None:
        return False
    if not layout.keys:
        return not all(answers)
    return not (all(answers) and re.search(r"\d", " ".join(keys)))


def _state(sheet: Sheet, number: int, layout: ColumnLayout) -> State:
    state: list[int] = []
    for column in layout.keys:
        if field := layout.parts.get(column):
            state.append(sheet.parsed(number, column, partial(field_value_of, field=field), f"a value of {field}"))
        else:
            state += sheet.parsed(number, column, state_of, A_STATE)
    return tuple(state)


def _number(sheet: Sheet, number: int, column: int) -> float:
    if not sheet.rows[number][column]:
        raise sheet.error(number, column, "the value is missing; is the file cut off?")
    return sheet.parsed(number, column, number_of, "a number")


def _values(sheet: Sheet, number: int, layout: ColumnLayout, cells: Cells) -> list[float] | dict[str, float]:
    """Return a row's value for each action. The cell of an action other than hit or stand may be blank."""
    row = sheet.rows[number]
    if all(action.isdigit() for action in layout.values.values()) and all(row[column] for column in layout.values):
        return [_number(sheet, number, column) for column in sorted(layout.values, key=layout.values.__getitem__)]
    given = {c: action for c, action in layout.values.items() if row[c] or action_of(action, cells) in _HIT_OR_STAND}
    values = {action: _number(sheet, number, column) for column, action in given.items()}
    if len(values) < len(given):
        raise sheet.error(layout.top or 0, max(given), "two columns are headed by the same action")
    if len(layout.values) == 1 and layout.gives == PROBABILITIES:
        ((action, chance),) = values.items()
        values["stand" if action_of(action, cells) == "hit" else "hit"] = 1 - chance
    return values


def _answer(sheet: Sheet, number: int, layout: ColumnLayout, cells: Cells) -> Answer:
    row = sheet.rows[number]
    if layout.action is not None and layout.value is not None:
        return {row[layout.action]: _number(sheet, number, layout.value)}
    if layout.action is not None:
        return row[layout.action]
    if layout.value is None:
        return _values(sheet, number, layout, cells)
    return sheet.parsed(number, layout.value, values_of, "a list of values, such as [0.1, 0.2]")


def _check_decimal_marks(sheet: Sheet, numbers: list[int], layout: ColumnLayout) -> None:
    """Refuse values with both decimal points and commas: beside 0.5, the comma of 1,234 may mark thousands."""
    marked = {}
    for number, column in itertools.product(numbers, layout.answers):
        if match := re.fullmatch(r"[-+]?\d*([.,])\d+", sheet.rows[number][column]):
            marked[match[1]] = number, column
    if len(marked) > 1:
        number, column = marked[","]
        problem = f"{sheet.rows[number][column]!r} has a comma, where other values have a decimal point"
        raise sheet.error(number, column, problem)


def _entries(sheet: Sheet, layout: ColumnLayout, cells: Cells) -> Iterator[StateEntry]:
    header = None if layout.top is None else sheet.rows[layout.top]
    numbers = [number for number, row in enumerate(sheet.rows) if row != header and not _is_note(row, layout)]
    _check_decimal_marks(sheet, numbers, layout)
    for position, number in enumerate(numbers):
        if number_of(sheet.rows[number][layout.width]) is not None:
            raise sheet.error(number, layout.width, "the row has more numbers than the table has columns")
        state = _state(sheet, number, layout) or (position,)
        yield state, _answer(sheet, number, layout, cells), sheet.place(number, min(layout.answers))
