"""Twenty-One's strategy chart, by total and cards held, averaged over the seats and what earlier seats show."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...core.compiled import Array
from ...games.cards import LIMIT
from ...games.chart import Chart
from ...games.moves import STICK, TWIST
from ...games.policies.built_in import baseline
from ...games.policies.policy import Policy
from ...games.twenty_one.game import TwentyOne, hand_kinds
from ...games.twenty_one.rules import TRICK
from ..analysis import Decisions
from ..chart_values import CellSums
from .best_response import seat_against, twenty_one_analysis


@lru_cache(maxsize=4)
def _met_by_random_play(game: TwentyOne) -> Decisions:
    opponents, anything = (baseline(name, game).as_opponent() for name in ("dealer", "random"))
    return twenty_one_analysis(game, opponents[None], anything).decisions


def usual_moves(game: TwentyOne, policy: Policy) -> Chart:
    """Return the strategy chart of the move that `policy` makes most often on each total and number of cards.

    States are weighted by how often random play meets them on the infinite deck, against opponents who stick at 17.
    """
    game = replace(game, decks=None)
    met = _met_by_random_play(game)
    seen = game.columns(met.observations)
    cells = seen["usable_ace"], seen["total"], seen["cards"]
    twists, weights = np.zeros((2, 2, LIMIT + 1, TRICK))
    np.add.at(weights, cells, met.frequency)
    np.add.at(twists, cells, met.frequency * policy.as_opponent()[game.situations(met.observations)])
    chart = Chart()
    for total, soft, cards in hand_kinds().tolist():
        mostly_twists = twists[soft, total, cards] > weights[soft, total, cards] / 2
        chart.write(soft, total, cards, [TWIST if mostly_twists else STICK])
    return chart


def cell_sums(game: TwentyOne, opponents: Array, policy: Policy | None) -> list[CellSums]:
    """Return each seat's weighted hand values, to be averaged into the cells of a strategy chart.

    They are the state values of `policy` or, if that is None, the action values of the best response. Each hand is
    weighted by how often a player who always twists reaches it.
    """
    sums = []
    for index in game.seats:
        scored = seat_against(game, index, opponents)
        seat, turn, showdown = scored.for_fitting, scored.turn, scored.showdown
        twist = scored.twist_of(None if policy is None else policy.as_opponent())
        values, gains = turn.back_up(seat.sticking, turn.by_hand(twist))
        reach = showdown.allowed(index, showdown.reach(index, np.ones_like(twist))[..., turn.deciding])
        sticking = seat.sticking[..., turn.deciding]
        worth = [sticking, sticking + gains] if policy is None else [values[..., turn.deciding]]
        weight = (reach * seat.opponent_reach[..., turn.deciding]).sum(axis=(0, 1))
        weighted = np.column_stack([(reach * one).sum(axis=(0, 1)) + showdown.losing * weight for one in worth])
        cards, soft, total = turn.kinds[turn.kind[turn.deciding]].T
        sums.append(CellSums((soft, total, cards), weight, weighted))
    return sums
