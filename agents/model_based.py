"""A learner that counts what happens, plans in those counts, and samples again where two actions are still close.

It is certainty equivalence (Sutton and Barto, Section 6.3) with a rule for what to sample next. All that it knows of
the game is which actions are legal, and the samples that it is handed.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from ..core.compiled import Array

PRIOR_VARIANCE = 1.0
"""A pair's variance is taken to be this before its first sample, and this counts as one sample after."""
CAUTION = 1.5
"""Standard errors are taken to be this much larger than they seem, so that a chance lead is looked at again."""
EXPLORATION = 0.02
"""The share of its weight that a policy spreads over all legal actions, in judging which states matter."""


@dataclass(frozen=True)
class Samples:
    """Transitions, with how many times each came up. A pair is `state * actions + action`."""

    pairs: Array
    next_states: Array
    rewards: Array
    times: Array
    first_states: Array
    """How many dealt rounds began in each state."""


class Counts:
    """Everything that has been seen. Rounds end in the last state, whose values stay 0."""

    def __init__(self, legal: Array) -> None:
        self.legal = legal
        self.moves = csr_matrix((legal.size, len(legal)))
        """How many times each pair has led to each state, but for the last."""
        self.tries, self.reward_sums, self.square_sums = np.zeros((3, *legal.shape))
        self.first_states = np.zeros(len(legal))

    def add(self, samples: Samples) -> None:
        goes_on = samples.next_states < len(self.legal) - 1
        places = samples.pairs[goes_on], samples.next_states[goes_on]
        self.moves += csr_matrix((samples.times[goes_on], places), self.moves.shape, float)
        for sums, power in ((self.tries, 0), (self.reward_sums, 1), (self.square_sums, 2)):
            sums += np.bincount(samples.pairs, samples.times * samples.rewards**power, sums.size).reshape(sums.shape)
        self.first_states += samples.first_states


class Plan:
    """The best play if the counts were the truth, and how sure that is."""

    def __init__(self, counts: Counts) -> None:
        self.counts, self.legal = counts, counts.legal
        self.tries = np.maximum(counts.tries, 1)
        self.chances = counts.moves.multiply(1 / self.tries.reshape(-1, 1)).tocsr()
        self.q = self._value_iteration()
        """Minus infinity for an action that was never tried, except for action 0, which starts at 0."""
        self.best = self.q.argmax(axis=1)

    def _next(self, by_state: Array) -> Array:
        """By state and action, the mean over the next state."""
        return np.asarray(self.chances @ by_state).reshape(self.legal.shape)

    def _value_iteration(self) -> Array:
        """No state recurs in a round, so the values stop changing after as many sweeps as a round has steps."""
        rewards = np.where(self.counts.tries > 0, self.counts.reward_sums / self.tries, -np.inf)
        rewards[self.counts.tries[:, 0] == 0, 0] = 0.0
        values = np.zeros(len(rewards))
        while True:
            q = rewards + self._next(values)
            values, before = np.maximum.reduce(list(q.T)), values
            if np.array_equal(values, before):
                return np.asarray(q)

    def _steps_of(self, policy: Array) -> csr_matrix:
        """The chance of going from each state to each other under a policy."""
        rows = np.arange(0, policy.size + 1, policy.shape[1])
        return csr_matrix((policy.ravel(), np.arange(policy.size), rows)) @ self.chances

    def _target_variances(self) -> Array:
        """The variance of one sample's target, which is the reward or else the next state's value."""
        squares = self.counts.square_sums / self.tries + self._next(self.q.max(axis=1) ** 2)
        variances = np.maximum(squares - np.nan_to_num(self.q, neginf=0) ** 2, 0)
        return np.asarray((self.counts.tries * variances + PRIOR_VARIANCE) / (self.counts.tries + 1))

    def _doubts(self, variances: Array) -> tuple[Array, Array]:
        """For each action, the standard error of its gap to the best, and from 0 to 1 how close a call that is."""
        states, own = np.arange(len(self.q)), variances / self.tries
        # A value's error is that of its own samples, and those of the values that come after it.
        squared_chances = self.chances.power(2)
        of_values = _accumulated(squared_chances[states * self.q.shape[1] + self.best], own[states, self.best])
        of_q = own + (squared_chances @ of_values).reshape(own.shape)
        errors = CAUTION * np.sqrt(of_q + of_q[states, self.best, None])
        gaps = np.where(self.counts.tries > 0, self.q.max(axis=1, keepdims=True) - self.q, 0)
        return errors, self.legal * np.exp(-0.5 * (gaps / errors) ** 2)

    def exploring_policy(self) -> Array:
        """For ordinary hands: each action about as often as it may still turn out to be the best."""
        _, closeness = self._doubts(self._target_variances())
        return np.asarray(closeness / closeness.sum(axis=1, keepdims=True))

    def wanted_shares(self) -> Array:
        """For chosen starts: the share of all samples that each pair should have, for the least expected regret.

        A close call loses more the more often it comes, and the larger the variance of its gap. A pair adds to the
        variance of the gaps at its own state and at those before it. Neyman's allocation then gives the shares.
        """
        variances, states = self._target_variances(), np.arange(len(self.q))
        errors, closeness = self._doubts(variances)
        policy = (1 - EXPLORATION) * closeness / closeness.sum(axis=1, keepdims=True)
        policy += EXPLORATION * self.legal / self.legal.sum(axis=1, keepdims=True)
        first_states = self.counts.first_states + 1 / len(states)
        visits = _accumulated(self._steps_of(policy).T, first_states / first_states.sum())

        importance = visits[:, None] * closeness / errors
        importance[states, self.best] = 0
        importance[states, self.best] = importance.sum(axis=1)
        squared_chances = self.chances.power(2)
        of_the_best = squared_chances[states * self.q.shape[1] + self.best]
        importance[states, self.best] += _accumulated(of_the_best.T, squared_chances.T @ importance.ravel())
        shares = np.sqrt(importance * variances)
        shares[-1] = 0
        return np.asarray(shares / shares.sum())


def _accumulated(steps: csr_matrix, amounts: Array) -> Array:
    """`amounts + steps @ amounts + steps @ steps @ amounts + ...`, which ends because every round does."""
    total = np.zeros_like(amounts)
    while amounts.any():
        total, amounts = total + amounts, steps @ amounts
    return total


def next_samples(plan: Plan, count: int, rng: np.random.Generator) -> Array:
    """How many times to try each pair, `count` in all: every pair alike at first, then those furthest behind."""
    tries, may_try = plan.counts.tries, plan.legal.copy()
    may_try[-1] = False
    if tries.sum() < may_try.sum():
        shortfall = may_try.astype(float)
    else:
        shortfall = np.maximum(plan.wanted_shares() * (tries.sum() + count) - tries, 0)
    return rng.multinomial(count, shortfall.ravel() / shortfall.sum()).reshape(tries.shape)
