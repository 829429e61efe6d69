"""Estimating two policies' differences by rollouts, where no solver can give them exactly.

One policy plays. Wherever the other would have acted differently, the game's state is copied, and the other policy is
rolled out after each of the two actions with the same cards to come (common random numbers). The difference in return
is a sample of the advantage, and by the performance-difference lemma the advantages sum to the gap in value.
"""

import math
from collections.abc import Iterator

import numpy as np

from ...core.compiled import Array
from ...core.intervals import student_t
from ...envs.common.card_env import CardEnv
from ...games.policies.policy import Policy
from ...games.protocols import Betting
from ...solvers.objective import Objective
from ..simulation.episodes import Episodes
from ..simulation.sampling import SimulationBudget
from ..text_table import around
from .by_cell import MoveCounts
from .differences import Difference

ROUNDS, ROUNDS_IF_SLOW, MOST_ROUNDS = 1_000_000, 1_000, 20_000_000
_ROUNDS_AT_ONCE = 1 << 17


def _sample_actions(weights: Array, rng: np.random.Generator) -> Array:
    """Sample an action from each row of `weights`, which need not sum to 1."""
    cumulative = weights.cumsum(axis=1)
    return np.asarray((cumulative[:, :-1] <= rng.random((len(weights), 1)) * cumulative[:, -1:]).sum(axis=1))


def _sample_coupled(played: Array, others: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Sample an action from each policy's probabilities, so that the two agree as often as possible."""
    actions, rows = _sample_actions(played, rng), np.arange(len(played))
    agrees = rng.random(len(rows)) * played[rows, actions] < others[rows, actions]
    return actions, np.where(agrees, actions, _sample_actions(np.maximum(others - played, 0), rng))


class _Rollouts:
    """Plays `policy`, counts its rounds and moves, and samples its actions' advantages under the policy `other`."""

    def __init__(self, env: CardEnv, policy: Policy, other: Policy, objective: Objective, seed: int) -> None:
        self.game, self.objective, self.seed = env.game, objective, seed
        self.own, self.other, self.rng = Episodes(env, policy), Episodes(env, other), np.random.default_rng(seed)
        self.one_hot = np.eye(len(env.game.actions))
        self.rounds, self.counts = 0, MoveCounts(env.game)

    def _scratch_measures(self, tables: Array) -> Array:
        return np.empty((len(self.game.measures), len(tables)))

    def _roll_out(self, tables: Array, actions: Array, time: int, paid: Array) -> Array:
        """Take `actions` in copied game states (`tables`), roll out the other policy, and give each return's utility.

        A rollout lasts to the end of the round if every round is paid, and otherwise to the end of the episode. A
        return includes what the round has already `paid`, since a utility is of the whole.
        """
        returns, playing, played = paid.copy(), np.arange(len(tables)), self.one_hot[actions]
        measures, until = self._scratch_measures(tables), "settled" if self.game.pays_each_round else "done"
        while len(playing):
            _, rewards, seen = self.other.step(tables, playing, played, measures)
            returns[playing] += self.objective.gamma**time * rewards
            goes_on = ~tables[until][playing]
            playing, time = playing[goes_on], time + 1
            played = self.other.played_at(seen[goes_on]) if len(playing) else played
        return self.objective.worth(returns)

    def play(self, first: int, count: int) -> Iterator[tuple[Array, Array]]:
        """Play `count` episodes from number `first` on, and at each time step yield the decisions that differ.

        The first array has a row for each: the observation, the policy's action and the other policy's action. The
        second has the sampled advantages.
        """
        tables, seen = self.own.deal(self.seed, first, count)
        time, playing, measures = 0, np.arange(count), self._scratch_measures(tables)
        paid = np.zeros(count)
        while len(playing):
            played, others = self.own.played_at(seen), self.other.played_at(seen)
            self.counts.add(seen, np.ones(len(seen)), played, others)
            actions, instead = _sample_coupled(played, others, self.rng)
            rows = np.flatnonzero(actions != instead)
            apart = playing[rows]
            ours, theirs = (self._roll_out(tables[apart], one[rows], time, paid[apart]) for one in (actions, instead))
            yield np.column_stack([seen[rows], actions[rows], instead[rows]]).astype(np.int16), ours - theirs
            _, rewards, seen = self.own.step(tables, playing, self.one_hot[actions], measures)
            paid[playing] = np.where(tables["settled"][playing], 0, paid[playing] + rewards)
            self.rounds += int(tables["settled"][playing].sum())
            goes_on = ~tables["done"][playing]
            time, playing, seen = time + 1, playing[goes_on], seen[goes_on]


def simulated_differences(
    env: CardEnv, policy: Policy, other: Policy, objective: Objective, budget: SimulationBudget
) -> tuple[list[Difference], MoveCounts]:
    """Estimate by rollouts where `policy` differs from `other`: the differences, largest first, and action counts."""
    game, rollouts = env.game, _Rollouts(env, policy, other, objective, budget.seed)
    rounds = min(budget.rounds or (ROUNDS_IF_SLOW if policy.is_slow or other.is_slow else ROUNDS), MOST_ROUNDS)
    episodes, at_once = math.ceil(rounds / game.rounds_an_episode), math.ceil(_ROUNDS_AT_ONCE / game.rounds_an_episode)
    batches: list[tuple[Array, Array]] = []
    for first in range(0, episodes, at_once):
        batches += rollouts.play(first, min(at_once, episodes - first))
        if budget.progress:
            budget.progress(min(first + at_once, episodes), episodes)
    swaps, advantages = (np.concatenate(column) for column in zip(*batches, strict=True))
    keys = swaps @ np.random.default_rng(0).integers(2**48, size=swaps.shape[1])  # far quicker than sorting rows
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    sums = np.column_stack([np.bincount(which, advantages**power, len(firsts)) for power in range(3)])

    merged: dict[tuple[str, int, int], tuple[tuple[int, ...], Array]] = {}
    for (*observation, action, instead), row in zip(swaps[firsts].tolist(), sums, strict=True):
        key = game.describe(observation), action, instead
        example, so_far = merged.get(key, (tuple(observation), 0))
        merged[key] = example, so_far + row
    count, found = rollouts.rounds if isinstance(game, Betting) else episodes, []
    for (hand, action, instead), (example, (times, total, squares)) in merged.items():
        # One more outcome of 1 is allowed for, since a rare hand may have shown no spread at all.
        error = math.sqrt(max(squares - total**2 / count, 0) + 1) / count
        moves, gain = (game.actions[action], game.actions[instead]), float(total / count)
        interval = around(gain, student_t(count) * error)
        found.append(Difference(hand, *moves, float(times / count), gain, example, interval))
    return sorted(found, key=lambda one: -abs(one.gain)), rollouts.counts
