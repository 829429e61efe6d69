"""What `RecordRegret` costs in speed, and what it saves in rounds: python benchmarks/watching.py"""

import statistics
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from measuring import Work, rates, ratio, report
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

import twentyone

BLACKJACK, TWENTY_ONE, CLASSIC = (f"twentyone/{name}-v0" for name in ("Blackjack", "TwentyOne", "BlackjackClassic"))
SAME_STEP = {"autoreset_mode": "SameStep"}
ENVIRONMENTS: dict[str, tuple[Callable[[], Any], int]] = {
    "`Blackjack-v1`": (partial(gym.make, "Blackjack-v1"), 2000),
    "single": (partial(gym.make, BLACKJACK), 5000),
    "single, classic": (partial(gym.make, CLASSIC), 5000),
    "single, six packs": (partial(gym.make, BLACKJACK, decks=6), 5000),
    "single, Twenty-One": (partial(gym.make, TWENTY_ONE), 5000),
    "single, Twenty-One for four": (partial(gym.make, TWENTY_ONE, players=4), 5000),
    "vector of 16": (partial(gym.make_vec, BLACKJACK, 16, **SAME_STEP), 5000),
    "vector of 4,096": (partial(gym.make_vec, BLACKJACK, 4096, **SAME_STEP), 300),
    "vector of 4,096, next-step autoreset": (partial(gym.make_vec, BLACKJACK, 4096), 300),
    "vector of 4,096, classic": (partial(gym.make_vec, CLASSIC, 4096, **SAME_STEP), 300),
    "vector of 4,096, six packs": (partial(gym.make_vec, BLACKJACK, 4096, decks=6, **SAME_STEP), 300),
    "vector of 4,096, Twenty-One": (partial(gym.make_vec, TWENTY_ONE, 4096, **SAME_STEP), 300),
    "vector of 4,096, Twenty-One for four": (partial(gym.make_vec, TWENTY_ONE, 4096, players=4, **SAME_STEP), 100),
    "vector of 4,096, model engine": (partial(gym.make_vec, BLACKJACK, 4096, engine="model", **SAME_STEP), 1000),
    "`SyncVectorEnv` of 8": (partial(gym.make_vec, BLACKJACK, 8, "sync"), 300),
    "`AsyncVectorEnv` of 2": (partial(gym.make_vec, BLACKJACK, 2, "async"), 300),
    "`CardVecEnv` of 256": (partial(twentyone.CardVecEnv, BLACKJACK, 256), 300),
    "`DummyVecEnv` of 8": (partial(make_vec_env, BLACKJACK, 8), 300),
    "`SubprocVecEnv` of 2": (partial(make_vec_env, f"twentyone:{BLACKJACK}", 2, vec_env_cls=SubprocVecEnv), 300),
}
"""How to make each environment, and the steps that it takes in a turn."""


def random_play(env: Any, steps: int) -> Work:
    """Random actions are the worst case, since about every other one is a mistake to record."""
    is_single, count = isinstance(env, gym.Env), getattr(env, "num_envs", 1)
    drawn = np.random.default_rng(0).integers(
        getattr(env, "single_action_space", env.action_space).n, size=(steps, count)
    )
    actions = drawn[:, 0].tolist() if is_single else list(drawn)
    env.reset()

    def work() -> int:
        for action in actions:
            ended = env.step(action)[2]
            if is_single and ended:
                env.reset()
        return steps * count

    return work


def speed() -> None:
    rows = []
    for name, (make, steps) in ENVIRONMENTS.items():
        envs = {"plain": make(), "watched": twentyone.RecordRegret(make())}
        works = {kind: random_play(env, steps) for kind, env in envs.items()}
        rates(works, turns=3)  # to load the kernels, which from an empty cache takes a run of its own
        plain, watched = rates(works, turns=21).values()
        rows.append([name, f"{statistics.median(watched):,.0f}", f"{ratio(watched, plain):.2f}"])
        for env in envs.values():
            env.close()
    report(["Watched environment", "Steps a second", "Share of its own speed"], rows)


def exploring(policy: twentyone.Policy, epsilon: float) -> Callable[[Any], int]:
    rng, actions = np.random.default_rng(0), len(policy.game.actions)
    return lambda observation: int(rng.integers(actions)) if rng.random() < epsilon else policy.act(observation)


class QLearner:
    """An agent like that of Gymnasium's Blackjack tutorial, which still explores one move in ten after training."""

    def __init__(self, episodes: int) -> None:
        self.q_values: dict[Any, Any] = defaultdict(lambda: np.zeros(2))
        self.rng = np.random.default_rng(0)
        env = gym.make("Blackjack-v1")
        env.reset(seed=0)
        for _ in range(episodes):
            observation, done = env.reset()[0], False
            while not done:
                values, action = self.q_values[observation], self.get_action(observation)
                observation, reward, done, _, _ = env.step(action)
                values[action] += 0.01 * (reward + (0 if done else self.q_values[observation].max()) - values[action])

    def get_action(self, observation: Any) -> int:
        if self.rng.random() < 0.1:
            return int(self.rng.integers(2))
        return int(self.q_values[observation].argmax())


def margins(result: twentyone.Evaluation) -> list[str]:
    by_returns = 1.96 * result.std / result.rounds**0.5
    return [f"±{by_returns:.4f}", f"±{result.margin:.5f}", f"{(by_returns / result.margin) ** 2:.0f}"]


def precision() -> None:
    learner = twentyone.evaluate(QLearner(episodes=100_000), "Blackjack-v1")
    rows = [["`Blackjack-v1`", "Q-learning, after 100,000 rounds", "0.1", *margins(learner)]]
    for game, rules, name, epsilon in [
        ("classic", {}, "optimal", 0.1),
        ("blackjack", {}, "optimal", 0.1),
        ("blackjack", {}, "dealer", 0.001),
        ("blackjack", {"decks": 6}, "optimal", 0.1),
        ("twenty-one", {}, "dealer", 0.1),
        ("twenty-one", {"players": 4}, "dealer", 0.1),
    ]:
        agent = exploring(twentyone.as_policy(name, game, rules=rules).snapshot(), epsilon)
        result = twentyone.evaluate(agent, game, rules=rules, takes="observation")
        named = " ".join([game, *(f"{key}={one}" for key, one in rules.items())])
        rows.append([named, f"`{name}`", f"{epsilon:g}", *margins(result)])
    report(["Game", "Policy", "Epsilon", "By the returns", "By the costs", "Times fewer rounds"], rows)


if __name__ == "__main__":
    speed()
    precision()
