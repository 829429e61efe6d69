"""The environments for gymnax 1.0 and later, which its wrappers take. This module needs the `gymnax` extra."""

from typing import TYPE_CHECKING, Any

from ..core.errors import require
from ..games.catalogue import DEFAULT_ENV
from ..games.options import Rules
from .common.factory import EnvLike, make_env

if TYPE_CHECKING:
    from gymnax.environments import environment, spaces
else:
    environment = require("gymnax.environments.environment", "gymnax")
    spaces = require("gymnax.environments.spaces", "gymnax")

import jax
import jax.numpy as jnp

from .functional import EnvParams, EnvState, FunctionalEnv


class GymnaxEnv(environment.Environment):  # type: ignore[misc]
    """A `FunctionalEnv` as gymnax's own `Environment`. The final observation of a finished round is all zeros."""

    def __init__(self, functional: FunctionalEnv) -> None:
        self.functional = functional

    @property
    def name(self) -> str:
        return self.functional.name

    @property
    def num_actions(self) -> int:
        return self.functional.num_actions

    @property
    def default_params(self) -> EnvParams:
        """The game's parameters, with a time limit that is too long to cut an episode short."""
        params = self.functional.default_params
        return params.replace(max_steps_in_episode=params.max_steps_in_episode + 1)

    def reset_env(self, key: jax.Array, params: EnvParams) -> tuple[jax.Array, EnvState]:
        return self.functional.reset(key, params)

    def step_env(self, key: jax.Array, state: EnvState, action: Any, params: EnvParams) -> tuple[Any, ...]:
        _, after, reward, terminated, info = self.functional.step(key, state, action, params)
        after = EnvState(jnp.where(terminated, self.functional.num_states - 1, after.number), state.time + 1)
        return self.get_obs(after, params), after, reward, terminated, info

    def step(self, key: jax.Array, state: EnvState, action: Any, params: EnvParams | None = None) -> tuple[Any, ...]:
        """Step with autoreset. `info["action_mask"]` matches the observation, which may be the next episode's first."""
        observation, after, *results, info = super().step(key, state, action, params)
        return observation, after, *results, info | {"action_mask": self.action_mask(after, params)}

    def get_obs(self, state: EnvState, params: EnvParams | None = None, key: Any = None) -> jax.Array:
        return self.functional.get_obs(state, params)

    def action_mask(self, state: EnvState, params: EnvParams | None = None) -> jax.Array:
        return self.functional.action_mask(state, params)

    def is_terminated(self, state: EnvState, params: EnvParams) -> jax.Array:
        return jnp.equal(state.number, self.functional.num_states - 1)

    def action_space(self, params: EnvParams | None = None) -> Any:
        return spaces.Discrete(self.num_actions)

    def observation_space(self, params: EnvParams | None = None) -> Any:
        box = self.functional.observation_space()
        return spaces.Box(box.low, box.high, box.shape, box.dtype)


def make(env: EnvLike = DEFAULT_ENV, *, rules: Rules = None, **options: Any) -> tuple[GymnaxEnv, EnvParams]:
    """Make an environment for gymnax 1.0 or later, as `gymnax.make` does.

    Parameters
    ----------
    env
        An id, a game's name or an environment. It must have the transition model `P` under its rules.
    rules
        The game's options by name, such as `{"peek": True}`. Only with an id or a name.
    **options
        The game's options as keywords, in place of `rules` or beside it.

    Returns
    -------
    GymnaxEnv
        The environment.
    EnvParams
        The default parameters, which hold the transition model.

    Examples
    --------
    >>> import jax
    >>> env, params = twentyone.envs.gymnax.make("classic")  # doctest: +SKIP
    >>> observation, state = env.reset(jax.random.key(0), params)  # doctest: +SKIP
    >>> observation.shape  # doctest: +SKIP
    (3,)
    """
    made = GymnaxEnv(FunctionalEnv(make_env(env, rules, **options)))
    return made, made.default_params
