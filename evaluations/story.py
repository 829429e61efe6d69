"""Thousands of differences in ten plain sentences."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ..games.cards import value_name
from ..games.chart import KINDS, PAIR, UPCARD_ORDER
from ..games.game import Game
from ..games.moves import HIT, MOVES, SPLIT
from ..games.policies.charts import cells_of
from ..solvers.cells import Cell
from .differences import Difference

MOST_SENTENCES = 10
NO_HAND = -1
"""The kind of a step at which the hand is not played, such as insuring or betting."""
_NEARLY_ALL = 0.95
_DOUBLED_LETTER = {"hit": "hitting", "split": "splitting", "bet": "betting"}


@dataclass
class _Change:
    """One move in place of another, on one kind of hand, in the cells where that gains or in those where it loses."""

    kind: int
    move: str
    other: str
    gains: dict[Cell, float] = field(default_factory=dict)

    @property
    def gain(self) -> float:
        return sum(self.gains.values())

    def main_cells(self) -> list[Cell]:
        """The fewest that make up nearly all of its gain."""
        cells = sorted(self.gains, key=lambda cell: -abs(self.gains[cell]))
        shares = np.cumsum([self.gains[cell] for cell in cells]) / self.gain
        return cells[: int(np.searchsorted(shares, _NEARLY_ALL)) + 1]


def gains_by_cell(game: Game, differences: Iterable[Difference]) -> dict[tuple[Cell, str, str], float]:
    """By the chart's cell and the two moves."""
    listed = [one for one in differences if one.move]
    if not listed:
        return {}
    observations = np.array([one.observation for one in listed])
    kinds, rows, columns = cells_of(game, observations)
    plays_a_hand = game.masks(observations)[:, HIT] | (game.columns(observations).get("was_split", 0) > 0)
    cells = np.column_stack([np.where(plays_a_hand, kinds, NO_HAND), rows * plays_a_hand, columns]).tolist()
    gains: dict[tuple[Cell, str, str], float] = defaultdict(float)
    for one, (kind, row, column) in zip(listed, cells, strict=True):
        move, other = (game.move_name(one.observation, name) for name in (one.move, one.other))
        gains[(kind, row, column), move, other] += one.gain
    return gains


def _changes(game: Game, differences: Iterable[Difference]) -> list[_Change]:
    changes: dict[tuple[int, str, str, bool], _Change] = {}
    for (cell, move, other), gain in gains_by_cell(game, differences).items():
        if gain:
            changes.setdefault((cell[0], move, other, gain > 0), _Change(cell[0], move, other)).gains[cell] = gain
    return sorted(changes.values(), key=lambda change: -abs(change.gain))


def _listed(chosen: set[int], labels: dict[int, str]) -> str:
    """Such as "2 to 6, 9 or A", in the order of `labels`."""
    runs: list[list[str]] = [[]]
    for key, label in labels.items():
        if key in chosen:
            runs[-1].append(label)
        else:
            runs.append([])
    *others, last = [part for run in runs for part in ([f"{run[0]} to {run[-1]}"] if len(run) > 2 else run)]
    return f"{', '.join(others)} or {last}" if others else last


def _where(game: Game, change: _Change) -> str:
    cells, axes = change.main_cells(), game.round.chart_axes
    rows, columns = {cell[1] for cell in cells}, {cell[2] for cell in cells}
    covered, words = len(cells) / (len(rows) * len(columns)), []
    part = "" if covered == 1 else "most " if covered > 0.5 else "some "
    if change.kind == PAIR:
        pairs = {card: f"{value_name(card)}s" for card in UPCARD_ORDER}
        words.append(f"{'' if change.move == MOVES[SPLIT] else 'on '}{part}pairs of {_listed(rows, pairs)}")
    elif change.kind != NO_HAND:
        totals = {total: str(total) for total in range(max(rows) + 1)}
        words.append(f"on {part}{'hands of ' if part else ''}{KINDS[change.kind]} {_listed(rows, totals)}")
    if axes and columns < set(axes.columns):
        words.append(
            axes.phrase.format(_listed(columns, {key: label.split()[0] for key, label in axes.columns.items()}))
        )
    return "".join(f" {word}" for word in words)


def _doing(move: str) -> str:
    verb, space, rest = move.partition(" ")
    return _DOUBLED_LETTER.get(verb, verb.removesuffix("e") + "ing").capitalize() + space + rest


def _does(move: str) -> str:
    verb, space, rest = move.partition(" ")
    return f"{verb}s{space}{rest}"


def amount(value: float) -> str:
    """To two figures, without an exponent."""
    return np.format_float_positional(abs(value), precision=2, fractional=False, trim="-")


def tell(game: Game, differences: list[Difference], other: str) -> list[str]:
    """The amounts in these sentences add up to the gap in value."""
    changes, unit = _changes(game, differences), game.value_of
    other = "the rule" if other == "the documented rule" else other
    luck = sum(one.gain for one in differences if not one.move)
    told = changes if len(changes) + bool(luck) <= MOST_SENTENCES else changes[: MOST_SENTENCES - 1]
    sentences = [
        f"{_doing(one.move)}{_where(game, one)}, where {other} {_does(one.other)}, "
        f"{'gains' if one.gain > 0 else 'loses'} {amount(one.gain)} a {unit}."
        for one in told
    ]
    rest = luck + sum(one.gain for one in changes[len(told) :])
    causes = [f"{len(changes) - len(told)} smaller changes"] if len(told) < len(changes) else []
    if luck:
        causes.append("the simulated cards")
    if causes and changes:
        effect = f"{'gain' if rest > 0 else 'lose'} {amount(rest)} a {unit}"
        sentences.append(f"Beyond that, {' and '.join(causes)} {effect}.")
    return sentences
