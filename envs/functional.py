"""Environments with pure `reset` and `step` functions in JAX, which work under `jit`, `vmap` and `scan`.

They deal no cards, and sample each step from the game's transition model. `step` returns one `done` flag, as gymnax did
before 1.0; `gymnax.py` has the later interface. This module needs the `jax` extra.
"""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..core.errors import require
from ..games.catalogue import DEFAULT_ENV
from ..games.options import Rules
from ..solvers.dynamics import dynamics_of
from .common.alias_method import FIRST_STATE, alias_tables_of
from .common.card_env import CardEnv
from .common.factory import EnvLike, make_env

if TYPE_CHECKING:
    import jax
    import jax.numpy as jnp
else:
    jax, jnp = require("jax", "jax"), require("jax.numpy", "jax")


class EnvParams(NamedTuple):
    """A game's transition model, as JAX arrays. The first five are the alias tables of `common/alias_method.py`."""

    firsts: jax.Array
    counts: jax.Array
    thresholds: jax.Array
    outcomes: jax.Array
    """Two outcomes for each column of the alias tables: the column's own, and then its alias."""
    payouts: jax.Array
    observations: jax.Array
    action_mask: jax.Array
    """Which actions are legal, by state and action."""
    max_steps_in_episode: int
    """A time limit for gymnax programs to read. `FunctionalEnv` itself never truncates an episode."""
    next_states: jax.Array
    """The state to which each outcome of the alias tables leads."""

    @property
    def legal(self) -> jax.Array:
        """Alias of `action_mask`."""
        return self.action_mask

    def replace(self, **changes: Any) -> "EnvParams":
        return self._replace(**changes)


class EnvState(NamedTuple):
    """The state of a `FunctionalEnv`."""

    number: jax.Array
    """The state's number in the transition model `P`, which can index an array of values."""
    time: jax.Array
    """The number of steps so far in the episode."""


@dataclass(frozen=True)
class Discrete:
    """A space of the integers from 0 to `n - 1`."""

    n: int
    shape: tuple[int, ...] = ()
    dtype: Any = np.int32

    def sample(self, key: jax.Array) -> jax.Array:
        return jax.random.randint(key, self.shape, 0, self.n)

    def contains(self, action: jax.Array) -> jax.Array:
        return jnp.logical_and(action >= 0, action < self.n)


@dataclass(frozen=True)
class Box:
    """A space of integer arrays from `low` to `high`, inclusive."""

    low: Any
    high: Any
    shape: tuple[int, ...]
    dtype: Any = np.int32

    def sample(self, key: jax.Array) -> jax.Array:
        return jax.random.randint(key, self.shape, self.low, self.high + 1)

    def contains(self, observation: jax.Array) -> jax.Array:
        return jnp.all((observation >= self.low) & (observation <= self.high))


def _scrambled(bits: jax.Array) -> jax.Array:
    """Return MurmurHash3's finaliser of 32 bits, in which every input bit affects every output bit."""
    bits = (bits ^ (bits >> 16)) * jnp.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * jnp.uint32(0xC2B2AE35)
    return jnp.bitwise_xor(bits, bits >> 16)


