"""`train` and `resume`, and the loop that scores a learner and saves it as it trains."""

import os
import re
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from ..agents.formats.policy_file import write_policy
from ..agents.formats.run_folder import CHART, CRITIC, MODEL, POLICY, POLICY_OPTIONS, Q_VALUES, TENSORBOARD
from ..agents.formats.value_files import write_estimates
from ..agents.sb3 import ALGORITHMS
from ..agents.tuned_learners import LEARNERS
from ..core.errors import InputError, for_the_caller, require
from ..core.files import write_file
from ..core.folders import check_writable_folder
from ..core.progress import Progress
from ..envs.common.card_env import CardEnv
from ..envs.common.factory import make_env
from ..evaluations.solving.chart_export import write_chart
from ..games.catalogue import DEFAULT_ENV, GAMES
from ..games.game import Game
from ..games.options import Rules, merge_rules
from ..games.protocols import allows_self_play
from .curve import curve_point
from .run import RUNS, Run, new_folder
from .settings import RunConfig, defaults_name, resolve, setting_names
from .trainers.protocol import Learner, SelfPlayLearner
from .trainers.self_play import OpponentPool
from .trainers.tabular import TabularLearner
from .trainers.user_defined import UserLearner
from .user_code import AlgoLike, UserCode, find_algo

CHECKPOINTS = 20
"""How many times a run is scored, at equal intervals. Each time but the last, a checkpoint is saved too."""
Watcher = Callable[[int, int, Mapping[str, Any] | None], None]
"""A progress callback that takes the steps taken, the budget, and the latest point of the curve or None."""


def _as_one_watcher(progress: Progress | None, watcher: Watcher | None) -> Watcher:
    """Return a function that calls whichever of `progress` and `watcher` were given."""

    def report(steps: int, budget: int, point: Mapping[str, Any] | None) -> None:
        if progress:
            progress(min(steps, budget), budget)  # a learner may overshoot, to finish a round or a rollout
        if watcher:
            watcher(steps, budget, point)

    return report


def refuse_game_options(unknown: Iterable[str]) -> None:
    """Raise an error that points to `rules`, if any of these unknown settings is really an option of some game."""
    for key in unknown:
        if key in POLICY_OPTIONS or any(key in listing.game_type.option_names() for listing in GAMES.values()):
            example = for_the_caller(f"rules={{{key!r}: ...}}", f"--rule {key}=...")
            raise InputError(f"{key} is a game's option, not a setting: give it as in {example}")


def training_env(env: str, rules: Mapping[str, Any]) -> CardEnv:
    """Make the environment for a run. An instance is refused."""
    if not isinstance(env, str):
        raise InputError("train takes a game's name or id, with its options in `rules`, so that they can be saved")
    return make_env(env, **rules)


def make_config(
    game: Game, algo: str | UserCode, settings: Mapping[str, Any], textbook: bool, **rest: Any
) -> RunConfig:
    """Check a run's arguments, and return its config. `rest` has the other fields of `RunConfig`, such as `seed`."""
    variant = defaults_name(game)
    if isinstance(algo, UserCode):
        refuse_game_options(key for key in settings if not algo.accepts(key))
    else:
        refuse_game_options(key for key in settings if key not in setting_names(algo, variant, textbook))
    settings = resolve(algo, variant, settings, textbook)
    name, digest = (algo.name, algo.digest) if isinstance(algo, UserCode) else (algo, None)
    textbook = textbook and name in LEARNERS
    config = RunConfig(game.name, name, settings=settings, textbook=textbook, code_digest=digest, **rest)
    if config.self_play and not allows_self_play(game):
        raise InputError("self-play is for twenty-one, with no fixed seat")
    if config.self_play and name not in (*LEARNERS, *ALGORITHMS):
        advice = for_the_caller("opponents in rules, and not self_play", "--rule opponents=..., and not --self-play")
        raise InputError(f"{name} learns against fixed opponents: give {advice}")
    if name not in ALGORITHMS and config.device not in ("cpu", "auto"):
        raise InputError(f"{name} runs on the CPU: a device is for the SB3 learners")
    if config.tensorboard:
        require("tensorboard", "tensorboard")
    return config


