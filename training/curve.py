"""Scoring a policy for one point of a learning curve."""

from typing import Any

from ..agents.adapters.policies import Scorable, tabulate_or_refuse
from ..envs.common.card_env import CardEnv
from ..evaluations.scoring.accuracy import accuracy_of
from ..evaluations.scoring.diagnostics import exploitability_of
from ..evaluations.scoring.policy_value import score
from ..evaluations.simulation.sampling import SimulationBudget
from ..games.policies.estimates import Estimates
from ..games.policies.policy import Policy
from ..games.policies.transfer import adapt

_SHARE_OF_THE_ROUNDS = 0.05
"""The length of the simulation for each point of a learning curve but the last, as a share of a full one."""
_SEED = 2**62 - 1
"""The seed of a curve's simulations. It is not `evaluate`'s default, so a final evaluation sees fresh cards."""


def curve_point(
    policy: Scorable, env: CardEnv, self_play: bool = False, last: bool = False, estimates: Estimates | None = None
) -> dict[str, Any]:
    """Score a policy, and return the columns of a curve's point, such as `value` and `regret`.

    The score is exact wherever possible. Otherwise the `last` point has a full simulation, and the others a short one.
    """
    budget = SimulationBudget(seed=_SEED, threads=1)
    share = 1.0 if last else _SHARE_OF_THE_ROUNDS
    if isinstance(policy, Policy):
        policy = adapt(policy, env.game)
    (result,) = score([policy], env, budget, share).each
    exploitability = exploitability_of(tabulate_or_refuse(result.policy), env, _SEED, share) if self_play else None
    is_sampled = exploitability and exploitability.sample
    # In self-play the values are those against earlier selves, whose truth is not this environment's.
    accuracy = None if self_play else accuracy_of(estimates, result.tabular_policy, env)
    return {
        "value": result.value,
        "regret": result.regret,
        "nash_conv": exploitability and exploitability.nash_conv,
        "method": "simulated" if is_sampled else result.method,
        "margin": result.margin,
        "error": accuracy and accuracy.error,
        "bias": accuracy and accuracy.bias,
    }
