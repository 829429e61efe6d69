"""`solve`: the best way to play, with what it is worth."""

from functools import partial
from typing import Any

from ...core.compiled import Array
from ...envs.common.factory import EnvLike, make_env
from ...games.catalogue import DEFAULT_ENV
from ...games.game import Game
from ...games.options import Rules
from ...games.policies.built_in import BUILT_IN
from ...solvers.hands import value_counts
from ...solvers.objective import Objective, Utility
from ...solvers.objective_solver import solver_under
from ...solvers.protocols import SolvesHands
from ...solvers.solver import solver_for
from ..scoring.diagnostics import evaluation_of
from ..scoring.policy_value import returns_of, score
from ..scoring.score import Score
from ..simulation.sampling import SimulationBudget
from .solution import Solution


def solve(
    env: EnvLike = DEFAULT_ENV,
    *,
    rules: Rules = None,
    gamma: float = 1.0,
    utility: Utility | None = None,
    **options: Any,
) -> Solution:
    """Compute the best policy for one round of a game, and its value.

    Parameters
    ----------
    env
        A game's name, an environment id, or an environment.
    rules
        The game's options, such as `{"decks": 6}`. They may also be given as keywords.
    gamma
        The discount for each step. Any other than 1 needs a game that has a transition model `P`.
    utility
        A function of a round's return, whose mean is then maximised. It needs a transition model too.

    Returns
    -------
    Solution
        The policy, with its value and its strategy chart.

    Examples
    --------
    >>> round(twentyone.solve("classic").value, 4)
    -0.0431
    """
    asked, objective, budget = make_env(env, rules, **options), Objective(gamma, utility), SimulationBudget()
    made = asked.round_env()
    solver = solver_under(objective, made.game, made.opponents)
    policy = solver.best_play().labelled(reading=BUILT_IN).snapshot()
    if solver.why_unsolved or solver.is_sampled or not objective.is_plain:
        (best,) = score([policy], made, budget, objective=objective).each
    else:
        value, find_returns = solver.best_value(), partial(returns_of, policy, made, 1.0, 0)
        best = Score(policy, value, "exact", optimum=value, regret_from=solver.regret_from, find_returns=find_returns)
    notes = []
    if best.method == "exact" and (best.regret or 0) > 1e-9:
        notes.append(f"a player who could tell apart states that look alike would gain {best.regret:.6f} more")
    if made is not asked:
        notes.append(f"this is the best play for one round, and that round's value, not the whole {asked.game.name}'s")
    result = evaluation_of(best, made, budget, notes=notes)
    return Solution(made, result, solver.best_chart() if made.game.chart_axes else None, solver)


def move_values(game: Game, opponents: Any, observation: Array, cards: list[int]) -> dict[int, float]:
    """Return each legal move's value to a player who sees `observation` and holds `cards`."""
    solver = solver_for(game, opponents)
    assert isinstance(solver, SolvesHands)
    return solver.move_values(observation, value_counts(cards))
