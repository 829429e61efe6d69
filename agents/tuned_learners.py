"""The tuned tabular learners, which are the default. `textbook_learners.py` explains `game`, `env` and `steps`.

These learners have the targets of Sutton and Barto, Reinforcement Learning: An Introduction (2018), with no discount.
They differ from the book's in exploring by an upper confidence bound, and in a step size that falls with the visits to
each state and action.
"""

import math
from types import ModuleType
from typing import NamedTuple

import numpy as np

from ..core.compiled import Array, Record, inlined
from ..core.streams import below, uniform
from .common.action_selection import LegalActions, greedy, legal_actions_from, probability, random_action
from .common.tabular_env import LONGEST_ROUND, TERMINAL, TabularEnv, reset, rng_of, step

MAIN = 0
"""The index of the first estimate in `q`. Only Double Q-learning has a second."""
UNTRIED_BONUS = 10.0


class TunedAgent(NamedTuple):
    """A tuned learner's settings and the arrays that it updates."""

    q: Array
    """The action values, by estimate, state and action. There are two estimates in Double Q-learning, or else one."""
    visits: Array
    bonus: Array
    """The exploration bonus by state and action: one over the square root of the visits."""
    legal: LegalActions
    states: Array
    """The latest episode's states, for Monte Carlo. `actions`, `returns` and behaviour `probabilities` go with them."""
    actions: Array
    returns: Array
    probabilities: Array
    epsilon: float = 0.0
    optimism: float = 0.0
    """The weight of the bonus in choosing an action, like c in Section 2.7. At 0, play is epsilon-greedy."""
    recency: float = 1.0
    """The n-th update of a value has the step size `recency / (recency + n - 1)`: 1 gives the plain mean."""


@inlined
def ucb_action(agent: TunedAgent, estimate: int, state: int) -> int:
    """Return the legal action whose value has the highest upper confidence bound (UCB)."""
    best, best_bound = 0, -np.inf
    for action in agent.legal.actions[state, : agent.legal.counts[state]]:
        bound = agent.q[estimate, state, action] + agent.optimism * agent.bonus[state, action]
        if bound > best_bound:
            best, best_bound = int(action), bound
    return best


@inlined
def behaviour_action(agent: TunedAgent, estimate: int, state: int, rng: Record) -> int:
    """Return a random legal action with probability epsilon, and otherwise the UCB action."""
    if uniform(rng) < agent.epsilon:
        return random_action(agent.legal, state, rng)
    return ucb_action(agent, estimate, state)


@inlined
def update(agent: TunedAgent, estimate: int, state: int, action: int, target: float, weight: float) -> None:
    """Move an action value towards `target`, and count the visit. `weight` is 1 except in importance sampling."""
    agent.visits[estimate, state, action] += weight
    visits = agent.visits[estimate, state, action]
    alpha = agent.recency * weight / (visits + (agent.recency - 1) * weight)
    agent.q[estimate, state, action] += alpha * (target - agent.q[estimate, state, action])
    agent.bonus[state, action] = 1 / math.sqrt(visits)


@inlined
def tuned_q_learning(game: ModuleType, env: TabularEnv, agent: TunedAgent, steps: int) -> int:
    """Q-learning (Section 6.5): the target is the reward plus the best action value in the next state."""
    q, rng, taken = agent.q[MAIN], rng_of(env), 0
    while taken < steps:
        state = reset(game, env)
        while state != TERMINAL:
            action = behaviour_action(agent, MAIN, state, rng)
            reward, next_state = step(game, env, action)
            next_value = 0.0
            if next_state != TERMINAL:
                next_value = q[next_state, greedy(q, agent.legal, next_state)]
            update(agent, MAIN, state, action, reward + next_value, weight=1.0)
            state = next_state
            taken += 1
    return taken


@inlined
def tuned_sarsa(game: ModuleType, env: TabularEnv, agent: TunedAgent, steps: int) -> int:
    """SARSA (Section 6.4): the target is the reward plus the value of the action that is taken next."""
    q, rng, taken = agent.q[MAIN], rng_of(env), 0
    while taken < steps:
        state = reset(game, env)
        action = behaviour_action(agent, MAIN, state, rng)
        while state != TERMINAL:
            reward, next_state = step(game, env, action)
            next_action, next_value = 0, 0.0
            if next_state != TERMINAL:
                next_action = behaviour_action(agent, MAIN, next_state, rng)
                next_value = q[next_state, next_action]
            update(agent, MAIN, state, action, reward + next_value, weight=1.0)
            state, action = next_state, next_action
            taken += 1
    return taken


@inlined
def tuned_expected_sarsa(game: ModuleType, env: TabularEnv, agent: TunedAgent, steps: int) -> int:
    """Expected SARSA (Section 6.6): the target is the reward plus the next state's value under the behaviour policy."""
    q, rng, taken = agent.q[MAIN], rng_of(env), 0
    while taken < steps:
        state = reset(game, env)
        while state != TERMINAL:
            action = behaviour_action(agent, MAIN, state, rng)
            reward, next_state = step(game, env, action)
            next_value = 0.0
            if next_state != TERMINAL:
                best = ucb_action(agent, MAIN, next_state)
                for next_action in agent.legal.actions[next_state, : agent.legal.counts[next_state]]:
                    pi = probability(agent.legal, next_state, next_action, best, agent.epsilon)
                    next_value += pi * q[next_state, next_action]
            update(agent, MAIN, state, action, reward + next_value, weight=1.0)
            state = next_state
            taken += 1
    return taken


