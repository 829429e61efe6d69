"""The compiled loops that reset and step the environments.

The first argument of each, `episode`, is a game's module of rules, which `for_episode` binds as it compiles the loop.
"""

from collections.abc import Iterable
from types import ModuleType
from typing import Any

import numpy as np

from ...core.compiled import Array, Record, for_episode, inlined
from ...core.errors import InputError
from ...core.python_fallback import jit_or_python
from ...core.streams import MAX_SEED
from ...games.action_sets import contains
from ...games.cards import RANKS, value_of
from ...games.shoe import ANY_CARD, MAX_STACKED, seed_table, shuffle, stack

ENVS_IN_PYTHON = 256
"""The most sub-environments that plain Python steps while a kernel compiles. A larger vector waits for it."""
FALLBACK_ACTION = 0
"""The action that is played in place of an illegal one. It is always legal."""


@inlined
def seed_chosen(episode: Any, tables: Array, chosen: Array, seeds: Array) -> None:
    """Seed the random generators of sub-environment `i` with `seeds[i]`, wherever the bool `chosen[i]` is true."""
    for index in range(len(tables)):
        if chosen[index]:
            seed_table(tables[index], np.uint64(seeds[index]))


def seed_tables(episode: ModuleType, tables: Array, seeds: Iterable[int]) -> None:
    """Seed the random generators of every sub-environment, whose game states are `tables`, with one seed each."""
    kernel = jit_or_python(for_episode(seed_chosen, episode), len(tables) <= ENVS_IN_PYTHON)
    kernel(tables, np.ones(len(tables), bool), np.array([int(seed) & MAX_SEED for seed in seeds], np.int64))


@inlined
def _shuffle_and_stack(episode: Any, tables: Array, ranks: Array, by_value: bool) -> int:
    shuffle(tables[0].shoe)
    return stack(tables[0].shoe, ranks, by_value)


def shuffle_and_stack(episode: ModuleType, tables: Array, ranks: list[int], by_value: bool) -> None:
    """Shuffle the shoe of `tables[0]` and put `ranks` on top. Raise `InputError` if the shoe lacks those cards.

    With `by_value`, any ten-valued card will do for a 10, J, Q or K.
    """
    most = min(MAX_STACKED, int(tables["shoe"]["full"][0]) or MAX_STACKED)
    if len(ranks) > most:
        raise InputError(f"at most {most} cards can be stacked, not {len(ranks)}")
    kernel = jit_or_python(for_episode(_shuffle_and_stack, episode))
    short = kernel(tables, np.array(ranks, np.int64), by_value)
    if short != ANY_CARD:
        wanted = f"{ranks.count(short)} cards of rank {RANKS[short]}"
        if by_value:
            alike = [rank for rank in ranks if rank != ANY_CARD and value_of(rank) == value_of(short)]
            wanted = f"{len(alike)} cards of value {value_of(short)}"
        raise InputError(f"cannot stack {wanted}: the shoe does not hold so many")


@inlined
def write_observation(episode: Any, table: Record, rules: Record, observation: Array, mask: Array) -> None:
    """Write a table's observation into `observation`, and its legal actions into `mask`."""
    episode.observe(table, rules, observation)
    legal = int(table.legal)
    for action in range(episode.FEWEST_ACTIONS):  # a length that the compiler knows, and then any more
        mask[action] = contains(legal, action)
    for action in range(episode.FEWEST_ACTIONS, len(mask)):
        mask[action] = contains(legal, action)


@inlined
def observe_one(episode: Any, tables: Array, rules: Array, observation: Array, mask: Array) -> None:
    write_observation(episode, tables[0], rules[0], observation, mask)


@inlined
def begin_one(
    episode: Any, tables: Array, rules: Array, opponents: Any, shuffled: bool, observation: Array, mask: Array
) -> None:
    """Begin an episode at `tables[0]`, after a shuffle unless the shoe is already `shuffled`."""
    if not shuffled:
        shuffle(tables[0].shoe)
    episode.begin(tables[0], rules[0], opponents)
    write_observation(episode, tables[0], rules[0], observation, mask)


@inlined
def step_one(
    episode: Any, tables: Array, rules: Array, opponents: Any, action: int, observation: Array, mask: Array
) -> tuple[float, bool, bool, bool]:
    """Step `tables[0]`. Return the reward, and whether the action was illegal, ended a round and ended the episode."""
    table = tables[0]
    legal = contains(table.legal, action)
    reward = episode.step(table, rules[0], opponents, action if legal else FALLBACK_ACTION)
    write_observation(episode, table, rules[0], observation, mask)
    return float(reward), not legal, bool(table.settled), bool(table.done)


@inlined
def begin_all(
    episode: Any, tables: Array, rules: Array, opponents: Any, chosen: Array, observations: Array, masks: Array
) -> None:
    """Begin an episode wherever the bool `chosen[i]` is true. Write every sub-environment's observation and mask."""
    for index in range(len(tables)):
        table = tables[index]
        if chosen[index]:
            shuffle(table.shoe)
            episode.begin(table, rules[0], opponents)
        write_observation(episode, table, rules[0], observations[index], masks[index])


@inlined
def all_within(actions: Array, action_count: int) -> bool:
    """Return whether every action is from 0 to `action_count - 1`."""
    lowest, highest = 0, 0
    for index in range(len(actions)):
        lowest, highest = min(lowest, actions[index]), max(highest, actions[index])
    return lowest >= 0 and highest < action_count


@inlined
def step_all(
    episode: Any,
    tables: Array,
    rules: Array,
    opponents: Any,
    actions: Array,
    same_step: bool,
    outputs: tuple[Array, Array, Array, Array],
    results: tuple[Array, Array, Array],
) -> bool:
    """Step every sub-environment and return True. If an action is outside the space, change nothing and return False.

    A sub-environment whose episode is over is reset instead, and with `same_step` so is one whose episode this step
    ends. `outputs` receives the observations and masks, and then the final ones from before a same-step reset.
    `results` receives the rewards, terminations and illegal-action flags, and must start as zeros.
    """
    observations, masks, final_observations, final_masks = outputs
    rewards, terminated, illegal = results
    if not all_within(actions, masks.shape[1]):
        return False
    for index in range(np.uint32(len(tables))):
        table = tables[index]
        resets = table.done
        if not resets:
            legal = contains(table.legal, actions[index])
            illegal[index] = not legal
            rewards[index] = episode.step(table, rules[0], opponents, actions[index] if legal else FALLBACK_ACTION)
            terminated[index] = table.done
            if same_step and table.done:
                write_observation(episode, table, rules[0], final_observations[index], final_masks[index])
                resets = True
        if resets:
            shuffle(table.shoe)
            episode.begin(table, rules[0], opponents)
        write_observation(episode, table, rules[0], observations[index], masks[index])
    return True
