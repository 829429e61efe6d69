"""Playing policies on the compiled rules.

Episode `i` of a seed always has the same cards, whatever the policy, the block or the thread. So results
do not depend on the number of threads, and differences between policies are paired.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from ..agents.policy import Policy
from ..core.compiled import Array, Record, for_episode, inlined
from ..core.streams import sample, scramble, uniform
from ..envs.match import MatchEnv
from ..envs.single import CardEnv
from ..games.blackjack import episode as blackjack
from ..games.blackjack.rules import insurance_pays
from ..games.blackjack.table import SHOWDOWN, SPLIT
from ..games.cards import PACK, VALUES
from ..games.shoe import seed_table, shuffle, take
from ..games.states import Lookup, choose
from ..solvers.by_hands import Split

NO_OFFER = -1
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
def _play_out(episode: Any, table: Record, rules: Record, opponents: Any, policy: Lookup, observation: Array) -> float:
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
        out[0, index] = _play_out(episode, table, rules[0], opponents, policy, seen)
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
        self.in_python = isinstance(env, MatchEnv) and bool(env.tally_readers)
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


@inlined
def _put_on_top(shoe: Record, value: int) -> None:
    place = 0
    while VALUES[place % PACK] != value or (shoe.places and not take(shoe, place)):
        place += 1
    shoe.stack[shoe.stacked] = place % PACK
    shoe.stacked += 1


@inlined
def _splits(
    episode: Any,
    tables: Array,
    rules: Array,
    policy: Lookup,
    openings: tuple[Array, Array, Array, Array],
    seed: int,
    first: int,
    seen: Array,
    out: Array,
) -> None:
    table = tables[0]
    deals, cumulative, weights, by_chart = openings
    for index in range(out.shape[1]):
        prepare(table, seed, first + index)
        point, which = uniform(table.choices), 0
        while cumulative[which] <= point:
            which += 1
        if not weights[which]:
            continue
        card, upcard, insuring = deals[which, 0], deals[which, 1], deals[which, 2]
        for value in (card, upcard, card):
            _put_on_top(table.shoe, value)
        episode.begin(table, rules[0], None)
        if insuring != NO_OFFER:
            episode.step(table, rules[0], None, insuring)
        won = 0.0  # a round that ends at the peek is counted with the unsplit ones
        if table.phase < SHOWDOWN:
            episode.step(table, rules[0], None, SPLIT)
            _play_out(episode, table, rules[0], None, policy, seen)
            won = table.seats[0].winnings - insurance_pays(table.seats[0], table.dealer)
        out[0, index] = weights[which] * (won - by_chart[which])


class Splits:
    """How much more a policy makes of its splits than the chart does, for each round dealt.

    Only splits are dealt. They are drawn from `pool`, the splits of all the policies being compared, and
    weighted by how often this one makes them.
    """

    def __init__(self, env: CardEnv, policy: Policy, own: Sequence[Split], pool: Sequence[Split]) -> None:
        self.env, self.lookup = env, policy.table.lookup
        deals, which = np.unique([_deal(split) for split in pool], axis=0, return_inverse=True)
        drawn = np.bincount(which, [split.chance for split in pool])
        drawn = drawn / drawn.sum()
        chances = {_deal(split): (split.chance, split.by_chart) for split in own}
        chance, by_chart = np.array([chances.get(tuple(deal), (0, 0)) for deal in deals.tolist()], float).T
        self.openings = (deals, np.append(np.cumsum(drawn)[:-1], 1.0), chance / drawn, by_chart.copy())

    def sample(self, seed: int, first: int, count: int) -> Array:
        game, out = self.env.game, np.zeros((1, count))
        seen = np.zeros(len(game.fields), np.int64)
        for_episode(_splits, blackjack)(
            game.tables(1), self.env.rules, self.lookup, self.openings, seed, first, seen, out
        )
        return out


def _deal(split: Split) -> tuple[int, int, int]:
    return split.card, split.upcard, NO_OFFER if split.insuring is None else split.insuring
