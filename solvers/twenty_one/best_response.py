"""Policy evaluation, best responses and exploitability for a round of Twenty-One, put together from each seat's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...core.compiled import Array
from ...games.twenty_one.episode import opponent_row
from ...games.twenty_one.game import TwentyOne
from ...games.twenty_one.rules import MAX_PLAYERS
from ..analysis import Analysis, Decisions, Exploitability, Sample
from .finite_deck import ManyFromAPack, TwoFromAPack
from .infinite_deck import InfiniteDeck
from .sampled_seat import SampledSeat, Sampling
from .seat import FactoredSeat, Seat
from .showdown import Factored, Showdown
from .three_players import sum_over_opponents

MOST_PLAYERS_EXACTLY = 3
"""The most players sharing a pack for whom a round is solved exactly."""


def is_exact(game: TwentyOne) -> bool:
    """Return whether a round under these rules can be solved without sampling."""
    return game.decks is None or game.players <= MOST_PLAYERS_EXACTLY


@lru_cache(maxsize=4)
def showdown_of(game: TwentyOne) -> Showdown:
    """Return the cached calculator of win probabilities that suits the game's deck and number of players."""
    if game.decks is None:
        return InfiniteDeck(game)
    return TwoFromAPack(game) if game.players == 2 else ManyFromAPack(game)


def opponent_rows(game: TwentyOne, seat: int, opponents: Array) -> list[int]:
    """Return, for each seat, the row of `opponents` that plays there. The agent's own `seat` gets 0, a placeholder."""
    players = game.players
    return [0 if other == seat else opponent_row(len(opponents), players, seat, other) for other in range(players)]


def factored_seat(game: TwentyOne, seat: int, opponents: Array) -> FactoredSeat:
    """Solve one seat against `opponents`, in a game on the infinite deck or for two players sharing a pack."""
    showdown = showdown_of(game.any_seat)
    assert isinstance(showdown, Factored)
    twists = [showdown.twist(other, opponents[row]) for other, row in enumerate(opponent_rows(game, seat, opponents))]
    return FactoredSeat(showdown, seat, twists)


def seat_against(game: TwentyOne, seat: int, opponents: Array, sampling: Sampling | None = None) -> Seat:
    """Solve one seat against fixed opponents. The result evaluates any policy there, and has the best response.

    `opponents` holds tabular policies as an environment does: one for all, one for each seat, or one for each other
    seat. With three or more players sharing a pack, the opponents' hands are sampled if `sampling` is given. With four
    or more they always are.
    """
    if isinstance(showdown_of(game.any_seat), Factored):
        return factored_seat(game, seat, opponents)
    if sampling is None and not is_exact(game):
        sampling = Sampling()
    samples = sampling.to_score // len(game.seats) if sampling else 0
    return _seat_among_many(game.any_seat, seat, opponents.astype(float).tobytes(), sampling, samples)


@lru_cache(maxsize=2 * MAX_PLAYERS)
def _seat_among_many(game: TwentyOne, seat: int, opponents: bytes, sampling: Sampling | None, samples: int) -> Seat:
    """Solve one seat among three or more sharing a pack. This takes seconds, so it is cached for the same opponents."""
    tables = np.frombuffer(opponents).reshape(-1, game.situation_count)
    showdown, infinite = showdown_of(game), factored_seat(replace(game, decks=None), seat, tables)
    if sampling is None:
        return Seat.of_sums(showdown, seat, sum_over_opponents(showdown, seat, infinite.twists))
    return SampledSeat(showdown, infinite, sampling, samples)


def as_table(showdown: Showdown, twists: Sequence[Array]) -> Array:
    """Join each seat's probabilities of twisting into one tabular policy, in the form that opponents take."""
    table = np.zeros(showdown.game.situation_count)
    for situations, twist in zip(showdown.situations, twists, strict=True):
        table[situations] = twist
    return table


def best_response(game: TwentyOne, opponents: Array, sampling: Sampling | None = None) -> Array:
    """Return the best response to `opponents` from every seat, as one tabular policy."""
    seats = [seat_against(game, seat, opponents, sampling) for seat in range(game.players)]
    return as_table(showdown_of(game.any_seat), [seat.best for seat in seats])


def _sample(seats: Sequence[Seat], own: Array, other: Array | None) -> Sample | None:
    """Return the values of two tabular policies in each batch of deals, averaged over seats, or None if exact.

    If `other` is None, the second policy is the best response.
    """
    sampled = [seat for seat in seats if isinstance(seat, SampledSeat)]
    if not sampled:
        return None
    count = min(seat.batch_count for seat in sampled)

    def mean_values(table: Array | None) -> Array:
        """Return a policy's value by batch. A seat's surplus batches are merged, with weights that keep its mean."""
        sums = np.zeros(count)
        for seat in sampled:
            values = seat.values_by_batch(seat.twist_of(table))
            deviations = np.bincount(np.arange(len(values)) % count, values - values.mean())
            sums += values.mean() + deviations * count / len(values)
        return sums / len(sampled)

    gap = float(np.mean([seat.optimality_gap for seat in sampled])) if other is None else 0.0
    rounds = sum(seat.samples for seat in sampled)
    return Sample(rounds, mean_values(own), mean_values(other), gap)


def twenty_one_analysis(
    game: TwentyOne, opponents: Array, table: Array, against: Array | None = None, sampling: Sampling | None = None
) -> Analysis:
    """Evaluate the tabular policy `table` against `opponents`, averaged over the seats that the agent may be given.

    Decisions are compared with the tabular policy `against`, or else with the best response.
    """
    seats = [seat_against(game, index, opponents, sampling) for index in game.seats]
    share, value, optimum, parts = 1 / len(seats), 0.0, 0.0, []
    rates: dict[str, float] = {}
    for seat in seats:
        twist, other = seat.twist_of(table), seat.twist_of(against)
        value += share * seat.value(twist)
        optimum += share * (seat.best_value if against is None else seat.value(other))
        parts.append(seat.decisions(twist, other, with_margins=against is not None).scaled(share))
        rates = {name: rates.get(name, 0.0) + share * rate for name, rate in seat.rates(twist).items()}
    std = max(rates.pop("square") - value**2, 0) ** 0.5 if rates else None
    return Analysis(value, optimum, Decisions.joined(parts), rates, std, sample=_sample(seats, table, against))


def exploitability(game: TwentyOne, table: Array, sampling: Sampling | None = None) -> Exploitability:
    """Return what each seat gains by a best response, when every seat plays the tabular policy `table`."""
    seats = [seat_against(game.any_seat, seat, table[None], sampling) for seat in range(game.players)]
    values = np.array([seat.value(seat.twist_of(table)) for seat in seats])
    gains = np.maximum([seat.best_value for seat in seats] - values, 0)
    gains_knowing_cards = np.maximum([seat.value_knowing_cards() for seat in seats] - values, 0)
    return Exploitability(values.tolist(), gains.tolist(), gains_knowing_cards.tolist(), _sample(seats, table, None))
