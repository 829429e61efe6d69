"""Learning a card counter's indices: the true counts at which to depart from the play that ignores the count.

A Q-table with a row for every count would spread its experience over 21 times the states. But what one action gains
over another is nearly linear in the count, so two numbers will do. At each decision, the second-best action is rolled
out on a copy of the card table, with the same cards to come, and a line is fitted to the differences in return.
"""

from types import ModuleType
from typing import NamedTuple

import numpy as np

from ..core.compiled import Array, Record, inlined
from ..games.blackjack.shoe_episode import MAX_COUNT, true_count
from ..games.states import UNKNOWN, state_number
from .common.tabular_env import LIVE, LONGEST_ROUND, SAVED, TERMINAL, TabularEnv, reset, step

N, X, XX, Y, XY, YY = range(6)
"""The indices of the sums for a least-squares line of the gain, y, against the true count, x."""
STATE, COUNT, RETURN = range(3)
"""The columns of `IndexLearner.trials`."""
FEWEST_SAMPLES = 200
STANDARD_ERRORS = 1.0
"""An action replaces the usual one where its fitted gain is more than this many standard errors above 0."""


class IndexLearner(NamedTuple):
    """A policy that ignores the card count, and regression sums that show at which counts another action is better."""

    usual: Array
    """By state, the best action of the play that ignores the count."""
    second: Array
    """By state, the second-best action, or UNKNOWN if there is none."""
    hand: Array
    """By state, the index of its hand, which leaves out any insurance bet and other split hands."""
    sums: Array
    """The sums for regressing one action's gain over another on the true count, by hand and pair of actions."""
    trials: Array
    """A row for each rollout of a second-best action in this round: the state, the true count and the return."""


@inlined
def _rollout(game: ModuleType, env: TabularEnv, learner: IndexLearner, table: Record, action: int) -> tuple[float, int]:
    """Take `action` in the game state `table`, then play on ignoring the count. Return the return and the steps."""
    reward, steps = game.step(table, env.rules[0], env.opponents, action), 1
    while not table.settled:
        game.observe(table, env.rules[0], env.observation)
        action = learner.usual[state_number(env.states, env.observation)]
        reward, steps = game.step(table, env.rules[0], env.opponents, action), steps + 1
    return reward, steps


@inlined
def _add_sample(sums: Array, count: float, gain: float) -> None:
    sums[N] += 1
    sums[X] += count
    sums[XX] += count * count
    sums[Y] += gain
    sums[XY] += count * gain
    sums[YY] += gain * gain


@inlined
def learn_indices(game: ModuleType, env: TabularEnv, learner: IndexLearner, steps: int) -> int:
    """Play at least `steps` steps, rolling out second-best actions to update `learner.sums`. Return the steps taken."""
    taken = 0
    while taken < steps:
        state, trial_count, reward = reset(game, env), 0, 0.0
        while state != TERMINAL:
            if learner.second[state] != UNKNOWN:
                env.tables[SAVED] = env.tables[LIVE]
                other_return, rollout_steps = _rollout(game, env, learner, env.tables[SAVED], learner.second[state])
                env.tables[SAVED].done = True
                trial = learner.trials[trial_count]
                trial[STATE], trial[COUNT], trial[RETURN] = state, true_count(env.tables[LIVE]), other_return
                trial_count, taken = trial_count + 1, taken + rollout_steps
            reward, state = step(game, env, learner.usual[state])
            taken += 1
        for trial in learner.trials[:trial_count]:
            state, count, gain = int(trial[STATE]), trial[COUNT], trial[RETURN] - reward
            sums, usual, second = learner.sums[learner.hand[state]], learner.usual[state], learner.second[state]
            _add_sample(sums[usual, second], count, gain)
            _add_sample(sums[second, usual], count, -gain)
    return taken


def new_index_learner(q: Array, hand: Array, sums: Array) -> IndexLearner:
    """Return a learner of the counts at which to depart from the greedy policy of `q`, where -inf bars an action."""
    usual, rows = q.argmax(axis=1), np.arange(len(q))
    others = np.where(np.arange(q.shape[1]) == usual[:, None], -np.inf, q)
    second = np.where(np.isfinite(others[rows, others.argmax(axis=1)]), others.argmax(axis=1), UNKNOWN)
    return IndexLearner(usual, second, hand, sums, np.zeros((LONGEST_ROUND, 3)))


def moves_by_count(sums: Array) -> Array:
    """Return the best action by hand, count-blind action and true count, from the least-squares sums.

    A line is fitted to each other action's gain against the count. That action is chosen where its gain is clearly
    positive. Index 0 of the last axis is the lowest count.
    """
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
