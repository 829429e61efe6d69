"""A Nash equilibrium of Twenty-One, by predictive CFR+ (Farina, Kroer and Sandholm, 2021).

Regret minimisation is sure to converge only in two-player games of constant sum, so the result comes
with its exact NashConv.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.archives import cached_array
from ...core.compiled import Array
from ...games.twenty_one.game import TwentyOne
from ..analysis import Exploitability
from .response import as_table, documented_twist, exploitability
from .showdown import Showdown, showdown_of

TOLERANCE = 1e-6
MOST_ITERATIONS = 5000
_FAINT = 1e-9
"""The weight of a hand that a seat's own play never reaches, within its kind."""


@dataclass(frozen=True)
class Equilibrium:
    table: Array
    """The chance of twisting in each situation of every seat."""
    exploitability: Exploitability
    iterations: int


class _Player:
    """One seat's regrets, and the average of its play weighted by its own reach."""

    def __init__(self, showdown: Showdown, seat: int) -> None:
        self.showdown, self.seat, self.turn = showdown, seat, showdown.turn
        self.twist = showdown.allowed(seat, np.zeros(showdown.situations[seat].shape) + documented_twist(self.turn))
        self.for_twisting, self.for_sticking, self.twisted, self.reached = np.zeros((4, *self.twist.shape))
        self.reach = showdown.reach(seat, self.twist)

    def update(self, sticking: Array, weight: float) -> Array:
        """Take one step against the others' present play, and return the weight of each final hand."""
        turn = self.turn
        gains = turn.back_up(sticking, turn.by_hand(self.twist))[1]
        if gains.shape != self.twist.shape:  # several hands look alike: weigh them by how they come up
            within = self.reach[..., turn.deciding] + _FAINT
            gains = turn.by_kind(within * gains) / turn.by_kind(within)
        sticking_gain = -self.twist * gains
        gains += sticking_gain
        self.for_twisting = np.maximum(self.for_twisting + gains, 0)
        self.for_sticking = np.maximum(self.for_sticking + sticking_gain, 0)
        # The prediction: the next regrets will be like the last.
        twisting = np.maximum(self.for_twisting + gains, 0)
        either = twisting + np.maximum(self.for_sticking + sticking_gain, 0)
        self.showdown.allowed(self.seat, np.divide(twisting, either, out=self.twist, where=either > 0))
        self.reach = self.showdown.reach(self.seat, self.twist)
        reached = weight * turn.by_kind(self.reach)
        self.reached += reached
        self.twisted += reached * self.twist
        return turn.stops(self.reach, turn.by_hand(self.twist))

    def average(self) -> Array:
        return np.asarray(np.divide(self.twisted, self.reached, out=self.twist.copy(), where=self.reached > 0))


def find_equilibrium(
    game: TwentyOne,
    tolerance: float = TOLERANCE,
    iterations: int = MOST_ITERATIONS,
    progress: Callable[[int, float], None] | None = None,
) -> Equilibrium:
    """The least exploitable average policy found, stopping once NashConv is within `tolerance`."""
    showdown = showdown_of(game.any_seat)
    players = [_Player(showdown, seat) for seat in range(game.players)]
    effects = [showdown.effect(p.seat, showdown.stops(p.seat, p.twist), showdown.prizes) for p in players]
    best, next_check = None, 25
    for iteration in range(1, iterations + 1):
        for seat, player in enumerate(players):
            stops = player.update(showdown.sticking(seat, effects, showdown.prizes), float(iteration) ** 3)
            effects[seat] = showdown.effect(seat, stops, showdown.prizes)
        if iteration in (next_check, iterations):
            next_check += max(25, iteration // 6)
            table = as_table(showdown, [player.average() for player in players])
            found = Equilibrium(table, exploitability(game, table), iteration)
            if best is None or found.exploitability.nash_conv < best.exploitability.nash_conv:
                best = found
            if progress:
                progress(iteration, best.exploitability.nash_conv)
            if best.exploitability.nash_conv <= tolerance:
                break
    assert best is not None
    return best


def equilibrium_table(game: TwentyOne) -> Array:
    """The table of `find_equilibrium`. It can take many seconds, so it is kept for as long as the solvers' source."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return cached_array("solvers", sources + repr(game).encode(), lambda: find_equilibrium(game).table)
