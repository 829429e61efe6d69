"""Each seat's best response, simplified for print: the total to stick on, by cards held and earlier seats' results."""

import itertools
from collections.abc import Sequence

import numpy as np

from ...core.compiled import Array
from ...games.cards import LIMIT
from ...games.twenty_one.rules import OUT, TRICK
from ..protocols import Lines
from .best_turn import FAINT
from .seat import Seat

NEVER = LIMIT + 1
"""A threshold for sticking that no hand reaches, for a hand that always twists."""
_LOWEST = 12
_LEANING = 1e-12
"""The weight that breaks ties in the printed strategy in favour of the best response's move."""
_NEGLIGIBLE = 1e-12
"""A hand is taken not to occur if its probability is below this fraction of the likeliest hand's."""
_AFTER_A_TRICK = "Someone has five cards"


def _in_words(shows: Sequence[int]) -> str:
    """Return the printed strategy's heading for the earlier seats' results, `shows`, such as "1 has stuck"."""
    if not shows:
        return "Nobody has played"
    if TRICK in shows:
        return _AFTER_A_TRICK
    stuck = sum(cards != OUT for cards in shows)
    return {0: "Nobody has stuck", 1: "1 has stuck"}.get(stuck, f"{stuck} have stuck")


def card_of(seat: Seat) -> tuple[Lines, Array]:
    """Return a seat's printable strategy, as totals to stick from, and its probabilities of twisting under that.

    One printed line, such as "1 has stuck", covers several states. It gets the totals that are best on average over
    those states. There is no line for after a five-card trick, when sticking cannot win and the seat always twists.
    """
    turn, showdown, fitted = seat.turn, seat.showdown, seat.for_fitting
    cards, soft, total = turn.kinds[: turn.choices].T
    gains = turn.by_kind(fitted.weighted_gains(showdown.reach(seat.seat, np.maximum(seat.best, FAINT)), seat.best))
    gains += _LEANING * np.abs(gains).max(axis=-1, keepdims=True) * (2 * seat.best - 1)
    chances = turn.by_kind(showdown.reach(seat.seat, np.ones(seat.best.shape)) * fitted.opponent_reach)
    words = np.array([_in_words(shows) for shows in itertools.product(range(OUT, TRICK + 1), repeat=seat.seat)])
    lines: Lines = {}
    twist = np.ones(seat.best.shape)
    for line in sorted(set(words) - {_AFTER_A_TRICK}, key=lambda line: (line[0].isdigit(), line)):
        if line.startswith("Nobody") and seat.seat == showdown.dealer:  # the dealer has won
            continue
        of_line = gains[:, words == line].sum(axis=(0, 1))
        occurs = chances[:, words == line].sum(axis=(0, 1)) > _NEGLIGIBLE * chances.max()
        sticks = np.zeros((TRICK, 2), int)
        for held, is_soft in {*zip(cards.tolist(), soft.tolist(), strict=True)}:
            alike = (cards == held) & (soft == is_soft)
            worth = [of_line[alike & (total < first)].sum() for first in range(_LOWEST, NEVER + 1)]
            sticks[held, is_soft] = _LOWEST + int(np.argmax(worth))
        sticks[2][sticks[2] == LIMIT] = NEVER  # two cards never make a 21 that has a turn
        sticks[TRICK - 1, 1] = NEVER  # a soft hand cannot bust, so the fifth card is sure to make a trick
        twist[:, words == line] = total < sticks[cards, soft]
        shown = {(held, is_soft): int(sticks[held, is_soft]) for held, is_soft, _ in turn.kinds[: turn.choices][occurs]}
        lines[str(line)] = {held: (shown.get((held, 0)), shown.get((held, 1))) for held in range(2, TRICK)}
    return lines, showdown.allowed(seat.seat, twist)
