"""Callbacks for Stable-Baselines3."""

from typing import TYPE_CHECKING, Any

from ..agents.adapters.policies import tabulate
from ..agents.adapters.policy_reader import Reader
from ..agents.adapters.wrappers.stack import UserEnv
from ..core.errors import as_count, require
from ..envs.common.factory import EnvLike
from ..games.options import Rules
from .curve import curve_point

if TYPE_CHECKING:
    from stable_baselines3.common.callbacks import BaseCallback
else:
    BaseCallback = require("stable_baselines3.common.callbacks", "sb3").BaseCallback


class RegretCallback(BaseCallback):
    """A Stable-Baselines3 callback that records a model's value and regret as it learns.

    The model's greedy policy is scored at each multiple of `every` steps and at the end, exactly wherever that is
    possible. The scores go into `curve`, and into SB3's log as `twentyone/value` and `twentyone/regret`. In a game that
    has a transition model `P`, `twentyone/error` and `twentyone/bias` measure the model's Q-values or critic.

    Parameters
    ----------
    env
        The environment in which to score: a game's name, an id or an instance.
    every
        The number of steps between scores.
    verbose
        If above 0, each score is printed.
    rules
        With a name or an id, the game's options, such as `{"decks": 6}`.
    **options
        The game's options, given as keywords.

    Examples
    --------
    >>> from stable_baselines3 import A2C
    >>> from twentyone.training.callbacks import RegretCallback
    >>> callback = RegretCallback("classic", every=1000)
    >>> model = A2C("MlpPolicy", twentyone.CardVecEnv("classic", num_envs=100)).learn(2000, callback)
    >>> [(point["steps"], point["method"]) for point in callback.curve]
    [(1000, 'exact'), (2000, 'exact')]
    """

    def __init__(
        self, env: EnvLike, every: int = 10_000, verbose: int = 0, *, rules: Rules = None, **options: Any
    ) -> None:
        super().__init__(verbose)
        every = as_count("every", every, 1, 10**13)
        self.reader, self.every = Reader(UserEnv(env, rules, **options)), every
        self.scored_on = self.reader.env.bare
        self.curve: list[dict[str, Any]] = []
        """The scores so far. Each is a dict like a point of `Run.curve`, without `seconds` and `rounds`."""
        self._scored_at = self._earlier_points = 0

    def _on_training_start(self) -> None:
        self._scored_at, self._earlier_points = self.num_timesteps, len(self.curve)

    def _score(self) -> None:
        as_read = self.reader.read(self.model, "the model")
        point = curve_point(tabulate(as_read, self.reader.env), self.scored_on, estimates=as_read.estimates)
        self.curve.append({"steps": self.num_timesteps, **point})
        if self.verbose:
            print(f"{self.num_timesteps:,} steps: value {point['value']:+.6f} ({point['method']})", flush=True)
        for name in ("value", "regret", "error", "bias"):
            if point[name] is not None:
                self.logger.record(f"twentyone/{name}", point[name])
        # SB3 would write only the latest point at each of its own dumps, and none after its last.
        self.logger.record("time/total_timesteps", self.num_timesteps, exclude="tensorboard")
        self.logger.dump(self.num_timesteps)

    def _on_step(self) -> bool:
        if self.num_timesteps // self.every > self._scored_at // self.every:
            self._score()
            self._scored_at = self.num_timesteps
        return True

    def _on_training_end(self) -> None:
        if len(self.curve) > self._earlier_points and self.curve[-1]["steps"] == self.num_timesteps:
            self.curve.pop()  # it was scored before the last update
        self._score()
