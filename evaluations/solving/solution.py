"""`Solution`, which `solve` returns, and how it is shown."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...agents.adapters.policies import tabulate_or_refuse
from ...core.errors import InputError
from ...envs.common.card_env import CardEnv
from ...games.chart import Cell, Chart
from ...games.policies.policy import Policy
from ...solvers.chart_values import CellValues
from ...solvers.protocols import ListsActionValues, SolvesComposition, SolvesDealer, SolvesSeats
from ...solvers.returns import Returns
from ...solvers.solver import Solver, solver_for
from ..scoring.result import Evaluation
from ..text_table import TextTable, interval_text, notes_html, notes_text, signed
from .chart_export import chart_rows


@dataclass(frozen=True, repr=False)
class Solution:
    """The best policy for one round of a game, with its value and strategy chart, as `solve` returns it.

    The policy is the optimum, or on a finite shoe the best chart, or in Twenty-One the best response to the opponents.

    Examples
    --------
    >>> solution = twentyone.solve("classic")
    >>> round(solution.value, 4), solution.method
    (-0.0431, 'exact')
    >>> round(solution.dealer["6"]["bust"], 3)
    0.423
    """

    env: CardEnv
    """The environment that was solved. For a shoe or a match, it plays one round."""
    evaluation: Evaluation
    """The evaluation of the best policy."""
    chart: Chart | None
    """The best policy's strategy chart, or None for a game that has no charts."""
    solver: Solver

    @property
    def policy(self) -> Policy:
        """The best policy, which `evaluate` and `save_policy` take."""
        return tabulate_or_refuse(self.evaluation.policy)

    @property
    def value(self) -> float:
        """The best policy's expected return in a round, discounted or as a utility if `solve` was asked for that."""
        return self.evaluation.value

    @property
    def method(self) -> str:
        """How `value` was found: "exact" or "simulated"."""
        return self.evaluation.method

    @property
    def returns(self) -> Returns:
        """The distribution of a round's return under the best policy, before any utility."""
        return self.evaluation.returns

    def quantile(self, level: float) -> float:
        """Return a quantile of a round's return under the best policy.

        Parameters
        ----------
        level
            A probability, from 0 to 1.

        Returns
        -------
        float
            The least return such that at least a fraction `level` of the rounds end at or below it.
        """
        return self.evaluation.quantile(level)

    def cvar(self, level: float) -> float:
        """Return the conditional value at risk (CVaR) of a round's return under the best policy.

        Parameters
        ----------
        level
            A probability, above 0 and at most 1.

        Returns
        -------
        float
            The mean return over the worst fraction `level` of the rounds.
        """
        return self.evaluation.cvar(level)

    @property
    def composition_value(self) -> float | None:
        """In Blackjack, the value of composition-dependent play (CDZ-), which sees the exact cards held.

        This is None in other games, and under `gamma` or a utility.
        """
        return self.solver.composition_value() if isinstance(self.solver, SolvesComposition) else None

    @property
    def by_seat(self) -> dict[int, float]:
        """In Twenty-One, the best response's value from each seat that the agent can take.

        This is empty in other games, and under `gamma` or a utility.
        """
        return self.solver.by_seat() if isinstance(self.solver, SolvesSeats) else {}

    @property
    def dealer(self) -> dict[str, dict[str, float]]:
        """The distribution of the dealer's final hand by upcard, with only the upcard out of the shoe and no peek.

        This is empty in Twenty-One, whose dealer is a player.
        """
        solver = solver_for(self.env.game, self.env.opponents)  # the dealer takes no notice of gamma or a utility
        return solver.dealer_ends() if isinstance(solver, SolvesDealer) else {}

    @cached_property
    def cell_values(self) -> dict[Cell, dict[str, float]]:
        """Each legal move's value, by name, in each cell of the strategy chart, with the best play after that move.

        A key is the kind of hand (0 for hard, 1 for soft, 2 for a pair), the row and the column. Under `gamma` or a
        utility, reading this raises `InputError`.
        """
        if not isinstance(self.solver, CellValues):
            raise InputError("there are no values by cell under gamma or a utility: use action_values()")
        return self.solver.cell_values()

    def action_values(self) -> list[dict[str, Any]]:
        """Return the optimal action values, as rows for a person to read.

        Returns
        -------
        list of dict
            A row for each two-card hand and upcard in Blackjack, for each chart cell in the other games, and for each
            state under `gamma` or a utility. A row's "values" maps each legal move's name to its value.
        """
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
        """Return the solution as `twentyone solve --json` prints it.

        Returns
        -------
        dict
            The game and its rules, the value, the chart, the action values and any notes.
        """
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
        """Return the solution as `twentyone solve` prints it.

        Returns
        -------
        list of TextTable
            The values, and then the chart and the dealer's final hands, where the game has those.
        """
        result, places = self.evaluation, 9 if self.method == "exact" else 4
        label = f"{result.objective.measure} of the {result.regret_from or 'policy'}"
        rows = [(label, f"{signed(self.value, places)} ({self.method})")]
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
