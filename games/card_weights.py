"""The option `card_weights`: an infinite deck whose values do not come in a pack's proportions."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..core.compiled import Array
from ..core.errors import InputError, check_number
from .cards import ACE, PACK, PACK_COUNTS, TEN, value_name

Weights = tuple[float, ...] | None
MOST_WEIGHT = 1e9
RAREST = 1e-6
"""The smallest probability of a card value, other than 0, that is held faithfully in the 31 bits used to draw it."""


def read_weights(name: str, given: Any) -> Weights:
    """Check the ten weights that a user gave, from Aces to tens, and return them as a tuple. None stays None."""
    if given is None:
        return None
    weights = list(given) if isinstance(given, Iterable) and not isinstance(given, str | dict | set) else []
    if len(weights) != TEN:
        raise InputError(f"{name} is ten numbers, from Aces to tens, not {given!r}")
    for value, weight in enumerate(weights, start=ACE):
        check_number(f"the weight of {value_name(value)}s in {name}", weight, 0, MOST_WEIGHT)
    if not any(weights):
        raise InputError(f"{name} are all 0, so no card could be dealt")
    if any(0 < weight < RAREST * sum(weights) for weight in weights):
        raise InputError(f"each of {name} must be 0, or at least {RAREST:g} of their sum")
    return tuple(int(weight) if float(weight).is_integer() else float(weight) for weight in weights)


def check_deck_is_infinite(weights: Weights, **finite: object) -> None:
    """Refuse weights that come with a finite shoe, which is when any option in `finite` is not None."""
    for name, value in finite.items():
        if weights is not None and value is not None:
            raise InputError(f"card_weights are for the infinite deck, so they go with {name}=None, not {value}")


def proportions_of(weights: Weights) -> Array:
    """Return the expected number of cards of each value in 52, Aces first."""
    if weights is None:
        return PACK_COUNTS
    return np.asarray(np.array(weights, float) * PACK / sum(weights))


def chances_of(weights: Weights) -> Array:
    """Return the probability of drawing each value, Aces first."""
    return np.asarray(proportions_of(weights) / PACK)
