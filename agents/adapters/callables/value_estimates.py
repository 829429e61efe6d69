"""Finding an agent's Q-values, logits or critic, so that its estimates can be compared with the true values."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ....core.compiled import Array
from ....core.errors import InputError
from ....games.policies.checking import BadAnswer
from ....games.policies.estimates import NO_VALUES, Estimates, Unmeasured
from ....games.policies.policy import Batch, refusal, softmax
from ... import sb3
from ...formats.parsing.headers import ACTION, PROBABILITIES, Q_VALUES
from ..agent import Agent
from ..outputs import LOGITS
from ..wrappers.probing import AgentInputs, fixed_observations
from ..wrappers.stack import UserEnv, names_of
from .input_forms import CalledAgent
from .sb3_models import is_model

_GIVE_A_CRITIC = "give the critic as critic="
_MAY_BE_LOGITS = Unmeasured(
    "it returns a second number beside outputs that may be logits or Q-values: "
    'say gives="logits" if it is an actor and its critic, or else gives="q_values"'
)
_SAME = 1e-5
"""How near a number must be to an entropy or a log-probability, at every sample observation, to be taken for it."""


def _ask(agent: Agent, env: UserEnv | None, question: Callable[[AgentInputs], Array], observations: Array) -> Array:
    """Return the agent's answers to `question`, through any wrappers of `env`, with NaN where it is not queried."""
    game, asked = agent.game, agent.is_asked(observations)
    if not asked.any():
        return np.full((len(observations), len(game.actions)), np.nan)
    agent.begin_episode()
    try:
        if env is None:
            answers = question(AgentInputs.direct(game, observations[asked]))
        else:
            with agent.guard(env), agent.eval_mode(), fixed_observations(env) as fixed_env:
                answers = question(fixed_env.inputs_for(observations[asked]))
    except BadAnswer as answer:
        raise refusal(agent.name, game, observations[asked][answer.row], answer) from None
    if answers.ndim == 2:  # it may know only the first actions
        answers = np.pad(answers, ((0, 0), (0, len(game.actions) - answers.shape[1])), constant_values=np.nan)
    everywhere = np.full((len(observations), *answers.shape[1:]), np.nan)
    everywhere[asked] = answers
    return everywhere


def _state_values(agent: Agent, ask: Callable[[Array], Array], observations: Array) -> Array:
    """Return `ask(observations)` for a critic, which has one number for each even if it is queried at none of them."""
    return ask(observations) if agent.is_asked(observations).any() else np.full(len(observations), np.nan)


def _critic(read: Callable[[CalledAgent, AgentInputs], Array], agent: CalledAgent, env: UserEnv | None) -> Estimates:
    return Estimates(partial(_state_values, agent, partial(_ask, agent, env, partial(read, agent))))


def _numbers_by_move(agent: Agent, env: UserEnv | None, gives: str) -> Batch | None:
    """Return a function for the agent's raw outputs, if they are of the kind `gives` and no wrapper remaps actions."""
    if agent.gives != gives or (env is not None and not env.passes_actions_on and not agent.names_moves):
        return None
    return partial(_ask, agent, env, agent.q_values)


def q_estimates(agent: Agent, env: UserEnv | None) -> Estimates | None:
    values = _numbers_by_move(agent, env, Q_VALUES)
    return None if values is None else Estimates(values)


def logits_of(agent: Agent, env: UserEnv | None) -> Batch | None:
    """Return a function from observations to the agent's logits, or None. A wrapper with its own masks gives None."""
    return None if env is not None and env.masker is not None else _numbers_by_move(agent, env, LOGITS)


def remapped_by(env: UserEnv) -> Unmeasured:
    """Return the reason that values are not read under wrappers that do more than change observations."""
    return Unmeasured(f"its actions may be changed by {names_of(env.wrappers)}, so its values may not be the game's")


def called_estimates(agent: CalledAgent, env: UserEnv, critic: Any, probes: Array) -> Estimates | Unmeasured:
    """Return an agent's value estimates, or the reason that none can be read. `probes` are sample observations.

    They come from the first of: `critic`, CleanRL's `get_value`, an SB3 model, outputs that are Q-values, and the
    second item of `(logits, value)`.
    """
    owner = agent.caller.owner
    if critic is None and callable(getattr(owner, "get_value", None)):
        critic = owner.get_value
    if critic is not None:
        critic_agent = agent.beside(critic, env, agent.form, None)
        return _now_or_later(partial(_critic, _one_number_each), critic_agent, env) or NO_VALUES
    if is_model(agent.caller):
        if hasattr(agent.network, "lstm_actor"):
            return Unmeasured("its critic carries a memory from one step to the next")
        estimates = None if agent.network is None else _now_or_later(partial(_of_a_model, owner), agent, env)
        if estimates is None:
            return NO_VALUES
        return estimates if env.passes_actions_on else remapped_by(env)
    if agent.gives != Q_VALUES:
        return _returned_critic(agent, env, probes)
    if agent.assumes_q_values:
        outputs, extras = _sample_answers(agent, env, probes)
        if any(extra is not None and not _are_actions(extra, outputs) for extra in extras):
            return _MAY_BE_LOGITS
    return _now_or_later(q_estimates, agent, env) or remapped_by(env)


