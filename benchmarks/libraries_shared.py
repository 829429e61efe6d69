"""What the trainers of `libraries.py` share: the settings, the environment, and the arguments for `evaluate`."""

from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import torch

ENV_ID = "twentyone/Blackjack-v0"
STEPS = 100_000
NUM_ENVS = 100
GAMMA = 1.0
HIDDEN = (64, 64)
LEARNING_RATE = 0.003
BATCH_SIZE = 250
LAST_ROUNDS = 10_000

# DQN
BUFFER_SIZE = STEPS
STEPS_PER_UPDATE = NUM_ENVS
UPDATES_PER_TARGET = 50
FINAL_EPSILON = 0.05
EXPLORATION_STEPS = STEPS // 2

# PPO
ROLLOUT_STEPS = 1_000
EPOCHS = 4
CLIP_RANGE = 0.2
GAE_LAMBDA = 0.95
ENTROPY_COEFFICIENT = 0.01
VALUE_COEFFICIENT = 0.5
MAX_GRAD_NORM = 0.5

SETTINGS = [
    ["Both", "Environment", f"`{ENV_ID}` with `FlattenObservation`, and no action masks"],
    ["Both", "Steps", f"{STEPS:,}, in {NUM_ENVS} parallel environments"],
    ["Both", "Discount", f"{GAMMA:g}"],
    ["Both", "Each network", f"ReLU layers of {' and '.join(map(str, HIDDEN))} units"],
    ["Both", "Learning rate", f"{LEARNING_RATE} with Adam, falling linearly to 0"],
    ["Both", "Batch size", f"{BATCH_SIZE}"],
    ["DQN", "Replay buffer", f"{BUFFER_SIZE:,} steps"],
    ["DQN", "Updates", f"one for every {STEPS_PER_UPDATE} steps"],
    ["DQN", "Target network", f"copied every {UPDATES_PER_TARGET} updates, without Double Q-learning"],
    ["DQN", "Epsilon", f"falling linearly from 1 to {FINAL_EPSILON} over {EXPLORATION_STEPS:,} steps"],
    ["DQN", "Loss", "Huber in SB3, which has no other, and squared error in Tianshou and TorchRL"],
    ["PPO", "Rollout", f"{ROLLOUT_STEPS:,} steps, used for {EPOCHS} epochs"],
    ["PPO", "Clip range", f"{CLIP_RANGE}"],
    ["PPO", "Advantages", f"GAE with a lambda of {GAE_LAMBDA}, normalised in each batch"],
    ["PPO", "Entropy coefficient", f"{ENTROPY_COEFFICIENT}"],
    ["PPO", "Critic", f"a separate network, with {VALUE_COEFFICIENT} times the squared error as its loss"],
    ["PPO", "Largest gradient norm", f"{MAX_GRAD_NORM}"],
]


@dataclass(frozen=True)
class Trained:
    """A frozen agent, to be scored by `twentyone.evaluate(agent, **keywords)`, and the regret seen as it trained."""

    agent: torch.nn.Module
    keywords: dict[str, Any]
    watched_regret: float


def make_env() -> gym.Env:
    return gym.wrappers.FlattenObservation(gym.make(f"twentyone:{ENV_ID}"))


class UnmaskedQValues(torch.nn.Module):
    """The Q-values of the moves that a DQN without masks really makes.

    `gives="q_values"` plays the best legal action. This agent picks the best of all, and an illegal one plays as
    action 0. So action 0 gets the highest Q-value of all the actions that play as it does.
    """

    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        q = self.network(observations)
        best_illegal = q.masked_fill(mask, -torch.inf).amax(dim=-1)
        q[..., 0] = torch.maximum(q[..., 0], best_illegal)
        return q


def trained_dqn(q_network: torch.nn.Module, watched_regret: float) -> Trained:
    keywords = {"env": make_env(), "gives": "q_values", "critic": None}
    return Trained(UnmaskedQValues(q_network), keywords, watched_regret)


def trained_ppo(actor: torch.nn.Module, critic: torch.nn.Module, watched_regret: float) -> Trained:
    """The policy is the softmax over all actions that PPO sampled from. `gives="logits"` would mask it."""
    keywords = {"env": make_env(), "gives": "probabilities", "critic": critic}
    return Trained(torch.nn.Sequential(actor, torch.nn.Softmax(dim=-1)), keywords, watched_regret)
