"""Predictive CFR+ (Farina, Kroer and Sandholm, 2021), for every seat of Twenty-One at once."""

from collections.abc import Sequence

import numpy as np

from ...core.compiled import Array
from .best_turn import FAINT, documented_twist
from .showdown import Factored


class _Player:
    """One seat's state in CFR+: its cumulative regrets, and its average policy, weighted by its own reach."""

    def __init__(self, showdown: Factored, seat: int) -> None:
        self.showdown, self.seat, self.turn = showdown, seat, showdown.turn
        self.twist = showdown.allowed(seat, np.zeros(showdown.situations[seat].shape) + documented_twist(self.turn))
        self.for_twisting, self.for_sticking, self.twisted, self.reached = np.zeros((4, *self.twist.shape))
        self.reach = showdown.reach(seat, self.twist)

    def update(self, sticking: Array, extra: Array | float, weight: float) -> Array:
        """Take one regret-matching step against the others' current play, and return the weight of each final hand.

        `extra` is added to the gain from twisting, and `weight` is this iteration's weight in the average policy.
        """
        turn = self.turn
        gains = turn.back_up(sticking, turn.by_hand(self.twist))[1]
        if gains.shape != self.twist.shape:  # several hands look alike: weigh them by how they come up
            within = self.reach[..., turn.deciding] + FAINT
            gains = turn.by_kind(within * gains) / turn.by_kind(within)
        gains += extra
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


class RegretMatching:
    """A run of predictive CFR+ (counterfactual regret minimisation), which updates the seats in turn."""

    def __init__(self, showdown: Factored) -> None:
        self.showdown, self.iterations = showdown, 0
        self.players = [_Player(showdown, seat) for seat in range(showdown.game.players)]
        stops = [showdown.stops(player.seat, player.twist) for player in self.players]
        self._summaries = [showdown.summary(seat, own, showdown.prizes) for seat, own in enumerate(stops)]

    def iterate(self, count: int, offsets: Sequence[Array] = ()) -> list[Array]:
        """Run `count` more iterations, and return each seat's average policy.

        `offsets` has, for each seat, an amount to add to the gain from twisting on each visit to an information set.
        """
        showdown = self.showdown
        for _ in range(count):
            self.iterations += 1
            for seat, player in enumerate(self.players):
                extra: Array | float = 0.0
                if offsets:
                    extra = offsets[seat] * showdown.opponent_reach(seat, [one.twist for one in self.players])[..., :1]
                sticking = showdown.sticking(seat, self._summaries, showdown.prizes)
                stops = player.update(sticking, extra, float(self.iterations) ** 3)
                self._summaries[seat] = showdown.summary(seat, stops, showdown.prizes)
        return [player.average() for player in self.players]
