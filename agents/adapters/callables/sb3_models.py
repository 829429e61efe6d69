"""Finding a Stable-Baselines3 model's input from its spaces, and from the environment that it was trained on."""

import inspect
from contextlib import suppress
from typing import Any

import gymnasium as gym
import numpy as np

from ....core.compiled import Array
from ....core.errors import InputError
from ....games.fields import FIRST_FIELDS
from ..outputs import HIT_OR_STICK
from ..wrappers.stack import UserEnv
from .input_forms import BATCH, InputForm
from .methods import GREEDY, Caller

_GIVE_ITS_ENV = "give the environment that it was trained on, with its wrappers"


def is_model(caller: Caller) -> bool:
    """Return whether an agent has SB3's interface: two spaces, and `predict` with a `deterministic` parameter."""
    has_spaces = hasattr(caller.owner, "observation_space") and hasattr(caller.owner, "action_space")
    return has_spaces and GREEDY in caller.extras.values() and caller.function == getattr(caller.owner, "predict", None)


def _env_of(model: Any, default: str | None = None) -> UserEnv | None:
    """Return the twentyone environment that an SB3 model still holds, or else the one named `default`, or None."""
    if hasattr(model, "get_vec_normalize_env") and (env := model.get_env() or default):
        with suppress(InputError):
            return UserEnv(env)
    return None


def training_env(thing: Any) -> UserEnv | None:
    """Return the twentyone environment that a model still holds, if it has wrappers other than `FlattenObservation`."""
    env = _env_of(thing.__self__ if inspect.ismethod(thing) and thing.__name__ == "predict" else thing)
    return env if env and any(type(one) is not gym.wrappers.FlattenObservation for one in env.wrappers) else None


def rules_of_model(thing: Any, env: UserEnv) -> UserEnv | None:
    """Return the environment to try an SB3 model on, when its spaces do not fit `env`.

    That is the environment that it was trained on, or else `env`'s game under the default rules. The result is None if
    those rules are the same as `env`'s.
    """
    own = _env_of(thing, env.game.name)
    return own if own and own.game != env.game else None


def form_of(caller: Caller, env: UserEnv, shown: Array | None) -> InputForm:
    """Return the input form that fits a model's spaces. `shown` is a sample of `env`'s observations, or None."""
    model, game = caller.owner, env.game
    space, actions = model.observation_space, getattr(model.action_space, "n", None)
    if _are_alike(space, env.observation_space) and actions == env.action_count:
        _check_normaliser(caller, env, shown)
        return InputForm(None, BATCH)
    parts = [(game.fields, env.action_count), (tuple(FIRST_FIELDS), HIT_OR_STICK)]
    for fields, count in parts:
        sizes = [game.sizes[field] for field in fields]
        is_plain, is_one_hot = list(getattr(space, "nvec", ())) == sizes, space.shape == (sum(sizes),)
        if actions != count or not (is_plain or is_one_hot):
            continue
        if fields != game.fields and "dealer_upcard" in game.hidden_fields:
            raise InputError(f"{caller.name} is a model for classic, not for {game.name}")
        if is_one_hot:
            _check_one_hot(caller, sizes)
        return InputForm(fields, BATCH, is_one_hot)
    raise InputError(
        f"{caller.name} takes {space} and gives {model.action_space}, but {game.name} under these rules has "
        f"{env.observation_space} and {env.action_count} actions: {_GIVE_ITS_ENV}"
    )


def _are_alike(space: Any, other: Any) -> bool:
    """Return whether two spaces match in type and size. Bounds are ignored: a normaliser leaves them as they were."""
    if isinstance(space, gym.spaces.Dict) and isinstance(other, gym.spaces.Dict):
        return set(space) == set(other) and all(_are_alike(space[key], other[key]) for key in space)
    sizes = [np.asarray(getattr(one, "nvec", getattr(one, "n", 0))).tolist() for one in (space, other)]
    return type(space) is type(other) and space.shape == other.shape and sizes[0] == sizes[1]


def _last_seen(model: Any) -> Array | None:
    """Return the last observations of a model's training, which it keeps even through saving and loading."""
    seen = getattr(model, "_last_obs", None)
    return seen if isinstance(seen, np.ndarray) else None


def _check_normaliser(caller: Caller, env: UserEnv, shown: Array | None) -> None:
    """Refuse a model that was trained on normalised or scaled observations, if those of `env` are not."""
    model, seen = caller.owner, _last_seen(caller.owner)
    normaliser = model.get_vec_normalize_env() if hasattr(model, "get_vec_normalize_env") else None
    has_one = any(hasattr(wrapper, "obs_rms") for wrapper in env.wrappers)
    if normaliser is not None and normaliser.norm_obs and not has_one:
        raise InputError(f"{caller.name} was trained under VecNormalize, and this has none: {_GIVE_ITS_ENV}")
    if seen is None or shown is None or has_one:
        return
    saw_fractions, saw_negatives = (seen % 1).any() and not (shown % 1).any(), seen.min() < 0 <= shown.min()
    if saw_fractions or saw_negatives:
        raise InputError(f"{caller.name} was trained on scaled or normalised observations: {_GIVE_ITS_ENV}")


def _check_one_hot(caller: Caller, sizes: list[int]) -> None:
    """Refuse a model whose input has the width of a one-hot code, but held other numbers in training."""
    space, seen = caller.owner.observation_space, _last_seen(caller.owner)
    if seen is None:
        is_one_hot = (space.low == 0).all() and (space.high == 1).all()
    else:
        blocks = np.split(seen, np.cumsum(sizes)[:-1], axis=-1)
        is_one_hot = np.isin(seen, (0, 1)).all() and all((block.sum(axis=-1) == 1).all() for block in blocks)
    if not is_one_hot:
        problem = "was trained on more than one-hot codes, as under VecNormalize"
        raise InputError(f"{caller.name} {problem}: {_GIVE_ITS_ENV}")
