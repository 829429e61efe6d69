"""Sutton and Barto's tabular algorithms, from Reinforcement Learning: An Introduction (second edition, 2018).

Each learner plays whole episodes until it has taken at least `steps` steps, and returns how many it took. An episode
is one round of cards. A learner knows the game only through two functions, named after Gymnasium's methods:

    state = reset(game, env)
    reward, next_state = step(game, env, action)

States and actions are numbers, and `next_state` is TERMINAL when the episode ends. `env` holds the cards in play.
`game` is the Python module with the game's rules, such as `games/classic_episode.py`. It is a separate argument so that
Numba can compile each learner together with each game's rules, and the learners do nothing with it but pass it on.

All values start at 0, and as in the book `q[TERMINAL]` stays 0.
"""

from types import ModuleType
from typing import NamedTuple

import numpy as np

from ..core.compiled import Array, Record, inlined
from ..core.streams import uniform
from .common.action_selection import LegalActions, greedy, legal_actions_from, probability, random_action
from .common.tabular_env import LONGEST_ROUND, TERMINAL, TabularEnv, reset, rng_of, step

ONE_OVER_N = "1/N"
"""The value of `alpha` that makes each action value the sample average of its targets (Section 2.4)."""


class Agent(NamedTuple):
    """A textbook learner's settings and the arrays that it updates."""

    alpha: float
    """The constant step size, which is ignored if `one_over_n` is true."""
    one_over_n: bool
    gamma: float
    epsilon: float
    legal: LegalActions
    q: Array
    """The action values, by state and action. The last row is for TERMINAL."""
    visits: Array
    """The book's N: how many times each value has been updated."""
    q1: Array
    """Double Q-learning's first estimate. The other learners leave `q1`, `q2`, `visits1` and `visits2` empty."""
    q2: Array
    visits1: Array
    visits2: Array
    states: Array
    """The states of Monte Carlo's latest episode, by time step. `actions` and `rewards` go with them."""
    actions: Array
    rewards: Array


@inlined
def epsilon_greedy(agent: Agent, state: int, rng: Record) -> int:
    if uniform(rng) < agent.epsilon:
        return random_action(agent.legal, state, rng)
    return greedy(agent.q, agent.legal, state)


@inlined
def step_size(agent: Agent, visits: Array, state: int, action: int) -> float:
    """Count a visit to a state and action, and return the step size alpha for the update."""
    visits[state, action] += 1
    if agent.one_over_n:
        return float(1 / visits[state, action])
    return agent.alpha


@inlined
def monte_carlo(game: ModuleType, env: TabularEnv, agent: Agent, steps: int) -> int:
    """On-policy first-visit Monte Carlo control (Section 5.4). No state recurs in a round, so all visits are first."""
    q, gamma, rng = agent.q, agent.gamma, rng_of(env)
    states, actions, rewards = agent.states, agent.actions, agent.rewards
    taken = 0
    while taken < steps:
        state, length = reset(game, env), 0
        while state != TERMINAL:
            action = epsilon_greedy(agent, state, rng)
            reward, next_state = step(game, env, action)
            states[length], actions[length], rewards[length] = state, action, reward
            state = next_state
            length += 1
        episode_return = 0.0  # the book's G
        for time in range(length - 1, -1, -1):
            state, action = states[time], actions[time]
            episode_return = gamma * episode_return + rewards[time]
            alpha = step_size(agent, agent.visits, state, action)
            q[state, action] += alpha * (episode_return - q[state, action])
        taken += length
    return taken


@inlined
def sarsa(game: ModuleType, env: TabularEnv, agent: Agent, steps: int) -> int:
    """SARSA (Section 6.4): the target uses the value of the action that is taken next."""
    q, gamma, rng = agent.q, agent.gamma, rng_of(env)
    taken = 0
    while taken < steps:
        state = reset(game, env)
        action = epsilon_greedy(agent, state, rng)
        while state != TERMINAL:
            reward, next_state = step(game, env, action)
            next_action = epsilon_greedy(agent, next_state, rng)
            alpha = step_size(agent, agent.visits, state, action)
            q[state, action] += alpha * (reward + gamma * q[next_state, next_action] - q[state, action])
            state, action = next_state, next_action
            taken += 1
    return taken


