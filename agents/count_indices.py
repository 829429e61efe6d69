"""Learning at which true counts to depart from play that ignores the count.

A table with a row for every count would spread its experience over 21 times the states. But what one move gains over
another is close to a straight line in the count, so two numbers will do. At each decision, the second-best move is
played out on a copy of the table, with the same cards to come, and the line is fitted to the differences.
"""

from typing import Any, NamedTuple

import numpy as np

from ..core.compiled import Array, Record, inlined
from ..games.blackjack.shoe_episode import MAX_COUNT, true_count
from ..games.states import UNKNOWN, state_number
from .common.tabular_env import LIVE, LONGEST_ROUND, SAVED, TERMINAL, World, deal, play

N, X, XX, Y, XY, YY = range(6)
"""The sums for a straight line of the gain, y, against the true count, x."""
FEWEST_SAMPLES = 200
STANDARD_ERRORS = 1.0
"""A departure is made where its fitted gain is more than this many above 0."""


class IndexLearner(NamedTuple):
    usual: Array
    """By state, the move of the play that ignores the count."""
    second: Array
    """Its next best, or UNKNOWN."""
    hand: Array
    """By state, the hand that it is, whatever else is staked on the round."""
    sums: Array
    """By hand, one move, another, and N to YY: what the other gained."""
    tried: Array
    """This round's states, true counts and returns of the second move."""


@inlined
def _play_out(episode: Any, world: World, learner: IndexLearner, table: Record, action: int) -> tuple[float, int]:
    reward, steps = episode.step(table, world.rules[0], world.opponents, action), 1
    while not table.settled:
        episode.observe(table, world.rules[0], world.observation)
        action = learner.usual[state_number(world.states, world.observation)]
        reward, steps = episode.step(table, world.rules[0], world.opponents, action), steps + 1
    return reward, steps


@inlined
def _add(sums: Array, count: float, gain: float) -> None:
    sums[N] += 1
    sums[X] += count
    sums[XX] += count * count
    sums[Y] += gain
    sums[XY] += count * gain
    sums[YY] += gain * gain


@inlined
def learn_indices(episode: Any, world: World, learner: IndexLearner, steps: int) -> int:
    """Play rounds until `steps` steps are taken, those on the copy among them. Returns how many were."""
    taken = 0
    while taken < steps:
        state, trials, reward = deal(episode, world), 0, 0.0
        while state != TERMINAL:
            if learner.second[state] != UNKNOWN:
                world.tables[SAVED] = world.tables[LIVE]
                other_return, more = _play_out(episode, world, learner, world.tables[SAVED], learner.second[state])
                world.tables[SAVED].done = True
                trial = learner.tried[trials]
                trial[0], trial[1], trial[2] = state, true_count(world.tables[LIVE]), other_return
                trials, taken = trials + 1, taken + more
            reward, state = play(episode, world, learner.usual[state])
            taken += 1
        for trial in learner.tried[:trials]:
            state, count, gain = int(trial[0]), trial[1], trial[2] - reward
            sums, usual, second = learner.sums[learner.hand[state]], learner.usual[state], learner.second[state]
            _add(sums[usual, second], count, gain)
            _add(sums[second, usual], count, -gain)
    return taken


def new_index_learner(q: Array, hand: Array, sums: Array) -> IndexLearner:
    """`q` has the values of the play that ignores the count, with minus infinity for a move that it cannot make."""
    usual, rows = q.argmax(axis=1), np.arange(len(q))
    others = np.where(np.arange(q.shape[1]) == usual[:, None], -np.inf, q)
    second = np.where(np.isfinite(others[rows, others.argmax(axis=1)]), others.argmax(axis=1), UNKNOWN)
    return IndexLearner(usual, second, hand, sums, np.zeros((LONGEST_ROUND, 3)))


def moves_by_count(sums: Array) -> Array:
    """By hand, usual move, and true count from the lowest: the move to make."""
    n, x, xx, y, xy, yy = (sums[..., index, None] for index in range(sums.shape[-1]))
    counts, is_known = np.arange(-MAX_COUNT, MAX_COUNT + 1), n >= FEWEST_SAMPLES
    n = np.maximum(n, 1)
    spread = np.maximum(xx - x * x / n, 1e-9)
    slope = (xy - x * y / n) / spread
    variance = np.maximum(yy - y * y / n - slope**2 * spread, 0) / n
    gain = y / n + slope * (counts - x / n)
    error = np.sqrt(variance * (1 / n + (counts - x / n) ** 2 / spread))
    sure_gain = np.where(is_known, gain - STANDARD_ERRORS * error, 0)
    usual = np.arange(sums.shape[1])[:, None]
    return np.where(sure_gain.max(axis=2) > 0, sure_gain.argmax(axis=2), usual)
