"""Two bugs at the end of a round, which Q-values and critics share: bootstrapping past it, and storing the reset."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.compiled import Array
from .causes import AUTORESET, PAST_THE_END, Finding
from .entries import Entries
from .fitting import Fit, fit, root_mean_square, spread

# A bug is named if its equation's residual is so many times smaller than the right one's.
_PAST_THE_END_RATIO, _FINAL_RATIO, _AUTORESET_RATIO = 3.0, 1.8, 1.3
DIVERGED_RATIO = 4.5
"""The same for wild values. It is larger, because a network that is given the wrong input has wild values too."""
_MOST_NOISE = 0.3
"""The largest `Learned.noise` with which an equation counts as learned."""
_TOO_LARGE, _SHARE_TOO_LARGE = 1.2, 0.3
"""Values have left the possible range if this share of them is so many times the size of the rewards."""
_NEXT_ROUND = "the next round's first state"
_INITIAL_SHARE = 0.05
"""A number that this share of a table's entries have exactly is taken for its initial value."""


@dataclass(frozen=True)
class Learned:
    """A learner's values, and the terms of the Bellman equation that they should satisfy."""

    entries: Entries
    values: Array
    """By entry."""
    gamma: float
    state_values: Array
    """By state, the value from which a target bootstraps, with NaN where the learner has none."""
    final_values: Sequence[Array]
    """By final observation, each value that a target might wrongly take from there."""
    legitimate: Sequence[Array] = ()
    """Terms of which a correct learner's targets may have any share, as SARSA's have of the cost of exploring."""

    @cached_property
    def next_values(self) -> Array:
        """By entry, the expected value of the next state, before the discount."""
        return self.entries.after(np.nan_to_num(self.state_values))

    @cached_property
    def start_value(self) -> float:
        known = np.isfinite(self.state_values) * self.entries.dynamics.start
        return float(np.average(np.nan_to_num(self.state_values), weights=known)) if known.any() else 0.0

    @cached_property
    def reward_terms(self) -> dict[str, Array]:
        """The rewards as correct learners may see them, each by a note for the user, or "" for the plain ones."""
        entries, bootstrap = self.entries, self.gamma * self.next_values
        huber = entries.huber_targets(self.gamma * np.nan_to_num(self.state_values)) - bootstrap
        return {
            "": entries.rewards,
            "the values are those of a Huber loss, which leans to the median and so is biased": huber,
            "the values are those of rewards that are clipped to 1 either way": entries.clipped_rewards,
        }

    def fit(self, more: Array | float = 0.0) -> Fit:
        """Fit the Bellman equation with `more` added to each target. The first coefficient is the rewards' scale."""
        unexplained = self.values - self.gamma * self.next_values - more
        fits = [fit(unexplained, self.entries.weights, [one], self.legitimate) for one in self.reward_terms.values()]
        return min(fits, key=lambda one: one.residual)

    def noise(self, residual: float, scale: float) -> float:
        """Return a residual relative to the spread of the rewards of last moves, if those are multiplied by `scale`."""
        entries = self.entries
        if_it_ends = entries.rewards / np.maximum(entries.ends, 1e-9)
        return residual / (scale * spread(if_it_ends, entries.weights * entries.ends**8)) if scale > 0 else np.inf


def have_left_the_range(learned: Learned, initial: float = 0.0) -> bool:
    """Return whether the values are beyond what rounds pay, and beyond an optimistic `initial` value."""
    entries = learned.entries
    limit = _TOO_LARGE * np.maximum(entries.size_of_rewards, max(initial, 1))
    return bool(np.average(np.abs(learned.values) > limit, weights=entries.weights * entries.ends) >= _SHARE_TOO_LARGE)


def initial_value(learned: Learned) -> float:
    """Return the size of the number at which a table seems to have begun, or 0."""
    numbers = np.concatenate([learned.state_values[:-1], learned.final_values[0]])
    distinct, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    return float(np.abs(distinct[counts > max(_INITIAL_SHARE * counts.sum(), 1)]).max(initial=0))


def at_a_rounds_end(learned: Learned, autoreset_shares: Sequence[Array], diverged_ratio: float) -> Finding | None:
    """Return whichever of the two bugs is shown and fits better, or None.

    Each of `autoreset_shares` is one guess at the share of each entry's targets that autoreset steps would make.
    Values that have left the range of the rewards bootstrap past the end if that fits `diverged_ratio` times better.
    """
    right = learned.fit().residual
    source, past = _fit_past_the_end(learned)
    autoreset = _fit_autoreset(learned, autoreset_shares)

    def is_shown(wrong: Fit, ratio: float) -> bool:
        return right >= ratio * wrong.residual and learned.noise(wrong.residual, wrong.first) <= _MOST_NOISE

    is_wild = have_left_the_range(learned, initial_value(learned))
    has_diverged = is_wild and right >= diverged_ratio * past.residual
    # To bootstrap from the next round only adds a constant, which a few noisy updates can do too.
    goes_past = has_diverged or is_shown(past, _PAST_THE_END_RATIO if source == _NEXT_ROUND else _FINAL_RATIO)
    if is_shown(autoreset, _AUTORESET_RATIO) and not (goes_past and past.residual < autoreset.residual):
        return Finding(
            AUTORESET,
            f"the residual is {right:.3f}, and {autoreset.residual:.3f} if each final observation is also trained "
            "towards the value of a new deal, which spoils the states that look the same",
        )
    if goes_past:
        return Finding(
            PAST_THE_END,
            f"the residual is {right:.3f} if nothing follows the end of a round, and {past.residual:.3f} if the value "
            f"of {source} does",
        )
    return None


def _fit_past_the_end(learned: Learned) -> tuple[str, Fit]:
    """Return what the targets would best be said to bootstrap from after a round's end, and that equation's fit."""
    entries = learned.entries
    fits = [(_NEXT_ROUND, learned.fit(learned.gamma * entries.ends * learned.start_value))]
    for values in learned.final_values:
        fits.append(("the final observation", learned.fit(learned.gamma * entries.at_the_end(np.nan_to_num(values)))))
    return min(fits, key=lambda one: one[1].residual)


def _fit_autoreset(learned: Learned, shares: Sequence[Array]) -> Fit:
    """Return the best fit in which a share of each entry's targets is an autoreset step's, which pays 0 and deals."""
    entries, after_a_reset = learned.entries, learned.gamma * learned.start_value
    discounted, fits = learned.gamma * np.nan_to_num(learned.state_values), []
    for share in shares:
        unexplained = learned.values - share * after_a_reset - (1 - share) * learned.gamma * learned.next_values
        fits.append(fit(unexplained, entries.weights, [(1 - share) * entries.rewards]))
        by_huber = entries.huber_targets(discounted, share, after_a_reset)
        fits.append(Fit(np.ones(1), root_mean_square(learned.values - by_huber, entries.weights)))
    return min(fits, key=lambda one: one.residual)
