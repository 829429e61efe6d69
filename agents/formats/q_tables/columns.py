"""Finding which columns of a grid hold a Q-table's states, and which hold its moves or values."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile

from ....core.errors import InputError
from ....games.fields import FIRST_FIELDS
from ....games.game import Game
from ....games.synonyms import field_named
from ..parsing.cells import NO, YES, Cells
from ..parsing.headers import (
    ACTION,
    PROBABILITIES,
    action_column,
    fields_in,
    join_names,
    name_of,
    role_of,
    value_kind_of,
)
from ..parsing.literals import number_of, part_of, state_of, values_of, whole_number_of
from ..parsing.sheets import Sheet, quoted
from .saved_table import MOST, action_of

_SAMPLED_ROWS = 100
_ALL_BUT_A_FEW = 0.99
_SUMMARY = re.compile(r"\b(max|min|mean|best|diff|difference|gap|delta|state|values?)\b")


@dataclass
class ColumnLayout:
    """Which columns of a sheet hold a Q-table's states, actions and values."""

    top: int | None
    """The header's row, if there is a header."""
    width: int
    """How many columns the table has. A row with more is faulty."""
    keys: list[int] = field(default_factory=list)
    """The columns that hold the state. With none, a state's number is its position among the rows."""
    parts: dict[int, str] = field(default_factory=dict)
    """By column index, the observation field that each state column holds, if the header says."""
    fields: tuple[str, ...] | None = None
    action: int | None = None
    """The column of chosen moves or, if `value` is set too, of the action that each row's value is for."""
    value: int | None = None
    """The column of lists such as `[0.1, 0.2]` or, if `action` is set too, of that action's value."""
    values: dict[int, str] = field(default_factory=dict)
    """With a column of values for each action, the action of each such column."""
    gives: str | None = None
    has_values: bool = False
    """Whether the sheet has values for its actions, read or not."""

    @property
    def answers(self) -> list[int]:
        """The columns that hold actions or values."""
        return [column for column in (self.action, self.value, *self.values) if column is not None]


def _as_tuple(text: str) -> tuple[int, ...] | None:
    state = state_of(text)
    return state if state and len(state) > 1 else None


def _as_kind(text: str) -> str | None:
    return text if text in ("hard", "soft") else None


