"""What is said of a policy beyond its value: every decision, how its rounds end, and how it can be exploited."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ...agents.adapters.policies import Player
from ...core.deferred import Deferred, Value
from ...envs.common.card_env import CardEnv
from ...games.policies.policy import Policy
from ...solvers.analysis import Decisions, Exploitability
from ...solvers.solver import solver_for
from ..policy_diff.advantages import priced, prices_of
from ..simulation.episodes import Episodes
from ..simulation.sampling import Moments, SimulationBudget, run
from .policy_value import Scores, rates_in, std_in
from .result import Evaluation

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


@dataclass
class _SimulatedOutcomes:
    """One simulation, for both the rates and the standard deviation."""

    policy: Policy
    env: CardEnv
    budget: SimulationBudget

    @cached_property
    def _moments(self) -> Moments:
        return run([Episodes(self.env, self.policy)], self.budget, ROUNDS_FOR_RATES)

    def rates(self) -> dict[str, float]:
        return rates_in(self._moments, 0, self.policy.game)

    def std(self) -> float:
        return std_in(self._moments, 0)


def explain_outcomes(result: Evaluation, env: CardEnv, budget: SimulationBudget) -> None:
    """Add the rates of wins and busts, by simulation if the solver gave none, and the exploitability."""
    if isinstance(result.policy, Player):
        return

    def when_read(compute: Callable[[], Value]) -> Value | Deferred[Value]:
        """Only a table can wait. Any other policy is still the user's agent, which may go on learning."""
        return Deferred(compute) if result.policy.fits_a_table else compute()

    if not result.rates and result.shoe is None:
        outcomes = _SimulatedOutcomes(result.policy, env, SimulationBudget(seed=budget.seed, threads=budget.threads))
        result.rates, result.rates_method = when_read(outcomes.rates), "simulated"
        if result.objective.is_plain:
            result.std = when_read(outcomes.std)
    if result.objective.is_plain:
        result.exploitability = when_read(partial(exploitability_of, result.policy, env, budget.seed))


def exploitability_of(policy: Policy, env: CardEnv, seed: int, share: float = 1.0) -> Exploitability | None:
    return solver_for(env.game, env.opponents).seeded(seed).exploitability(policy, share)