def _make_learner(env: CardEnv, config: RunConfig, algo: str | UserCode) -> Learner:
    if isinstance(algo, UserCode):
        return UserLearner(env, config, algo)
    if algo in LEARNERS:
        return TabularLearner(env, config)
    if algo in ALGORITHMS:
        from .trainers.sb3 import Sb3Learner  # only now is Torch needed

        return Sb3Learner(env, config)
    from .trainers.model_based import ModelBasedLearner  # SciPy is slow to import

    return ModelBasedLearner(env, config)


def train(
    env: str = DEFAULT_ENV,
    algo: AlgoLike = "q-learning",
    *,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    rules: Rules = None,
    textbook: bool = False,
    self_play: bool = False,
    device: str = "cpu",
    tensorboard: bool = False,
    progress: Progress | None = None,
    settings: Mapping[str, Any] | None = None,
    **more_settings: Any,
) -> Run:
    """Train an agent, and save its settings, learning curve and final policy in a new run folder.

    The policy is scored up to twenty times as it learns, exactly wherever that is possible.

    Parameters
    ----------
    env
        A game's name, such as "classic", or its Gymnasium id. An instance is refused, since it could not be saved.
    algo
        A tabular algorithm ("mc", "mc-es", "mc-off-policy", "sarsa", "expected-sarsa", "q-learning" or "double-q"),
        "model-based", "fitted-q", or one of Stable-Baselines3's ("ppo", "maskable-ppo", "a2c" or "dqn"). It may also
        be a function or a class of your own, or its name, as in "my_module:MyLearner".
    seed
        The seed of the cards and of the learner.
    out
        The run folder, which must be new or empty. By default, a new one is made under `runs/`.
    rules
        The game's options, such as `{"decks": 6}`. They cannot be given as keywords, which here are settings.
    textbook
        Whether to use Sutton and Barto's own form of a tabular algorithm, with the settings `alpha`, `gamma` and
        `epsilon`, in place of the tuned form.
    self_play
        In Twenty-One, whether to train against a pool of the learner's earlier policies.
    device
        Where an SB3 algorithm runs: "cpu", "cuda" or "auto".
    tensorboard
        Whether to log the learning curve for TensorBoard too.
    progress
        Called now and then with the steps taken and the budget. Its alias, the keyword `watcher`, is called with a
        third argument too: the latest point of the curve, or None. If both are given, both are called.
    settings
        The algorithm's settings, such as `steps`, which is the budget. The defaults depend on the game.
    **more_settings
        Settings given as keywords, which override those in `settings`.

    Returns
    -------
    Run
        The finished run.

    Examples
    --------
    >>> run = twentyone.train("classic", "sarsa", steps=1e6, seed=1, rules={"sab": False})
    >>> round(run.result["regret"], 4), run.result["method"]
    (0.0005, 'exact')
    """
    watcher = _as_one_watcher(progress, more_settings.pop("watcher", None))
    algo, settings = find_algo(algo), {**(settings or {}), **more_settings}
    if textbook and isinstance(algo, UserCode):
        raise InputError(f"{algo.name} is your own learner, so it has no textbook form")
    rules, rest = merge_rules(rules, {}), {"self_play": self_play, "device": device, "tensorboard": tensorboard}
    made = training_env(env, rules)
    config = make_config(made.game, algo, settings, textbook, seed=seed, rules=rules, **rest)
    if out is None:
        check_writable_folder(RUNS)
    else:
        Run(Path(out)).check_is_free()
    learner = _make_learner(made, config, algo)
    name = re.sub(r"[^\w.-]+", "-", f"{config.game}-{config.learner_name}-seed{seed}")
    run = Run(new_folder(name) if out is None else Path(out))
    with run.held():
        run.create(config)
        _TrainingLoop(run, config, made, learner, watcher).train()
    return run


