"""A game's MDP with the state numbers that users see: as arrays, and in the form of FrozenLake's `P`."""

from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..core.compiled import Array, read_only
from ..core.errors import InputError
from ..games.game import Game
from ..games.states import UNKNOWN
from .model import Model, NoModel
from .objective import rounded
from .solver import solver_for

MOST_PAIRS_IN_LISTS = 2_000_000
"""The most state-action pairs that `P` may have. As Python lists, each million takes about a gigabyte."""


TransitionLists = dict[int, dict[int, list[tuple[float, int, float, bool]]]]
"""The type of `P`: by state and action, a list of (probability, next state, reward, terminated)."""


class Transitions(NamedTuple):
    """The outcomes of every state-action pair, in compressed sparse row form.

    The outcomes of pair `p`, which is `state * actions + action`, are the entries from `first[p]` up to `first[p + 1]`.
    """

    first: Array
    chances: Array
    next_states: Array
    rewards: Array


class Dynamics:
    """An MDP renumbered as in an environment's `P`: the reachable states in order, and then one terminal state."""

    def __init__(self, game: Game, model: Model) -> None:
        self.game, self.model = game, model
        self._number = np.where(model.reachable, np.cumsum(model.reachable) - 1, UNKNOWN)
        self.start = read_only(self.from_model(model.start))
        self.observations = read_only(self.from_model(model.observations))
        self.legal = read_only(self.from_model(model.masks, terminal_row=model.masks.all(axis=0)))

    def from_model(self, by_state: Array, terminal_row: Any = 0) -> Array:
        """Convert an array over the model's states to one over the states of `P`, which ends with `terminal_row`."""
        last = np.broadcast_to(terminal_row, (1, *by_state.shape[1:])).astype(by_state.dtype)
        return np.concatenate([by_state[self.model.reachable], last])

    def to_model(self, by_state: Array) -> Array:
        """Convert an array over the non-terminal states of `P` to one over the model's, with 0 where unreachable."""
        rows = np.zeros((len(self.model.start), *by_state.shape[1:]))
        rows[self.model.reachable] = by_state
        return rows

    @cached_property
    def transitions(self) -> Transitions:
        """The outcomes of the legal state-action pairs, with those of the same next state and reward merged."""
        end, width = len(self.start) - 1, self.legal.shape[1]
        moves, endings = self.model.moves, self.model.endings
        states, actions, chances = (np.concatenate([moves[column], endings[column]]) for column in range(3))
        next_states = np.concatenate([self._number[moves.next_states], np.full(len(endings.states), end)])
        rewards = rounded(np.concatenate([moves.rewards, endings.rewards]))
        kept = self.model.reachable[states]
        terminal_pairs = end * width + np.flatnonzero(self.legal[end])
        pairs = np.append((self._number[states] * width + actions)[kept], terminal_pairs)
        chances, next_states, rewards = (
            np.append(column[kept], np.full(len(terminal_pairs), value))
            for column, value in ((chances, 1.0), (next_states, end), (rewards, 0.0))
        )

        payouts, payout = np.unique(rewards, return_inverse=True)
        keys = (pairs * (end + 1) + next_states) * len(payouts) + payout
        _, firsts, merged = np.unique(keys, return_index=True, return_inverse=True)
        order = np.lexsort((firsts, pairs[firsts]))
        rows = firsts[order]
        first = np.searchsorted(pairs[rows], np.arange(self.legal.size + 1))
        return Transitions(first, np.bincount(merged, chances)[order], next_states[rows], rewards[rows])

    @cached_property
    def played_pairs(self) -> Array:
        """By state and action, the index of the pair that is played. An illegal action plays as action 0."""
        pairs = np.arange(self.legal.size).reshape(self.legal.shape)
        return np.where(self.legal, pairs, pairs[:, :1])

    def as_lists(self) -> TransitionLists:
        """Return the transition model `P` as nested lists, or raise `NoModel` if it would be too large."""
        if self.legal.size > MOST_PAIRS_IN_LISTS:
            raise NoModel(
                f"P would have {self.legal.size:,} pairs of state and action, and the limit is "
                f"{MOST_PAIRS_IN_LISTS:,}: twentyone.mdp has the same model as arrays"
            )
        first, chances, next_states, rewards = self.transitions
        ends = next_states == len(self.start) - 1
        outcomes = list(zip(chances.tolist(), next_states.tolist(), rewards.tolist(), ends.tolist(), strict=True))
        spans = [slice(*bounds) for bounds in pairwise(first.tolist())]
        return {
            state: {action: outcomes[spans[pair]] for action, pair in enumerate(pairs)}
            for state, pairs in enumerate(self.played_pairs.tolist())
        }

    def state_of(self, observation: Any, unlisted: bool = False) -> int:
        """Return the number of the state in which the player sees `observation`.

        Two states can share an observation, as the classic game's natural and soft 21 do. The default is the one that
        the game lists, and `unlisted` picks the other, which is numbered after all the listed states.
        """
        if unlisted:
            return int(np.flatnonzero((self.observations == observation).all(axis=1))[-1])
        return int(self.states_of(np.asarray(observation).reshape(1, -1))[0])

    def states_or_unknown(self, observations: Array) -> Array:
        """Return the state number for each of a batch of observations, or UNKNOWN where it is unreachable."""
        listed = self.game.all_states().numbers(observations)
        return np.where(listed == UNKNOWN, UNKNOWN, self._number[listed])

    def states_of(self, observations: Array) -> Array:
        """Return the state number for each of a batch of observations, or raise `InputError` if one is unreachable."""
        states = self.states_or_unknown(observations)
        if (states == UNKNOWN).any():
            raise InputError(f"the player never moves at the observation {observations[states == UNKNOWN][0].tolist()}")
        return states


_dynamics = lru_cache(maxsize=4)(Dynamics)


def dynamics_of(game: Game, opponents: Any) -> Dynamics:
    """Return the cached `Dynamics` of `game` against `opponents`, or raise `NoModel` if the game has no `P`."""
    return _dynamics(game, solver_for(game, opponents).model())
