"""The engine that samples the transition model `P`. A sub-environment is just a state number and a random generator."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from ...core.compiled import Array, blank, compiled, entry_point, inlined, record
from ...core.errors import InputError
from ...core.streams import STREAM, next_bits, seed_one
from ...solvers.dynamics import dynamics_of
from ..common.alias_method import FIRST_STATE, AliasTables, alias_tables_of, draw, outcome_at, pick_column
from ..common.card_env import OBSERVATION_DTYPE, CardEnv
from ..common.kernels import all_within
from .engine import Engine, StepArrays

_NEED_CARDS = ("tables", "player", "dealer")


def no_cards(for_what: str) -> InputError:
    """Return the error to raise for the feature `for_what`, which needs cards."""
    return InputError(f'engine="model" has no cards to show or stack: for {for_what}, use engine="cards"')


def _whole_rows(rows: Array) -> Array:
    """Return a view of `rows` with each row as one record, which compiled code copies in a few instructions."""
    return rows.view(record(row=(rows.dtype, rows.shape[1:])))[:, 0]


@compiled
def _seed(streams: Array, chosen: Array, seeds: Array) -> None:
    for index in range(len(streams)):
        if chosen[index]:
            seed_one(streams[index], np.uint64(seeds[index]))


@compiled
def _begin(model: AliasTables, streams: Array, states: Array, chosen: Array) -> None:
    for index in range(len(states)):
        if chosen[index]:
            states[index] = draw(model.columns, model.spans[FIRST_STATE], streams[index])


@inlined
def _look_up(columns: Array, places: Array, heights: Array, outcomes: Array) -> None:
    for index in range(len(outcomes)):
        outcomes[index] = outcome_at(columns[places[index]], heights[index])


@compiled
def _step(
    spans: Array,
    columns: Array,
    payouts: Array,
    next_states: Array,
    observation_of: Array,
    mask_of: Array,
    streams: Array,
    states: Array,
    scratch: Array,
    masks: Array,
    actions: Array,
    same_step: bool,
    observations: Array,
    rewards: Array,
    terminated: Array,
    illegal: Array,
    final_masks: Array,
) -> bool:
    """Step every sub-environment and return True. If an action is outside the space, change nothing and return False.

    Many short loops without branches are twice as fast as one long one, since the processor overlaps their iterations.
    """
    end, width = np.uint32(len(observation_of) - 1), len(masks[0].row)
    places, heights, outcomes, first_states = scratch[0], scratch[1], scratch[2], scratch[3]
    if not all_within(actions, width):
        return False

    for index in range(len(states)):
        span = spans[np.uint64(states[index]) * np.uint64(width) + np.uint64(actions[index])]
        places[index], heights[index] = pick_column(span.first, span.count, next_bits(streams[index]))
    _look_up(columns, places, heights, outcomes)
    first, count = spans[FIRST_STATE].first, spans[FIRST_STATE].count
    for index in range(len(states)):
        places[index], heights[index] = pick_column(first, count, next_bits(streams[index]))
    _look_up(columns, places, heights, first_states)

    for index in range(len(states)):
        rewards[index] = payouts[outcomes[index]]
        outcomes[index] = next_states[outcomes[index]]
        illegal[index] = masks[index].row[np.uint64(actions[index])] == 0
    for index in range(len(states)):
        next_state, first_state = outcomes[index], first_states[index]
        was_over, is_over = states[index] == end, next_state == end
        terminated[index] = is_over > was_over
        illegal[index] = illegal[index] > was_over
        resets = was_over | (is_over & same_step)
        states[index] = first_state if resets else next_state
    for index in range(len(states)):
        observations[index] = observation_of[states[index]]
        masks[index] = mask_of[states[index]]
    if same_step:
        for index in range(len(states)):
            final_masks[index] = mask_of[end + np.uint32(not terminated[index])]
    return True


class ModelEngine(Engine):
    """The engine for `engine="model"`, which has no cards. The final observation of an episode is all zeros."""

    def __init__(self, env: CardEnv, num_envs: int) -> None:
        super().__init__(env, num_envs)
        if env.render_mode is not None:
            raise no_cards("render_mode")
        self.streams, self.states = blank(STREAM, num_envs), np.zeros(num_envs, np.uint32)
        self._load_model()

    def _load_model(self) -> None:
        dynamics = dynamics_of(self.game, self.opponents)
        self._model, self._legal = alias_tables_of(dynamics), dynamics.legal
        self._observations = dynamics.observations.astype(OBSERVATION_DTYPE)
        mask_of = np.vstack([self._legal, np.zeros_like(self._legal[0])]).astype(np.int8)  # and last, no mask at all
        self._fixed = (
            *(self._model.spans, self._model.columns, self._model.payouts, self._model.next_states),
            *(_whole_rows(self._observations), _whole_rows(mask_of)),
            *(self.streams, self.states, np.zeros((4, self.num_envs), np.uint32), _whole_rows(self.masks)),
        )
        self._row_types = self._fixed[4].dtype, self._fixed[5].dtype
        self._kernel: Callable[..., Any] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(("_model", "_legal", "_observations", "_fixed", "_kernel"))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.streams = self.streams.astype(blank(STREAM, 0).dtype)
        self._load_model()

    def seed(self, chosen: Array, seeds: Array) -> None:
        _seed(self.streams, chosen, seeds)
        self.seeds[chosen] = seeds[chosen]

    def begin(self, chosen: Array, options: Mapping[str, Any] | None = None) -> Array:
        if options:
            raise no_cards(f"the reset option {next(iter(options))!r}")
        _begin(self._model, self.streams, self.states, chosen)
        self.masks[:], self.started = self._legal[self.states], True
        return np.asarray(self._observations[self.states])

    def step(self, actions: Array, same_step: bool) -> StepArrays:
        if self._strict is not None:
            self._check_legal(actions, self._strict)
        count, (observation_row, mask_row) = self.num_envs, self._row_types
        observations, final_masks = np.empty(count, observation_row), np.empty(count, mask_row)
        results = np.empty(count), np.empty(count, bool), np.empty(count, bool)
        arguments = *self._fixed, actions, same_step, observations, *results, final_masks
        self._kernel = self._kernel or entry_point(_step, *arguments)
        if not self._kernel(*arguments):
            self._check_in_action_space(actions)
        shown = observations["row"]
        return shown, np.zeros(self._shape, OBSERVATION_DTYPE) if same_step else shown, final_masks["row"], *results

    @property
    def done(self) -> Array:
        return np.asarray(self.states == self._model.end)

    def end_episodes(self, chosen: Array) -> None:
        self.states[chosen] = self._model.end

    @property
    def settled(self) -> Array:
        return self.done

    def sub_env(self, index: int) -> "ModelSubEnv":
        env: ModelSubEnv = self._sub_envs.setdefault(index, ModelSubEnv(self, index))
        return env

    def _change_rule(self, name: str, values: Sequence[Any]) -> None:
        super()._change_rule(name, values)
        self._load_model()


class ModelSubEnv(gym.Env[Any, Any]):
    """A sub-environment of a `ModelEngine`, for `call` and `get_attr`. It cannot be stepped or rendered.

    Attributes that it lacks are read from the engine's single environment.
    """

    def __init__(self, engine: ModelEngine, index: int) -> None:
        vars(self).update(_engine=engine, _index=index)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self._engine.env, name)
        if name in _NEED_CARDS:
            raise no_cards(name)
        return found

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _NEED_CARDS:
            raise no_cards(name)
        super().__setattr__(name, value)

    @property
    def state(self) -> int:
        """The sub-environment's current state, as its number in the transition model `P`."""
        return int(self._engine.states[self._index])

    @property
    def np_random_seed(self) -> int:
        return int(self._engine.seeds[self._index])

    def action_masks(self) -> Array:
        return np.asarray(self._engine.masks[self._index], bool)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        raise no_cards("playing one sub-environment alone")

    def step(self, action: Any) -> Any:
        raise no_cards("playing one sub-environment alone")

    def render(self) -> Any:
        raise no_cards("render")
