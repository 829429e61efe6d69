"""A seat whose opponents are sampled. Its moves are chosen on one sample, and every policy is scored on another."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.compiled import Array
from ...core.intervals import margin_of
from .opponents import PRESENCE, STICKING
from .sampled_opponents import difference_of_decks, own_chances
from .seat import FactoredSeat, Seat
from .showdown import Showdown

_TO_CHOOSE, _TO_SCORE = range(2)
_MOST_BATCHES, _FEWEST_BATCHES, _NUMBERS_KEPT = 32, 6, 16_000_000
_SAMPLES_AT_ONCE = 25_000
_SAMPLES_TO_TRUST = 60
"""In a situation that a sample is expected to meet this often, it and the infinite deck count alike."""


@dataclass(frozen=True)
class Sampling:
    seed: int = 0
    to_score: int = 480_000
    """How many deals of the opponents' hands, shared among the seats."""
    to_choose: int = 60_000
    """For each seat. These have a seed of their own, so that the best response is one policy."""
    choosing_seed: int = 0

    def scaled(self, share: float) -> "Sampling":
        return Sampling(self.seed, int(share * self.to_score), int(share * self.to_choose), self.choosing_seed)


class SampledSeat(Seat):
    """`infinite` is the same seat against the same play on the infinite deck."""

    def __init__(self, showdown: Showdown, infinite: FactoredSeat, sampling: Sampling, samples: int) -> None:
        super().__init__(showdown, infinite.seat)
        self.infinite, self.sampling = infinite, sampling
        numbers = 2 * showdown.situations[self.seat][..., 0].size * len(self.turn.kind)
        self.batch_count = int(np.clip(_NUMBERS_KEPT // numbers, _FEWEST_BATCHES, _MOST_BATCHES))
        self.batch_size = max(samples // self.batch_count, 1)
        self.samples = self.batch_count * self.batch_size

    @property
    def _control(self) -> Array:
        return np.asarray(
            np.stack([self.infinite.sticking, self.infinite.presence])[..., self.turn.kind] * own_chances()
        )

    def _difference(self, samples: int, *seeds: int) -> Array:
        parts = -(-samples // _SAMPLES_AT_ONCE)
        seeds_of_parts = np.random.SeedSequence([*seeds, self.seat]).generate_state(parts, np.uint64)
        arguments = self.showdown, self.seat, self.infinite.twists, samples // parts
        return np.asarray(sum(difference_of_decks(*arguments, seed) for seed in seeds_of_parts) / parts)

    def expected_samples(self, samples: int) -> Array:
        """By upcard and history."""
        upcards_share = 1 / len(self.showdown.upcards) if self.seat == self.showdown.dealer else 1
        return np.asarray(samples * upcards_share * self.infinite.presence[..., 0])

    @cached_property
    def guide(self) -> Seat:
        """Where a situation is rare, a sample says little, and the infinite deck is the better guess."""
        expected = self.expected_samples(self.sampling.to_choose)[..., None]
        difference = self._difference(self.sampling.to_choose, _TO_CHOOSE, self.sampling.choosing_seed)
        sums = self._control + difference * expected / (expected + _SAMPLES_TO_TRUST)
        return Seat.of_sums(self.showdown, self.seat, np.maximum(sums, 0))

    @cached_property
    def best(self) -> Array:
        return self.guide.good

    @cached_property
    def _batches(self) -> Array:
        control = self._control
        batches = np.empty((self.batch_count, *control.shape), np.float32)
        for batch in range(self.batch_count):
            batches[batch] = control + self._difference(self.batch_size, _TO_SCORE, self.sampling.seed, batch)
        return batches

    def batches(self) -> Iterator[Seat]:
        return (Seat.of_sums(self.showdown, self.seat, sums.astype(float)) for sums in self._batches)

    @cached_property
    def sticking(self) -> Array:  # type: ignore[override]
        return np.asarray(self._batches[:, STICKING].mean(axis=0, dtype=float))

    @cached_property
    def presence(self) -> Array:  # type: ignore[override]
        return np.asarray(self._batches[:, PRESENCE].mean(axis=0, dtype=float))

    def values_by_batch(self, twist: Array) -> Array:
        stops = self.stops(self.turn.by_hand(twist)).ravel()
        sticking = self._batches[:, STICKING].reshape(self.batch_count, -1)
        return np.asarray(self.fixed + np.einsum("bh,h->b", sticking, stops))

    @cached_property
    def best_values_by_batch(self) -> Array:
        return self.values_by_batch(self.best)

    @cached_property
    def optimality_gap(self) -> float:
        """How much better than `best` the true best response may be.

        Play that is fitted to the scoring sample looks better there than the true best does, on average.
        """
        return max(self.value(self.good) - self.best_value, 0.0)

    def _margins(self, reach: Array, others_twist: Array, met: Array) -> Array:
        gains = (self.turn.by_kind(batch.weighted_gains(reach, others_twist))[met] for batch in self.batches())
        return margin_of(np.array(list(gains)))
