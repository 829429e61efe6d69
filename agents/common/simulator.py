"""The game as the model-based learner sees it: transitions sampled one by one from `env.P`, never a probability."""

import numpy as np

from ...core.compiled import Array, blank, compiled
from ...core.streams import STREAM, sample, seed_one
from ...envs.common.alias_method import FIRST_STATE, AliasTables, alias_tables_of, draw, slot_drawn
from ...envs.common.card_env import CardEnv
from ...solvers.dynamics import dynamics_of
from ..model_based import TransitionSamples


@compiled
def _try_pairs(alias: AliasTables, wanted: Array, deals: int, streams: Array, hits: Array, first_states: Array) -> None:
    for pair in range(len(wanted)):
        for _ in range(wanted[pair]):
            hits[slot_drawn(alias.columns, alias.spans[pair], streams[0])] += 1
    for _ in range(deals):
        first_states[draw(alias.columns, alias.spans[FIRST_STATE], streams[0])] += 1


@compiled
def _play_rounds(
    alias: AliasTables, outcomes: Array, policy: Array, steps: int, streams: Array, hits: Array, first_states: Array
) -> None:
    taken = 0
    while taken < steps:
        state = draw(alias.columns, alias.spans[FIRST_STATE], streams[0])
        first_states[state] += 1
        while state < alias.end:
            pair = state * policy.shape[1] + sample(streams[0], policy[state])
            slot = slot_drawn(alias.columns, alias.spans[pair], streams[0])
            hits[slot] += 1
            state = int(alias.next_states[outcomes[slot]])
            taken += 1


@compiled
def _seed(streams: Array, seed: np.uint64) -> None:
    seed_one(streams[0], seed)


class Simulator:
    """A sample model of an environment (Sutton and Barto, Section 8.1), which can start from any state."""

    def __init__(self, env: CardEnv) -> None:
        dynamics = dynamics_of(env.game, env.opponents)
        self.observations, self.legal = dynamics.observations, dynamics.legal
        self._alias = alias_tables_of(dynamics)
        self._outcomes = self._alias.outcome_by_slot()
        self._pairs = np.repeat(np.arange(self.legal.size), 2 * np.diff(dynamics.transitions.first))

    def try_pairs(self, wanted: Array, deals: int, rng: np.random.Generator) -> TransitionSamples:
        """Sample `wanted[state, action]` transitions from each legal state and action, and `deals` initial states."""
        hits, first_states = self._zero_counts()
        _try_pairs(self._alias, (wanted * self.legal).ravel(), deals, _stream_from(rng), hits, first_states)
        return self._samples(hits, first_states)

    def play(self, policy: Array, steps: int, rng: np.random.Generator) -> TransitionSamples:
        """Sample whole rounds under `policy`, from the deal, until they have taken at least `steps` steps."""
        hits, first_states = self._zero_counts()
        _play_rounds(self._alias, self._outcomes, policy, steps, _stream_from(rng), hits, first_states)
        return self._samples(hits, first_states)

    def _zero_counts(self) -> tuple[Array, Array]:
        return np.zeros(len(self._outcomes), np.int64), np.zeros(len(self.legal), np.int64)

    def _samples(self, hits: Array, first_states: Array) -> TransitionSamples:
        """Return sampled transitions, given `hits`, the number of draws of each slot in the alias-method tables."""
        slots, kinds = np.flatnonzero(hits), len(self._alias.payouts)
        keys, which = np.unique(self._pairs[slots] * kinds + self._outcomes[slots], return_inverse=True)
        pairs, outcomes = np.divmod(keys, kinds)
        next_states, rewards = self._alias.next_states[outcomes], self._alias.payouts[outcomes]
        return TransitionSamples(pairs, next_states, rewards, np.bincount(which, hits[slots]), first_states)


def _stream_from(rng: np.random.Generator) -> Array:
    streams = blank(STREAM)
    _seed(streams, rng.integers(2**64, dtype=np.uint64))
    return streams
