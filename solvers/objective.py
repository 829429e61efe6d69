"""The objective on which a policy is scored: the expected return, the discounted return or the expected utility."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isfinite

import numpy as np

from ..core.compiled import Array
from ..core.errors import InputError, check_number

Utility = Callable[[float], float]


@dataclass(frozen=True)
class Objective:
    """What a policy should maximise: the expected return discounted by `gamma`, or the return's expected `utility`."""

    gamma: float = 1.0
    utility: Utility | None = None

    def __post_init__(self) -> None:
        check_number("gamma", self.gamma, 0, 1)
        if self.utility is not None and not callable(self.utility):
            raise InputError(f"utility must be a function of a round's return, not {self.utility!r}")
        if self.utility is not None and self.gamma != 1:
            raise InputError("give gamma or utility, not both: a utility could be taken before discounting or after")

    @property
    def is_plain(self) -> bool:
        """Whether the objective is the expected return, with no discount and no utility."""
        return self.gamma == 1 and self.utility is None

    @property
    def measure(self) -> str:
        """The heading under which a score for this objective is printed."""
        if self.utility is not None:
            return "Mean utility"
        return "Value" if self.is_plain else f"Discounted value (gamma={self.gamma:g})"

    def to_dict(self) -> dict[str, float | str | None]:
        name = None if self.utility is None else getattr(self.utility, "__name__", type(self.utility).__name__)
        return {"gamma": float(self.gamma), "utility": name}

    def worth(self, returns: Array) -> Array:
        """Return the utility of each of `returns`, calling the utility function once for each distinct return."""
        if self.utility is None:
            return returns
        amounts, which = np.unique(rounded(returns), return_inverse=True)
        return np.array([_utility_of(self.utility, one) for one in amounts.tolist()])[which]


def rounded(returns: Array) -> Array:
    """Round returns to 12 decimals and turn -0.0 into 0.0, so that equal amounts compare equal."""
    return np.asarray(returns.round(12) + 0.0)


def distinct(amounts: Array) -> tuple[Array, Array]:
    """Return the amounts that differ once `rounded`, in order but not rounded, and each amount's index among those."""
    _, firsts, which = np.unique(rounded(amounts), return_index=True, return_inverse=True)
    return amounts[firsts], which


def _utility_of(utility: Utility, amount: float) -> float:
    try:
        with np.errstate(all="ignore"):
            worth = float(utility(amount))
    except Exception as error:
        raise InputError(f"utility fails on the return {amount:g}, which can occur: {error!r}") from error
    if not isfinite(worth):
        raise InputError(f"utility gives {worth} for the return {amount:g}, which can occur: it must be finite")
    return worth


PLAIN = Objective()