def _two_words(key: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Return two random 32-bit words from a key, without `jax.random.bits`, which would cost as much as the step.

    A key from `split` is random already. The scrambling is for keys that are made straight from small seeds.
    """
    *others, last = jax.random.key_data(key)
    first = functools.reduce(lambda so_far, word: _scrambled(so_far) ^ word, others)
    second = last ^ _scrambled(first + jnp.uint32(0x9E3779B9))
    first = first ^ _scrambled(second)
    return first, second ^ _scrambled(first)


def _at(array: jax.Array, index: jax.Array) -> jax.Array:
    """Return `array[index]`, without bounds checks."""
    return jnp.asarray(array.at[index.astype(jnp.uint32)].get(mode="promise_in_bounds"))


def _high_half(one: jax.Array, other: jax.Array) -> jax.Array:
    """Return the high 32 bits of a 32-bit product, by long multiplication, since JAX has no 64-bit ints by default."""
    high, low, other_high, other_low = one >> 16, one & 0xFFFF, other >> 16, other & 0xFFFF
    middle = high * other_low + ((low * other_low) >> 16)
    return high * other_high + (middle >> 16) + (((middle & 0xFFFF) + low * other_high) >> 16)


def _draw(params: EnvParams, first: jax.Array, count: jax.Array, bits: jax.Array) -> jax.Array:
    """Sample an outcome from a range of alias-table columns, with 32 random `bits`.

    The high half of `bits * count` picks the column, and the low half picks its own outcome or its alias.
    """
    column = first + _high_half(bits, count)
    is_alias = bits * count >= _at(params.thresholds, column)
    return _at(params.outcomes, 2 * column + is_alias)


def _deal(params: EnvParams, bits: jax.Array) -> jax.Array:
    """Sample a start state."""
    return _draw(params, params.firsts[FIRST_STATE], params.counts[FIRST_STATE], bits)


class FunctionalEnv:
    """A game as pure JAX functions.

    Compiled JAX code cannot raise, so an action that is illegal, or outside the action space, plays as action 0.
    """

    def __init__(self, env: CardEnv) -> None:
        dynamics = dynamics_of(env.game, env.opponents)
        tables = alias_tables_of(dynamics)
        self.name, self.game = env.game.name, env.game
        self.num_actions, self.num_states = len(env.game.actions), len(dynamics.start)
        self.default_params = EnvParams(
            firsts=jnp.asarray(tables.spans["first"]),
            counts=jnp.asarray(tables.spans["count"]),
            thresholds=jnp.asarray(tables.columns["threshold"]),
            outcomes=jnp.asarray(tables.outcome_by_slot(), jnp.int32),
            payouts=jnp.asarray(tables.payouts, jnp.float32),
            observations=jnp.asarray(dynamics.observations, jnp.int32),
            action_mask=jnp.asarray(dynamics.legal),
            max_steps_in_episode=env.game.longest_episode,
            next_states=jnp.asarray(tables.next_states, jnp.int32),
        )

    def reset(self, key: jax.Array, params: EnvParams | None = None) -> tuple[jax.Array, EnvState]:
        """Return the first observation and state of a new episode."""
        params = params or self.default_params
        state = EnvState(_deal(params, _two_words(key)[1]), jnp.int32(0))
        return self.get_obs(state, params), state

    def step(
        self, key: jax.Array, state: EnvState, action: Any, params: EnvParams | None = None
    ) -> tuple[jax.Array, EnvState, jax.Array, jax.Array, dict[str, jax.Array]]:
        """Return `(observation, state, reward, done, info)` after an action.

        As in gymnax, a step that ends an episode returns the first observation and state of the next.
        """
        params, end = params or self.default_params, self.num_states - 1
        action = jnp.asarray(action, jnp.int32)
        is_in_space = (action >= 0) & (action < self.num_actions)
        action = jnp.where(is_in_space, action, 0)
        for_the_move, for_the_deal = _two_words(key)
        pair = state.number * self.num_actions + action
        outcome = _draw(params, _at(params.firsts, pair), _at(params.counts, pair), for_the_move)
        next_state = _at(params.next_states, outcome)
        done = next_state == end
        after = EnvState(jnp.where(done, _deal(params, for_the_deal), next_state), jnp.where(done, 0, state.time + 1))
        info = {
            "action_mask": self.action_mask(after, params),
            "illegal_action": ~(is_in_space & _at(params.action_mask.ravel(), pair)),
            "discount": jnp.where(done, 0.0, 1.0),
        }
        return self.get_obs(after, params), after, _at(params.payouts, outcome), done, info

    def get_obs(self, state: EnvState, params: EnvParams | None = None) -> jax.Array:
        """Return the observation in a state."""
        return _at((params or self.default_params).observations, state.number)

    def action_mask(self, state: EnvState, params: EnvParams | None = None) -> jax.Array:
        """Return which actions are legal in a state."""
        return _at((params or self.default_params).action_mask, state.number)

    def action_space(self, params: EnvParams | None = None) -> Discrete:
        return Discrete(self.num_actions)

    def observation_space(self, params: EnvParams | None = None) -> Box:
        highest = np.array(list(self.game.sizes.values()), np.int32) - 1
        return Box(np.zeros_like(highest), highest, highest.shape)


def make(env: EnvLike = DEFAULT_ENV, *, rules: Rules = None, **options: Any) -> tuple[FunctionalEnv, EnvParams]:
    """Make an environment of pure JAX functions, with the interface of gymnax before 1.0.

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
    FunctionalEnv
        The environment.
    EnvParams
        The default parameters, which hold the transition model.

    Examples
    --------
    >>> import jax
    >>> env, params = twentyone.envs.functional.make("classic")
    >>> reset_key, step_key = jax.random.split(jax.random.key(0))
    >>> observation, state = env.reset(reset_key, params)
    >>> observation, state, reward, done, info = jax.jit(env.step)(step_key, state, 0, params)  # stick
    >>> observation.shape, bool(done)
    ((3,), True)
    """
    functional = FunctionalEnv(make_env(env, rules, **options))
    return functional, functional.default_params
