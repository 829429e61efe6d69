"""The environment as a tabular learner sees it: numbered states, `reset` and `step`.

These are functions and not methods, so that Numba can compile them into a learner. Their first argument, `game`, is the
module with one game's rules (`Game.episode`).

Most of Blackjack's states come after a split, which few rounds reach. With `restarts`, a round that reaches a rare
state may be played again from there with new cards. This is the textbook's exploring starts, aimed at where experience
is scarce: it changes how often a state is visited, and never the transitions from it.
"""

from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ...core.compiled import Array, Record, inlined
from ...core.streams import uniform
from ...games.game import Game
from ...games.shoe import shuffle
from ...games.states import Index, States, state_number

TERMINAL = -1
LONGEST_ROUND = 128
RARE = 1e-4
"""A state is rare if less than this share of the rounds reach it."""
LIVE, SAVED = range(2)
ALL_ROUNDS = -1


class TabularEnv(NamedTuple):
    """The state of an environment, which `reset` and `step` change in place."""

    tables: Array
    """Two game states: the one in play (row LIVE), and a copy saved at a rare state to restart from (row SAVED).

    While no copy is saved, row SAVED is marked as `done`.
    """
    rules: Array
    opponents: Any
    states: Index
    """The index from an observation to its state number."""
    observation: Array
    """A buffer for the latest observation."""
    restarts: float
    """The probability that `reset` replays a round from the saved rare state, if there is one."""
    state_counts: Array
    """Visits to each state, to find the rare ones. The last entry counts the rounds dealt, without restarts."""


def new_tabular_env(game: Game, opponents: Any, states: States, restarts: float) -> TabularEnv:
    tables, observation = game.tables(2), np.zeros(len(game.fields), np.int64)
    tables["done"] = True
    return TabularEnv(
        tables, game.rules(), opponents, states.index, observation, restarts, np.zeros(len(states) + 1, np.int64)
    )


@inlined
def rng_of(env: TabularEnv) -> Record:
    """Return the random generator for a learner's choices, which is separate from the one that deals the cards."""
    return env.tables[LIVE].choices


@inlined
def _state(game: ModuleType, env: TabularEnv) -> int:
    game.observe(env.tables[LIVE], env.rules[0], env.observation)
    return state_number(env.states, env.observation)


@inlined
def reset(game: ModuleType, env: TabularEnv) -> int:
    """Start a round, and return its first state. A shoe is not shuffled until its cut card."""
    table, saved = env.tables[LIVE], env.tables[SAVED]
    if not saved.done and uniform(table.choices) < env.restarts:
        saved.shoe.stream.state, saved.choices.state = table.shoe.stream.state, table.choices.state
        env.tables[LIVE] = saved
    else:
        saved.done = True
        env.state_counts[ALL_ROUNDS] += 1
        if table.done:
            shuffle(table.shoe)
            game.begin(table, env.rules[0], env.opponents)
    return _state(game, env)


@inlined
def step(game: ModuleType, env: TabularEnv, action: int) -> tuple[float, int]:
    """Take an action, and return the reward and the next state."""
    reward = game.step(env.tables[LIVE], env.rules[0], env.opponents, action)
    if env.tables[LIVE].settled:
        return reward, TERMINAL
    state = _state(game, env)
    if env.restarts > 0 and env.tables[SAVED].done:
        env.state_counts[state] += 1
        if env.state_counts[state] < RARE * env.state_counts[ALL_ROUNDS]:
            env.tables[SAVED] = env.tables[LIVE]
    return reward, state
