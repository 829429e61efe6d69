"""Stable-Baselines3's learners on the compiled tables."""

import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from ..agents.sb3 import from_model
from ..core.compiled import Array
from ..core.errors import InputError, require
from ..envs.sb3 import CardVecEnv
from ..envs.single import CardEnv
from ..games.policies.betting import with_bets
from ..games.policies.policy import Policy
from .settings import RunConfig

if TYPE_CHECKING:
    from stable_baselines3.common.callbacks import BaseCallback
else:
    BaseCallback = require("stable_baselines3.common.callbacks", "sb3").BaseCallback

torch = require("torch", "sb3")
ALGORITHMS = {
    "ppo": ("stable_baselines3", "PPO"),
    "maskable-ppo": ("sb3_contrib", "MaskablePPO"),
    "a2c": ("stable_baselines3", "A2C"),
    "dqn": ("stable_baselines3", "DQN"),
}


def check_device(device: str) -> None:
    if device == "auto":
        return
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise InputError(f"the device {device!r} cannot be used: {str(error).splitlines()[0]}") from error


@contextmanager
def _lean_torch() -> Iterator[None]:
    """One thread, which is fastest for so small a network and makes runs repeat, and no argument checks."""
    distribution = torch.distributions.Distribution
    threads, validates = torch.get_num_threads(), distribution._validate_args
    torch.set_num_threads(1)
    distribution.set_default_validate_args(False)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        distribution.set_default_validate_args(validates)


class BetweenRollouts(BaseCallback):
    """Calls a function after each update of the model, before it plays again."""

    def __init__(self, function: Callable[[], None]) -> None:
        super().__init__()
        self.function = function

    def _on_rollout_start(self) -> None:
        self.function()

    def _on_step(self) -> bool:
        return True


class Sb3Learner:
    def __init__(self, env: CardEnv, config: RunConfig) -> None:
        check_device(config.device)
        self.env, self.config = env, config
        settings = dict(config.settings)
        self.budget = settings.pop("steps")
        self.tables = CardVecEnv(env, settings.pop("tables"), env.game.pays_each_round, settings.pop("reward_scale"))
        package, name = ALGORITHMS[config.algo]
        self.algorithm = getattr(require(package, "sb3"), name)
        schedule = require("stable_baselines3.common.utils", "sb3").LinearSchedule
        if settings.get("batch_size") == 1 and config.algo != "dqn":
            raise InputError("batch_size must be at least 2, to normalise the advantages")
        self.model = self.algorithm(
            "MlpPolicy",
            self.tables,
            learning_rate=schedule(settings.pop("learning_rate"), settings.pop("final_learning_rate"), 1.0),
            policy_kwargs={"net_arch": settings.pop("hidden"), "activation_fn": torch.nn.ReLU},
            seed=config.seed % 2**32,
            device=config.device,
            **settings,
        )

    @property
    def steps(self) -> int:
        return int(self.model.num_timesteps)

    def train(self, pause: Callable[[], None]) -> None:
        self.model.set_logger(require("stable_baselines3.common.logger", "sb3").Logger(None, []))
        with _lean_torch():
            self.model.learn(self.budget - self.steps, BetweenRollouts(pause), None, reset_num_timesteps=False)
        pause()

    def policy(self) -> Policy:
        if self.env.play is not None:
            return with_bets(from_model(self.env.game, self.model, "bets"), self.env.play, self.config.algo)
        return from_model(self.env.game, self.model, self.config.algo)

    def face(self, opponents: Array) -> None:
        self.tables.vector.opponents = opponents

    def state(self) -> dict[str, Array]:
        saved = io.BytesIO()
        self.model.save(saved)
        return {"model": np.frombuffer(saved.getvalue(), np.uint8)}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.model = self.algorithm.load(io.BytesIO(state["model"].tobytes()), self.tables, self.config.device)
        self.model.set_random_seed((self.config.seed + self.steps) % 2**32)  # new cards, not the first ones again
        if self.config.algo == "dqn":  # the replay buffer is not saved, so it fills again first
            self.model.learning_starts = self.steps + self.config.settings["learning_starts"]
