"""A policy as a chart, as near as a chart can hold it."""

import io
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..agents.baselines import built_in
from ..agents.charts.cells import code_of
from ..agents.charts.policies import ALL_ROWS, chart_policy, round_of
from ..agents.policy import Policy
from ..core.compiled import Array
from ..core.errors import InputError
from ..core.files import csv_text, write_file
from ..games.blackjack.chart import HARD, PAIR, SOFT, Chart, cell_of
from ..games.blackjack.game import Blackjack
from ..games.blackjack.table import DOUBLE, HIT, STAND, SURRENDER
from ..games.cards import ACE, LIMIT, TEN, value_name
from ..games.game import Game
from ..games.twenty_one.game import TwentyOne, hand_kinds
from ..games.twenty_one.rules import TRICK
from ..solvers.response import twenty_one_analysis
from .exact import situation_table

UPCARD_ORDER = (*range(2, TEN + 1), ACE)


@dataclass(frozen=True)
class Layout:
    """A chart's rows and columns for one game, with their labels."""

    columns: dict[int, str]
    sections: dict[int, dict[int, str]]
    codes: dict[str, str]
    """Codes that this game writes another way."""

    def code(self, moves: list[int]) -> str:
        return self.codes.get(code_of(moves), code_of(moves))


def has_chart(game: Game) -> bool:
    return round_of(game).name == game.name


def layout_of(game: Game) -> Layout:
    hard = {total: str(total) for total in ALL_ROWS[HARD]}
    if isinstance(game, TwentyOne):
        columns = {cards: f"{cards} cards" for cards in range(2, TRICK)}
        return Layout(columns, {HARD: hard, SOFT: {total: f"soft {total}" for total in ALL_ROWS[SOFT]}}, {"H": "T"})
    # No label here is one that a spreadsheet would take for a date.
    sections = {HARD: hard, SOFT: {total: f"soft {total}" for total in ALL_ROWS[SOFT]}}
    if isinstance(game, Blackjack) and game.max_hands > 1:
        sections[PAIR] = {card: f"pair {value_name(card)}" for card in UPCARD_ORDER}
    return Layout({upcard: value_name(upcard) for upcard in UPCARD_ORDER}, sections, {})


def _blackjack_chart(policy: Policy) -> Chart:
    game, table, chart = policy.game, policy.table, Chart()
    observations = table.states.observations
    seen = {"pair": 0 * observations[:, 0], "two_cards": 0 * observations[:, 0], **game.columns(observations)}
    moves = [move for move, _ in game.meanings] if isinstance(game, Blackjack) else [STAND, HIT]
    chosen = np.array(moves)[table.played.argmax(axis=1)]
    plain = game.masks(observations)[:, HIT]
    plain &= sum(seen.get(field, 0) for field in ("insured", "was_split")) == 0
    cells = np.column_stack(cell_of(seen))
    first, later = (
        dict(zip(map(tuple, cells[rows].tolist()), chosen[rows].tolist(), strict=True))
        for rows in (plain & (seen["two_cards"] > 0), plain & (seen["two_cards"] == 0))
    )
    for kind, rows in ALL_ROWS.items():
        for row, upcard in ((row, upcard) for row in rows for upcard in UPCARD_ORDER):
            total = (SOFT, 12) if row == ACE else (HARD, 2 * row) if kind == PAIR else (kind, row)
            rest = later.get((*total, upcard), HIT if total[1] < 17 else STAND)
            move = first.get((kind, row, upcard), rest)
            chart.write(kind, row, upcard, [move, rest] if move in (DOUBLE, SURRENDER) else [move])
    return chart


def twist_shares(policy: Policy) -> Array:
    """By kind, total and cards held, how often a Twenty-One policy twists. NaN where no hand is.

    Situations are weighted by how often the documented rule meets them on the infinite deck.
    """
    assert isinstance(policy.game, TwentyOne)
    game = replace(policy.game, decks=None)
    opponents, anything = (situation_table(built_in(name, game)) for name in ("dealer", "random"))
    met = twenty_one_analysis(game, opponents[None], anything).decisions
    seen = game.columns(met.observations)
    cells, (twists, weights) = (
        (seen["usable_ace"], seen["total"], seen["cards"]),
        np.zeros((2, 2, LIMIT + 1, TRICK)),
    )
    np.add.at(weights, cells, met.frequency)
    np.add.at(twists, cells, met.frequency * situation_table(policy)[game.situations(met.observations)])
    return np.asarray(twists / np.where(weights > 0, weights, np.nan))


def chart_of(policy: Policy) -> Chart:
    """Blackjack's cells are the moves on an unsplit, uninsured hand. Twenty-One's are the usual moves."""
    if not has_chart(policy.game):
        raise InputError(f"a policy for the {policy.game.name} has no chart")
    if not isinstance(policy.game, TwentyOne):
        return _blackjack_chart(policy)
    chart, shares = Chart(), twist_shares(policy)
    for total, soft, cards in hand_kinds().tolist():
        chart.write(soft, total, cards, [HIT if shares[soft, total, cards] > 0.5 else STAND])
    return chart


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
    if isinstance(policy.game, TwentyOne):
        own = np.isin(policy.table.states.column("seat"), policy.game.seats)
        observations, played = observations[own], played[own]
    charted = chart_policy(policy.game, chart, "chart").played(observations)
    differing = int((np.abs(charted - played).max(axis=1) > 1e-9).sum())
    where = f"{path} differs from it in {differing:,} of {len(played):,} states"
    return [f"a chart cannot hold all of {policy.name}: {where}"] * (differing > 0)
