"""Statistics of simulated shoes. The rounds of one shoe are not independent, so each whole shoe is one sample."""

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
ROUNDS_ROW = 1 + shoe_episode.ROUNDS
WAGERED_ROW = 1 + shoe_episode.WAGERED
SQUARES_ROW = 1 + shoe_episode.SQUARES
BANKROLL = 1000.0


@dataclass(frozen=True)
class Edge:
    """The player's edge at one true count: an item of `ShoeResults.edges`."""

    true_count: int
    """The true count when the bet was placed, rounded down. -10 and +10 include all the counts beyond them."""
    share: float
    """The fraction of all rounds that began at this count."""
    edge: float
    """The mean return of those rounds, for each unit of the initial bet."""
    interval: tuple[float, float]
    """The 95% confidence interval of `edge`."""


@dataclass
class ShoeResults:
    """A policy's results over many simulated shoes, as held by `Evaluation.shoe`. Money is in betting units."""

    shoes: int
    """The number of shoes played."""
    per_round: float
    """The mean return of a round."""
    interval_99: tuple[float, float]
    """The 99% confidence interval of `per_round`."""
    per_unit_bet: float
    """The total return divided by the total of the initial bets."""
    per_unit_bet_interval: tuple[float, float]
    """The 95% confidence interval of `per_unit_bet`."""
    mean_bet: float
    """The mean initial bet of a round."""
    std: float
    """The standard deviation of a round's return."""
    long_run_variance: float
    """The variance that each round adds to a bankroll, allowing for the dependence within a shoe."""
    edges: list[Edge]
    """The edge at each true count that came up, from the lowest count to the highest."""
    bankroll: float = BANKROLL
    """The bankroll that `risk_of_ruin` uses by default."""

    @staticmethod
    def of(moments: Moments, index: int) -> "ShoeResults":
        edges, rounds = [], float(moments.sums[index, ROUNDS_ROW])
        for place, count in enumerate(TRUE_COUNTS.tolist()):
            rounds_row = 1 + shoe_episode.ROUNDS_AT + place
            if rounds_at_count := float(moments.sums[index, rounds_row]):
                edge, gradient = moments.estimate(index, 1 + shoe_episode.WON_AT + place, rounds_row)
                # A count that came in only one shoe shows no spread between shoes, but a round's is about 1.
                error = max(moments.error(gradient), rounds_at_count**-0.5)
                margin = student_t(min(int(rounds_at_count), moments.episodes)) * error
                edges.append(Edge(count, rounds_at_count / rounds, edge, around(edge, margin)))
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
        """Estimate the probability of ever losing a whole bankroll.

        This is the diffusion approximation for a random walk with drift `per_round` and variance `long_run_variance`.
        It is good for a bankroll of many times the largest bet.

        Parameters
        ----------
        bankroll
            The starting bankroll, in betting units. The default is the attribute `bankroll`.

        Returns
        -------
        float
            The probability. It is 0 for a policy that never bets, and else 1 unless `per_round` is positive.
        """
        bankroll = self.bankroll if bankroll is None else bankroll
        check_number("bankroll", bankroll, 0)
        if self.mean_bet == 0:
            return 0.0
        if self.per_round <= 0:
            return 1.0
        return math.exp(-2 * self.per_round * bankroll / max(self.long_run_variance, 1e-300))

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes and the risk of ruin, as a dict that can be written as JSON."""
        return asdict(self) | {"risk_of_ruin": self.risk_of_ruin()}

    def tables(self) -> list[TextTable]:
        """Return two text tables: the overall results, and the edge by true count."""
        rows = [
            ("99% interval, for a round", interval_text(self.interval_99)),
            ("Return for each unit bet", f"{signed(self.per_unit_bet)} ({interval_text(self.per_unit_bet_interval)})"),
            ("Mean bet", f"{self.mean_bet:.3f}"),
            (f"Risk of ruin with {self.bankroll:,g}", percent(self.risk_of_ruin())),
        ]
        beyond = {-MAX_COUNT: " or less", MAX_COUNT: " or more"}
        edges = []
        for one in self.edges:
            count = f"{one.true_count:+d}{beyond.get(one.true_count, '')}"
            edges.append((count, percent(one.share), signed(one.edge, 4), interval_text(one.interval, 4)))
        header = ("True count", "Rounds", "Edge", "95% interval")
        return [TextTable(f"Over {self.shoes:,} shoes", (), rows), TextTable("Edge by true count", header, edges)]
