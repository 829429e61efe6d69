"""Values by cell of a chart. A cell is a kind of hand, a row, and an upcard or the number of cards held."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..agents.policy import Policy
from ..core.compiled import Array
from ..envs.single import CardEnv
from ..games.blackjack.chart import cell_of
from ..games.blackjack.game import Blackjack
from ..games.blackjack.table import MOVES
from ..games.twenty_one.game import TwentyOne
from ..solvers.blackjack_model import model_of
from ..solvers.charts import hand_observations, solve_blackjack
from ..solvers.hands import all_hands
from ..solvers.response import seat_against
from ..solvers.showdown import is_exact
from .exact import situation_table

Cell = tuple[int, int, int]
Sums = list[tuple[Sequence[Array], Array, Array]]
"""Batches of hands: their cells, their weights, and the weights times each action's value, or NaN."""


def _means(sums: Sums, names: Sequence[str]) -> dict[Cell, dict[str, float]]:
    cells = np.concatenate([np.column_stack(part[0]) for part in sums])
    weights, weighted = (np.concatenate([part[column] for part in sums]) for column in (1, 2))
    cells, which = np.unique(cells[weights > 0], axis=0, return_inverse=True)
    totals = np.bincount(which, weights[weights > 0])
    means = np.column_stack([np.bincount(which, column) / totals for column in weighted[weights > 0].T])
    return {
        (kind, row, column): {name: value for name, value in zip(names, values, strict=True) if not np.isnan(value)}
        for (kind, row, column), values in zip(cells.tolist(), means.tolist(), strict=True)
    }


def _blackjack(game: Blackjack, policy: Policy | None) -> Sums:
    """The unsplit two-card hands, weighted by the deal, and three-card hands for hard 20 and 21."""
    solved, observed, hands = solve_blackjack(game), hand_observations(game), all_hands()
    listed = np.flatnonzero(
        observed.decides[: len(hands.total)] & ((hands.cards == 2) | ((hands.cards == 3) & (hands.total >= 20)))
    )
    sums: Sums = []
    for against in solved.upcards:
        observations = observed.against(against.upcard)
        played = observed.charted(solved.chart, observations)
        if policy is not None:
            unsplit = game.columns(observations)["was_split"] == 0
            played[unsplit] = policy.played(observations[unsplit])
        q, values = against.follow(observed.plan(played))
        seen = game.columns(observations[observed.row[listed]])
        weight = np.append(against.dealt, np.zeros(len(hands.total)))[listed]
        weight += (
            (hands.cards[listed] == 3) & ((seen["total"] == 21) | (seen["usable_ace"] == 0)) & (against.chance > 0)
        )
        worth = np.where(against.legal[listed], q[listed], np.nan) if policy is None else values[listed, None]
        sums.append((cell_of(seen), weight * against.in_play[listed], weight[:, None] * worth))
    return sums


def _twenty_one(game: TwentyOne, opponents: Array, policy: Policy | None) -> Sums:
    """Every seat and history, weighted by how often a player who always twists comes to it."""
    sums: Sums = []
    for index in game.seats:
        seat = seat_against(game if is_exact(game) else replace(game, decks=None), index, opponents)
        turn, showdown = seat.turn, seat.showdown
        twist = seat.best if policy is None else showdown.twist(index, situation_table(policy))
        values, gains = turn.back_up(seat.sticking, turn.by_hand(twist))
        reach = showdown.allowed(index, showdown.reach(index, np.ones_like(twist))[..., turn.deciding])
        sticking = seat.sticking[..., turn.deciding]
        worth = [sticking, sticking + gains] if policy is None else [values[..., turn.deciding]]
        weight = (reach * seat.presence[..., turn.deciding]).sum(axis=(0, 1))
        weighted = np.column_stack([(reach * one).sum(axis=(0, 1)) + showdown.losing * weight for one in worth])
        cards, soft, total = turn.kinds[turn.kind[turn.deciding]].T
        sums.append(((soft, total, cards), weight, weighted))
    return sums


def _sums(env: CardEnv, policy: Policy | None) -> Sums:
    game = env.game
    if isinstance(game, Blackjack):
        return _blackjack(game, policy)
    if isinstance(game, TwentyOne):
        return _twenty_one(game, env.opponents, policy)
    model, listed = model_of(game), slice(len(game.all_states()))
    worth = model.q if policy is None else model.values(policy.played(model.observations))[:, None]
    total, upcard, soft = model.observations[listed].T
    return [((soft, total, upcard), np.ones(len(total)), worth[listed])]


def cell_values(env: CardEnv) -> dict[Cell, dict[str, float]]:
    """Each legal move's value in each cell, with the best play after it."""
    return _means(_sums(env, None), MOVES[:-1] if isinstance(env.game, Blackjack) else env.game.actions)


def state_values(env: CardEnv, policy: Policy) -> dict[Cell, float]:
    """What each hard and soft cell is worth to a policy."""
    return {cell: values["value"] for cell, values in _means(_sums(env, policy), ["value"]).items() if cell[0] < 2}
