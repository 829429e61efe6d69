"""What is said of a policy beyond its value: every decision, how its rounds end, and how it can be exploited."""

import numpy as np

from ..agents.reading.policies import Player
from ..envs.single import CardEnv
from ..solvers.analysis import Decisions
from ..solvers.solver import solver_for
from .pricing import priced, prices_of
from .result import Evaluation
from .sampling import SimulationBudget, run
from .simulation import Episodes
from .valuing import Scores, add_rates

ROUNDS_FOR_RATES, ROUNDS_FOR_SPLIT_HANDS = 1_000_000, 250_000


def explain_decisions(scores: Scores, env: CardEnv, seed: int) -> None:
    """Account for every decision, so that each policy's mistakes sum to its regret."""
    for index in scores.splits_left_out:
        _add_split_hands(scores.evaluations[index], env, seed)


def _add_split_hands(result: Evaluation, env: CardEnv, seed: int) -> None:
    """Count the decisions on split hands in dealt rounds, and put them beside the exact ones."""
    prices = prices_of(env)
    assert prices is not None and result.decisions is not None
    seen, played = [], []
    for steps in Episodes(env, result.policy).steps(seed, ROUNDS_FOR_SPLIT_HANDS):
        was_split = env.game.columns(steps.observations)["was_split"] > 0
        seen.append(steps.observations[was_split])
        played.append(steps.played[was_split] / ROUNDS_FOR_SPLIT_HANDS)
    on_split_hands = priced(env, prices, np.concatenate(seen), np.concatenate(played))
    result.decisions = Decisions.joined([result.decisions, on_split_hands])


def explain_outcomes(result: Evaluation, env: CardEnv, budget: SimulationBudget) -> None:
    """Add the rates of wins and busts, by simulation if the solver gave none, and the exploitability."""
    if isinstance(result.policy, Player):
        return
    if not result.rates and result.shoe is None:
        sampler, usual = Episodes(env, result.policy), SimulationBudget(seed=budget.seed, threads=budget.threads)
        add_rates(result, run([sampler], usual, ROUNDS_FOR_RATES), 0)
    if result.objective.is_plain:
        add_exploitability(result, env, budget.seed)


def add_exploitability(result: Evaluation, env: CardEnv, seed: int, share: float = 1.0) -> None:
    result.exploitability = solver_for(env.game, env.opponents).seeded(seed).exploitability(result.policy, share)
