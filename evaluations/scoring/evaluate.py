"""`evaluate`, in four steps: read the agent, tabulate it, solve or simulate the table, and add the diagnostics."""

import os
from collections.abc import Callable, Sequence
from typing import Any, cast

from ...agents.adapters.input_output_hints import Takes
from ...agents.adapters.language.asking import Asking
from ...agents.adapters.policies import tabulate
from ...agents.adapters.policy_reader import Reader
from ...agents.adapters.policy_types import PolicyLike
from ...agents.adapters.wrappers.stack import UserEnv
from ...agents.formats.parsing.cells import Legend
from ...core.errors import InputError
from ...core.progress import Progress
from ...envs.common.every_seat import EverySeat
from ...envs.common.factory import EnvLike
from ...games.catalogue import DEFAULT_ENV
from ...games.options import Rules, merge_rules
from ...solvers.objective import Objective, Utility
from ..simulation.sampling import SimulationBudget
from .accuracy import accuracy_later
from .compare_two import contrast
from .diagnostics import evaluation_of
from .policy_value import score
from .result import Evaluation
from .self_play import evaluate_self_play, is_self_play, single_agent_env


def evaluate(
    policy: PolicyLike | Sequence[PolicyLike],
    env: EnvLike | EverySeat = DEFAULT_ENV,
    *,
    rules: Rules = None,
    against: PolicyLike | None = None,
    takes: Takes = None,
    gives: str | None = None,
    critic: Callable[..., object] | None = None,
    answers: str | os.PathLike[str] | None = None,
    samples: int = 1,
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
    """Score a policy: exactly where the game allows, and otherwise by simulation.

    Parameters
    ----------
    policy
        A built-in policy's name, the path of a run or a file, a function, a network, an agent, or a Q-table.
        At Twenty-One, a list gives a policy to each seat.
    env
        A game's name, an environment id, or an environment with any wrappers. On Twenty-One's PettingZoo environment
        or self-play vector, the policy plays every seat.
    rules
        The game's options, such as `{"decks": 6}`. They may also be given as keywords.
    against
        A second policy. The result's `differences` are then the moves that differ from its, with what each gains.
        `takes`, `gives` and `legend` hold for both policies.
    takes
        The input of a function, network or Q-table: its fields in order, `"observation"`, `"batch"`, `"one_hot"`, or
        `"state"` for the state numbers of the transition model `P`. By default it is inferred, if only one fits.
        `"text"` is for a language model: a function from a prompt to a reply, or from a list of them to a list. It
        is asked each distinct prompt once. A `TextWrapper` in `env` implies that, and supplies the prompts and parser.
    gives
        Its output: `"action"`, `"probabilities"`, `"q_values"` or `"logits"`. By default it is inferred too.
    critic
        A separate value network, with the same input as the policy. Its error is in the result's `accuracy`.
        A network that returns `(logits, value)` needs none.
    answers
        For a language model, a file that keeps each reply as it comes. Replies that it has are not asked for again.
    samples
        How many times a language model is asked each prompt. The policy plays each of those replies equally often.
        This and `answers` do not hold for `against`.
    gamma
        The discount for each step.
    utility
        A function of a round's return. The value is then its mean.
    simulate
        A number of rounds to simulate, even where an exact value exists.
    precision
        Wherever the value is simulated, play on until its 95% interval is no wider than this.
    seed
        The seed of any simulation.
    threads
        How many threads simulate. By default there is one for each core. The result does not depend on it.
    legend
        What the codes in a chart or a Q-table mean, such as `{"0": "stand", "1": "hit"}`.
    progress
        Called during a simulation, and as a language model is asked, with how much is done and how much there is to do.
        Without it, the asking is shown on standard error.

    Returns
    -------
    Evaluation
        The value, the regret and the mistakes, and in `read_as` how the policy's input and output were interpreted.
        With every seat played, the value and the regret are means over the seats, and `exploitability` has each seat's.

    Examples
    --------
    >>> result = twentyone.evaluate(lambda observation: observation[0] < 17, "classic")
    >>> result.method, round(result.value, 4), round(result.regret, 4)
    ('exact', -0.0759, 0.0327)
    >>> result = twentyone.evaluate(["stick-15", "stick-18"], "twenty-one")
    >>> [round(value, 4) for value in result.exploitability.values], round(result.nash_conv, 4)
    ([0.5077, 0.5577], 0.0434)
    """
    budget, objective = SimulationBudget(simulate, precision, seed, threads, progress), Objective(gamma, utility)
    asking = Asking(answers, samples, progress)
    if is_self_play(policy, env):
        if against is not None:
            raise InputError("self-play is scored without against: to play two policies together, give them in a list")
        reader = Reader(
            single_agent_env(env, merge_rules(rules, options)), takes, gives, legend, critic=critic, asking=asking
        )
        return evaluate_self_play(policy, env, reader, objective, budget)
    user_env = UserEnv(cast(EnvLike, env), rules, **options)
    reader = Reader(user_env, takes, gives, legend, critic=critic, asking=asking)
    others = [] if against is None else [reader.read_against(against)]  # a slip here must come before any paid call
    as_read = reader.read(cast(PolicyLike, policy))
    tabulated = tabulate(as_read, user_env)
    scores = score([tabulated, *others], user_env.bare, budget, objective=objective)
    return evaluation_of(
        scores.each[0],
        user_env.bare,
        budget,
        against=contrast(scores, 0, 1, user_env.bare, budget) if others else None,
        measurement=accuracy_later(as_read, scores.each[0].policy, user_env.bare, objective),
        notes=scores.each[1].notes_on_the_policy() if others else (),
        with_rates=True,
        with_exploitability=True,
    )
