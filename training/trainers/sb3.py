"""Running Stable-Baselines3's algorithms on the compiled vector environment."""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from ...agents.sb3 import algorithm_named, from_model, policy_arguments, saved_numbers, saved_weights
from ...core.compiled import Array
from ...core.errors import InputError, require
from ...envs.common.card_env import CardEnv
from ...envs.sb3 import CardVecEnv
from ...games.policies.betting import with_bets
from ...games.policies.policy import Policy
from ..settings import RunConfig
from .sb3_settings import SCALES, check_can_learn, check_fits_in_memory

if TYPE_CHECKING:
    from stable_baselines3.common.callbacks import BaseCallback
else:
    BaseCallback = require("stable_baselines3.common.callbacks", "sb3").BaseCallback

torch = require("torch", "sb3")
_COUNTERS = ("num_timesteps", "_n_updates", "_n_calls", "_episode_num", "exploration_rate")
LARGEST_WEIGHT = 1e6
"""The weight at which a network counts as diverged, on its way to NaN. A trained one has none above a hundred."""


def check_device(device: str) -> None:
    if device == "auto":
        return
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise InputError(f"the device {device!r} cannot be used: {str(error).splitlines()[0]}") from error


@contextmanager
def _single_threaded_torch() -> Iterator[None]:
    """Run Torch on one thread, which is fastest for a small network and is reproducible, without argument checks."""
    distribution = torch.distributions.Distribution
    threads, validates = torch.get_num_threads(), distribution._validate_args
    torch.set_num_threads(1)
    distribution.set_default_validate_args(False)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        distribution.set_default_validate_args(validates)


@contextmanager
def _without_warnings() -> Iterator[None]:
    """Hide SB3's warning of a short last batch, which does no harm, and NumPy's warnings as a network diverges."""
    with warnings.catch_warnings(), np.errstate(over="ignore", invalid="ignore"):
        warnings.filterwarnings("ignore", "You have specified a mini-batch size")
        yield


class BetweenRollouts(BaseCallback):
    """An SB3 callback that calls `function` before each rollout, and so after each update, and counts episodes."""

    def __init__(self, function: Callable[[], None]) -> None:
        super().__init__()
        self.function, self.episodes = function, 0

    def _on_rollout_start(self) -> None:
        self.function()

    def _on_step(self) -> bool:
        self.episodes += int(np.count_nonzero(self.locals["dones"]))
        return True


class Sb3Learner:
    """The `Learner` for SB3's algorithms: a model on a `CardVecEnv`, built from the run's settings."""

    def __init__(self, env: CardEnv, config: RunConfig) -> None:
        check_device(config.device)
        check_can_learn(config.algo, config.settings)
        check_fits_in_memory(env.game, config.settings)
        self.env, self.config = env, config
        self._callback = BetweenRollouts(lambda: None)
        settings = dict(config.settings)
        self.budget = settings.pop("steps")
        settings.pop("final_ent_coef", None)
        num_envs, reward_scale = settings.pop("tables"), settings.pop("reward_scale")  # see `as_saved`
        self.envs = CardVecEnv(  # with `legacy_info` the infos are nearly empty, and so quicker to make
            env, num_envs, env.game.pays_each_round, reward_scale, independent_seeds=True, legacy_info=True
        )
        schedule = require("stable_baselines3.common.utils", "sb3").LinearSchedule
        with _without_warnings():
            self.model = algorithm_named(config.algo)(
                "MlpPolicy",
                self.envs,
                learning_rate=schedule(settings.pop("learning_rate"), settings.pop("final_learning_rate"), 1.0),
                policy_kwargs=policy_arguments(settings.pop("hidden")),
                seed=config.seed % 2**32,
                device=config.device,
                **settings,
            )
        self.envs.seed(config.seed)  # the whole seed, of which SB3 takes only 32 bits

    @property
    def steps(self) -> int:
        return int(self.model.num_timesteps)

    @property
    def rounds(self) -> int:
        return self._callback.episodes * (1 if self.env.game.pays_each_round else int(self.env.game.rounds_an_episode))

    def train(self, pause: Callable[[], None]) -> None:
        self.model.set_logger(require("stable_baselines3.common.logger", "sb3").Logger(None, []))

        def check_and_pause() -> None:
            if not all(weights.abs().max() < LARGEST_WEIGHT for weights in self.model.policy.parameters()):
                raise self._diverged()
            self._decay_entropy_bonus()
            pause()

        with _single_threaded_torch(), _without_warnings():
            self._callback.function = check_and_pause
            try:
                self.model.learn(self.budget - self.steps, self._callback, None, reset_num_timesteps=False)
            except RuntimeError as error:
                if "`nan`" in str(error) or "overflow" in str(error):
                    raise self._diverged() from error
                raise
        check_and_pause()

    def _decay_entropy_bonus(self) -> None:
        """Decay `ent_coef` geometrically to `final_ent_coef`.

        A card counter's edge is so small that any random play wipes it out, and then larger bets never seem to pay.
        """
        settings = self.config.settings
        if settings.get("final_ent_coef") is not None and settings["ent_coef"] > 0:
            fall = settings["final_ent_coef"] / settings["ent_coef"]
            self.model.ent_coef = settings["ent_coef"] * fall ** min(self.steps / self.budget, 1)

    def _diverged(self) -> InputError:
        scales = ", ".join(f"{key}={self.config.settings[key]:g}" for key in SCALES if key in self.config.settings)
        return InputError(f"{self.config.algo} diverged within {self.steps:,} steps: lower one of {scales}")

    def policy(self) -> Policy:
        if self.env.play is not None:
            return with_bets(from_model(self.env.game, self.model, "bets"), self.env.play, self.config.algo)
        return from_model(self.env.game, self.model, self.config.algo)

    def set_opponents(self, opponents: Array) -> None:
        self.envs.vector.engine.opponents = opponents

    def state(self) -> dict[str, Array]:
        saved = io.BytesIO()
        self.model.save(saved)
        return {"model": np.frombuffer(saved.getvalue(), np.uint8), "episodes": np.array(self._callback.episodes)}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Load a checkpoint's weights and counters into the model built from the settings. Nothing is unpickled."""
        data, source = state["model"].tobytes(), "the checkpoint's model"
        try:
            self.model.set_parameters(saved_weights(data, source))
        except RuntimeError as error:  # Torch's error for weights of another shape
            raise ValueError("its network has another shape") from error
        for name, number in saved_numbers(data, _COUNTERS).items():
            setattr(self.model, name, number)
        self._callback.episodes = int(state.get("episodes", 0))
        # New cards: neither the first ones again, nor those of another seed's run.
        seed = int(np.random.SeedSequence(self.config.seed, spawn_key=[self.steps]).generate_state(1)[0])
        self.model.set_random_seed(seed)
        if self.config.algo == "dqn":  # the replay buffer is not saved, so it fills again first
            self.model.learning_starts = self.steps + self.config.settings["learning_starts"]
