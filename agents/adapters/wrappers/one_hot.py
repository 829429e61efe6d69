"""The one-hot code of Gymnasium's `FlattenObservation`, for a whole batch of observations at once."""

from collections.abc import Sequence
from itertools import accumulate

import gymnasium as gym
import numpy as np
from numpy.typing import DTypeLike

from ....core.compiled import Array
from ....core.errors import InputError
from ..object_graph import overrides_a_method
from .stack import UserEnv


def one_hot(observations: Array, sizes: Sequence[int], dtype: DTypeLike | None) -> Array:
    """Return the one-hot codes of the fields, side by side, for one observation or a batch. Fields have `sizes`."""
    rows = observations.reshape(-1, len(sizes))
    if np.count_nonzero((rows < 0) | (rows >= sizes)):
        raise InputError(f"an observation has no one-hot code unless its fields are from 0 to below {list(sizes)}")
    *starts, width = accumulate(sizes, initial=0)
    codes = np.zeros((len(rows), width), dtype)
    codes[np.arange(len(rows))[:, None], rows + np.array(starts, int)] = 1
    return codes if observations.ndim > 1 else codes[0]


def only_flattens(env: UserEnv) -> bool:
    """Return whether the only wrapper that matters is Gymnasium's `FlattenObservation`, just as it comes."""
    if len(env.wrappers) != 1 or env.masker is not None:
        return False
    (wrapper,) = env.wrappers
    return (
        type(wrapper) is gym.wrappers.FlattenObservation
        and not overrides_a_method(wrapper)
        and getattr(wrapper.func, "__module__", None) == type(wrapper).__module__
        and wrapper.env.observation_space is env.unwrapped.observation_space
    )
