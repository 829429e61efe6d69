"""The best chance of twisting on each kind of hand, given what sticking is worth on each hand."""

import numpy as np

from ...core.compiled import Array
from ...games.moves import DEALER_STANDS
from .turn import Turn

FAINT = 1e-9
"""The weight of a hand that a seat's own play never reaches, within its kind."""
_SWEEPS = 2
_NOISE = 1e-11
"""A gain smaller than this part of a hand's own worth is a tie."""


def documented_twist(turn: Turn) -> Array:
    """The move where nothing favours either, as in a situation that never comes up."""
    return np.asarray(turn.kinds[: turn.choices, 2] < DEALER_STANDS, float)


def best_by_kind(turn: Turn, dealt: Array, sticking: Array) -> Array:
    """The best move for each kind in one situation, when a kind's hands must all be played alike.

    This is branch and bound. A player who may tell the hands of each open kind apart does at least as
    well, and where that player's hands disagree, both moves are tried for the whole kind.
    """
    best_value, best = -np.inf, np.empty(0)
    open_ones = [np.full(turn.choices, np.nan)]
    tie = _NOISE * np.abs(sticking).max()
    while open_ones:
        fixed = open_ones.pop()
        twist = turn.by_hand(fixed)
        values, gains = turn.back_up(sticking, twist)
        bound = float(dealt @ values)
        if bound <= best_value + tie:
            continue
        reach = turn.reach(dealt, np.where(np.isnan(twist), gains > 0, twist))[turn.deciding]
        wish_to_twist, wish_to_stick = (turn.by_kind(reach * np.maximum(sign * gains, 0)) for sign in (1, -1))
        discord = np.minimum(wish_to_twist, wish_to_stick) * np.isnan(fixed)
        if discord.max() > tie:
            kind = discord.argmax()
            likely = float(wish_to_twist[kind] > wish_to_stick[kind])
            open_ones += [np.where(np.arange(len(fixed)) == kind, move, fixed) for move in (1 - likely, likely)]
        else:
            wish = np.where(turn.by_kind(reach) > 0, wish_to_twist - wish_to_stick, turn.by_kind(gains))
            best_value, best = bound, np.where(np.isnan(fixed), _decide(turn, wish, tie), fixed)
    return best


def _decide(turn: Turn, gains: Array, tie: Array | float) -> Array:
    return np.where(np.abs(gains) <= tie, documented_twist(turn), gains > 0)


def good_twist(turn: Turn, dealt: Array, sticking: Array) -> Array:
    """Play for any number of situations at once, which is the best on the infinite deck.

    From a pack, where a kind's hands differ, it is policy iteration, which no change to one kind improves.
    """
    tie = _NOISE * np.abs(sticking).max(axis=-1, keepdims=True)
    free = np.full((*sticking.shape[:-1], turn.deciding.stop), np.nan)
    gains = turn.back_up(sticking, free)[1]
    if len(turn.kind) == len(turn.kinds):
        return _decide(turn, gains, tie)
    twist = _decide(turn, turn.by_kind(turn.reach(dealt, np.maximum(gains > 0, FAINT))[..., turn.deciding] * gains), 0)
    for _ in range(_SWEEPS):
        reach = turn.reach(dealt, np.maximum(turn.by_hand(twist), FAINT))[..., turn.deciding]
        gains = turn.back_up(sticking, turn.by_hand(twist))[1]
        twist = _decide(turn, turn.by_kind(reach * gains), tie * turn.by_kind(reach))
    return twist
