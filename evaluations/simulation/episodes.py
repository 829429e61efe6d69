"""Rolling out policies on the compiled rules.

Episode `i` of a seed always has the same cards, whatever the policy, the block or the thread (common random
numbers). So results do not depend on the number of threads, and differences between policies are paired.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...core.compiled import Array, Record, for_episode, inlined
from ...core.streams import sample, scramble
from ...envs.common.card_env import CardEnv
from ...games.policies.policy import Policy
from ...games.shoe import draw_ahead, seed_table, shuffle
from ...games.states import Lookup, choose
from ...solvers.objective import PLAIN, Objective

_BATCH_SIZE = 1 << 15


class Sampler(Protocol):
    """A source of simulated episodes, which `sampling.run` draws from."""

    def sample(self, seed: int, first: int, count: int) -> Array:
        """Play `count` episodes of `seed`, starting at episode number `first`.

        Return a column for each episode. Row 0 is its return, and any others are statistics, named in `game.measures`.
        """


@inlined
def prepare(table: Record, seed: int, number: int) -> None:
    """Seed the game state `table` and shuffle its shoe, to deal episode `number` of `seed`."""
    seed_table(table, np.add(scramble(np.uint64(seed)), np.uint64(number)))
    shuffle(table.shoe)


@inlined
def play_out(episode: Any, table: Record, rules: Record, opponents: Any, policy: Lookup, observation: Array) -> float:
    """Play a tabular policy until the episode ends, and return the sum of the rewards. `observation` is a buffer."""
    total = 0.0
    while not table.done:
        if table.shoe.stacked == 0 and table.shoe.left > rules.cut:
            draw_ahead(table.shoe, rules.cut)
        episode.observe(table, rules, observation)
        total += episode.step(table, rules, opponents, choose(policy, observation, table.choices))
    return total


@inlined
def _play_tabular(
    episode: Any,
    tables: Array,
    rules: Array,
    opponents: Any,
    policy: Lookup,
    seed: int,
    first: int,
    seen: Array,
    out: Array,
) -> None:
    """Play whole episodes of a tabular policy. Each column of `out` gets one episode's return, then its statistics."""
    table = tables[0]
    for index in range(out.shape[1]):
        prepare(table, seed, first + index)
        episode.begin(table, rules[0], opponents)
        out[0, index] = play_out(episode, table, rules[0], opponents, policy, seen)
        episode.measure(table, rules[0], out[1:, index])


@inlined
def _begin_batch(episode: Any, tables: Array, rules: Array, opponents: Any, seed: int, first: int, seen: Array) -> None:
    for index in range(len(tables)):
        prepare(tables[index], seed, first + index)
        episode.begin(tables[index], rules[0], opponents)
        episode.observe(tables[index], rules[0], seen[index])


@inlined
def _step_batch(
    episode: Any,
    tables: Array,
    rules: Array,
    opponents: Any,
    playing: Array,
    played: Array,
    results: tuple[Array, Array, Array],
    measures: Array,
) -> None:
    actions, rewards, seen = results
    for row, index in enumerate(playing):
        table = tables[index]
        actions[row] = sample(table.choices, played[row])
        rewards[row] = episode.step(table, rules[0], opponents, actions[row])
        episode.observe(table, rules[0], seen[row])
        if table.done:
            episode.measure(table, rules[0], measures[:, index])


class Steps(NamedTuple):
    """A batch of transitions: one for each episode that is still running at time step `time`."""

    first: int
    """The number of the batch's first episode."""
    time: int
    episodes: Array
    """The index of the episode that each transition belongs to."""
    observations: Array
    played: Array
    """The policy's probability of each action, with a row for each transition."""
    actions: Array
    rewards: Array
    next_observations: Array
    next_legal: Array
    """The legal actions in the next state, as a bit mask."""
    terminated: Array


class Episodes:
    """A sampler of a policy's episodes.

    A tabular policy is played in compiled code, unless rewards are discounted. Otherwise episodes run in lockstep, with
    one batch of observations a step. An environment that is not compiled is stepped through, one episode at a time.
    """

    def __init__(self, env: CardEnv, policy: Policy, objective: Objective = PLAIN) -> None:
        self.env, self.game, self.policy, self.objective = env, env.game, policy, objective
        self.in_python = not env.is_compiled
        self.table = policy.table if policy.fits_a_table and not self.in_python else None
        self.lookup = self.table.lookup if self.table and objective.gamma == 1 else None

    def sample(self, seed: int, first: int, count: int) -> Array:
        game, shared = self.game, (self.env.rules, self.env.opponents)
        out = np.zeros((1 + len(game.measures), count))
        if self.lookup is not None:
            seen = np.zeros(len(game.fields), np.int64)
            for_episode(_play_tabular, game.episode)(game.tables(1), *shared, self.lookup, seed, first, seen, out)
        elif self.in_python:
            for index in range(count):
                self._play_in_python(seed, first + index, out[:, index])
        else:
            for steps in self._play_in_lockstep(seed, first, out[1:]):
                out[0, steps.episodes - first] += self.objective.gamma**steps.time * steps.rewards
        out[0] = self.objective.worth(out[0])
        return out

    def steps(self, seed: int, count: int) -> Iterator[Steps]:
        """Yield every transition of the first `count` episodes of `seed`, in batches."""
        for first in range(0, count, _BATCH_SIZE):
            measures = np.zeros((len(self.game.measures), min(_BATCH_SIZE, count - first)))
            yield from self._play_in_lockstep(seed, first, measures)

    def played_at(self, observations: Array) -> Array:
        """Return the policy's action probabilities for a batch of observations."""
        return self.table.played_at(observations) if self.table else self.policy.played(observations)

    def deal(self, seed: int, first: int, count: int) -> tuple[Array, Array]:
        """Start `count` episodes from number `first` on. Return their game states and first observations."""
        tables, seen = self.game.tables(count), np.zeros((count, len(self.game.fields)), np.int64)
        for_episode(_begin_batch, self.game.episode)(tables, self.env.rules, self.env.opponents, seed, first, seen)
        return tables, seen

    def step(self, tables: Array, playing: Array, played: Array, measures: Array) -> tuple[Array, Array, Array]:
        """Step the game states `tables[playing]`, with actions sampled from the probabilities in `played`.

        Return the actions, rewards and next observations. An episode that ends fills its column of `measures`.
        """
        count = len(playing)
        results = np.zeros(count, np.int64), np.zeros(count), np.zeros((count, len(self.game.fields)), np.int64)
        arguments = self.env.rules, self.env.opponents, playing, played, results, measures
        for_episode(_step_batch, self.game.episode)(tables, *arguments)
        return results

    def _play_in_lockstep(self, seed: int, first: int, measures: Array) -> Iterator[Steps]:
        tables, seen = self.deal(seed, first, measures.shape[1])
        time, playing = 0, np.arange(len(tables))
        while len(playing):
            played = self.played_at(seen)
            results, ended = self.step(tables, playing, played, measures), tables["done"][playing]
            yield Steps(first, time, first + playing, seen, played, *results, tables["legal"][playing], ended)
            time, playing, seen = time + 1, playing[~ended], results[-1][~ended]

    def _play_in_python(self, seed: int, episode: int, column: Array) -> None:
        rng = np.random.default_rng([seed, episode])
        observation, done = self.env.reset(seed=int(rng.integers(2**62)))[0], False
        while not done:
            observation, reward, done, _, _ = self.env.step(self.policy.act(observation, rng))
            column[0] += reward
        self.game.episode.measure(self.env.tables[0], self.env.rules[0], column[1:])
