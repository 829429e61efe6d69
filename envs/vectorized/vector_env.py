"""The Gymnasium vector environment: autoreset, time limits, infos and rendering, over an `Engine`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Tuple
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space
from gymnasium.wrappers import RenderCollection, TimeLimit

from ...core.compiled import Array
from ...core.errors import InputError, check_choice, check_flag, check_whole
from ...core.streams import MAX_SEED
from ...games.game import Game
from ..common.card_env import CardEnv
from ..common.infos import blank_info
from ..common.legacy_info import wrap_vector
from .card_engine import CardEngine
from .engine import Engine, StepArrays
from .final_observations import final_observations
from .model_engine import ModelEngine, no_cards
from .sub_envs import SubEnvRenderCollection, SubEnvs, SubEnvTimeLimit

MAX_ENVS = 1 << 20
ENGINES: dict[str, type[Engine]] = {"cards": CardEngine, "model": ModelEngine}
NO_TIME_LIMIT = -1
"""The `max_episode_steps` that `gym.make` takes to mean no limit."""
_VECTOR_KEYWORDS = (
    *("num_envs", "vectorization_mode", "autoreset_mode", "reveal", "independent_seeds", "engine"),
    *("max_episode_steps", "disable_env_checker"),
)
Mode = AutoresetMode | str
Seeds = int | Sequence[int | None] | None


def parse_mode(mode: Mode) -> AutoresetMode:
    word = str(mode.value if isinstance(mode, AutoresetMode) else mode)
    for known in AutoresetMode:
        if word.lower().replace("_", "").replace("-", "") == known.value.lower():
            return known
    raise InputError(f"autoreset_mode must be 'NextStep', 'SameStep' or 'Disabled', not {word!r}")


def parse_time_limit(max_episode_steps: int | None) -> int | None:
    if max_episode_steps is None or max_episode_steps == NO_TIME_LIMIT:
        return None
    check_whole("max_episode_steps", max_episode_steps, 1, MAX_SEED)
    return int(max_episode_steps)


def parse_render_mode(render_mode: Any) -> tuple[Any, bool]:
    """Return the render mode without any `_list` suffix, and whether it had one."""
    if render_mode in ("ansi_list", "rgb_array_list"):
        return render_mode.removesuffix("_list"), True
    return render_mode, False


def sub_env_seeds(seed: int, num_envs: int, independent: bool) -> Array:
    """Return a seed for each sub-environment: `seed`, `seed + 1` and so on, or if `independent`, hashes of `seed`."""
    if independent:
        seeds = np.random.SeedSequence(seed).generate_state(num_envs, np.uint64)
    else:
        seeds = np.uint64(seed & MAX_SEED) + np.arange(num_envs, dtype=np.uint64)
    return (seeds & np.uint64(MAX_SEED)).astype(np.int64)


def add_wrappers(env: gym.Env[Any, Any], time_limit: int | None, keeps_frames: bool) -> gym.Env[Any, Any]:
    """Return `env` in the `TimeLimit` and `RenderCollection` wrappers that `gym.make` would give it."""
    if time_limit:
        env = TimeLimit(env, time_limit)
    return RenderCollection(env) if keeps_frames else env


class Watcher(Protocol):
    """What sees every move and every reset of a `CardVectorEnv`, whatever its wrappers and its autoreset mode."""

    def step(self, actions: Array, same_step: bool) -> StepArrays:
        """Step the vector's engine, and return its result."""

    def before_reset(self, chosen: Array, options: dict[str, Any] | None) -> None:
        """Take note that the sub-environments in the mask `chosen` are about to be dealt again."""


