"""Exporting a policy as the strategy chart that comes nearest to it."""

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
    """The rows and columns of one game's strategy chart, with their labels."""

    columns: dict[int, str]
    sections: dict[int, dict[int, str]]
    hit_code: str
    """The letter for taking a card in this game's chart, in place of Blackjack's "H" for hit."""

    def code(self, moves: list[int]) -> str:
        """Return the text of a chart cell that holds `moves`, in order of preference."""
        return self.hit_code if code_of(moves) == "H" else code_of(moves)


def layout_of(game: Game) -> Layout:
    """Return the rows and columns of a game's strategy chart, with no label that a spreadsheet takes for a date."""
    axes = axes_of(game)
    sections = {
        HARD: {total: str(total) for total in ALL_ROWS[HARD]},
        SOFT: {total: f"soft {total}" for total in ALL_ROWS[SOFT]},
    }
    if axes.has_pairs:
        sections[PAIR] = {card: f"pair {value_name(card)}" for card in UPCARD_ORDER}
    return Layout(dict(axes.columns), sections, axes.hit_code)


def chart_of(policy: Policy) -> Chart:
    """Return the strategy chart nearest to `policy`.

    In Blackjack, a cell has the policy's move on an unsplit, uninsured hand. In Twenty-One, a cell has the policy's
    most frequent move, averaged over the seats and over what the earlier players did.
    """
    axes_of(policy.game)  # to refuse a game that has no chart
    return solver_for(policy.game).chart_of(policy)


def chart_rows(game: Game, chart: Chart) -> list[list[str]]:
    """Return a strategy chart as rows of text, beginning with the header."""
    layout = layout_of(game)
    return [["Hand", *layout.columns.values()]] + [
        [label, *(layout.code(chart.read(kind, row, column)) for column in layout.columns)]
        for kind, rows in layout.sections.items()
        for row, label in rows.items()
    ]


def write_chart(policy: Policy, path: Path) -> list[str]:
    """Write a policy as a strategy chart, in a CSV or Excel file.

    A chart has one cell for each hand and upcard (in Twenty-One, each total and number of cards). So it can only
    approximate a policy that is stochastic, or that reads more of the observation.

    Parameters
    ----------
    policy
        The policy to write, such as `Solution.policy` or the result of `as_policy`.
    path
        The file to write: an Excel workbook if its suffix is `.xlsx`, and otherwise CSV.

    Returns
    -------
    list of str
        A note on how many states the chart plays differently from the policy, or an empty list if none.

    Examples
    --------
    >>> from pathlib import Path
    >>> from twentyone.evaluations.solving.chart_export import write_chart
    >>> write_chart(twentyone.solve("classic").policy, Path("chart.csv"))
    []
    >>> Path("chart.csv").read_text().splitlines()[0]
    'Hand,2,3,4,5,6,7,8,9,10,A'
    """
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
    where = f"in {differing:,} of {len(played):,} states"
    return [f"a chart cannot hold all of {policy.name}: {path} differs from it {where}"] if differing else []
