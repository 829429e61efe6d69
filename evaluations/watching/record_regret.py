"""`RecordRegret`, and its forms for Gymnasium's single and vector environments."""

import os
import weakref
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper

from ...agents.adapters.wrappers.stack import UserEnv
from ...agents.formats.regret_log import LogWriter
from ...core.errors import InputError
from ...envs.common.card_env import Step
from ...envs.common.every_seat import every_seat_in
from ...games.catalogue import load
from .history import History
from .prices import prices_of
from .single import Forwarding, tapped
from .summary import RegretSummary, summarise
from .vector import watcher_of

LogPath = str | os.PathLike[str] | None


class RecordRegret:
    """A wrapper that records what each move costs: the best value of the state, less the value of that move.

    The costs of a round sum on average to the regret of the play that was seen, exploration included, whoever the
    player is. For the regret of a frozen policy, use `evaluate`. Each step's cost is in `info["regret"]`.

    The result is a wrapper of the same kind as `env`. It sees the moves that reach the game, whatever wrappers are
    between, and changes no card, observation or reward.

    Parameters
    ----------
    env
        A single environment, a Gymnasium vector in any autoreset mode, or a Stable-Baselines3 `VecEnv`. Its game is
        one round of Blackjack or Twenty-One, or Gymnasium's `Blackjack-v1`.
    log
        A CSV file to which `curve` is written as it grows, for `plot_curves` and `write_report`. An earlier log of that
        name is kept, with a number after it.

    Raises
    ------
    InputError
        If the best play is not known, as in a shoe or a match, or if the moves cannot be seen.

    Examples
    --------
    >>> import gymnasium as gym
    >>> env = twentyone.RecordRegret(gym.make("twentyone/BlackjackClassic-v0"))
    >>> _ = env.reset(options={"hand": "10 10", "upcard": "10"})
    >>> round(env.step(1)[4]["regret"], 3)  # hit on 20
    1.29
    """

    def __new__(cls, env: Any = None, log: LogPath = None) -> "RecordRegret":
        if cls is not RecordRegret:
            return super().__new__(cls)
        if isinstance(env, gym.Env):
            return super().__new__(SingleRecordRegret)
        if isinstance(env, VectorEnv):
            return super().__new__(VectorRecordRegret)
        if hasattr(env, "step_wait") and hasattr(env, "env_method"):  # SB3 is imported only if it is in use
            for_sb3: type[RecordRegret] = load(".evaluations.watching.sb3:VecRecordRegret")
            return super().__new__(for_sb3)
        if every_seat_in(env):
            raise InputError("RecordRegret needs fixed opponents: where you play every seat, use twentyone.evaluate")
        raise InputError(
            "RecordRegret takes a Gymnasium environment or vector, or a Stable-Baselines3 VecEnv, "
            f"not {env!r:.60}: for another library's vector, put it around each environment in that"
        )

    def __init__(self, env: Any, log: LogPath = None) -> None:
        user_env = UserEnv(env)
        if any(isinstance(layer, RecordRegret) for layer in user_env.layers):
            raise InputError("this environment already has a RecordRegret")
        if log is not None and not isinstance(log, str | os.PathLike):
            raise InputError(f"log is the path of a CSV file, not {log!r:.60}")
        self.scored_on = user_env.bare
        self._history = History(prices_of(self.scored_on), getattr(env, "num_envs", 1))
        self._watch(env, user_env)
        if log is not None:
            documented = self._history.prices.documented_regret
            self._history.log = LogWriter(Path(log).expanduser(), documented, self.scored_on.caption())
            weakref.finalize(self, self._history.finish_log)  # for a script that never calls `close`

    def _watch(self, env: Any, user_env: UserEnv) -> None:
        """Become a wrapper of `env`, and begin to record its moves."""
        raise NotImplementedError

    def summary(self, last: int | None = None) -> RegretSummary:
        """Return the regret of the play that was seen, with its interval, its value and its costliest mistakes.

        Parameters
        ----------
        last
            How many of the latest rounds to cover, up to a million. By default they all are.

        Returns
        -------
        RegretSummary
            The figures, which print as a table. In a vector, they stop at the oldest round that is still in play.

        Examples
        --------
        >>> import gymnasium as gym
        >>> env = twentyone.RecordRegret(gym.make_vec("twentyone/BlackjackClassic-v0", 100))
        >>> _ = env.reset(seed=0)
        >>> for _ in range(200):
        ...     _ = env.step([0] * 100)  # always stick
        >>> low, high = env.summary().regret_interval
        >>> low < twentyone.evaluate("stick-4", "classic").regret < high
        True
        """
        return summarise(self._history, last, self.scored_on.caption())

    @property
    def curve(self) -> list[dict[str, Any]]:
        """The learning curve: a point every 500 steps, and later whenever the steps have grown by 2%.

        A point has the `steps`, `rounds` and `cumulative_regret` so far. Its `regret`, `regret_low`, `regret_high` and
        `value` are those of the rounds since the point before, and the last point reaches back two. A step that only
        resets is not counted.
        """
        return self._history.curve

    def close(self, **keywords: Any) -> None:
        self._history.finish_log()
        super().close(**keywords)  # type: ignore[misc]

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class SingleRecordRegret(RecordRegret, Forwarding, RecordConstructorArgs):
    """`RecordRegret` for a single environment."""

    def _watch(self, env: Any, user_env: UserEnv) -> None:
        env, self._watcher = tapped(env, self._history)
        RecordConstructorArgs.__init__(self)  # without `log`, which an environment made from the spec must not take
        Forwarding.__init__(self, env)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._watcher.is_on = True
        try:
            observation, info = self.env.reset(seed=seed, options=options)
        finally:
            self._watcher.is_on = False
        info["regret"] = 0.0  # some libraries need the same keys in every info
        return observation, info

    def step(self, action: Any) -> Step:
        watcher = self._watcher
        watcher.is_on = True
        try:
            result: Any = self.env.step(action)
        finally:
            watcher.is_on = False
        result[4]["regret"], watcher.cost = watcher.cost, 0.0
        return result  # type: ignore[no-any-return]


class VectorRecordRegret(RecordRegret, VectorWrapper):
    """`RecordRegret` for a Gymnasium vector. `info["regret"]` has the step's cost for every sub-environment."""

    def _watch(self, env: Any, user_env: UserEnv) -> None:
        VectorWrapper.__init__(self, env)
        self._watcher, self._everyone = watcher_of(user_env, self._history), np.ones(env.num_envs, bool)

    __getattr__ = Forwarding.__getattr__

    def _with_costs(self, info: Any, costs: Any) -> Any:
        if isinstance(info, list):  # under DictInfoToList
            return [one | {"regret": cost} for one, cost in zip(info, costs.tolist(), strict=True)]
        info["regret"], info["_regret"] = costs, self._everyone.copy()
        return info

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        others = dict(options or {})
        self._watcher.will_reset(np.asarray(others.pop("reset_mask", self._everyone), bool), others)
        with self._watcher:
            observations, info = self.env.reset(seed=seed, options=options)
        return observations, self._with_costs(info, np.zeros(self.num_envs))

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        self._watcher.will_step(actions)
        with self._watcher:
            observations, rewards, terminated, truncated, info = self.env.step(actions)
        costs = self._watcher.has_stepped(terminated)
        return observations, rewards, terminated, truncated, self._with_costs(info, costs)
