"""Twenty-One from one seat against fixed opponents: any policy's value, and the best response."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...core.compiled import Array
from ...games.twenty_one.rules import TRICK
from ..analysis import Decisions
from .best_turn import FAINT, best_by_kind, quick_best_twist
from .showdown import Factored, Showdown

_NEVER = 1e-13
"""A probability below this fraction of the largest one is taken for rounding error, and counts as 0."""


class Seat:
    """One seat's decision problem against fixed opponents, which evaluates policies and finds the best response.

    The opponents are summed up in two counterfactual arrays, by upcard, history (earlier seats' results) and hand. A
    `twist` is the seat's policy: its probability of taking a card, by upcard, history and hand as it is observed.
    """

    sticking: Array
    """The counterfactual value of sticking on each hand, as in CFR, with rewards shifted so that a loss is 0."""
    opponent_reach: Array
    """The counterfactual reach probability: that of reaching the hand, leaving out the seat's own factor in it."""

    def __init__(self, showdown: Showdown, seat: int) -> None:
        self.showdown, self.seat, self.turn = showdown, seat, showdown.turn
        self.fixed = showdown.losing + float((showdown.naturals(seat) @ showdown.prizes).sum())
        """The part of the value that no decision affects."""

    @staticmethod
    def of_sums(showdown: Showdown, seat: int, sums: Array) -> "Seat":
        """Return a seat from `sums`: its counterfactual values of sticking, and counterfactual reach probabilities."""
        made = Seat(showdown, seat)
        made.sticking, made.opponent_reach = sums
        return made

    @property
    def for_fitting(self) -> "Seat":
        """The estimate of the seat's values on which moves are chosen: `self`, unless the values are sampled."""
        return self

    def twist_of(self, table: Array | None) -> Array:
        """Return the seat's probabilities of twisting under `table`, a policy for all seats, or for None the best."""
        return self.best if table is None else self.showdown.twist(self.seat, table)

    def _value_by_hand(self, by_hand: Array) -> float:
        return self.fixed + float((self.showdown.dealt(self.seat) * self.turn.back_up(self.sticking, by_hand)[0]).sum())

    def value(self, twist: Array) -> float:
        """Return the seat's expected reward when it twists with the probabilities `twist`."""
        return self._value_by_hand(self.turn.by_hand(twist))

    @property
    def _free(self) -> Array:
        """A policy that is NaN wherever the seat has a choice, which `Turn.back_up` takes to mean the better move."""
        return self.showdown.allowed(self.seat, np.full(self.showdown.situations[self.seat].shape, np.nan))

    def value_knowing_cards(self) -> float:
        """Return the value of a best response that sees the seat's exact cards, and not just its observation."""
        gains = self.turn.back_up(self.for_fitting.sticking, self.turn.by_hand(self._free))[1]
        return self._value_by_hand(self.showdown.allowed(self.seat, 1.0 * (gains > 0)))

    @property
    def quick_best(self) -> Array:
        """A quick best response by policy iteration, exact on the infinite deck and approximate from a pack."""
        return self.showdown.allowed(
            self.seat, quick_best_twist(self.turn, self.showdown.dealt(self.seat), self.sticking)
        )

    @cached_property
    def best(self) -> Array:
        """The best response that sees only the observation, as the seat's probabilities of twisting."""
        if self.showdown.game.decks is None:
            return self.quick_best
        twist, dealt = self._free, self.showdown.dealt(self.seat)
        for upcard, history in np.argwhere(np.isnan(twist[..., 0])):
            twist[upcard, history] = best_by_kind(self.turn, dealt[upcard, 0], self.sticking[upcard, history])
        return twist

    @cached_property
    def best_value(self) -> float:
        return self.value(self.best)

    def gains_each_time(self, twist: Array) -> Array:
        """Return Q(twist) - Q(stick) for each observable hand under the policy `twist`, or NaN if it never occurs."""
        turn, reach = self.turn, self.showdown.reach(self.seat, np.maximum(twist, FAINT))
        gains, chance = turn.by_kind(self.weighted_gains(reach, twist)), turn.by_kind(reach * self.opponent_reach)
        return np.asarray(np.divide(gains, chance, out=np.full(gains.shape, np.nan), where=chance > 0))

    def place_of(self, observation: Array, counts: Array) -> tuple[int, int, int]:
        """Return the indices of the upcard, history and hand of a player who sees `observation` and holds `counts`."""
        upcard, history, kind = np.argwhere((self.showdown.observations(self.seat) == observation).all(axis=-1))[0]
        alike = (self.turn.kind == kind) & ((self.turn.counts == counts).all(axis=1) | ~self.turn.counts.any())
        return upcard, history, int(alike.argmax())

    def move_values(self, observation: Array, counts: Array) -> list[float]:
        """Return the values of sticking and twisting on one hand, or none if the opponents never lead to that hand."""
        upcard, history, hand = self.place_of(observation, counts)
        sticking, opponent_reach = self.sticking[upcard, history], self.opponent_reach[upcard, history, hand]
        if opponent_reach <= _NEVER * self.opponent_reach[..., hand].max():
            return []
        gain = self.turn.back_up(sticking, self.turn.by_hand(self._free[upcard, history]))[1][hand]
        return [
            float(worth / opponent_reach + self.showdown.losing) for worth in (sticking[hand], sticking[hand] + gain)
        ]

    def weighted_gains(self, reach: Array, others_twist: Array) -> Array:
        """Return, by hand, `reach` times Q(twist) - Q(stick), if the policy `others_twist` plays on afterwards."""
        gains = self.turn.back_up(self.sticking, self.turn.by_hand(others_twist))[1]
        return np.asarray(reach[..., self.turn.deciding] * gains)

    def decisions(
        self, twist: Array, others_twist: Array, with_margins: bool = False, by_hand: bool = False
    ) -> Decisions:
        """Compare the policy `twist` with the policy `others_twist` at each decision that `twist` reaches.

        There is a row for each hand. With three or more players, whose hands from a pack are too many to read, there is
        one row for all the hands with the same number of cards, softness and total, unless `by_hand` is set.
        """
        turn, showdown = self.turn, self.showdown
        reach = showdown.reach(self.seat, twist)
        frequency, unbiased = ((reach * seat.opponent_reach)[..., turn.deciding] for seat in (self.for_fitting, self))
        gains = self.weighted_gains(reach, others_twist)
        kinds, counts = turn.kind, turn.counts
        if showdown.game.players > 2 and not by_hand:
            frequency, unbiased, gains = map(turn.by_kind, (frequency, unbiased, gains))
            kinds, counts = np.arange(turn.choices), np.zeros_like(counts)
        met = showdown.allowed(self.seat, frequency > 0)
        upcard, history, place = np.nonzero(met)
        played, other = (one[upcard, history, kinds[place]] for one in (twist, others_twist))
        return Decisions(
            showdown.observations(self.seat)[upcard, history, kinds[place]],
            counts[place].astype(np.int8),
            frequency[met],
            np.column_stack([1 - played, played]),
            np.column_stack([1 - other, other]),
            np.column_stack([gains[met] * other, -gains[met] * (1 - other)]),
            unbiased[met],
            self._margins(reach, others_twist, met) if with_margins else None,
        )

    def _margins(self, reach: Array, others_twist: Array, met: Array) -> Array | None:
        """Return the half-widths of the 95% confidence intervals for the decisions' gains, or None if exact."""
        return None

    def rates(self, twist: Array) -> dict[str, float]:
        """Return each outcome's probability under `twist`, and the mean squared reward, or an empty dict if unknown."""
        return {}


class FactoredSeat(Seat):
    """A `Seat` computed exactly, one opponent at a time. `twists` has each seat's policy, and its own is ignored."""

    showdown: Factored

    def __init__(self, showdown: Factored, seat: int, twists: Sequence[Array]) -> None:
        super().__init__(showdown, seat)
        self.twists = twists
        self._stops = [showdown.stops(other, twist) for other, twist in enumerate(twists)]
        self.sticking = self.sticking_for(showdown.prizes)
        self.opponent_reach = showdown.opponent_reach(seat, twists)

    def sticking_for(self, prizes: Array) -> Array:
        """Return the counterfactual value of sticking on each hand, if a win with `k` others paid `prizes[k]`."""
        summaries = [
            np.empty(0) if other == self.seat else self.showdown.summary(other, stops, prizes)
            for other, stops in enumerate(self._stops)
        ]
        return self.showdown.sticking(self.seat, summaries, prizes)

    def rates(self, twist: Array) -> dict[str, float]:
        showdown = self.showdown
        stops, naturals = showdown.stops(self.seat, twist), showdown.naturals(self.seat).sum(axis=0)

        def expect(prizes: Array) -> float:
            return float((stops * self.sticking_for(prizes)).sum() + naturals @ prizes)

        alone = np.eye(len(naturals))[0]
        win, push = expect(alone), expect(1 - alone)
        finals = stops * self.opponent_reach
        return {
            "win": win,
            "push": push,
            "loss": 1 - win - push,
            "bust": max(float((showdown.dealt(self.seat) * self.opponent_reach).sum() - finals.sum()), 0.0),
            "natural": float(naturals.sum()),
            "trick": float(finals[..., self.turn.cards == TRICK].sum()),
            "square": showdown.losing**2 + expect((showdown.prizes + showdown.losing) ** 2 - showdown.losing**2),
        }
