"""Building an `Evaluation`: a policy's score, each decision's cost, its win and bust rates, and its exploitability."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...envs.common.card_env import CardEnv
from ...games.policies.policy import Policy
from ...solvers.analysis import Decisions, Exploitability
from ...solvers.protocols import SolvesSeats
from ...solvers.solver import solver_for
from ..policy_diff.advantages import solve_advantages, with_advantages
from ..policy_diff.contrast import Contrast
from ..simulation.episodes import Episodes
from ..simulation.sampling import SimulationBudget, run
from ..simulation.split_hands import play_on_split_hands
from .accuracy import NOT_ASKED_FOR, Measurement
from .policy_value import outcomes_in
from .result import Evaluation
from .score import OutcomeRates, Score

ROUNDS_FOR_RATES, ROUNDS_FOR_SPLIT_HANDS = 1_000_000, 250_000


def evaluation_of(
    score: Score,
    env: CardEnv,
    budget: SimulationBudget,
    *,
    against: Contrast | None = None,
    measurement: Measurement = NOT_ASKED_FOR,
    notes: Sequence[str] = (),
    with_rates: bool = False,
    with_exploitability: bool = False,
) -> Evaluation:
    """Build the evaluation of a score. The costs of its mistakes sum to its regret.

    `with_rates` lets win and bust rates be simulated if the score has none; `with_exploitability` adds NashConv.
    For a tabular policy, each is computed only on first access.
    """
    policy, decisions = score.policy, score.decisions
    find_outcomes = find_exploitability = None
    if isinstance(policy, Policy):
        if decisions is not None and score.lacks_split_hands:
            decisions = Decisions.joined([decisions, _decisions_on_split_hands(policy, env, budget.seed)])
        if not score.outcomes.rates and score.shoe is None:
            if solver_for(env.game, env.opponents).model_if_any():
                find_outcomes = partial(_exact_outcomes, policy, env)
            elif with_rates:
                find_outcomes = partial(_simulated_outcomes, policy, env, budget.seed, budget.threads)
        if with_exploitability and score.objective.is_plain:
            find_exploitability = partial(exploitability_of, policy, env, budget.seed)
    all_notes = [*policy.all_notes(), *env.notes, *score.notes, *notes]
    explained = replace(score, decisions=decisions, lacks_split_hands=False, notes=all_notes)
    result = Evaluation(
        **vars(explained),
        rules=env.describe_rules(),
        other_players=dict(env.other_players),
        others_read_as=dict(env.others_read_as),
        measurement=measurement,
        against=against,
        find_outcomes=find_outcomes,
        find_exploitability=find_exploitability,
    )
    if score.tabular_policy is None:  # it is still the user's agent, which may go on learning
        _ = result.rates, result.exploitability
    return result


def _decisions_on_split_hands(policy: Policy, env: CardEnv, seed: int) -> Decisions:
    """Count a policy's decisions on split hands in simulated rounds, and attach each action's exact loss in value."""
    advantages = solve_advantages(env)
    assert advantages is not None
    return with_advantages(env.game, advantages, *play_on_split_hands(env, policy, seed, ROUNDS_FOR_SPLIT_HANDS))


def _exact_outcomes(policy: Policy, env: CardEnv) -> OutcomeRates:
    model = solver_for(env.game, env.opponents).model()
    return OutcomeRates(*model.outcomes(policy.table.played_at(model.observations)), "exact")


def _simulated_outcomes(policy: Policy, env: CardEnv, seed: int, threads: int | None) -> OutcomeRates:
    moments = run([Episodes(env, policy)], SimulationBudget(seed=seed, threads=threads), ROUNDS_FOR_RATES)
    return outcomes_in(moments, 0, policy.game)


def exploitability_of(policy: Policy, env: CardEnv, seed: int, share: float = 1.0) -> Exploitability | None:
    """Return what best responses gain if every seat plays `policy`, or None in a game with no opponents."""
    solver = solver_for(env.game, env.opponents).seeded(seed)
    return solver.exploitability(policy, share) if isinstance(solver, SolvesSeats) else None
