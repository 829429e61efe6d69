"""The solvers of a round and of a match of Twenty-One."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...core.compiled import Array
from ...games.chart import Chart
from ...games.policies.baselines import baseline
from ...games.policies.fitting import fit
from ...games.policies.policy import Policy, table_policy
from ...games.twenty_one.game import TwentyOne
from ..analysis import Analysis, Exploitability
from ..cells import CellSums
from ..model import Model
from ..series import SeriesSolver
from ..solver import NoModel, Solver
from .charts import cell_sums, usual_moves
from .equilibrium import equilibrium_table
from .model import twenty_one_model
from .response import best_response, exploitability, seat_against, twenty_one_analysis
from .showdown import is_exact


def situation_policy(game: TwentyOne, table: Array, name: str, notes: Iterable[str] = ()) -> Policy:
    """A policy from the solvers' chances of twisting."""
    states = game.any_seat.all_states()
    free = states.column("forced") == 0
    twist = np.zeros(len(states))
    twist[free] = table[game.situations(states.observations[free])]
    return fit(table_policy(game.any_seat, states, np.column_stack([1 - twist, twist]), name, notes), game)


class RoundSolver(Solver):
    """Where the pack cannot be solved, its policies are those of the infinite deck, and say so."""

    game: TwentyOne
    policy_names = ("optimal", "equilibrium")

    def __init__(self, game: TwentyOne, opponents: Array | None = None) -> None:
        if opponents is None or not len(opponents):
            opponents = baseline("dealer", game).as_opponent()[None]
        super().__init__(game, opponents)
        self.solvable = game if is_exact(game) else replace(game, decks=None)
        self.notes = []
        if self.solvable != game:
            self.notes.append("from a pack this game has no exact solution: this is the infinite deck's")

    @property
    def why_not_exact(self) -> str | None:
        return None if is_exact(self.game) else "from a pack only two players can be solved"

    @property
    def regret_from(self) -> str | None:
        return None if self.why_not_exact else "best response"

    def analyse(self, policy: Policy, against: Policy | None = None) -> Analysis:
        return twenty_one_analysis(
            self.game, self.opponents, policy.as_opponent(), against.as_opponent() if against else None
        )

    def exploitability(self, policy: Policy) -> Exploitability | None:
        found = exploitability(self.solvable, policy.as_opponent())
        if self.why_not_exact:
            return replace(found, note="NashConv is that on the infinite deck: from a pack it is known only for two")
        return found

    def best_play(self) -> Policy:
        return situation_policy(self.game, best_response(self.solvable, self.opponents), "optimal", self.notes)

    def policy_named(self, name: str) -> Policy:
        if name == "equilibrium":
            return situation_policy(self.game, equilibrium_table(self.solvable.any_seat), name, self.notes)
        return self.best_play()

    def model(self) -> Model:
        if self.game.decks is not None:
            raise NoModel(
                "twenty-one has no transition model P here, because an observation does not show which cards are "
                "gone from the pack: use decks=None"
            )
        return _model(self.game, self.opponents.astype(float).tobytes(), len(self.opponents))

    def move_values(self, observation: Array, cards: Array) -> dict[int, float]:
        """Empty if the opponents never let the hand come up."""
        seat = seat_against(self.solvable, self.game.decode(observation)["seat"], self.opponents)
        return dict(enumerate(seat.move_values(observation, cards)))

    def chart_of(self, policy: Policy) -> Chart:
        return usual_moves(self.game, policy)

    def cell_sums(self, policy: Policy | None) -> list[CellSums]:
        return cell_sums(self.solvable, self.opponents, policy)

    def by_seat(self) -> dict[int, float]:
        if self.why_not_exact:
            return {}
        seats = [seat_against(self.game, seat, self.opponents) for seat in self.game.seats]
        return {seat.seat: seat.value(seat.best) for seat in seats}


@lru_cache(maxsize=4)
def _model(game: TwentyOne, opponents: bytes, count: int) -> Model:
    return twenty_one_model(game, np.frombuffer(opponents).reshape(count, -1))


class MatchSolver(SeriesSolver):
    policy_names = RoundSolver.policy_names
