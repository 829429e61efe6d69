"""A policy's state values, laid out as heat maps for figures and web pages."""

from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize, to_hex

from ...core.compiled import Array
from ...core.errors import InputError
from ...envs.common.card_env import CardEnv
from ...games.chart import HARD, KINDS, SOFT
from ...games.policies.policy import Policy
from ...solvers.chart_values import CellValues
from ...solvers.solver import solver_for
from ..solving.chart_export import layout_of

COLOUR_MAP = "cividis"
_DARK_BELOW = 0.47
"""The point on the colour map below which white text has more contrast than black."""


@dataclass(frozen=True)
class HeatMap:
    """The values of a policy's hard or soft totals."""

    title: str
    columns: list[str]
    totals: list[int]
    values: Array
    """By total and column, with NaN where there is no such hand."""
    scale: Normalize
    """The range of the colours, which is the same for hard and soft totals."""

    def text(self, value: float) -> str:
        return "" if np.isnan(value) else f"{value:.2f}".replace("0.", ".")

    def fill(self, value: float) -> str:
        return to_hex(colormaps[COLOUR_MAP](self.scale(value)))

    def ink(self, value: float) -> str:
        return "white" if self.scale(value) < _DARK_BELOW else "black"


def heat_maps(policy: Policy, env: CardEnv) -> list[HeatMap]:
    """Return the heat maps of a policy's hard and soft totals."""
    solver = solver_for(env.game, env.opponents)
    if not isinstance(solver, CellValues):
        raise InputError(f"{env.game.name} has no exact answer, because {solver.why_unsolved}")
    values, columns = solver.state_values(policy), layout_of(env.game).columns
    scale, labels = Normalize(min(values.values()), max(values.values())), [one.split()[0] for one in columns.values()]
    maps = []
    for kind in (HARD, SOFT):
        totals = sorted({row for one, row, _ in values if one == kind})
        grid = np.array([[values.get((kind, total, column), np.nan) for column in columns] for total in totals])
        maps.append(HeatMap(f"{KINDS[kind].capitalize()} totals", labels, totals, grid, scale))
    return maps
