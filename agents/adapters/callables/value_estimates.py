"""Finding an agent's Q-values, logits or critic, so that its estimates can be compared with the true values."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ....core.compiled import Array
from ....core.errors import InputError
from ....games.policies.checking import BadAnswer
from ....games.policies.estimates import Estimates
from ....games.policies.policy import Batch, refusal
from ... import sb3
from ...formats.parsing.headers import Q_VALUES
from ..agent import Agent
from ..outputs import LOGITS
from ..save_restore import Backup
from ..wrappers.probing import AgentInputs, fixed_observations
from ..wrappers.stack import UserEnv
from .input_forms import CalledAgent
from .methods import Caller
from .sb3_models import is_model


def _ask(agent: Agent, env: UserEnv | None, question: Callable[[AgentInputs], Array], observations: Array) -> Array:
    """Return the agent's answers to `question`, through any wrappers of `env`, with NaN where it is not queried."""
    game, asked = agent.game, agent.is_asked(observations)
    if not asked.any() and agent.gives is not None:  # it is no critic
        return np.full((len(observations), len(game.actions)), np.nan)
    agent.begin_episode()
    try:
        if env is None:
            answers = question(AgentInputs.direct(game, observations[asked]))
        else:
            with Backup(*agent.things, env=env.layers), agent.eval_mode(), fixed_observations(env) as fixed_env:
                answers = question(fixed_env.inputs_for(observations[asked]))
    except BadAnswer as answer:
        raise refusal(agent.name, game, observations[asked][answer.row], answer) from None
    if answers.ndim == 2:  # it may know only the first actions
        answers = np.pad(answers, ((0, 0), (0, len(game.actions) - answers.shape[1])), constant_values=np.nan)
    everywhere = np.full((len(observations), *answers.shape[1:]), np.nan)
    everywhere[asked] = answers
    return everywhere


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


def called_estimates(agent: CalledAgent, env: UserEnv, critic: Any) -> Estimates | None:
    """Return value estimates from the first of: `critic`, CleanRL's `get_value`, an SB3 model, and Q-value outputs."""
    owner = agent.caller.owner
    if critic is None and callable(getattr(owner, "get_value", None)):
        critic = owner.get_value
    if critic is not None:
        critic_agent = CalledAgent(Caller(critic), env, agent.form, None)
        critic_agent.only_hits_or_sticks, critic_agent.impossible = agent.only_hits_or_sticks, agent.impossible
        return Estimates(partial(_ask, critic_agent, env, partial(_one_number_each, critic_agent)))
    if is_model(agent.caller) and env.passes_actions_on:

        def through_wrappers(read: sb3.NetworkOutput, observations: Array) -> Array:
            def question(inputs: AgentInputs) -> Array:
                batch = inputs.batch()
                return read(agent.form.select(batch, env.game), batch.mask)

            return _ask(agent, env, question, observations)

        return sb3.estimates_of(owner, through_wrappers)
    return q_estimates(agent, env)


def _one_number_each(critic: CalledAgent, inputs: AgentInputs) -> Array:
    numbers = critic.q_values(inputs)
    if numbers.shape[1] != 1:
        raise InputError(f"a critic gives one number for each observation, and {critic.name} gives {numbers.shape[1]}")
    return numbers[:, 0]
