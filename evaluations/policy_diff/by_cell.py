"""Two policies' differences, summed by the cells of a strategy chart: how often each occurs, and what it gains."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...core.compiled import Array
from ...games.cards import LIMIT, TEN
from ...games.chart import KINDS
from ...games.game import Game
from ...games.policies.charts import cells_of
from ...solvers.analysis import Decisions
from .differences import TOO_SMALL, Difference

NO_HAND = len(KINDS)
"""The chart section, after hard, soft and pair, for a step at which no hand is played, such as insuring or betting."""
_CELLS = (NO_HAND + 1, LIMIT + 1, TEN + 1)


def _cells_of(game: Game, observations: Array) -> tuple[Array, Array, Array]:
    """Return each observation's chart section (hard, soft, pair or `NO_HAND`), row and column. `NO_HAND` has row 0."""
    kinds, rows, columns = cells_of(game, observations)
    plays_a_hand = ~observations[:, [game.fields.index(flag) for flag in game.step_flags]].any(axis=1)
    return np.where(plays_a_hand, kinds, NO_HAND), np.where(plays_a_hand, rows, 0), columns


class MoveCounts:
    """How often each action is legal or taken, in arrays by chart section (hard, soft...), row, column and action."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.allowed = np.zeros((*_CELLS, len(game.actions)))
        """How often the action is legal. Action 0 always is, so its entry counts all the decisions."""
        self.played = np.zeros_like(self.allowed)
        """How often the policy takes the action."""
        self.others = np.zeros_like(self.allowed)
        """How often the other policy would take the action, on the same hands."""

    @staticmethod
    def of(game: Game, decisions: Decisions) -> "MoveCounts":
        counts = MoveCounts(game)
        frequency = decisions.frequency if decisions.unbiased_frequency is None else decisions.unbiased_frequency
        counts.add(decisions.observations, frequency, decisions.played, decisions.other)
        counts.allowed = np.maximum(counts.allowed, np.maximum(counts.played, counts.others))  # despite any noise
        return counts

    def add(self, observations: Array, frequency: Array, played: Array, others: Array) -> None:
        """Count a batch of observations, given how often each occurs and both policies' action probabilities."""
        legal = self.game.masks(observations)
        cells = np.ravel_multi_index(_cells_of(self.game, observations), _CELLS)
        weights = frequency * (legal.sum(axis=1) > 1)  # a forced step is no decision
        for sums, chances in ((self.allowed, legal), (self.played, played), (self.others, others)):
            for action, column in enumerate(chances.T):
                sums[..., action] += np.bincount(cells, weights * column, np.prod(_CELLS)).reshape(_CELLS)


@dataclass(frozen=True)
class Change:
    """The gains from playing one move in place of another, by row and column of one chart section (`kind`)."""

    kind: int
    action: int
    other_action: int
    move: str
    other_move: str
    gains: Array
    squared_margins: Array
    """The squared half-widths of the gains' 95% intervals, or 0 where a gain is exact."""


def matters(gain: Array | float, squared_margin: Array | float) -> Array:
    """Return whether a gain is significant: larger in size than both `TOO_SMALL` and its margin of error."""
    return np.asarray(np.abs(gain) > np.maximum(np.sqrt(squared_margin), TOO_SMALL))


def changes_by_cell(game: Game, differences: Iterable[Difference]) -> list[Change]:
    """Sum the differences into one `Change` for each chart section and pair of moves. Any with no move is skipped."""
    listed = [one for one in differences if one.move]
    if not listed:
        return []
    cells = np.column_stack(_cells_of(game, np.array([one.observation for one in listed]))).tolist()
    changes: dict[tuple[int, str, str], Change] = {}
    for one, (kind, row, column) in zip(listed, cells, strict=True):
        key = kind, one.move, one.other
        if key not in changes:
            actions = game.actions.index(one.move), game.actions.index(one.other)
            names = game.move_name(one.observation, one.move), game.move_name(one.observation, one.other)
            changes[key] = Change(kind, *actions, *names, np.zeros(_CELLS[1:]), np.zeros(_CELLS[1:]))
        changes[key].gains[row, column] += one.gain
        if one.interval:
            changes[key].squared_margins[row, column] += (one.interval[1] - one.gain) ** 2
    return list(changes.values())
