"""What a policy is scored on, where that is not the plain mean of a round's return."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isfinite

import numpy as np

from ..core.compiled import Array
from ..core.errors import InputError, check_number

Utility = Callable[[float], float]


@dataclass(frozen=True)
class Objective:
    """The mean return with each step discounted by `gamma`, or the mean `utility` of the return."""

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
        return self.gamma == 1 and self.utility is None

    @property
    def measure(self) -> str:
        """What a score under it is called."""
        if self.utility is not None:
            return "Mean utility"
        return "Value" if self.is_plain else f"Discounted value (gamma={self.gamma:g})"

    def to_dict(self) -> dict[str, float | str | None]:
        name = None if self.utility is None else getattr(self.utility, "__name__", type(self.utility).__name__)
        return {"gamma": float(self.gamma), "utility": name}

    def worth(self, returns: Array) -> Array:
        """The utility of each return. The function is asked once about each distinct one."""
        if self.utility is None:
            return returns
        distinct, which = np.unique(rounded(returns), return_inverse=True)
        return np.array([_utility_of(self.utility, one) for one in distinct.tolist()])[which]


def rounded(returns: Array) -> Array:
    """Without the rounding error that would tell equal amounts apart, and without minus zero."""
    return np.asarray(returns.round(12) + 0.0)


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
