"""A policy's chart set beside another's, cell by cell, for pictures and pages."""

from collections import defaultdict
from dataclasses import dataclass

from ..games.chart import KINDS, PAIR
from ..games.moves import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from ..games.policies.policy import Policy
from ..solvers.cells import Cell
from .charting import chart_of, layout_of
from .differences import Difference
from .solution import Solution
from .story import gains_by_cell

COLOURS = {STAND: "#f0e442", HIT: "#f4f4f4", DOUBLE: "#56b4e9", SPLIT: "#4fc7a0", SURRENDER: "#dfa3c6"}
"""After Okabe and Ito's palette for colour-blind readers. Every cell has its letter too."""


@dataclass(frozen=True)
class MarkedCell:
    code: str
    colour: str
    other: str
    """The other chart's code."""
    differs: bool
    gain: float
    """What the policy's departures in this cell add to a round, on split hands too."""
    values: dict[str, float]

    @property
    def effect(self) -> str:
        """Empty unless the charts differ here."""
        if not self.differs:
            return ""
        return "differs" if self.gain == 0 else "gains" if self.gain > 0 else "loses"


@dataclass(frozen=True)
class Section:
    title: str
    columns: list[str]
    rows: dict[str, list[MarkedCell | None]]


def _differs(own: list[int], other: list[int]) -> bool:
    """A fallback is compared only when both cells name one."""
    return any(one != theirs for one, theirs in zip(own, other, strict=False))


def marked_chart(policy: Policy, other: Policy, differences: list[Difference], solution: Solution) -> list[Section]:
    game, values = solution.env.game, solution.cell_values
    layout, chart, others_chart = layout_of(game), chart_of(policy), chart_of(other)
    gains: dict[Cell, float] = defaultdict(float)
    for (cell, _, _), gain in gains_by_cell(game, differences).items():
        gains[cell] += gain

    def mark(cell: Cell) -> MarkedCell | None:
        if not (moves := chart.read(*cell)):
            return None
        theirs = others_chart.read(*cell)
        compared = slice(1 if cell[0] == PAIR else None)  # a pair's fallback is its total's cell
        differs = _differs(moves[compared], theirs[compared])
        return MarkedCell(
            layout.code(moves), COLOURS[moves[0]], layout.code(theirs), differs, gains[cell], values.get(cell, {})
        )

    sections = []
    for kind, rows in layout.sections.items():
        marked = {label.split()[-1]: [mark((kind, row, at)) for at in layout.columns] for row, label in rows.items()}
        # A total that only a pair can make has no values of its own, and is left to the pair's row.
        shown = {label: cells for label, cells in marked.items() if any(cell and cell.values for cell in cells)}
        shown = {f"{label},{label}" if kind == PAIR else label: cells for label, cells in shown.items()}
        title = "Pairs" if kind == PAIR else f"{KINDS[kind].capitalize()} totals"
        sections.append(Section(title, list(layout.columns.values()), shown))
    return sections


def key_of(solution: Solution) -> dict[str, str]:
    """Each move's words, with its colour."""
    game = solution.env.game
    layout, moves = layout_of(game), range(min(len(game.actions), len(COLOURS)))
    return {f"{layout.code([move])} {game.actions[move]}": COLOURS[move] for move in moves}
