"""How near an agent's Q-values or critic are to the truth."""

from dataclasses import dataclass

import numpy as np

from ...core.compiled import Array
from ...envs.common.card_env import CardEnv
from ...games.policies.estimates import Estimates
from ...games.policies.policy import Policy, as_played
from ...solvers.model import Model
from ...solvers.objective import PLAIN, Objective
from ...solvers.solver import solver_for
from ..text_table import percent, signed


@dataclass(frozen=True)
class Accuracy:
    """The exact error and bias of an agent's Q-values or critic, weighted by how often its policy meets each state.

    Q-values are compared with the optimal ones, and a critic with the state values of its own policy.
    """

    of: str
    """What was measured: `"q_values"` or `"critic"`."""
    error: float
    """The root mean squared error."""
    bias: float
    """The mean of the estimate less the true value."""
    gamma: float
    """The discount of the true values."""
    coverage: float
    """The share of the policy's decisions for which there is an estimate. The others are left out."""

    def row(self) -> tuple[str, str]:
        text = f"error {self.error:.6f}, bias {signed(self.bias)}"
        if self.gamma != 1:
            text += f", at gamma={self.gamma:g}"
        if self.coverage < 1 - 1e-9:
            text += f", over the {percent(self.coverage)} of its decisions for which it has one"
        return "Q-values against the optimal ones" if self.of == "q_values" else "Critic against the truth", text


def accuracy(model: Model, values: Array, policy: Array, objective: Objective) -> Accuracy | None:
    """Return the error of Q or state `values`, or None if `policy` visits none. Both are indexed by model state."""
    visits = model.visits(policy)
    if values.ndim == 2:
        of, truth, weights = "q_values", model.best_q(objective), visits[:, None] * policy
    else:
        of, truth, weights = "critic", model.values(policy, objective), visits
    counted = (weights > 0) & np.isfinite(values)
    if not counted.any():
        return None
    differences, shares = values[counted] - truth[counted], weights[counted] / weights[counted].sum()
    error, bias = float(shares @ differences**2) ** 0.5, float(shares @ differences)
    return Accuracy(of, error, bias, float(objective.gamma), float(weights[counted].sum() / weights.sum()))


def accuracy_of(
    estimates: Estimates | None, policy: Policy | None, env: CardEnv, objective: Objective = PLAIN
) -> Accuracy | None:
    """Return the error of an agent's Q-values or critic, or None without them, a policy or a transition model."""
    if estimates is None or policy is None:
        return None
    model = solver_for(env.game, env.opponents).model_if_any()
    if model is None:
        return None
    played = policy.table.played_at(model.observations)
    if estimates.behaviour is not None:
        sampled = estimates.behaviour(model.observations)
        is_asked = ~np.isnan(sampled[:, 0])
        played[is_asked] = as_played(np.nan_to_num(sampled), model.masks)[is_asked]
    truth_for = Objective(estimates.gamma) if objective.is_plain else objective
    return accuracy(model, estimates.values(model.observations), played, truth_for)
