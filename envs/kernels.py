"""The compiled loops behind the environments. Each takes a game's episode module: see `for_game`."""

from typing import Any

import numpy as np

from ..games.chance import seed_table
from ..games.compiled import Array, Record, compiled, rule
from ..games.shoe import shuffle

FINE = -1


@compiled
def seed_tables(tables: Array, seeds: Array) -> None:
    for index in range(len(tables)):
        seed_table(tables[index], np.uint64(seeds[index]))


@rule
def show(game: Any, table: Record, rules: Record, observation: Array, mask: Array) -> None:
    game.observe(table, rules, observation)
    legal = int(table.legal)
    for action in range(game.FEWEST_ACTIONS):  # a length that the compiler knows, and then any more
        mask[action] = legal >> action & 1
    for action in range(game.FEWEST_ACTIONS, len(mask)):
        mask[action] = legal >> action & 1


@rule
def begin_one(
    game: Any, tables: Array, rules: Array, rivals: Any, shuffled: bool, observation: Array, mask: Array
) -> None:
    if not shuffled:
        shuffle(tables[0].shoe)
    game.begin(tables[0], rules[0], rivals)
    show(game, tables[0], rules[0], observation, mask)


@rule
def step_one(
    game: Any, tables: Array, rules: Array, rivals: Any, action: int, observation: Array, mask: Array
) -> tuple[float, bool, bool, bool]:
    """The reward, and whether the action was illegal, ended a round and ended the episode."""
    table = tables[0]
    legal = int(table.legal) >> action & 1
    reward = game.step(table, rules[0], rivals, action * legal)
    show(game, table, rules[0], observation, mask)
    return float(reward), not legal, bool(table.settled), bool(table.done)


@rule
def begin_all(
    game: Any, tables: Array, rules: Array, rivals: Any, chosen: Array, observations: Array, masks: Array
) -> None:
    for index in range(len(tables)):
        table = tables[index]
        if chosen[index]:
            shuffle(table.shoe)
            game.begin(table, rules[0], rivals)
        show(game, table, rules[0], observations[index], masks[index])


@rule
def step_all(
    game: Any,
    tables: Array,
    rules: Array,
    rivals: Any,
    actions: Array,
    same_step: bool,
    shown: tuple[Array, Array, Array],
    results: tuple[Array, Array, Array],
    kept: Array,
) -> int:
    """Step every table, or return the first whose action is outside the space and change nothing.

    `shown` is the observations, masks and final observations, and `results` the rewards, terminations
    and illegal flags. If `kept` is not empty, it gets a copy of each table before any new deal.
    """
    observations, masks, final_observations = shown
    rewards, terminated, illegal = results
    for index in range(len(tables)):
        if not 0 <= actions[index] < masks.shape[1]:
            return index
    for index in range(len(tables)):
        table = tables[index]
        deals = table.done
        reward, legal = 0.0, 1
        if not deals:
            legal = int(table.legal) >> actions[index] & 1
            reward = game.step(table, rules[0], rivals, actions[index] * legal)
            if same_step and table.done:
                game.observe(table, rules[0], final_observations[index])
                deals = True
            terminated[index] = table.done
            if len(kept):
                kept[index] = table
        rewards[index] = reward
        illegal[index] = not legal
        if deals:
            shuffle(table.shoe)
            game.begin(table, rules[0], rivals)
        show(game, table, rules[0], observations[index], masks[index])
    return FINE
