"""The engine that deals cards."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium.utils.seeding import np_random

from ...core.compiled import Array, entry_point, for_episode
from ...core.python_fallback import jit_or_python
from ..common.card_env import OBSERVATION_DTYPE, CardEnv
from ..common.kernels import ENVS_IN_PYTHON, begin_all, seed_chosen, step_all
from .engine import Engine, StepArrays


class CardEngine(Engine):
    """The default engine, `engine="cards"`: each sub-environment is a card table, played by the compiled rules."""

    def __init__(self, env: CardEnv, num_envs: int) -> None:
        super().__init__(env, num_envs)
        self.tables = self.game.tables(num_envs)
        self._step: Callable[..., Any] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_step": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.tables = self.tables.astype(self.game.tables(0).dtype)

    def _kernel_for(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return jit_or_python(for_episode(function, self.game.episode), self.num_envs <= ENVS_IN_PYTHON)

    def seed(self, chosen: Array, seeds: Array) -> None:
        self._kernel_for(seed_chosen)(self.tables, chosen, seeds)
        self.seeds[chosen] = seeds[chosen]

    def begin(self, chosen: Array, options: Mapping[str, Any] | None = None) -> Array:
        if options:
            dealer = self.env.shallow_copy()
            for index in np.flatnonzero(chosen).tolist():
                dealer.attach(self.tables[index : index + 1], self.masks[index], started=False)
                dealer.start_from(options)
            chosen = np.zeros_like(chosen)
        observations = np.empty(self._shape, OBSERVATION_DTYPE)
        self._kernel_for(begin_all)(self.tables, self.env.rules, self.opponents, chosen, observations, self.masks)
        self.started = True
        return observations

    def step(self, actions: Array, same_step: bool) -> StepArrays:
        if self._strict is not None:
            self._check_legal(actions, self._strict)
        observations = final = np.empty(self._shape, OBSERVATION_DTYPE)
        final_masks = self.masks
        if same_step:
            final, final_masks = np.zeros(self._shape, OBSERVATION_DTYPE), np.zeros(self.masks.shape, np.int8)
        results = np.zeros(self.num_envs), np.zeros(self.num_envs, bool), np.zeros(self.num_envs, bool)
        outputs = observations, self.masks, final, final_masks
        arguments = self.tables, self.env.rules, self.opponents, actions, same_step, outputs, results
        step = self._step or self._kernel_for(step_all)
        if self._step is None and step is for_episode(step_all, self.game.episode):
            step = self._step = entry_point(step, *arguments)
        if not step(*arguments):
            self._check_in_action_space(actions)
        return observations, final, final_masks, *results

    @property
    def done(self) -> Array:
        return self.tables["done"]

    def end_episodes(self, chosen: Array) -> None:
        self.tables["done"][chosen] = True

    @property
    def settled(self) -> Array:
        return self.tables["settled"]

    def reveal(self, index: int) -> dict[str, Any]:
        """Return the hands and the outcome in a sub-environment that has just ended a round."""
        return self.env.revealer(self.tables[index : index + 1])()

    def sub_env(self, index: int) -> CardEnv:
        if index not in self._sub_envs:
            self._sub_envs[index] = self.env.shallow_copy()
        env: CardEnv = self._sub_envs[index]
        seed = int(self.seeds[index])
        if self.started and vars(env).get("_seeded_with") != seed:
            generator, _ = np_random(seed)
            vars(env).update(_seeded_with=seed, _np_random=generator, _np_random_seed=seed)
        env.opponents = self.opponents
        env.attach(self.tables[index : index + 1], self.masks[index], self.started)
        return env
