"""A round of Twenty-One against fixed opponents, over all the seats: a policy's analysis, and its exploitability."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...core.compiled import Array
from ...games.twenty_one.episode import opponent_row
from ...games.twenty_one.game import TwentyOne
from ...games.twenty_one.rules import MAX_PLAYERS
from ..analysis import Analysis, Decisions, Exploitability, Sample
from .infinite_deck import InfiniteDeck
from .pack import Crowd, Pack
from .sampled_seat import SampledSeat, Sampling
from .seat import FactoredSeat, Seat
from .showdown import Factored, Showdown
from .three_players import sum_over_opponents

MOST_PLAYERS_EXACTLY = 3
"""From a pack."""


def is_exact(game: TwentyOne) -> bool:
    return game.decks is None or game.players <= MOST_PLAYERS_EXACTLY


@lru_cache(maxsize=4)
def showdown_of(game: TwentyOne) -> Showdown:
    if game.decks is None:
        return InfiniteDeck(game)
    return Pack(game) if game.players == 2 else Crowd(game)


def opponent_rows(game: TwentyOne, seat: int, opponents: Array) -> list[int]:
    """Return, for each seat, the row of `opponents` that plays there. The agent's own `seat` gets 0, a placeholder."""
    players = game.players
    return [0 if other == seat else opponent_row(len(opponents), players, seat, other) for other in range(players)]


def factored_seat(game: TwentyOne, seat: int, opponents: Array) -> FactoredSeat:
    """A seat on the infinite deck, or one of two from a pack."""
    showdown = showdown_of(game.any_seat)
    assert isinstance(showdown, Factored)
    twists = [showdown.twist(other, opponents[row]) for other, row in enumerate(opponent_rows(game, seat, opponents))]
    return FactoredSeat(showdown, seat, twists)


def seat_against(game: TwentyOne, seat: int, opponents: Array, sampling: Sampling | None = None) -> Seat:
    """`opponents` is a table for all, for each seat or for each other seat, as an environment holds them.

    Three or more players from a pack are sampled if there is a `sampling`, and they are if nothing else will do.
    """
    if isinstance(showdown_of(game.any_seat), Factored):
        return factored_seat(game, seat, opponents)
    if sampling is None and not is_exact(game):
        sampling = Sampling()
    samples = sampling.to_score // len(game.seats) if sampling else 0
    return _crowded_seat(game.any_seat, seat, opponents.astype(float).tobytes(), sampling, samples)


@lru_cache(maxsize=2 * MAX_PLAYERS)
def _crowded_seat(game: TwentyOne, seat: int, opponents: bytes, sampling: Sampling | None, samples: int) -> Seat:
    """These take seconds, and serve every policy that meets the same opponents."""
    tables = np.frombuffer(opponents).reshape(-1, game.situation_count)
    showdown, infinite = showdown_of(game), factored_seat(replace(game, decks=None), seat, tables)
    if sampling is None:
        return Seat.of_sums(showdown, seat, sum_over_opponents(showdown, seat, infinite.twists))
    return SampledSeat(showdown, infinite, sampling, samples)


def as_table(showdown: Showdown, twists: Sequence[Array]) -> Array:
    """A twist for each seat, in the form of an opponent's table."""
    table = np.zeros(showdown.game.situation_count)
    for situations, twist in zip(showdown.situations, twists, strict=True):
        table[situations] = twist
    return table


def best_response(game: TwentyOne, opponents: Array, sampling: Sampling | None = None) -> Array:
    """The best response from every seat, as one table."""
    seats = [seat_against(game, seat, opponents, sampling) for seat in range(game.players)]
    return as_table(showdown_of(game.any_seat), [seat.best for seat in seats])


def _sample(seats: Sequence[Seat], own: Array, other: Array | None) -> Sample | None:
    """The mean over seats of two tables' values, in each batch. Without an `other`, it is the best response."""
    sampled = [seat for seat in seats if isinstance(seat, SampledSeat)]
    if not sampled:
        return None
    count = min(seat.batch_count for seat in sampled)

    def mean_values(table: Array | None) -> Array:
        """A seat that has more batches than the others has them merged, with weights that keep its mean."""
        sums = np.zeros(count)
        for seat in sampled:
            if table is None:
                values = seat.best_values_by_batch
            else:
                values = seat.values_by_batch(seat.showdown.twist(seat.seat, table))
            deviations = np.bincount(np.arange(len(values)) % count, values - values.mean())
            sums += values.mean() + deviations * count / len(values)
        return sums / len(sampled)

    gap = float(np.mean([seat.optimality_gap for seat in sampled])) if other is None else 0.0
    rounds = sum(seat.samples for seat in sampled)
    return Sample(rounds, mean_values(own), mean_values(other), gap)


def twenty_one_analysis(
    game: TwentyOne, opponents: Array, table: Array, against: Array | None = None, sampling: Sampling | None = None
) -> Analysis:
    """The analysis of a policy, averaged over the seats that it may be given."""
    seats = [seat_against(game, index, opponents, sampling) for index in game.seats]
    share, value, optimum, parts = 1 / len(seats), 0.0, 0.0, []
    rates: dict[str, float] = {}
    for seat in seats:
        twist = seat.showdown.twist(seat.seat, table)
        other = seat.best if against is None else seat.showdown.twist(seat.seat, against)
        value += share * seat.value(twist)
        optimum += share * (seat.best_value if against is None else seat.value(other))
        parts.append(seat.decisions(twist, other, with_margins=against is not None).scaled(share))
        rates = {name: rates.get(name, 0.0) + share * rate for name, rate in seat.rates(twist).items()}
    std = max(rates.pop("square") - value**2, 0) ** 0.5 if rates else None
    return Analysis(value, optimum, Decisions.joined(parts), rates, std, sample=_sample(seats, table, against))


def exploitability(game: TwentyOne, table: Array, sampling: Sampling | None = None) -> Exploitability:
    seats = [seat_against(game.any_seat, seat, table[None], sampling) for seat in range(game.players)]
    values = [seat.value(seat.showdown.twist(seat.seat, table)) for seat in seats]
    return Exploitability(
        values,
        [max(seat.best_value - value, 0.0) for seat, value in zip(seats, values, strict=True)],
        [max(seat.value_knowing_cards() - value, 0.0) for seat, value in zip(seats, values, strict=True)],
        sample=_sample(seats, table, None),
    )
