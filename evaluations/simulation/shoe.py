"""What a simulation of whole shoes shows. Rounds of one shoe are not independent, so the shoe is the sample."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from ...core.errors import check_number
from ...core.intervals import student_t
from ...games.blackjack import shoe_episode
from ...games.blackjack.shoe_episode import MAX_COUNT
from ...games.blackjack.shoe_game import TRUE_COUNTS
from ..text_table import TextTable, around, interval_text, percent, signed
from .sampling import Moments

# A sampler's first row is the return, and the measures follow.
ROUNDS_ROW, WAGERED_ROW, SQUARES_ROW = (
    1 + shoe_episode.ROUNDS,
    1 + shoe_episode.WAGERED,
    1 + shoe_episode.SQUARES,
)
BANKROLL = 1000.0


@dataclass(frozen=True)
class Edge:
    """The return for each unit bet, in the rounds that began at one true count."""

    true_count: int
    share: float
    edge: float
    interval: tuple[float, float]


@dataclass
class ShoeResults:
    shoes: int
    per_round: float
    interval_99: tuple[float, float]
    per_unit_bet: float
    per_unit_bet_interval: tuple[float, float]
    mean_bet: float
    std: float
    long_run_variance: float
    """The variance that each round adds to a bankroll, allowing for the dependence within a shoe."""
    edges: list[Edge]
    bankroll: float = BANKROLL

    @staticmethod
    def of(moments: Moments, index: int) -> "ShoeResults":
        edges, rounds = [], float(moments.sums[index, ROUNDS_ROW])
        for place, count in enumerate(TRUE_COUNTS.tolist()):
            rounds_row = 1 + shoe_episode.ROUNDS_AT + place
            if met := float(moments.sums[index, rounds_row]):
                edge, gradient = moments.estimate(index, 1 + shoe_episode.WON_AT + place, rounds_row)
                # A count that came in only one shoe shows no spread between shoes, but a round's is about 1.
                error = max(moments.error(gradient), met**-0.5)
                margin = student_t(min(int(met), moments.episodes)) * error
                edges.append(Edge(count, met / rounds, edge, around(edge, margin)))
        value, gradient = moments.estimate(index, 0, ROUNDS_ROW)
        has_bet = moments.sums[index, WAGERED_ROW] > 0
        unit, unit_gradient = moments.estimate(index, 0, WAGERED_ROW) if has_bet else (value, gradient)
        return ShoeResults(
            shoes=moments.episodes,
            per_round=value,
            interval_99=moments.interval(value, gradient, 0.99),
            per_unit_bet=unit,
            per_unit_bet_interval=moments.interval(unit, unit_gradient),
            mean_bet=moments.estimate(index, WAGERED_ROW, ROUNDS_ROW)[0],
            std=math.sqrt(max(moments.estimate(index, SQUARES_ROW, ROUNDS_ROW)[0] - value**2, 0)),
            long_run_variance=moments.error(gradient) ** 2 * rounds,
            edges=edges,
        )

    def risk_of_ruin(self, bankroll: float | None = None) -> float:
        """The chance of ever losing a bankroll, for a random walk with this drift and variance.

        It is the diffusion approximation, which is good for a bankroll of many times the largest bet.
        """
        bankroll = self.bankroll if bankroll is None else bankroll
        check_number("bankroll", bankroll, 0)
        if self.mean_bet == 0:
            return 0.0
        if self.per_round <= 0:
            return 1.0
        return math.exp(-2 * self.per_round * bankroll / max(self.long_run_variance, 1e-300))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"risk_of_ruin": self.risk_of_ruin()}

    def tables(self) -> list[TextTable]:
        rows = [
            ("99% interval, for a round", interval_text(self.interval_99)),
            (
                "Return for each unit bet",
                f"{signed(self.per_unit_bet)} ({interval_text(self.per_unit_bet_interval)})",
            ),
            ("Mean bet", f"{self.mean_bet:.3f}"),
            (f"Risk of ruin with {self.bankroll:,g}", percent(self.risk_of_ruin())),
        ]
        beyond = {-MAX_COUNT: " or less", MAX_COUNT: " or more"}
        edges = [
            (
                f"{e.true_count:+d}{beyond.get(e.true_count, '')}",
                percent(e.share),
                signed(e.edge, 4),
                interval_text(e.interval, 4),
            )
            for e in self.edges
        ]
        return [
            TextTable(f"Over {self.shoes:,} shoes", (), rows),
            TextTable("Edge by true count", ("True count", "Rounds", "Edge", "95% interval"), edges),
        ]
