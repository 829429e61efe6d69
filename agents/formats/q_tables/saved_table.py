"""Gathering the entries of a saved Q-table into the dict that a Python user would have."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.compiled import Array
from ....core.errors import InputError
from ....games.moves import MOVES
from ....games.synonyms import action_named
from ..parsing.cells import NO, YES, Cells
from ..parsing.literals import State, whole_number_of
from ..parsing.sheets import quoted

MOST = 0.9
"""The share of a table's rows that must fit a guess at its format. The rest may be titles, notes or mistakes."""
Answer = str | list[float] | dict[str, float]
"""What a file gives for a state: the text of an action, a value for each action, or values by the actions' text."""
StateEntry = tuple[State, Answer, str]
"""One entry of a saved Q-table: a state, its action or action values, and its place in the file."""


@dataclass(frozen=True, eq=False)
class SavedTable:
    """A Q-table from a file, to be interpreted like a dict or an array in Python.

    `content` is an array, or a dict. Its keys are state numbers, or tuples with the parts in the file's order. Its
    values are an action, a list of values, or a dict from action to value. An action is a number, or one of the names
    `stand`, `hit`, `double`, `split`, `surrender` and `insure`.
    """

    content: Array | dict[Any, Any]
    fields: tuple[str, ...] | None = None
    """The game's fields in the order of the keys' parts, where the file names them."""
    gives: str | None = None
    """`action`, `q_values` or `probabilities`, where the file says which."""
    evidence: str = ""
    """A phrase that tells the user what in the file, such as its header, gave `fields` and `gives`."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SavedTable):
            return False
        if isinstance(self.content, dict) and isinstance(other.content, dict):
            return self.content == other.content and self.fields == other.fields
        return np.array_equal(np.asarray(self.content), np.asarray(other.content))


def action_of(text: str, cells: Cells) -> int | str | None:
    """Return the name or the number of the one action that text stands for, or None."""
    meaning = cells.meaning(text)
    moves = cells.moves(text)
    if moves is not None and len(moves) == 1 and meaning not in (*YES, *NO):
        return MOVES[moves[0]]
    if (number := action_named(meaning, MOVES)) is not None:
        return MOVES[number]
    return whole_number_of(meaning)


def renumbers(cells: Cells) -> bool:
    """Return whether the user's action codes, `cells.legend`, number some action differently from the games."""
    numbered = {code: action_of(code, cells) for code in cells.legend if code in map(str, range(len(MOVES)))}
    return any(action != MOVES[int(code)] for code, action in numbered.items())


def check_array_is_not_renumbered(place: str, cells: Cells) -> None:
    """Refuse a legend that renumbers the actions, which is not supported for an array."""
    if renumbers(cells):
        raise InputError(f"{place}: an array's actions cannot be numbered anew; put stand, then hit")


def _action(text: str, place: str, cells: Cells) -> int | str:
    action = action_of(text, cells)
    if not text:
        raise InputError(f"{place}: the move is missing; is the file cut off?")
    if action is None:
        raise InputError(f"{place}: {quoted(text)} is not one action, by its name or its number")
    if isinstance(action, int) and renumbers(cells):
        raise InputError(f"{place}: the legend numbers the actions anew, but does not say what {action} is")
    return action


def answer_of(answer: Answer, place: str, cells: Cells) -> Any:
    """Return a state's action or action values from a file, with each action's text decoded to a name or a number."""
    if isinstance(answer, str):
        return _action(answer, place, cells)
    if isinstance(answer, list):
        if not renumbers(cells):
            return answer
        answer = {str(number): value for number, value in enumerate(answer)}
    values = {_action(action, place, cells): value for action, value in answer.items()}
    if len(values) < len(answer):
        raise InputError(f"{place}: two of {', '.join(answer)} are the same action")
    return values


def _merged(earlier: Any, later: Any) -> Any:
    """Merge the actions or action values that two entries give for one state, or return None if they disagree."""
    if isinstance(earlier, dict) and isinstance(later, dict):
        agree = all(earlier[action] == later[action] for action in earlier.keys() & later.keys())
        return earlier | later if agree else None
    return earlier if earlier == later else None


def _key(state: State) -> int | State:
    return state[0] if len(state) == 1 else state


def content_of(entries: Iterable[StateEntry], cells: Cells, hint: str = "") -> dict[Any, Any]:
    """Return the entries as a dict by state. `hint` is added to the error for a state whose answers disagree."""
    content: dict[Any, Any] = {}
    places: dict[State, str] = {}
    for state, written, place in entries:
        key, answer = _key(state), answer_of(written, place, cells)
        first_state = next(iter(places), state)
        if len(state) != len(first_state):
            raise InputError(f"{place}: the state {key} has not as many parts as {_key(first_state)} has")
        if state in places and (answer := _merged(content[key], answer)) is None:
            raise InputError(f"{place}: the state {key} has other values at {places[state]}{hint}")
        places.setdefault(state, place)
        content[key] = answer
    return content
