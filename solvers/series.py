"""The solver of a shoe or a match. It has no exact answer of its own, and plays as each round's does."""

from ..games.policies.policy import Policy
from ..games.policies.transfer import adapt
from .solver import Solver, solver_for


class SeriesSolver(Solver):
    @property
    def why_unsolved(self) -> str | None:
        return "what happens in one round bears on the next"

    @property
    def of_a_round(self) -> Solver:
        return solver_for(self.game.round, self.opponents)

    def best_play(self) -> Policy:
        return adapt(self.of_a_round.best_play(), self.game)

    def policy_named(self, name: str) -> Policy:
        return adapt(self.of_a_round.policy_named(name), self.game)
