"""A seat's best response to sampled opponents' hands. It is found on one sample, and evaluated on a fresh one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.compiled import Array
from ...core.intervals import margin_of
from .opponents import OPPONENT_REACH, STICKING
from .sampled_opponents import difference_of_decks, own_chances
from .seat import FactoredSeat, Seat
from .showdown import Showdown

_TO_CHOOSE, _TO_SCORE = range(2)
_MOST_BATCHES, _FEWEST_BATCHES, _NUMBERS_KEPT = 32, 6, 16_000_000
_SAMPLES_AT_ONCE = 25_000
_SAMPLES_TO_TRUST = 60
"""How far a sampled estimate is shrunk towards the infinite deck's exact value.

A situation that is expected to have this many samples gives equal weight to both.
"""


@dataclass(frozen=True)
class Sampling:
    """The sizes and seeds of the two samples of opponents' hands: one to score policies, and one to choose moves."""

    seed: int = 0
    to_score: int = 480_000
    """The number of deals on which policies are scored, shared among the seats."""
    to_choose: int = 60_000
    """The number of deals on which each seat's best response is chosen."""
    choosing_seed: int = 0
    """The seed of the sample that the best response is fitted to.

    It is separate from `seed`, so that scoring with another seed still uses the same best response.
    """

    def scaled(self, share: float) -> "Sampling":
        return Sampling(self.seed, int(share * self.to_score), int(share * self.to_choose), self.choosing_seed)


class SampledSeat(Seat):
    """A `Seat` estimated by sampling, with the same seat on the infinite deck (`infinite`) as a control variate."""

    def __init__(self, showdown: Showdown, infinite: FactoredSeat, sampling: Sampling, samples: int) -> None:
        super().__init__(showdown, infinite.seat)
        self.infinite, self.sampling = infinite, sampling
        numbers = 2 * showdown.situations[self.seat][..., 0].size * len(self.turn.kind)
        self.batch_count = int(np.clip(_NUMBERS_KEPT // numbers, _FEWEST_BATCHES, _MOST_BATCHES))
        self.batch_size = max(samples // self.batch_count, 1)
        self.samples = self.batch_count * self.batch_size

    @property
    def _control(self) -> Array:
        """The control variate: exact counterfactual values and reach probabilities, with infinite-deck opponents."""
        by_kind = np.stack([self.infinite.sticking, self.infinite.opponent_reach])
        return np.asarray(by_kind[..., self.turn.kind] * own_chances())

    def _difference(self, samples: int, *seeds: int) -> Array:
        """Estimate from `samples` deals how dealing the opponents from a pack changes the counterfactual values."""
        parts = -(-samples // _SAMPLES_AT_ONCE)
        seeds_of_parts = np.random.SeedSequence([*seeds, self.seat]).generate_state(parts, np.uint64)
        arguments = self.showdown, self.seat, self.infinite.twists, samples // parts
        return np.asarray(sum(difference_of_decks(*arguments, seed) for seed in seeds_of_parts) / parts)

    def expected_samples(self, samples: int) -> Array:
        """Return how many of `samples` deals are expected to meet each upcard and history of earlier seats' results."""
        upcards_share = 1 / len(self.showdown.upcards) if self.seat == self.showdown.dealer else 1
        return np.asarray(samples * upcards_share * self.infinite.opponent_reach[..., 0])

    @cached_property
    def for_fitting(self) -> Seat:
        """The estimate of the seat's values to which the best response is fitted, from a sample of its own.

        Where the sample seldom has an upcard and earlier results, the estimate leans on the infinite deck's exact
        values.
        """
        expected = self.expected_samples(self.sampling.to_choose)[..., None]
        difference = self._difference(self.sampling.to_choose, _TO_CHOOSE, self.sampling.choosing_seed)
        sums = self._control + difference * expected / (expected + _SAMPLES_TO_TRUST)
        return Seat.of_sums(self.showdown, self.seat, np.maximum(sums, 0))

    @cached_property
    def best(self) -> Array:
        return self.for_fitting.quick_best

    @cached_property
    def _batches(self) -> Array:
        control = self._control
        batches = np.empty((self.batch_count, *control.shape), np.float32)
        for batch in range(self.batch_count):
            batches[batch] = control + self._difference(self.batch_size, _TO_SCORE, self.sampling.seed, batch)
        return batches

    def batches(self) -> Iterator[Seat]:
        """Yield the seat as estimated from each independent batch of the scoring sample."""
        return (Seat.of_sums(self.showdown, self.seat, sums.astype(float)) for sums in self._batches)

    @cached_property
    def sticking(self) -> Array:  # type: ignore[override]
        return np.asarray(self._batches[:, STICKING].mean(axis=0, dtype=float))

    @cached_property
    def opponent_reach(self) -> Array:  # type: ignore[override]
        return np.asarray(self._batches[:, OPPONENT_REACH].mean(axis=0, dtype=float))

    def values_by_batch(self, twist: Array) -> Array:
        """Return the value of the seat's policy `twist` in each batch of the scoring sample."""
        stops = self.showdown.stops(self.seat, twist).ravel()
        sticking = self._batches[:, STICKING].reshape(self.batch_count, -1)
        return np.asarray(self.fixed + np.einsum("bh,h->b", sticking, stops))

    @cached_property
    def optimality_gap(self) -> float:
        """An estimate of how much better the true best response may be than the one that was found, `best`.

        The estimate errs high on average: it uses play fitted to the scoring sample, which looks better there than the
        true best response does.
        """
        return max(self.value(self.quick_best) - self.best_value, 0.0)

    def _margins(self, reach: Array, others_twist: Array, met: Array) -> Array:
        gains = (self.turn.by_kind(batch.weighted_gains(reach, others_twist))[met] for batch in self.batches())
        return margin_of(np.array(list(gains)))
