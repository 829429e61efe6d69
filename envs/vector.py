"""Thousands of tables in one compiled loop, as a Gymnasium `VectorEnv`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Tuple
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space

from ..core.compiled import Array, entry_point, for_episode
from ..core.errors import InputError, check_whole
from ..core.streams import MAX_SEED
from .kernels import begin_all, seed_tables, step_all
from .single import OBSERVATION, CardEnv, action_number, illegal_move

MAX_TABLES = 1 << 20
Mode = AutoresetMode | str


def parse_mode(mode: Mode) -> AutoresetMode:
    word = str(mode.value if isinstance(mode, AutoresetMode) else mode)
    for known in (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP):
        if word.lower().replace("_", "").replace("-", "") == known.value.lower():
            return known
    raise InputError(f"autoreset_mode must be 'NextStep' or 'SameStep', not {word!r}")


class CardVectorEnv(VectorEnv[Any, Any, Any]):
    """`num_envs` copies of `single`. After `reset(seed=s)`, table `i` plays as `single` does from `s + i`.

    With `reveal`, `info` also has the hands and outcome of each round that ends, at a cost in speed.
    """

    def __init__(
        self,
        single: CardEnv,
        num_envs: int,
        autoreset_mode: Mode = AutoresetMode.NEXT_STEP,
        reveal: bool = False,
    ) -> None:
        check_whole("num_envs", num_envs, 1, MAX_TABLES)
        self.single, self.game, self.num_envs = single, single.game, int(num_envs)
        self.opponents = single.opponents
        self.autoreset_mode = parse_mode(autoreset_mode)
        self.metadata = {**single.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = single.render_mode
        self.single_observation_space, self.single_action_space = (
            single.observation_space,
            single.action_space,
        )
        self.observation_space = batch_space(single.observation_space, self.num_envs)
        self.action_space = batch_space(single.action_space, self.num_envs)
        self.tables = self.game.tables(self.num_envs)
        self._kept = self.game.tables(self.num_envs if reveal else 0)
        self._step: Callable[..., Any] | None = None
        self._everyone = np.ones(self.num_envs, bool)
        self._shape = (self.num_envs, len(self.game.fields))
        self._masks = np.zeros((self.num_envs, len(self.game.actions)), np.int8)
        self._as_tuples = isinstance(single.observation_space, Tuple)
        self._started = False

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_step": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.tables, self._kept = (part.astype(self.single.tables.dtype) for part in (self.tables, self._kept))

    def _seed(self, seed: int | Sequence[int | None] | None, chosen: Array) -> None:
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(int(seed), int(seed) + self.num_envs)
        seeds = [None] * self.num_envs if seed is None else list(seed)
        if len(seeds) != self.num_envs:
            raise InputError(f"give one seed, or one for each of the {self.num_envs} tables, not {len(seeds)}")
        if not self._started:
            seed_tables(self.game.episode, self.tables, self.np_random.integers(MAX_SEED, size=self.num_envs))
        given = {index: one for index, one in enumerate(seeds) if one is not None and chosen[index]}
        tables = self.tables[list(given)]
        seed_tables(self.game.episode, tables, given.values())
        self.tables[list(given)] = tables

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Options apply to every table that is reset: all of them, or those in `options["reset_mask"]`."""
        options = dict(options or {})
        chosen = np.array(options.pop("reset_mask", self._everyone), bool)
        if chosen.shape != self._everyone.shape or not (self._started or chosen.all()):
            raise InputError("reset_mask needs a flag for each table, and the first reset must be of them all")
        self._seed(seed, chosen)
        if options:
            for index in np.flatnonzero(chosen):
                self.single.tables[:] = self.tables[index]
                self.single.start_from(options)
                self.tables[index] = self.single.tables[0]
            chosen[:] = False
        observations = np.empty(self._shape, OBSERVATION)
        begin = for_episode(begin_all, self.game.episode)
        begin(self.tables, self.single.rules, self.opponents, chosen, observations, self._masks)
        self._started = True
        return self._batch(observations), self._info()

    def _batch(self, observations: Array) -> Any:
        return tuple(observations.T.astype(np.int64)) if self._as_tuples else observations

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self._masks.copy(), "_action_mask": self._everyone.copy()}

    def _checked(self, actions: Any) -> Array:
        if not self._started:
            raise ResetNeeded("the episodes have not begun: call reset() before step()")
        given = np.asarray(actions)
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iub":
            raise InputError(f"step takes {self.num_envs} whole numbers, not {given.dtype} in shape {given.shape}")
        numbers = np.ascontiguousarray(given, np.int64)
        if self.single.illegal == "raise":
            legal = self._masks[np.arange(self.num_envs), numbers % self._masks.shape[1]]
            illegal = (legal == 0) & ~self.tables["done"]
            if illegal.any():
                index = illegal.argmax()
                raise illegal_move(self.game, action_number(self.game, numbers[index]), self._masks[index])
        return numbers

    def advance(self, actions: Any) -> tuple[Array, Array, Array, Array, Array]:
        """`step` as plain arrays: observations, final observations, rewards, terminations, illegal flags."""
        numbers = self._checked(actions)
        same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        observations = np.empty(self._shape, OBSERVATION)
        final = np.zeros(self._shape, OBSERVATION) if same_step else observations
        results = np.zeros(self.num_envs), np.zeros(self.num_envs, bool), np.zeros(self.num_envs, bool)
        shown = observations, self._masks, final
        arguments = self.tables, self.single.rules, self.opponents, numbers, same_step, shown, results, self._kept
        self._step = self._step or entry_point(for_episode(step_all, self.game.episode), *arguments)
        stepped = self._step(*arguments)
        if not stepped:
            for number in numbers.tolist():
                action_number(self.game, number)
        return observations, final, *results

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        observations, final, rewards, terminated, illegal = self.advance(actions)
        info = self._info() | {"illegal_action": illegal, "_illegal_action": self._everyone.copy()}
        ended: dict[str, Any] = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            if self._as_tuples:
                final = np.fromiter(map(tuple, final.tolist()), object, self.num_envs)
            ended = {"illegal_action": illegal.copy(), "_illegal_action": terminated.copy()}
            info |= {"final_obs": final, "_final_obs": terminated.copy()}
            info |= {"final_info": ended, "_final_info": terminated.copy()}
        for index in np.flatnonzero(self._kept["settled"]) if len(self._kept) else ():
            revealed = self.game.revealer(self._kept[index : index + 1])()
            self._kept["settled"][index] = False
            self._add_info(ended if ended and terminated[index] else info, revealed, int(index))
        return self._batch(observations), rewards, terminated, np.zeros(self.num_envs, bool), info

    def action_masks(self) -> Array:
        return self._masks.astype(bool)

    def render(self) -> Any:
        if self.render_mode is None or not self._started:
            return self.single.render()
        if self.render_mode == "human":  # one window, which shows the first table
            return self.single.show(self.tables[0])
        return tuple(self.single.show(table) for table in self.tables)

    def close_extras(self, **kwargs: Any) -> None:
        self.single.close()


def vectorise(
    make: type[CardEnv],
    num_envs: int = 1,
    autoreset_mode: Mode = AutoresetMode.NEXT_STEP,
    reveal: bool = False,
    **options: Any,
) -> VectorEnv[Any, Any, Any]:
    """What `gym.make_vec` calls, through the `make_vector` in the environment's module."""
    single = make(**options)
    if not single.is_compiled:
        return SyncVectorEnv([lambda: make(**options)] * num_envs, autoreset_mode=parse_mode(autoreset_mode))
    return CardVectorEnv(single, num_envs, autoreset_mode, reveal)
