"""Testing which Bellman equation a learner's Q-values satisfy.

A move that always ends the round has no next value, so its Q-value shows how well the learner has learned, and whether
it scales its rewards. The other moves then show what its targets bootstrap from. A bug is named only if its equation
fits clearly better than any that a correct learner may follow, and fits well. The limits were set on the
correct learners of `benchmarks/diagnosis.py`.
"""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import entr

from ...core.compiled import Array
from ...games.fields import DEALER_UPCARD, TOTAL
from ...solvers.dynamics import Dynamics
from .causes import DISCOUNT, ILLEGAL, STALE, TOO_FEW_VALUES, Finding, Verdict, about_the_scale
from .endings import Endings
from .entries import LEAST_COVERAGE, RARE, Entries, occupancy
from .fitting import Fit, fit, root_mean_square
from .round_ends import DIVERGED_RATIO, Learned, at_a_rounds_end, have_left_the_range, initial_value

_EPSILON, _OTHER_EPSILONS = 0.3, (0.05, 1.0)
"""How often the learner is taken to have explored, which is not known."""
# For each bug: how many times smaller its residual must be than the right one, and the most noise on last moves.
_ILLEGAL_RATIO, _ILLEGAL_NOISE = 2.5, 0.5
_STALE_RATIO, _STALE_NOISE = 3.0, 0.5
_DISCOUNT_RATIO, _DISCOUNT_NOISE = 1.1, 0.37
_GROWN_RATIO, _GROWN_NOISE = 2.0, 0.6
"""The same for wild values that still follow the rewards, as those of a network with the wrong input do not."""
_STALE_SHAPE_RATIO = 2.3
"""A target that only lags is often off by a constant, so this ratio must hold with one allowed for on both sides."""
_NOISE_OF_A_LONG_RUN = 0.012
"""The most noise on last moves, over the root of the number of hands, that shows a run to have outlasted its start.

Until its target network's first update, a correct learner is the same as one that never updates it.
"""
_NO_DISCOUNT = 0.35
"""A fitted discount below this means that the targets ignore the next values."""
_SAME_DISCOUNT, _AGREE_ON_DISCOUNT = 0.005, 0.12
"""The least difference of two discounts that counts, and the most by which two fits of one may differ."""
_BEYOND_BLUR = 1.4
"""Blur alone has not been seen to make another discount fit so many times better."""
_EXPLORES = 1.5
"""If the values fit so many times better with the cost of exploring in their targets, a note says so."""


def _highest(q: Array) -> Array:
    """Return the highest number in each row, or NaN if it has none."""
    return np.asarray(np.fmax.reduce(q, axis=1))


def _exploring(dynamics: Dynamics, legal_q: Array, epsilon: float) -> Array:
    """Return how often in a round an epsilon-greedy learner takes each action in each state."""
    known = np.isfinite(legal_q)
    choices = np.where(known.any(axis=1, keepdims=True), known, dynamics.legal)
    greedy = np.eye(known.shape[1])[np.where(known, legal_q, -np.inf).argmax(axis=1)]
    return occupancy(dynamics, (1 - epsilon) * greedy + epsilon * choices / choices.sum(axis=1, keepdims=True))


def _hands(entries: Entries, is_last: Array) -> float:
    """Return the effective number of observations at which last moves are learned: the perplexity of their weights."""
    seen_as = entries.dynamics.states_of(entries.dynamics.observations[entries.states])
    weights = np.bincount(seen_as, entries.weights * is_last)
    return float(np.exp(entr(weights / weights.sum()).sum()))


def judge_q_values(dynamics: Dynamics, endings: Endings, q: Array, final_q: Array, gamma: float) -> Verdict:
    """Test Q-values by state, whose last row is the terminal state's, and by final observation. NaN means unknown."""
    legal_q = np.where(dynamics.legal, q, np.nan)
    frequencies = _exploring(dynamics, legal_q, _EPSILON)
    pairs = np.flatnonzero((frequencies > RARE) & np.isfinite(legal_q))
    states, actions = np.divmod(pairs, q.shape[1])
    moves = csr_matrix((np.ones(len(pairs)), pairs, np.arange(len(pairs) + 1)), (len(pairs), q.size))
    entries = Entries(dynamics, endings, states, frequencies.ravel()[pairs], moves)
    is_last = entries.ends > 1 - 1e-9
    if is_last.all() or not is_last.any() or entries.weights.sum() < LEAST_COVERAGE * frequencies.sum():
        return TOO_FEW_VALUES

    best, count = _highest(legal_q), np.maximum(np.isfinite(legal_q).sum(axis=1), 1)
    exploring = [np.nansum(legal_q, axis=1) / count - best, legal_q[:, 0] - best]  # the second, by illegal moves
    on_policy = [gamma * entries.after(np.nan_to_num(one)) for one in exploring]
    learned = Learned(entries, q.ravel()[pairs], gamma, best, [final_q[:, 0], _highest(final_q)], on_policy)

    shares = []
    for seen in (frequencies, *(_exploring(dynamics, legal_q, epsilon) for epsilon in _OTHER_EPSILONS)):
        of_any_action, of_action_0 = entries.autoreset_shares(seen)
        shares += [of_any_action, of_action_0 * (actions == 0)]  # a final mask allows only action 0
    targets = _Targets(learned, is_last)
    finding = targets.illegal(_highest(q)) or targets.stale() or targets.discount()
    may_be_short = targets.noise > _NOISE_OF_A_LONG_RUN * _hands(entries, is_last) ** 0.5
    if finding and finding.cause in (STALE, DISCOUNT) and targets.ignore_next_values and may_be_short:
        return Verdict(None, np.inf, [], suspected=finding)
    if finding is None:
        finding = at_a_rounds_end(learned, shares, _GROWN_RATIO if targets.noise <= _GROWN_NOISE else DIVERGED_RATIO)
    noise = max(targets.noise, learned.noise(targets.right.residual, targets.scale))
    is_wild = have_left_the_range(learned, initial_value(learned))
    return Verdict(finding, noise, [] if finding else targets.notes(), is_wild)


