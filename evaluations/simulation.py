"""Playing policies on the compiled rules.

Episode `i` of a seed always has the same cards, whatever the policy, the block or the thread. So results
do not depend on the number of threads, and differences between policies are paired.
"""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from ..core.compiled import Array, Record, for_episode, inlined
from ..core.streams import sample, scramble
from ..envs.single import CardEnv
from ..games.policies.policy import Policy
from ..games.shoe import seed_table, shuffle
from ..games.states import Lookup, choose

_TABLES_AT_ONCE = 1 << 15


class Sampler(Protocol):
    def sample(self, seed: int, first: int, count: int) -> Array:
        """A column for each episode: its return, and then any measures."""


@inlined
def prepare(table: Record, seed: int, number: int) -> None:
    """Shuffle for the episode that has this number."""
    seed_table(table, np.add(scramble(np.uint64(seed)), np.uint64(number)))
    shuffle(table.shoe)


@inlined
def play_out(episode: Any, table: Record, rules: Record, opponents: Any, policy: Lookup, observation: Array) -> float:
    total = 0.0
    while not table.done:
        episode.observe(table, rules, observation)
        total += episode.step(table, rules, opponents, choose(policy, observation, table.choices))
    return total


@inlined
def _by_table(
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
    seen: Array,
    out: Array,
) -> None:
    for row, index in enumerate(playing):
        table = tables[index]
        out[0, index] += episode.step(table, rules[0], opponents, sample(table.choices, played[row]))
        episode.observe(table, rules[0], seen[index])
        if table.done:
            episode.measure(table, rules[0], out[1:, index])


class Episodes:
    """Whole episodes of a policy: from a table if it has one, and otherwise by asking it as play goes."""

    def __init__(self, env: CardEnv, policy: Policy) -> None:
        self.env, self.game, self.policy = env, env.game, policy
        self.in_python = not env.is_compiled
        self.lookup = policy.table.lookup if policy.fits_a_table and not self.in_python else None

    def sample(self, seed: int, first: int, count: int) -> Array:
        game, shared = self.game, (self.env.rules, self.env.opponents)
        out = np.zeros((1 + len(game.measures), count))
        if self.lookup is not None:
            seen = np.zeros(len(game.fields), np.int64)
            for_episode(_by_table, game.episode)(game.tables(1), *shared, self.lookup, seed, first, seen, out)
        elif self.in_python:
            for index in range(count):
                self._through_the_environment(seed, first + index, out[:, index])
        else:
            for _ in self._side_by_side(seed, first, out):
                pass
        return out

    def decisions(self, seed: int, count: int) -> Iterator[tuple[Array, Array]]:
        """Batches of the observations that come up in `count` episodes, with the probabilities played there."""
        for first in range(0, count, _TABLES_AT_ONCE):
            out = np.zeros((1 + len(self.game.measures), min(_TABLES_AT_ONCE, count - first)))
            yield from self._side_by_side(seed, first, out)

    def _side_by_side(self, seed: int, first: int, out: Array) -> Iterator[tuple[Array, Array]]:
        game, shared, count = self.game, (self.env.rules, self.env.opponents), out.shape[1]
        tables, seen = game.tables(count), np.zeros((count, len(game.fields)), np.int64)
        for_episode(_begin_batch, game.episode)(tables, *shared, seed, first, seen)
        while len(playing := np.flatnonzero(~tables["done"])):
            played = self.policy.played(seen[playing])
            yield seen[playing], played
            for_episode(_step_batch, game.episode)(tables, *shared, playing, played, seen, out)

    def _through_the_environment(self, seed: int, episode: int, column: Array) -> None:
        rng = np.random.default_rng([seed, episode])
        observation, done = self.env.reset(seed=int(rng.integers(2**62)))[0], False
        while not done:
            observation, reward, done, _, _ = self.env.step(self.policy.act(observation, rng))
            column[0] += reward
        self.game.episode.measure(self.env.tables[0], self.env.rules[0], column[1:])
