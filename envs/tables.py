"""The engine behind the vector environments: thousands of tables, dealt and stepped in one compiled loop.

It knows nothing of Gymnasium's autoreset modes, infos or time limits, which are in `vector.py`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.utils.seeding import np_random

from ..core.compiled import Array, entry_point, for_episode
from ..core.errors import InputError
from .kernels import begin_all, seed_chosen, step_all
from .single import OBSERVATION, CardEnv, action_number, illegal_move

Stepped = tuple[Array, Array, Array, Array, Array, Array]
"""Observations, final observations, final masks, rewards, terminations, and which actions were illegal."""
_COMPILED_IN = ("game", "rules", "opponents", "tables", "play", "np_random", "render_mode", "reveal", "legacy_info")


class CardTables:
    """`count` tables of the game that `env` plays."""

    def __init__(self, env: CardEnv, count: int) -> None:
        self.env, self.game, self.count = env, env.game, count
        self.opponents = env.opponents
        self.tables = self.game.tables(count)
        self.masks = np.zeros((count, len(self.game.actions)), np.int8)
        """The legal actions at each table. Every step writes over it."""
        self.started = False
        self._seeds = np.zeros(count, np.int64)
        self._strict = np.ones(count, bool) if env.illegal == "raise" else None
        self._shape = (count, len(self.game.fields))
        self._twins: dict[int, CardEnv] = {}
        self._step: Callable[..., Any] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_step": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.tables = self.tables.astype(self.game.tables(0).dtype)

    def seed(self, chosen: Array, seeds: Array) -> None:
        for_episode(seed_chosen, self.game.episode)(self.tables, chosen, seeds)
        self._seeds[chosen] = seeds[chosen]

    def begin(self, chosen: Array, options: Mapping[str, Any] | None = None) -> Array:
        """Start an episode at each of the chosen tables, and return the observations of them all."""
        if options:
            dealer = self.env.twin()
            for index in np.flatnonzero(chosen).tolist():
                dealer.sit_at(self.tables[index : index + 1], self.masks[index], started=False)
                dealer.start_from(options)
            chosen = np.zeros_like(chosen)
        observations = np.empty(self._shape, OBSERVATION)
        begin = for_episode(begin_all, self.game.episode)
        begin(self.tables, self.env.rules, self.opponents, chosen, observations, self.masks)
        self.started = True
        return observations

    def step(self, actions: Array, same_step: bool) -> Stepped:
        """A table that is `done` deals again and ignores its action. With `same_step`, it deals as it ends.

        The final observations and masks are those that such a table ended on, and mean nothing otherwise.
        """
        if self._strict is not None:
            self._refuse_illegal(actions, self._strict)
        observations = final = np.empty(self._shape, OBSERVATION)
        final_masks = self.masks
        if same_step:
            final, final_masks = np.zeros(self._shape, OBSERVATION), np.zeros(self.masks.shape, np.int8)
        results = np.zeros(self.count), np.zeros(self.count, bool), np.zeros(self.count, bool)
        shown = observations, self.masks, final, final_masks
        arguments = self.tables, self.env.rules, self.opponents, actions, same_step, shown, results
        self._step = self._step or entry_point(for_episode(step_all, self.game.episode), *arguments)
        if not self._step(*arguments):
            for action in actions.tolist():
                action_number(self.game, action)
        return observations, final, final_masks, *results

    def _refuse_illegal(self, actions: Array, strict: Array) -> None:
        legal = self.masks[np.arange(self.count), actions % self.masks.shape[1]]
        illegal = (legal == 0) & strict & ~self.done
        if illegal.any():
            index = illegal.argmax()
            raise illegal_move(self.game, action_number(self.game, actions[index]), self.masks[index])

    @property
    def done(self) -> Array:
        """Which tables' episodes are over. Setting a flag gives up an episode."""
        return self.tables["done"]

    @property
    def settled(self) -> Array:
        """At which tables the last step ended a round, unless they have been dealt a new episode since."""
        return self.tables["settled"]

    def reveal(self, index: int) -> dict[str, Any]:
        """The hands and the outcome at a table that has just settled."""
        return self.env.revealer(self.tables[index : index + 1])()

    def env_at(self, index: int) -> CardEnv:
        """One table as a single environment. What is done to that is done to the table."""
        if index not in self._twins:
            self._twins[index] = self.env.twin()
        twin, seed = self._twins[index], int(self._seeds[index])
        if self.started and vars(twin).get("_seeded_with") != seed:
            generator, _ = np_random(seed)
            vars(twin).update(_seeded_with=seed, _np_random=generator, _np_random_seed=seed)
        twin.opponents = self.opponents
        twin.sit_at(self.tables[index : index + 1], self.masks[index], self.started)
        return twin

    def set_attr(self, name: str, values: Mapping[int, Any]) -> None:
        """Set an attribute at some tables. One that the compiled loop reads takes effect or is refused."""
        if name in _COMPILED_IN:
            raise InputError(f"{name} cannot be set on compiled tables: give it to make_vec or reset")
        if name in self.game.option_names() and hasattr(self.env, name):
            self._change_rule(name, list(values.values()))
            return
        for index, value in values.items():
            setattr(self.env_at(index), name, value)
        if name == "illegal":
            self._strict = np.array([self._twins.get(i, self.env).illegal == "raise" for i in range(self.count)])

    def _change_rule(self, name: str, values: Sequence[Any]) -> None:
        if len(values) != self.count or any(value != values[0] for value in values):
            raise InputError(f"compiled tables share their rules, so {name} must be set alike at them all")
        setattr(self.env, name, values[0])
        self.game = self.env.game
        for twin in self._twins.values():
            setattr(twin, name, values[0])

    def close(self) -> None:
        self.env.close()
