"""`evaluate`, in four steps: read the agent, write it out as a table, solve or simulate that, and explain it."""

from collections.abc import Callable
from typing import Any

from ...agents.adapters.hints import Takes
from ...agents.adapters.loading import Reader, tabulate
from ...agents.adapters.policy_types import PolicyLike
from ...agents.adapters.wrappers.stack import UserEnv
from ...agents.formats.parsing.cells import Legend
from ...envs.common.factory import EnvLike
from ...games.catalogue import DEFAULT_ENV
from ...solvers.objective import Objective, Utility
from ..simulation.sampling import Progress, SimulationBudget
from .accuracy import accuracy_of
from .against import contrast
from .diagnostics import evaluation_of
from .policy_value import score
from .result import Evaluation


def evaluate(
    policy: PolicyLike,
    env: EnvLike = DEFAULT_ENV,
    *,
    against: PolicyLike | None = None,
    takes: Takes = None,
    gives: str | None = None,
    critic: Callable[..., object] | None = None,
    gamma: float = 1.0,
    utility: Utility | None = None,
    simulate: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    legend: Legend = None,
    progress: Progress | None = None,
    **options: Any,
) -> Evaluation:
    """Score any policy on `env`: an instance with any wrappers, or an id with its `options`.

    With `against`, the result's `differences` are where the policy departs from that one, and what each change gains.
    `takes`, `gives` and `legend` hold for both policies.

    `takes` says what a function, network or table takes: its fields in order, "observation" or "batch",
    "one_hot", or "state" for the numbers of `P`. `gives` is "action", "probabilities", "q_values" or "logits".
    Without them the policy is read only if one reading fits, and the result's `read_as` says which.
    `legend` says what the codes of a chart or a table mean, as in `{"0": "stand", "1": "hit"}`.

    An agent's Q-values or critic are held against the truth, in the result's `accuracy`. `critic` is one that stands
    apart from the policy, and takes what that takes.

    `gamma` discounts each step. `utility` is a function of a round's return, whose mean is then the value.

    `simulate` plays that many rounds even where an exact value exists. `precision` plays on until the
    95% interval is no wider than that, wherever there is something to simulate.
    """
    user_env, budget = UserEnv(env, **options), SimulationBudget(simulate, precision, seed, threads, progress)
    objective = Objective(gamma, utility)
    reader = Reader(user_env, takes, gives, legend, critic=critic)
    as_read = reader.read(policy)
    table = tabulate(as_read, user_env)
    others = [] if against is None else [reader.read_against(against)]
    scores = score([table, *others], user_env.bare, budget, objective=objective)
    return evaluation_of(
        scores.each[0],
        user_env.bare,
        budget,
        against=contrast(scores, 0, 1, user_env.bare, budget) if others else None,
        accuracy=accuracy_of(as_read.estimates, scores.each[0].tabular_policy, user_env.bare, objective),
        notes=scores.each[1].notes_on_the_policy() if others else (),
        with_rates=True,
        with_exploitability=True,
    )
