"""Sutton and Barto's own algorithms, from Reinforcement Learning: An Introduction (second edition, 2018).

Each plays episodes until it has taken `steps` steps, and returns how many it took. An episode is a round: `deal`
starts one and gives its first state, and `play` takes an action and gives the reward and the next state. The
learners know nothing else of the game. All values start at 0, and as in the book `q[TERMINAL]` stays there.
"""

from typing import Any, NamedTuple

import numpy as np

from ..core.compiled import Array, Record, inlined
from ..core.streams import uniform
from .common.action_selection import Legal, greedy, legal_from, probability, random_action
from .common.tabular_env import LONGEST_ROUND, TERMINAL, World, deal, play, rng_of

ONE_OVER_N = "1/N"
"""As `alpha`, this makes each value the plain mean of its targets (Section 2.4)."""


class Agent(NamedTuple):
    alpha: float
    """The step size, unless `one_over_n`."""
    one_over_n: bool
    gamma: float
    epsilon: float
    legal: Legal
    q: Array
    """The action values, by state and action. The last row is that of TERMINAL."""
    visits: Array
    """The book's N: how many times each value has been updated."""
    q1: Array
    """Double Q-learning's two estimates, and their own visits. The other learners leave these empty."""
    q2: Array
    visits1: Array
    visits2: Array
    states: Array
    """The episode that Monte Carlo has just played, by time."""
    actions: Array
    rewards: Array


@inlined
def epsilon_greedy(agent: Agent, state: int, rng: Record) -> int:
    if uniform(rng) < agent.epsilon:
        return random_action(agent.legal, state, rng)
    return greedy(agent.q, agent.legal, state)


@inlined
def step_size(agent: Agent, visits: Array, state: int, action: int) -> float:
    """Count a visit, and return the alpha for its update."""
    visits[state, action] += 1
    if agent.one_over_n:
        return float(1 / visits[state, action])
    return agent.alpha


@inlined
def monte_carlo(episode: Any, world: World, agent: Agent, steps: int) -> int:
    """On-policy first-visit Monte Carlo control (Section 5.4). No state recurs in a round: every visit is a first."""
    q, gamma, rng = agent.q, agent.gamma, rng_of(world)
    states, actions, rewards = agent.states, agent.actions, agent.rewards
    taken = 0
    while taken < steps:
        state, length = deal(episode, world), 0
        while state != TERMINAL:
            action = epsilon_greedy(agent, state, rng)
            reward, next_state = play(episode, world, action)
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
def sarsa(episode: Any, world: World, agent: Agent, steps: int) -> int:
    """SARSA (Section 6.4) learns from the action that it takes next."""
    q, gamma, rng = agent.q, agent.gamma, rng_of(world)
    taken = 0
    while taken < steps:
        state = deal(episode, world)
        action = epsilon_greedy(agent, state, rng)
        while state != TERMINAL:
            reward, next_state = play(episode, world, action)
            next_action = epsilon_greedy(agent, next_state, rng)
            alpha = step_size(agent, agent.visits, state, action)
            q[state, action] += alpha * (reward + gamma * q[next_state, next_action] - q[state, action])
            state, action = next_state, next_action
            taken += 1
    return taken


@inlined
def q_learning(episode: Any, world: World, agent: Agent, steps: int) -> int:
    """Q-learning (Section 6.5) learns from the best next action, whichever it goes on to take."""
    q, gamma, rng = agent.q, agent.gamma, rng_of(world)
    taken = 0
    while taken < steps:
        state = deal(episode, world)
        while state != TERMINAL:
            action = epsilon_greedy(agent, state, rng)
            reward, next_state = play(episode, world, action)
            best = greedy(q, agent.legal, next_state)
            alpha = step_size(agent, agent.visits, state, action)
            q[state, action] += alpha * (reward + gamma * q[next_state, best] - q[state, action])
            state = next_state
            taken += 1
    return taken


@inlined
def expected_sarsa(episode: Any, world: World, agent: Agent, steps: int) -> int:
    """Expected SARSA (Section 6.6) learns from all the next actions, each as likely as its policy makes it."""
    q, gamma, rng = agent.q, agent.gamma, rng_of(world)
    taken = 0
    while taken < steps:
        state = deal(episode, world)
        while state != TERMINAL:
            action = epsilon_greedy(agent, state, rng)
            reward, next_state = play(episode, world, action)
            best = greedy(q, agent.legal, next_state)
            expected = 0.0
            for next_action in agent.legal.actions[next_state, : agent.legal.counts[next_state]]:
                chance = probability(agent.legal, next_state, next_action, best, agent.epsilon)
                expected += chance * q[next_state, next_action]
            alpha = step_size(agent, agent.visits, state, action)
            q[state, action] += alpha * (reward + gamma * expected - q[state, action])
            state = next_state
            taken += 1
    return taken


@inlined
def double_q(episode: Any, world: World, agent: Agent, steps: int) -> int:
    """Double Q-learning (Section 6.7): one estimate picks the best next action, and the other values it."""
    q1, q2, gamma, rng = agent.q1, agent.q2, agent.gamma, rng_of(world)
    taken = 0
    while taken < steps:
        state = deal(episode, world)
        while state != TERMINAL:
            action = epsilon_greedy(agent, state, rng)
            reward, next_state = play(episode, world, action)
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
    """An agent that knows nothing but which actions are legal in each state."""
    masks = np.vstack([masks, np.ones(masks.shape[1], bool)])  # TERMINAL, which is -1, indexes this last row
    double_shape = masks.shape if algo == "double-q" else (0, 0)
    return Agent(
        alpha=1.0 if alpha == ONE_OVER_N else float(alpha),
        one_over_n=alpha == ONE_OVER_N,
        gamma=float(gamma),
        epsilon=float(epsilon),
        legal=legal_from(masks),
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
    """By state and action, with minus infinity for an illegal action. The learned policy is greedy in these."""
    return np.where(masks, agent.q[:TERMINAL], -np.inf)
