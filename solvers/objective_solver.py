"""Solving a game for a discounted return or an expected utility, which needs the game's explicit MDP."""

from typing import Any

import numpy as np

from ..core.errors import InputError
from ..games.chart import Chart
from ..games.game import Game
from ..games.multi_round import Series
from ..games.policies.policy import Policy
from .model import Model
from .model_solver import InductionSolver
from .objective import Objective
from .solver import Solver, solver_for


class ObjectiveSolver(InductionSolver):
    """A solver for a discount or a utility. It needs the MDP of `plain`, the game's solver for expected return."""

    def __init__(self, plain: Solver, objective: Objective) -> None:
        super().__init__(plain.game, plain.opponents)
        self.plain, self.objective = plain, objective

    @property
    def why_unsolved(self) -> str | None:
        model = self.plain.model_if_any()
        if model is None:
            return "gamma and utility are solved only in a game that has P"
        if model.pays_early and self.objective.utility is not None:
            return "the best move under a utility depends on what the round has paid, which only a ledger shows"
        return None

    @property
    def regret_from(self) -> str | None:
        return None if self.why_unsolved else self.plain.regret_from

    def model(self) -> Model:
        model = self.plain.model()
        if self.why_unsolved:
            self._refuse()
        return model

    def chart_of(self, policy: Policy) -> Chart:
        return self.plain.chart_of(policy)

    def action_values(self) -> list[dict[str, Any]]:
        """Return the optimal action values, with a row for each state.

        A row for each hand would not do: under a utility, insurance or another split hand can change the best move.
        """
        model, game = self.model(), self.game
        q = model.best_q(self.objective)
        return [
            {
                "hand": game.describe(model.observations[state]),
                "observation": model.observations[state].tolist(),
                "values": {game.actions[action]: float(q[state, action]) for action in np.flatnonzero(legal)},
            }
            for state, legal in enumerate(model.masks)
            if model.reachable[state]
        ]


def solver_under(objective: Objective, game: Game, opponents: Any = None) -> Solver:
    """Return the solver of `game` for `objective`. A discount or a utility is refused in a game of many rounds."""
    solver = solver_for(game, opponents)
    if objective.is_plain:
        return solver
    if isinstance(game, Series):
        raise InputError(f"gamma and utility are for single rounds, and an episode of the {game.name} has many")
    return ObjectiveSolver(solver, objective)
