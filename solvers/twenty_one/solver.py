"""The solver of a round of Twenty-One."""

from dataclasses import replace
from functools import lru_cache
from typing import Self

import numpy as np

from ...core.compiled import Array
from ...games.chart import Chart
from ...games.policies.built_in import baseline
from ...games.policies.policy import Policy, table_policy
from ...games.policies.transfer import adapt
from ...games.twenty_one.game import TwentyOne
from ..analysis import Analysis, Decisions, Exploitability
from ..chart_values import CellSums, CellValues
from ..model import Model, NoModel
from ..protocols import HandValues, SeatCard, Shows
from ..solver import Solver
from .advice import advise
from .best_response import (
    as_table,
    best_response,
    exploitability,
    is_exact,
    seat_against,
    showdown_of,
    twenty_one_analysis,
)
from .charts import cell_sums, usual_moves
from .equilibrium import equilibrium_table
from .model import twenty_one_model
from .sampled_seat import Sampling
from .seat import Seat
from .strategy_card import card_of

_SHARE_FOR_NASH_CONV = 0.4
"""The fraction of the usual sample size for NashConv, which needs a second sample, with the policy in every seat."""


def situation_policy(game: TwentyOne, table: Array, name: str) -> Policy:
    """Return a `Policy` from `table`, the solvers' array of the probability of twisting in each information set."""
    states = game.any_seat.all_states()
    free = states.column("forced") == 0
    twist = np.zeros(len(states))
    twist[free] = table[game.situations(states.observations[free])]
    return adapt(table_policy(game.any_seat, states, np.column_stack([1 - twist, twist]), name), game)


class RoundSolver(CellValues, Solver):
    """The solver of one round of Twenty-One against fixed opponents, who by default stick at 17.

    Results are exact, except for four or five players sharing a pack, where the opponents' hands are sampled.
    """

    game: TwentyOne
    policy_names = ("optimal", "equilibrium")
    why_unsolved = None
    regret_from = "best response"

    def __init__(self, game: TwentyOne, opponents: Array | None = None, sampling: Sampling | None = None) -> None:
        if opponents is None or not len(opponents):
            opponents = baseline("dealer", game).as_opponent()[None]
        super().__init__(game, opponents)
        self.sampling = sampling or (None if is_exact(game) else Sampling())

    @property
    def is_sampled(self) -> bool:
        return self.sampling is not None

    def seeded(self, seed: int) -> Self:
        return type(self)(self.game, self.opponents, self.sampling and replace(self.sampling, seed=seed))

    def seat(self, seat: int) -> Seat:
        """Return the solved game from one seat, against this solver's opponents."""
        return seat_against(self.game, seat, self.opponents, self.sampling)

    def analyse(self, policy: Policy, against: Policy | None = None) -> Analysis:
        other = against.as_opponent() if against else None
        return twenty_one_analysis(self.game, self.opponents, policy.as_opponent(), other, self.sampling)

    def decisions_by_hand(self) -> Decisions | None:
        if self.is_sampled:
            return None
        at_random, seats = baseline("random", self.game).as_opponent(), map(self.seat, self.game.seats)
        return Decisions.joined([seat.decisions(seat.twist_of(at_random), seat.best, by_hand=True) for seat in seats])

    def exploitability(self, policy: Policy, share: float = 1.0) -> Exploitability:
        table, sampling = policy.as_opponent(), self.sampling
        has_new_opponents = len(self.opponents) > 1 or (table != self.opponents[0]).any()
        if share < 1:
            sampling = (sampling or Sampling()).scaled(share)
        elif sampling and has_new_opponents:
            sampling = sampling.scaled(_SHARE_FOR_NASH_CONV)
        return exploitability(self.game, table, sampling)

    def best_play(self) -> Policy:
        return situation_policy(self.game, best_response(self.game, self.opponents, self.sampling), "optimal")

    def policy_named(self, name: str) -> Policy:
        if name == "equilibrium":
            return situation_policy(self.game, equilibrium_table(self.game.any_seat), name)
        return self.best_play()

    def model(self) -> Model:
        if self.game.decks is not None:
            raise NoModel(
                "twenty-one has no transition model P here, because an observation does not show which cards are "
                "gone from the pack: use decks=None"
            )
        return _model(self.game, self.opponents.astype(float).tobytes(), len(self.opponents))

    def move_values(self, observation: Array, cards: Array) -> dict[int, float]:
        """Return the values of sticking and twisting, or none if these opponents never lead to `observation`."""
        seat = self.seat(self.game.decode(observation)["seat"]).for_fitting
        return dict(enumerate(seat.move_values(observation, cards)))

    def hand_values(self, hand: list[int], upcard: int, seat: int | None, shows: Shows) -> HandValues:
        return advise(self.game, self.opponents, hand, upcard, seat, shows)

    def seat_card(self) -> SeatCard:
        lines, twists = zip(*(card_of(self.seat(seat)) for seat in range(self.game.players)), strict=True)
        table = as_table(showdown_of(self.game.any_seat), twists)
        return SeatCard({seat: lines[seat] for seat in self.game.seats}, situation_policy(self.game, table, "the card"))

    def chart_of(self, policy: Policy) -> Chart:
        return usual_moves(self.game, policy)

    def _cell_sums(self, policy: Policy | None) -> list[CellSums]:
        return cell_sums(self.game, self.opponents, policy)

    def by_seat(self) -> dict[int, float]:
        return {seat.seat: seat.best_value for seat in map(self.seat, self.game.seats)}


@lru_cache(maxsize=4)
def _model(game: TwentyOne, opponents: bytes, count: int) -> Model:
    return twenty_one_model(game, np.frombuffer(opponents).reshape(count, -1))
