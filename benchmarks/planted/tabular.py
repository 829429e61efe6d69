"""Tabular learners: Q-learning, correct or with one planted bug, and correct SARSA and Monte Carlo control."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator

import gymnasium as gym
import numpy as np

from .common import AUTORESET, BUDGETS, DISCOUNT, GAMES, ILLEGAL, PAST_THE_END, Trained, draw_settings

BUGS = (PAST_THE_END, ILLEGAL, AUTORESET, DISCOUNT)
STEPS_FACTOR = 4
"""A table shares nothing between states, so it gets this many times a network's steps."""


def train(seed: int, bug: str | None) -> Iterator[Trained]:
    settings = draw_settings(
        seed,
        bug,
        method=("q-learning",) if bug else ("q-learning", "q-learning", "sarsa", "monte-carlo"),
        masked=(True, True, False),
        alpha=("1/N", "1/N", 0.001, 0.01, 0.1),
        epsilon=(0.1, 0.3, 1.0),
        initial=(0.0, 0.0, 0.0, 1.0),
    )
    env_id, rules = GAMES[settings["game"]]
    env, rng, gamma = gym.make(env_id, reveal=False, **rules).unwrapped, random.Random(seed), settings["gamma"]
    every_action = range(env.action_space.n)
    q, visits = defaultdict(lambda: [settings["initial"]] * len(every_action)), Counter()

    def see(observation, info) -> tuple[tuple[int, ...], list[int], int]:
        """Return the state, the actions to choose from, and an epsilon-greedy choice."""
        state, mask = tuple(np.asarray(observation).tolist()), info["action_mask"].tolist()
        legal = [action for action in every_action if mask[action] or not settings["masked"]]
        explores = rng.random() < settings["epsilon"]
        return state, legal, rng.choice(legal) if explores else max(legal, key=q[state].__getitem__)

    def learn(state: tuple[int, ...], action: int, target: float) -> None:
        visits[state, action] += 1
        alpha = 1 / visits[state, action] if settings["alpha"] == "1/N" else settings["alpha"]
        q[state][action] += alpha * (target - q[state][action])

    state, _, action = see(*env.reset(seed=seed))
    episode = []
    for steps in range(1, STEPS_FACTOR * BUDGETS[-1] + 1):
        observation, reward, done, _, info = env.step(action)
        next_state, legal, next_action = see(observation, info)
        episode.append((state, action))
        if settings["method"] == "monte-carlo":
            for steps_left, pair in enumerate(reversed(episode) if done else ()):
                learn(*pair, gamma**steps_left * reward)
        elif done and bug != PAST_THE_END:
            learn(state, action, reward)
        elif settings["method"] == "sarsa":
            learn(state, action, reward + gamma * q[next_state][next_action])
        else:
            choices = every_action if bug == ILLEGAL else legal
            learn(state, action, reward + gamma * max(q[next_state][one] for one in choices))
        state, action = next_state, next_action
        if done:
            episode.clear()
            state, legal, action = see(*env.reset())
            if bug == AUTORESET:
                learn(next_state, next_action, gamma * max(q[state][one] for one in legal))
        if steps / STEPS_FACTOR in BUDGETS:
            table = {state: np.array(row) for state, row in q.items()}
            yield Trained(table, settings["game"], steps, {"gives": "q_values", "gamma": settings["stated"]}, settings)
