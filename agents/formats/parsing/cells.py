"""Reading a chart's cells, such as `H`, `Dh` or `double down/stand`, as moves."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

from ....core.errors import InputError
from ....games.chart import CHOICES
from ....games.moves import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from .sheets import tidy

Legend: TypeAlias = Mapping[Any, str] | str | None
"""A chart's own codes and what they mean, as a dict or as `0=stand,1=hit`."""

_NAMES = {
    STAND: "s st stand stick stay",
    HIT: "h hit twist t",
    DOUBLE: "d dd db dbl double doubledown",
    SPLIT: "p sp spl split",
    SURRENDER: "r sr su sur surr surrender",
}
_MOVES = {name: move for move, names in _NAMES.items() for name in names.split()}
_FIRST_LETTERS = {"d": DOUBLE, "r": SURRENDER, "u": SURRENDER, "p": SPLIT}
_CODES = {
    first + rest: (move, _MOVES[rest])
    for first, move in _FIRST_LETTERS.items()
    for rest in ("h", "s", "p", "sp", "d")
    if _MOVES[rest] != move
}
_LONGEST_CELL = 60
YES, NO = ("y", "yes", "true"), ("n", "no", "false")
_SPLIT_OR_NOT: dict[str, tuple[int, ...]] = dict.fromkeys(YES, (SPLIT,)) | dict.fromkeys(NO, ())
LETTERS = {STAND: "S", HIT: "H", DOUBLE: "D", SPLIT: "P", SURRENDER: "R"}


def code_of(moves: Sequence[int]) -> str:
    """Return the chart code for moves in order of preference, such as `H` or `Dh`."""
    return "".join(LETTERS[move] for move in moves[:2]).capitalize()


class Cells:
    """Reads the text of a strategy chart's cell as moves. `legend` says what the user's own codes mean.

    `double_after_split` is the rule that decides `Ph` and `Y/N`. With `twists`, the code `T` means hit.
    """

    def __init__(self, legend: Legend, double_after_split: bool, twists: bool) -> None:
        self.double_after_split, self.twists = double_after_split, twists
        self.moves = cache(lambda text: self._plain(self.meaning(text)))
        """Return a cell's moves in order of preference, or None if the cell is not understood. `N` has no moves."""
        if isinstance(legend, str):
            entries = [entry.partition("=") for entry in re.split("[,;]", legend) if entry.strip()]
            legend = {code: meaning for code, _, meaning in entries}
        self.legend = {tidy(code): tidy(meaning) for code, meaning in (legend or {}).items()}
        for code, meaning in self.legend.items():
            if self._plain(meaning) is None:
                raise InputError(f"the legend gives {meaning!r} for {code!r}: write it like 0=stand,1=hit,2=Dh")

    def with_defaults(self, legend: Mapping[str, str]) -> "Cells":
        """Return a reader that also uses a file's own `legend`, for the codes that have no meaning yet."""
        codes = {tidy(code): tidy(meaning) for code, meaning in legend.items()}
        new = {code: text for code, text in codes.items() if self.moves(code) is None and self._plain(text) is not None}
        return Cells({**new, **self.legend}, self.double_after_split, self.twists)

    def meaning(self, text: str) -> str:
        """Return what the legend says that a cell means, or else the cell's own text."""
        return self.legend.get(text, text)

    def _plain(self, text: str) -> tuple[int, ...] | None:
        """Return the moves that a standard code such as `dh` names, in order of preference, or None."""
        if text in _SPLIT_OR_NOT:
            return _SPLIT_OR_NOT[text]
        if text == "y/n":
            return (SPLIT,) if self.double_after_split else ()
        if len(text) > _LONGEST_CELL or (text == "t" and not self.twists):
            return None
        text = re.sub(r"\(?if (allowed|possible)\)?", "", text)
        words = [re.sub(r"[ _-]", "", word) for word in re.split(r"/|,? ?\b(?:or|else|otherwise)\b", text)]
        moves = _CODES.get(text) or tuple(_MOVES.get(word, -1) for word in words)
        if -1 in moves or len(moves) > CHOICES or any(move in (STAND, HIT) for move in moves[:-1]):
            return None
        if moves[0] == SPLIT and len(moves) > 1:  # `Ph`: split only if doubling after it is allowed
            return (SPLIT,) if self.double_after_split else moves[1:]
        return moves
