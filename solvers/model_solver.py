"""The solver of any game that can be written out as an explicit MDP."""

from abc import abstractmethod
from functools import lru_cache
from typing import ClassVar

import numpy as np

from ..games.game import Game
from ..games.policies.policy import Policy, table_policy
from .analysis import Analysis
from .chart_values import CellSums, CellValues
from .model import Model, best_actions
from .objective import PLAIN
from .solver import Solver


class InductionSolver(Solver):
    """A solver that evaluates policies and finds the best play for `objective` by backward induction in `model()`."""

    objective = PLAIN

    def analyse(self, policy: Policy, against: Policy | None = None) -> Analysis:
        model = self.model()
        other = None if against is None else against.table.played_at(model.observations)
        return model.analyse(policy.table.played_at(model.observations), other, self.objective)

    def best_play(self) -> Policy:
        best = best_actions(self.model().best_q(self.objective))
        return table_policy(self.game, self.game.all_states(), best, "optimal")


class ModelSolver(CellValues, InductionSolver):
    """A solver that derives all its answers from an explicit MDP, which a subclass supplies in `build_model`."""

    policy_names: ClassVar[tuple[str, ...]] = ("optimal",)
    why_unsolved = None

    @abstractmethod
    def build_model(self) -> Model:
        """Return the game's MDP. The model's first states must be those of `game.all_states()`, in that order."""

    def model(self) -> Model:
        return _model(type(self), self.game)

    def _cell_sums(self, policy: Policy | None) -> list[CellSums]:
        model, listed = self.model(), len(self.game.all_states())
        worth = model.best_q() if policy is None else model.values(policy.played(model.observations))[:, None]
        seen = self.game.columns(model.observations[:listed])
        cells = seen["usable_ace"], seen["total"], seen["dealer_upcard"]
        return [CellSums(cells, np.ones(listed), np.where(np.isinf(worth), np.nan, worth)[:listed])]


@lru_cache(maxsize=8)
def _model(solver_type: type[ModelSolver], game: Game) -> Model:
    return solver_type(game).build_model()