class CardVectorEnv(VectorEnv[Any, Any, Any]):
    """`num_envs` copies of the environment `single`, which behave as in `SyncVectorEnv` but step in one compiled loop.

    After `reset(seed=s)`, sub-environment `i` plays as `single` does from seed `s + i`. Neighbouring seeds therefore
    share nearly all their cards, unless `independent_seeds` is set. With `reveal`, `info` also has the hands and the
    outcome, at a cost in speed. With `engine="model"` no cards are dealt, and transitions are sampled from `P`.
    """

    watcher: Watcher | None = None

    def __init__(
        self,
        single: CardEnv,
        num_envs: int,
        autoreset_mode: Mode = AutoresetMode.NEXT_STEP,
        reveal: bool = False,
        *,
        max_episode_steps: int | None = None,
        keeps_frames: bool = False,
        independent_seeds: bool = False,
        engine: str = "cards",
    ) -> None:
        check_choice("engine", engine, ENGINES)
        check_whole("num_envs", num_envs, 1, MAX_ENVS)
        check_flag("independent_seeds", independent_seeds)
        self.num_envs, self.autoreset_mode = int(num_envs), parse_mode(autoreset_mode)
        self.reveal, self.independent_seeds = reveal, independent_seeds
        self.time_limit = parse_time_limit(max_episode_steps)
        self.single = add_wrappers(single, self.time_limit, keeps_frames)
        """The environment that the sub-environments are copies of, in its wrappers. It is not one of them."""
        self.engine = ENGINES[engine](single, self.num_envs)
        if reveal and engine == "model":
            raise no_cards("reveal")
        self.metadata = {**self.single.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = self.single.render_mode
        self.single_observation_space, self.single_action_space = single.observation_space, single.action_space
        self.observation_space = batch_space(single.observation_space, self.num_envs)
        self.action_space = batch_space(single.action_space, self.num_envs)
        self.revealed: dict[int, dict[str, Any]] = {}
        """With `reveal`, the hands and the outcome by index, for each sub-environment that just ended a round."""
        self._legacy_info = single.legacy_info
        self._as_tuples = isinstance(single.observation_space, Tuple)
        self._everyone = np.ones(self.num_envs, bool)
        self._elapsed = np.zeros(self.num_envs, np.int64)
        self._frames: list[list[Any]] = [[] for _ in range(self.num_envs)] if keeps_frames else []
        self._same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        self._disabled = self.autoreset_mode is AutoresetMode.DISABLED
        self._watched = keeps_frames or self.render_mode == "human"
        self._engine_suffices = not (self.time_limit or self._watched or self._disabled or reveal)
        if self._legacy_info:
            wrap_vector(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._legacy_info:
            wrap_vector(self)

    @property
    def game(self) -> Game:
        return self.engine.game

    # Resetting

    def reset(self, *, seed: Seeds = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Reset every sub-environment, or those in `options["reset_mask"]`. Other options apply to each of them."""
        options = dict(options or {})
        chosen = np.array(options.pop("reset_mask", self._everyone), bool)
        if chosen.shape != self._everyone.shape or not (self.engine.started or chosen.all()):
            raise InputError(
                "reset_mask needs a flag for each sub-environment, and the first reset must be of them all"
            )
        self.seed_sub_envs(seed, chosen)
        observations = self.begin(chosen, options)
        info = self._info(chosen, self.engine.masks * chosen[:, None], np.zeros(self.num_envs, bool), {})
        return self._batch(observations), info

    def seed_sub_envs(self, seed: Seeds, chosen: Array) -> None:
        """Seed the sub-environments in the mask `chosen`. One with no seed carries on, or at first gets any seed."""
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            self.engine.seed(chosen, sub_env_seeds(int(seed), self.num_envs, self.independent_seeds))
            return
        if seed is not None and len(seed) != self.num_envs:
            raise InputError(f"give one seed, or one for each of the {self.num_envs} sub-environments, not {len(seed)}")
        if not self.engine.started:
            self.engine.seed(self._everyone, self.np_random.integers(MAX_SEED, size=self.num_envs))
        if seed is not None:
            given = np.array([one is not None for one in seed])
            self.engine.seed(chosen & given, np.array([int(one or 0) & MAX_SEED for one in seed], np.int64))

    def begin(self, chosen: Array, options: dict[str, Any] | None = None) -> Array:
        """Start an episode wherever the bool `chosen[i]` is true, and return every sub-environment's observation."""
        if self.watcher:
            self.watcher.before_reset(chosen, options)
        observations = self.engine.begin(chosen, options)
        self._elapsed[chosen] = 0
        self._render_changed(chosen, restarted=chosen)
        return observations

    # Stepping

    def action_numbers(self, actions: Any) -> Array:
        """Return a step's actions as an array for compiled code. Refuse a wrong shape, and a step before `reset`."""
        if not self.engine.started:
            raise ResetNeeded("the episodes have not begun: call reset() before step()")
        given = np.asarray(actions)
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iub":
            raise InputError(f"step takes {self.num_envs} whole numbers, not {given.dtype} in shape {given.shape}")
        return np.ascontiguousarray(given, np.int64)

    def advance(self, actions: Any) -> tuple[StepArrays, Array]:
        """Step without building `info`. Return the arrays of observations, rewards and so on, and the truncations."""
        numbers = self.action_numbers(actions)
        if self._engine_suffices:
            return (self.watcher or self.engine).step(numbers, self._same_step), np.zeros(self.num_envs, bool)
        return self._advance_in_stages(numbers)

    def _out_of_time(self) -> Array:
        return self._elapsed >= (self.time_limit or MAX_SEED)

    def _advance_in_stages(self, actions: Array) -> tuple[StepArrays, Array]:
        """Step first and autoreset afterwards, so that time limits, rendering and `reveal` can act in between."""
        engine = self.engine
        over = engine.done | self._out_of_time()
        if self._disabled and over.any():
            raise ResetNeeded(
                f"sub-environment {over.argmax()}'s episode is over: reset it with options={{'reset_mask': ...}}"
            )
        if self.watcher:
            self.watcher.before_reset(over, None)
        engine.end_episodes(over)
        stepped = (self.watcher or engine).step(actions, same_step=False)
        observations, final, final_masks, rewards, terminated, illegal = stepped
        self._elapsed[:] = np.where(over, 0, self._elapsed + 1)
        truncated = self._out_of_time()
        self._render_changed(self._everyone, restarted=over)
        if self.reveal and isinstance(engine, CardEngine):
            self.revealed = {index: engine.reveal(index) for index in np.flatnonzero(engine.settled & ~over).tolist()}
        if self._same_step:
            ended = terminated | truncated
            final, final_masks = observations * ended[:, None], engine.masks * ended[:, None]
            observations = self.begin(ended)
        return (observations, final, final_masks, rewards, terminated, illegal), truncated

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        (observations, final, final_masks, rewards, terminated, illegal), truncated = self.advance(actions)
        ended = terminated | truncated if self.time_limit else terminated
        if self._same_step and np.count_nonzero(ended):
            info = self._info_with_final(final, final_masks, ended, illegal)
        else:
            info = self._info(self._everyone, self.engine.masks.copy(), illegal, self.revealed)
        return self._batch(observations), rewards, terminated, truncated, info

    def _batch(self, observations: Array) -> Any:
        return tuple(observations.T.astype(np.int64)) if self._as_tuples else observations

    # Infos

    def _info(self, chosen: Array, masks: Array, illegal: Array, revealed: dict[int, Any]) -> dict[str, Any]:
        """Return the batched `info` of the sub-environments in the mask `chosen`. `_key` marks which have `key`."""
        info = {
            "action_mask": masks,
            "_action_mask": chosen.copy(),
            "illegal_action": illegal,
            "_illegal_action": chosen.copy(),
        }
        if self.reveal:
            blank = blank_info(self.game)
            for index in np.flatnonzero(chosen).tolist():
                self._add_info(info, revealed.get(index, blank), index)
        return info

    def _info_with_final(self, final: Array, final_masks: Array, ended: Array, illegal: Array) -> dict[str, Any]:
        """Return the `info` of a step with same-step resets, which moves an ended episode's info to `final_info`."""
        going_on = {index: shown for index, shown in self.revealed.items() if not ended[index]}
        info = self._info(self._everyone, self.engine.masks.copy(), illegal > ended, going_on)  # illegal and not ended
        info["final_obs"] = final_observations(final, ended.copy(), self._as_tuples)
        info["final_info"] = self._info(ended, final_masks, illegal & ended, self.revealed)
        info["_final_obs"], info["_final_info"] = ended.copy(), ended.copy()
        return info

    # Access to the sub-environments

    def action_masks(self) -> Array:
        """Return which actions are legal now, as a row of bools for each sub-environment."""
        return self.engine.masks.astype(bool)

    @property
    def envs(self) -> SubEnvs:
        return SubEnvs(self._sub_env, self.num_envs)

    def _sub_env(self, index: int) -> gym.Env[Any, Any]:
        """Return a sub-environment in its current state, with the spec and wrappers that `gym.make` would give it."""
        env = self.engine.sub_env(index)
        vars(env)["reveal"] = self.reveal or self._legacy_info
        if self.spec is not None:
            options = {name: value for name, value in self.spec.kwargs.items() if name not in _VECTOR_KEYWORDS}
            env.spec = replace(self.spec, kwargs=options)
        if self.time_limit:
            env = SubEnvTimeLimit(env, self.time_limit, self._elapsed, index)
        return SubEnvRenderCollection(env, self._frames, index) if self._frames else env

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Return the attribute `name` of each sub-environment, or the result of calling it if it is a method."""
        found = (env.get_wrapper_attr(name) for env in self.envs)
        return tuple(one(*arguments, **keywords) if callable(one) else one for one in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute on every sub-environment. A list or a tuple gives each its own value."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise InputError(
                f"give one value, or one for each of the {self.num_envs} sub-environments, not {len(values)}"
            )
        self.engine.set_attr(name, dict(enumerate(values)))

    # Rendering

    def _render_changed(self, chosen: Array, restarted: Array) -> None:
        """Show or store a frame of each sub-environment in the mask `chosen`. Those in `restarted` drop old frames."""
        if self.render_mode == "human" and chosen[0]:
            self.render()
        if self._frames:
            for index in np.flatnonzero(chosen).tolist():
                if restarted[index]:
                    self._frames[index] = []
                self._frames[index].append(self.engine.sub_env(index).render())

    def render(self) -> Any:
        if self.render_mode in (None, "human"):  # one warning or one window, which shows the first sub-environment
            return (self.envs[0].render(),) * self.num_envs
        return self.call("render")

    def close_extras(self, **kwargs: Any) -> None:
        self.engine.env.close()


def vectorise(
    make: type[CardEnv],
    num_envs: int = 1,
    autoreset_mode: Mode = AutoresetMode.NEXT_STEP,
    reveal: bool = False,
    *,
    max_episode_steps: int | None = None,
    disable_env_checker: bool | None = None,
    render_mode: str | None = None,
    independent_seeds: bool = False,
    engine: str = "cards",
    **options: Any,
) -> VectorEnv[Any, Any, Any]:
    """Return a vector of the environment class `make`. `gym.make_vec` calls this, as its module's `make_vector`.

    The keywords are those of `gym.make` and `CardVectorEnv`. `disable_env_checker` has no effect, since every step is
    checked anyway. If an opponent cannot be compiled, the result is a `SyncVectorEnv`.
    """
    render_mode, keeps_frames = parse_render_mode(render_mode)
    single = make(render_mode=render_mode, **options)
    if single.is_compiled or engine != "cards":
        return CardVectorEnv(
            single,
            num_envs,
            autoreset_mode,
            reveal,
            max_episode_steps=max_episode_steps,
            keeps_frames=keeps_frames,
            independent_seeds=independent_seeds,
            engine=engine,
        )
    if independent_seeds:
        raise InputError("opponents that read the tally are not compiled: for independent_seeds, give reset a list")

    def make_one() -> gym.Env[Any, Any]:
        return add_wrappers(make(render_mode=render_mode, **options), parse_time_limit(max_episode_steps), keeps_frames)

    return SyncVectorEnv([make_one] * num_envs, autoreset_mode=parse_mode(autoreset_mode))
