"""`UserEnv`: a user's environment with its stack of wrappers, sorted by what each wrapper can change."""

from copy import copy
from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorActionWrapper, VectorObservationWrapper, VectorRewardWrapper, VectorWrapper

from ....core.errors import InputError, join_words
from ....envs.common.factory import EnvLike, make_env
from ....envs.common.unwrapping import PASSIVE_WRAPPERS, inner_attribute, layers_of
from ....games.options import Rules, merge_rules

_LIBRARIES = ("gymnasium", "stable_baselines3", "minari", "twentyone")
_REMEMBERING = (
    *("DelayObservation", "FrameStackObservation", "MaxAndSkipObservation", "RepeatAction", "StickyAction"),
    *("TimeAwareObservation", "VecFrameStack"),
)


def _is(wrapper: Any, *names: str) -> bool:
    """Return whether a wrapper is a known library's class with one of these names, without importing the library."""
    return type(wrapper).__name__ in names and type(wrapper).__module__.startswith(_LIBRARIES)


def _steps_as(wrapper: Any, *kinds: Any) -> bool:
    """Return whether a wrapper inherits `reset` and `step` from one of `kinds`, and so can do only what that does."""
    own = type(wrapper)
    return any(isinstance(wrapper, kind) and (own.reset, own.step) == (kind.reset, kind.step) for kind in kinds)


def _only_rewards(wrapper: Any) -> bool:
    if _is(wrapper, "VecNormalize"):
        return not wrapper.norm_obs
    return _is(wrapper, "NormalizeReward") or _steps_as(wrapper, gym.RewardWrapper, VectorRewardWrapper)


def _only_observations(wrapper: Any) -> bool:
    known = _is(wrapper, "VecNormalize", "VecFrameStack", "FrameStackObservation", "NormalizeObservation")
    return known or _steps_as(wrapper, gym.ObservationWrapper, VectorObservationWrapper)


def _may_change_rewards(wrapper: Any) -> bool:
    if _is(wrapper, "VecNormalize"):
        return bool(wrapper.norm_reward)
    harmless = _only_observations(wrapper) or _steps_as(wrapper, gym.ActionWrapper, VectorActionWrapper)
    return not harmless and not _is(wrapper, "TimeLimit", *_REMEMBERING)


def updating_flag(wrapper: Any) -> str | None:
    """Return the name of the flag that keeps an observation normaliser updating, or None for any other wrapper."""
    if hasattr(type(wrapper), "normalize_obs"):
        return "training" if wrapper.norm_obs else None
    return "update_running_mean" if "obs_rms" in vars(wrapper) and hasattr(wrapper, "update_running_mean") else None


def names_of(wrappers: list[Any]) -> str:
    """Return the class names of some wrappers, as in "A, B and C"."""
    return join_words(dict.fromkeys(type(wrapper).__name__ for wrapper in wrappers))


