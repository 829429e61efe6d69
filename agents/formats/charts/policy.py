"""Turning a chart from a file into a policy: checking that it is complete, and noting what is assumed."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from ....core.errors import InputError
from ....games.cards import ACE, LIMIT, value_name
from ....games.chart import ALL_ROWS, HARD, PAIR, SOFT, Cell, Chart
from ....games.game import Game
from ....games.moves import DEALER_STANDS, DOUBLE, SPLIT, SURRENDER
from ....games.policies.charts import axes_of, chart_policy
from ....games.policies.policy import Policy
from ....games.policies.transfer import adapt
from ....games.twenty_one.game import hand_kinds
from ..parsing.labels import heading_kind, title_kind
from ..parsing.sheets import Sheet
from .entries import CARDS_HELD, UPCARDS, Axis, ChartEntry
from .hands import Choice, row_name

REQUIRED = {HARD: range(9, 18), SOFT: range(13, 20)}
"""The rows that a chart may not leave out."""
_STANDS_FROM = {HARD: DEALER_STANDS, SOFT: DEALER_STANDS + 1}
_NEXT_ROWS = ("a,", "a-", "a:", "ace", "soft 1", "s1", "pair 1", "pairs", "split", "hand")
"""How the row after a chart's hard totals may begin. A file that ends in part of one was probably cut off."""


@dataclass(frozen=True)
class SavedChart:
    """A chart as its file has it, before anything is assumed about the rows that it lacks."""

    choices: dict[Cell, Choice]
    notes: list[str] = field(compare=False)
    entries: list[ChartEntry] = field(compare=False)
    sheets: list[Sheet] = field(compare=False)


def axis_of(game: Game) -> Axis:
    field = axes_of(game).field_name
    return next(axis for axis in (UPCARDS, CARDS_HELD) if axis.field == field)


def _is_totals_only(saved: SavedChart, path: Path) -> bool:
    """Return whether a chart is meant to cover every hand by its total alone, and is not a cut-off file.

    It must have plain totals up to 21, and no heading or half-written row for soft hands or pairs.
    """
    if title_kind(path.stem) == HARD or any(kind != HARD for kind, _, _ in saved.choices):
        return False
    if any(entry.section is not None or re.search(r"\bh(ard)?(\b|\d)|\dh", entry.label) for entry in saved.entries):
        return False
    for sheet in saved.sheets:
        if any(heading_kind(cell) is not None for row in sheet.rows for cell in row):
            return False
        last = ",".join(cell for cell in sheet.rows[-1] if cell)
        if last and any(opening.startswith(last) for opening in _NEXT_ROWS):
            return False
    return any(str(LIMIT) in entry.label for entry in saved.entries)


def _check_complete(path: Path, choices: dict[Cell, Choice], game: Game) -> None:
    """Refuse a chart that lacks a required row or cell, as a file that was cut off does."""
    rows, axis = {key[:2] for key in choices}, axis_of(game)
    for kind, totals in REQUIRED.items():
        for row in totals:
            if (kind, row) not in rows:
                raise InputError(f"{path} has no row for {row_name(kind, row)}; is it cut off?")
    held = {(soft, total, cards) for total, soft, cards in hand_kinds().tolist()}
    for key in [(*row, column) for row in sorted(rows) for column in sorted(axis.values)]:
        if key not in choices and (axis.needs_every_cell or key in held):
            where = axes_of(game).phrase.format(value_name(key[2]))
            raise InputError(f"{path} has no move for {row_name(*key[:2])} {where}; is it cut off?")
    pairs = {row for kind, row in rows if kind == PAIR}
    for card in (ACE, 8):
        if pairs and card not in pairs:
            raise InputError(f"{path} has rows for pairs, but none for {row_name(PAIR, card)}; is it cut off?")


def _assumptions(choices: dict[Cell, Choice], game: Game) -> list[str]:
    """Return a clause for each assumption that is made about play that the chart leaves out."""
    rows, assumed = {key[:2] for key in choices}, []
    left_out = [(kind, row) for kind in REQUIRED for row in ALL_ROWS[kind] if (kind, row) not in rows]
    for stands, word in ((False, "hit"), (True, "stand")):
        if names := [row_name(kind, row) for kind, row in left_out if (row >= _STANDS_FROM[kind]) == stands]:
            assumed.append(f"{word} on {', '.join(names)} (no row)")
    if any(choice.moves in ((DOUBLE,), (SURRENDER,)) for choice in choices.values()):
        assumed.append("where a move is not legal and no other is named, stand on hard 17 or soft 18 and up, or hit")
    axes = axes_of(game)
    if SPLIT in axes.moves:
        absent = [row_name(PAIR, card) for card in ALL_ROWS[PAIR] if (PAIR, card) not in rows]
        if len(absent) == len(ALL_ROWS[PAIR]):
            assumed.append("never split (no pair rows)")
        elif absent:
            assumed.append(f"never split {', '.join(absent)} (no row)")
    if axes.has_insurance:
        assumed.append("decline insurance")
    return assumed


def policy_of(saved: SavedChart, path: Path, game: Game) -> Policy:
    """Return the policy that plays a chart in `game`, with a note of what was assumed."""
    rules, choices, assumed = game.round, dict(saved.choices), list(saved.notes)
    if _is_totals_only(saved, path):
        assumed.append("soft hands and pairs play by their total (the chart has plain totals and nothing else)")
        choices |= {(SOFT, row, column): one for (_, row, column), one in choices.items() if row in ALL_ROWS[SOFT]}
    _check_complete(path, choices, rules)
    assumed += _assumptions(choices, rules)
    chart = Chart()
    for key, choice in choices.items():
        chart.write(*key, choice.moves)
    notes = (f"{path}: assumed {'; '.join(assumed)}",) if assumed else ()
    return adapt(chart_policy(rules, chart, path.name, notes), game)