_Find = Callable[[CalledAgent, UserEnv | None], Estimates | None]


def _now_or_later(find: _Find, agent: CalledAgent, env: UserEnv) -> Estimates | None:
    """Return `find(agent, env)`, with the means to find the same estimates in a copy of the agent."""
    estimates = find(agent, env)
    return estimates and replace(estimates, of_a_copy=partial(_of_a_copy, find, agent, env))


def _of_a_copy(find: _Find, agent: CalledAgent, env: UserEnv) -> Estimates | None:
    copy = agent.copy(env)
    return None if copy is None else find(copy, None)


def _of_a_model(model: Any, agent: CalledAgent, env: UserEnv | None) -> Estimates | None:
    """Return the Q-values or the critic of an SB3 model. The network that is asked is the agent's."""

    def through_wrappers(read: sb3.NetworkOutput, observations: Array) -> Array:
        def question(inputs: AgentInputs) -> Array:
            batch = inputs.batch()
            return read(agent.form.select(batch, agent.game), batch.mask)

        return _ask(agent, env, question, observations)

    estimates = sb3.estimates_of(model, agent.network, through_wrappers)
    if estimates is not None and estimates.behaviour is not None:  # an actor-critic
        return replace(estimates, values=partial(_state_values, agent, estimates.values))
    return estimates


def _returned_critic(agent: CalledAgent, env: UserEnv, probes: Array) -> Estimates | Unmeasured:
    """Return the critic of an agent that returns `(logits, value)`, unless that value may be something else."""
    if agent.returns_tuples and agent.gives == ACTION:
        return Unmeasured(f"what it returns beside an action is not taken for a value: {_GIVE_A_CRITIC}", False)
    outputs, extras = _sample_answers(agent, env, probes)
    if all(extra is None for extra in extras):
        return NO_VALUES
    if len(extras) > 1 or extras[0] is None:
        return Unmeasured(f"it returns {1 + len(extras)} things, and not just (logits, value): {_GIVE_A_CRITIC}", False)
    if other := _other_meaning(agent, extras[0], outputs):
        return Unmeasured(f"the second thing that it returns may be {other}: {_GIVE_A_CRITIC}", False)
    return _critic(_returned_values, agent, env)


class _Outputs(NamedTuple):
    """An agent's number for each action at some observations, and the actions that were legal there."""

    numbers: Array
    masks: Array


def _sample_answers(agent: CalledAgent, env: UserEnv, probes: Array) -> tuple[_Outputs, list[Array | None]]:
    """Return the first item of an agent's tuples at `probes`, and its `extras`, which are empty if it has none."""
    probes = probes[agent.is_asked(probes)]
    if agent.returns_tuples and not agent.is_recurrent and agent.gives is not None and len(probes):
        agent.begin_episode()
        with suppress(InputError), agent.guard(env), agent.eval_mode(), fixed_observations(env) as fixed_env:
            inputs = fixed_env.inputs_for(probes)
            numbers, masks = agent.numbers(inputs)
            numbers = numbers.reshape(len(probes), -1)
            return _Outputs(numbers, masks[:, : numbers.shape[1]]), agent.extras(inputs)
    return _Outputs(np.zeros(0), np.zeros(0)), []


def _are_actions(extra: Array, outputs: _Outputs) -> bool:
    """Return whether floats may be actions. One number throughout is so only if it is always the preferred action."""
    numbers = outputs.numbers
    if not np.isin(extra, np.arange(numbers.shape[1])).all():
        return False
    is_preferred = numbers[:, int(extra[0])] > np.delete(numbers, int(extra[0]), axis=1).max(axis=1)
    return bool(np.ptp(extra) > 0 or is_preferred.all())


def _other_meaning(agent: CalledAgent, extra: Array, outputs: _Outputs) -> str:
    """Return what the number beside a policy's `outputs` may be other than a state value, or "" if nothing."""
    if _are_actions(extra, outputs):
        return "an action"
    with np.errstate(divide="ignore", invalid="ignore"):
        logits = np.log(np.maximum(outputs.numbers, 0)) if agent.gives == PROBABILITIES else outputs.numbers
        for probabilities in (softmax(logits), softmax(np.where(outputs.masks, logits, -np.inf))):
            logs = np.log(probabilities)
            entropy = -np.nansum(probabilities * logs, axis=1)
            if np.isclose(np.abs(extra), entropy, atol=_SAME).all() and entropy.max() > _SAME:
                return "an entropy"
            if np.isclose(np.abs(extra)[:, None], -logs, atol=_SAME).any(axis=1).all():
                return "a log-probability"
    return f"a recurrent state for its parameter {agent.caller.unset[0]}" if agent.caller.unset else ""


def _returned_values(agent: CalledAgent, inputs: AgentInputs) -> Array:
    extras = agent.extras(inputs)
    if len(extras) != 1 or extras[0] is None:
        raise InputError(f"{agent.name} returns a value beside its policy for some observations, but not for all")
    return extras[0]


def _one_number_each(critic: CalledAgent, inputs: AgentInputs) -> Array:
    numbers = critic.q_values(inputs)
    if numbers.shape[1] != 1:
        raise InputError(f"a critic gives one number for each observation, and {critic.name} gives {numbers.shape[1]}")
    return numbers[:, 0]
