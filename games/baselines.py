"""Simple policies for any game of totals, as functions of a batch of observations and their action masks."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from ..core.compiled import Array
from .cards import LIMIT, TEN
from .fields import TOTAL, USABLE_ACE
from .moves import DEALER_STANDS, HIT, STAND

Baseline = Callable[[Array, Array], Array]
"""Maps observations and action masks to actions or probabilities, reading only the total, upcard and usable Ace."""
RuleOfThumb = Callable[[Mapping[str, Array]], Array]
"""Maps a batch of observations, as arrays by field name, to actions. A rule of thumb may read any field of a round."""
STICKING_TOTALS = range(2, LIMIT + 2)


def _hit_where(hits: Array, masks: Array) -> Array:
    return np.where(hits & masks[:, HIT], HIT, STAND)


def stick_at(total: int, observations: Array, masks: Array) -> Array:
    """Hit below `total` where that is legal, and otherwise stand."""
    return _hit_where(observations[:, TOTAL] < total, masks)


def never_bust(observations: Array, masks: Array) -> Array:
    """Hit while no card can bust the hand, but stand on a soft 18 or better."""
    total, is_soft = observations[:, TOTAL], observations[:, USABLE_ACE] > 0
    return _hit_where(np.where(is_soft, total < 18, total + TEN <= LIMIT), masks)


def any_legal_move(observations: Array, masks: Array) -> Array:
    """Return the uniform distribution over the legal actions."""
    return np.asarray(masks / masks.sum(axis=1, keepdims=True))


BASELINES: dict[str, Baseline] = {
    "dealer": partial(stick_at, DEALER_STANDS),
    "never-bust": never_bust,
    "random": any_legal_move,
    **{f"stick-{total}": partial(stick_at, total) for total in STICKING_TOTALS},
}
