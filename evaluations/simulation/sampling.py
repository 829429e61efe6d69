"""Simulating policies on the same episodes in constant memory, and estimating means with confidence intervals."""

import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError, as_count, check_number, check_whole
from ...core.intervals import margin_with_rare_case, student_t
from ...core.progress import Progress
from ...core.streams import MAX_SEED
from ..text_table import around
from .episodes import Sampler

MAX_ROUNDS = 10**12
FEWEST_EPISODES = 10
"""The fewest episodes ever played. With fewer, returns are too far from normal for even a Student's t interval."""
_ROUNDS_A_BLOCK = 1 << 15
_BLOCKS_A_WAVE = 64


@dataclass(frozen=True)
class SimulationBudget:
    """How much to simulate: `rounds`, or until the 95% interval is no wider than `precision`."""

    rounds: int | None = None
    precision: float | None = None
    seed: int = 0
    threads: int | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.rounds is not None:
            object.__setattr__(self, "rounds", as_count("the number of rounds to simulate", self.rounds, 2, MAX_ROUNDS))
        if self.precision is not None:
            check_number("precision", self.precision, 1e-6)
        check_whole("seed", self.seed, 0, MAX_SEED)
        if self.threads is not None:
            check_whole("threads", self.threads, 1, 1024)


class Moments:
    """Running first and second moments of several samplers' episodes, for means and their standard errors.

    `sums[sampler, row]` is summed over episodes. `products` has the summed products of the first `paired` rows of all
    the samplers, so only those rows have standard errors. Where most episodes come out alike, `rare` is how far from
    them a rare one may be, which the intervals then allow for.
    """

    def __init__(self, paired: int, rare: float = 0.0) -> None:
        self.paired, self.rare, self.episodes = paired, rare, 0
        self.sums: Array = np.zeros(())
        self.products: Array = np.zeros(())

    def reduce(self, blocks: Sequence[Array]) -> tuple[int, Array, Array]:
        """Reduce each sampler's (statistics, episodes) array to an episode count, sums and products. Thread-safe."""
        rows = np.concatenate([block[: self.paired] for block in blocks])
        return rows.shape[1], np.array([block.sum(axis=1) for block in blocks]), self._products(rows)

    def _products(self, rows: Array) -> Array:
        """Return `rows @ rows.T`. BLAS is much quicker for many rows, and starts no threads if given small pieces."""
        if self.paired == 1:
            return np.asarray(np.einsum("ik,jk->ij", rows, rows))
        pieces = np.array_split(rows, rows.shape[1] // 64 + 1, axis=1)
        return np.asarray(sum(piece @ piece.T.copy() for piece in pieces))

    def add(self, episodes: int, sums: Array, products: Array) -> None:
        self.episodes += episodes
        self.sums, self.products = self.sums + sums, self.products + products

    def mean(self, sampler: int, row: int = 0) -> float:
        return float(self.sums[sampler, row] / self.episodes)

    def estimate(self, sampler: int, row: int = 0, per: int | None = None) -> tuple[float, Array]:
        """Return the mean of a sampler's statistic `row`, or its ratio to that of `per`, and a gradient for `error`.

        The gradient is with respect to the means of all the paired rows (the delta method).
        """
        gradient = np.zeros((len(self.sums), self.paired))
        scale = 1.0 if per is None else self.mean(sampler, per)
        value = self.mean(sampler, row) / scale
        gradient[sampler, row] = 1 / scale
        if per is not None:
            gradient[sampler, per] = -value / scale
        return value, gradient.ravel()

    def error(self, gradient: Array) -> float:
        """Return an estimate's standard error by the delta method, from the `gradient` that `estimate` gave with it.

        For the paired difference of two estimates, pass the difference of their gradients.
        """
        means = self.sums[:, : self.paired].ravel() / self.episodes
        covariance = self.products / self.episodes - np.outer(means, means)
        return math.sqrt(max(float(gradient @ covariance @ gradient), 0.0) / max(self.episodes - 1, 1))

    def margin(self, gradient: Array, level: float = 0.95) -> float:
        """Return half the width of an estimate's Student's t confidence interval."""
        if self.rare and gradient.any():
            return margin_with_rare_case(self.episodes, (self.episodes * self.error(gradient)) ** 2, self.rare, level)
        return student_t(self.episodes, level) * self.error(gradient)

    def interval(self, value: float, gradient: Array, level: float = 0.95) -> tuple[float, float]:
        """Return an estimate's confidence interval.

        If all n episodes came out alike, the margin is 3 / n, since another outcome may be that likely (rule of three).
        """
        is_constant = not self.rare and self.error(gradient) < 1e-7 / self.episodes**0.5
        return around(value, 3 / self.episodes if is_constant else self.margin(gradient, level))


def run(
    samplers: Sequence[Sampler],
    budget: SimulationBudget,
    default_rounds: int,
    rounds_each: float = 1,
    rounds_row: int | None = None,
    in_python: bool = False,
    rare: float = 0.0,
) -> Moments:
    """Sample the same episodes from each sampler until `budget` is met.

    An episode has about `rounds_each` rounds. If that varies, `rounds_row` is the row that counts them, and values are
    per round. Samplers that call back into Python get one thread, and small blocks. `rare` is as for `Moments`.
    """
    moments = Moments(paired=1 if rounds_row is None else len(samplers[0].sample(0, 0, 0)), rare=rare)
    usual = min(default_rounds, 100_000) if budget.precision else default_rounds
    rounds = budget.rounds or usual
    wanted = max(math.ceil(rounds / rounds_each), FEWEST_EPISODES)
    block = max(min(int(_ROUNDS_A_BLOCK / rounds_each), wanted // 20 if in_python else wanted), 1)
    threads = 1 if in_python else budget.threads or os.cpu_count() or 1

    def sample_block(first: int) -> tuple[int, Array, Array]:
        return moments.reduce([sampler.sample(budget.seed, first, min(block, wanted - first)) for sampler in samplers])

    with ThreadPoolExecutor(threads) as pool:
        while moments.episodes < wanted:
            firsts = range(moments.episodes, wanted, block)[:_BLOCKS_A_WAVE]
            for part in (map if threads == 1 else pool.map)(sample_block, firsts):
                moments.add(*part)
                if budget.progress:
                    budget.progress(moments.episodes, wanted)
            if moments.episodes == wanted:
                growth = _growth_needed(moments, budget.precision, rounds, rounds_row)
                wanted = math.ceil(wanted * growth * 1.01) if growth > 1 else wanted
                if wanted * rounds_each > 2 * MAX_ROUNDS:
                    raise InputError(f"that precision needs more than the limit of {MAX_ROUNDS:,} rounds")
    return moments


def _growth_needed(moments: Moments, precision: float | None, rounds: int, rounds_row: int | None) -> float:
    """Return the factor by which the number of episodes must grow to reach both `rounds` and `precision`."""
    played = 1.0 if rounds_row is None else rounds / moments.sums[:, rounds_row].min()
    if precision is None:
        return played
    gradients = [moments.estimate(index, per=rounds_row)[1] for index in range(len(moments.sums))]
    margins = [moments.margin(one - other) for one in gradients for other in (*gradients, 0)]
    return max(played, (2 * max(margins) / precision) ** 2)
