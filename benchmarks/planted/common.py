"""What the learners share: the games, the settings that all of them draw, and their networks."""

import random
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
import torch

import twentyone

GAMES = {
    "blackjack": ("twentyone/Blackjack-v0", {}),
    "classic": ("twentyone/BlackjackClassic-v0", {}),
    "twenty-one": ("twentyone/TwentyOne-v0", {"decks": None}),
}
BUDGETS = (3_200, 12_800, 51_200, 128_000, 320_000)
"""The numbers of steps after which each learner is diagnosed."""
PAST_THE_END, ILLEGAL, STALE = "bootstraps_past_the_end", "max_over_illegal_actions", "stale_target"
AUTORESET, DISCOUNT = "autoreset_steps", "wrong_discount"


@dataclass(frozen=True)
class Trained:
    """A learner after some steps, with the arguments that `diagnose` needs for it."""

    agent: Any
    game: str
    steps: int
    arguments: dict[str, Any]
    settings: dict[str, Any]

    def diagnose(self) -> Any:
        env_id, rules = GAMES[self.game]
        return twentyone.diagnose(self.agent, env_id, rules=rules, **self.arguments)


def draw_settings(seed: int, bug: str | None, **choices: tuple[Any, ...]) -> dict[str, Any]:
    """Draw a game, a stated discount, the discount that is really used, and one value for each of `choices`."""
    rng = random.Random(f"{seed} {bug} {list(choices)}")
    choices = {"game": ("blackjack", "blackjack", "classic", "twenty-one"), "stated": (1.0, 1.0, 0.99)} | choices
    settings = {name: rng.choice(values) for name, values in choices.items()}
    settings["gamma"] = rng.choice((0.5, 0.8, 0.9)) if bug == DISCOUNT else settings["stated"]
    if bug == ILLEGAL:  # the other games have no illegal move after the first
        settings |= {"game": "blackjack", "masked": True}
    if bug == AUTORESET:
        settings["autoreset"] = "NextStep"
    return settings


def make_vector(settings: dict[str, Any], num_envs: int) -> gym.vector.VectorEnv:
    env_id, rules = GAMES[settings["game"]]
    return gym.make_vec(env_id, num_envs, autoreset_mode=settings["autoreset"], independent_seeds=True, **rules)


def as_tensor(observations: Any) -> torch.Tensor:
    """The classic game's vector gives a tuple of columns, and the others an array of rows."""
    rows = np.stack(observations, axis=1) if isinstance(observations, tuple) else observations
    return torch.tensor(rows, dtype=torch.float32)


class Encoder(torch.nn.Module):
    """Gives a network the observation's fields as they are ("raw"), "scaled" to lie within 1, or "one-hot"."""

    def __init__(self, game: str, encoding: str) -> None:
        super().__init__()
        env_id, rules = GAMES[game]
        self.encoding = encoding
        self.sizes = torch.tensor(list(gym.make(env_id, **rules).unwrapped.game.sizes.values()))
        self.width = int(self.sizes.sum()) if encoding == "one-hot" else len(self.sizes)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        if self.encoding == "one-hot":
            places = rows.long() + self.sizes.cumsum(0) - self.sizes
            return torch.zeros(len(rows), self.width).scatter_(1, places, 1.0)
        return rows / self.sizes if self.encoding == "scaled" else rows


def network(settings: dict[str, Any], outputs: int, activation: type[torch.nn.Module]) -> torch.nn.Module:
    encoder, hidden = Encoder(settings["game"], settings["encoding"]), settings["hidden"]
    layers = [torch.nn.Linear(encoder.width, hidden), activation(), torch.nn.Linear(hidden, hidden), activation()]
    return torch.nn.Sequential(encoder, *layers, torch.nn.Linear(hidden, outputs))
