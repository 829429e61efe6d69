"""The game as a tabular learner meets it: numbered states, `deal` and `play`.

Most states lie behind a split, where few rounds go. With `restarts`, a round that comes to a rare state
may be played again from there with new cards. That is the textbook's exploring starts, aimed at where
experience is scarce: it changes how often a state is met, and never what happens from it.
"""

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
"""A state is rare if fewer than this share of the rounds come to it."""
LIVE, SAVED = range(2)
ALL_ROUNDS = -1


class World(NamedTuple):
    tables: Array
    """The table in play, and a copy from a rare state. The copy is `done` when there is none."""
    rules: Array
    opponents: Any
    states: Index
    observation: Array
    restarts: float
    """The chance that the next round starts from the copy."""
    met: Array
    """How many fresh rounds have come to each state, and at ALL_ROUNDS how many there have been."""


def new_world(game: Game, opponents: Any, states: States, restarts: float) -> World:
    tables, observation = game.tables(2), np.zeros(len(game.fields), np.int64)
    tables["done"] = True
    return World(
        tables, game.rules(), opponents, states.index, observation, restarts, np.zeros(len(states) + 1, np.int64)
    )


@inlined
def rng_of(world: World) -> Record:
    """The random stream for a learner's choices. It is apart from that of the cards."""
    return world.tables[LIVE].choices


@inlined
def _state(episode: Any, world: World) -> int:
    episode.observe(world.tables[LIVE], world.rules[0], world.observation)
    return state_number(world.states, world.observation)


@inlined
def deal(episode: Any, world: World) -> int:
    """Start a round, and return its first state. A shoe goes on until its cut card."""
    table, saved = world.tables[LIVE], world.tables[SAVED]
    if not saved.done and uniform(table.choices) < world.restarts:
        saved.shoe.stream.state, saved.choices.state = table.shoe.stream.state, table.choices.state
        world.tables[LIVE] = saved
    else:
        saved.done = True
        world.met[ALL_ROUNDS] += 1
        if table.done:
            shuffle(table.shoe)
            episode.begin(table, world.rules[0], world.opponents)
    return _state(episode, world)


@inlined
def play(episode: Any, world: World, action: int) -> tuple[float, int]:
    """The reward and the next state. All of a round's reward comes on its last step."""
    reward = episode.step(world.tables[LIVE], world.rules[0], world.opponents, action)
    if world.tables[LIVE].settled:
        return reward, TERMINAL
    state = _state(episode, world)
    if world.restarts > 0 and world.tables[SAVED].done:
        world.met[state] += 1
        if world.met[state] < RARE * world.met[ALL_ROUNDS]:
            world.tables[SAVED] = world.tables[LIVE]
    return reward, state
