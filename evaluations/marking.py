"""A policy's chart set beside the best one, cell by cell, for pictures and pages."""

from dataclasses import dataclass

from ..games.chart import KINDS, PAIR
from ..games.moves import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from ..games.policies.policy import Policy
from ..solvers.cells import Cell
from .charting import chart_of, layout_of
from .solution import Solution

COLOURS = {STAND: "#f0e442", HIT: "#f4f4f4", DOUBLE: "#56b4e9", SPLIT: "#4fc7a0", SURRENDER: "#dfa3c6"}
"""After Okabe and Ito's palette for colour-blind readers. Every cell has its letter too."""


@dataclass(frozen=True)
class MarkedCell:
    code: str
    colour: str
    best: str
    wrong: bool
    values: dict[str, float]


@dataclass(frozen=True)
class Section:
    title: str
    columns: list[str]
    rows: dict[str, list[MarkedCell | None]]


def _differs(own: list[int], best: list[int]) -> bool:
    """A fallback is compared only when both cells name one."""
    return any(one != other for one, other in zip(own, best, strict=False))


def marked_chart(policy: Policy, solution: Solution) -> list[Section]:
    game, values = solution.env.game, solution.solver.cell_values()
    layout, chart, best = layout_of(game), chart_of(policy), chart_of(solution.policy)

    def mark(cell: Cell) -> MarkedCell | None:
        if not (moves := chart.read(*cell)):
            return None
        right = best.read(*cell)
        compared = slice(1 if cell[0] == PAIR else None)  # a pair's fallback is its total's cell
        wrong = _differs(moves[compared], right[compared])
        return MarkedCell(layout.code(moves), COLOURS[moves[0]], layout.code(right), wrong, values.get(cell, {}))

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
