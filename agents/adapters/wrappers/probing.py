"""Putting a stand-in for the game under the user's wrappers, to find how they transform observations and actions.

Under `fixed_observations` the game shows any observation that is asked for, so that an agent can be tabulated. Under
`recording` it deals real cards, and keeps a record. Wrappers that only log, or only change rewards, are bypassed.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn, Self

import gymnasium as gym
import numpy as np

from ....core.compiled import Array
from ....core.errors import InputError, one_line
from ....envs.common.card_env import OBSERVATION_DTYPE, Step, action_number
from ....envs.common.unwrapping import inner_attribute
from ....games.game import Game
from .one_hot import one_hot, only_flattens
from .single_from_vector import FirstSubEnv, RepeatedEnv
from .stack import UserEnv, names_of


class NotTabular(InputError):
    """An agent's actions do not follow from the observation alone. The message is a clause that says why."""


class AgentInput(NamedTuple):
    """What an agent is given at one step, or at a batch of steps."""

    observation: Array
    """The game's own observation."""
    shown: Any
    """The observation as the wrappers pass it to the agent."""
    info: dict[str, Any]
    mask: Array

    def copy(self) -> "AgentInput":
        """Return the input with its own copy of `shown`, which a wrapper then cannot overwrite."""
        shown = self.shown.copy() if isinstance(self.shown, np.ndarray) else deepcopy(self.shown)
        return AgentInput(self.observation, shown, self.info, self.mask)


def flat(shown: Any) -> Array:
    """Return the numbers in an observation of any space, as a flat array."""
    if isinstance(shown, Mapping):
        shown = tuple(shown.values())
    if isinstance(shown, tuple):
        return np.concatenate([flat(part) for part in shown])
    return np.array(shown).ravel()


def _stack(parts: list[Any]) -> Any:
    if isinstance(parts[0], Mapping):
        return {key: _stack([part[key] for part in parts]) for key in parts[0]}
    return np.array(parts)


@dataclass(frozen=True)
class AgentInputs:
    """The inputs for some of the game's observations, which an agent can take one by one or as a batch."""

    observations: Array
    one_by_one: Callable[[], Iterable[AgentInput]]
    """A function that yields the inputs one at a time.

    It sets the environment's mask for each, so that an agent may call `env.action_masks()` itself.
    """
    native_batch: AgentInput | None = None
    """All the inputs as one batch, if that can be had without calling the wrappers on each."""

    @staticmethod
    def direct(game: Game, observations: Array) -> "AgentInputs":
        """Return inputs that are the game's own observations, as a batch only, with no environment behind them."""
        legal = game.masks(observations)
        batch = AgentInput(observations, observations.copy(), {"action_mask": legal.astype(np.int8)}, legal)
        return AgentInputs(observations, tuple, batch)

    def batch(self) -> AgentInput:
        if self.native_batch is not None:
            return self.native_batch
        inputs = [one.copy() for one in self.one_by_one()]
        shown, masks = _stack([one.shown for one in inputs]), np.array([one.mask for one in inputs])
        return AgentInput(self.observations, shown, {"action_mask": masks.astype(np.int8)}, masks)

    def flattened(self) -> Array:
        """Return what the agent is shown, as a row of numbers for each observation."""
        return np.array([flat(one.shown) for one in self.one_by_one()])


