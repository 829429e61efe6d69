"""Tabular control, after Sutton and Barto, Reinforcement Learning: An Introduction (2018).

Each learner plays rounds at one table until it has taken `steps` steps, and returns how many it took.
A round is an episode, undiscounted. They know the game only through `deal` and `play`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..games.chance import below, uniform
from ..games.compiled import Array, Record, rule
from .world import LIVE, TERMINAL, World, deal, play

LONGEST_ROUND = 128


class Agent(NamedTuple):
    q: Array
    """By estimate, state and action. Only Double Q-learning has a second estimate."""
    visits: Array
    doubt: Array
    """By state and action, one over the square root of the visits."""
    legal: Array
    """By state, the legal actions: their number, and then each of them."""
    epsilon: float
    optimism: float
    """How much doubt counts for in choosing an action, as in Section 2.7. At 0, play is epsilon-greedy."""
    recency: float
    """The n-th update of a value has the step size `recency / (recency + n - 1)`: 1 gives the plain mean."""
    states: Array
    """This round's states, actions and behaviour probabilities, for the Monte Carlo methods."""
    actions: Array
    chances: Array


@rule
def greedy(q: Array, legal: Array, state: int) -> int:
    best, best_value = 0, q[state, 0]
    for place in range(2, legal[state, 0] + 1):
        action = int(legal[state, place])
        value = q[state, action]
        best, best_value = action if value > best_value else best, max(value, best_value)
    return best


@rule
def any_action(agent: Agent, state: int, dice: Record) -> int:
    return int(agent.legal[state, 1 + below(dice, agent.legal[state, 0])])


@rule
def favourite(agent: Agent, estimate: int, state: int) -> int:
    """The action whose value has the highest upper confidence bound."""
    best, best_bound = 0, -np.inf
    for place in range(1, agent.legal[state, 0] + 1):
        action = int(agent.legal[state, place])
        bound = agent.q[estimate, state, action] + agent.optimism * agent.doubt[state, action]
        best, best_bound = action if bound > best_bound else best, max(bound, best_bound)
    return best


@rule
def behave(agent: Agent, estimate: int, state: int, dice: Record) -> int:
    """The behaviour policy: any action with probability epsilon, and otherwise the favourite."""
    return any_action(agent, state, dice) if uniform(dice) < agent.epsilon else favourite(agent, estimate, state)


@rule
def chance_of(agent: Agent, state: int, is_favourite: bool) -> float:
    return float(agent.epsilon / agent.legal[state, 0] + (1 - agent.epsilon) * is_favourite)


@rule
def update(agent: Agent, estimate: int, state: int, action: int, target: float, weight: float) -> None:
    """Move a value towards a target."""
    agent.visits[estimate, state, action] += weight
    step_size = agent.recency * weight / (agent.visits[estimate, state, action] + (agent.recency - 1) * weight)
    agent.q[estimate, state, action] += step_size * (target - agent.q[estimate, state, action])
    agent.doubt[state, action] = 1 / math.sqrt(agent.visits[estimate, state, action])


@rule
def q_learning(game: Any, world: World, agent: Agent, steps: int) -> int:
    """Section 6.5: the target is the best action's value in the next state."""
    q, dice, taken = agent.q[0], world.tables[LIVE].choices, 0
    while taken < steps:
        state = deal(game, world)
        while state != TERMINAL:
            action = behave(agent, 0, state, dice)
            target, next_state = play(game, world, action)
            if next_state != TERMINAL:
                target += q[next_state, greedy(q, agent.legal, next_state)]
            update(agent, 0, state, action, target, 1.0)
            state, taken = next_state, taken + 1
    return taken


@rule
def sarsa(game: Any, world: World, agent: Agent, steps: int) -> int:
    """Section 6.4: the target is the value of the action that is taken next."""
    q, dice, taken = agent.q[0], world.tables[LIVE].choices, 0
    while taken < steps:
        state = deal(game, world)
        action = next_action = behave(agent, 0, state, dice)
        while state != TERMINAL:
            target, next_state = play(game, world, action)
            if next_state != TERMINAL:
                next_action = behave(agent, 0, next_state, dice)
                target += q[next_state, next_action]
            update(agent, 0, state, action, target, 1.0)
            state, action, taken = next_state, next_action, taken + 1
    return taken


@rule
def expected_sarsa(game: Any, world: World, agent: Agent, steps: int) -> int:
    """Section 6.6: the target is the next state's value under the behaviour policy."""
    q, dice, taken = agent.q[0], world.tables[LIVE].choices, 0
    while taken < steps:
        state = deal(game, world)
        while state != TERMINAL:
            action = behave(agent, 0, state, dice)
            target, next_state = play(game, world, action)
            if next_state != TERMINAL:
                likeliest = favourite(agent, 0, next_state)
                for next_action in agent.legal[next_state, 1 : 1 + agent.legal[next_state, 0]]:
                    target += chance_of(agent, next_state, next_action == likeliest) * q[next_state, next_action]
            update(agent, 0, state, action, target, 1.0)
            state, taken = next_state, taken + 1
    return taken


