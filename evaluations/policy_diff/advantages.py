"""Exact advantages for decisions that were counted in simulation, where no solver can say how often they occur.

By the performance-difference lemma, the gap between two policies' values is the sum, over one policy's decisions, of
each decision's frequency times its advantage under the other policy.
"""

import numpy as np

from ...core.compiled import Array
from ...envs.common.card_env import CardEnv
from ...games.cards import TEN
from ...games.fields import FIRST_FIELDS
from ...games.game import Game
from ...games.policies.built_in import baseline
from ...games.policies.policy import Policy, as_played
from ...solvers.analysis import Analysis, Decisions
from ...solvers.solver import solver_for


def solve_advantages(env: CardEnv, against: Policy | None = None) -> Analysis | None:
    """Solve for every action's advantage under the policy `against`, which by default is the optimal policy.

    Return the analysis of random play, which takes every action in every state, or None if the solver cannot give it.
    """
    solver = solver_for(env.game, env.opponents)
    if solver.why_unsolved or (against and not solver.can_follow(against)):
        return None
    return solver.analyse(baseline("random", env.game).snapshot(), against)


def with_advantages(game: Game, advantages: Analysis, observations: Array, counts: Array) -> Decisions:
    """Return simulated action counts as `Decisions`, with exact losses from `advantages`, a `solve_advantages` result.

    `counts[i, action]` is how many times a round the action was taken at `observations[i]`. Observations may repeat.
    """
    known = advantages.decisions
    states = game.all_states(frozenset(game.fields) - set(FIRST_FIELDS))  # the ledger changes no advantage
    numbers = states.numbers(known.observations)
    losses, other = np.zeros((2, len(states), len(game.actions)))
    np.add.at(losses, numbers, known.losses)
    other[numbers] = known.other
    loss_each_time = losses / np.maximum(np.bincount(numbers, known.frequency, len(states)), 1e-300)[:, None]

    distinct, which = np.unique(observations, axis=0, return_inverse=True)
    made = np.zeros((len(distinct), len(game.actions)))
    np.add.at(made, which, counts)
    made, frequency, state = as_played(made, game.masks(distinct)), made.sum(axis=1), states.numbers(distinct)
    hands, visits = np.zeros((len(distinct), TEN), np.int8), frequency[:, None]
    return Decisions(distinct, hands, frequency, made / visits, other[state], visits * loss_each_time[state])