class _Targets:
    """The tests of what the targets bootstrap from, on the moves after which a round may go on."""

    def __init__(self, learned: Learned, is_last: Array) -> None:
        entries, next_values = learned.entries, learned.next_values
        self.learned, self.weights, goes_on = learned, entries.weights * ~is_last, 1 - entries.ends
        fits = {
            note: fit(learned.values, entries.weights * is_last, [one]) for note, one in learned.reward_terms.items()
        }
        self._about_rewards = min(fits, key=lambda note: fits[note].residual * (1.1 if note else 1))
        self.scale, self.on_last = fits[self._about_rewards].first, fits[self._about_rewards].residual
        self.noise = learned.noise(self.on_last, self.scale)
        self.bootstrap = learned.values - self.scale * learned.reward_terms[self._about_rewards]
        """By entry, the part of its value that is not from its reward."""
        self.right = self._fit(learned.gamma * next_values)
        self.right_with_a_constant = self._fit(learned.gamma * next_values, goes_on)
        self.any_discount = self._fit(0.0, next_values)
        self.any_discount_with_a_constant = self._fit(0.0, next_values, goes_on)
        # An untrained target network is much the same everywhere, or with raw inputs is roughly linear in them.
        seen = entries.dynamics.observations
        untrained = [goes_on, entries.after(seen[:, TOTAL]), entries.after(seen[:, DEALER_UPCARD])]
        alone = [self.bootstrap, learned.values - entries.huber_targets(np.zeros(len(seen)))]
        self.without_next_values = min(fit(one, self.weights, untrained).residual for one in alone)
        self.ignore_next_values = self.right.residual >= _STALE_RATIO * self.without_next_values

    def _fit(self, given: Array | float, *free: Array) -> Fit:
        return fit(self.bootstrap - given, self.weights, free, self.learned.legitimate)

    def illegal(self, highest_of_all: Array) -> Finding | None:
        over_all = self.learned.gamma * self.learned.entries.after(np.nan_to_num(highest_of_all))
        right, wrong = self.right.residual, root_mean_square(self.bootstrap - over_all, self.weights)
        if right < _ILLEGAL_RATIO * wrong or wrong >= self.without_next_values:
            return None
        # This bug can drive the values so high that it makes the last moves noisy too.
        if right < self.on_last * (1 if self.noise <= _ILLEGAL_NOISE else _ILLEGAL_RATIO):
            return None
        return Finding(
            ILLEGAL, f"the residual is {right:.3f} with the best legal action, and {wrong:.3f} with the best of all"
        )

    def stale(self) -> Finding | None:
        right, wrong, free = self.right.residual, self.without_next_values, self.any_discount_with_a_constant
        if free.first >= _NO_DISCOUNT or self.noise > _STALE_NOISE or not self.ignore_next_values:
            return None
        if self.right_with_a_constant.residual < _STALE_SHAPE_RATIO * wrong:
            return None
        return Finding(
            STALE,
            f"moves that end a round are learned, but on the others the residual is {right:.3f} with its own next "
            f"values, and {wrong:.3f} without them",
        )

    def discount(self) -> Finding | None:
        learned, found = self.learned, self.any_discount_with_a_constant.first
        if (
            found < _NO_DISCOUNT
            or self.noise > _DISCOUNT_NOISE
            or abs(found - self.any_discount.first) > _AGREE_ON_DISCOUNT
        ):
            return None
        # A network blurs its values, which lowers the discount that fits them, and fast as the noise grows.
        noise = learned.noise(self.any_discount.residual, self.scale)
        doubt = max(20 * noise**2, noise, self.noise / 2, _SAME_DISCOUNT)
        lower, higher = sorted((found, self.any_discount.first))
        wrong = fit(self.bootstrap, self.weights, [learned.next_values])
        ratio = min(self.right.residual, self.without_next_values) / wrong.residual
        if ratio >= _BEYOND_BLUR:
            doubt /= 2
        if lower - doubt < learned.gamma < higher + doubt or ratio < _DISCOUNT_RATIO:
            return None
        return Finding(
            DISCOUNT,
            f"the residual is {self.right.residual:.3f} at gamma={learned.gamma:g}, and {wrong.residual:.3f} at the "
            f"discount that fits best, {wrong.first:.2f}",
        )

    def notes(self) -> list[str]:
        """Return remarks on what a correct learner seems to do that changes its values."""
        learned, notes = self.learned, about_the_scale(self.scale)
        if self._about_rewards:
            notes.append(self._about_rewards)
        greedy = root_mean_square(self.bootstrap - learned.gamma * learned.next_values, self.weights)
        if greedy >= _EXPLORES * self.right.residual:
            notes.append(
                "the values allow for the cost of exploring, as those of SARSA, Monte Carlo and n-step returns do: "
                "if this is one-step Q-learning, check its discount"
            )
        return notes
