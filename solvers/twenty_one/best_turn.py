"""The best play for one seat's turn, given the value of sticking on each hand."""

import numpy as np

from ...core.compiled import Array
from ...games.moves import DEALER_STANDS
from .turn import Turn

FAINT = 1e-9
"""The small weight given to a hand that a seat's own play never reaches, so that it still gets a sensible move."""
_SWEEPS = 2
_NOISE = 1e-11
"""A gain smaller than this fraction of the largest value of sticking counts as a tie."""


def documented_twist(turn: Turn) -> Array:
    """Return 1 (twist) for each hand under 17, else 0. This default decides ties, as in states that never occur."""
    return np.asarray(turn.kinds[: turn.choices, 2] < DEALER_STANDS, float)


def best_by_kind(turn: Turn, dealt: Array, sticking: Array) -> Array:
    """Return the best move (1 twists) for each observable hand: cards, softness and total, at one upcard and history.

    This is branch and bound. The bound is the value to a player who sees the exact cards of each undecided hand.
    Where that player's moves disagree on hands that look alike, both moves are tried for all of them.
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
    """Return 1 where twisting gains more than `tie`, 0 where it loses more, and otherwise the default move."""
    return np.where(np.abs(gains) <= tie, documented_twist(turn), gains > 0)


def quick_best_twist(turn: Turn, dealt: Array, sticking: Array) -> Array:
    """Return a policy for one turn: 1 to twist or 0 to stick, for each hand that an observation tells apart.

    `sticking` is the value of sticking on each hand, and its leading axes may hold many problems. The result is optimal
    on the infinite deck. From a pack, where hands that look alike differ in value, it comes from a few sweeps of policy
    iteration.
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