class _Interceptor(gym.Wrapper[Any, Any, Any, Any]):
    """A wrapper that is inserted between the user's wrappers and the game, and sees the actions that reach the game."""

    outer: Any
    """The outermost wrapper, as a single environment."""
    failure: type[InputError] = InputError
    """The error to raise when a wrapper fails."""

    def __init__(self, user_env: UserEnv) -> None:
        super().__init__(user_env.unwrapped)
        self.user_env, self.game = user_env, user_env.game

    def __getattr__(self, name: str) -> Any:
        return getattr(self.env, name)  # a wrapper may reach for what the game offers

    @contextmanager
    def inserted(self, **attributes: Any) -> Iterator[Self]:
        """Until the context ends, put this object under the user's wrappers, and set `attributes` on the game."""
        repeated = None
        inner: Any = self
        vector_env = next((layer for layer in self.user_env.layers[:-1] if not inner_attribute(layer)), None)
        with ExitStack() as stack:
            for wrapper in reversed(self.user_env.wrappers):
                if repeated is None and not isinstance(wrapper, gym.Wrapper):
                    inner = repeated = RepeatedEnv(vector_env, inner)
                _swap(stack, wrapper, **{str(inner_attribute(wrapper)): inner})
                inner = wrapper
            self.outer = inner if repeated is None else FirstSubEnv(inner, repeated)
            _swap(stack, self.env, **attributes)
            yield self

    def reset_outer(self) -> tuple[Any, dict[str, Any]]:
        try:
            shown, info = self.outer.reset()
        except Exception as error:
            self._fail("reset", error)
        return shown, info

    def step_outer(self, action: Any) -> Step:
        try:
            shown, reward, terminated, truncated, info = self.outer.step(action)
        except Exception as error:
            self._fail("step", error)
        return shown, reward, terminated, truncated, info

    def _fail(self, call: str, error: Exception) -> NoReturn:
        if isinstance(error, InputError) or not self.user_env.wrappers:
            raise error
        problem = one_line(repr(error))
        raise self.failure(f"Gymnasium's {call}() fails under {names_of(self.user_env.wrappers)}: {problem}") from error

    def mask_for(self, legal: Array) -> Array:
        """Return the action mask that the agent sees through the wrappers, given the game's own."""
        if self.user_env.masker is not None:
            return np.asarray(self.user_env.masker.action_masks(), bool)
        if self.user_env.wrappers and self.user_env.renumbers_actions:
            return np.ones(self.user_env.action_count or 0, bool)
        return legal


class FixedObservationEnv(_Interceptor):
    """A stand-in for the game that deals no cards, and gives the wrappers whatever observation it is told to."""

    failure = NotTabular  # a wrapper that needs more, such as an entry of `info`, may still work in a rollout

    def __init__(self, user_env: UserEnv) -> None:
        super().__init__(user_env)
        self._as_tuple = isinstance(self.env.observation_space, gym.spaces.Tuple)
        self._expected: str | None = None

    def inputs_for(self, observations: Array) -> AgentInputs:
        direct = AgentInputs.direct(self.game, observations).batch()
        if only_flattens(self.user_env):
            codes = one_hot(observations, list(self.game.sizes.values()), self.user_env.observation_space.dtype)
            flattened = direct._replace(shown=codes)
            return AgentInputs(observations, lambda: self._each_of(flattened, codes.copy()), flattened)
        if self.user_env.wrappers or self.user_env.masker is not None:
            return AgentInputs(observations, lambda: map(self.show, observations, direct.mask))
        return AgentInputs(observations, lambda: self._each_of(direct, self._as_the_game_shows(observations)), direct)

    def _as_the_game_shows(self, observations: Array) -> Iterable[Any]:
        return map(tuple, observations.tolist()) if self._as_tuple else observations.astype(OBSERVATION_DTYPE)

    def _each_of(self, batch: AgentInput, shown: Iterable[Any]) -> Iterator[AgentInput]:
        """Yield the agent's input for each observation of a batch: a fast path that calls no wrapper."""
        attributes, masks = vars(self.env), batch.info["action_mask"]
        for observation, seen, mask, legal in zip(batch.observation, shown, masks, batch.mask, strict=True):
            attributes["_mask"] = mask
            yield AgentInput(observation, seen, {"action_mask": mask}, legal)

    def show(self, observation: Array, legal: Array) -> AgentInput:
        """Return the agent's input when the game has this observation and these legal actions."""
        self._observation, self._legal, self._expected = observation, legal, "reset"
        shown, info = self.reset_outer()
        return AgentInput(observation, shown, info, self.mask_for(legal))

    def send(self, action: Any) -> int:
        """Return the move that the wrappers pass to the game, when `action` answers the last observation shown."""
        self._expected = "step"
        _, _, terminated, truncated, _ = self.step_outer(action)
        if terminated or truncated or self._expected:
            self._refuse_interference()
        return self._move

    def _refuse_interference(self) -> NoReturn:
        raise NotTabular(f"the game is dealt or played differently under {names_of(self.user_env.wrappers)}")

    def _observe(self, call: str) -> tuple[Any, dict[str, Any]]:
        """Return the fixed observation and info. Refuse a `call`, "reset" or "step", that a wrapper made on its own."""
        if call != self._expected:
            self._refuse_interference()
        self._expected = None
        mask = self._legal.astype(np.int8)
        vars(self.env)["_mask"] = mask  # so that `action_masks()` tells the truth
        shown = tuple(self._observation.tolist()) if self._as_tuple else self._observation.astype(OBSERVATION_DTYPE)
        return shown, {"action_mask": mask}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None or options:
            self._refuse_interference()
        return self._observe("reset")

    def step(self, action: Any) -> Step:
        shown, info = self._observe("step")
        self._move = action_number(self.game, action)
        return shown, 0.0, False, False, info | {"illegal_action": not self._legal[self._move]}


