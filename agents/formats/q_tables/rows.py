"""Reading the rows of a Q-table in a grid, once it is known what its columns hold."""

import re
from collections.abc import Iterator

from ....core.errors import InputError
from ....games.fields import FIRST_FIELDS
from ....games.game import Game
from ..charts.entries import Axis
from ..charts.long import long_header, partial_header
from ..parsing.cells import Cells
from ..parsing.headers import PROBABILITIES, listed, name_of
from ..parsing.literals import A_STATE, Parts, field_value_of, number_of, state_of, values_of
from ..parsing.spreadsheets import Sheet
from .columns import Plan, Planner
from .records import Answer, Record, SavedTable, action_of, content_of

_HIT_OR_STAND = ("stand", "hit", 0, 1)


def sheet_table(sheet: Sheet, game: Game, axis: Axis, cells: Cells) -> SavedTable | None:
    """The Q-table in a sheet, or None if it holds none."""
    plan = Planner(sheet, game, cells).plan()
    if plan is None or _is_long_chart(sheet, plan, game, axis, cells):
        return None
    evidence, hint = "", ""
    if not plan.keys and sheet.rows[0][:2] == ["0", "1"]:
        raise sheet.error(0, 0, "0,1 may be a header or a state's values; head the columns stand,hit")
    if plan.top is not None:
        names = {column: name for column, name in enumerate(sheet.written[plan.top]) if name}
        read = [name for column, name in names.items() if column in (*plan.keys, *plan.answers)]
        unread = [name for name in names.values() if name not in read]
        hint = f" (not read: {listed(unread)})" if unread else ""
        evidence = f"its columns are headed {listed(read)}{hint}"
    content = content_of(_records(sheet, plan, cells), cells, hint)
    if not content:
        raise InputError(f"{sheet.source} has a header and no rows; is it cut off?")
    return SavedTable(content, plan.fields, plan.gives, evidence)


def _is_long_chart(sheet: Sheet, plan: Plan, game: Game, axis: Axis, cells: Cells) -> bool:
    """A hand, an upcard and a move on each row make a chart, unless the rows are a game's observations."""
    header = long_header(sheet, axis)
    if header is None:
        return not plan.has_values and plan.fields is None and partial_header(sheet, axis) is not None
    if plan.action is not None and plan.value is not None:
        return False
    if plan.action is None or plan.fields is None:
        return True
    if len(plan.fields) == len(game.fields) > len(FIRST_FIELDS):
        return False
    ace = header.columns.get("usable_ace")
    names_the_ace = ace is not None and re.search("ace|usable", name_of(sheet.written[header.row][ace]))
    if header.columns.keys() & {"kind", "hard", "pair", "cards"} or not (names_the_ace or plan.has_values):
        return True
    rows = [row for row in sheet.rows if axis.read(row[header.columns[axis.field]]) is not None]
    is_by_total = all(field_value_of(row[header.columns["total"]], "total") is not None for row in rows)
    return not is_by_total or any(action_of(row[plan.action], cells) not in _HIT_OR_STAND for row in rows)


def _is_note(row: list[str], plan: Plan) -> bool:
    """Whether a row is a title, a footer or a line of totals. A mistyped state is none of these."""
    keys, answers = [row[column] for column in plan.keys], [row[column] for column in plan.answers]
    opening = next((cell for cell in row if cell), "")
    if not any(keys) and not any(answers):
        return True
    if not re.match(r"[^\W\d]|[#=/-]\D", opening) or state_of(opening) or number_of(opening) is not None:
        return False
    if not plan.keys:
        return not all(answers)
    return not (all(answers) and re.search(r"\d", " ".join(keys)))


def _state(sheet: Sheet, number: int, plan: Plan) -> Parts:
    state: list[int] = []
    for column in plan.keys:
        text, field = sheet.rows[number][column], plan.parts.get(column)
        if field and (part := field_value_of(text, field)) is not None:
            state.append(part)
        elif not field and (parts := state_of(text)):
            state += parts
        else:
            raise sheet.bad_cell(number, column, f"a value of {field}" if field else A_STATE)
    return tuple(state)


def _number(sheet: Sheet, number: int, column: int) -> float:
    text = sheet.rows[number][column]
    if not text:
        raise sheet.error(number, column, "the value is missing; is the file cut off?")
    value = number_of(text)
    if value is None:
        raise sheet.bad_cell(number, column, "a number")
    return value


def _values(sheet: Sheet, number: int, plan: Plan, cells: Cells) -> list[float] | dict[str, float]:
    """A row's value for each action. One that is not always legal may be left blank."""
    row = sheet.rows[number]
    if all(action.isdigit() for action in plan.values.values()) and all(row[column] for column in plan.values):
        return [_number(sheet, number, column) for column in sorted(plan.values, key=plan.values.__getitem__)]
    given = {c: action for c, action in plan.values.items() if row[c] or action_of(action, cells) in _HIT_OR_STAND}
    values = {action: _number(sheet, number, column) for column, action in given.items()}
    if len(values) < len(given):
        raise sheet.error(plan.top or 0, max(given), "two columns are headed by the same action")
    if len(plan.values) == 1 and plan.gives == PROBABILITIES:
        ((action, chance),) = values.items()
        values["stand" if action_of(action, cells) == "hit" else "hit"] = 1 - chance
    return values


def _answer(sheet: Sheet, number: int, plan: Plan, cells: Cells) -> Answer:
    row = sheet.rows[number]
    if plan.action is not None and plan.value is not None:
        return {row[plan.action]: _number(sheet, number, plan.value)}
    if plan.action is not None:
        return row[plan.action]
    if plan.value is None:
        return _values(sheet, number, plan, cells)
    values = values_of(row[plan.value])
    if values is None:
        raise sheet.bad_cell(number, plan.value, "a list of values, such as [0.1, 0.2]")
    return values


def _check_decimal_marks(sheet: Sheet, numbers: list[int], plan: Plan) -> None:
    """Beside 0.5, the comma of 1,234 may separate thousands."""
    cells = [(number, column) for number in numbers for column in plan.answers]
    marked = {
        match[1]: (number, column)
        for number, column in cells
        if (match := re.fullmatch(r"[-+]?\d*([.,])\d+", sheet.rows[number][column]))
    }
    if len(marked) > 1:
        number, column = marked[","]
        problem = f"{sheet.rows[number][column]!r} has a comma, where other values have a decimal point"
        raise sheet.error(number, column, problem)


def _records(sheet: Sheet, plan: Plan, cells: Cells) -> Iterator[Record]:
    header = None if plan.top is None else sheet.rows[plan.top]
    numbers = [number for number, row in enumerate(sheet.rows) if row != header and not _is_note(row, plan)]
    _check_decimal_marks(sheet, numbers, plan)
    for position, number in enumerate(numbers):
        if number_of(sheet.rows[number][plan.width]) is not None:
            raise sheet.error(number, plan.width, "the row has more numbers than the table has columns")
        state = _state(sheet, number, plan) or (position,)
        yield Record(state, _answer(sheet, number, plan, cells), sheet.place(number, min(plan.answers)))
