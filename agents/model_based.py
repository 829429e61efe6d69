"""A model-based learner: count transitions, solve the MDP that they estimate, and sample where actions are still close.

This is certainty equivalence (Sutton and Barto, Section 6.3) with a rule for what to sample next. The learner knows
only which actions are legal, and the samples that it is given. A "pair" is a state and an action.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from ..core.compiled import Array

PRIOR_VARIANCE = 1.0
"""The variance assumed for a state-action pair before its first sample. Afterwards, it counts as one more sample."""
CAUTION = 1.5
"""Standard errors are multiplied by this, so that an action that leads by chance is sampled again."""
EXPLORATION = 0.02
"""The probability of a random legal action in the policy that is used to judge which states matter."""


@dataclass(frozen=True)
class TransitionSamples:
    """Distinct sampled transitions, and how many `times` each occurred. A pair is `state * actions + action`."""

    pairs: Array
    next_states: Array
    rewards: Array
    times: Array
    first_states: Array
    """How many dealt rounds began in each state."""


class TransitionCounts:
    """Running totals of all the samples so far. The last state is the terminal one, whose values stay 0."""

    def __init__(self, legal: Array) -> None:
        self.legal = legal
        self.transitions = csr_matrix((legal.size, len(legal)))
        """How many times each state-action pair (a row) has led to each non-terminal state (a column)."""
        self.tries, self.reward_sums, self.square_sums = np.zeros((3, *legal.shape))
        self.first_states = np.zeros(len(legal))

    def add(self, samples: TransitionSamples) -> None:
        goes_on = samples.next_states < len(self.legal) - 1
        places = samples.pairs[goes_on], samples.next_states[goes_on]
        self.transitions += csr_matrix((samples.times[goes_on], places), self.transitions.shape, float)
        for sums, power in ((self.tries, 0), (self.reward_sums, 1), (self.square_sums, 2)):
            sums += np.bincount(samples.pairs, samples.times * samples.rewards**power, sums.size).reshape(sums.shape)
        self.first_states += samples.first_states


class EmpiricalSolution:
    """The optimal values and actions of the MDP that `counts` estimates, and how uncertain those are."""

    def __init__(self, counts: TransitionCounts) -> None:
        self.counts, self.legal = counts, counts.legal
        self.tries = np.maximum(counts.tries, 1)
        self.probabilities = counts.transitions.multiply(1 / self.tries.reshape(-1, 1)).tocsr()
        self.q = self._value_iteration()
        """The action values. An action that was never tried has -inf, except for action 0, which has 0."""
        self.best = self.q.argmax(axis=1)

    def _expected_next(self, by_state: Array) -> Array:
        """Return, by state and action, the expected value of `by_state` at the next state."""
        return np.asarray(self.probabilities @ by_state).reshape(self.legal.shape)

    def _value_iteration(self) -> Array:
        """Return the optimal action values. No state recurs, so as many sweeps as a round has steps are enough."""
        rewards = np.where(self.counts.tries > 0, self.counts.reward_sums / self.tries, -np.inf)
        rewards[self.counts.tries[:, 0] == 0, 0] = 0.0
        values = np.zeros(len(rewards))
        while True:
            q = rewards + self._expected_next(values)
            values, before = np.maximum.reduce(list(q.T)), values
            if np.array_equal(values, before):
                return np.asarray(q)

    def _transition_matrix(self, policy: Array) -> csr_matrix:
        """Return the probability of going from each state to each other in one step under `policy`."""
        rows = np.arange(0, policy.size + 1, policy.shape[1])
        return csr_matrix((policy.ravel(), np.arange(policy.size), rows)) @ self.probabilities

    def _target_variances(self) -> Array:
        """Return, by state and action, the variance of one sample's target: the reward, or the next state's value."""
        squares = self.counts.square_sums / self.tries + self._expected_next(self.q.max(axis=1) ** 2)
        variances = np.maximum(squares - np.nan_to_num(self.q, neginf=0) ** 2, 0)
        return np.asarray((self.counts.tries * variances + PRIOR_VARIANCE) / (self.counts.tries + 1))

    def _gap_errors(self, variances: Array) -> tuple[Array, Array]:
        """Return how uncertain each action's gap to the best action is, as two arrays by state and action.

        The first is the gap's standard error. The second is the closeness `exp(-z**2 / 2)`, where `z` is the gap in
        standard errors, so that it is 1 for a tie and near 0 for a clearly worse action.
        """
        states, own = np.arange(len(self.q)), variances / self.tries
        # A value's error is that of its own samples, and those of the values that come after it.
        squared_probabilities = self.probabilities.power(2)
        of_values = _geometric_sum(squared_probabilities[states * self.q.shape[1] + self.best], own[states, self.best])
        of_q = own + (squared_probabilities @ of_values).reshape(own.shape)
        errors = CAUTION * np.sqrt(of_q + of_q[states, self.best, None])
        gaps = np.where(self.counts.tries > 0, self.q.max(axis=1, keepdims=True) - self.q, 0)
        return errors, self.legal * np.exp(-0.5 * (gaps / errors) ** 2)

    def exploring_policy(self) -> Array:
        """Return a behaviour policy that favours the actions whose values are within sampling error of the best."""
        _, closeness = self._gap_errors(self._target_variances())
        return np.asarray(closeness / closeness.sum(axis=1, keepdims=True))

    def wanted_shares(self) -> Array:
        """Return the share of all samples that each state-action pair should have for the least expected regret.

        Where two actions are nearly equal, the wrong one may be chosen. The expected loss grows with how often the
        state is visited, and with the variance of the estimated gap between the actions. A pair's samples reduce that
        variance at its own state and at the states that lead to it. Neyman's allocation then gives the shares.
        """
        variances, states = self._target_variances(), np.arange(len(self.q))
        errors, closeness = self._gap_errors(variances)
        policy = (1 - EXPLORATION) * closeness / closeness.sum(axis=1, keepdims=True)
        policy += EXPLORATION * self.legal / self.legal.sum(axis=1, keepdims=True)
        first_states = self.counts.first_states + 1 / len(states)
        visits = _geometric_sum(self._transition_matrix(policy).T, first_states / first_states.sum())

        importance = visits[:, None] * closeness / errors
        importance[states, self.best] = 0
        importance[states, self.best] = importance.sum(axis=1)
        squared_probabilities = self.probabilities.power(2)
        of_the_best = squared_probabilities[states * self.q.shape[1] + self.best]
        importance[states, self.best] += _geometric_sum(of_the_best.T, squared_probabilities.T @ importance.ravel())
        shares = np.sqrt(importance * variances)
        if not shares.any():  # every choice is beyond doubt
            shares = self.legal.astype(float)
        shares[-1] = 0
        return np.asarray(shares / shares.sum())


def _geometric_sum(matrix: csr_matrix, amounts: Array) -> Array:
    """Return `amounts + matrix @ amounts + matrix @ matrix @ amounts + ...`, which ends because every round does."""
    total = np.zeros_like(amounts)
    while amounts.any():
        total, amounts = total + amounts, matrix @ amounts
    return total


def allocate_samples(solution: EmpiricalSolution, count: int, rng: np.random.Generator) -> Array:
    """Divide `count` new samples at random among the state-action pairs.

    While there are fewer samples than pairs, all pairs are equally likely. After that, a pair is drawn in proportion to
    how far it falls short of its share in `solution.wanted_shares()`.
    """
    tries, may_try = solution.counts.tries, solution.legal.copy()
    may_try[-1] = False
    if tries.sum() < may_try.sum():
        shortfall = may_try.astype(float)
    else:
        shortfall = np.maximum(solution.wanted_shares() * (tries.sum() + count) - tries, 0)
    return rng.multinomial(count, shortfall.ravel() / shortfall.sum()).reshape(tries.shape)