class RecordingEnv(_Interceptor):
    """The game with real cards, which records its own moves and returns, whatever the wrappers make of them."""

    def __init__(self, user_env: UserEnv) -> None:
        super().__init__(user_env)
        self.moves: list[tuple[Array, int]] = []
        """Each observation so far, with the move that reached the game."""
        self.episodes: list[Array] = []
        """A row for each episode that has ended: the return, and then the game's statistics, such as win and bust."""
        self.has_measures = user_env.unwrapped is user_env.bare
        """Whether statistics such as win and bust are recorded. `Blackjack-v1` has none, so they stay 0."""
        self.paid = 0.0
        """The sum of the rewards so far in the latest episode."""
        self.truncations = 0
        """How many episodes a wrapper has ended before the game did."""
        self._is_over = True
        self._instead: int | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        shown, info = self.env.reset(seed=seed, options=options)
        self._observation, self.paid, self._is_over = np.array(shown, np.int64), 0.0, False
        return shown, info

    def step(self, action: Any) -> Step:
        move = action_number(self.game, action if self._instead is None else self._instead)
        self.moves.append((self._observation, move))
        shown, reward, terminated, truncated, info = self.env.step(move)
        self._observation = np.array(shown, np.int64)
        self.paid += float(reward)
        if terminated:
            self._end_episode()
        return shown, float(reward), terminated, truncated, info

    def _end_episode(self) -> None:
        column, bare = np.zeros(1 + len(self.game.measures)), self.user_env.bare
        column[0], self._is_over = self.paid, True
        if self.has_measures:
            self.game.episode.measure(bare.tables[0], bare.rules[0], column[1:])
        self.episodes.append(column)

    def begin(self) -> AgentInput:
        """Start an episode through the wrappers, and return the agent's first input."""
        return self._agent_input(*self.reset_outer())

    def play(self, action: Any, instead: int | None = None) -> AgentInput | None:
        """Step the wrappers with `action`, and return the agent's next input, or None if the episode is over.

        If `instead` is given, the game makes that move, whatever the wrappers pass down.
        """
        self._instead = instead
        if instead is not None and isinstance(self.user_env.action_space, gym.spaces.Text):
            action = self.game.actions[instead]  # a TextWrapper takes no number
        shown, _, terminated, truncated, info = self.step_outer(action)
        if (terminated or truncated) and not self._is_over:
            self.truncations += 1
            self._end_episode()
        return None if terminated or truncated or self._is_over else self._agent_input(shown, info)

    def _agent_input(self, shown: Any, info: dict[str, Any]) -> AgentInput:
        bare = self.user_env.bare
        self.legal = bare.action_masks() if self.has_measures else self.game.masks(self._observation)
        return AgentInput(self._observation, shown, info, self.mask_for(self.legal))


class _HiddenCards:
    """A stand-in for the cards in play, which no observation determines. Reading it raises `NotTabular`."""

    def _peek(self, *_: Any) -> NoReturn:
        raise NotTabular("it or a wrapper looks at the cards inside the environment, and not just at the observation")

    __getattr__ = __getitem__ = __iter__ = __len__ = _peek


def _swap(stack: ExitStack, owner: Any, **values: Any) -> None:
    """Set attributes of `owner` until `stack` closes."""
    attributes = vars(owner)
    for name, value in values.items():
        if name in attributes:
            stack.callback(attributes.__setitem__, name, attributes[name])
        else:
            stack.callback(attributes.pop, name)
        attributes[name] = value


def fixed_observations(env: UserEnv) -> AbstractContextManager[FixedObservationEnv]:
    """Until the context ends, put under `env`'s wrappers a stand-in that shows chosen observations and no cards."""
    cards = ("tables",) if env.unwrapped is env.bare else ("player", "dealer")
    return FixedObservationEnv(env).inserted(_mask=None, **dict.fromkeys(cards, _HiddenCards()))


@contextmanager
def recording(env: UserEnv, seed: int) -> Iterator[RecordingEnv]:
    """Seed `env` and record the moves and returns under its wrappers. Play changes `env`, so back it up first."""
    with RecordingEnv(env).inserted(render_mode=None, illegal="stand") as recorder:
        env.unwrapped.reset(seed=seed)
        yield recorder
