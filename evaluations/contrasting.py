"""Finding the differences between two policies, by the surest means that there is."""

import math
from dataclasses import replace

from ..agents.reading.policies import Player
from ..core.errors import InputError
from ..core.intervals import student_t
from ..envs.single import CardEnv
from ..solvers.objective_solver import solver_under
from .contrast import Contrast
from .differences import LUCK, Difference, list_differences, remainder
from .pricing import priced, prices_of
from .result import Evaluation
from .rollouts import simulated_differences
from .sampling import SimulationBudget
from .tables import around

_WITH_LATER_ROUNDS = f"{LUCK}, and what the moves do to later rounds"


def contrast(
    result: Evaluation, other: Evaluation, margin: float | None, env: CardEnv, budget: SimulationBudget
) -> Contrast:
    """`margin` is half the width of the gap's interval, or None if both values are exact."""
    if isinstance(other.policy, Player):
        raise InputError(f"against must be a table, and {other.name} is none, because {other.policy.reason}")
    gap, found = result.value - other.value, _differences(result, other, env, budget)
    if margin is not None and result.batches is None:
        what = LUCK if env.game.round is env.game else _WITH_LATER_ROUNDS
        found.append(remainder(gap, sum(one.gain for one in found), what))
    called = "the documented rule" if other.policy.is_documented else other.name
    return Contrast(
        env.game, other.name, called, other.value, gap, None if margin is None else around(gap, margin), found
    )


def _differences(result: Evaluation, other: Evaluation, env: CardEnv, budget: SimulationBudget) -> list[Difference]:
    solver = solver_under(result.objective, env.game, env.opponents).seeded(budget.seed)
    if solver.can_follow(result.policy) and solver.can_follow(other.policy):
        return list_differences(env.game, solver.analyse(result.policy, other.policy).decisions)
    if isinstance(result.policy, Player):
        return _of_real_play(result, other, env)
    if not env.is_compiled:
        return []
    return simulated_differences(env, result.policy, other.policy, result.objective, budget)


def _of_real_play(result: Evaluation, other: Evaluation, env: CardEnv) -> list[Difference]:
    """Its moves were counted as it played, so the solver has only to price them. The counts are what is unsure."""
    made, rounds = result.decisions, result.rounds
    prices = None if made is None else prices_of(env, other.policy)
    if made is None or prices is None or rounds is None:
        return []
    decisions = priced(env, prices, made.observations, made.played * made.frequency[:, None])
    decisions = replace(decisions, other=other.policy.played(decisions.observations))
    return [
        replace(one, interval=around(one.gain, student_t(rounds) * abs(one.gain) / math.sqrt(one.frequency * rounds)))
        for one in list_differences(env.game, decisions)
    ]
