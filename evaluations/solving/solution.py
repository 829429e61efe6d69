"""What `solve` returns, and how it is shown."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...core.errors import InputError
from ...envs.common.card_env import CardEnv
from ...games.chart import Chart
from ...games.policies.policy import Policy
from ...solvers.cells import Cell, CellValues
from ...solvers.protocols import ListsActionValues, SolvesComposition, SolvesDealer, SolvesSeats
from ...solvers.returns import Returns
from ...solvers.solver import Solver, solver_for
from ..scoring.result import Evaluation
from ..text_table import TextTable, interval_text, notes_html, notes_text, signed
from .chart_export import chart_rows


@dataclass(frozen=True, repr=False)
class Solution:
    """The best policy for one round: the optimum, the best chart, or the best response to the opponents."""

    env: CardEnv
    evaluation: Evaluation
    chart: Chart | None
    """None for a game that has no charts."""
    solver: Solver

    @property
    def policy(self) -> Policy:
        """The best policy, which `evaluate` and `save_policy` take."""
        return self.evaluation.policy

    @property
    def value(self) -> float:
        """What a round is worth to it."""
        return self.evaluation.value

    @property
    def method(self) -> str:
        """Whether `value` is exact or simulated."""
        return self.evaluation.method

    @property
    def returns(self) -> Returns:
        return self.evaluation.returns

    def quantile(self, level: float) -> float:
        return self.evaluation.quantile(level)

    def cvar(self, level: float) -> float:
        return self.evaluation.cvar(level)

    @property
    def composition_value(self) -> float | None:
        """In Blackjack, the value of the best play for the very cards held (CDZ-)."""
        return self.solver.composition_value() if isinstance(self.solver, SolvesComposition) else None

    @property
    def by_seat(self) -> dict[int, float]:
        """In Twenty-One, the value from each seat."""
        return self.solver.by_seat() if isinstance(self.solver, SolvesSeats) else {}

    @property
    def dealer(self) -> dict[str, dict[str, float]]:
        """By upcard, how the dealer's hand ends, with only the upcard out of the shoe and no peek."""
        solver = solver_for(self.env.game, self.env.opponents)  # the dealer takes no notice of gamma or a utility
        return solver.dealer_ends() if isinstance(solver, SolvesDealer) else {}

    @cached_property
    def cell_values(self) -> dict[Cell, dict[str, float]]:
        if not isinstance(self.solver, CellValues):
            raise InputError("there are no values by cell under gamma or a utility: use action_values()")
        return self.solver.cell_values()

    def action_values(self) -> list[dict[str, Any]]:
        """In Blackjack, by two-card hand and upcard. In the other games, by cell of the chart."""
        if isinstance(self.solver, ListsActionValues):
            return self.solver.action_values()
        if self.env.game.chart_axes is None:
            return []
        column = self.env.game.chart_axes.field_name.removeprefix("dealer_")
        return [
            {"total": row, "soft": bool(kind), column: at, "values": dict(values)}
            for (kind, row, at), values in self.cell_values.items()
        ]

    def _chart_rows(self) -> list[list[str]]:
        return [[]] if self.chart is None else chart_rows(self.env.game, self.chart)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        game, result = self.env.game, self.evaluation
        header, *rows = self._chart_rows()
        return {
            "game": game.name,
            "rules": game.options(),
            **result.other_players,
            **result.objective.to_dict(),
            **{name: getattr(result, name) for name in ("value", "method", "rounds", "interval")},
            **{name: getattr(self, name) for name in ("composition_value", "by_seat", "dealer")},
            "chart": {label: dict(zip(header[1:], cells, strict=True)) for label, *cells in rows},
            "action_values": self.action_values(),
            "notes": result.all_notes(),
        }

    def tables(self) -> list[TextTable]:
        result, places = self.evaluation, 9 if self.method == "exact" else 4
        rows = [
            (
                f"{result.objective.measure} of the {result.regret_from or 'policy'}",
                f"{signed(self.value, places)} ({self.method})",
            )
        ]
        if result.interval:
            rows.append(("95% interval", interval_text(result.interval)))
        if self.composition_value is not None:
            rows.append(("Playing by the very cards (CDZ-)", signed(self.composition_value, 9)))
        rows += [(f"From seat {seat}", signed(value, places)) for seat, value in self.by_seat.items()]
        tables = [TextTable(f"One round of {self.env.game.name}, solved ({result.rules})", (), rows)]
        header, *chart = self._chart_rows()
        if chart:
            tables.append(TextTable("Chart", header, chart))
        if dealer := self.dealer:
            chances = [(upcard, *(f"{chance:.4f}" for chance in ends.values())) for upcard, ends in dealer.items()]
            tables.append(TextTable("How the dealer ends", ("Upcard", *next(iter(dealer.values()))), chances))
        return tables

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self.tables()) + notes_html(self.evaluation.all_notes())

    def __repr__(self) -> str:
        return str(self.tables()[0]) + notes_text(self.evaluation.all_notes())
