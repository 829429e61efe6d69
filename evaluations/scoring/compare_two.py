"""Comparing two policies move by move: exactly where the solver can evaluate both, and otherwise by rollouts.

A move's advantage depends on which policy plays on after it. If the worse policy did, a good split could seem to
lose, because the two hands would be played badly. So changes are valued with the better policy playing on. The
performance-difference identity holds both ways round, and the gains sum to the gap either way.
"""

import math
from dataclasses import replace

import numpy as np

from ...agents.adapters.policies import StatefulAgent
from ...core.errors import InputError
from ...core.intervals import student_t
from ...envs.common.card_env import CardEnv
from ...games.multi_round import Series
from ...games.policies.policy import Policy, table_policy
from ...solvers.analysis import TIE, Decisions
from ...solvers.objective_solver import solver_under
from ...solvers.solver import Solver
from ..policy_diff.advantages import solve_advantages, with_advantages
from ..policy_diff.by_cell import MoveCounts
from ..policy_diff.contrast import Contrast
from ..policy_diff.differences import LUCK, LUCK_OF_REAL_PLAY, Difference, list_differences, remainder
from ..policy_diff.rollouts import simulated_differences
from ..simulation.sampling import SimulationBudget
from ..text_table import around
from .policy_value import Scores
from .score import Score


def contrast(scores: Scores, own: int, others: int, env: CardEnv, budget: SimulationBudget) -> Contrast:
    """Split the gap in value between the policies at indices `own` and `others` of `scores` among their moves."""
    result, other = scores.each[own], scores.each[others]
    if isinstance(other.policy, StatefulAgent):
        raise InputError(f"against must be a table, and {other.name} is none, because {other.policy.reason}")
    gap, margin = result.value - other.value, scores.margin(own, others)
    interval = None if margin is None else around(gap, margin)
    solver = solver_under(result.objective, env.game, env.opponents).seeded(budget.seed)
    if why := _why_unpriced(result, other.policy, env, solver):
        whole = [Difference("the whole gap, which is not priced move by move", "", "", 1.0, gap)]
        return Contrast(other.policy, other.value, gap, interval, whole, whole, False, MoveCounts(env.game), why)

    def differences_of(policy: Policy, playing_on: Policy) -> tuple[list[Difference], MoveCounts]:
        """Return the differences, at `policy`'s frequencies and with `playing_on`'s advantages, and action counts."""
        if solver.can_follow(policy, playing_on):
            decisions = solver.analyse(policy, playing_on).decisions
            return list_differences(env.game, decisions), MoveCounts.of(env.game, decisions)
        return simulated_differences(env, policy, playing_on, result.objective, budget)

    if isinstance(result.policy, Policy):
        policy, (differences, counts) = result.policy, differences_of(result.policy, other.policy)
        luck = f"{LUCK} (with what the moves do to later rounds)" if isinstance(env.game, Series) else LUCK
    else:
        policy, differences, counts = _from_real_play(result, other.policy, env)
        luck = LUCK_OF_REAL_PLAY
    is_followed = margin is None and solver.can_follow(policy, other.policy)
    is_better = sum(one.gain for one in differences) > TIE
    changes = [one.reversed() for one in differences_of(other.policy, policy)[0]] if is_better else list(differences)
    if not is_followed and result.batches is None:
        for found in (differences, changes):
            found.append(remainder(gap, sum(one.gain for one in found), luck))
    return Contrast(other.policy, other.value, gap, interval, differences, changes, is_better, counts)


def _why_unpriced(result: Score, other: Policy, env: CardEnv, solver: Solver) -> str:
    """Return why the gap to `other` cannot be put down to single moves, or the empty string if it can."""
    if not env.is_compiled:
        return "the opponents read the tally"
    if isinstance(result.policy, StatefulAgent) and not result.objective.is_plain:
        return "the moves of real play are not priced under gamma or utility"
    if isinstance(result.policy, StatefulAgent) and not solver.can_follow(other):
        return f"the moves of real play are priced by the solver, which cannot follow {other.name} here"
    return ""


def _from_real_play(result: Score, other: Policy, env: CardEnv) -> tuple[Policy, list[Difference], MoveCounts]:
    """For an agent that could only be simulated, return its empirical policy, differences from `other`, and counts.

    Its actions were counted as it played, and the solver gives their exact advantages, so only the counts are noisy.
    """
    made, rounds, advantages = result.decisions, result.rounds, solve_advantages(env, other)
    assert made is not None and rounds is not None and advantages is not None
    decisions = with_advantages(env.game, advantages, made.observations, made.played * made.frequency[:, None])
    decisions = replace(decisions, other=other.played(decisions.observations))
    found = []
    for one in list_differences(env.game, decisions):
        margin = student_t(rounds) * abs(one.gain) / math.sqrt(one.frequency * rounds)
        found.append(replace(one, interval=around(one.gain, margin)))
    return _as_counted(decisions, other), found, MoveCounts.of(env.game, decisions)


def _as_counted(made: Decisions, other: Policy) -> Policy:
    """Return an agent's empirical policy: its observed action frequencies, with `other` for unvisited states."""
    states = other.game.all_states(other.game.ledger_fields)
    moves = np.zeros((len(states), len(other.game.actions)))
    np.add.at(moves, states.numbers(made.observations), made.played * made.frequency[:, None])
    unseen = ~moves.any(axis=1)
    moves[unseen] = other.played(states.observations[unseen].astype(np.int64))
    return table_policy(other.game, states, moves / moves.sum(axis=1, keepdims=True), "as counted").snapshot()
