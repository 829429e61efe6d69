"""The game as the model-based learner meets it: samples of `P`, each drawn for real, and never a probability."""

import numpy as np

from ...core.compiled import Array, blank, compiled
from ...core.streams import STREAM, sample, seed_one
from ...envs.common.alias_method import FIRST_STATE, AliasTables, alias_tables_of, draw, slot_drawn
from ...envs.common.card_env import CardEnv
from ...solvers.dynamics import dynamics_of
from ..model_based import Samples


@compiled
def _try_pairs(tables: AliasTables, wanted: Array, deals: int, streams: Array, hits: Array, firsts: Array) -> None:
    for pair in range(len(wanted)):
        for _ in range(wanted[pair]):
            hits[slot_drawn(tables.columns, tables.spans[pair], streams[0])] += 1
    for _ in range(deals):
        firsts[draw(tables.columns, tables.spans[FIRST_STATE], streams[0])] += 1


@compiled
def _play_rounds(
    tables: AliasTables, outcomes: Array, policy: Array, steps: int, streams: Array, hits: Array, firsts: Array
) -> None:
    taken = 0
    while taken < steps:
        state = draw(tables.columns, tables.spans[FIRST_STATE], streams[0])
        firsts[state] += 1
        while state < tables.end:
            pair = state * policy.shape[1] + sample(streams[0], policy[state])
            slot = slot_drawn(tables.columns, tables.spans[pair], streams[0])
            hits[slot] += 1
            state = int(outcomes[slot])
            taken += 1


@compiled
def _seed(streams: Array, seed: np.uint64) -> None:
    seed_one(streams[0], seed)


class Simulator:
    def __init__(self, env: CardEnv) -> None:
        dynamics = dynamics_of(env.game, env.opponents)
        self.observations, self.legal = dynamics.observations, dynamics.legal
        self._tables = alias_tables_of(dynamics)
        self._outcomes = self._tables.outcome_by_slot()
        self._pairs = np.repeat(np.arange(self.legal.size), 2 * np.diff(dynamics.transitions.first))

    def try_pairs(self, wanted: Array, deals: int, rng: np.random.Generator) -> Samples:
        """Take each action in each state `wanted` times, and deal some rounds only to see how they begin."""
        hits, firsts = self._blank_tallies()
        _try_pairs(self._tables, (wanted * self.legal).ravel(), deals, _stream_from(rng), hits, firsts)
        return self._samples(hits, firsts)

    def play(self, policy: Array, steps: int, rng: np.random.Generator) -> Samples:
        """Play whole rounds from the deal, until they have taken `steps` steps."""
        hits, firsts = self._blank_tallies()
        _play_rounds(self._tables, self._outcomes, policy, steps, _stream_from(rng), hits, firsts)
        return self._samples(hits, firsts)

    def _blank_tallies(self) -> tuple[Array, Array]:
        return np.zeros(len(self._outcomes), np.int64), np.zeros(len(self.legal), np.int64)

    def _samples(self, hits: Array, firsts: Array) -> Samples:
        """Only what came up. The ways in which one outcome can be drawn are not told apart."""
        slots, kinds = np.flatnonzero(hits), len(self._tables.payouts)
        keys, which = np.unique(self._pairs[slots] * kinds + self._outcomes[slots], return_inverse=True)
        pairs, outcomes = np.divmod(keys, kinds)
        next_states, rewards = np.minimum(outcomes, self._tables.end), self._tables.payouts[outcomes]
        return Samples(pairs, next_states, rewards, np.bincount(which, hits[slots]), firsts)


def _stream_from(rng: np.random.Generator) -> Array:
    streams = blank(STREAM)
    _seed(streams, rng.integers(2**64, dtype=np.uint64))
    return streams
