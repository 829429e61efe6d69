"""Values by cell of a chart. A cell is a kind of hand, a row, and an upcard or the number of cards held."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.compiled import Array

Cell = tuple[int, int, int]


class CellSums(NamedTuple):
    """A batch of hands, several of which may share a cell."""

    cells: Sequence[Array]
    weights: Array
    weighted: Array
    """The weights times each action's value. NaN where it is illegal."""


def cell_means(sums: Sequence[CellSums], names: Sequence[str]) -> dict[Cell, dict[str, float]]:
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
