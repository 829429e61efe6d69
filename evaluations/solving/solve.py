"""`solve`: the best way to play, with what it is worth."""

from functools import partial
from typing import Any

import numpy as np

from ...core.compiled import Array
from ...envs.common.card_env import CardEnv
from ...envs.common.factory import EnvLike, make_env
from ...games.cards import ACE, TEN, VALUES
from ...games.catalogue import DEFAULT_ENV
from ...games.game import Game
from ...games.policies.baselines import BUILT_IN
from ...solvers.objective import Objective, Utility
from ...solvers.objective_solver import solver_under
from ...solvers.solver import solver_for
from ..scoring.policy_value import returns_of, score
from ..scoring.result import Evaluation
from ..simulation.sampling import SimulationBudget
from .advice import advise
from .solution import Solution


def solve(
    env: EnvLike = DEFAULT_ENV, *, gamma: float = 1.0, utility: Utility | None = None, **options: Any
) -> Solution:
    """Solve one round of `env`: an instance, or an id with its `options`.

    In a game that has `P`, `gamma` discounts each step, or `utility`, a function of the round's return, is maximised.
    """
    asked, objective = make_env(env, **options), Objective(gamma, utility)
    made = asked.round_env()
    solver = solver_under(objective, made.game, made.opponents)
    policy = solver.best_play().labelled(reading=BUILT_IN).snapshot()
    if solver.why_unsolved or solver.is_sampled or not objective.is_plain:
        (result,) = score([policy], made, SimulationBudget(), objective=objective).evaluations
    else:
        result = Evaluation.of(policy, made, solver.regret_from)
        result.value = result.optimum = solver.best_value()
        result.find_returns = partial(returns_of, policy, made, 1.0, 0)
    if result.method == "exact" and (result.regret or 0) > 1e-9:
        result.notes.append(f"a player who could tell apart states that look alike would gain {result.regret:.6f} more")
    if made is not asked:
        result.notes.append(
            f"this is the best play for one round, and that round's value, not the whole {asked.game.name}'s"
        )
    return Solution(made, result, solver.best_chart() if made.game.chart_axes else None, solver)


def hand_values(env: CardEnv, hand: object, upcard: object) -> dict[str, float]:
    """Each legal move's value on a starting hand such as "10,6". With a peek, given that the dealer has no natural."""
    return advise(env, hand, upcard).found.values


def move_values(game: Game, opponents: Any, observation: Array, cards: list[int]) -> dict[int, float]:
    """For a coach: each legal move's value, to a player who sees `observation` and holds `cards`."""
    counts = np.bincount(VALUES[cards], minlength=TEN + 1)[ACE:]
    return solver_for(game, opponents).move_values(observation, counts)