def resume(
    folder: str | os.PathLike[str],
    *,
    device: str | None = None,
    progress: Progress | None = None,
    algo: AlgoLike | None = None,
    watcher: Watcher | None = None,
) -> Run:
    """Continue a stopped run from its last checkpoint. A finished run is left as it is.

    A resumed tabular run ends just as an unbroken one would. An SB3 run keeps its weights, but gets new cards.

    Parameters
    ----------
    folder
        The run's folder, or the `Run`.
    device
        Where an SB3 algorithm runs. By default, the device on which the run was started.
    progress
        Called now and then with the steps taken and the budget.
    algo
        For a run of your own learner, that learner again, because nothing that a folder names is ever imported.
    watcher
        Alias of `progress`, with the latest point of the curve as a third argument.

    Returns
    -------
    Run
        The finished run.

    Examples
    --------
    >>> def stop_half_way(done, total):
    ...     if done >= total / 2:
    ...         raise KeyboardInterrupt
    >>> try:
    ...     twentyone.train("classic", steps=100_000, out="stopped", progress=stop_half_way)
    ... except KeyboardInterrupt:
    ...     print(len(twentyone.resume("stopped").curve))
    20
    """
    run = Run(Path(folder))
    saved = run.config
    if run.is_finished:
        _ = run.result  # to refuse a damaged one
        return run
    made = make_env(saved.game, **saved.rules)
    found = run.algo_to_resume(algo)
    settings = resolve(found, defaults_name(made.game), saved.settings, saved.textbook)
    config = replace(saved, device=device or saved.device, settings=settings)
    with run.held():
        _TrainingLoop(run, config, made, _make_learner(made, config, found), _as_one_watcher(progress, watcher)).train()
    return run


class _TrainingLoop:
    """Trains a learner from its run's last checkpoint, if there is one, and writes the run's files."""

    def __init__(self, run: Run, config: RunConfig, env: CardEnv, learner: Learner, watcher: Watcher) -> None:
        self.run, self.config, self.env, self.learner, self.watcher = run, config, env, learner, watcher
        self.budget = config.settings["steps"]
        self.pool = None
        if config.self_play:  # `make_config` allows it only for a learner that can
            players = env.game.options()["players"]
            self.pool = OpponentPool(cast(SelfPlayLearner, learner), players, config.seed, self.budget)
        if checkpoint := run.last_checkpoint():
            try:
                learner.restore(checkpoint)
                if self.pool:
                    self.pool.restore(checkpoint)
            except (KeyError, TypeError, ValueError) as error:
                raise InputError(f"the checkpoint in {run.path} does not fit the run's settings: {error}") from error
        self.curve = [point for point in run.curve if checkpoint and point["steps"] <= learner.steps]
        self.started = time.monotonic() - (self.curve[-1]["seconds"] if self.curve else 0)

    def train(self) -> None:
        self.pause()
        self.learner.train(self.pause)
        policy = self.learner.policy()
        self._record_point(last=True)
        state = self.learner.state()
        if "model" in state:
            write_file(self.run.path / MODEL, state["model"].tobytes())
        if isinstance(self.learner, TabularLearner):
            self.learner.q_values().write(self.run.path / Q_VALUES)
        else:
            write_estimates(policy, self.run.path / Q_VALUES, self.run.path / CRITIC)
        notes = []
        if policy.fits_a_table:
            write_policy(policy, self.run.path / POLICY)
            notes = write_chart(policy, self.run.path / CHART) if policy.game.chart_axes else []
        self.run.write_result({**self.curve[-1], "notes": notes})

    def pause(self) -> None:
        """Between two stages of learning, do what is due: change opponents, score, checkpoint and report progress."""
        steps = self.learner.steps
        if self.pool:
            self.pool.update()
        saved = self.curve[-1]["steps"] if self.curve else 0
        if saved * CHECKPOINTS // self.budget < steps * CHECKPOINTS // self.budget and steps < self.budget:
            self._record_point(last=False)
            if state := self.learner.state():
                self.run.write_checkpoint(steps, state | (self.pool.state() if self.pool else {}))
        self.watcher(steps, self.budget, self.curve[-1] if self.curve else None)

    def _record_point(self, last: bool) -> None:
        policy = self.learner.policy()
        point = curve_point(policy, self.env, self.config.self_play, last, policy.estimates)
        seconds = round(time.monotonic() - self.started, 2)
        self.curve.append({"steps": self.learner.steps, "seconds": seconds, **point, "rounds": self.learner.rounds})
        self.run.write_curve(self.curve)
        if self.config.tensorboard:
            self._log_to_tensorboard(self.curve[-1], last)
        if last:
            self.watcher(self.budget, self.budget, self.curve[-1])

    @cached_property
    def _writer(self) -> Any:
        return require("tensorboard.summary", "tensorboard").Writer(str(self.run.path / TENSORBOARD))

    def _log_to_tensorboard(self, point: Mapping[str, Any], last: bool) -> None:
        for name in ("value", "regret", "nash_conv", "error", "bias"):
            if point[name] is not None:
                self._writer.add_scalar(name, point[name], point["steps"])
        self._writer.flush()
        if last:
            self._writer.close()
