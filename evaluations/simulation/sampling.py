"""Running samplers side by side in constant memory, and the intervals that follow."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError, as_count, check_number, check_whole
from ...core.intervals import student_t
from ...core.streams import MAX_SEED
from ..text_table import around
from .episodes import Sampler

MAX_ROUNDS = 10**12
FEWEST_EPISODES = 10
"""However few rounds are asked for. Below this not even Student's t gives an honest interval for such lumpy returns."""
_ROUNDS_A_BLOCK = 1 << 15
_BLOCKS_A_WAVE = 64
Progress = Callable[[float, float], None]
"""Called with how much is done, and how much there is to do."""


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
    """Running sums of each sampler's rows, and of the products of the first `paired` rows of them all."""

    def __init__(self, paired: int) -> None:
        self.paired, self.episodes = paired, 0
        self.sums: Array = np.zeros(())
        self.products: Array = np.zeros(())

    def reduce(self, blocks: Sequence[Array]) -> tuple[int, Array, Array]:
        rows = np.concatenate([block[: self.paired] for block in blocks])
        return rows.shape[1], np.array([block.sum(axis=1) for block in blocks]), self._products(rows)

    def _products(self, rows: Array) -> Array:
        """BLAS is much quicker on the shoe's many rows. It gets small pieces, for which it starts no threads."""
        if self.paired == 1:
            return np.asarray(np.einsum("ik,jk->ij", rows, rows))
        pieces = np.array_split(rows, rows.shape[1] // 64 + 1, axis=1)
        return np.asarray(sum(piece @ piece.T.copy() for piece in pieces))

    def add(self, episodes: int, sums: Array, products: Array) -> None:
        self.episodes, self.sums, self.products = (
            self.episodes + episodes,
            self.sums + sums,
            self.products + products,
        )

    def mean(self, sampler: int, row: int = 0) -> float:
        return float(self.sums[sampler, row] / self.episodes)

    def estimate(self, sampler: int, row: int = 0, per: int | None = None) -> tuple[float, Array]:
        """A row's mean, or its ratio to the row `per`, with its gradient (the delta method)."""
        gradient = np.zeros((len(self.sums), self.paired))
        scale = 1.0 if per is None else self.mean(sampler, per)
        value = self.mean(sampler, row) / scale
        gradient[sampler, row] = 1 / scale
        if per is not None:
            gradient[sampler, per] = -value / scale
        return value, gradient.ravel()

    def error(self, gradient: Array) -> float:
        """The standard error of an estimate. Subtract two gradients for that of a paired difference."""
        means = self.sums[:, : self.paired].ravel() / self.episodes
        covariance = self.products / self.episodes - np.outer(means, means)
        return math.sqrt(max(float(gradient @ covariance @ gradient), 0.0) / max(self.episodes - 1, 1))

    def margin(self, gradient: Array, level: float = 0.95) -> float:
        """Half the width of an estimate's interval."""
        return student_t(self.episodes, level) * self.error(gradient)

    def interval(self, value: float, gradient: Array, level: float = 0.95) -> tuple[float, float]:
        """If every episode came out alike, another outcome may still have a chance of 3 in their number."""
        is_constant = self.error(gradient) < 1e-7 / self.episodes**0.5
        return around(value, 3 / self.episodes if is_constant else self.margin(gradient, level))


def run(
    samplers: Sequence[Sampler],
    budget: SimulationBudget,
    default_rounds: int,
    rounds_each: float = 1,
    rounds_row: int | None = None,
    in_python: bool = False,
) -> Moments:
    """Sample the same episodes from each sampler until `budget` is met.

    An episode has about `rounds_each` rounds. If that varies, `rounds_row` counts them, and values are
    per round. Samplers that call back into Python get one thread, and small blocks.
    """
    moments = Moments(paired=1 if rounds_row is None else len(samplers[0].sample(0, 0, 0)))
    usual = min(default_rounds, 100_000) if budget.precision else default_rounds
    rounds = budget.rounds or usual
    wanted = max(math.ceil(rounds / rounds_each), FEWEST_EPISODES)
    block = max(min(int(_ROUNDS_A_BLOCK / rounds_each), wanted // 20 if in_python else wanted), 1)
    threads = 1 if in_python else budget.threads or os.cpu_count() or 1

    def work(first: int) -> tuple[int, Array, Array]:
        return moments.reduce([sampler.sample(budget.seed, first, min(block, wanted - first)) for sampler in samplers])

    with ThreadPoolExecutor(threads) as pool:
        while moments.episodes < wanted:
            firsts = range(moments.episodes, wanted, block)[:_BLOCKS_A_WAVE]
            for part in (map if threads == 1 else pool.map)(work, firsts):
                moments.add(*part)
                if budget.progress:
                    budget.progress(moments.episodes, wanted)
            if moments.episodes == wanted:
                shortfall = _shortfall(moments, budget.precision, rounds, rounds_row)
                wanted = math.ceil(wanted * shortfall * 1.01) if shortfall > 1 else wanted
                if wanted * rounds_each > 2 * MAX_ROUNDS:
                    raise InputError(f"that precision needs more than the limit of {MAX_ROUNDS:,} rounds")
    return moments


def _shortfall(moments: Moments, precision: float | None, rounds: int, rounds_row: int | None) -> float:
    """How many times the episodes so far are needed."""
    played = 1.0 if rounds_row is None else rounds / moments.sums[:, rounds_row].min()
    if precision is None:
        return played
    gradients = [moments.estimate(index, per=rounds_row)[1] for index in range(len(moments.sums))]
    margins = [moments.margin(one - other) for one in gradients for other in (*gradients, 0)]
    return max(played, (2 * max(margins) / precision) ** 2)
