"""The entries of a learner's value function that it trains often, each with the outcomes that its targets average."""

import numpy as np
from scipy.sparse import csr_matrix

from ...core.compiled import Array
from ...games.states import UNKNOWN
from ...solvers.dynamics import Dynamics
from .endings import Endings

RARE = 1e-5
"""An entry that comes up less often than this, in a round, is left out."""
LEAST_COVERAGE = 0.5
"""A learner is judged only if it has values for this share of its decisions."""
_HUBER_STEPS = 30


def occupancy(dynamics: Dynamics, policy: Array) -> Array:
    """Return how often in a round `policy` takes each action in each state. States are numbered as in `P`."""
    return np.asarray(dynamics.from_model(dynamics.model.visits(dynamics.to_model(policy[:-1])))[:, None] * policy)


class Entries:
    """Some Q-values or state values. Every array that this has or returns is by entry, unless it says otherwise.

    Entry `i` is of `states[i]`, and comes up `weights[i]` times a round. Row `i` of `moves` has the probability of each
    move that it stands for, by `state * actions + action`: a single 1 for a Q-value, and the policy for a state value.
    """

    def __init__(self, dynamics: Dynamics, endings: Endings, states: Array, weights: Array, moves: csr_matrix) -> None:
        self.dynamics, self.endings, self.states, self.weights = dynamics, endings, states, weights
        first, chances, next_states, rewards = dynamics.transitions
        outcomes = (moves @ csr_matrix((chances, np.arange(len(chances)), first))).tocoo()
        self._entry, self._chances = outcomes.row, outcomes.data
        self._next_states, self._rewards = next_states[outcomes.col], rewards[outcomes.col]
        self.rewards = self._mean(self._rewards)
        """The expected reward."""
        self.clipped_rewards = self._mean(self._rewards.clip(-1, 1))
        self.size_of_rewards = self._mean(self._rewards**2) ** 0.5
        self.ends = self._mean(self._next_states == len(dynamics.start) - 1)
        """The probability that the round ends."""
        self._finals = moves @ endings.by_move

    def _mean(self, by_outcome: Array) -> Array:
        return np.bincount(self._entry, self._chances * by_outcome, len(self.states))

    def after(self, values: Array) -> Array:
        """Return the expectation of `values`, by state, at the next state. The terminal state's must be 0."""
        return self._mean(values[self._next_states])

    def at_the_end(self, values: Array) -> Array:
        """Return the expectation of `values`, by final observation, counting 0 where the round goes on."""
        return np.asarray(self._finals @ values)

    def huber_targets(self, values: Array, share: Array | float = 0.0, other: float = 0.0) -> Array:
        """Return what the Huber loss, in which an error counts for at most 1, makes of the reward plus the next value.

        `values` are the discounted ones, by state. A `share` of each entry's targets is the number `other` instead.
        """
        targets, centre = self._rewards + values[self._next_states], np.zeros(len(self.states))
        for _ in range(_HUBER_STEPS):
            pull = self._mean((targets - centre[self._entry]).clip(-1, 1))
            centre = centre + (1 - share) * pull + share * (other - centre).clip(-1, 1)
        return centre

    def autoreset_shares(self, frequencies: Array) -> tuple[Array, Array]:
        """Return the share of autoreset steps among the steps from each entry's state, and among those of action 0.

        Such a step starts from a final observation, which may look like a state. `frequencies` are by state and action.
        """
        dynamics, looks_like = self.dynamics, self.endings.looks_like
        finals = self.endings.by_move.T @ frequencies.ravel()
        resets = np.bincount(looks_like[looks_like != UNKNOWN], finals[looks_like != UNKNOWN], len(frequencies))
        seen_as = dynamics.states_of(dynamics.observations[:-1])

        def share(real_steps: Array) -> Array:
            total = resets + np.bincount(seen_as, real_steps[:-1], len(resets))
            return np.asarray((resets / np.maximum(total, RARE**2))[seen_as[self.states]])

        return share(frequencies.sum(axis=1)), share(frequencies[:, 0])
