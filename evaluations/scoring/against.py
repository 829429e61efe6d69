"""Comparing two policies move by move: exactly where the solver can follow both, and otherwise by rollouts.

A move's advantage depends on which policy plays on after it. If the worse policy did, a good split could seem to
lose, because the two hands would be played badly. So changes are priced with the better policy playing on. The
performance-difference identity holds both ways round, and the gains sum to the gap either way.
"""

import math
from dataclasses import replace

import numpy as np

from ...agents.adapters.policies import StatefulAgent
from ...core.errors import InputError
from ...core.intervals import student_t
from ...envs.common.card_env import CardEnv
from ...games.policies.policy import Policy, table_policy
from ...games.series import Series
from ...solvers.analysis import TIE, Decisions
from ...solvers.objective_solver import solver_under
from ...solvers.solver import Solver
from ..policy_diff.advantages import solve_advantages, with_advantages
from ..policy_diff.by_cell import MoveCounts
from ..policy_diff.contrast import Contrast
from ..policy_diff.differences import LUCK, Difference, list_differences, remainder
from ..policy_diff.rollouts import simulated_differences
from ..simulation.sampling import SimulationBudget
from ..text_table import around
from .policy_value import Scores
from .score import Score


def contrast(scores: Scores, own: int, others: int, env: CardEnv, budget: SimulationBudget) -> Contrast:
    """Compare two of `scores`, given by their indices, move by move."""
    result, other = scores.each[own], scores.each[others]
    if isinstance(other.policy, StatefulAgent):
        raise InputError(f"against must be a table, and {other.name} is none, because {other.policy.reason}")
    gap, margin = result.value - other.value, scores.margin(own, others)
    interval = None if margin is None else around(gap, margin)
    pricing = _Pricing(result, env, budget)
    if why := pricing.why_impossible(other.policy):
        whole = [Difference("the whole gap, which is not priced move by move", "", "", 1.0, gap)]
        return Contrast(other.policy, other.value, gap, interval, whole, whole, False, MoveCounts(env.game), why)

    policy, differences, counts = pricing.with_the_other_playing_on(other.policy)
    is_better = sum(one.gain for one in differences) > TIE
    changes = list(differences)
    if is_better:
        changes = [one.reversed() for one in pricing.differences(other.policy, policy)[0]]
    if margin is not None and result.batches is None:
        for found in (differences, changes):
            found.append(remainder(gap, sum(one.gain for one in found), pricing.what_is_left()))
    return Contrast(other.policy, other.value, gap, interval, differences, changes, is_better, counts)


class _Pricing:
    """Prices the differences between one scored policy and others."""

    def __init__(self, result: Score, env: CardEnv, budget: SimulationBudget) -> None:
        self.result, self.env, self.budget = result, env, budget
        self.solver: Solver = solver_under(result.objective, env.game, env.opponents).seeded(budget.seed)
        self.is_real_play = isinstance(result.policy, StatefulAgent)

    def why_impossible(self, other: Policy) -> str:
        """Return why the gap to `other` cannot be put down to single moves, or the empty string if it can."""
        if not self.env.is_compiled:
            return "the opponents read the tally"
        if self.is_real_play and not self.result.objective.is_plain:
            return "the moves of real play are not priced under gamma or utility"
        if self.is_real_play and not self.solver.can_follow(other):
            return f"the moves of real play are priced by the solver, which cannot follow {other.name} here"
        return ""

    def what_is_left(self) -> str:
        """Return what to call the part of a simulated gap that the priced differences leave unexplained."""
        if self.is_real_play:
            return f"{LUCK} (with anything that its moves alone do not show)"
        if isinstance(self.env.game, Series):
            return f"{LUCK} (with what the moves do to later rounds)"
        return LUCK

    def differences(self, policy: Policy, other: Policy) -> tuple[list[Difference], MoveCounts]:
        """Return the differences, each as often as `policy` comes to it, and priced with `other` playing on."""
        if self.solver.can_follow(policy) and self.solver.can_follow(other):
            decisions = self.solver.analyse(policy, other).decisions
            return list_differences(self.env.game, decisions), MoveCounts.of(self.env.game, decisions)
        return simulated_differences(self.env, policy, other, self.result.objective, self.budget)

    def with_the_other_playing_on(self, other: Policy) -> tuple[Policy, list[Difference], MoveCounts]:
        """Return the scored policy, its differences from `other`, and its move counts.

        An agent that was played for real is returned as the tabular policy that makes its moves as often as it did.
        """
        if isinstance(self.result.policy, Policy):
            return self.result.policy, *self.differences(self.result.policy, other)
        # Its moves were counted as it played, so the solver has only to price them. The counts are what is unsure.
        made, rounds, prices = self.result.decisions, self.result.rounds, solve_advantages(self.env, other)
        assert made is not None and rounds is not None and prices is not None
        decisions = with_advantages(self.env, prices, made.observations, made.played * made.frequency[:, None])
        decisions = replace(decisions, other=other.played(decisions.observations))
        found = []
        for one in list_differences(self.env.game, decisions):
            margin = student_t(rounds) * abs(one.gain) / math.sqrt(one.frequency * rounds)
            found.append(replace(one, interval=around(one.gain, margin)))
        return _as_counted(decisions, other), found, MoveCounts.of(self.env.game, decisions)


def _as_counted(made: Decisions, other: Policy) -> Policy:
    """Return the policy that makes each move as often as it was made, and plays as `other` on hands that never came."""
    states = other.game.all_states(other.game.ledger_fields)
    moves = np.zeros((len(states), len(other.game.actions)))
    np.add.at(moves, states.numbers(made.observations), made.played * made.frequency[:, None])
    unseen = ~moves.any(axis=1)
    moves[unseen] = other.played(states.observations[unseen].astype(np.int64))
    return table_policy(other.game, states, moves / moves.sum(axis=1, keepdims=True), "as counted").snapshot()
