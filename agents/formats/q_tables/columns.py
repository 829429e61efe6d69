"""Which columns of a grid hold a Q-table's states, and which hold its moves or values."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from ....core.errors import InputError
from ....games.fields import FIRST_FIELDS
from ....games.game import Game
from ....games.names import field_named
from ..parsing.cells import NO, YES, Cells
from ..parsing.headers import ACTION, PROBABILITIES, action_column, fields_in, listed, measure_of, name_of, role_of
from ..parsing.literals import number_of, part_of, state_of, values_of, whole_number_of
from ..parsing.spreadsheets import Sheet, quoted
from .records import MOST, action_of

_SAMPLED_ROWS = 100
_ALL_BUT_A_FEW = 0.99
_SUMMARY = re.compile(r"\b(max|min|mean|best|diff|difference|gap|delta|state|values?)\b")


@dataclass
class Plan:
    """Which columns of a sheet are read, and as what."""

    top: int | None
    """The header's row."""
    width: int
    """How many columns the table has. A row with more is faulty."""
    keys: list[int] = field(default_factory=list)
    """With none, a state's number is its place among the rows."""
    parts: dict[int, str] = field(default_factory=dict)
    """The field that each of the keys holds, where the header says."""
    fields: tuple[str, ...] | None = None
    action: int | None = None
    """The move; or beside `value`, the action whose value that is."""
    value: int | None = None
    """A printed list of values; or beside `action`, one value."""
    values: dict[int, str] = field(default_factory=dict)
    """The action whose values each column holds."""
    gives: str | None = None
    has_values: bool = False
    """Whether the sheet has values for its actions, read or not."""

    @property
    def answers(self) -> list[int]:
        return [column for column in (self.action, self.value, *self.values) if column is not None]


def _as_tuple(text: str) -> tuple[int, ...] | None:
    state = state_of(text)
    return state if state and len(state) > 1 else None


def _as_kind(text: str) -> str | None:
    return text if text in ("hard", "soft") else None


