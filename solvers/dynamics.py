"""The transition model on the infinite deck, in the form that FrozenLake's `P` has."""

from collections import defaultdict
from typing import Any

import numpy as np

from ..core.compiled import Array
from ..core.errors import InputError
from ..games.cards import LIMIT
from ..games.classic import Classic
from ..games.game import STICK, TWIST, Game
from ..games.states import UNKNOWN
from ..games.twenty_one.game import TwentyOne
from .blackjack_model import has_model, model_of
from .model import Model, Outcomes
from .response import Seat, seat_against

Transition = tuple[float, int, float, bool]


class NoModel(InputError, AttributeError):
    """There is no `P` under these rules. As an AttributeError, it makes `hasattr` say so too."""


class Dynamics:
    """The reachable states of a model, numbered afresh, and one more state in which episodes end."""

    def __init__(self, game: Game, opponents: Any) -> None:
        if type(game) is TwentyOne and game.decks is None:
            model = twenty_one_model(game, opponents)
        elif has_model(game):
            model = model_of(game)
        else:
            raise NoModel("P is for single rounds on the infinite deck: use decks=None, and max_hands of 1 or 2")
        reachable = model.visits(model.masks / model.masks.sum(axis=1, keepdims=True)) > 0
        self.game, self._number = game, np.where(reachable, np.cumsum(reachable) - 1, UNKNOWN)
        self.start = np.append(model.start[reachable], 0.0)
        self.observations = np.vstack([model.observations[reachable], np.zeros(len(game.fields), int)])
        self.transitions = self._transitions(model, reachable)

    def _transitions(self, model: Model, reachable: Array) -> dict[int, dict[int, list[Transition]]]:
        end, actions = len(self.start) - 1, range(model.masks.shape[1])
        moves, endings = model.moves, model.endings
        parts = [
            (*moves[:3], self._number[moves[3]], 0 * moves[2]),
            (*endings[:3], 0 * endings[0] + end, endings[3]),
        ]
        merged: dict[tuple[int, int], dict[tuple[int, float], float]] = defaultdict(lambda: defaultdict(float))
        for states, *columns in parts:
            rows = (column[reachable[states]].tolist() for column in (self._number[states], *columns))
            for state, action, chance, next_state, reward in zip(*rows, strict=True):
                merged[state, action][next_state, round(reward, 12) + 0.0] += chance
        for action in actions:
            merged[end, action][end, 0.0] = 1.0
        # An illegal action plays as action 0, here as in the environment.
        return {
            state: {
                action: [
                    (chance, next_state, reward, next_state == end)
                    for (next_state, reward), chance in merged.get((state, action), merged[state, 0]).items()
                ]
                for action in actions
            }
            for state in range(end + 1)
        }

    def state_of(self, observation: Any, natural: bool = False) -> int:
        states = self.game.all_states()
        listed = int(states.numbers(np.asarray(observation)))
        if natural and isinstance(self.game, Classic):
            listed = len(states) + int(observation[1]) - 1
        if UNKNOWN in (listed, self._number[listed]):
            raise InputError(f"the player never moves at the observation {np.asarray(observation).tolist()}")
        return int(self._number[listed])


def twenty_one_model(game: TwentyOne, opponents: Array) -> Model:
    """The MDP that one seat faces. The opponents' hidden cards are averaged out, given what they show."""
    states, outcomes = game.all_states(), Outcomes()
    start = np.zeros(len(states))
    for index in game.seats:
        seat = seat_against(game, index, opponents)
        for numbers, chances in (_add_turn(seat, outcomes), *_add_naturals(seat, outcomes)):
            np.add.at(start, numbers[chances > 0], chances[chances > 0] / len(game.seats))
    observations = states.observations.astype(np.int64)
    return Model(observations, game.masks(observations), start, outcomes)


def _add_turn(seat: Seat, outcomes: Outcomes) -> tuple[Array, Array]:
    """Add the states in which the seat has its turn. Returns them, with the chance of starting in each."""
    showdown, turn, game = seat.showdown, seat.turn, seat.showdown.game
    observations = showdown.observations(seat.seat)
    forced = ~showdown.allowed(seat.seat, np.ones(observations.shape[:-1], bool))
    state = game.all_states().numbers(observations + game.rows(forced=forced))
    listed = (state != UNKNOWN) & (seat.presence[..., turn.deciding] > 0)

    wins = np.stack([seat.sticking_for(prizes) for prizes in np.eye(game.players)], axis=-1)
    wins = np.where(wins > 1e-13 * seat.presence[..., None], wins / np.maximum(seat.presence[..., None], 1e-300), 0)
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
    return state, (showdown.dealt(seat.seat) * seat.presence)[..., turn.deciding]


def _add_naturals(seat: Seat, outcomes: Outcomes) -> list[tuple[Array, Array]]:
    """Add the forced steps of rounds that a natural ends. Returns them, with their chances."""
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
