"""The built-in policy `four-lines`: a rule of thumb for Twenty-One that a child can learn, near the equilibrium."""

from collections.abc import Mapping

import numpy as np

from ...core.compiled import Array
from ..moves import STICK, TWIST
from .rules import OUT, TRICK


def four_lines(seen: Mapping[str, Array]) -> Array:
    """Return the action for each of a batch of observations, given as arrays by field name.

    1. Your number is 15, plus 1 for each opponent who is still in, plus 1 for each who has stuck, and at most 20.
    2. Twist below your number. With a usable Ace, twist below 19 as well.
    3. With four cards, twist for a five-card trick on 17 or less, or on any usable Ace.
    4. If someone has a five-card trick, keep twisting.
    """
    shows = np.column_stack([column for field, column in seen.items() if field.endswith("_shows")])
    total, is_soft = seen["total"], seen["usable_ace"] > 0
    still_in, have_stuck = (shows != OUT).sum(axis=1), (shows > OUT).sum(axis=1)
    number = np.minimum(15 + still_in + have_stuck, 20)
    is_below = total < np.where(is_soft, np.maximum(number, 19), number)
    goes_for_the_trick = (seen["cards"] == TRICK - 1) & (is_soft | (total <= 17))
    twists = is_below | goes_for_the_trick | (shows == TRICK).any(axis=1)
    return np.where(twists & (seen["forced"] == 0), TWIST, STICK)
