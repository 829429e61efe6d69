"""Laying out an MDP's states as the cells of the playground's strategy chart."""

from collections import defaultdict
from typing import Any

import numpy as np

from ...games.chart import KINDS, PAIR, UPCARD_ORDER
from ...games.game import Game
from ...games.moves import HIT
from ...games.policies.charts import axes_of, cells_of
from ...games.twenty_one.rules import OUT
from ..solving.mdp import Mdp

INSURANCE = len(KINDS)
_TITLES = ("Hard totals", "Soft totals", "Pairs", "Insurance")
_ACROSS = {"upcard": "the dealer's face-up card", "cards held": "how many cards you hold"}
_SEATS = (
    "Seat 0 plays first, and the last seat is the dealer. "
    "“After 2” means that the seat before you stuck with 2 cards, and “after bust/3” gives each earlier seat in turn."
)
NO_CELL = -1


def _panel(seen: dict[str, int]) -> str:
    """Return the title of the chart panel for an observation given as fields by name, or "" in a game without seats.

    Seats play differently, so each has a panel. With one opponent, so does each number of cards that opponent shows.
    """
    if "seat" not in seen:
        return ""
    shows = [cards for field, cards in seen.items() if field.endswith("_shows")]
    if len(shows) == 1 and shows[0] > OUT:
        return f"Dealer, after {shows[0]} cards"
    return f"Seat {seen['seat']}"


def _row_name(kind: int, row: int, has_panels: bool, game: Game) -> str:
    if kind == INSURANCE:
        return "insure"
    if kind == PAIR:
        return "{0},{0}".format(axes_of(game).columns[row])
    return f"soft {row}" if kind and has_panels else str(row)


def chart_layout(game: Game, mdp: Mdp) -> dict[str, Any]:
    """Return the chart as the page reads it: a list of `cells`, and grids of their indices under the key `tables`.

    A cell shows the move in its `main` state, and the move in its `later` state where that differs. The later state is
    the same total on more cards, where doubling and surrender are not allowed.
    """
    axes, occupancy = axes_of(game), mdp.occupancy("random").sum(axis=1)
    kinds, rows, columns = (column.tolist() for column in cells_of(game, mdp.observations))
    members: dict[tuple[str, int, int, int], list[int]] = defaultdict(list)
    for state in np.flatnonzero(mdp.action_mask[:-1].sum(axis=1) > 1).tolist():
        kind, row = (kinds[state], rows[state]) if mdp.action_mask[state, HIT] else (INSURANCE, 0)
        members[_panel(game.decode(mdp.observations[state])), kind, row, columns[state]].append(state)

    def order(key: tuple[str, int, int, int]) -> tuple[Any, ...]:
        panel, kind, row, _ = key
        return not panel.startswith("Seat"), panel, kind, UPCARD_ORDER.index(row) if kind == PAIR else row

    def plainest_first(state: int) -> tuple[Any, ...]:
        """Return a sort key: no insurance or other split hands first, then the most legal actions, then commonest."""
        seen = game.decode(mdp.observations[state])
        return any(seen[field] for field in game.ledger_fields), -int(mdp.action_mask[state].sum()), -occupancy[state]

    cells: list[Any] = []
    grids = defaultdict[str, dict[str, list[int]]](dict)
    for key in sorted(members, key=order):
        panel, kind, row, column = key
        states = sorted(members[key], key=plainest_first)
        title, name = panel or _TITLES[kind], _row_name(kind, row, bool(panel), game)
        grid = grids[list(grids)[-1] if kind == INSURANCE else title]  # insurance is one row, under the last grid
        grid.setdefault(name, [NO_CELL] * len(axes.columns))[list(axes.columns).index(column)] = len(cells)
        later = next((state for state in states if mdp.action_mask[state].sum() == 2), states[0])
        where = axes.phrase.format(axes.columns[column].removesuffix(" cards"))
        hand = title if kind == INSURANCE else f"{title}: {name}"
        cells.append({"name": f"{hand} {where}", "states": states, "main": states[0], "later": later})
    return {
        "across": _ACROSS[axes.across],
        "seats": _SEATS if "seat" in game.fields else "",
        "columns": [name.removesuffix(" cards") for name in axes.columns.values()],
        "tables": [{"title": title, "rows": list(grid.items())} for title, grid in grids.items()],
        "cells": cells,
    }
