"""A Nash equilibrium of Twenty-One.

Regret minimisation is sure to converge only in two-player games of constant sum, so the result comes
with its NashConv.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...core.archives import cached_array
from ...core.compiled import Array
from ...games.twenty_one.game import TwentyOne
from ..analysis import Exploitability
from .best_response import as_table, exploitability, factored_seat, is_exact, seat_against, showdown_of
from .regret_matching import RegretMatching
from .sampled_seat import Sampling
from .showdown import Factored

TOLERANCE = 1e-6
MOST_ITERATIONS = 5000
_CORRECTIONS, _ITERATIONS_A_CORRECTION = 4, 150
_LARGEST_OFFSET = 0.1
EquilibriumProgress = Callable[[int, int, float | None], None]
"""A callback that takes the iterations done, the most that there will be, and the latest NashConv or None."""


@dataclass(frozen=True)
class Equilibrium:
    """An approximate Nash equilibrium, with its exploitability and the number of iterations that found it."""

    table: Array
    """The policy: the probability of twisting (taking a card) in each information set of every seat."""
    exploitability: Exploitability
    iterations: int


def _by_regret_matching(showdown: Factored, iterations: int, progress: EquilibriumProgress) -> Iterator[Equilibrium]:
    """Run CFR+, and every so often yield the average policy with its exploitability."""
    search = RegretMatching(showdown)
    while search.iterations < iterations:
        count = min(max(25, search.iterations // 6), iterations - search.iterations)
        table = as_table(showdown, search.iterate(count))
        found = Equilibrium(table, exploitability(showdown.game, table), search.iterations)
        progress(found.iterations, iterations, found.exploitability.nash_conv)
        yield found


def _offsets(game: TwentyOne, table: Array, seed: int) -> list[Array]:
    """Return the corrections that make the infinite deck's game resemble a finite pack's, when all play `table`.

    For each seat and information set, that is Q(twist) - Q(stick) from a pack, minus the same on the infinite deck.
    """
    sampling, offsets = None if is_exact(game) else Sampling(choosing_seed=seed), []
    for seat in range(game.players):
        from_pack = seat_against(game, seat, table[None], sampling).for_fitting
        infinite = factored_seat(replace(game, decks=None), seat, table[None])
        twist = infinite.twists[seat]
        offset = np.nan_to_num(from_pack.gains_each_time(twist) - infinite.gains_each_time(twist))
        offsets.append(np.clip(offset, -_LARGEST_OFFSET, _LARGEST_OFFSET))
    return offsets


def _by_correcting_the_infinite_deck(
    game: TwentyOne, iterations: int, progress: EquilibriumProgress
) -> Iterator[Equilibrium]:
    """Yield approximate equilibria for three or more players sharing a pack, by CFR+ on the infinite deck.

    One evaluation of the true game takes seconds, and CFR+ needs hundreds. So each gain on the infinite deck is offset
    by what a pack changes. The offsets depend a little on the play, so they are measured again after each run, and
    averaged if they are sampled.
    """
    showdown = showdown_of(replace(game, decks=None))
    assert isinstance(showdown, Factored)
    each = max(min(_ITERATIONS_A_CORRECTION, iterations // (1 + _CORRECTIONS)), 1)
    table = as_table(showdown, RegretMatching(showdown).iterate(each))
    offsets: list[Array] = []
    for done in range(1, _CORRECTIONS + 1):
        progress(each * done, each * (1 + _CORRECTIONS), None)
        latest = _offsets(game, table, seed=done)
        if offsets and not is_exact(game):
            latest = [old + (new - old) / done for old, new in zip(offsets, latest, strict=True)]
        offsets = latest
        table = as_table(showdown, RegretMatching(showdown).iterate(each, offsets))
        if is_exact(game) or done == _CORRECTIONS:  # the least of several noisy figures would flatter
            yield Equilibrium(table, exploitability(game, table), each * (1 + done))


def find_equilibrium(
    game: TwentyOne,
    tolerance: float = TOLERANCE,
    iterations: int = MOST_ITERATIONS,
    progress: EquilibriumProgress | None = None,
) -> Equilibrium:
    """Return the least exploitable average policy that CFR+ finds, stopping once NashConv is within `tolerance`."""
    showdown, progress = showdown_of(game.any_seat), progress or (lambda *_: None)
    if isinstance(showdown, Factored):
        candidates = _by_regret_matching(showdown, iterations, progress)
    else:
        candidates = _by_correcting_the_infinite_deck(game.any_seat, iterations, progress)
    best = next(candidates)
    while best.exploitability.nash_conv > tolerance and (found := next(candidates, None)):
        best = min(best, found, key=lambda one: one.exploitability.nash_conv)
    return best


def equilibrium_table(game: TwentyOne) -> Array:
    """Return the tabular policy of `find_equilibrium`, which is cached on disk until the solvers' code changes."""
    return cached_array("solvers", repr(game).encode(), lambda: find_equilibrium(game).table)