@inlined
def tuned_double_q(game: ModuleType, env: TabularEnv, agent: TunedAgent, steps: int) -> int:
    """Double Q-learning (Section 6.7): the updated estimate picks the next action, and the other gives its value."""
    rng, taken = rng_of(env), 0
    while taken < steps:
        state = reset(game, env)
        while state != TERMINAL:
            learning, acting = below(rng, 2), below(rng, 2)
            other = 1 - learning
            action = behaviour_action(agent, acting, state, rng)
            reward, next_state = step(game, env, action)
            next_value = 0.0
            if next_state != TERMINAL:
                next_value = agent.q[other, next_state, greedy(agent.q[learning], agent.legal, next_state)]
            update(agent, learning, state, action, reward + next_value, weight=1.0)
            state = next_state
            taken += 1
    return taken


@inlined
def generate_episode(game: ModuleType, env: TabularEnv, agent: TunedAgent, random_steps: int) -> int:
    """Play and record one episode, with its first `random_steps` actions random, and return its length."""
    rng, length = rng_of(env), 0
    state = reset(game, env)
    while state != TERMINAL:
        action = (
            random_action(agent.legal, state, rng)
            if length < random_steps
            else behaviour_action(agent, MAIN, state, rng)
        )
        best = ucb_action(agent, MAIN, state)
        agent.states[length], agent.actions[length] = state, action
        agent.probabilities[length] = probability(agent.legal, state, action, best, agent.epsilon)
        agent.returns[length], state = step(game, env, action)
        length += 1
    for time in range(length - 2, -1, -1):  # a step's return is its reward plus the next step's return
        agent.returns[time] += agent.returns[time + 1]
    return length


@inlined
def tuned_monte_carlo(game: ModuleType, env: TabularEnv, agent: TunedAgent, steps: int) -> int:
    """On-policy Monte Carlo (Section 5.4): the target is the return. No state recurs, so all visits are first."""
    taken = 0
    while taken < steps:
        length = generate_episode(game, env, agent, 0)
        for time in range(length):
            update(agent, MAIN, agent.states[time], agent.actions[time], agent.returns[time], weight=1.0)
        taken += length
    return taken


@inlined
def tuned_exploring_starts(game: ModuleType, env: TabularEnv, agent: TunedAgent, steps: int) -> int:
    """Monte Carlo with exploring starts (Section 5.3).

    An episode opens with a random number of random actions. The last of those and its state are the exploring start, so
    that every state-action pair can be one.
    """
    rng, taken = rng_of(env), 0
    while taken < steps:
        random_steps = 1
        while below(rng, 2) == 1:
            random_steps += 1
        length = generate_episode(game, env, agent, random_steps)
        # Only the policy's own moves may follow an updated pair. Nor may the update depend on how the
        # round went, so a round that ends before its start teaches nothing.
        for time in range(random_steps - 1, length):
            update(agent, MAIN, agent.states[time], agent.actions[time], agent.returns[time], weight=1.0)
        taken += length
    return taken


@inlined
def tuned_off_policy_monte_carlo(game: ModuleType, env: TabularEnv, agent: TunedAgent, steps: int) -> int:
    """Off-policy Monte Carlo (Section 5.7): learn the greedy policy by weighted importance sampling."""
    taken = 0
    while taken < steps:
        length = generate_episode(game, env, agent, 0)
        weight = 1.0
        for time in range(length - 1, -1, -1):
            state, action = agent.states[time], agent.actions[time]
            follows_target = action == greedy(agent.q[MAIN], agent.legal, state)
            update(agent, MAIN, state, action, agent.returns[time], weight=weight)
            if not follows_target:
                break
            weight /= agent.probabilities[time]
        taken += length
    return taken


LEARNERS = {
    "mc": tuned_monte_carlo,
    "mc-es": tuned_exploring_starts,
    "mc-off-policy": tuned_off_policy_monte_carlo,
    "sarsa": tuned_sarsa,
    "expected-sarsa": tuned_expected_sarsa,
    "q-learning": tuned_q_learning,
    "double-q": tuned_double_q,
}


def new_agent(algo: str, masks: Array) -> TunedAgent:
    """Return an agent whose values are all 0. `masks` marks the legal actions, by state and action."""
    estimates = 2 if algo == "double-q" else 1
    return TunedAgent(
        q=np.zeros((estimates, *masks.shape)),
        visits=np.zeros((estimates, *masks.shape)),
        bonus=np.full(masks.shape, UNTRIED_BONUS),
        legal=legal_actions_from(masks),
        states=np.zeros(LONGEST_ROUND, np.int64),
        actions=np.zeros(LONGEST_ROUND, np.int64),
        returns=np.zeros(LONGEST_ROUND),
        probabilities=np.zeros(LONGEST_ROUND),
    )


def action_values(agent: TunedAgent) -> Array:
    """Return the Q-table, states by actions, in which the learned policy is greedy.

    Each value is the estimates' mean, weighted by their visits. An action that was never tried has -inf, except
    that in a state that was never visited, action 0 has the value 0.
    """
    visits = agent.visits.sum(axis=0)
    tried = visits > 0
    values = np.divide((agent.q * agent.visits).sum(axis=0), visits, out=np.full(visits.shape, -np.inf), where=tried)
    values[~tried.any(axis=1), 0] = 0.0
    return np.asarray(values)