class UserEnv:
    """A user's environment, taken apart into its wrappers and its game.

    `env` is an instance with any wrappers, or a name or an id, whose options are in `rules` or given as keywords.
    """

    def __init__(self, env: EnvLike, rules: Rules = None, **options: Any) -> None:
        options = merge_rules(rules, options)
        self.layers = layers_of(make_env(env, **options) if isinstance(env, str) or options else env)
        """The environment and all that it wraps, from the outside in."""
        self.bare = make_env(self.unwrapped)
        """The twentyone environment that plays the same game, for solvers and compiled simulation."""
        self.game = self.bare.game
        self._check_sub_envs_are_alike()
        wrappers = [layer for layer in self.layers if inner_attribute(layer)]
        self._active = [wrapper for wrapper in wrappers if not self._does_nothing(wrapper)]
        self.wrappers = [wrapper for wrapper in self._active if not _only_rewards(wrapper)]
        """The wrappers that can change what an agent sees or does, from the outside in."""
        self.masker = next((wrapper for wrapper in wrappers if hasattr(type(wrapper), "action_masks")), None)
        """The wrapper that gives masks of its own, if there is one."""

    @property
    def unwrapped(self) -> Any:
        """The innermost environment, which deals the cards: one of twentyone's, or Gymnasium's `Blackjack-v1`."""
        return self.layers[-1]

    @property
    def centre(self) -> Any:
        """Alias of `unwrapped`."""
        return self.unwrapped

    def without_time_limit(self) -> "UserEnv":
        """Return a copy that ignores any `TimeLimit`, which changes an agent's score but none of its actions."""
        env = copy(self)
        env.wrappers = [wrapper for wrapper in self.wrappers if not _is(wrapper, "TimeLimit")]
        return env

    @property
    def passes_actions_on(self) -> bool:
        """Whether the wrappers change only observations, so that every action reaches the game as it is."""
        return all(_only_observations(wrapper) for wrapper in self.wrappers)

    @property
    def reward_changers(self) -> list[Any]:
        """The wrappers that may do more to the rewards than scale them, as a normaliser does."""
        return [
            one for one in self._active if _may_change_rewards(one) and not _is(one, "NormalizeReward", "VecNormalize")
        ]

    def _check_sub_envs_are_alike(self) -> None:
        for layer in self.layers:
            for other in vars(layer).get("envs", [])[1:]:
                if getattr(other.unwrapped, "game", self.game) != self.game:
                    raise InputError("the sub-environments of this vector have different rules: give one of them")

    def _does_nothing(self, wrapper: Any) -> bool:
        if _is(wrapper, "TimeLimit"):
            return bool(wrapper._max_episode_steps >= self.game.longest_episode)
        return _is(wrapper, *PASSIVE_WRAPPERS) or _steps_as(wrapper, gym.Wrapper, VectorWrapper)

    def _space(self, name: str) -> gym.Space[Any]:
        outer = self.wrappers[0] if self.wrappers else self.unwrapped
        is_batched = isinstance(outer, VectorWrapper)
        return getattr(outer, f"single_{name}" if is_batched else name)  # type: ignore[no-any-return]

    @property
    def observation_space(self) -> gym.Space[Any]:
        return self._space("observation_space")

    @property
    def action_space(self) -> gym.Space[Any]:
        return self._space("action_space")

    @property
    def action_count(self) -> int | None:
        """The number of the agent's actions, or None if its action space is not `Discrete`, starting at 0."""
        space = self.action_space
        return int(space.n) if isinstance(space, gym.spaces.Discrete) and space.start == 0 else None

    @property
    def renumbers_actions(self) -> bool:
        """Whether wrappers remap the actions, so that the game's own masks do not fit the agent."""
        wrapped = any(isinstance(wrapper, gym.ActionWrapper | VectorActionWrapper) for wrapper in self.wrappers)
        return wrapped or self.action_count != len(self.game.actions)

    def memory(self) -> str | None:
        """Return why no agent can be tabulated under these wrappers, if their types and settings alone show it."""
        for wrapper in self.wrappers:
            name, flag = type(wrapper).__name__, updating_flag(wrapper)
            if flag and getattr(wrapper, flag):
                return f"{name} is still updating its statistics (set {flag}=False for an exact score)"
            if _is(wrapper, *_REMEMBERING):
                return f"{name} remembers earlier steps"
        return self.time_limit()

    def time_limit(self) -> str | None:
        """Return a clause that describes a time limit that can cut an episode short, or None if there is none."""
        for wrapper in self.wrappers:
            if _is(wrapper, "TimeLimit"):
                return f"TimeLimit can cut an episode short after {wrapper._max_episode_steps} steps"
        return None

    def evidence(self, goes_through: bool) -> list[str]:
        """Return phrases that tell the user how wrappers were treated. `goes_through`: the agent plays through them."""
        clauses = []
        if self.wrappers and goes_through:
            clauses.append(f"it plays through {names_of(self.wrappers)}")
        elif self.wrappers:
            clauses.append(f"it plays the game itself, and not through {names_of(self.wrappers)}")
        if rewarding := [wrapper for wrapper in self._active if _may_change_rewards(wrapper)]:
            clauses.append(f"the game's own rewards are scored, whatever is done to them by {names_of(rewarding)}")
        return clauses