class ColumnFinder:
    """Infers which columns of a Q-table hold its states, actions and values, from any header and a sample of rows."""

    def __init__(self, sheet: Sheet, game: Game, cells: Cells) -> None:
        self.sheet, self.game, self.cells = sheet, game, cells
        self.columns = range(len(sheet.written[0]))
        # The columns are judged by a spread of the fuller rows, which leaves out titles and notes.
        spread = sheet.rows[:: len(sheet.rows) // _SAMPLED_ROWS + 1]
        usual = sorted(sum(map(bool, row)) for row in spread)[len(spread) * 3 // 4]
        self.sample = [row for row in spread if sum(map(bool, row)) > usual / 2]
        self._holds = cache(self._is_mostly)

    def find(self) -> ColumnLayout | None:
        """Return which columns hold the states, actions and values, or None if the sheet holds no Q-table."""
        if sum(self._holds(column, self._as_moves) for column in self.columns) > 2:
            return None  # so many columns of moves are a chart's
        for top, row in enumerate(self.sheet.rows):
            has_names = top == 0 or not row[0] or any(cell[:1].isalpha() and part_of(cell) is None for cell in row)
            if has_names and (layout := self._with_header(top)):
                return layout
        return self._without_header()

    def _is_mostly(self, column: int, read: Callable[[str], object]) -> bool:
        """Return whether `read` understands at least half of a column's sampled cells. `_holds` caches this."""
        return sum(read(row[column]) is not None for row in self.sample) >= len(self.sample) / 2

    def _is_filled(self, column: int) -> bool:
        return sum(bool(row[column]) for row in self.sample) > len(self.sample) / 2

    def _as_action(self, text: str) -> int | str | None:
        return action_of(text, self.cells)

    def _as_moves(self, text: str) -> tuple[int, ...] | None:
        return None if text in (*YES, *NO) else self.cells.moves(text)

    def _holds_moves(self, column: int) -> bool:
        """Return whether a column named like `best` or `policy` holds moves, and not values or probabilities."""
        if self._holds(column, self._as_action):
            return True
        return self._is_filled(column) and not self._holds(column, number_of) and not self._holds(column, values_of)

    def _is_row_index(self, column: int) -> bool:
        """Return whether a column numbers the rows, as pandas' index does."""
        numbers = [number for cell in self.sheet.column(column) if (number := whole_number_of(cell)) is not None]
        return len(set(numbers)) >= _ALL_BUT_A_FEW * len(numbers) > 0 and self._holds(column, whole_number_of)

    def _is_data(self, top: int) -> bool:
        """Return whether row `top` looks like the rows of data, and so is not a header.

        It does if it has a tuple in a column of tuples, or "hard" or "soft" in a column of those words.
        """
        readers = (_as_tuple, _as_kind) if top > 0 else (_as_tuple,)  # in the first row, hard or soft is a name
        return any(read(self.sheet.rows[top][c]) and self._holds(c, read) for read in readers for c in self.columns)

    def _with_header(self, top: int) -> ColumnLayout | None:
        """Return which columns hold the states, actions and values if row `top` is a header, or else None."""
        names = [name_of(cell) for cell in self.sheet.written[top]]
        if not any(action_column(name) or role_of(name) or value_kind_of(name) or name == "state" for name in names):
            return None
        if self._is_data(top):
            return None
        first_named = next(column for column, name in enumerate(names) if name)
        unnamed = [column for column in self.columns[first_named:] if not names[column] and self._is_filled(column)]
        if not all(map(self._is_row_index, unnamed)):
            return None  # a title
        layout = ColumnLayout(top, max(c for c in self.columns if names[c] or self._is_filled(c)) + 1)
        self._find_answers(layout, top, names)
        if not layout.answers or any(names[c][:1].isdigit() for c in self.columns if not action_column(names[c])):
            return None
        self._find_keys(layout, top, names)
        if layout.action is not None:
            # The action column is the policy, and the values are dropped, unless each row is one action's value.
            is_long = self._repeats(layout.keys) and "best" not in names[layout.action]
            if not is_long or layout.value is None or self._holds(layout.value, values_of):
                layout.value, layout.values, layout.gives = None, {}, ACTION
        return layout

    def _find_answers(self, layout: ColumnLayout, top: int, names: list[str]) -> None:
        """Record in `layout` which columns hold moves and values. Refuse a sheet with conflicting sets of them."""
        moves = [c for c in self.columns if role_of(names[c]) == "action" or names[c] == "a"]
        moves = [column for column in moves if self._holds_moves(column)]
        if len({tuple(map(self._as_action, self.sheet.column(c, top))) for c in moves}) > 1:
            raise self._refusal(top, moves, "name different moves; keep one")
        layout.action = moves[0] if moves else None
        groups = self._value_groups(names)
        if len(groups) > 1 and layout.action is None:
            raise self._refusal(top, list(map(min, groups.values())), "begin different sets of values; keep one")
        for word, layout.values in groups.items():
            layout.gives, layout.has_values = value_kind_of(word), True
            like = [c for c in self.columns if word and word in names[c].split() and c not in layout.values]
            strays = [c for c in like if names[c] != word and not _SUMMARY.search(names[c]) and c not in moves]
            if strays and layout.action is None:
                raise self._refusal(top, strays, "should name an action, such as hit or stand")
        if not groups:
            self._find_value(layout, top, names)

    def _value_groups(self, names: list[str]) -> dict[str, dict[int, str]]:
        """Return the sets of columns such as `q_hit` and `q_stand`, by the words that their names share."""
        groups: dict[str, dict[int, str]] = {}
        for column, name in enumerate(names):
            if found := action_column(name):
                groups.setdefault(found[1], {})[column] = found[0]
        return {word: kept for word, group in groups.items() if (kept := self._whole_group(word, group))}

    def _whole_group(self, word: str, group: dict[int, str]) -> dict[int, str] | None:
        """Return the columns of `group` if they hold enough actions' values to choose a move, or else None."""
        if not word and not {"h", "s"} <= set(group.values()):
            # A lone `s`, `d`, `p` or `r` may as well be the state, the dealer, the player or the reward.
            group = {column: action for column, action in group.items() if len(action) > 1 or action.isdigit()}
        is_named = word and not any(action.isdigit() for action in group.values())
        if not is_named and not any(self._holds(column, number_of) for column in group):
            return None
        if all(action.isdigit() for action in group.values()):
            is_whole = sorted(map(int, group.values())) == list(range(len(group)))
            is_whole = is_whole and len(group) in (2, len(self.game.actions))
            return group if is_whole and all(self._holds(column, number_of) for column in group) else None
        actions = {self._as_action(action) for action in group.values()}
        is_chance = value_kind_of(word) == PROBABILITIES and actions in ({"hit"}, {"stand"})
        return group if {"hit", "stand"} <= actions or is_chance else None

    def _find_value(self, layout: ColumnLayout, top: int, names: list[str]) -> None:
        """Record in `layout` the column of lists such as `[0.1, 0.2]`, or of the one value of each row's action."""
        lists = [c for c in self.columns if self._holds(c, values_of)]
        found = [c for c in lists if value_kind_of(names[c]) or not self._holds(c, _as_tuple)]
        if not found and layout.action is not None:
            roles = [role_of(name) for name in names]
            found = [c for c in self.columns if self._holds(c, number_of) and value_kind_of(names[c])]
            if "dealer_upcard" in roles and roles.count("total") == 1:
                found = [column for column in found if roles[column] != "total"]  # this `value` is the hand's
        if len(found) > 1 and layout.action is None:
            raise self._refusal(top, found, "both hold values; keep one")
        if found:
            layout.value, layout.gives, layout.has_values = found[0], value_kind_of(names[found[0]]), True

    def _find_keys(self, layout: ColumnLayout, top: int, names: list[str]) -> None:
        """Record in `layout` the state's columns: named fields, a column of tuples, or else the leading columns."""
        free = [column for column in self.columns if column not in layout.answers]
        parts = {column: part for column in free if (part := self._field(column, names[column]))}
        has_hand = {"total", "dealer_upcard"} <= set(parts.values())
        tuples = [column for column in free if self._holds(column, _as_tuple)]
        if has_hand and len(set(parts.values())) == len(parts):
            layout.keys, layout.parts, layout.fields = list(parts), parts, tuple(parts.values())
        elif tuples:
            layout.keys = [tuples[0]]
            inside = re.findall(r"[^,()\[\]]+", self.sheet.written[top][tuples[0]].rpartition("(")[2])
            layout.fields = fields_in(inside, self.game.fields)
        else:
            leading = [column for column in free if column < min(layout.answers) or column in parts]
            layout.keys = self._without_row_index([column for column in leading if self._is_filled(column)])
            if not layout.keys and free:
                raise self._refusal(top, free, "should hold the state, like player_sum, dealer_card and usable_ace")

    def _field(self, column: int, name: str) -> str | None:
        if self._holds(column, _as_kind) and role_of(name) != "hard":
            return "usable_ace"
        return field_named(name, self.game.fields) or ("total" if name == "hand" else None)

    def _without_row_index(self, columns: list[int]) -> list[int]:
        while len(columns) > 1 and self._is_row_index(columns[0]):
            columns = columns[1:]
        return columns

    def _without_header(self) -> ColumnLayout | None:
        """Infer a headerless table's columns: a state, then a move, a list, or a number for each action. Or None."""
        first = [cell for cell in self.sheet.rows[0] if cell]
        is_numbered = first == [str(number) for number in range(len(first))]
        columns = [column for column in self.columns if self._is_filled(column)]
        layout = ColumnLayout(0 if is_numbered and not self.sheet.rows[0][0] else None, max(columns, default=0) + 1)
        tuples = [column for column in columns[:2] if self._holds(column, _as_tuple)]
        layout.keys = tuples[:1] or list(takewhile(self._is_part_of_a_state, columns[:-1]))
        rest = [column for column in columns if column > max(layout.keys, default=-1)]
        layout.keys = self._without_row_index(layout.keys)
        if len(layout.keys) > len(FIRST_FIELDS) or not rest or any(map(self._has_name, rest)):
            return None
        has_whole_states = tuples or len(layout.keys) == len(FIRST_FIELDS)
        if len(rest) == 1 and self._holds(rest[0], values_of) and layout.keys:
            layout.value = rest[0]
        elif len(rest) == 1 and self._holds(rest[0], self._as_action) and has_whole_states:
            layout.action = rest[0]
        elif len(rest) == 2 and tuples and self._holds(rest[0], self._as_action) and self._repeats(tuples[:1]):
            layout.action, layout.value = rest
        elif len(rest) in (2, len(self.game.actions)) and all(self._holds(column, number_of) for column in rest):
            layout.values = {column: str(number) for number, column in enumerate(rest)}
        return layout if layout.answers else None

    def _is_part_of_a_state(self, column: int) -> bool:
        return all(part_of(row[column]) is not None for row in self.sample[1:])

    def _repeats(self, keys: list[int]) -> bool:
        """Return whether the states in the columns `keys` repeat, as they do with a row for each action."""
        return len({tuple(row[column] for column in keys) for row in self.sheet.rows}) < MOST * len(self.sheet.rows)

    def _has_name(self, column: int) -> bool:
        """Return whether a column contains a word that is neither an action nor a number, and so may be a heading."""
        cells, readers = self.sheet.column(column), (number_of, values_of, self._as_action)
        return any(cell[:1].isalpha() and all(read(cell) is None for read in readers) for cell in cells)

    def _refusal(self, top: int, columns: list[int], problem: str) -> InputError:
        names = join_names([quoted(self.sheet.written[top][column]) for column in columns])
        noun = "columns" if len(columns) > 1 else "column"
        return self.sheet.error(top, columns[0], f"the {noun} {names} {problem}")
