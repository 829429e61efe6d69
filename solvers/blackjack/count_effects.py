"""The figures behind card counting: each card's effect of removal, and the counts at which the best play changes."""

from itertools import pairwise

import numpy as np

from ...core.compiled import Array
from ...core.progress import Progress
from ...games.blackjack.game import Blackjack
from ...games.blackjack.shoe_episode import MAX_COUNT
from ...games.blackjack.shoe_game import BlackjackShoe
from ...games.cards import ACE, HI_LO, PACK, PACK_COUNTS, TEN
from ...games.chart import cell_of
from ...games.moves import INSURE, STAND
from ..analysis import ANY_HAND
from ..hands import all_hands
from ..protocols import IndexPlay
from .charts import hand_observations
from .composition import UpcardValues, composition_value

TAGS = HI_LO[ACE:]
_COUNTS = range(-MAX_COUNT - 4, MAX_COUNT + 5, 2)
_LEAST_DECKS = 1.0


def removal_effects(game: Blackjack) -> Array:
    """Return, by card value, how removing one from a fresh shoe changes the value of composition-dependent play."""
    assert game.counts is not None
    without = np.array([composition_value(game, game.counts - one) for one in np.eye(TEN, dtype=int)])
    return np.asarray(without - composition_value(game))


def shoe_at(true_count: float, decks: float) -> Array:
    """Return the expected number of unseen cards of each value, at a Hi-Lo `true_count` with `decks` decks left."""
    return np.asarray(decks * PACK_COUNTS * (1 - TAGS * true_count / (TAGS**2 @ PACK_COUNTS)))


def _by_cell(against: UpcardValues) -> dict[tuple[int, int], tuple[float, Array]]:
    """Return, by chart row, the mean true count after its two-card hands are dealt, and each move's mean value."""
    game, opening = against.game, against.opening
    unseen = against.shoe - all_hands().counts[opening]
    counts = -PACK * (unseen @ TAGS) / unseen.sum(axis=1)
    kind, row, _ = cell_of(game.columns(hand_observations(game).dealt))
    worth = np.where(against.legal[opening], against.by_cards[1][opening], -np.inf)
    worth = np.column_stack([worth, np.full(len(worth), -np.inf)])
    cells = {}
    for cell in set(zip(kind.tolist(), row.tolist(), strict=True)) - {(1, 21)}:
        weights = against.dealt * (kind == cell[0]) * (row == cell[1])
        cells[cell] = np.average(counts, weights=weights), weights[weights > 0] @ worth[weights > 0] / weights.sum()
    if game.insures(against.upcard):
        insuring = np.full(worth.shape[1], -np.inf)
        insuring[[STAND, INSURE]] = 0, against.dealt @ against.insurance
        cells[ANY_HAND] = against.dealt @ counts, insuring
    return cells


def index_plays(game: BlackjackShoe, progress: Progress | None = None) -> list[IndexPlay]:
    """Return the true counts at which the best move on two cards changes.

    Each count is solved for its average shoe, halfway to the cut card, and the crossings are interpolated.
    """
    decks = max(game.decks * (1 - game.penetration / 2), _LEAST_DECKS)
    plays = []
    for upcard in range(ACE, TEN + 1):
        steps = [_by_cell(UpcardValues(game.each_round, upcard, shoe_at(count, decks))) for count in _COUNTS]
        for hand in sorted(steps[0]):
            for (low, before), (high, after) in pairwise(step[hand] for step in steps):
                below, above = int(before.argmax()), int(after.argmax())
                if below != above:
                    lead, lag = before[below] - before[above], after[above] - after[below]
                    crossing = float(low + (high - low) * lead / (lead + lag))
                    if abs(crossing) <= MAX_COUNT:
                        plays.append(IndexPlay(hand, upcard, below, above, crossing))
        if progress:
            progress(upcard, TEN)
    return plays
