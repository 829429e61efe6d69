"""A policy as a chart, as near as a chart can hold it."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...agents.formats.parsing.cells import code_of
from ...core.files import csv_text, write_file
from ...games.cards import value_name
from ...games.chart import ALL_ROWS, HARD, PAIR, SOFT, UPCARD_ORDER, Chart
from ...games.game import Game
from ...games.policies.charts import axes_of, chart_policy
from ...games.policies.policy import Policy
from ...games.protocols import Multiplayer
from ...solvers.solver import solver_for


@dataclass(frozen=True)
class Layout:
    """A chart's rows and columns for one game, with their labels."""

    columns: dict[int, str]
    sections: dict[int, dict[int, str]]
    codes: dict[str, str]
    """Codes that this game writes another way."""

    def code(self, moves: list[int]) -> str:
        return self.codes.get(code_of(moves), code_of(moves))


def layout_of(game: Game) -> Layout:
    """No label here is one that a spreadsheet would take for a date."""
    axes = axes_of(game)
    sections = {
        HARD: {total: str(total) for total in ALL_ROWS[HARD]},
        SOFT: {total: f"soft {total}" for total in ALL_ROWS[SOFT]},
    }
    if axes.has_pairs:
        sections[PAIR] = {card: f"pair {value_name(card)}" for card in UPCARD_ORDER}
    return Layout(dict(axes.columns), sections, {"H": axes.hit_code})


def chart_of(policy: Policy) -> Chart:
    """Blackjack's cells are the moves on an unsplit, uninsured hand. Twenty-One's are the usual moves."""
    axes_of(policy.game)  # to refuse a game that has no chart
    return solver_for(policy.game).chart_of(policy)


def chart_rows(game: Game, chart: Chart) -> list[list[str]]:
    layout = layout_of(game)
    return [["Hand", *layout.columns.values()]] + [
        [label, *(layout.code(chart.read(kind, row, column)) for column in layout.columns)]
        for kind, rows in layout.sections.items()
        for row, label in rows.items()
    ]


def write_chart(policy: Policy, path: Path) -> list[str]:
    """Write a CSV or xlsx chart. Returns a note if it does not hold all of the policy."""
    policy = policy.snapshot()
    chart = chart_of(policy)
    rows = chart_rows(policy.game, chart)
    if path.suffix.lower() == ".xlsx":
        import openpyxl  # slow to import

        book, content = openpyxl.Workbook(), io.BytesIO()
        for row in rows:
            book.active.append(row)
        book.save(content)
        write_file(path, content.getvalue())
    else:
        write_file(path, csv_text(rows))
    observations, played = policy.table.states.observations, policy.table.played
    if isinstance(policy.game, Multiplayer):
        is_own_seat = policy.game.is_own_seat(observations)
        observations, played = observations[is_own_seat], played[is_own_seat]
    charted = chart_policy(policy.game, chart, "chart").played(observations)
    differing = int((np.abs(charted - played).max(axis=1) > 1e-9).sum())
    if not differing:
        return []
    return [
        f"a chart cannot hold all of {policy.name}: {path} differs from it in {differing:,} of {len(played):,} states"
    ]
