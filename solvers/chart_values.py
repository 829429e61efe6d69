"""Values for each cell of a strategy chart."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.compiled import Array
from ..games.chart import PAIR, Cell
from ..games.game import Game
from ..games.policies.policy import Policy


class CellSums(NamedTuple):
    """The weighted values of a batch of hands, ready to be averaged over the hands that share a chart cell."""

    cells: Sequence[Array]
    """Each hand's cell, as three arrays: kind of hand, row and column."""
    weights: Array
    weighted: Array
    """By hand and action, the hand's weight times the action's value, or NaN for an illegal action."""


def _cell_means(sums: Sequence[CellSums], names: Sequence[str]) -> dict[Cell, dict[str, float]]:
    """Return each cell's weighted mean values, keyed by the actions' `names`, leaving out illegal actions."""
    weights = np.concatenate([part.weights for part in sums])
    met = weights > 0
    cells = np.concatenate([np.column_stack(part.cells) for part in sums])[met]
    weighted = np.concatenate([part.weighted for part in sums])[met]
    cells, which = np.unique(cells, axis=0, return_inverse=True)
    totals = np.bincount(which, weights[met])
    means = np.column_stack([np.bincount(which, column) / totals for column in weighted.T])
    return {
        (kind, row, column): {name: value for name, value in zip(names, values, strict=True) if not np.isnan(value)}
        for (kind, row, column), values in zip(cells.tolist(), means.tolist(), strict=True)
    }


class CellValues(ABC):
    """A mixin for solvers that averages the values of hands over each cell of the strategy chart."""

    game: Game

    @abstractmethod
    def _cell_sums(self, policy: Policy | None) -> list[CellSums]:
        """Return the hands' state values under `policy`, or for None their action values under the best play."""

    def cell_values(self) -> dict[Cell, dict[str, float]]:
        """Return each legal move's value in each cell of the chart, with the best play after that move."""
        sums = self._cell_sums(None)
        return _cell_means(sums, self.game.actions[: sums[0].weighted.shape[1]])

    def state_values(self, policy: Policy) -> dict[Cell, float]:
        """Return the value of each hard and soft cell of the chart under `policy`."""
        means = _cell_means(self._cell_sums(policy), ["value"])
        return {cell: values["value"] for cell, values in means.items() if cell[0] != PAIR}
