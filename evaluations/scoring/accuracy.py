"""How near an agent's Q-values or critic are to the truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...agents.adapters.policies import Scorable, StatefulAgent
from ...core.compiled import Array
from ...envs.common.card_env import CardEnv
from ...games.policies.estimates import Estimates, Unmeasured
from ...games.policies.policy import Policy, PolicyTable, as_played
from ...games.policies.transfer import adapt
from ...solvers.model import NoModel, TrueValues
from ...solvers.objective import PLAIN, Objective
from ...solvers.objective_solver import solver_under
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
    """The share of the policy's decisions for which there are an estimate and a true value. The others are left out."""

    def row(self) -> tuple[str, str]:
        text = f"error {self.error:.6f}, bias {signed(self.bias)}"
        if self.gamma != 1:
            text += f", at gamma={self.gamma:g}"
        if self.coverage < 1 - 1e-9:
            text += f", over the {percent(self.coverage)} of its decisions for which both are known"
        return "Q-values against the optimal ones" if self.of == "q_values" else "Critic against the truth", text


Measurement = Callable[[], Accuracy | Unmeasured] | Accuracy | Unmeasured
"""The accuracy of an agent's values when it was scored, the reason that it has none, or a function that finds which."""
NOT_ASKED_FOR = Unmeasured("only evaluate measures an agent's values, for one agent at a time", has_values=False)


def accuracy(true_values: TrueValues, values: Array, policy: Array, objective: Objective) -> Accuracy | None:
    """Return the error of Q or state `values`, or None if `policy` visits none. Both are indexed by model state."""
    model = true_values.model
    visits = model.visits(policy * true_values.after_actions) * true_values.in_states
    if values.ndim == 2:
        of, truth, weights = "q_values", model.best_q(objective), visits[:, None] * policy
    else:
        of, truth, weights = "critic", model.values(policy, objective), visits
    counted = (weights > 0) & np.isfinite(values)
    if not counted.any():
        return None
    differences, shares = values[counted] - truth[counted], weights[counted] / weights[counted].sum()
    error, bias = float(shares @ differences**2) ** 0.5, float(shares @ differences)
    decisions = weights.sum() if true_values.is_the_games_own else model.visits(policy).sum()
    return Accuracy(of, error, bias, float(objective.gamma), float(weights[counted].sum() / decisions))


def accuracy_of(estimates: Estimates | None, policy: Policy | None, env: CardEnv) -> Accuracy | None:
    """Return the error of an agent's Q-values or critic, or None without them, a policy or a transition model."""
    if estimates is None or policy is None:
        return None
    true_values = _true_values(estimates, policy, env.opponents, PLAIN)
    found = None if isinstance(true_values, Unmeasured) else _measure(estimates, policy.table, true_values, PLAIN)
    return found if isinstance(found, Accuracy) else None


def accuracy_later(as_read: Policy, scored: Scorable, env: CardEnv, objective: Objective) -> Measurement:
    """Return a function that measures an agent's values as they are now, or the reason that they cannot be measured.

    `as_read` is the agent before it was tabulated, and `scored` after. Values that were learned in the game's other
    form are measured in that form.
    """
    own = as_read.original or as_read
    estimates = own.estimates
    if estimates is None:
        return own.unmeasured
    if isinstance(scored, StatefulAgent):
        return Unmeasured("it is played for real, and true values are known only for a policy that is a table")
    policy = adapt(scored, own.game)
    true_values = _true_values(estimates, policy, env.opponents, objective)
    if isinstance(true_values, Unmeasured):
        return true_values
    # The agent may learn on before anyone asks, so keep a copy of it, or else its answers.
    kept = estimates.of_a_copy and estimates.of_a_copy()
    if kept is None:
        values = np.array(estimates.values(true_values.observations))
        sampled = estimates.behaviour and np.array(estimates.behaviour(true_values.observations))
        kept = Estimates(lambda _: values, behaviour=None if sampled is None else lambda _: sampled)
    return partial(_measure, replace(kept, gamma=estimates.gamma), policy.table, true_values, objective)


def _true_values(estimates: Estimates, policy: Policy, opponents: Any, objective: Objective) -> TrueValues | Unmeasured:
    """Return the true values for the agent that has `estimates` and plays `policy`, or why none are known."""
    solver = solver_for(policy.game, opponents)
    # Another form's model has the same values only for the plain return, under a behaviour that is known to suit it.
    is_plain = objective.is_plain and estimates.gamma == 1
    may_borrow = is_plain and (estimates.behaviour is None or policy.game.ledger_fields <= policy.ignores)
    try:
        true_values = solver.true_values(policy) if may_borrow else TrueValues.of(solver.model())
    except NoModel as error:
        return Unmeasured(str(error))
    if not objective.is_plain and (why := solver_under(objective, policy.game, opponents).why_unsolved):
        return Unmeasured(why)
    return true_values if policy.fits_a_table else Unmeasured("it reads too many states to be held as a table")


def _measure(
    estimates: Estimates, table: PolicyTable, true_values: TrueValues, objective: Objective
) -> Accuracy | Unmeasured:
    """Measure `estimates` under the policy `table`, or under their own behaviour wherever they have one."""
    observations = true_values.observations
    played = policy_sampled(true_values, table, estimates.behaviour and estimates.behaviour(observations))
    truth_for = Objective(estimates.gamma) if objective.is_plain else objective
    found = accuracy(true_values, np.asarray(estimates.values(observations)), played, truth_for)
    return found or Unmeasured("it has no finite value for any decision that its policy makes")


def policy_sampled(true_values: TrueValues, table: PolicyTable, sampled: Array | None) -> Array:
    """Return, by model state, the probabilities `sampled` as they are played, or those of `table` where it has NaN."""
    played = table.played_at(true_values.observations)
    if sampled is not None:
        is_asked = ~np.isnan(sampled[:, 0])
        played[is_asked] = as_played(np.nan_to_num(sampled), true_values.model.masks)[is_asked]
    return played
