"""The tuned tabular learners, which are the default. Read `textbook.py` first: it has the book's own algorithms.

These have the same targets, from Sutton and Barto, Reinforcement Learning: An Introduction (2018). They differ in
exploring by an upper confidence bound, and in a step size that falls with each pair's visits.

Each learner plays rounds at one table until it has taken `steps` steps, and returns how many it took.
A round is an episode, undiscounted. They know the game only through `deal` and `play`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..core.compiled import Array, Record, inlined
from ..core.streams import below, uniform
from .common.action_selection import Legal, greedy, legal_from, probability, random_action
from .common.tabular_env import LONGEST_ROUND, TERMINAL, World, deal, play, rng_of

MAIN = 0
"""The estimate that every learner has. Only Double Q-learning has a second."""
UNTRIED_BONUS = 10.0


class TunedAgent(NamedTuple):
    q: Array
    """By estimate, state and action."""
    visits: Array
    bonus: Array
    """The exploration bonus by state and action: one over the square root of the visits."""
    legal: Legal
    states: Array
    """This round's states, actions and behaviour probabilities, for the Monte Carlo methods."""
    actions: Array
    probabilities: Array
    epsilon: float = 0.0
    optimism: float = 0.0
    """How much the bonus counts for in choosing an action, as in Section 2.7. At 0, play is epsilon-greedy."""
    recency: float = 1.0
    """The n-th update of a value has the step size `recency / (recency + n - 1)`: 1 gives the plain mean."""


@inlined
def ucb_action(agent: TunedAgent, estimate: int, state: int) -> int:
    """The action whose value has the highest upper confidence bound."""
    best, best_bound = 0, -np.inf
    for action in agent.legal.actions[state, : agent.legal.counts[state]]:
        bound = agent.q[estimate, state, action] + agent.optimism * agent.bonus[state, action]
        if bound > best_bound:
            best, best_bound = int(action), bound
    return best


@inlined
def behave(agent: TunedAgent, estimate: int, state: int, rng: Record) -> int:
    """The behaviour policy: a random action with probability epsilon, and otherwise that of the highest bound."""
    if uniform(rng) < agent.epsilon:
        return random_action(agent.legal, state, rng)
    return ucb_action(agent, estimate, state)


@inlined
def update(agent: TunedAgent, estimate: int, state: int, action: int, target: float, weight: float) -> None:
    """Move a value towards a target. The weight is 1 except in importance sampling."""
    agent.visits[estimate, state, action] += weight
    visits = agent.visits[estimate, state, action]
    alpha = agent.recency * weight / (visits + (agent.recency - 1) * weight)
    agent.q[estimate, state, action] += alpha * (target - agent.q[estimate, state, action])
    agent.bonus[state, action] = 1 / math.sqrt(visits)


@inlined
def tuned_q_learning(episode: Any, world: World, agent: TunedAgent, steps: int) -> int:
    """Section 6.5: the target is the reward and the best action's value in the next state."""
    q, rng, taken = agent.q[MAIN], rng_of(world), 0
    while taken < steps:
        state = deal(episode, world)
        while state != TERMINAL:
            action = behave(agent, MAIN, state, rng)
            reward, next_state = play(episode, world, action)
            next_value = 0.0
            if next_state != TERMINAL:
                next_value = q[next_state, greedy(q, agent.legal, next_state)]
            update(agent, MAIN, state, action, reward + next_value, weight=1.0)
            state = next_state
            taken += 1
    return taken


@inlined
def tuned_sarsa(episode: Any, world: World, agent: TunedAgent, steps: int) -> int:
    """Section 6.4: the target is the reward and the value of the action that is taken next."""
    q, rng, taken = agent.q[MAIN], rng_of(world), 0
    while taken < steps:
        state = deal(episode, world)
        action = behave(agent, MAIN, state, rng)
        while state != TERMINAL:
            reward, next_state = play(episode, world, action)
            next_action, next_value = 0, 0.0
            if next_state != TERMINAL:
                next_action = behave(agent, MAIN, next_state, rng)
                next_value = q[next_state, next_action]
            update(agent, MAIN, state, action, reward + next_value, weight=1.0)
            state, action = next_state, next_action
            taken += 1
    return taken


@inlined
def tuned_expected_sarsa(episode: Any, world: World, agent: TunedAgent, steps: int) -> int:
    """Section 6.6: the target is the reward and the next state's value under the behaviour policy."""
    q, rng, taken = agent.q[MAIN], rng_of(world), 0
    while taken < steps:
        state = deal(episode, world)
        while state != TERMINAL:
            action = behave(agent, MAIN, state, rng)
            reward, next_state = play(episode, world, action)
            next_value = 0.0
            if next_state != TERMINAL:
                best = ucb_action(agent, MAIN, next_state)
                for next_action in agent.legal.actions[next_state, : agent.legal.counts[next_state]]:
                    chance = probability(agent.legal, next_state, next_action, best, agent.epsilon)
                    next_value += chance * q[next_state, next_action]
            update(agent, MAIN, state, action, reward + next_value, weight=1.0)
            state = next_state
            taken += 1
    return taken