@inlined
def q_learning(game: ModuleType, env: TabularEnv, agent: Agent, steps: int) -> int:
    """Q-learning (Section 6.5): the target uses the best next action's value, whichever action is taken next."""
    q, gamma, rng = agent.q, agent.gamma, rng_of(env)
    taken = 0
    while taken < steps:
        state = reset(game, env)
        while state != TERMINAL:
            action = epsilon_greedy(agent, state, rng)
            reward, next_state = step(game, env, action)
            best = greedy(q, agent.legal, next_state)
            alpha = step_size(agent, agent.visits, state, action)
            q[state, action] += alpha * (reward + gamma * q[next_state, best] - q[state, action])
            state = next_state
            taken += 1
    return taken


@inlined
def expected_sarsa(game: ModuleType, env: TabularEnv, agent: Agent, steps: int) -> int:
    """Expected SARSA (Section 6.6): the target uses the next action's expected value under the policy, pi."""
    q, gamma, rng = agent.q, agent.gamma, rng_of(env)
    taken = 0
    while taken < steps:
        state = reset(game, env)
        while state != TERMINAL:
            action = epsilon_greedy(agent, state, rng)
            reward, next_state = step(game, env, action)
            best = greedy(q, agent.legal, next_state)
            expected = 0.0
            for next_action in agent.legal.actions[next_state, : agent.legal.counts[next_state]]:
                pi = probability(agent.legal, next_state, next_action, best, agent.epsilon)
                expected += pi * q[next_state, next_action]
            alpha = step_size(agent, agent.visits, state, action)
            q[state, action] += alpha * (reward + gamma * expected - q[state, action])
            state = next_state
            taken += 1
    return taken


@inlined
def double_q(game: ModuleType, env: TabularEnv, agent: Agent, steps: int) -> int:
    """Double Q-learning (Section 6.7): one estimate picks the best next action, and the other gives its value."""
    q1, q2, gamma, rng = agent.q1, agent.q2, agent.gamma, rng_of(env)
    taken = 0
    while taken < steps:
        state = reset(game, env)
        while state != TERMINAL:
            action = epsilon_greedy(agent, state, rng)
            reward, next_state = step(game, env, action)
            if uniform(rng) < 0.5:
                best = greedy(q1, agent.legal, next_state)
                alpha = step_size(agent, agent.visits1, state, action)
                q1[state, action] += alpha * (reward + gamma * q2[next_state, best] - q1[state, action])
            else:
                best = greedy(q2, agent.legal, next_state)
                alpha = step_size(agent, agent.visits2, state, action)
                q2[state, action] += alpha * (reward + gamma * q1[next_state, best] - q2[state, action])
            agent.q[state, action] = (q1[state, action] + q2[state, action]) / 2  # the policy follows both
            state = next_state
            taken += 1
    return taken


LEARNERS = {
    "mc": monte_carlo,
    "sarsa": sarsa,
    "expected-sarsa": expected_sarsa,
    "q-learning": q_learning,
    "double-q": double_q,
}


def new_agent(algo: str, masks: Array, alpha: float | str, gamma: float, epsilon: float) -> Agent:
    """Return an agent whose values are all 0. `masks` marks the legal actions, by state and action."""
    masks = np.vstack([masks, np.ones(masks.shape[1], bool)])  # TERMINAL, which is -1, indexes this last row
    double_shape = masks.shape if algo == "double-q" else (0, 0)
    return Agent(
        alpha=1.0 if alpha == ONE_OVER_N else float(alpha),
        one_over_n=alpha == ONE_OVER_N,
        gamma=float(gamma),
        epsilon=float(epsilon),
        legal=legal_actions_from(masks),
        q=np.zeros(masks.shape),
        visits=np.zeros(masks.shape),
        q1=np.zeros(double_shape),
        q2=np.zeros(double_shape),
        visits1=np.zeros(double_shape),
        visits2=np.zeros(double_shape),
        states=np.zeros(LONGEST_ROUND, np.int64),
        actions=np.zeros(LONGEST_ROUND, np.int64),
        rewards=np.zeros(LONGEST_ROUND),
    )


def action_values(agent: Agent, masks: Array) -> Array:
    """Return the Q-table, states by actions, with -inf for illegal actions. The learned policy is greedy in it."""
    return np.where(masks, agent.q[:TERMINAL], -np.inf)