class Planner:
    def __init__(self, sheet: Sheet, game: Game, cells: Cells) -> None:
        self.sheet, self.game, self.cells = sheet, game, cells
        self.columns = range(len(sheet.written[0]))
        # The columns are judged by a spread of the fuller rows, which leaves out titles and notes.
        spread = sheet.rows[:: len(sheet.rows) // _SAMPLED_ROWS + 1]
        usual = sorted(sum(map(bool, row)) for row in spread)[len(spread) * 3 // 4]
        self.sample = [row for row in spread if sum(map(bool, row)) > usual / 2]
        self._judged: dict[tuple[int, object], bool] = {}

    def plan(self) -> Plan | None:
        if sum(self._holds(column, self._as_moves) for column in self.columns) > 2:
            return None  # so many columns of moves are a chart's
        for top, row in enumerate(self.sheet.rows):
            has_names = top == 0 or not row[0] or any(cell[:1].isalpha() and part_of(cell) is None for cell in row)
            if has_names and (plan := self._headed(top)):
                return plan
        return self._headless()

    def _holds(self, column: int, read: Callable[[str], object]) -> bool:
        """Whether most of a column's cells can be read so."""
        if (column, read) not in self._judged:
            count = sum(read(row[column]) is not None for row in self.sample)
            self._judged[column, read] = count >= len(self.sample) / 2
        return self._judged[column, read]

    def _is_filled(self, column: int) -> bool:
        return sum(bool(row[column]) for row in self.sample) > len(self.sample) / 2

    def _as_action(self, text: str) -> int | str | None:
        return action_of(text, self.cells)

    def _as_moves(self, text: str) -> tuple[int, ...] | None:
        return None if text in (*YES, *NO) else self.cells.moves(text)

    def _holds_moves(self, column: int) -> bool:
        """Under `best` may stand the best value, and under `policy` some probabilities. Any other text is a move."""
        if self._holds(column, self._as_action):
            return True
        return self._is_filled(column) and not self._holds(column, number_of) and not self._holds(column, values_of)

    def _is_counter(self, column: int) -> bool:
        """Whether a column numbers the rows, as pandas does."""
        numbers = [number for cell in self.sheet.column(column) if (number := whole_number_of(cell)) is not None]
        return len(set(numbers)) >= _ALL_BUT_A_FEW * len(numbers) > 0 and self._holds(column, whole_number_of)

    def _is_data(self, top: int) -> bool:
        """Whether a row only seems to name the columns, having a state, or hard or soft, in a column of those."""
        readers = (_as_tuple, _as_kind) if top > 0 else (_as_tuple,)  # in the first row, hard or soft is a name
        return any(read(self.sheet.rows[top][c]) and self._holds(c, read) for read in readers for c in self.columns)

    def _headed(self, top: int) -> Plan | None:
        names = [name_of(cell) for cell in self.sheet.written[top]]
        if not any(action_column(name) or role_of(name) or measure_of(name) or name == "state" for name in names):
            return None
        if self._is_data(top):
            return None
        first_named = next(column for column, name in enumerate(names) if name)
        unnamed = [column for column in self.columns[first_named:] if not names[column] and self._is_filled(column)]
        if not all(map(self._is_counter, unnamed)):
            return None  # a title
        plan = Plan(top, max(c for c in self.columns if names[c] or self._is_filled(c)) + 1)
        self._find_answers(plan, names)
        if not plan.answers or any(names[c][:1].isdigit() for c in self.columns if not action_column(names[c])):
            return None
        self._find_keys(plan, names)
        if plan.action is not None:
            self._settle_action(plan, names[plan.action])
        return plan

    def _find_answers(self, plan: Plan, names: list[str]) -> None:
        assert plan.top is not None
        moves = [c for c in self.columns if role_of(names[c]) == "action" or names[c] == "a"]
        moves = [column for column in moves if self._holds_moves(column)]
        if len({tuple(map(self._as_action, self.sheet.column(c, plan.top))) for c in moves}) > 1:
            raise self._refusal(plan, moves, "name different moves; keep one")
        plan.action = moves[0] if moves else None
        groups = self._value_groups(names)
        if len(groups) > 1 and plan.action is None:
            raise self._refusal(plan, list(map(min, groups.values())), "begin different sets of values; keep one")
        for word, plan.values in groups.items():
            plan.gives, plan.has_values = measure_of(word), True
            like = [c for c in self.columns if word and word in names[c].split() and c not in plan.values]
            strays = [c for c in like if names[c] != word and not _SUMMARY.search(names[c]) and c not in moves]
            if strays and plan.action is None:
                raise self._refusal(plan, strays, "should name an action, such as hit or stand")
        if not groups:
            self._find_value(plan, names)

    def _value_groups(self, names: list[str]) -> dict[str, dict[int, str]]:
        """The sets of columns such as `q_hit` and `q_stand`, by the words that they share."""
        groups: dict[str, dict[int, str]] = {}
        for column, name in enumerate(names):
            if found := action_column(name):
                groups.setdefault(found[1], {})[column] = found[0]
        return {word: kept for word, group in groups.items() if (kept := self._whole_group(word, group))}

    def _whole_group(self, word: str, group: dict[int, str]) -> dict[int, str] | None:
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
        is_chance = measure_of(word) == PROBABILITIES and actions in ({"hit"}, {"stand"})
        return group if {"hit", "stand"} <= actions or is_chance else None

    def _find_value(self, plan: Plan, names: list[str]) -> None:
        """The column of printed lists, or the one number that goes with the action."""
        lists = [c for c in self.columns if self._holds(c, values_of)]
        found = [c for c in lists if measure_of(names[c]) or not self._holds(c, _as_tuple)]
        if not found and plan.action is not None:
            roles = [role_of(name) for name in names]
            found = [c for c in self.columns if self._holds(c, number_of) and measure_of(names[c])]
            if "dealer_upcard" in roles and roles.count("total") == 1:
                found = [column for column in found if roles[column] != "total"]  # this `value` is the hand's
        if len(found) > 1 and plan.action is None:
            raise self._refusal(plan, found, "both hold values; keep one")
        if found:
            plan.value, plan.gives, plan.has_values = found[0], measure_of(names[found[0]]), True

    def _find_keys(self, plan: Plan, names: list[str]) -> None:
        assert plan.top is not None
        free = [column for column in self.columns if column not in plan.answers]
        parts = {column: part for column in free if (part := self._field(column, names[column]))}
        has_hand = {"total", "dealer_upcard"} <= set(parts.values())
        tuples = [column for column in free if self._holds(column, _as_tuple)]
        if has_hand and len(set(parts.values())) == len(parts):
            plan.keys, plan.parts, plan.fields = list(parts), parts, tuple(parts.values())
        elif tuples:
            plan.keys = [tuples[0]]
            inside = re.findall(r"[^,()\[\]]+", self.sheet.written[plan.top][tuples[0]].rpartition("(")[2])
            plan.fields = fields_in(inside, self.game.fields)
        else:
            leading = [column for column in free if column < min(plan.answers) or column in parts]
            plan.keys = self._without_counter([column for column in leading if self._is_filled(column)])
            if not plan.keys and free:
                raise self._refusal(plan, free, "should hold the state, like player_sum, dealer_card and usable_ace")

    def _field(self, column: int, name: str) -> str | None:
        if self._holds(column, _as_kind) and role_of(name) != "hard":
            return "usable_ace"
        return field_named(name, self.game.fields) or ("total" if name == "hand" else None)

    def _without_counter(self, columns: list[int]) -> list[int]:
        while len(columns) > 1 and self._is_counter(columns[0]):
            columns = columns[1:]
        return columns

    def _settle_action(self, plan: Plan, action_name: str) -> None:
        """A column of actions names the move, unless each state has a row for each action and its value."""
        is_long = self._repeats(plan.keys) and "best" not in action_name
        if not is_long or plan.value is None or self._holds(plan.value, values_of):
            plan.value, plan.values, plan.gives = None, {}, ACTION

    def _headless(self) -> Plan | None:
        """A state, in one column or up to three, and then a move, a printed list, or a number for each action."""
        first = [cell for cell in self.sheet.rows[0] if cell]
        is_numbered = first == [str(number) for number in range(len(first))]
        columns = [column for column in self.columns if self._is_filled(column)]
        plan = Plan(0 if is_numbered and not self.sheet.rows[0][0] else None, max(columns, default=0) + 1)
        tuples = [column for column in columns[:2] if self._holds(column, _as_tuple)]
        if tuples:
            plan.keys = tuples[:1]
        else:
            for column in columns[:-1]:
                if not all(part_of(row[column]) is not None for row in self.sample[1:]):
                    break
                plan.keys.append(column)
        rest = [column for column in columns if column > max(plan.keys, default=-1)]
        plan.keys = self._without_counter(plan.keys)
        if len(plan.keys) > len(FIRST_FIELDS) or not rest or any(map(self._has_name, rest)):
            return None
        has_whole_states = tuples or len(plan.keys) == len(FIRST_FIELDS)
        if len(rest) == 1 and self._holds(rest[0], values_of) and plan.keys:
            plan.value = rest[0]
        elif len(rest) == 1 and self._holds(rest[0], self._as_action) and has_whole_states:
            plan.action = rest[0]
        elif len(rest) == 2 and tuples and self._holds(rest[0], self._as_action) and self._repeats(tuples[:1]):
            plan.action, plan.value = rest
        elif len(rest) in (2, len(self.game.actions)) and all(self._holds(column, number_of) for column in rest):
            plan.values = {column: str(number) for number, column in enumerate(rest)}
        return plan if plan.answers else None

    def _repeats(self, keys: list[int]) -> bool:
        return len({tuple(row[column] for column in keys) for row in self.sheet.rows}) < MOST * len(self.sheet.rows)

    def _has_name(self, column: int) -> bool:
        """Whether some row gives a column a name, which was not understood."""
        cells, readers = self.sheet.column(column), (number_of, values_of, self._as_action)
        return any(cell[:1].isalpha() and all(read(cell) is None for read in readers) for cell in cells)

    def _refusal(self, plan: Plan, columns: list[int], problem: str) -> InputError:
        assert plan.top is not None
        names = listed([quoted(self.sheet.written[plan.top][column]) for column in columns])
        noun = "columns" if len(columns) > 1 else "column"
        return self.sheet.error(plan.top, columns[0], f"the {noun} {names} {problem}")