@inlined
def tuned_double_q(episode: Any, world: World, agent: TunedAgent, steps: int) -> int:
    """Section 6.7: the estimate that learns picks the next action, and the other values it."""
    rng, taken = rng_of(world), 0
    while taken < steps:
        state = deal(episode, world)
        while state != TERMINAL:
            learning, acting = below(rng, 2), below(rng, 2)
            other = 1 - learning
            action = behave(agent, acting, state, rng)
            reward, next_state = play(episode, world, action)
            next_value = 0.0
            if next_state != TERMINAL:
                next_value = agent.q[other, next_state, greedy(agent.q[learning], agent.legal, next_state)]
            update(agent, learning, state, action, reward + next_value, weight=1.0)
            state = next_state
            taken += 1
    return taken


@inlined
def generate_episode(episode: Any, world: World, agent: TunedAgent, random_steps: int) -> tuple[float, int]:
    """Play `random_steps` steps at random and the rest by `behave`. Returns the return and the length.

    All of a round's reward comes on its last step, so the return is the same from every step.
    """
    rng, length, reward = rng_of(world), 0, 0.0
    state = deal(episode, world)
    while state != TERMINAL:
        action = random_action(agent.legal, state, rng) if length < random_steps else behave(agent, MAIN, state, rng)
        best = ucb_action(agent, MAIN, state)
        agent.states[length], agent.actions[length] = state, action
        agent.probabilities[length] = probability(agent.legal, state, action, best, agent.epsilon)
        reward, state = play(episode, world, action)
        length += 1
    return reward, length


@inlined
def tuned_monte_carlo(episode: Any, world: World, agent: TunedAgent, steps: int) -> int:
    """Section 5.4, on-policy: the target is the return. No state recurs, so every visit is the first."""
    taken = 0
    while taken < steps:
        episode_return, length = generate_episode(episode, world, agent, 0)
        for time in range(length):
            update(agent, MAIN, agent.states[time], agent.actions[time], episode_return, weight=1.0)
        taken += length
    return taken


@inlined
def tuned_exploring_starts(episode: Any, world: World, agent: TunedAgent, steps: int) -> int:
    """Section 5.3. A start is the last of a random number of random moves, so that any pair can be one."""
    rng, taken = rng_of(world), 0
    while taken < steps:
        random_steps = 1
        while below(rng, 2) == 1:
            random_steps += 1
        episode_return, length = generate_episode(episode, world, agent, random_steps)
        # Only the policy's own moves may follow an updated pair. Nor may the update depend on how the
        # round went, so a round that ends before its start teaches nothing.
        for time in range(random_steps - 1, length):
            update(agent, MAIN, agent.states[time], agent.actions[time], episode_return, weight=1.0)
        taken += length
    return taken


@inlined
def tuned_off_policy_monte_carlo(episode: Any, world: World, agent: TunedAgent, steps: int) -> int:
    """Section 5.7: learn the greedy policy from exploratory play, by weighted importance sampling."""
    taken = 0
    while taken < steps:
        episode_return, length = generate_episode(episode, world, agent, 0)
        weight = 1.0
        for time in range(length - 1, -1, -1):
            state, action = agent.states[time], agent.actions[time]
            follows_target = action == greedy(agent.q[MAIN], agent.legal, state)
            update(agent, MAIN, state, action, episode_return, weight=weight)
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
    """An agent that knows nothing but which actions are legal in each state."""
    estimates = 2 if algo == "double-q" else 1
    return TunedAgent(
        q=np.zeros((estimates, *masks.shape)),
        visits=np.zeros((estimates, *masks.shape)),
        bonus=np.full(masks.shape, UNTRIED_BONUS),
        legal=legal_from(masks),
        states=np.zeros(LONGEST_ROUND, np.int64),
        actions=np.zeros(LONGEST_ROUND, np.int64),
        probabilities=np.zeros(LONGEST_ROUND),
    )


def action_values(agent: TunedAgent) -> Array:
    """By state and action, the estimates' mean, weighted by their visits. The learned policy is greedy in these.

    An action that was never tried has minus infinity. In a state that was never met, action 0 keeps its value of 0.
    """
    visits = agent.visits.sum(axis=0)
    tried = visits > 0
    values = np.divide((agent.q * agent.visits).sum(axis=0), visits, out=np.full(visits.shape, -np.inf), where=tried)
    values[~tried.any(axis=1), 0] = 0.0
    return np.asarray(values)
