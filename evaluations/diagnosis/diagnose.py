"""`diagnose`: read a learner's values, and hand them to the tests for Q-values or for a critic."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...agents.adapters.input_output_hints import Takes
from ...agents.adapters.misreading import IF_THE_INPUT_IS_WRONG
from ...agents.adapters.policies import StatefulAgent, tabulate
from ...agents.adapters.policy_reader import Reader
from ...agents.adapters.policy_types import PolicyLike
from ...agents.adapters.wrappers.stack import UserEnv, names_of
from ...core.compiled import Array
from ...core.errors import InputError
from ...envs.common.factory import EnvLike
from ...games.catalogue import DEFAULT_ENV
from ...games.options import Rules
from ...games.policies.policy import softmax
from ...solvers.dynamics import dynamics_of
from ...solvers.model import NoModel, TrueValues
from ...solvers.objective import Objective
from ..scoring.accuracy import accuracy, policy_sampled
from .causes import AUTORESET, CRITIC, ILLEGAL, PAST_THE_END, WHAT_AND_WHERE, Finding, Verdict
from .critic import judge_critic
from .endings import endings_of
from .q_values import judge_q_values
from .result import Diagnosis

_TRAINED = 0.25
"""The most noise, as a share of the spread of the rewards or values, with which a learner counts as trained."""
_CLEARLY_BETTER = 0.8
_WILD = (
    "the values are beyond what a round pays. Unless you scale the rewards, check first that the network is given the "
    "same input as in your own loop, and then that its target stops at the end of an episode"
)
_UNMASKED = (
    "the critic fits a policy with no action mask better, and is judged by that. The regret and the error are those "
    'of the masked policy: for the other, give the softmax of the logits, with gives="probabilities"'
)


def diagnose(
    agent: PolicyLike,
    env: EnvLike = DEFAULT_ENV,
    *,
    rules: Rules = None,
    takes: Takes = None,
    gives: str | None = None,
    critic: Callable[..., object] | None = None,
    gamma: float | None = None,
    **options: Any,
) -> Diagnosis:
    """Say whether a trained learner has one of the usual bugs, by testing which Bellman equation its values satisfy.

    A bug is named only on clear evidence, so a small one may go unnamed. Rewards may be scaled, but not shifted.

    Parameters
    ----------
    agent
        A network or a table of Q-values, an actor with its critic, an SB3 model, or a run's folder.
    env
        The environment that it was trained on, with its wrappers, or its name or id. The game must have `P`.
    rules
        The game's options, such as `{"decks": None}`. They may also be given as keywords.
    takes, gives, critic
        As for `evaluate`. Give `gives="q_values"` for a DQN's network, and `gives="logits"` for an actor.
    gamma
        The discount that the learner is meant to use. By default it is an SB3 model's or a run's own, and otherwise 1.

    Returns
    -------
    Diagnosis
        Its `causes` are among `"bootstraps_past_the_end"`, `"max_over_illegal_actions"`, `"stale_target"`,
        `"autoreset_steps"`, `"wrong_discount"` and `"critic_is_wrong"`.

    Raises
    ------
    InputError
        If the agent has no values that can be read, or the game has no transition model `P`.

    Examples
    --------
    >>> q = twentyone.mdp("classic").q_values(gamma=0.9)
    >>> twentyone.diagnose(q, "classic", gives="q_values").causes
    ['wrong_discount']
    >>> twentyone.diagnose(q, "classic", gives="q_values", gamma=0.9).causes
    []
    """
    user_env = UserEnv(env, rules, **options)
    try:
        dynamics = dynamics_of(user_env.game, user_env.bare.opponents)
    except NoModel as error:
        raise InputError(f"diagnose needs a learner that was trained on a game with a model: {error}") from None
    as_read = Reader(user_env, takes, gives, critic=critic).read(agent)
    policy = tabulate(as_read, user_env)
    if isinstance(policy, StatefulAgent):
        raise InputError(f"{policy.name} cannot be diagnosed, because {policy.reason}: give the network or the table")
    if as_read.estimates is None:
        raise InputError(
            f"{policy.name} cannot be diagnosed, because {as_read.unmeasured.why}. Give a DQN's network with "
            'gives="q_values", or an actor with gives="logits" and its critic='
        )
    model, estimates = dynamics.model, as_read.estimates
    objective = Objective(estimates.gamma if gamma is None else gamma)
    values, endings = _finite(estimates.values(model.observations)), endings_of(user_env.bare, dynamics)
    by_state, finals = dynamics.from_model(values, np.nan), _finite(estimates.values(endings.observations))
    truth = TrueValues.of(model)
    played = policy_sampled(truth, policy.table, estimates.behaviour and estimates.behaviour(model.observations))
    if (measured := accuracy(truth, values, played, objective)) is None:
        raise InputError(f"{policy.name} has no finite value for any decision that its policy makes")

    def judge(probabilities: Array) -> Verdict:
        return judge_critic(dynamics, endings, dynamics.from_model(probabilities), by_state, finals, objective.gamma)

    if values.ndim == 2:
        verdict = judge_q_values(dynamics, endings, by_state, finals, objective.gamma)
    elif as_read.logits is None:
        verdict = judge(played)
    else:
        unmasked = policy_sampled(truth, policy.table, _softmax_of_all(as_read.logits(model.observations)))
        verdict = _masked_or_not(judge(played), judge(unmasked))

    finding, notes = _finding_and_notes(verdict, user_env, has_a_critic=values.ndim == 1)
    # Wild values are no sign of a wrong input if an illegal maximum explains them.
    is_explained = finding is not None and finding.cause == ILLEGAL
    notes += [note for note in policy.all_notes() if not (is_explained and IF_THE_INPUT_IS_WRONG in note)]
    analysis = model.analyse(policy.table.played_at(model.observations))
    return Diagnosis(
        findings=[finding] if finding else [],
        is_undertrained=not finding and verdict.noise > _TRAINED,
        regret=max(analysis.optimum - analysis.value, 0.0),
        accuracy=measured,
        notes=notes,
        read_as=policy.read_as,
    )


def _finite(values: Array) -> Array:
    """Return `values` with NaN, which means unknown, for an infinity, such as marks an illegal or untried action."""
    return np.where(np.isfinite(values), np.asarray(values, float), np.nan)


def _finding_and_notes(verdict: Verdict, env: UserEnv, has_a_critic: bool) -> tuple[Finding | None, list[str]]:
    """Return the bug to name, if any, and what else to tell the user."""
    finding = verdict.finding
    if finding and finding.cause in (PAST_THE_END, AUTORESET, CRITIC) and env.reward_changers:
        doubt = f"{finding.cause} is not named, because {names_of(env.reward_changers)} may shift the rewards"
        return None, [f"{doubt}, which would look the same: {finding.evidence}"]
    if finding or verdict.noise <= _TRAINED:
        return finding, list(verdict.notes)
    if verdict.suspected:
        return None, [f"{verdict.suspected.evidence}. If that lasts, check {verdict.suspected.check}"]
    if verdict.is_wild:
        return None, [_WILD]
    if has_a_critic:
        return None, [f"if more training leaves the critic's error as large, check {WHAT_AND_WHERE[CRITIC][1]}"]
    return None, []


def _softmax_of_all(logits: Array) -> Array:
    """Return the softmax of each row, in which a NaN is an action that the agent lacks. A row of NaN stays so."""
    with np.errstate(invalid="ignore"):
        return softmax(np.where(np.isnan(logits), -np.inf, logits))


def _masked_or_not(masked: Verdict, unmasked: Verdict) -> Verdict:
    """Return the verdict on a critic whose policy may have been trained without a mask. Either reading may clear it."""
    clears = masked.finding is not None and unmasked.finding is None and unmasked.noise < masked.noise
    if clears or (unmasked.finding is None and unmasked.noise < _CLEARLY_BETTER * masked.noise):
        return replace(unmasked, notes=[*unmasked.notes, _UNMASKED])
    return masked