@rule
def double_q(game: Any, world: World, agent: Agent, steps: int) -> int:
    """Section 6.7: one estimate picks the next action, and the other values it."""
    dice, taken = world.tables[LIVE].choices, 0
    while taken < steps:
        state = deal(game, world)
        while state != TERMINAL:
            own = below(dice, 2)
            action = behave(agent, below(dice, 2), state, dice)
            target, next_state = play(game, world, action)
            if next_state != TERMINAL:
                target += agent.q[1 - own, next_state, greedy(agent.q[own], agent.legal, next_state)]
            update(agent, own, state, action, target, 1.0)
            state, taken = next_state, taken + 1
    return taken


@rule
def generate_episode(game: Any, world: World, agent: Agent, random_steps: int) -> tuple[float, int]:
    """Play `random_steps` steps at random and the rest by `behave`. Returns the return and the length."""
    dice, length, reward = world.tables[LIVE].choices, 0, 0.0
    state = deal(game, world)
    while state != TERMINAL:
        action = any_action(agent, state, dice) if length < random_steps else behave(agent, 0, state, dice)
        agent.states[length], agent.actions[length] = state, action
        agent.chances[length] = chance_of(agent, state, action == favourite(agent, 0, state))
        reward, state = play(game, world, action)
        length += 1
    return reward, length


@rule
def monte_carlo(game: Any, world: World, agent: Agent, steps: int) -> int:
    """Section 5.4, on-policy: the target is the return. No state recurs, so every visit is the first."""
    taken = 0
    while taken < steps:
        episode_return, length = generate_episode(game, world, agent, 0)
        for time in range(length):
            update(agent, 0, agent.states[time], agent.actions[time], episode_return, 1.0)
        taken += length
    return taken


@rule
def exploring_starts(game: Any, world: World, agent: Agent, steps: int) -> int:
    """Section 5.3. A start is the last of a random number of random moves, so that any pair can be one."""
    dice, taken = world.tables[LIVE].choices, 0
    while taken < steps:
        random_steps = 1
        while below(dice, 2):
            random_steps += 1
        episode_return, length = generate_episode(game, world, agent, random_steps)
        # Only the policy's own moves may follow an updated pair. Nor may the update depend on how the
        # round went, so a round that ends before its start teaches nothing.
        for time in range(random_steps - 1, length):
            update(agent, 0, agent.states[time], agent.actions[time], episode_return, 1.0)
        taken += length
    return taken


@rule
def off_policy_monte_carlo(game: Any, world: World, agent: Agent, steps: int) -> int:
    """Section 5.7: learn the greedy policy from exploratory play, by weighted importance sampling."""
    taken = 0
    while taken < steps:
        episode_return, length = generate_episode(game, world, agent, 0)
        weight = 1.0
        for time in range(length - 1, -1, -1):
            state, action = agent.states[time], agent.actions[time]
            follows_target = action == greedy(agent.q[0], agent.legal, state)
            update(agent, 0, state, action, episode_return, weight)
            if not follows_target:
                break
            weight /= agent.chances[time]
        taken += length
    return taken


LEARNERS = {
    "mc": monte_carlo,
    "mc-es": exploring_starts,
    "mc-off-policy": off_policy_monte_carlo,
    "sarsa": sarsa,
    "expected-sarsa": expected_sarsa,
    "q-learning": q_learning,
    "double-q": double_q,
}


def new_agent(algo: str, masks: Array) -> Agent:
    """An agent that knows nothing but which actions are legal in each state."""
    shape = (2 if algo == "double-q" else 1, *masks.shape)
    legal = np.column_stack([masks.sum(axis=1), np.argsort(~masks, axis=1, kind="stable")]).astype(np.uint8)
    states, actions = np.zeros((2, LONGEST_ROUND), np.int64)
    q, visits, doubt = np.zeros(shape), np.zeros(shape), np.full(masks.shape, 10.0)
    return Agent(q, visits, doubt, legal, 0.0, 0.0, 1.0, states, actions, np.zeros(LONGEST_ROUND))


def greedy_actions(agent: Agent) -> Array:
    """In each state, the best of the actions that have been tried, or action 0 if none has."""
    visits = agent.visits.sum(axis=0)
    values = (agent.q * agent.visits).sum(axis=0) / np.maximum(visits, 1e-300)
    return np.asarray(np.where(visits > 0, values, -np.inf).argmax(axis=1))
