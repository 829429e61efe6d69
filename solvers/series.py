"""The base class of the solvers for the shoe and the match."""

from ..games.policies.policy import Policy
from ..games.policies.transfer import adapt
from .solver import Solver, solver_for


class SeriesSolver(Solver):
    """The solver of a game of many rounds. It evaluates no policy, and takes its best play from a round's solver."""

    why_unsolved = "what happens in one round bears on the next"

    @property
    def of_a_round(self) -> Solver:
        """The solver of one round of the game."""
        return solver_for(self.game.round, self.opponents)

    def best_play(self) -> Policy:
        return adapt(self.of_a_round.best_play(), self.game)

    def policy_named(self, name: str) -> Policy:
        return adapt(self.of_a_round.policy_named(name), self.game)
