"""Comparing two policies' strategy charts, cell by cell, for figures and web pages."""

import operator
from dataclasses import dataclass

from ...games.chart import KINDS, PAIR, Cell
from ...games.moves import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from ...games.policies.policy import Policy
from ..policy_diff.by_cell import MoveCounts, changes_by_cell, matters
from ..policy_diff.differences import Difference
from ..policy_diff.summaries import Block, is_counted, sentence
from ..solving.chart_export import chart_of, layout_of
from ..solving.solution import Solution

COLOURS = {STAND: "#f0e442", HIT: "#f4f4f4", DOUBLE: "#56b4e9", SPLIT: "#4fc7a0", SURRENDER: "#dfa3c6"}
"""Each move's colour in a chart, after Okabe and Ito's colour-blind palette. Every cell has its letter too."""
_MOST_SENTENCES_A_CELL = 3


@dataclass(frozen=True)
class MarkedCell:
    code: str
    colour: str
    other: str
    """The other policy's entry in this cell of the strategy chart, such as "H" for hit."""
    differs: bool
    """Whether the two charts' moves differ here. If not, the policies may still differ in some of the cell's states."""
    gain: float
    """The expected return per round that the policy gains over the other by acting differently in this cell."""
    effect: str
    """`"gains"` or `"loses"` if `gain` is significant. Otherwise `"differs"` if the charts' moves do, or else empty."""
    sentences: list[str]
    """Sentences on the largest differences between the two policies in this cell."""
    values: dict[str, float]


@dataclass(frozen=True)
class Section:
    title: str
    columns: list[str]
    rows: dict[str, list[MarkedCell | None]]


def marked_chart(
    policy: Policy, other: Policy, called: str, differences: list[Difference], counts: MoveCounts, solution: Solution
) -> list[Section]:
    """Return a policy's strategy chart, each cell marked by how it differs from `other`, whose name is `called`."""
    game, values = solution.env.game, solution.cell_values
    layout, chart, others_chart = layout_of(game), chart_of(policy), chart_of(other)
    changes = [(change, is_counted(change, counts)) for change in changes_by_cell(game, differences)]

    def mark(cell: Cell) -> MarkedCell | None:
        if not (moves := chart.read(*cell)):
            return None
        kind, row, column = cell
        theirs = others_chart.read(*cell)
        compared = slice(1 if kind == PAIR else None)  # a pair's fallback is its total's cell
        differs = any(map(operator.ne, moves[compared], theirs[compared]))  # fallbacks count only if both have one
        gain, squared_margin, told = 0.0, 0.0, []
        for change, counted in changes:
            if change.kind == kind:
                gain += change.gains[row, column]
                squared_margin += change.squared_margins[row, column]
                if counted[row, column] and matters(change.gains[row, column], change.squared_margins[row, column]):
                    told.append(Block(change, [row], [column]))
        effect = "differs" if differs else ""
        if matters(gain, squared_margin):
            effect = "gains" if gain > 0 else "loses"
        told.sort(key=lambda block: -abs(block.gain))
        sentences = [sentence(block, counts, called) for block in told[:_MOST_SENTENCES_A_CELL]]
        code, others_code = layout.code(moves), layout.code(theirs)
        return MarkedCell(code, COLOURS[moves[0]], others_code, differs, gain, effect, sentences, values.get(cell, {}))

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
    """Return the colour of each move in a chart, by its label in the legend."""
    game = solution.env.game
    layout, moves = layout_of(game), range(min(len(game.actions), len(COLOURS)))
    return {f"{layout.code([move])} {game.actions[move]}": COLOURS[move] for move in moves}
