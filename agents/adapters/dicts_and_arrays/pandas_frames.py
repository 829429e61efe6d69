"""Converting a pandas Series or DataFrame to a dict, by its labels. pandas itself is never imported."""

from typing import Any

from ....core.errors import InputError
from ....games.game import Game
from ....games.synonyms import field_named


def is_labelled(table: Any) -> bool:
    """Return whether `table` is a Series or a DataFrame with labels other than the default 0, 1, 2 and so on."""
    if not hasattr(table, "axes") or not hasattr(table, "to_dict"):
        return False
    return any(list(axis) != list(range(len(axis))) for axis in table.axes)


def labelled_table(name: str, table: Any, game: Game) -> tuple[dict[Any, Any], tuple[str, ...] | None]:
    """Return a Series or a DataFrame as a dict, and the fields of its keys if the labels name them all."""
    if table.ndim == 2:
        if states := [column for column in table.columns if field_named(str(column), game.fields)]:
            table = table.set_index(states, append=any(_fields_of(table.index, game)))
        if len(table.columns) == 1:
            table = table.iloc[:, 0]
    for axis in table.axes:
        if not axis.is_unique:
            raise InputError(f"{name} has the label {axis[axis.duplicated()][0]} twice: give each state one row")
    fields = _fields_of(table.index, game)
    if table.ndim == 1:
        content = table.to_dict()
    else:
        content = table.to_dict("index")
        fields += [field for field in _fields_of(table.columns, game) if field]
    named = tuple(field for field in fields if field)
    return content, named if len(set(named)) == len(fields) > 1 else None


def _fields_of(axis: Any, game: Game) -> list[str | None]:
    return [field_named(str(name), game.fields) for name in axis.names]
