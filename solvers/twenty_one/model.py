"""The MDP that one seat faces in Twenty-One, on the infinite deck."""

import numpy as np

from ...core.compiled import Array
from ...games.cards import LIMIT
from ...games.moves import STICK, TWIST
from ...games.states import UNKNOWN
from ...games.twenty_one.game import TwentyOne
from ..model import Model, Outcomes
from .best_response import factored_seat
from .seat import FactoredSeat


def twenty_one_model(game: TwentyOne, opponents: Array) -> Model:
    """Return the MDP that the agent faces, with the opponents' hidden cards averaged out, given what they show."""
    states, outcomes = game.all_states(), Outcomes()
    start = np.zeros(len(states))
    for index in game.seats:
        seat = factored_seat(game, index, opponents)
        for numbers, chances in (_add_turn(seat, outcomes), *_add_naturals(seat, outcomes)):
            np.add.at(start, numbers[chances > 0], chances[chances > 0] / len(game.seats))
    observations = states.observations.astype(np.int64)
    return Model(observations, game.masks(observations), start, outcomes)


def _add_turn(seat: FactoredSeat, outcomes: Outcomes) -> tuple[Array, Array]:
    """Add the transitions of the seat's turn to `outcomes`, and return its states and their start probabilities."""
    showdown, turn, game = seat.showdown, seat.turn, seat.showdown.game
    observations = showdown.observations(seat.seat)
    forced = ~showdown.allowed(seat.seat, np.ones(observations.shape[:-1], bool))
    state = game.all_states().numbers(observations + game.rows(forced=forced))
    listed = (state != UNKNOWN) & (seat.opponent_reach[..., turn.deciding] > 0)

    wins = np.stack([seat.sticking_for(prizes) for prizes in np.eye(game.players)], axis=-1)
    wins = np.where(
        wins > 1e-13 * seat.opponent_reach[..., None], wins / np.maximum(seat.opponent_reach[..., None], 1e-300), 0
    )
    ends = np.concatenate([wins, np.maximum(1 - wins.sum(axis=-1, keepdims=True), 0).round(15)], axis=-1)
    rewards = np.append(showdown.prizes, 0) + showdown.losing
    outcomes.end(state[..., None], STICK, ends[..., turn.deciding, :] * listed[..., None], rewards)

    steps, may_twist = turn.steps[turn.deciding], listed & ~forced
    hand, larger = np.nonzero(steps[:, turn.deciding])
    outcomes.go(state[..., hand], TWIST, steps[hand, larger] * may_twist[..., hand], state[..., larger])
    tricks = slice(turn.choices, None)
    after = steps[:, tricks] @ ends[..., tricks, :]
    after[..., -1] += (1 - steps.sum(axis=1)).round(15)
    outcomes.end(state[..., None], TWIST, after * may_twist[..., None], rewards)
    return state, (showdown.dealt(seat.seat) * seat.opponent_reach)[..., turn.deciding]


def _add_naturals(seat: FactoredSeat, outcomes: Outcomes) -> list[tuple[Array, Array]]:
    """Add the forced steps of rounds that a natural ends, and return those states and their start probabilities."""
    showdown, game = seat.showdown, seat.showdown.game
    forced = game.rows(forced=1, seat=seat.seat, cards=2, dealer_upcard=showdown.upcards[:, None])
    _, soft, total = seat.turn.kinds.T
    beaten = game.all_states().numbers(forced + game.rows(total=total, usable_ace=soft))
    chance_beaten = showdown.opponent_naturals(seat.seat)
    outcomes.end(beaten, STICK, 1.0 * (chance_beaten > 0), showdown.losing)
    own = game.all_states().numbers(forced + game.rows(total=LIMIT, usable_ace=1))
    shared = showdown.naturals(seat.seat)
    chance_own = shared.sum(axis=1, keepdims=True)
    outcomes.end(own, STICK, shared / np.maximum(chance_own, 1e-300), showdown.prizes + showdown.losing)
    return [(beaten, chance_beaten), (own, chance_own)]
