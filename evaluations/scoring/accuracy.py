"""How near an agent's Q-values or critic are to the truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...agents.adapters.policies import Scorable, StatefulAgent
from ...core.compiled import Array
from ...envs.common.card_env import CardEnv
from ...games.policies.estimates import Estimates, Unmeasured
from ...games.policies.policy import Policy, PolicyTable, as_played
from ...solvers.model import Model, NoModel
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


Measurement = Callable[[], Accuracy | Unmeasured] | Accuracy | Unmeasured
"""The accuracy of an agent's values when it was scored, the reason that it has none, or a function that finds which."""
NOT_ASKED_FOR = Unmeasured("only evaluate measures an agent's values, for one agent at a time", has_values=False)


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
    if estimates is None or policy is None or _why_not(policy, env):
        return None
    found = _measure(estimates, policy.table, env, objective)
    return found if isinstance(found, Accuracy) else None


def accuracy_later(as_read: Policy, scored: Scorable, env: CardEnv, objective: Objective) -> Measurement:
    """Return a function that measures an agent's values as they are now, or the reason that they cannot be measured.

    `as_read` is the agent before it was tabulated, and `scored` after.
    """
    estimates = as_read.estimates
    if estimates is None:
        return as_read.unmeasured
    if isinstance(scored, StatefulAgent):
        return Unmeasured("it is played for real, and true values are known only for a policy that is a table")
    if reason := _why_not(scored, env):
        return reason
    # The agent may learn on before anyone asks, so keep a copy of it, or else its answers.
    kept = estimates.of_a_copy and estimates.of_a_copy()
    if kept is None:
        observations = solver_for(env.game, env.opponents).model().observations
        values = np.array(estimates.values(observations))
        sampled = estimates.behaviour and np.array(estimates.behaviour(observations))
        kept = Estimates(lambda _: values, behaviour=None if sampled is None else lambda _: sampled)
    return partial(_measure, replace(kept, gamma=estimates.gamma), scored.table, env, objective)


def _why_not(policy: Policy, env: CardEnv) -> Unmeasured | None:
    """Return the reason that no true values are known for a policy, or None if they are."""
    try:
        solver_for(env.game, env.opponents).model()
    except NoModel as error:
        return Unmeasured(str(error))
    return None if policy.fits_a_table else Unmeasured("it reads too many states to be held as a table")


def _measure(estimates: Estimates, table: PolicyTable, env: CardEnv, objective: Objective) -> Accuracy | Unmeasured:
    """Measure `estimates` under the policy `table`, or under their own behaviour wherever they have one."""
    model = solver_for(env.game, env.opponents).model()
    played = policy_sampled(model, table, estimates.behaviour and estimates.behaviour(model.observations))
    truth_for = Objective(estimates.gamma) if objective.is_plain else objective
    found = accuracy(model, np.asarray(estimates.values(model.observations)), played, truth_for)
    return found or Unmeasured("it has no finite value for any decision that its policy makes")


def policy_sampled(model: Model, table: PolicyTable, sampled: Array | None) -> Array:
    """Return, by model state, the probabilities `sampled` as they are played, or those of `table` where it has NaN."""
    played = table.played_at(model.observations)
    if sampled is not None:
        is_asked = ~np.isnan(sampled[:, 0])
        played[is_asked] = as_played(np.nan_to_num(sampled), model.masks)[is_asked]
    return played
